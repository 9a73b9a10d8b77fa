import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { asNode, converge, fleet, loseState, names, pooled, running, serving, story } from "../system/support.ts";
import { holdReasons, run, watch } from "./support.ts";

const cloud = "hetznerCloud";

test.each([{ maxUnavailable: 1 }, { maxSurge: 0 }])(
  "a scale-down in the middle of a roll counts against maxDestroy %o",
  async (pool) => {
    const { world, account, write } = await pooled(cloud, 12, { pool, provider: { maxDestroy: 3 } });
    const old = new Set(serving(world).map(({ name }) => name));
    write({}, "second");
    await world.commit();
    await world.until(() => serving(world).some(({ name }) => !old.has(name)));
    write({ replicas: 3 }, "second");
    await run(world, 40 * minute);
    // Nine are lost and nobody approved.
    expect({ left: running(account).length, holds: holdReasons(world) }).not.toEqual({ left: 3, holds: [] });
    expect(running(account).length).toBeGreaterThanOrEqual(9);
  },
);

test.each([cloud, "openstack", "ironic"])(
  "lost state does not hand out the turn of a named host that is not back (%s)",
  async (type) => {
    const host = { ...asNode, updatePolicy: "Replace" };
    const { world, account } = await fleet(type, 3, { host, cluster: {} });
    for (const name of names(3))
      world.writeHost(account, name, { ...host, userData: { inline: "#!/bin/sh\nbroken\n" } }, { image: "second" });
    await run(world, 30 * minute);
    const left = [serving(world).length];
    for (let runs = 0; runs < 2; runs++) {
      await loseState(world);
      await run(world, 30 * minute);
      left.push(serving(world).length);
    }
    expect(left).toEqual([2, 2, 2]);
  },
);

test.each(["readiness", "node", "slow reads"])("a restored backup destroys no living member (%s)", async (how) => {
  const pool = how === "readiness" ? { readiness: { port: 80 } } : {};
  const { world, account, members } = await pooled(cloud, 3, { nodes: how !== "readiness", pool });
  const backup = world.store.snapshot();
  await world.request("Host", members().at(-1).metadata.name, "replace");
  await world.pass(minute);
  await converge(world);
  await world.pass(2 * hour);
  const done = watch(account);
  await loseState(world, backup);
  const until = world.clock.now() + 2 * minute;
  if (how === "slow reads")
    world.mishapAt = ({ label }) =>
      /^GET .*servers\/\d+$/.test(label) && world.clock.now() < until ? "fail" : undefined;
  await run(world, 30 * minute);
  expect(done().join()).toBe("");
});

test("reverting a roll that the guard holds calls the good member back", async () => {
  const { world, write } = await pooled(cloud, 6, { nodes: false });
  write({}, "second");
  await run(world, 20 * minute);
  expect(holdReasons(world)).toEqual(["MassChange"]);
  const held = world.hosts().find(({ status }) => status?.hold).metadata.name;
  write();
  await run(world, 3 * hour);
  expect(world.host(held).status.hold, story(world)).toBeUndefined();
});

test("reverting a roll spares the member that is still being drained", async () => {
  const { world, account, write, members } = await pooled(cloud, 3);
  const old = members().map(({ metadata }) => metadata.name);
  for (const name of old) await world.store.annotate(world.host(name), { "hold.hostwright.dev/ceph": "" });
  const done = watch(account);
  write({}, "second");
  await run(world, 10 * minute);
  write();
  await run(world, 10 * minute);
  for (const name of old) await world.store.annotate(world.host(name), { "hold.hostwright.dev/ceph": null });
  await converge(world);
  expect(done("delete").filter((deed) => old.some((name) => deed.endsWith(name)))).toEqual([]);
});

test("deleting the Hosts that maxCreate holds does not create their servers", async () => {
  const { world, account, write } = await pooled(cloud, 3, { nodes: false, atomicApply: false });
  await world.pass(15 * minute);
  const done = watch(account);
  write({ replicas: 40 });
  await run(world, 5 * minute);
  expect(holdReasons(world)).toHaveLength(37);
  for (const host of world.hosts()) if (host.status?.hold) await world.store.remove(host);
  await run(world, 10 * minute);
  expect(done("create").length).toBe(0);
});

