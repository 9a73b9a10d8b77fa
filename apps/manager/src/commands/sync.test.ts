import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { Sandbox } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { cloudSite } from "../../test/cloud-site.ts";
import { documents, hostwright, writeFiles } from "../../test/command.ts";

test("a provider that never answers holds sync up no longer than its timeout", async () => {
  const sandbox = new Sandbox("sync");
  const silent = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => Promise.all([silent.close(), sandbox.stop()]));
  await once(silent, "listening");
  const spec = { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" }, requestTimeout: "1h" };
  writeFiles(sandbox.dir, {
    "fleet/provider.yaml": documents([{ apiVersion, kind: "HostProvider", metadata: { name: "cloud" }, spec }]),
    "state/secrets/cloud/token": "token",
    "state/secrets/cloud/endpoint": `http://127.0.0.1:${silent.address().port}/v1`,
  });
  const result = await hostwright([
    "sync",
    join(sandbox.dir, "fleet"),
    "--state",
    join(sandbox.dir, "state"),
    "--timeout",
    "500ms",
  ]);
  expect(result).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/Timed out after .* The next sync takes up/),
  });
});

test.each(["--namespace", "--context"])("%s without --kubernetes is refused, and no server is made", async (flag) => {
  const site = await cloudSite();
  site.write(site.host("web-1"));
  const result = await site.run("sync", site.inventory, flag, "prod");
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(`${flag} needs --kubernetes`) });
  expect(site.names()).toEqual([]);
});

test("move-state takes a namespace without --kubernetes", async () => {
  const site = await cloudSite();
  await site.sync(site.host("web-1"));
  const { stderr } = await site.run("move-state", "--to", "kubernetes", "--namespace", "prod");
  expect(stderr).toContain("no Kubernetes cluster is configured");
});
