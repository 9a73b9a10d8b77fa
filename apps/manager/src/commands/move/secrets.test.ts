import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { secretFrom } from "@hostwright/core";
import { MemorySecrets } from "@hostwright/testkit";
import { expect, onTestFinished, test } from "vitest";
import { resource } from "../../../test/cloud-site.ts";
import { secretsInFolder, tendSecrets } from "./secrets.ts";

test("gzip is copied as it is, and so is the secret that a placeholder in it names", async () => {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-secrets-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const packed = gzipSync("@@hostwright.secret.login.value@@");
  const from = new MemorySecrets();
  from.set("boot", secretFrom([["value", packed]]));
  from.set("login", { value: "hunter2" });
  const hosts = new Map([
    ["a", resource("Host", "a", { provider: "cloud", userData: { secretRef: { name: "boot" } } })],
  ]);
  const none = new Map();
  const fleet = { hosts, providers: none, hostProviders: none, clusters: none, pools: none };
  await tendSecrets(fleet, from, secretsInFolder(dir, new MemorySecrets()), true);
  const copies = ["boot", "login"].map((name) => readFileSync(join(dir, name, "value")));
  expect(copies).toEqual([packed, Buffer.from("hunter2")]);
});

test("a cluster's keys and its manifests' secrets are copied too", async () => {
  const [from, copied] = [new MemorySecrets(), []];
  for (const name of ["keys", "flux", "unused"]) from.set(name, { value: name });
  const manifests = [{ inline: "" }, { secretRef: { name: "flux" } }];
  const cluster = resource("HostCluster", "main", { kubeadm: { keysSecretRef: { name: "keys" }, manifests } });
  const none = new Map();
  const fleet = { hosts: none, hostProviders: none, clusters: new Map([["main", cluster]]), pools: none };
  await tendSecrets(fleet, from, { secrets: new MemorySecrets(), create: async (name) => copied.push(name) }, true);
  expect(copied).toEqual(["flux", "keys"]);
});
