import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { render } from "@hostwright/core";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { hostwright, root, writeFiles } from "../../../../test/command.ts";
import { clusterInventory, sites } from "./inventory.ts";
import { rackSite } from "./rack.ts";

async function initialised(type) {
  const dir = mkdtempSync(join(tmpdir(), "init-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const again = () => hostwright(["init", dir, "--provider", type, "--cluster"]);
  return { dir, again, result: await again(), keys: join(dir, ".hostwright/secrets/main-keys") };
}

test.each([...sites.keys()])("the cluster for %s is valid, and its user data is a shell script", async (type) => {
  const { dir, result, keys } = await initialised(type);
  expect([result.status, existsSync(join(keys, "ca.key"))]).toEqual([0, true]);
  expect(await hostwright(["validate", dir])).toMatchObject({ status: 0, stderr: "" });
  const values = new Map([
    ["kubernetes.version", "v1.34.3"],
    ["vars.endpoint", "192.0.2.10"],
  ]);
  for (const script of Object.values(parse(readFileSync(join(dir, "user-data.yaml"), "utf8")).data)) {
    const { text } = render(script, values);
    expect(text).toContain("\nversion=v1.34.3\n");
    execFileSync("sh", ["-n"], { input: text });
  }
});

test("a manifest that cannot be read makes the inventory invalid, before any server is made", async () => {
  const { dir } = await initialised("ironic");
  const text = readFileSync(join(dir, "pod-network.yaml"), "utf8");
  writeFiles(dir, { "pod-network.yaml": text.replace("kind: ClusterRole\n", "knid: ClusterRole\n") });
  for (const args of [["validate"], ["sync", "--timeout", "5s", "--state", join(dir, ".hostwright")]]) {
    const { status, stdout, stderr } = await hostwright([...args, dir]);
    expect(status).toBe(1);
    expect(stdout + stderr).toMatch(/cluster\.yaml:\d+.*manifests\[0\]: document 2 has no valid kind/);
  }
});

test("examples/kube-vip is the starter for a rack", async () => {
  for (const [name, text] of Object.entries(clusterInventory(rackSite("rack"), "rack")))
    await expect(text).toMatchFileSnapshot(join(root, "examples/kube-vip", name));
});

test("a repository that has a cluster already gets no new keys", async () => {
  const { again, keys } = await initialised("ironic");
  rmSync(keys, { recursive: true });
  expect([(await again()).status, existsSync(keys)]).toEqual([0, false]);
});

test("another provider is answered with those that have a starter", async () => {
  const { result, dir } = await initialised("equinix");
  expect(result.stderr).toContain('no starter for "equinix". Give --provider one of: hetznerCloud, openstack, ironic.');
  expect(readdirSync(dir)).toEqual([]);
});
