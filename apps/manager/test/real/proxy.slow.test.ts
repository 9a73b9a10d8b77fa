import { once } from "node:events";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { makeKeys, openControlPlane } from "@hostwright/kubeadm";
import { startForwardProxy } from "@hostwright/lab/proxy";
import { serveTransport } from "@hostwright/testkit";
import { beforeAll, describe, test, vi } from "vitest";
import { selfSigned } from "../../../../packages/provider-kit/test/servers.ts";
import { bundle, writeFiles } from "../command.ts";
import { runningSite } from "./running.ts";

beforeAll(() => void bundle());

const tls = selfSigned("DNS:vendor.test,DNS:kube.test");

async function portOf({ onTestFinished }, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

async function proxiedSite(context, scheme) {
  const [site, proxy] = await Promise.all([runningSite(context), startForwardProxy()]);
  context.onTestFinished(proxy.close);
  const plain = Number(new URL(site.served.origin).port);
  const terminator = createTlsServer(tls, (socket) => pipeline(socket, connect(plain, "127.0.0.1"), socket, () => {}));
  const vendor = `vendor.test:${scheme === "https" ? await portOf(context, terminator) : plain}`;
  site.reachAt(`${scheme}://${vendor}`);
  writeFiles(join(site.secrets, "cloud"), { "ca.crt": tls.cert });
  site.write(site.host("web"));
  return { ...site, proxy, vendor, variable: `${scheme.toUpperCase()}_PROXY` };
}

describe.concurrent("behind a proxy", () => {
  test.for([
    ["https", "CONNECT"],
    ["http", "POST"],
  ])("a provider is reached over %s", async ([scheme, method], context) => {
    const { start, inventory, proxy, vendor, variable, names } = await proxiedSite(context, scheme);
    const sync = start(["sync", inventory], { [variable]: proxy.url });
    context.expect([await sync.ended, names()]).toEqual([0, ["web"]]);
    context.expect(proxy.seen).toContain(`${method} ${vendor}`);
  });

  test.for(["https", "http"])("a login that it refuses for %s is reported and not shown", async (scheme, context) => {
    const { run, proxy, variable } = await proxiedSite(context, scheme);
    const manager = run({ [variable]: proxy.url.replace("hunter2", "hunter3") }, "--log-level", "debug");
    const { msg } = await manager.says("Outage");
    context.expect(msg).toMatch(/407.*through the proxy 127\.0\.0\.1:\d+/);
    context.expect(manager.stdout + manager.stderr).not.toMatch(/hunter|bWU6aHVudGVy/);
  });

  test("Git and notifications go through it", async (context) => {
    const { start, secrets, proxy } = await proxiedSite(context, "http");
    const empty = { kind: "answered", response: { status: 204, headers: {}, body: "" } };
    const receiver = await serveTransport(async () => empty);
    context.onTestFinished(() => receiver.close());
    const { port } = new URL(receiver.origin);
    writeFiles(join(secrets, "chat"), { url: `http://chat.test:${port}/hook` });
    const args = ["sync", `http://git.test:${port}/fleet.git`, "--notify-secret", "chat"];
    await start(args, { HTTP_PROXY: proxy.url }).ended;
    context.expect([...proxy.seen]).toEqual([`GET git.test:${port}`, `POST chat.test:${port}`]);
  });

  test("a kubeconfig's API server is reached through it", async (context) => {
    const { start, dir, proxy } = await proxiedSite(context, "http");
    const refusal = JSON.stringify({ kind: "Status", message: "the API server's own words" });
    const port = await portOf(
      context,
      createServer(tls, (_request, response) => response.writeHead(403).end(refusal)),
    );
    const cluster = { server: `https://kube.test:${port}`, "certificate-authority-data": btoa(tls.cert) };
    const contexts = [{ name: "a", context: { cluster: "a" } }];
    writeFiles(dir, {
      kubeconfig: JSON.stringify({ clusters: [{ name: "a", cluster }], contexts, "current-context": "a" }),
    });
    const status = start(["status", "--kubernetes"], { HTTPS_PROXY: proxy.url, KUBECONFIG: join(dir, "kubeconfig") });
    await status.ended;
    context.expect(status.stderr).toContain("the API server's own words");
    context.expect([...proxy.seen]).toEqual([`CONNECT kube.test:${port}`]);
  });
});

test("a cluster that Hostwright builds is reached through the proxy, and so is its etcd", async (context) => {
  const proxy = await startForwardProxy();
  vi.stubEnv("HTTPS_PROXY", proxy.url.replace("hunter2", "hunter3"));
  vi.stubEnv("NO_PROXY", "other.test");
  const { api, controlPlane, close } = openControlPlane("kube.test:1", await makeKeys(Date.now())).value;
  context.onTestFinished(() => {
    vi.unstubAllEnvs();
    close();
    proxy.close();
  });
  context.expect((await api.request({ path: "/" })).message).toMatch(/407 \(through the proxy 127\.0\.0\.1:\d+\)$/);
  context.expect((await controlPlane.askEtcd("one")).fault.message).toContain("407");
});
