import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { Sandbox } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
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
  expect(result).toMatchObject({ status: 2, stdout: expect.stringContaining("Timed out") });
});
