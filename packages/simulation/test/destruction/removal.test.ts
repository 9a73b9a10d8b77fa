import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, converge, fleet, loseState, names, pooled, running, types } from "../system/support.ts";
import { fatal, harmful, holdReasons, run, serverIds, underBothStores, watch } from "./support.ts";

const deleting = { deletionPolicy: "Delete" };

describe.each(underBothStores())("$type (atomic: $atomicApply)", ({ type, atomicApply }) => {
  const hosts = (count = 2) => fleet(type, count, { host: deleting, atomicApply });
  const pool = () => pooled(type, 2, { pool: deleting, nodes: false, atomicApply });

  test.each([
    ["Hosts", hosts],
    ["pool", pool],
  ])("a HostProvider that is removed with its Delete %s keeps every server", async (_what, make) => {
    const { world, account } = await make();
    const done = watch(account);
    world.inventory.clear();
    await run(world, hour);
    expect([done(), running(account).length, world.store.snapshot().entries]).toEqual([[], 2, []]);
  });

  test.each([
    ["Host", "web-1", hosts],
    ["HostPool", "workers", pool],
  ])("a backup from before a %s said Retain does not destroy what was retained", async (kind, name, make) => {
    const { world, account } = await make();
    const done = watch(account);
    const backup = world.store.snapshot();
    world.edit(kind, name, { deletionPolicy: "Retain" });
    await converge(world);
    world.erase(kind, name);
    await run(world, 10 * minute);

    await loseState(world, backup);
    await run(world, 2 * hour);
    expect([done(), running(account).length]).toEqual([[], 2]);
  });

  test.each([
    ["Host", "web-1", hosts],
    ["HostPool", "workers", pool],
  ])("nor does it if the %s is removed before its Retain has reached the mark", async (kind, name, make) => {
    const { world, account } = await make();
    const done = watch(account);
    const backup = world.store.snapshot();
    await world.stop();
    world.edit(kind, name, { deletionPolicy: "Retain" });
    await world.commit();
    world.erase(kind, name);
    await run(world, 10 * minute);

    await loseState(world, backup);
    await run(world, 2 * hour);
    expect([done(), running(account).length]).toEqual([[], 2]);
  });

  test.each([
    ["Host", "web-1", hosts],
    ["HostPool", "workers", pool],
  ])("reverting the rename of a Delete %s destroys nothing", async (kind, name, make) => {
    const { world, account } = await make();
    const bindings = () => world.hosts().map(({ metadata, status }) => [metadata.name, status.serverId, status.pool]);
    const [done, bound, original] = [watch(account), bindings().sort(), world.inventory.get(`${kind}/${name}`)];
    world.erase(kind, name);
    world.write(kind, "renamed", { ...original.spec, previousName: name });
    await converge(world);
    await world.pass(10 * minute);

    world.erase(kind, "renamed");
    world.inventory.set(`${kind}/${name}`, original);
    await run(world, hour);
    expect(done()).toEqual([]);
    await converge(world);
    expect(bindings().sort()).toEqual(bound);
  });

  test("nor does reverting it while the new mark is on its way", async () => {
    for (const ms of [10, 30]) {
      const { world, account } = await hosts();
      const [done, original, { serverId }] = [
        watch(account),
        world.inventory.get("Host/web-1"),
        world.host("web-1").status,
      ];
      world.erase("Host", "web-1");
      world.write("Host", "renamed", { ...original.spec, previousName: "web-1" });
      await world.commit();
      await world.pass(ms);

      world.erase("Host", "renamed");
      world.inventory.set("Host/web-1", original);
      await run(world, 10 * minute);
      expect([ms, done(), await world.sync(), world.host("web-1").status.serverId]).toEqual([
        ms,
        [],
        "converged",
        serverId,
      ]);
    }
  });
});

