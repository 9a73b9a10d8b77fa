import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { connectDefault, connectUntrusted } from "./connect.ts";

const token = "very-secret";
const server = "https://127.0.0.1:1";

function kubeconfig({ name = "a", cluster = {}, user = {}, namespace = "" } = {}) {
  return stringify({
    clusters: [{ name, cluster: { server, ...cluster } }],
    users: [{ name, user: { token, ...user } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    "current-context": name,
  });
}

describe("connectUntrusted", () => {
  test.each([
    ["exec", { user: { exec: { command: "true" } } }],
    ["auth-provider", { user: { "auth-provider": { name: "gcp" } } }],
    ["tokenFile", { user: { tokenFile: "token" } }],
    ["token-file", { user: { token: "", "token-file": "token" } }],
    ["client-key", { user: { "client-key": "key" } }],
    ["client-certificate", { user: { "client-certificate": "crt" } }],
    ["certificate-authority", { cluster: { "certificate-authority": "ca" } }],
    ["proxy-url", { cluster: { "proxy-url": "http://127.0.0.1:2" } }],
    ["insecure-skip-tls-verify", { cluster: { "insecure-skip-tls-verify": true } }],
  ])("refuses %s", async (field, parts) => {
    await expect(connectUntrusted(kubeconfig(parts))).rejects.toThrow(`may not use ${field},`);
  });

  test.each([
    [`users:\n- token: "${token}\n  x: [`, /not valid YAML/],
    [`token: *${token}`, /not valid YAML/],
    [token, /no current-context/],
    [`current-context: ${token}`, /lacks its current context/],
    [kubeconfig({ cluster: { server: `https://me:${token}@127.0.0.1` } }), /needs a server/],
    [" ".repeat(2 ** 20 + 1), /longer than 1 MiB/],
  ])("names the fault and quotes nothing (%#)", async (text, expected) => {
    const error = await connectUntrusted(text).catch((thrown) => thrown);
    expect(error.message).toMatch(expected);
    expect(`${error.stack}${error.cause}`).not.toContain(token);
  });

  test("reads a file with a byte-order mark and CRLF", async () => {
    const api = await connectUntrusted(`\ufeff${kubeconfig({ namespace: "fleet" }).replaceAll("\n", "\r\n")}`);
    expect([api.server, api.namespace]).toEqual([server, "fleet"]);
  });
});

describe("connectDefault", () => {
  const home = mkdtempSync(join(tmpdir(), "hostwright-home-"));
  afterAll(() => rmSync(home, { recursive: true }));
  const file = (name: string, text: string) => {
    writeFileSync(join(home, name), text);
    return join(home, name);
  };

  test("merges KUBECONFIG's files, where the first wins and a missing one is passed over", async () => {
    file("ca.crt", "PEM");
    const KUBECONFIG = [
      join(home, "missing"),
      file("1", kubeconfig({ namespace: "one", cluster: { "certificate-authority": "ca.crt" } })),
      file("2", kubeconfig({ namespace: "two" })),
      file("3", kubeconfig({ name: "b" })),
    ].join(delimiter);
    const env = { KUBECONFIG };
    expect(await connectDefault({ env })).toMatchObject({ namespace: "one", caCert: "PEM" });
    expect((await connectDefault({ env, context: "b" })).namespace).toBe("default");
    expect((await connectDefault({ env, namespace: "flag" })).namespace).toBe("flag");
    await expect(connectDefault({ env, context: "c" })).rejects.toThrow('lacks the context "c"');
  });

  test("reads ~/.kube/config, and guesses no server without it", async () => {
    await expect(connectDefault({ env: { HOME: home } })).rejects.toThrow("no Kubernetes cluster is configured");
    mkdirSync(join(home, ".kube"));
    file(".kube/config", kubeconfig());
    expect((await connectDefault({ env: { HOME: home } })).server).toBe(server);
    const env = { HOME: home, KUBECONFIG: file("empty", ""), KUBERNETES_SERVICE_HOST: "127.0.0.1" };
    await expect(connectDefault({ env })).rejects.toThrow("no Kubernetes cluster is configured in KUBECONFIG");
  });
});