test("a member that was forgotten and unmarked does not lend its name to a later one", async () => {
  const { world, members } = await pooled(cloud, 3, { nodes: false });
  for (const { metadata } of members().slice(0, 2)) {
    await world.request("Host", metadata.name, "forget", "unmark");
    await run(world, 10 * minute);
  }
  await converge(world);
});

test("reverting a held scale-up drops the members that have no server", async () => {
  const { world, account, write, members } = await pooled(cloud, 3);
  await world.pass(15 * minute);
  const [{ metadata }] = members();
  const done = watch(account);
  write({ replicas: 40 });
  await run(world, 5 * minute);
  world.kubelets.unwell.add(metadata.name);
  await world.pass(30_000);
  write();
  await run(world, 30_000);
  world.kubelets.unwell.clear();
  await run(world, 20 * minute);
  expect(done("delete", "create")).toEqual([]);
});

test("a pool that is removed adopts nothing", async () => {
  const { world, account } = await fleet(cloud, 1);
  const [{ id }] = running(account);
  world.erase("Host", "web-1");
  await converge(world);
  world.writePool(account, "workers", { replicas: 1, deletionPolicy: "Delete" });
  await converge(world);
  const secret = world.secrets.get(account.name);
  world.secrets.set(account.name, { ...secret, token: "wrong" });
  await world.pass(3 * minute);
  world.edit("HostPool", "workers", { replicas: 2, adopt: [{ name: "web-1", serverId: id }] });
  await run(world, minute);
  world.erase("HostPool", "workers");
  await run(world, minute);
  world.secrets.set(account.name, secret);
  await run(world, 20 * minute);
  expect(running(account).map((server) => server.id)).toEqual([id]);
});

test("a full pool does not delete the server that it is told to adopt", async () => {
  const { world, account } = await fleet(cloud, 1);
  const [{ id }] = running(account);
  world.erase("Host", "web-1");
  world.writePool(account, "workers", { replicas: 2, readiness: { port: 80 } });
  await converge(world);
  world.edit("HostPool", "workers", { adopt: [{ name: "web-1", serverId: id }] });
  await run(world, 20 * minute);
  expect(running(account).map((server) => server.id)).toContain(id);
});

test("a turn that is in use is not given to another member when the pool is edited", async () => {
  const { world, account, write, members } = await pooled(cloud, 3, { nodes: false });
  const [first, , last] = members().map(({ metadata }) => metadata.name);
  await world.request("Host", last, "reboot");
  const done = watch(account);
  await world.until(() => done("reset").length > 0);
  await world.request("Host", first, "reboot");
  write({ minReadySeconds: 1 });
  await run(world, 10 * minute);
  const [a, b] = account.simulator.deeds.filter(({ kind }) => kind === "reset").map(({ at }) => at);
  expect(b - a).toBeGreaterThanOrEqual(minute);
});

test.each(["ironic", "hetznerRobot"])("a pool that is being removed claims no adopted machine (%s)", async (type) => {
  const { world, account } = await pooled(type, 1, { nodes: false, pool: { deletionPolicy: "Delete" } });
  world.erase("HostPool", "workers");
  world.writeHost(account, "pet", {});
  const serverId = account.simulator.addStranger("pet", world.machineOf("pet"));
  world.edit("Host", "pet", { state: "Available", adopt: { serverId } });
  world.writePool(account, "successors", { replicas: 1 });
  await run(world, 2 * hour);
  const harm = account.simulator.deeds.filter((deed) => deed.serverId === serverId && deed.kind !== "edit");
  expect(
    harm.map(({ kind }) => kind),
    story(world),
  ).toEqual([]);
  expect(world.host("pet").status.pool).toBe("successors");
});