test("a Host whose rename is reverted while the new mark is on its way is never a Conflict", async () => {
  const { world } = await fleet("openstack", 1, { host: deleting });
  const original = world.inventory.get("Host/web-1");
  const reasons = [];
  await world.store.subscribe(({ resource }) => reasons.push(resource.status?.conditions?.[0].reason));
  world.erase("Host", "web-1");
  world.write("Host", "renamed", { ...original.spec, previousName: "web-1" });
  await run(world, 30);
  world.erase("Host", "renamed");
  world.inventory.set("Host/web-1", original);
  await converge(world);
  expect(reasons).not.toContain("Conflict");
});

test("a backup from before a replacement finds the new server under a rename that is reverted", async () => {
  const { world, account } = await fleet("openstack");
  const [original, backup] = [world.inventory.get("Host/web-1"), world.store.snapshot()];
  await world.request("Host", "web-1", "replace");
  await converge(world);
  world.erase("Host", "web-1");
  world.write("Host", "renamed", { ...original.spec, previousName: "web-1" });
  await converge(world);
  const [done, { serverId }] = [watch(account), world.host("renamed").status];
  await loseState(world, backup);
  world.erase("Host", "renamed");
  world.inventory.set("Host/web-1", original);
  await converge(world);
  expect([done(), world.host("web-1").status.serverId]).toEqual([[], serverId]);
});

describe.each(types)("%s", (type) => {
  test.each(["first", "last"])("a prune that takes the HostProvider %s keeps every server", async (place) => {
    const { world, account } = await fleet(type, 2, { host: deleting, atomicApply: false });
    const done = watch(account);
    const objects = [world.store.get("HostProvider", account.name), ...world.hosts()];
    for (const resource of place === "first" ? objects : objects.reverse()) {
      await world.store.remove(resource);
      await world.pass(5 * second);
    }
    await world.pass(hour);
    expect([done(), world.store.snapshot().entries]).toEqual([[], []]);
  });

  test("a Delete Host that is removed alone is destroyed", async () => {
    const { world, account } = await fleet(type, 2, { host: deleting });
    world.erase("Host", "web-1");
    await world.sync(6 * hour);
    // Robot's mark cannot carry the policy, so a person confirms it.
    expect(holdReasons(world)).toEqual(type === "hetznerRobot" ? ["Retained"] : []);
    await approveAll(world);
    await converge(world, 6 * hour);
    expect(running(account).map(({ name }) => name)).toEqual(["web-2"]);
  });

  test.each([0, 1, 2])("a forgotten member (number %i) outlives the state", async (index) => {
    const { world, account, members } = await pooled(type, 3, { nodes: false, spare: 1 });
    await world.request("Host", members()[index].metadata.name, "forget", "keep");
    await run(world, 2 * hour);
    const [done, ids] = [watch(account), serverIds(account)];
    expect(running(account)).toHaveLength(4);

    await loseState(world);
    await run(world, 2 * hour);
    expect([done(...fatal), serverIds(account)]).toEqual([[], ids]);
  });

  test("a member that is down for maintenance is not repaired once the state is lost", async () => {
    const { world, account, members } = await pooled(type, 3, { pool: { repair: { after: "5m" } } });
    const { metadata, status } = members()[0];
    await world.request("Host", metadata.name, "maintain", "on");
    await run(world, 10 * minute);
    world.kubelets.unwell.add(status.hostname);

    const done = watch(account);
    await loseState(world);
    await run(world, hour);
    expect(done(...(type === "hetznerRobot" ? fatal : harmful))).toEqual([]);
  });

  test("reverting a rename after the state was lost finds the servers again", async () => {
    const { world, account } = await fleet(type, 2, { host: deleting });
    const [done, original] = [watch(account), new Map(world.inventory)];
    for (const name of names(2)) {
      world.write("Host", `new-${name}`, { ...original.get(`Host/${name}`).spec, previousName: name });
      world.erase("Host", name);
    }
    await converge(world);

    await loseState(world);
    world.inventory.clear();
    for (const [key, resource] of original) world.inventory.set(key, resource);
    await converge(world);
    expect([
      done(),
      world
        .hosts()
        .map(({ status }) => status.serverId)
        .sort(),
    ]).toEqual([[], serverIds(account)]);
  });
});

