import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { approveAll, converge, loseState, pooled, running } from "../system/support.ts";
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

test("one approval wipes a Robot server that a backup knows as clean, and that a pool has installed since", async () => {
  const { world, account, write } = await pooled("hetznerRobot", 0, { spare: 1, nodes: false });
  const backup = world.store.snapshot();
  write({ replicas: 1 });
  await converge(world, 6 * hour);
  world.erase("HostPool", "workers");
  await loseState(world, backup);
  await run(world, 30 * minute);
  expect([running(account).length, holdReasons(world)]).toEqual([1, ["UnknownMachine"]]);
  await approveAll(world);
  await converge(world, 6 * hour);
  expect(account.simulator.servers().map(({ disks }) => disks)).toEqual(["clean"]);
});
