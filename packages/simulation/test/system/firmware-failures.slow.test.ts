import { hour } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { bmc, controls, good, nodes, refused, running, service, wrongPair } from "./firmware-site.ts";
import { converge, deeds, destructions, loseState, names, pooled, serving, story } from "./support.ts";

test("a crash at any write flashes once", async () => {
  for (let nth = 1, crashed = true; crashed; nth++) {
    for (const mishap of ["crash before", "crash after"]) {
      const { world, want, flashes, done } = await nodes(1);
      let writes = 0;
      world.mishapAt = ({ request }) => (request?.method !== "GET" && ++writes === nth ? mishap : undefined);
      want(good);
      await converge(world);
      expect([flashes(), done(), serving(world).length], `${mishap} ${nth}`).toEqual([[1], service, 1]);
      crashed = writes >= nth;
    }
  }
});

describe("a wrong pair of version and URL", () => {
  test.each([
    ["nothing", []],
    ["the state", ["state"]],
    ["Ironic's database", ["database"]],
    ["the state, and later Ironic's database", ["state", "database"]],
  ])("is flashed once and stops the roll, with the loss of %s", async (_, losses) => {
    const { world, simulator, want, flashes, reasons, rest } = await nodes(3);
    want(wrongPair);
    await rest();
    for (const loss of losses) {
      if (loss === "state") await loseState(world);
      else simulator.dropDatabase();
      await rest();
    }
    expect([flashes().sort(), serving(world).length]).toEqual([[0, 0, 1], 3]);
    expect(reasons()).toEqual(["RolloutStopped", "RolloutStopped", "ServiceFailed"]);
    expect(story(world)).toContain("firmware.bmc is 1.5, not 2.0");
    want(good);
    await converge(world, 6 * hour);
    expect(flashes().sort()).toEqual([1, 1, 2]);
  });

  test("is not flashed again when both are lost at once", async () => {
    const { world, simulator, want, flashes, rest, drift } = await running(1);
    want(wrongPair, { adopt: {} });
    await rest();
    await loseState(world);
    simulator.dropDatabase();
    await rest();
    expect([flashes(), drift().reason]).toEqual([[1], "NotServiced"]);
  });

  test("is flashed once more for each retry, and not for a backup that remembers one", async () => {
    const { world, want, flashes, rest } = await running(1);
    want(wrongPair);
    await rest();
    await world.request("Host", "web-1", "retry");
    await world.pass(1000);
    const backup = world.store.snapshot();
    await rest();
    await loseState(world, backup);
    await rest();
    expect(flashes()).toEqual([2]);
  });

  test("needs no second flash if it was the version that was wrong", async () => {
    const { world, want, flashes, rest } = await running(1);
    want(wrongPair);
    await rest();
    want({ firmware: bmc("1.5") });
    await converge(world);
    expect(flashes()).toEqual([1]);
  });
});

describe("a failed update", () => {
  async function failed(open) {
    const site = await open();
    site.want(refused);
    await site.rest();
    const stranded = site.world.hosts().find(({ status }) => status.conditions[0].reason === "SetAside").metadata.name;
    return { ...site, stranded };
  }

  test("stops the roll, and neither a repair, a request nor lost state cuts the power", async () => {
    const pool = { repair: { after: "4m" }, maxUnavailable: 1 };
    const { world, done, ready, stranded, rest } = await failed(async () =>
      controls(await pooled("ironic", 3, { pool })),
    );
    await world.request("Host", stranded, "reboot");
    await rest();
    await loseState(world);
    await rest();
    expect([done(), serving(world).length]).toEqual([service, 2]);
    expect(ready(stranded).message).toMatch(/The image is not signed.*may still be writing firmware.*hostwright retry/);
  });

  test("is not answered with the power that the Host asks for", async () => {
    const { want, done, rest } = await failed(() => running(1));
    want(refused, { powered: false });
    await rest();
    expect(done()).toEqual(service);
  });

  test.each([
    ["corrected", good, [1, 2]],
    ["undone", {}, [0, 1]],
  ])("ends when the change is %s", async (_, block, counts) => {
    const { world, want, flashes } = await failed(() => nodes(2));
    want(block);
    await converge(world, 6 * hour);
    expect([flashes().sort(), serving(world).length]).toEqual([counts, 2]);
  });

  test("that was the machine's own fault is retried when a person asks, and the roll goes on", async () => {
    const { world, simulator, want, macOf, flashes, rest, reasons } = await running(2);
    for (const name of names(2)) simulator.script(macOf(name), "service", "fail");
    want(good);
    await rest();
    expect(reasons()).toEqual(["RolloutStopped", "SetAside"]);
    for (const name of names(2)) simulator.script(macOf(name), "service", undefined);
    for (const name of names(2)) await world.request("Host", name, "retry");
    await converge(world);
    expect(flashes()).toEqual([1, 1]);
  });

  test("stops the others no longer once its host is in maintenance", async () => {
    const { world, stranded, flashes, rest } = await failed(() => running(2));
    await world.request("Host", stranded, "maintain", "on");
    await rest();
    expect(flashes()).toEqual([1, 1]);
  });
});

describe("a host that is not in service", () => {
  const available = (count) => running(count, { host: { state: "Available" } });

  test("gets the changes by cleaning, and stays Available", async () => {
    const { world, want, bmcOf, done } = await available(2);
    want(good);
    await converge(world);
    for (const name of names(2)) {
      expect(bmcOf(name)).toMatchObject({ firmware: { bmc: "2.0" }, bios: { Turbo: "Off" }, flashes: { length: 1 } });
      expect(world.host(name).status).toMatchObject({ phase: "Available", firmware: [{}, { version: "2.0" }] });
    }
    expect(new Set(done())).toEqual(new Set(["wipe"]));
  });

  test("gets them before its first install, and no service after it", async () => {
    const { world, account, bmcOf, rest } = await running(1, { host: { ironic: good } });
    await rest();
    expect(bmcOf()).toMatchObject({ firmware: { bmc: "2.0" }, bios: { Turbo: "Off" }, flashes: { length: 1 } });
    expect([deeds(account, "reset"), world.condition("Host", "web-1", "Drifted")]).toEqual([[], undefined]);
    expect(destructions(account).length).toBe(1);
  });

  test("is flashed once with a wrong pair, which stops the others", async () => {
    const { want, flashes, reasons, rest } = await available(3);
    want(wrongPair);
    await rest();
    expect([flashes().sort(), reasons()]).toEqual([
      [0, 0, 1],
      ["RolloutStopped", "RolloutStopped", "ServiceFailed"],
    ]);
  });

  test("is left on after a failed update, until the change is corrected", async () => {
    const { world, simulator, want, flashes, done, rest } = await available(2);
    want(refused);
    await rest();
    expect([flashes().sort(), done(), simulator.servers().filter(({ powered }) => powered).length]).toEqual([
      [0, 1],
      ["wipe"],
      1,
    ]);
    expect(story(world)).toMatch(/The image is not signed.*may still be writing firmware/);
    want(good);
    await rest();
    await converge(world);
    expect(flashes().sort()).toEqual([1, 2]);
  });
});
