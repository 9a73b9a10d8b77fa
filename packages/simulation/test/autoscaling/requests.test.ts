import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { converge, destructions, loseState, pooled, running, types } from "../system/support.ts";
import { autoscalerOf, grown, holds, nodeNames, refOf, unregistered } from "./support.ts";

const ok = { kind: "ok" };

test.each(types)(
  "%s: a pool grows and loses the chosen Nodes with no approval, in the autoscaler's name",
  async (type) => {
    const { world, account, nodes, group, groups, instances, remove } = await grown(4, { spare: 4 }, type);
    expect(
      instances()
        .map(({ id, state }) => `${state} ${id}`)
        .sort(),
    ).toEqual(nodes.map(({ providerID }) => `running ${providerID}`).sort());
    expect(nodes.map((node) => groups().groupOf(refOf(node)).value?.name)).toEqual(Array(4).fill("workers"));

    const [kept, ...chosen] = nodes.toReversed();
    const before = destructions(account).length;
    expect(await remove(chosen)).toEqual(ok);
    expect(await remove(chosen)).toEqual(ok);
    expect(instances().filter(({ state }) => state === "deleting")).toHaveLength(3);
    const held = holds(world).length;
    await converge(world, 12 * hour);
    expect(await remove(chosen)).toEqual(ok);
    await converge(world);
    expect([group().target, nodeNames(world), destructions(account).length - before]).toEqual([1, [kept.name], 3]);
    expect([held, holds(world).length]).toEqual([0, 0]);
    const history = await world.store.readHistory();
    const own = history.filter(({ actor }) => actor === "cluster-autoscaler");
    expect(own.filter(({ action }) => action === "create" || action === "install")).toHaveLength(4);
    expect(own.filter(({ reason }) => reason.includes("chose it"))).toHaveLength(3);
  },
);

test("a repeat spares the new member that has the old one's name", async () => {
  const { world, nodes, grow, remove, group } = await grown(1);
  await remove(nodes);
  await converge(world);
  await grow(1);
  await converge(world);
  expect(nodeNames(world)).toEqual([nodes[0].name]);
  expect(await remove(nodes)).toEqual(ok);
  await converge(world);
  expect([group().target, world.cluster.nodes().length]).toEqual([1, 1]);
});

test("a request that cannot be met changes nothing, and says why", async () => {
  const { world, nodes, scale, remove, group, groups } = await grown(1, { min: 2, max: 4 });
  const stranger = { name: "other", providerID: "aws:///i-1" };
  await world.request("Host", nodes[2].name, "maintain", "on");
  await world.pass(minute);
  const writes = world.store.writes;
  for (const [answer, kind, words] of [
    [await scale({ kind: "increase", delta: 2 }), "refused", "takes 2 to 4 members, not 5"],
    [await scale({ kind: "increase", delta: 0 }), "invalid", "above 0"],
    [await scale({ kind: "decrease", delta: 1 }), "invalid", "below 0"],
    [await scale({ kind: "decrease", delta: -1 }), "refused", "removes none that has"],
    [await remove(nodes.slice(0, 2)), "refused", "not 1"],
    [await remove([nodes[0], stranger]), "notFound", '"other" is no member'],
    [await remove([{ ...stranger, name: nodes[0].name }]), "notFound", "is no member"],
    [await remove([nodes[2]]), "refused", "in maintenance"],
    [await remove([unregistered({ id: nodes[0].providerID })]), "refused", "has registered"],
    [groups().get("others"), "notFound", 'no pool named "others"'],
  ]) {
    expect(answer).toEqual({ kind, message: expect.stringContaining(words) });
  }
  expect([world.store.writes, group().target, groups().groupOf(stranger).value]).toEqual([writes, 3, undefined]);
});

