import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, fleet, pooled, running, types, usable } from "../system/support.ts";
import { approve, emptyWorld, fatal, harmful, holdReasons, run, watch } from "./support.ts";

const hook = "hold.hostwright.dev/ceph";
const budget = "pod db/pg-0 is held by disruption budget db/pg";
const oneNode = (type, host = {}) => fleet(type, 1, { cluster: {}, host: { ...asNode, ...host } });

/** Something lifts the cordon, and a pod lands whose budget allows no eviction. */
function uncordonUnderBudget({ cluster }) {
  cluster.liftCordon("web-1");
  cluster.spentBudgets.add("db/pg");
  expect(cluster.schedule("web-1", { budget: "db/pg" })).toBe(true);
}

/** A running host whose Node is the test's to make: nothing on the server joins. */
async function unjoined(type, spec = {}) {
  const site = emptyWorld(type);
  site.world.addCluster();
  site.world.writeHost(site.account, "web-1", { ...usable(site.account), node: { cluster: "main" }, ...spec });
  return site;
}

describe.each(types)("%s", (type) => {
  test("a Node that was uncordoned while a hook was awaited is drained again", async () => {
    const { world, account } = await oneNode(type);
    const done = watch(account);
    world.cluster.editNode("web-1", { hooks: { [hook]: "destroy" } });
    world.edit("Host", "web-1", { state: "Absent" });
    await run(world, 10 * minute);
    expect(world.cluster.node("web-1").cordonedByUs).toBe(true);

    uncordonUnderBudget(world);
    await run(world, 10 * minute);
    world.cluster.editNode("web-1", { hooks: {} });
    await run(world, 30 * minute);
    expect([done(), world.cluster.isCordoned("web-1")]).toEqual([[], true]);
    expect(world.condition("Host", "web-1").message).toContain("disruption budget db/pg");

    world.cluster.spentBudgets.clear();
    await converge(world, 6 * hour);
    expect(running(account)).toEqual([]);
  });

  test("a drain for maintenance does not stand in for the drain of a later destruction", async () => {
    const { world, account } = await oneNode(type);
    const done = watch(account);
    await world.request("Host", "web-1", "maintain", "on");
    await run(world, 10 * minute);
    uncordonUnderBudget(world);
    world.edit("Host", "web-1", { state: "Absent" });
    await world.commit();
    await world.request("Host", "web-1", "maintain", "end");
    await run(world, 30 * minute);
    expect(done(...harmful)).toEqual([]);
  });

  test("a Host that loses `node` in the commit that replaces it is drained all the same", async () => {
    const { world, account } = await oneNode(type, { updatePolicy: "Replace" });
    const done = watch(account);
    world.cluster.block("web-1", "pods", budget);
    world.edit("Host", "web-1", { node: undefined, userData: { inline: "#cloud-config\n" } });
    await run(world, 30 * minute);
    expect([done(), world.cluster.node("web-1")?.cordonedByUs]).toEqual([[], true]);

    world.cluster.unblock("web-1");
    await converge(world, 6 * hour);
    expect([running(account)[0].userData, world.cluster.nodes()]).toEqual(["#cloud-config\n", []]);
  });

  test("an adopted host whose Node is not found waits for a person", async () => {
    const { world, account, simulator } = await unjoined(type);
    const serverId = simulator.addStranger("web-1", world.machineOf("web-1"));
    world.cluster.addNode("workers-x7k2p", { providerID: "metal3://metal3/web-1/workers-x7k2p" });
    world.edit("Host", "web-1", { adopt: { serverId } });
    await run(world, 30 * minute);
    const done = watch(account);
    world.edit("Host", "web-1", { state: "Absent" });
    await run(world, 30 * minute);
    expect([done(), holdReasons(world)]).toEqual([[], ["NodeNotFound"]]);

    await approve(world, "web-1");
    await converge(world, 6 * hour);
    expect([running(account), world.cluster.nodes().length]).toEqual([[], 1]);
  });

  test("an adopted host that is given its Node's name finds it, and is not replaced for that", async () => {
    const { world, account, simulator } = await unjoined(type, { updatePolicy: "Replace" });
    const serverId = simulator.addStranger("web-1", world.machineOf("web-1"));
    world.cluster.addNode("workers-x7k2p");
    world.edit("Host", "web-1", { adopt: { serverId } });
    await run(world, 30 * minute);
    expect(world.condition("Host", "web-1").message).toContain("set `hostname` to that");

    const done = watch(account);
    world.edit("Host", "web-1", { hostname: "workers-x7k2p" });
    await converge(world);
    expect([done(), world.condition("Host", "web-1", "Drifted")]).toEqual([[], undefined]);
  });

  test("a server that we made and that never joined needs no drain, once the cluster can say so", async () => {
    const { world, account } = await unjoined(type);
    await run(world, hour);
    const done = watch(account);
    world.cluster.setReachable(false);
    world.edit("Host", "web-1", { state: "Absent" });
    await run(world, 30 * minute);
    expect(done()).toEqual([]);

    world.cluster.setReachable(true);
    await converge(world, 6 * hour);
    expect(running(account)).toEqual([]);
  });

  test.each([
    ["another system's providerID", { providerID: "aws:///eu-west-1a/i-0abc" }],
    ["no providerID, and a life before the server's", {}],
  ])("a Node with the Host's name and %s is a Conflict, and is never touched", async (_what, facts) => {
    const { world } = await unjoined(type, { node: { cluster: "main", labels: { tier: "web" } } });
    const stranger = world.cluster.addNode("web-1", facts);
    await run(world, hour);
    expect(world.condition("Host", "web-1")).toMatchObject({ status: "False", reason: "Conflict" });
    world.edit("Host", "web-1", { state: "Absent" });
    await run(world, hour);
    expect(world.cluster.calls.filter(({ target }) => target === "web-1")).toEqual([]);
    expect(world.cluster.node("web-1")).toEqual(stranger);
  });

  test("a rebooted Node stays cordoned until it is Ready with a new bootID", async () => {
    const { world, account } = await unjoined(type);
    await run(world, hour);
    world.cluster.addNode("web-1", { providerID: world.host("web-1").status.providerID, bootID: "first" });
    await converge(world);
    const done = watch(account);
    const cordoned = () => world.cluster.node("web-1").cordonedByUs;
    await world.request("Host", "web-1", "reboot");
    await run(world, 15 * minute);
    expect([done("reset").length, cordoned(), world.condition("Host", "web-1").status]).toEqual([1, true, "False"]);

    world.cluster.editNode("web-1", { bootID: "second", ready: false });
    await run(world, 2 * minute);
    expect(cordoned()).toBe(true);
    world.cluster.setReady("web-1", true);
    await converge(world);
    expect([done("reset").length, cordoned()]).toEqual([1, false]);
  });

  describe("a Node of the control plane", () => {
    async function removing(hooks) {
      const site = await oneNode(type);
      site.world.cluster.editNode("web-1", { controlPlane: true, hooks });
      const done = watch(site.account);
      site.world.edit("Host", "web-1", { state: "Absent" });
      await run(site.world, 30 * minute);
      expect([done(), site.world.cluster.node("web-1")?.cordonedByUs]).toEqual([[], true]);
      return site;
    }

    test("is held after the drain until a person says that it has left etcd", async () => {
      const { world, account } = await removing({});
      expect(holdReasons(world)).toEqual(["EtcdMember"]);
      await approve(world, "web-1");
      await converge(world, 6 * hour);
      expect([running(account), world.cluster.nodes()]).toEqual([[], []]);
    });

    test("goes once the etcd hook is lifted, but not for another hook", async () => {
      const etcd = await removing({ "hold.hostwright.dev/etcd": "destroy" });
      etcd.world.cluster.editNode("web-1", { hooks: {} });
      await converge(etcd.world, 6 * hour);
      expect(running(etcd.account)).toEqual([]);

      const other = await removing({ [hook]: "destroy" });
      other.world.cluster.editNode("web-1", { hooks: {} });
      await run(other.world, 30 * minute);
      expect(holdReasons(other.world)).toEqual(["EtcdMember"]);
    });
  });
});

