import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, fleet, loseState, pooled, running } from "../system/support.ts";
import { emptyWorld, fatal, holdReasons, lapse, run, watch } from "./support.ts";

test("a backup of a failed install does not give up a machine whose rebuild by hand fails weeks later", async () => {
  const { world, account, simulator } = emptyWorld("ironic");
  world.writeHost(account, "web-1", { overwriteUntil: "2027-01-01" });
  simulator.failNext("install", 1);
  await world.commit();
  expect(await world.until(() => world.host("web-1").status?.record.failure !== undefined)).toBe(true);
  const backup = world.store.snapshot();
  await converge(world, 6 * hour);
  await lapse(world, 21 * 24 * hour);
  simulator.failNext("install", 1);
  simulator.rebuildByHand(world.host("web-1").status.serverId);
  await world.pass(hour);
  const done = watch(account);
  await loseState(world, backup);
  await run(world, 2 * hour);
  expect([done(...fatal), holdReasons(world)]).toEqual([[], ["UnknownMachine"]]);
});

test("a machine that was released since a backup says how it gets a system again", async () => {
  const { world, account } = await fleet("ironic", 1, { host: asNode, cluster: {} });
  const backup = world.store.snapshot();
  world.edit("Host", "web-1", { state: "Absent" });
  await converge(world, 6 * hour);
  world.edit("Host", "web-1", { state: "Provisioned" });
  const done = watch(account);
  await loseState(world, backup);
  await run(world, 2 * hour);
  const { reason, message } = world.condition("Host", "web-1");
  expect([done(...fatal), reason]).toEqual([[], "NodeMissing"]);
  expect(message).toContain("hostwright replace web-1");
  await world.request("Host", "web-1", "replace");
  await converge(world, 6 * hour);
});

test("a Robot server that a backup knows as clean stays with the removed pool that has installed it since", async () => {
  const { world, account, write } = await pooled("hetznerRobot", 0, { spare: 1, nodes: false });
  const backup = world.store.snapshot();
  write({ replicas: 1 });
  await converge(world, 6 * hour);
  world.erase("HostPool", "workers");
  await loseState(world, backup);
  await run(world, 30 * minute);
  const { phase, pool } = world.host("metal-1").status;
  expect([running(account).length, phase, pool]).toEqual([1, "Provisioned", "workers"]);
});

describe("a backup from before a Robot server was last overwritten", () => {
  const stamps = ({ simulator }) => simulator.keyNames().filter((name) => name.includes("stamp"));

  test("does not offer disks on which an install has failed since", async () => {
    const { world, account } = await fleet("hetznerRobot", 1, { host: { state: "Available" } });
    const backup = world.store.snapshot();
    world.writeHost(account, "web-1", {}, { image: "broken" });
    await run(world, 10 * minute);
    world.writeHost(account, "web-1", { state: "Available" });
    await loseState(world, backup);
    await run(world, 10 * minute);
    expect([world.condition("Host", "web-1").status, holdReasons(world)]).toEqual(["False", ["UnknownMachine"]]);
  });

  test.each([
    ["second", undefined],
    ["first", "True"],
  ])("tells the drift of what runs now from the %s image", async (image, drifted) => {
    const { world, account } = await fleet("hetznerRobot", 1);
    const backup = world.store.snapshot();
    world.writeHost(account, "web-1", { updatePolicy: "Replace" }, { image: "second" });
    await converge(world, 6 * hour);
    const done = watch(account);
    world.writeHost(account, "web-1", {}, { image });
    await loseState(world, backup);
    await converge(world);
    expect([world.condition("Host", "web-1", "Drifted")?.status, done()]).toEqual([drifted, []]);
    expect(stamps(account)).toHaveLength(1);
  });

  test("needs no person once the server is released, which leaves no stamp", async () => {
    const { world, account } = await fleet("hetznerRobot", 1);
    const backup = world.store.snapshot();
    world.edit("Host", "web-1", { state: "Absent" });
    await converge(world, 6 * hour);
    const done = watch(account);
    await loseState(world, backup);
    await converge(world);
    expect([world.host("web-1").status.phase, done(), stamps(account)]).toEqual(["Absent", [], []]);
  });
});

test.each(["hetznerRobot", "ironic"])("a request that meets an outdated record at %s says so", async (type) => {
  const { world } = await fleet(type, 1);
  const backup = world.store.snapshot();
  await world.request("Host", "web-1", "replace");
  await converge(world, 6 * hour);
  await loseState(world, backup);
  await world.request("Host", "web-1", "replace");
  await converge(world);
  expect(world.store.events.filter(({ reason }) => reason === "RequestIgnored")).toHaveLength(1);
});