test("a paused pool has no room either way, and an unseen cluster gets no list", async () => {
  const { world, write, nodes, group, groups, remove } = await grown(2);
  write({ paused: true });
  await world.sync();
  expect(group()).toMatchObject({ min: 2, max: 2 });
  expect((await remove(nodes)).message).toContain("it is paused");
  world.cluster.setReachable(false);
  expect(groups().instances("workers").kind).toBe("unavailable");
});

test("another cluster's autoscaler sees nothing of the pool", async () => {
  const { world, nodes } = await grown(1);
  world.write("HostCluster", "other", {});
  await world.sync();
  const other = world.manager.engine.nodeGroups().get("other");
  expect([other.list().value, other.groupOf(refOf(nodes[0])).value]).toEqual([[], undefined]);
  expect((await other.scale("workers", { kind: "increase", delta: 1 }, 1000)).kind).toBe("notFound");
});

test("requests through two managers at once are all kept while the pool is at work", async () => {
  const { world, nodes, group } = await grown(6, { atomicApply: false });
  const standby = await world.start(false, 0, () => false);
  await world.pass(minute);
  const [leading, standing] = [world.manager, standby].map((it) => autoscalerOf(world, () => it).groups());
  const answers = [];
  for (const [index, node] of nodes.slice(0, 5).entries()) {
    for (const groups of [leading, standing]) {
      answers.push(groups.scale("workers", { kind: "delete", nodes: [refOf(node)] }, 4000));
      answers.push(groups.scale("workers", { kind: "increase", delta: 1 }, 4000));
    }
    await world.pass(index * 2);
  }
  await world.pass(5000);
  expect(await Promise.all(answers)).toEqual(Array(20).fill(ok));
  await world.stop(standby);
  await converge(world);
  const old = world.cluster.nodes().filter(({ uid }) => nodes.some((node) => node.uid === uid));
  expect([group().target, world.cluster.nodes().length, old.map(refOf)]).toEqual([11, 11, [refOf(nodes[5])]]);
});

describe("the size", () => {
  test("outlasts commits, and comes over from replicas", async () => {
    const { world, write } = await pooled("hetznerCloud", 3);
    const { grow, group } = autoscalerOf(world);
    write({ replicas: undefined, autoscaling: { min: 0, max: 9 } });
    await converge(world);
    expect([group().target, world.store.get("HostPool", "workers").spec.replicas]).toEqual([3, undefined]);
    await grow(2);
    write({ replicas: undefined, autoscaling: { min: 1, max: 8 }, minReadySeconds: 1 });
    await converge(world);
    write({ replicas: undefined });
    await converge(world);
    expect(nodeNames(world)).toHaveLength(5);
  });

  test.each(["lost", "restored"])("outlasts %s state", async (fate) => {
    const { world, account, grow, group } = await grown(1);
    const backup = fate === "restored" ? world.store.snapshot() : undefined;
    await grow(4);
    await converge(world);
    await loseState(world, backup);
    await converge(world);
    expect([group().target, running(account).length, destructions(account), holds(world)]).toEqual([5, 5, [], []]);
  });

  test.each(["hetznerCloud", "ironic", "hetznerRobot"])(
    "%s: a restored request removes no later system of that name",
    async (type) => {
      const { world, account, nodes, grow } = await grown(1, { spare: 1 }, type);
      const standby = await world.start(false, 0, () => false);
      await world.pass(minute);
      await world.stop(world.manager);
      expect(await autoscalerOf(world, () => standby).remove(nodes)).toEqual(ok);
      const backup = world.store.snapshot();
      await world.stop(standby);
      await converge(world);
      expect(nodeNames(world)).toEqual([]);
      await grow(1);
      await converge(world);
      expect(nodeNames(world)).toEqual([nodes[0].name]);
      const before = destructions(account).length;
      await loseState(world, backup);
      await converge(world);
      expect([nodeNames(world), destructions(account).length]).toEqual([[nodes[0].name], before]);
    },
  );

  test("a lower max and a higher min are the inventory's doing, and wait for approval until they are reverted", async () => {
    const { world, account, write, group } = await grown(5);
    write({ autoscaling: { min: 0, max: 1 } });
    expect(await world.sync()).toBe("blocked");
    write();
    await converge(world);
    expect([group().target, destructions(account)]).toEqual([5, []]);
    write({ autoscaling: { min: 9, max: 30 } });
    expect(await world.sync()).toBe("blocked");
    expect(world.hosts().filter(({ status }) => status.hold?.reason === "MassCreate")).toHaveLength(4);
  });
});

