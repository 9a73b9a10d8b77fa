import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { fleet, loseState, running } from "../system/support.ts";
import { harmful, run, watch } from "./support.ts";

test.each([
  ["maintain", "on", "Maintenance"],
  ["forget", "keep", "Forgotten"],
])("a wiped Robot server that a person has switched off outlives the state (%s)", async (request, word, reason) => {
  const { world, account, simulator } = await fleet("hetznerRobot", 1, { host: { state: "Available" } });
  await world.request("Host", "web-1", request, word);
  await run(world, 10 * minute);
  simulator.powerByHand(simulator.servers()[0].id, false);
  const done = watch(account);
  await loseState(world);
  await run(world, 2 * hour);
  expect([done(...harmful), world.condition("Host", "web-1").reason]).toEqual([[], reason]);
});

test("a backup from an earlier forget does not end a later one", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1);
  await world.request("Host", "web-1", "forget", "keep");
  await run(world, 10 * minute);
  const backup = world.store.snapshot();
  world.edit("Host", "web-1", { powered: false });
  await run(world, 10 * minute);
  await world.request("Host", "web-1", "forget", "keep");
  await run(world, 10 * minute);
  simulator.powerByHand(running(account)[0].id, true);
  await run(world, 10 * minute);
  const done = watch(account);
  await loseState(world, backup);
  await run(world, hour);
  expect([done(...harmful), world.condition("Host", "web-1").reason]).toEqual([[], "Forgotten"]);
});
