import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import {
  approveAll,
  asNode,
  clouds,
  converge,
  fleet,
  loseState,
  physicals,
  pooled,
  running,
  serving,
} from "../system/support.ts";
import { fatal, harmful, lapse, run, underBothStores, watch } from "./support.ts";

/** Gives a function that tells the fewest Nodes that have served at once from now on. */
function watchServing(world) {
  let least = serving(world).length;
  world.cluster.subscribe(() => (least = Math.min(least, serving(world).length)));
  return () => least;
}

describe.each(underBothStores())("$type (atomic: $atomicApply)", ({ type, atomicApply }) => {
  test("five members that are asked to reboot go one at a time", async () => {
    const { world, account, members } = await pooled(type, 5, { atomicApply });
    const [done, least] = [watch(account), watchServing(world)];
    for (const { metadata } of members()) await world.request("Host", metadata.name, "reboot");
    await converge(world, 6 * hour);
    expect([least(), serving(world).length, new Set(done("reset")).size, done(...fatal)]).toEqual([4, 5, 5, []]);
  });

  test("three members that are asked to be replaced surge, one at a time", async () => {
    const { world, account, members } = await pooled(type, 4, { spare: 1, atomicApply });
    const chosen = members().slice(0, 3);
    const uids = chosen.map(({ status }) => world.cluster.node(status.hostname).uid);
    const least = watchServing(world);
    let most = 0;
    world.afterRequest = () => (most = Math.max(most, running(account).length));
    for (const { metadata } of chosen) await world.request("Host", metadata.name, "replace");
    await converge(world, 12 * hour);
    expect([least(), most, serving(world).length]).toEqual([4, 5, 4]);
    expect(world.cluster.nodes().filter(({ uid }) => uids.includes(uid))).toEqual([]);
  });
});

test("reboots take as many turns at once as the pool's maxUnavailable", async () => {
  const { world, members } = await pooled("hetznerCloud", 5, { pool: { maxUnavailable: 2 } });
  const least = watchServing(world);
  for (const { metadata } of members()) await world.request("Host", metadata.name, "reboot");
  await converge(world);
  expect(least()).toBe(3);
});

test("members that are put into maintenance together take turns", async () => {
  const { world, members } = await pooled("hetznerCloud", 3);
  const least = watchServing(world);
  for (const { metadata } of members()) await world.request("Host", metadata.name, "maintain", "on");
  await run(world, 30 * minute);
  expect(least()).toBe(2);
});

// Robot cannot keep a server off.
test.each([...clouds, "ironic"])("a host with powered: false takes no room from another's drain (%s)", async (type) => {
  const { world, account } = await fleet(type, 3, { cluster: {}, host: asNode });
  world.edit("Host", "web-1", { powered: false });
  await converge(world);
  world.edit("Host", "web-2", { state: "Absent" });
  await converge(world, 6 * hour);
  expect(running(account).map(({ name, powered }) => [name, powered])).toEqual([
    ["web-1", false],
    ["web-3", true],
  ]);
});

const putAside = (simulator, id) => simulator.putAside(id, true);

test.each([
  ["Ironic's rescue", "ironic", putAside],
  ["Ironic's service failed", "ironic", (simulator, id) => simulator.failService(id)],
  ["Nova's rescue", "openstack", putAside],
  ["Hetzner Cloud's rescue", "hetznerCloud", putAside],
])("a member in %s is not Ready, and repair leaves it alone", async (_state, type, act) => {
  const { world, account, simulator, members } = await pooled(type, 3, { pool: { repair: { after: "5m" } }, spare: 1 });
  const { metadata, status } = members()[0];
  act(simulator, status.serverId);
  const done = watch(account);
  world.kubelets.unwell.add(status.hostname);
  await run(world, hour);
  expect([
    done(...harmful).filter((deed) => deed.endsWith(metadata.name)),
    world.host(metadata.name)?.status.pool,
  ]).toEqual([[], "workers"]);
  world.kubelets.unwell.clear();
  await run(world, 3 * minute);
  expect(world.condition("Host", metadata.name)).toMatchObject({ status: "False", reason: "SetAside" });
});

describe.each(physicals)("a member at %s whose labels no longer match its pool", (type) => {
  test.each([false, true])("runs on, and leaves at its replacement (reuseHosts: %s)", async (reuseHosts) => {
    const pool = { reuseHosts, hostSelector: { matchExpressions: [{ key: "rack", operator: "Exists" }] } };
    const { world, account, members } = await pooled(type, 2, { pool, spare: 1, nodes: false });
    const [{ metadata, spec, status }] = members();
    const done = watch(account);
    world.write("Host", metadata.name, spec, { team: "storage" });
    await run(world, 30 * minute);
    expect([done(...harmful), world.host(metadata.name).status.pool]).toEqual([[], "workers"]);

    await world.request("Host", metadata.name, "replace");
    await converge(world, 12 * hour);
    const { pool: poolNow, phase } = world.host(metadata.name).status;
    expect([poolNow, phase, members().length]).toEqual([undefined, "Available", 2]);
    expect(account.simulator.servers().find(({ id }) => id === status.serverId).disks).toBe("clean");
  });
});