describe("during an update", () => {
  test("the autoscaler cannot use the pool up by removing each new member of a bad image", async () => {
    const { world, account, write, instances, remove, group } = await grown(3);
    write({}, "first", { userData: { inline: "#!/bin/sh\n" } });
    await world.sync(30 * minute);
    const stuck = instances().filter(({ state }) => state === "creating");
    expect(stuck).toHaveLength(1);
    expect((await remove(stuck.map(unregistered))).message).toContain("the update of pool workers waits for");
    await world.sync(30 * minute);
    expect([group().target, destructions(account)]).toEqual([3, []]);
  });

  test("a member that the update was taking out stays removed when the update is reverted", async () => {
    const { world, write, remove, group } = await grown(3, { pool: { maxSurge: 0 } });
    for (const name of nodeNames(world)) world.cluster.block(name);
    write({}, "second");
    await world.sync(2 * minute);
    const draining = world.cluster.nodes().find(({ cordonedByUs }) => cordonedByUs);
    expect([await remove([draining]), await remove([draining])]).toEqual([ok, ok]);
    write();
    await world.sync(2 * minute);
    world.cluster.unblock(draining.name);
    await converge(world);
    expect([group().target, nodeNames(world).length, world.cluster.node(draining.name)]).toEqual([2, 2, undefined]);
  });

  test("removing the last old member costs no other", async () => {
    const { world, account, write, nodes, remove } = await grown(1, { pool: { minReadySeconds: 600 } });
    write({}, "second");
    await world.sync(5 * minute);
    expect(nodeNames(world)).toHaveLength(2);
    expect(await remove(nodes)).toEqual(ok);
    await converge(world);
    expect([nodeNames(world).length, destructions(account).length]).toEqual([1, 1]);
  });

  test.each(types)("%s: lost state does not keep the surge of a pool without replicas", async (type) => {
    const { world, account, write } = await pooled(type, 2, { spare: 1, pool: { minReadySeconds: 1800 } });
    write({}, "second");
    await world.commit();
    expect(await world.until(() => world.cluster.nodes().length === 3)).toBe(true);
    await world.pass(5 * minute);
    write({ replicas: undefined }, "second");
    await loseState(world);
    await converge(world, 24 * hour);
    expect(running(account)).toHaveLength(2);
  });

  test("lost state takes no member for a surge that is not there", async () => {
    const { world, account, write } = await pooled("hetznerCloud", 2);
    write({}, "second");
    await converge(world);
    write({ replicas: 3 }, "second");
    await converge(world);
    write({ replicas: undefined }, "first");
    await loseState(world);
    await converge(world);
    expect(running(account)).toHaveLength(3);
  });
});

test("a scale-down takes the marked Node first, and the disabled one last even if it is down", async () => {
  const { world, write } = await pooled("hetznerCloud", 4);
  const [disabled, plain, candidate, marked] = nodeNames(world).sort();
  for (const [scaleDown, name] of Object.entries({ disabled, candidate, marked }))
    world.cluster.editNode(name, { scaleDown });
  for (const left of [[disabled, plain, candidate], [disabled, plain], [disabled]]) {
    write({ replicas: left.length, maxUnavailable: 1 });
    if (left.length === 1) world.kubelets.unwell.add(disabled);
    await world.pass(minute);
    await world.sync(10 * minute);
    expect(nodeNames(world).sort()).toEqual(left);
  }
});