test("a roll of control-plane members waits at the first, and a reboot of one does not", async () => {
  const { world, account, write, members } = await pooled("hetznerCloud", 3);
  for (const { name } of world.cluster.nodes()) world.cluster.editNode(name, { controlPlane: true });
  const done = watch(account);
  await world.request("Host", members()[0].metadata.name, "reboot");
  await converge(world);
  expect(done("reset")).toHaveLength(1);
  write({}, "second");
  await run(world, hour);
  expect([done(...fatal), holdReasons(world)]).toEqual([[], ["EtcdMember"]]);
});

test.each(["k3s://web-1", "rke2://web-1"])("a Node with the providerID %s is its Host's", async (providerID) => {
  const { world } = await unjoined("hetznerCloud");
  await run(world, 10 * minute);
  world.cluster.addNode("web-1", { providerID });
  await converge(world);
  world.edit("Host", "web-1", { state: "Absent" });
  await converge(world);
  expect(world.cluster.nodes()).toEqual([]);
});

test("a pod with no controller holds the drain, and is evicted once the drain is forced", async () => {
  const { world, account } = await oneNode("hetznerCloud");
  world.cluster.schedule("web-1", { bare: true });
  const done = watch(account);
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, hour);
  expect([done(), world.condition("Host", "web-1", "Stalled")?.message]).toEqual([
    [],
    expect.stringContaining("no controller"),
  ]);

  let podsAtDelete;
  world.afterRequest = () => {
    if (done("delete").length > 0) podsAtDelete ??= world.cluster.podsOn("web-1");
  };
  world.edit("Host", "web-1", { node: { cluster: "main", drain: { force: true } } });
  await converge(world);
  expect(podsAtDelete).toEqual([]);
});

