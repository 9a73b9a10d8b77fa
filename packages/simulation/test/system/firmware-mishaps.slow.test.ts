import { hour } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { bmc, controls, good, nodes, refused, running, service, wrongPair } from "./firmware-site.ts";
import { converge, deeds, destructions, loseState, names, pooled, story } from "./support.ts";

describe("a backup from before an edit, which runs until the inventory is applied again", () => {
  test.each([
    ["takes back no update", good, "Provisioned"],
    ["does not have a wrong pair flashed again", wrongPair, "ServiceFailed"],
    ["does not restart a machine whose update failed", refused, "SetAside"],
  ])("%s", async (_, block, reason) => {
    const { world, want, done, flashes, ready, rest } = await running(1);
    want({ firmware: bmc("1.0") });
    await rest();
    const backup = world.store.snapshot();
    want(block);
    await rest();
    want({ firmware: bmc("1.0") });
    await loseState(world, backup);
    await rest();
    want(block);
    await rest();
    expect([done(), flashes(), ready().reason]).toEqual([service, [1], reason]);
    want({ firmware: bmc("3.0") });
    await converge(world);
    expect(flashes()).toEqual([2]);
  });
});

test.each([
  ["fails", refused],
  ["gives another version", wrongPair],
])("an update that %s on a host that was paused meanwhile reaches no other", async (_, block) => {
  const { world, want, done, flashes, rest } = await nodes(2, { cluster: { maxUnavailable: 2 } });
  world.edit("Host", "web-2", { paused: true });
  want(block);
  await world.commit();
  await world.until(() => done().includes("reset"));
  world.edit("Host", "web-1", { paused: true });
  await rest();
  world.edit("Host", "web-2", { paused: false });
  await rest();
  expect([flashes(), world.condition("Host", "web-2").message]).toEqual([[1, 0], expect.stringContaining("web-1")]);
});

test("a member whose Node does not come back from its service is not repaired, and stops the roll", async () => {
  const site = controls(await pooled("ironic", 3, { pool: { repair: { after: "4m" } }, spare: 1 }));
  const { world, account, want, done, rest } = site;
  const before = destructions(account).length;
  want({ bios: { Turbo: "Off" } });
  await world.commit();
  await world.until(() => done().includes("reset"));
  world.kubelets.unwell.add(deeds(account, "reset").at(-1).server.name);
  await rest(3 * hour);
  expect([done().filter((kind) => kind !== "wipe"), destructions(account).length], story(world)).toEqual([
    service,
    before,
  ]);
});

test("the signature in a failed image's URL is not repeated", async () => {
  const { world, want, ready, rest } = await running(1);
  want({ firmware: bmc("2.0").map((it) => ({ ...it, url: "http://127.0.0.1/broken.bin?X-Amz-Signature=f00dfeed" })) });
  await rest();
  expect(ready().message).toContain("http://127.0.0.1/broken.bin?[redacted]");
  const withoutSpecs = (key, value) => (key === "spec" ? undefined : value);
  expect(JSON.stringify([world.host("web-1"), world.reports], withoutSpecs)).not.toContain("f00dfeed");
});

test("quoting a number that the BIOS refused counts as a correction", async () => {
  const { world, simulator, want, macOf, bmcOf, rest } = await running(1);
  simulator.script(macOf("web-1"), "service", "fail");
  want({ bios: { Cores: 8 } });
  await rest();
  simulator.script(macOf("web-1"), "service", undefined);
  want({ bios: { Cores: "8" } });
  await rest();
  await converge(world);
  expect(bmcOf().bios.Cores).toBe("8");
});

describe("an Available host", () => {
  const available = (count) => running(count, { host: { state: "Available" } });

  test("whose update failed keeps its power when Ironic loses its database", async () => {
    const { world, simulator, want, done, flashes, ready, rest } = await available(1);
    want(refused);
    await rest();
    simulator.dropDatabase();
    await rest();
    expect([done(), ready().message]).toEqual([
      ["wipe", "create"],
      expect.stringContaining("may still be writing firmware"),
    ]);
    want(good);
    await rest();
    await converge(world);
    expect(flashes()).toEqual([2]);
  });

  test("whose BIOS refuses a setting keeps the others out of cleaning", async () => {
    const { world, simulator, want, macOf, rest } = await available(3);
    for (const name of names(3)) simulator.script(macOf(name), "configure", "fail");
    want({ bios: { Turbo: "Sideways" } });
    await rest(hour);
    expect(world.hosts().filter(({ status }) => status.phase === "Available").length).toBe(2);
    for (const name of names(3)) simulator.script(macOf(name), "configure", undefined);
    want({ bios: { Turbo: "Off" } });
    await rest();
    await converge(world);
  });
});