describe.each(physicals)("a roll at %s that begins while its only spare is not yet Available", (type) => {
  async function rollWith(spare) {
    const { world, account, write } = await pooled(type, 2);
    // The machine is racked first, so that the vendor's listing has it.
    account.simulator.hostBlock(world.machineOf("metal-3"));
    await world.pass(15 * minute);
    const least = watchServing(world);
    world.writeHost(account, "metal-3", { state: "Available", ...spare });
    write({}, "second");
    await world.sync(12 * hour);
    return [least(), world.store.get("HostPool", "workers").status.updatedReplicas];
  }

  test("waits for it, and takes no member out", async () => {
    expect(await rollWith({ overwriteUntil: "2030-01-01" })).toEqual([2, 2]);
  });

  test("goes on without it if it is held", async () => {
    expect(await rollWith({})).toEqual([1, 2]);
  });
});

test("a member that a pool lacks takes the room of a reboot", async () => {
  const { world, account, members, write } = await pooled("ironic", 2);
  write({ replicas: 3 });
  await run(world, minute);
  const done = watch(account);
  await world.request("Host", members()[0].metadata.name, "reboot");
  await run(world, 10 * minute);
  expect(done("reset")).toEqual([]);
  write({ replicas: 3, maxUnavailable: 2 });
  await run(world, 10 * minute);
  expect(done("reset")).toHaveLength(1);
});

test.each(["Retain", "Delete"])(
  "a host with %s that is renamed while it is reinstalled keeps its cluster's turn",
  async (deletionPolicy) => {
    const host = { ...asNode, updatePolicy: "Replace", deletionPolicy };
    const { world, account } = await fleet("ironic", 2, { host, cluster: {} });
    const done = watch(account);
    const write = (name, image) => world.writeHost(account, name, host, { image });
    write("web-1", "broken");
    await run(world, 10 * minute);
    write("web-2", "second");
    await run(world, minute);
    world.write("Host", "renamed", { ...world.inventory.get("Host/web-1").spec, previousName: "web-1" });
    world.erase("Host", "web-1");
    await run(world, 30 * minute);
    expect(done()).not.toContain("wipe web-2");
    expect(world.store.get("HostCluster", "main").status.unavailable).toEqual(["renamed"]);
  },
);

describe("a named host that is between two systems", () => {
  /** Its server is gone, and there is no stock for the next. */
  async function between() {
    const { world, account, simulator } = await fleet("hetznerCloud", 2, { host: asNode, cluster: {} });
    const backup = world.store.snapshot();
    await world.request("Host", "web-1", "replace");
    await world.until(() => running(account).length === 1, hour);
    simulator.setStock("cx23", "fsn1", false);
    await run(world, 3 * minute);
    return { world, account, simulator, backup };
  }

  test.each(["lost", "restored"])("keeps another from its turn when the state is %s", async (how) => {
    const { world, account, simulator, backup } = await between();
    await loseState(world, how === "lost" ? undefined : backup);
    await run(world, 3 * minute);
    await approveAll(world);
    await run(world, minute);
    const done = watch(account);
    await world.request("Host", "web-2", "reboot");
    await run(world, 5 * minute);
    expect([done("reset"), world.condition("Host", "web-2").reason]).toEqual([[], "WaitingForOthers"]);
    simulator.setStock("cx23", "fsn1", true);
    await converge(world);
    expect(done("create", "reset")).toEqual(["create web-1", "reset web-2"]);
  });
});

test("a new Host that cannot be made keeps no other from its turn, long after the state was lost", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { host: asNode, cluster: {} });
  await loseState(world);
  await run(world, minute);
  simulator.setStock("cx23", "fsn1", false);
  world.writeHost(account, "web-2", asNode);
  await run(world, minute);
  const done = watch(account);
  await world.request("Host", "web-1", "reboot");
  await run(world, 5 * minute);
  expect(done()).toEqual(["reset web-1"]);
});

