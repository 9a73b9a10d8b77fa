import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, converge, fleet, loseState, pooled } from "../system/support.ts";
import { emptyWorld, holdReasons, run, watch } from "./support.ts";

function rename(world, kind, from, to, previousName) {
  const { spec } = world.inventory.get(`${kind}/${from}`);
  world.erase(kind, from);
  world.write(kind, to, { ...spec, previousName });
}

describe("with the state lost, Robot's notes", () => {
  test.each([
    ["whose previousName is gone", "second"],
    ["whose second rename is reverted", "first"],
  ])("keep the members of a renamed pool %s", async (_title, name) => {
    const { world, account, members } = await pooled("hetznerRobot", 1, { spare: 1, nodes: false });
    const done = watch(account);
    rename(world, "HostPool", "workers", "first", "workers");
    await converge(world);
    rename(world, "HostPool", "first", "second", "first");
    await converge(world);
    rename(world, "HostPool", "second", name, undefined);
    await loseState(world);
    await converge(world);
    expect([members().map(({ status }) => status.pool), done("install")]).toEqual([[name], []]);
  });

  test("keep a member whose install is under way", async () => {
    const { world, account, members, write } = await pooled("hetznerRobot", 0, { spare: 2, nodes: false });
    const done = watch(account);
    write({ replicas: 1 });
    await run(world, minute);
    await loseState(world);
    await converge(world, 6 * hour);
    expect([members().length, done("install").length]).toEqual([1, 1]);
  });

  test("keep a member whose raw image has no mark", async () => {
    const { world, account, members, write } = await pooled("hetznerRobot", 0, { spare: 1, nodes: false });
    const { overwriteUntil } = world.host("metal-1").spec;
    const rootDevices = [{ wwn: account.simulator.machine(1).disks[0].wwn }];
    const own = { state: "Available", overwriteUntil, hetznerRobot: { rootDevices, wipe: { scope: "system" } } };
    world.writeHost(account, "metal-1", own, { labels: { rack: "r0" } });
    const hetznerRobot = { image: { url: "https://images.invalid/talos.raw.xz", format: "raw" }, readyPort: 50000 };
    write({ replicas: 1 }, "first", { hetznerRobot });
    await converge(world, 6 * hour);
    const done = watch(account);
    await loseState(world);
    await converge(world);
    expect([account.simulator.machine(1).installed.raw, members().length, done()]).toEqual([true, 1, []]);
  });

  test("keep the server of a renamed Host whose previousName is gone", async () => {
    const { world, account } = await fleet("hetznerRobot", 1);
    const done = watch(account);
    rename(world, "Host", "web-1", "front", "web-1");
    world.edit("Host", "front", { hostname: "front" });
    await converge(world);
    world.edit("Host", "front", { previousName: undefined });
    await loseState(world);
    await converge(world);
    expect([world.host("front").status.phase, done()]).toEqual(["Provisioned", []]);
  });

  test("show no host as Absent whose wipe had only just begun", async () => {
    const { world, simulator } = await fleet("hetznerRobot", 1);
    world.edit("Host", "web-1", { state: "Absent", overwriteUntil: undefined });
    await run(world, minute);
    await loseState(world);
    await run(world, 10 * minute);
    expect([simulator.servers()[0].disks, holdReasons(world)]).toEqual(["system", ["UnknownMachine"]]);
    await approveAll(world);
    await converge(world, 6 * hour);
    expect(simulator.servers()).toMatchObject([{ disks: "clean", powered: false }]);
  });

  test("keep an adopt that was used up from taking a wiped server for a running one", async () => {
    const { world, account, simulator } = emptyWorld("hetznerRobot");
    simulator.addStranger("legacy", world.machineOf("web-1"));
    world.writeHost(account, "web-1", { adopt: {} });
    await converge(world);
    world.edit("Host", "web-1", { state: "Available" });
    await converge(world, 6 * hour);
    world.edit("Host", "web-1", { state: "Provisioned" });
    await loseState(world);
    await run(world, 10 * minute);
    expect(world.condition("Host", "web-1")).toMatchObject({
      status: "False",
      message: expect.stringContaining("no system to adopt"),
    });
  });
});
