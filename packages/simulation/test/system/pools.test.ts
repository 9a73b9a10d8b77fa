import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import {
  approveAll,
  asNode,
  clouds,
  confirmRemovals,
  converge,
  deeds,
  destructions,
  loseState,
  physicals,
  pooled,
  running,
  serving,
  types,
  usable,
} from "./support.ts";

const repair = { repair: { after: "5m" } };
const neverJoins = { userData: { inline: "#!/bin/sh\nexit 1\n" } };
const namesOf = (hosts) => hosts.map(({ metadata }) => metadata.name).sort();

describe.each(types)("a pool on %s", (type) => {
  const physical = physicals.includes(type);

  test("scales up and down, and leaves no Node or token behind", async () => {
    const { world, account, write, members } = await pooled(type, 2, { spare: 2 });
    write({ replicas: 4 });
    await converge(world);
    expect(serving(world)).toHaveLength(4);
    write({ replicas: 1 });
    await converge(world, 12 * hour);
    expect([
      members().length,
      running(account).length,
      world.cluster.nodes().length,
      world.cluster.tokens.size,
    ]).toEqual([1, 1, 1, 0]);
    expect(world.store.get("HostPool", "workers").status).toMatchObject({
      replicas: 1,
      readyReplicas: 1,
      updatedReplicas: 1,
    });
  });

  test.each(physical ? [0, 1] : [1])("rolls within its limits with %i spare", async (spare) => {
    const { world, account, write } = await pooled(type, 4, { spare });
    const [{ image }] = running(account);
    const seen = { least: 4, most: 4 };
    world.cluster.subscribe(() => {
      seen.least = Math.min(seen.least, serving(world).length);
      seen.most = Math.max(seen.most, running(account).length);
    });
    write({}, "second");
    await converge(world, 48 * hour);
    expect(seen).toEqual({ least: spare ? 4 : 3, most: 4 + spare });
    expect(running(account).map((server) => server.image === image)).toEqual([false, false, false, false]);
  });

  test("a bad template stops at the first member, and reverting it recovers", async () => {
    const { world, account, write, members } = await pooled(type, 3, { spare: 1, pool: repair });
    const original = namesOf(members());
    const before = destructions(account).length;
    write({}, "first", neverJoins);
    await world.sync(6 * hour);
    expect(world.condition("HostPool", "workers", "Stalled").reason).toBe("RolloutStopped");
    expect([serving(world).length, destructions(account).length]).toEqual([3, before]);
    write();
    await converge(world, 12 * hour);
    expect(namesOf(members())).toEqual(original);
    expect(running(account)).toHaveLength(3);
  });

  test("lost state rebuilds the membership with no create or delete", async () => {
    const { world, account, members } = await pooled(type, 3, { spare: 1 });
    const original = namesOf(members());
    const before = running(account);
    await loseState(world);
    await converge(world, 12 * hour);
    expect(namesOf(members())).toEqual(original);
    expect(running(account)).toEqual(before);
  });

  test("a restored backup from before a roll creates and destroys nothing", async () => {
    const { world, account, write, members } = await pooled(type, 2, { spare: 1 });
    const backup = world.store.snapshot();
    write({}, "second");
    await converge(world, 24 * hour);
    const [rolled, before] = [namesOf(members()), running(account)];
    await loseState(world, backup);
    await world.sync(12 * hour);
    expect(running(account)).toEqual(before);
    if (type !== "hetznerRobot") expect(namesOf(members())).toEqual(rolled);
  });

  test("labels and new credentials replace nothing", async () => {
    const { world, account, simulator, write } = await pooled(type, 2);
    const done = simulator.deeds.length;
    simulator.revoke();
    world.secrets.set(account.name, simulator.secret(account.origin));
    write({}, "first", { node: { cluster: "main", labels: { tier: "gold" } } });
    await converge(world);
    expect(world.cluster.nodes().map(({ managed }) => managed.labels)).toEqual([{ tier: "gold" }, { tier: "gold" }]);
    expect(simulator.deeds).toHaveLength(done);
  });

  test("repair reboots, and then replaces", async () => {
    const { world, account, members } = await pooled(type, 3, { spare: 1, pool: repair });
    const [resets, before] = [deeds(account, "reset").length, destructions(account).length];
    world.kubelets.unwell.add(members()[0].status.hostname);
    await world.pass(8 * minute);
    expect([deeds(account, "reset").length, destructions(account).length]).toEqual([resets + 1, before]);
    await converge(world, 12 * hour);
    expect([serving(world).length, destructions(account).length]).toEqual([3, before + 1]);
  });

  test("removing it keeps the servers, and putting it back takes them again", async () => {
    const { world, account, write, members } = await pooled(type, 2);
    const [original, before] = [namesOf(members()), running(account)];
    world.erase("HostPool", "workers");
    await converge(world);
    await world.pass(hour);
    expect(running(account)).toEqual(before);
    write();
    await converge(world);
    expect([namesOf(members()), running(account)]).toEqual([original, before]);
  });

  test("removing it with deletionPolicy Delete destroys them", async () => {
    const { world, account } = await pooled(type, 2, { pool: { deletionPolicy: "Delete" }, atomicApply: false });
    world.erase("HostPool", "workers");
    await world.commit();
    await confirmRemovals(world, account);
    await world.until(() => !world.store.get("HostPool", "workers"), 12 * hour);
    await converge(world);
    expect([running(account), world.cluster.nodes()]).toEqual([[], []]);
  });

  test("a renamed pool keeps its members", async () => {
    const { world, account, members } = await pooled(type, 2, { pool: { deletionPolicy: "Delete" } });
    const [original, before] = [namesOf(members()), destructions(account).length];
    const { spec } = world.inventory.get("HostPool/workers");
    world.erase("HostPool", "workers");
    world.write("HostPool", "crew", { ...spec, previousName: "workers" });
    await converge(world);
    world.edit("HostPool", "crew", { previousName: undefined });
    await converge(world);
    expect(members().map(({ status }) => status.pool)).toEqual(["crew", "crew"]);
    expect([namesOf(members()), destructions(account).length]).toEqual([original, before]);
  });
});