test("a drain that was forced begins again when force is taken back", async () => {
  const { world, account } = await oneNode("hetznerCloud", { node: { cluster: "main", drain: { force: true } } });
  world.cluster.block("web-1", "pods", budget);
  world.cluster.editNode("web-1", { hooks: { [hook]: "destroy" } });
  const done = watch(account);
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, 12 * minute);
  expect(world.condition("Host", "web-1").reason).toBe("WaitingForHook");
  world.edit("Host", "web-1", { node: { cluster: "main" } });
  await run(world, minute);
  world.cluster.editNode("web-1", { hooks: {} });
  await run(world, hour);
  expect([done(...fatal), world.condition("Host", "web-1").reason]).toEqual([[], "DrainOverdue"]);
});

test.each(["hetznerCloud", "ironic"])(
  "a Node that joins after its system was given up is deleted (%s)",
  async (type) => {
    const { world, account } = emptyWorld(type);
    world.addCluster();
    world.kubelets.taken.add("web-1");
    world.writeHost(account, "web-1", { ...usable(account), ...asNode });
    await run(world, 15 * minute);
    expect(world.condition("Host", "web-1").reason).toBe("WaitingForNode");
    world.edit("Host", "web-1", { state: "Absent" });
    await world.commit();
    const done = watch(account);
    await world.until(() => done(...fatal).length > 0);
    await world.pass(1000);
    world.cluster.addNode("web-1");
    await converge(world);
    expect(world.cluster.nodes()).toEqual([]);
  },
);

test("a server whose Host drops `node` while it is being built is drained before it goes", async () => {
  const { world, account } = emptyWorld("openstack");
  world.addCluster();
  world.writeHost(account, "web-1", asNode);
  await run(world, 5000);
  await world.stop();
  world.edit("Host", "web-1", { node: undefined, userData: undefined });
  await world.pass(5 * minute);
  await run(world, 5 * minute);
  world.cluster.block("web-1", "pods", budget);
  const done = watch(account);
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, 5 * minute);
  expect([done(...fatal), world.condition("Host", "web-1").reason]).toEqual([[], "Draining"]);
});

test("a Node stays cordoned through its reboot, though Ironic forgets the machine meanwhile", async () => {
  const { world, simulator } = await oneNode("ironic");
  world.kubelets.rebootMs = 10 * minute;
  await world.request("Host", "web-1", "reboot");
  await run(world, 5000);
  simulator.dropDatabase();
  await run(world, 5 * minute);
  world.cluster.setReady("web-1", true);
  await run(world, 1000);
  expect(world.cluster.node("web-1").cordonedByUs).toBe(true);
  await converge(world);
  expect(world.cluster.node("web-1")).toMatchObject({ ready: true, cordonedByUs: false });
});

test.each(["hetznerCloud", "ironic"])(
  "the Node of a host that is forced out during an outage goes after it (%s)",
  async (type) => {
    const { world } = await oneNode(type, {
      deletionPolicy: "Delete",
      node: { cluster: "main", drain: { force: true } },
    });
    world.cluster.setReachable(false);
    world.erase("Host", "web-1");
    await run(world, hour);
    expect([world.hosts(), world.cluster.nodes().length]).toEqual([[], 1]);
    await world.stop();
    world.cluster.setReachable(true);
    await run(world, 5 * minute);
    expect([world.cluster.nodes(), world.store.get("HostCluster", "main").status.leftNodes]).toEqual([[], undefined]);
  },
);

describe("a Node that is left to its cluster", () => {
  async function leftBehind() {
    const host = { deletionPolicy: "Delete", node: { cluster: "main", drain: { force: true } } };
    const { world } = await oneNode("hetznerCloud", host);
    world.cluster.setReachable(false);
    world.erase("Host", "web-1");
    await run(world, hour);
    return world;
  }

  test("is not deleted at a later outage once another machine has kept it Ready", async () => {
    const world = await leftBehind();
    world.kubelets.taken.add("web-1");
    world.cluster.setReady("web-1", true);
    world.cluster.setReachable(true);
    await run(world, hour);
    world.cluster.setReady("web-1", false);
    await run(world, hour);
    expect(world.cluster.nodes()).toHaveLength(1);
  });

  test("is asked to go ever more rarely while a finalizer keeps it", async () => {
    const world = await leftBehind();
    world.cluster.removeNode = () => {};
    world.cluster.setReachable(true);
    await run(world, hour);
    expect(world.cluster.calls.filter(({ method }) => method === "deleteNode").length).toBeLessThan(15);
  });
});
