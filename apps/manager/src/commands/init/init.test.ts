import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { keyOf } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { converge, types } from "../../../../../packages/simulation/test/system/support.ts";
import { hostwright, writeFiles } from "../../../test/command.ts";

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "init-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

test.each(types)("the starter for %s is valid, and a first sync touches no server", async (type) => {
  const dir = join(scratch(), "fleet");
  const read = (name) => readFileSync(join(dir, name), "utf8");
  expect((await hostwright(["init", dir, "--provider", type])).status).toBe(0);
  expect((await hostwright(["validate", dir])).stdout).toContain("Valid: 1 HostProvider, 1 Host.");
  expect(read("hostwright.schema.json")).toBe((await hostwright(["schema"])).stdout);

  const [hostProvider, host] = ["provider.yaml", "hosts.yaml"].map((name) => parse(read(name)));
  const world = new World();
  const { simulator, provider } = world.addAccount(type, {}, hostProvider.metadata.name);
  simulator.hostBlock(1);
  simulator.addStranger(host.metadata.name, 1);
  const before = simulator.deeds.length;
  for (const resource of [hostProvider, host]) world.inventory.set(keyOf(resource), resource);
  await converge(world);
  expect(simulator.deeds.slice(before)).toEqual([]);
  for (const name of ["README.md", "hosts.yaml"]) {
    expect(read(name).includes("hostwright approve")).toBe(provider.kind === "physical");
  }
  for (const { key } of provider.secretKeys) expect(read("README.md")).toContain(`\`${key}\``);
});

test("files that exist are kept, and Git ignores the secrets all the same", async () => {
  const dir = scratch();
  writeFiles(dir, { ".gitignore": "mine\n", "hosts.yaml": "# mine\n" });
  const { stdout } = await hostwright(["init", dir, "--provider", "equinix"]);
  expect(stdout.match(/^Kept/gm)).toHaveLength(2);
  expect(readFileSync(join(dir, "hosts.yaml"), "utf8")).toBe("# mine\n");
  writeFiles(dir, { ".hostwright/secrets/equinix/token": "secret" });
  const git = (...args) => execFileSync("git", args, { cwd: dir, encoding: "utf8" });
  git("init", "-q");
  expect(git("status", "--porcelain", "-uall")).not.toContain(".hostwright/");
});

test("a missing or unknown type is answered with the choices", async () => {
  for (const flags of [[], ["--provider", "aws"]]) {
    const result = await hostwright(["init", scratch(), ...flags]);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("one of: hetznerCloud, ") });
  }
});