test("50 members roll within their limits at every instant, with the manager killed along the way", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 50, {
    pool: { maxSurge: 3, maxUnavailable: 2, minReadySeconds: 30 },
  });
  const [{ image }] = running(account);
  const seen = { least: 50, most: 50 };
  world.cluster.subscribe(() => (seen.least = Math.min(seen.least, serving(world).length)));
  world.afterRequest = () => (seen.most = Math.max(seen.most, account.simulator.servers().length));
  let calls = 0;
  world.mishapAt = () => (++calls % 97 === 0 ? ["crash before", "crash after"][calls % 2] : undefined);
  write({}, "second");
  await converge(world, 48 * hour);
  expect(world.processes.length).toBeGreaterThan(10);
  expect(seen).toEqual({ least: 48, most: 53 });
  expect(running(account).filter((server) => server.image !== image)).toHaveLength(50);
  expect([deeds(account, "create").length, deeds(account, "delete").length]).toEqual([100, 50]);
});

describe("repair", () => {
  test("leaves a member alone that recovers by itself", async () => {
    const { world, account, members } = await pooled("hetznerCloud", 3, { pool: repair });
    const { hostname } = members()[0].status;
    world.kubelets.unwell.add(hostname);
    await world.pass(4 * minute);
    world.kubelets.unwell.delete(hostname);
    await world.pass(hour);
    expect(deeds(account, "reset", "delete")).toEqual([]);
  });

  test.each([
    ["above maxUnhealthy", 2, "maxUnhealthy is 1"],
    ["when the symptom is fleet-wide", 5, "fleet-wide"],
  ])("stops %s", async (_when, count, words) => {
    const { world, account, members } = await pooled("hetznerCloud", 5, { pool: repair });
    for (const { status } of members().slice(0, count)) world.kubelets.unwell.add(status.hostname);
    await world.pass(2 * hour);
    expect(world.condition("HostPool", "workers")).toMatchObject({
      reason: "RepairStopped",
      message: expect.stringContaining(words),
    });
    expect(deeds(account, "reset", "delete")).toEqual([]);
  });

  test("does nothing while the cluster cannot be seen", async () => {
    const { world, account, members } = await pooled("hetznerCloud", 3, { pool: repair });
    world.kubelets.unwell.add(members()[0].status.hostname);
    await world.pass(minute);
    world.cluster.setReachable(false);
    await world.pass(2 * hour);
    expect(members().map(({ status }) => status.conditions[0].status)).toEqual(["Unknown", "Unknown", "Unknown"]);
    expect(deeds(account, "reset", "delete")).toEqual([]);
  });

  test("quarantines a machine that keeps failing, until its maintenance ends", async () => {
    const { world, members } = await pooled("ironic", 2, { pool: repair });
    const { name } = members()[0].metadata;
    for (const _failure of [1, 2]) {
      world.kubelets.unwell.add(name);
      await world.pass(minute);
      await world.sync(12 * hour);
    }
    expect(world.condition("Host", name).reason).toBe("Quarantined");
    expect(world.condition("HostPool", "workers").reason).toBe("NoFreeHost");
    await world.request("Host", name, "maintain", "end");
    await converge(world, 12 * hour);
    expect(world.host(name).status.hardware).toBeDefined();
    expect(serving(world)).toHaveLength(2);
  });
});