test("lost state during a roll does not scale down the proven members", async () => {
  const { world, account, write } = await pooled(cloud, 4, { pool: { maxSurge: 4 } });
  const done = watch(account);
  write({}, "second", { userData: { inline: "#!/bin/sh\nbroken\n" } });
  await run(world, 10 * minute);
  await loseState(world);
  await run(world, 30 * minute);
  expect([done("delete"), serving(world).length]).toEqual([[], 4]);
});

test("a backup from before a scale-up, restored under Flux, destroys nothing before Flux has caught up", async () => {
  const { world, account, write } = await pooled(cloud, 3, { atomicApply: false });
  const backup = world.store.snapshot();
  write({ replicas: 5 });
  await converge(world);
  const done = watch(account);
  await loseState(world, backup);
  await world.until(() => false, 5 * minute);
  await run(world, 20 * minute);
  expect(done("delete")).toEqual([]);
});

test("deleting all Hosts of an OnDelete pool stays within maxSurge", async () => {
  const { world, account, write, members } = await pooled(cloud, 3, {
    pool: { strategy: "OnDelete" },
    atomicApply: false,
  });
  write({}, "second");
  await converge(world);
  for (const host of members()) await world.store.remove(host);
  let most = 0;
  world.afterRequest = () => {
    most = Math.max(most, account.simulator.servers().length);
  };
  await run(world, 30 * minute);
  expect(most).toBeLessThanOrEqual(4);
});

test("a pool without replicas keeps its size, and not its surge, when the state is lost during a roll", async () => {
  const { world, account, write } = await pooled(cloud, 3);
  await loseState(world);
  write({ replicas: undefined });
  await converge(world);
  write({ replicas: undefined }, "second");
  await world.commit();
  await world.until(() => account.simulator.servers().length === 4);
  await loseState(world);
  await converge(world);
  expect(running(account).length).toBe(3);
});

test("a roll to a bad image with reuseHosts stops at one member over lost states", async () => {
  const { world, write } = await pooled("ironic", 3, { pool: { reuseHosts: true } });
  write({}, "second", { userData: { inline: "#!/bin/sh\nbroken\n" } });
  for (const ms of [minute, 3 * minute, 10 * minute, 40 * minute]) {
    await run(world, ms);
    await loseState(world);
  }
  await run(world, hour);
  expect(serving(world).length).toBe(2);
});

test("after lost state, a scale-down waits for the members' first check", async () => {
  const { world, account, write, members } = await pooled(cloud, 3, {
    nodes: false,
    pool: { readiness: { port: 80 } },
  });
  const old = members().map(({ metadata }) => metadata.name);
  world.probe = () => "refused";
  write({ replicas: 5 });
  await run(world, 10 * minute);
  const good = new Set(old.flatMap((name) => world.host(name).status.addresses.map(({ address }) => address)));
  const done = watch(account);
  await loseState(world);
  const from = world.clock.now();
  world.probe = (address) => (good.has(address) && world.clock.now() > from + 20_000 ? undefined : "refused");
  write();
  await run(world, 10 * minute);
  expect(done("delete").filter((deed) => old.some((name) => deed.endsWith(name)))).toEqual([]);
});

test("a roll does not surge while a member that is scaled down still runs", async () => {
  const { world, account, members, write } = await pooled(cloud, 2);
  for (const { metadata } of members())
    world.cluster.editNode(metadata.name, { hooks: { "hold.hostwright.dev/ceph": "" } });
  write({ replicas: 1 }, "second");
  await run(world, hour);
  expect(running(account)).toHaveLength(2);
  for (const { name } of world.cluster.nodes()) world.cluster.editNode(name, { hooks: {} });
  await converge(world);
  expect(running(account).map(({ image }) => image)).toEqual(["debian-12"]);
});

test("repair leaves a member that was made before its template asked for a Node", async () => {
  const pool = { strategy: "OnDelete", repair: { after: "5m" } };
  const { world, account, write } = await pooled(cloud, 1, { pool, nodes: false });
  world.addCluster();
  write({ replicas: 2 }, "first", asNode);
  const done = watch(account);
  await run(world, hour);
  expect([done("reset", "delete"), serving(world).length]).toEqual([[], 1]);
});
