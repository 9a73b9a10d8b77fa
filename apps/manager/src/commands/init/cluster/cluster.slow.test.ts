import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hostwright } from "../../../../test/command.ts";

// The starter for a rack is played with the examples.
test.each(["hetznerCloud", "openstack"])("the cluster for %s converges on simulated servers", async (type) => {
  const dir = mkdtempSync(join(tmpdir(), "init-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  await hostwright(["init", dir, "--provider", type, "--cluster"]);
  const demo = await hostwright(["demo", dir, "--scenario", "vanished-device"]);
  expect(demo.status, demo.stdout + demo.stderr).toBe(0);
  expect(demo.stdout).toContain("It converges: 5 Provisioned");
});
