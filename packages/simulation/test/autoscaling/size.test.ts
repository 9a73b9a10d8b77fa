import { hour, instancesOf, minute, scalePool } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { converge, destructions, loseState, running } from "../system/support.ts";
import { autoscaled, autoscalerOf, grown, nodeNames, unregistered } from "./support.ts";

const creating = (instances) => instances().filter(({ state }) => state === "creating");

describe("a size that the inventory asked for by mistake", () => {
  test("is taken back with the min that was held", async () => {
    const { world, account, write, group } = await grown(2);
    write({ autoscaling: { min: 9, max: 30 } });
    expect(await world.sync()).toBe("blocked");
    write();
    await converge(world);
    expect([group().target, world.hosts().length, destructions(account)]).toEqual([2, 2, []]);
  });

  test.each([
    ["min", { autoscaling: { min: 9, max: 30 } }],
    ["replicas", { autoscaling: undefined, replicas: 9 }],
  ])("as the %s of a paused pool does not become the autoscaler's, which no guard counts", async (_name, mistake) => {
    const { world, account, write } = await grown(2);
    write({ ...mistake, paused: true });
    await world.sync();
    write();
    await converge(world);
    expect(running(account)).toHaveLength(2);
  });
});

test("a pool keeps the members that a higher min gave it", async () => {
  const { world, account, write, group } = await autoscaled("hetznerCloud", { min: 2 });
  write({ autoscaling: { min: 0, max: 30 } });
  await converge(world);
  expect([group().target, running(account).length]).toEqual([2, 2]);
});

test("reverting a rename keeps the size, though the former pool was never pruned", async () => {
  const { world, account } = await grown(1, { atomicApply: false });
  const { spec } = world.inventory.get("HostPool/workers");
  world.write("HostPool", "renamed", { ...spec, previousName: "workers" });
  await world.sync();
  await autoscalerOf(world, undefined, "renamed").grow(1);
  await world.sync();
  world.erase("HostPool", "renamed");
  await world.sync();
  expect([running(account).length, destructions(account)]).toEqual([2, []]);
});

test.each([
  ["an autoscaled pool", {}],
  ["a pool without a size", { autoscaling: undefined }],
])("a restored backup takes no member of %s for the surge of an update that has not begun", async (_name, spec) => {
  const { world, account, write, grow } = await grown(1);
  const backup = world.store.snapshot();
  await grow(3);
  await converge(world);
  write(spec, "second");
  await loseState(world, backup);
  await converge(world);
  expect(running(account)).toHaveLength(4);
});

test("removing old members during a wide surge costs no new one", async () => {
  const { world, write, nodes, remove } = await grown(3, { pool: { maxSurge: 3, minReadySeconds: 600 } });
  write({}, "second");
  await world.sync(5 * minute);
  const added = nodeNames(world).filter((name) => !nodes.some((node) => node.name === name));
  expect([added.length, await remove(nodes.slice(1))]).toEqual([3, { kind: "ok" }]);
  await world.sync();
  expect([nodeNames(world), world.condition("HostPool", "workers").status]).toEqual([added, "True"]);
});

test("a member and a seat that are given up together lower the size by two, once", async () => {
  const { world, grow, instances, remove, group } = await autoscaled("ironic", { spare: 2 });
  await grow(3);
  await world.pass(minute);
  const given = creating(instances).slice(1).map(unregistered);
  expect([await remove(given), await remove(given), group().target]).toEqual([{ kind: "ok" }, { kind: "ok" }, 1]);
});

test("a bad image stops at the first member that is installed anew, though the autoscaler added that one", async () => {
  const site = await grown(2, { spare: 2, pool: { reuseHosts: true } }, "ironic");
  const { world, account, write, instances, remove, group } = site;
  const before = destructions(account).length;
  write({}, "first", { userData: { inline: "#!/bin/sh\n" } });
  await world.sync(hour);
  expect((await remove(creating(instances).map(unregistered))).message).toContain("update of pool workers waits for");
  await world.sync(hour);
  expect([group().target, destructions(account).length - before]).toEqual([2, 1]);
});

test("a pool that moves to another cluster loses no serving member to that cluster's autoscaler", async () => {
  const { world, group } = await grown(2);
  const pool = structuredClone(world.store.get("HostPool", "workers"));
  pool.spec.template.spec.node.cluster = "other";
  const input = { pool, group: group(), members: world.hosts().map((host) => ({ host })), now: world.clock.now() };
  const { change, refusal } = scalePool(input, { kind: "delete", nodes: instancesOf(input).map(unregistered) });
  expect([change, refusal?.message]).toEqual([undefined, expect.stringContaining("waits for")]);
});

test.each([
  ["the request is stored", ({ record }) => !record.member.leave],
  ["the wipe's first request is sent", ({ record }) => record.state.disruption?.sentAt !== undefined],
  ["the wipe runs", ({ record }) => record.state.kind === "Wiping"],
])("a backup from when %s erases no later Robot system, even one that lets nobody in", async (_name, isTime) => {
  const { world, account, simulator, nodes, grow, remove, group } = await grown(1, { spare: 1 }, "hetznerRobot");
  let backup: unknown;
  world.mishapAt = () => {
    const asked = world.store.get("HostPool", "workers").status.autoscaling.removing;
    if (!backup && asked && isTime(world.host("metal-1").status)) backup = world.store.snapshot();
  };
  await remove(nodes);
  await converge(world);
  await grow(1);
  await converge(world);
  simulator.machine(1).installed.keys = [];
  const before = destructions(account).length;
  await loseState(world, backup);
  await converge(world);
  expect(backup).toBeDefined();
  expect([nodeNames(world), group().target, destructions(account).length]).toEqual([["metal-1"], 1, before]);
});

test.each([
  ["is being installed", "Installing"],
  ["never became a Node", "InService"],
])("nor does a backup from when a Robot member that %s was given up", async (_name, kind) => {
  const { world, account, simulator, grow, remove, instances } = await autoscaled("hetznerRobot", { spare: 1 });
  world.kubelets.taken.add("metal-1");
  const record = () => world.host("metal-1").status.record;
  await grow(1);
  await world.until(() => record().state.kind === kind && simulator.machine(1).name === "metal-1");
  let backup: unknown;
  world.mishapAt = () => {
    if (record().member?.leave) backup ??= world.store.snapshot();
  };
  await remove(instances().map(unregistered));
  await converge(world);
  world.kubelets.taken.clear();
  await grow(1);
  await converge(world);
  simulator.machine(1).installed.keys = [];
  const before = destructions(account).length;
  await loseState(world, backup);
  await world.sync();
  expect(backup).toBeDefined();
  expect([nodeNames(world), destructions(account).length]).toEqual([["metal-1"], before]);
});

test("only a pool that may be slow asks the autoscaler for more time", async () => {
  const sites = [
    await autoscaled("hetznerCloud"),
    await autoscaled("hetznerCloud", { template: { provisioningTimeout: "30m" } }),
    await autoscaled("ironic"),
  ];
  expect(sites.map(({ group }) => group().provisioningTimeoutMs)).toEqual([undefined, 30 * minute, hour]);
});