describe("a member that was given up before it served, and joins before it is gone", () => {
  test("is not drained without room, at a vendor that deletes no server while it is built", async () => {
    const { world, account, members, write } = await pooled("equinix", 0);
    write({ replicas: 1 });
    await run(world, minute);
    const [{ metadata }] = members();
    await world.request("Host", metadata.name, "replace");
    await run(world, minute);
    // The kubelet is quicker than the vendor's word that the server runs.
    world.cluster.addNode(metadata.name, {});
    await run(world, 10_000);
    expect([serving(world).length, account.simulator.deeds.at(-1).kind]).toEqual([1, "create"]);
  });

  test("waits for its successor at Ironic", async () => {
    const { world, account, members, write } = await pooled("ironic", 0, { spare: 2 });
    write({ replicas: 1 });
    await world.commit();
    await world.until(() => members()[0]?.status.record.state.kind === "Installing", hour);
    const [{ metadata }] = members();
    await world.request("Host", metadata.name, "replace");
    await world.until(() => serving(world).length > 0, 2 * hour);
    const least = watchServing(world);
    await converge(world, 6 * hour);
    expect([least(), running(account).length]).toEqual([1, 1]);
  });
});

test("a scale-down that is reverted keeps the members that are still being built", async () => {
  const { world, account, write } = await pooled("equinix", 0, { nodes: false });
  const done = watch(account);
  for (const replicas of [2, 0, 2]) {
    write({ replicas });
    await run(world, minute);
  }
  await converge(world);
  expect([done("create").length, done("delete")]).toEqual([2, []]);
});

test("a host that is recalled with its Node still cordoned keeps another from its turn", async () => {
  const { world } = await fleet("hetznerRobot", 2, { host: asNode, cluster: {} });
  for (const [request, word] of [
    ["maintain", "on"],
    ["forget", "keep"],
  ]) {
    await world.request("Host", "web-2", request, word);
    await run(world, minute);
  }
  await world.request("Host", "web-1", "reboot");
  await world.request("Host", "web-2", "retry");
  let most = 0;
  await world.until(() => {
    most = Math.max(most, world.cluster.nodes().filter(({ cordonedByUs }) => cordonedByUs).length);
    return false;
  }, 10 * minute);
  expect(most).toBe(1);
});

test("an unknown machine whose Node is down keeps another from its turn", async () => {
  const { world, account, simulator } = await fleet("ironic", 2, { host: asNode, cluster: {} });
  for (const name of ["web-1", "web-2"]) world.edit("Host", name, { overwriteUntil: undefined });
  simulator.powerByHand(world.host("web-2").status.serverId, false);
  await loseState(world);
  simulator.dropDatabase();
  await run(world, 10 * minute);
  const done = watch(account);
  await approveAll(world);
  await converge(world, 6 * hour);
  expect(done("wipe")).toEqual(["wipe web-2", "wipe web-1"]);
});

test("a named host whose server has failed takes the cluster's room, whatever its Node says", async () => {
  const { world, account, simulator } = await fleet("equinix", 2, { host: asNode, cluster: {} });
  simulator.setStatus(world.host("web-2").status.serverId, "failed");
  await run(world, 3 * minute);
  const done = watch(account);
  await world.request("Host", "web-1", "reboot");
  await run(world, 5 * minute);
  expect([done(), world.condition("Host", "web-1").reason]).toEqual([[], "WaitingForOthers"]);
});

test("a host that has just been made anew needs a new turn to be stopped", async () => {
  const { world } = await fleet("ironic", 2, { host: asNode, cluster: {} });
  await world.request("Host", "web-1", "replace");
  await world.until(() => world.host("web-1").status.record.state.kind === "Installing", hour);
  world.kubelets.unwell.add("web-2");
  world.edit("Host", "web-1", { powered: false });
  await run(world, minute);
  // Its Node is Ready by the time that a manager sees the install finished.
  await lapse(world, 15 * minute);
  await run(world, 15 * minute);
  expect([serving(world).map(({ name }) => name), world.condition("Host", "web-1").reason]).toEqual([
    ["web-1"],
    "WaitingForOthers",
  ]);
});

test("a Host that is put back after its removal keeps another from its turn until it has joined", async () => {
  const host = { ...asNode, deletionPolicy: "Delete" };
  const { world, account, simulator } = await fleet("hetznerCloud", 2, { host, cluster: {} });
  world.erase("Host", "web-2");
  await converge(world);
  await world.stop();
  simulator.setStock("cx23", "fsn1", false);
  world.writeHost(account, "web-2", host);
  await run(world, minute);
  const done = watch(account);
  await world.request("Host", "web-1", "reboot");
  await run(world, 5 * minute);
  simulator.setStock("cx23", "fsn1", true);
  await converge(world);
  expect([done(), world.store.get("HostCluster", "main").status.removed]).toEqual([
    ["create web-2", "reset web-1"],
    undefined,
  ]);
});