test.each(underBothStores())(
  "$type (atomic: $atomicApply): a backup from before two renames of a pool destroys no member",
  async ({ type, atomicApply }) => {
    const { world, account } = await pooled(type, 1, { pool: deleting, nodes: false, atomicApply });
    const { spec } = world.inventory.get("HostPool/workers");
    const backup = world.store.snapshot();
    for (const [from, to] of [
      ["workers", "second"],
      ["second", "third"],
    ]) {
      world.erase("HostPool", from);
      world.write("HostPool", to, { ...spec, previousName: from });
      await converge(world);
    }
    const done = watch(account);
    await loseState(world, backup);
    await run(world, 30 * minute);
    // A Robot server's mark has no room for its pool.
    const [holds, pool] = type === "hetznerRobot" ? [["Retained"], "workers"] : [[], "third"];
    expect([done(), holdReasons(world), world.hosts().map(({ status }) => status.pool)]).toEqual([[], holds, [pool]]);
  },
);

test.each(types)("a Host at %s that is renamed twice before its mark can follow keeps its server", async (type) => {
  const { world, account } = await fleet(type, 1, { host: deleting });
  const [done, { spec }, { serverId }] = [
    watch(account),
    world.inventory.get("Host/web-1"),
    world.host("web-1").status,
  ];
  world.edit("HostProvider", account.name, { mode: "Observe" });
  for (const [from, to] of [
    ["web-1", "second"],
    ["second", "third"],
  ]) {
    world.erase("Host", from);
    world.write("Host", to, { ...spec, previousName: from });
    await run(world, minute);
  }
  world.edit("HostProvider", account.name, { mode: "Manage" });
  await converge(world);
  expect([done(), world.host("third").status.serverId]).toEqual([[], serverId]);
});

test("a pool that is renamed again, and still gives its first name, keeps its members", async () => {
  const { world, account } = await pooled("hetznerCloud", 2, { pool: { deletionPolicy: "Delete" }, nodes: false });
  const spec = { ...world.inventory.get("HostPool/workers").spec, previousName: "workers" };
  const done = watch(account);
  for (const [from, to] of [
    ["workers", "second"],
    ["second", "third"],
  ]) {
    world.erase("HostPool", from);
    world.write("HostPool", to, spec);
    await converge(world);
  }
  expect([done(), world.hosts().map(({ status }) => status.pool)]).toEqual([[], ["third", "third"]]);
});

test.each(underBothStores())(
  "$type (atomic: $atomicApply): a Host that is renamed again, and still gives its first name, keeps its server",
  async ({ type, atomicApply }) => {
    const { world, account } = await fleet(type, 1, { host: deleting, atomicApply });
    const spec = { ...world.inventory.get("Host/web-1").spec, previousName: "web-1" };
    const { serverId } = world.host("web-1").status;
    const done = watch(account);
    for (const [from, to] of [
      ["web-1", "second"],
      ["second", "third"],
    ]) {
      world.erase("Host", from);
      world.write("Host", to, spec);
      await converge(world);
    }
    expect([done(), world.hosts().map(({ status }) => status.serverId)]).toEqual([[], [serverId]]);
  },
);

test.each([0, 2, 5, 20])("a pool whose rename is reverted after %i ms makes no further member", async (ms) => {
  const { world, account } = await pooled("hetznerCloud", 1, { nodes: false });
  const { spec } = world.inventory.get("HostPool/workers");
  const done = watch(account);
  world.erase("HostPool", "workers");
  world.write("HostPool", "second", { ...spec, previousName: "workers" });
  await run(world, ms);
  world.erase("HostPool", "second");
  world.write("HostPool", "workers", spec);
  await converge(world);
  expect([done(), world.hosts().map(({ status }) => status.pool)]).toEqual([[], ["workers"]]);
});