describe.each(physicals)("claims on %s", (type) => {
  test("two pools never hold one host, and the one that lacks a host heals when one appears", async () => {
    const { world, account } = await pooled(type, 2, { spare: 1, nodes: false });
    world.writePool(account, "others", { replicas: 2 });
    expect(await world.sync(12 * hour)).toBe("blocked");
    expect(world.condition("HostPool", "others").reason).toBe("NoFreeHost");
    world.writeHost(account, "late", { state: "Available", ...usable(account) });
    await world.pass(2 * minute);
    await converge(world, 12 * hour);
    expect(
      world
        .hosts()
        .map(({ status }) => status.pool)
        .sort(),
    ).toEqual(["others", "others", "workers", "workers"]);
  });

  test("reuseHosts gives each member its host back", async () => {
    const { world, account, write, members } = await pooled(type, 2, {
      spare: 2,
      pool: { reuseHosts: true, spread: { label: "rack" } },
    });
    const [original, [{ image }]] = [namesOf(members()), running(account)];
    expect(
      members()
        .map(({ metadata }) => metadata.labels.rack)
        .sort(),
    ).toEqual(["r0", "r1"]);
    write({}, "second");
    await converge(world, 24 * hour);
    expect(namesOf(members())).toEqual(original);
    expect(running(account).filter((server) => server.image === image)).toEqual([]);
  });

  test("a running host that says adopt becomes a member with no reinstall", async () => {
    const world = new World();
    const account = world.addAccount(type);
    world.writeHost(account, "metal-1", {});
    const serverId = account.simulator.addStranger("metal-1", world.machineOf("metal-1"));
    world.edit("Host", "metal-1", { state: "Available", adopt: { serverId } });
    world.writeHost(account, "metal-2", { state: "Available", ...usable(account) });
    world.writePool(account, "workers", { replicas: 1 });
    await converge(world, 12 * hour);
    expect(world.host("metal-1").status).toMatchObject({ pool: "workers", phase: "Provisioned" });
    expect(account.simulator.deeds.filter((deed) => deed.serverId === serverId && deed.kind !== "edit")).toEqual([]);
  });
});

describe.each(clouds)("members on %s", (type) => {
  test("running servers are adopted as current members", async () => {
    const world = new World();
    const account = world.addAccount(type);
    const adopt = [1, 2].map((n) => ({ name: `old-${n}`, serverId: account.simulator.addStranger(`old-${n}`, n) }));
    world.writePool(account, "workers", { replicas: 2, adopt });
    await converge(world);
    expect(account.simulator.servers().map(({ mark }) => mark.pool)).toEqual(["workers", "workers"]);
    expect(deeds(account, "create", "delete", "reset")).toEqual([]);
    world.writePool(account, "workers", { replicas: 2, adopt }, { image: "second" });
    await converge(world, 12 * hour);
    await loseState(world);
    await converge(world);
    expect([running(account).length, deeds(account, "create").length]).toEqual([2, 2]);
  });

  test("a vanished member is replaced", async () => {
    const { world, account, simulator, members } = await pooled(type, 3);
    simulator.vanish(members()[0].status.serverId);
    await world.pass(2 * minute);
    await converge(world);
    expect([running(account).length, serving(world).length, world.cluster.nodes().length]).toEqual([3, 3, 3]);
  });
});

test("a cloud pool spreads over locations, and scales the unhealthy down first", async () => {
  const { world, write, members } = await pooled("hetznerCloud", 4, {
    pool: { spread: { locations: ["fsn1", "nbg1"] } },
  });
  expect(
    members()
      .map(({ status }) => status.location)
      .sort(),
  ).toEqual(["fsn1", "fsn1", "nbg1", "nbg1"]);
  const { name } = members()[2].metadata;
  world.kubelets.unwell.add(name);
  await world.pass(minute);
  write({ replicas: 2 });
  await converge(world);
  expect(namesOf(members())).not.toContain(name);
  expect(
    members()
      .map(({ status }) => status.location)
      .sort(),
  ).toEqual(["fsn1", "nbg1"]);
});

test("OnDelete replaces only the member that is deleted, and a paused pool changes nothing", async () => {
  const { world, account, write, members } = await pooled("hetznerCloud", 2, { pool: { strategy: "OnDelete" } });
  write({}, "second");
  await converge(world);
  expect(world.store.get("HostPool", "workers").status.updatedReplicas).toBe(0);
  await world.store.remove(members()[0]);
  await converge(world);
  expect([world.store.get("HostPool", "workers").status.updatedReplicas, running(account).length]).toEqual([1, 2]);
  write({ paused: true, strategy: "RollingUpdate", replicas: 5 }, "second");
  expect(await world.sync()).toBe("blocked");
  expect(deeds(account, "create")).toHaveLength(3);
});

test("a pool with no replicas in Git keeps its size, even when the state is lost", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 3);
  write({ replicas: undefined });
  await converge(world);
  await loseState(world);
  await converge(world);
  expect([running(account).length, deeds(account, "create", "delete").length]).toEqual([3, 3]);
});

test("a large scale-down is held, and withdrawn by scaling back", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 10, { template: asNode });
  write({ replicas: 1 });
  expect(await world.sync()).toBe("blocked");
  write({ replicas: 6 });
  expect(await world.sync()).toBe("blocked");
  expect([deeds(account, "delete").length, serving(world).length]).toEqual([0, 10]);
  expect(await approveAll(world)).toBe(4);
  await converge(world);
  expect([running(account).length, deeds(account, "create").length]).toEqual([6, 10]);
});
