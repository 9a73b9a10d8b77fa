import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { approveAll, asNode, converge, fleet, loseState, physicals, pooled, serving } from "../system/support.ts";
import { approve, editBlock, emptyWorld, run, watch } from "./support.ts";

const poolSays = (world) => world.condition("HostPool", "workers");

test("the end of maintenance inspects a clean machine once, and needs no leave to overwrite it", async () => {
  const { world, account } = await fleet("ironic", 1, { host: { state: "Available" } });
  world.edit("Host", "web-1", { overwriteUntil: undefined });
  await world.request("Host", "web-1", "maintain", "on");
  await converge(world);
  const done = watch(account);
  await world.request("Host", "web-1", "maintain", "end");
  await converge(world, 2 * hour);
  expect(done("wipe").length).toBeLessThanOrEqual(1);
});

test.each(physicals)("%s: a pool whose only member is made Absent says that it has no free host", async (type) => {
  const { world } = await pooled(type, 1);
  world.edit("Host", "metal-1", { state: "Absent" });
  await run(world, 2 * hour);
  expect([world.host("metal-1").status.phase, poolSays(world).reason]).toEqual(["Absent", "NoFreeHost"]);
});

test("a member that a short pool cannot spare names the ways out, and they work", async () => {
  const { world, write } = await pooled("ironic", 2);
  write({ replicas: 3 });
  world.edit("Host", "metal-1", { state: "Absent" });
  await run(world, 2 * hour);
  expect(poolSays(world).reason).toBe("NoFreeHost");
  expect(world.condition("Host", "metal-1").message).toContain("lower replicas");
  write({ replicas: 1 });
  await converge(world, 2 * hour);
  expect(world.host("metal-1").status.phase).toBe("Absent");
});

test("a removed pool names the member in maintenance that it waits for", async () => {
  const { world, members } = await pooled("hetznerCloud", 2, { pool: { deletionPolicy: "Delete" } });
  const { name } = members()[0].metadata;
  await world.request("Host", name, "maintain", "on");
  await converge(world);
  world.erase("HostPool", "workers");
  await run(world, hour);
  expect(world.condition("HostPool", "workers", "Stalled").message).toContain(`maintain ${name} --end`);
});

test("a member of a removed pool comes back from maintenance", async () => {
  const { world, members } = await pooled("ironic", 1);
  const { name } = members()[0].metadata;
  world.erase("HostPool", "workers");
  await converge(world);
  await world.request("Host", name, "maintain", "off");
  await run(world, 20 * minute);
  expect(world.host(name).status.power).toBe("off");
  await world.request("Host", name, "maintain", "end");
  await run(world, 20 * minute);
  expect(serving(world)).toHaveLength(1);
});

test("approved unknown machines that are Nodes leave their cluster one at a time", async () => {
  const { world, simulator } = await fleet("ironic", 3, { cluster: {}, host: asNode });
  for (const { metadata } of world.hosts()) world.edit("Host", metadata.name, { overwriteUntil: undefined });
  await converge(world);
  await loseState(world);
  simulator.dropDatabase();
  await run(world, 10 * minute);
  expect(await approveAll(world)).toBe(3);
  let fewest = 3;
  await world.until(() => {
    fewest = Math.min(fewest, serving(world).length);
  }, 3 * hour);
  expect([fewest, serving(world).length]).toEqual([2, 3]);
});

test("a Host that drops `node` during its reboot stays cordoned until it is back", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { cluster: {}, host: asNode });
  const done = watch(account);
  await world.request("Host", "web-1", "reboot");
  await world.until(() => done("reset").length > 0);
  world.edit("Host", "web-1", { node: undefined, userData: undefined });
  await run(world, minute / 2);
  expect(world.cluster.node("web-1").cordonedByUs).toBe(true);
  await run(world, 5 * minute);
  expect(serving(world)).toHaveLength(1);
});

test("a Host that was never valid can be removed", async () => {
  const { world, account } = emptyWorld("equinix", { atomicApply: false });
  world.writeHost(account, "a", { deletionPolicy: "Delete", equinix: { operatingSystem: "custom_ipxe" } });
  await run(world, 20 * minute);
  expect(world.condition("Host", "a").reason).toBe("InvalidSpec");
  world.erase("Host", "a");
  await converge(world);
  expect(world.hosts()).toEqual([]);
});

test("a stopped server whose resize cannot begin is started meanwhile", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { host: { powered: false } });
  editBlock(world, account, "web-1", { serverType: "typo" }, { powered: true, updatePolicy: "Replace" });
  await run(world, 20 * minute);
  expect([simulator.servers()[0].powered, world.condition("Host", "web-1").reason]).toEqual([true, "InvalidSpec"]);
});

test("a pool says that it lacks a host while its last member waits to be rolled", async () => {
  const { world, account, members, write } = await pooled("ironic", 2, { nodes: false, provider: { maxDestroy: 0 } });
  write({}, "second");
  await run(world, 5 * minute);
  const retired = members().find(({ status }) => !status.hold).metadata.name;
  world.edit("Host", retired, { state: "Absent" });
  await run(world, 5 * minute);
  await approve(world, retired);
  await run(world, 10 * minute);
  await approveAll(world);
  await run(world, 2 * hour);
  expect([members().length, poolSays(world).reason]).toEqual([1, "NoFreeHost"]);
  world.writeHost(account, "metal-3", { state: "Available", overwriteUntil: "2030-01-01" });
  await converge(world, 6 * hour);
});
