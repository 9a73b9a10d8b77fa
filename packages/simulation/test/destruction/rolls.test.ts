import { hour, minute, requestPrefix, selectHistory } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, fleet, loseState, names, pooled, running, serving } from "../system/support.ts";
import { fatal, harmful, holdReasons, run, serverIds, watch } from "./support.ts";

const pool = { kind: "HostPool", metadata: { name: "workers" } };
const host = (name) => ({ kind: "Host", metadata: { name } });
const ask = (world, about, request, value) => world.store.annotate(about, { [requestPrefix + request]: value });
const history = async (world, action) =>
  selectHistory(await world.store.readHistory(0)).filter((item) => item.action === action);
const uids = (world) => world.cluster.nodes().map(({ uid }) => uid);

function watchServing(world) {
  let least = serving(world).length;
  world.cluster.subscribe(() => (least = Math.min(least, serving(world).length)));
  return () => least;
}

/** Keeps each Node that has been rebooted from coming back, until the function that it gives is called. */
function breakReboots(world, done) {
  let broken = true;
  world.afterRequest = () => {
    for (const deed of broken ? done("reset") : []) world.kubelets.unwell.add(deed.split(" ")[1]);
  };
  return () => {
    broken = false;
    world.kubelets.unwell.clear();
  };
}

/** Kills the manager every 45 seconds until the fleet has converged. */
async function convergeAmidCrashes(world) {
  for (let crashes = 0; crashes < 8; crashes++) {
    await run(world, 45_000);
    world.manager.kill();
  }
  await converge(world, 12 * hour);
}

describe.each([
  ["hetznerCloud", true, {}, 0],
  ["hetznerCloud", false, { maxSurge: 0 }, 0],
  ["ironic", true, {}, 1],
  ["ironic", false, { reuseHosts: true }, 0],
])("a pool at %s (atomic: %s, %j)", (type, atomicApply, limits, spare) => {
  const options = { atomicApply, spare, pool: limits, provider: { maxDestroy: 1 } };

  test("is rebooted one member at a time, each once, however often the manager dies", async () => {
    const { world, account } = await pooled(type, 3, options);
    const [done, least] = [watch(account), watchServing(world)];
    await ask(world, pool, "reboot", ":1:ann");
    await convergeAmidCrashes(world);
    expect([least(), done(...harmful).length, new Set(done("reset")).size]).toEqual([2, 3, 3]);
    expect(await history(world, "request-reboot")).toMatchObject([{ kind: "HostPool", actor: "ann" }]);
    expect((await history(world, "reboot")).map(({ actor }) => actor)).toEqual(["ann", "ann", "ann"]);
  });

  test("is replaced within its limits, each member once, and the guard counts no checked exchange", async () => {
    const { world, account } = await pooled(type, 3, options);
    const [before, done, least] = [uids(world), watch(account), watchServing(world)];
    await ask(world, pool, "replace", ":1:ann");
    await convergeAmidCrashes(world);
    expect(least()).toBe(Object.keys(limits).length === 0 ? 3 : 2);
    expect([uids(world).filter((uid) => before.includes(uid)), serving(world).length]).toEqual([[], 3]);
    expect(done(type === "ironic" ? "install" : "create")).toHaveLength(3);
    const destroyed = await history(world, type === "ironic" ? "wipe" : "delete");
    expect(destroyed.slice(-3).map(({ actor }) => actor)).toEqual(["ann", "ann", "ann"]);
  });
});

test("the same request again, as a tool that applies it would send it, does nothing", async () => {
  const { world, account } = await pooled("hetznerCloud", 2);
  const done = watch(account);
  for (const _ of [1, 2]) {
    await ask(world, pool, "replace", "once");
    await converge(world);
  }
  expect(done("delete")).toHaveLength(2);
});

test.each([
  ["reboot", "1", "no member is running"],
  ["cancel", "all", "it takes reboot or replace"],
])("a request to %s that can do nothing says why", async (request, value, why) => {
  const { world } = await pooled("hetznerCloud", 0);
  await ask(world, pool, request, value);
  await converge(world);
  expect(world.store.events.at(-1)).toMatchObject({ reason: "RequestIgnored", message: expect.stringContaining(why) });
});

test("reboots stop at a member that does not come back, though the limits have room, and go on when it does", async () => {
  const { world, account } = await pooled("hetznerCloud", 6, { pool: { maxUnavailable: 2 } });
  const done = watch(account);
  const mend = breakReboots(world, () => done("reset").slice(0, 1));
  await ask(world, pool, "reboot", "1");
  await run(world, hour);
  expect([done("reset").length, serving(world).length]).toEqual([2, 5]);
  expect(world.condition("HostPool", "workers", "Stalled")).toMatchObject({
    reason: "RolloutStopped",
    message: expect.stringContaining(`The reboots wait for ${done("reset")[0].split(" ")[1]}`),
  });
  mend();
  await converge(world);
  expect(done("reset")).toHaveLength(6);
});

test("reboots wait while missing members take the room", async () => {
  const { world, account, write } = await pooled("ironic", 2);
  const done = watch(account);
  write({ replicas: 3 });
  await world.commit();
  await ask(world, pool, "reboot", "1");
  await run(world, 5 * minute);
  expect([done("reset"), world.condition("HostPool", "workers").reason]).toEqual([[], "NoFreeHost"]);
  write();
  await converge(world);
  expect(done("reset")).toHaveLength(2);
});

test("reboots end for good at a member that needs repair", async () => {
  const { world, account } = await pooled("hetznerCloud", 4, { pool: { repair: { after: "5m" } } });
  const done = watch(account);
  breakReboots(world, done);
  await ask(world, pool, "reboot", "1");
  await run(world, 2 * hour);
  expect(new Set(done("reset")).size).toBe(1);
  expect(world.store.events.map(({ message }) => message)).toContainEqual(expect.stringContaining("The reboots end"));
});

test("a replacement stops at a successor that does not come up, though the limits have room", async () => {
  const limits = { maxSurge: 2, readiness: { port: 80 } };
  const { world, account, members } = await pooled("hetznerCloud", 5, {
    pool: limits,
    template: { provisioningTimeout: "4m" },
  });
  const done = watch(account);
  let first: string | undefined;
  world.probe = (address) => {
    first ??= address;
    const host = members().find(({ status }) => status.addresses?.some((it) => it.address === first));
    return !host || host.status.addresses.some((it) => it.address === address) ? "refused" : undefined;
  };
  await ask(world, pool, "replace", "1");
  await run(world, 8 * minute);
  expect([done("create").length, done("delete").length]).toEqual([2, 1]);
  expect(world.condition("HostPool", "workers", "Stalled").reason).toBe("RolloutStopped");
  await ask(world, pool, "cancel", "replace:1");
  await converge(world);
  expect([done("create").length, running(account).length, serving(world).length]).toEqual([2, 5, 5]);
});

test.each([
  ["reboot", {}],
  ["replace", { maxSurge: 0 }],
])("a %s that is cancelled in the middle of a drain leaves every member serving", async (verb, limits) => {
  const { world, account } = await pooled("hetznerCloud", 3, { pool: limits });
  for (const { name } of world.cluster.nodes())
    world.cluster.editNode(name, { hooks: { "hold.hostwright.dev/ceph": "destroy" } });
  const done = watch(account);
  await ask(world, pool, verb, "1");
  await run(world, 5 * minute);
  expect(serving(world)).toHaveLength(2);
  await ask(world, pool, "cancel", `${verb}:2:bob`);
  await converge(world);
  expect([done(...harmful), serving(world).length]).toEqual([[], 3]);
  expect(await history(world, "request-cancel")).toMatchObject([{ name: "workers", actor: "bob" }]);
});

test("reboots end at a member that is taken away while it is not back", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 4, {
    template: { node: { cluster: "main", drain: { force: true } } },
  });
  const done = watch(account);
  breakReboots(world, done);
  await ask(world, pool, "reboot", "1");
  await run(world, 20 * minute);
  write({ replicas: 3 });
  await run(world, hour);
  expect([done("reset").length, serving(world).length]).toEqual([1, 3]);
  expect(world.store.events.map(({ message }) => message)).toContainEqual(expect.stringContaining("The reboots end"));
});

test.each([0, 1, 2])("a successor that a cancel leaves over goes, and no other member in its place: %d", async (at) => {
  const { world, account, members } = await pooled("hetznerCloud", 3, { pool: { minReadySeconds: 300 } });
  const [before, asked] = [serverIds(account), members()[at]];
  await ask(world, asked, "replace", "1");
  await world.until(() => serving(world).length === 4, hour);
  await run(world, minute);
  await ask(world, asked, "cancel", "replace:1");
  await converge(world);
  expect(serverIds(account)).toEqual(before);
});

describe.each(["hetznerCloud", "hetznerRobot", "ironic"])("a backup from the middle of a roll at %s", (type) => {
  async function backedUp(verb) {
    const { world, account, write } = await pooled(type, 2);
    write({ paused: true });
    await world.commit();
    await ask(world, pool, verb, "1");
    await run(world, minute);
    return { world, account, write, done: watch(account), backup: world.store.snapshot() };
  }

  test("does not bring back a replacement that was cancelled", async () => {
    const { world, write, done, backup } = await backedUp("replace");
    await ask(world, pool, "cancel", "replace:2");
    await run(world, minute);
    write();
    await loseState(world, backup);
    await converge(world, 12 * hour);
    expect(done(...harmful)).toEqual([]);
  });

  test("does not replace a successor", async () => {
    const { world, account, write, backup } = await backedUp("replace");
    write();
    await converge(world, 12 * hour);
    const done = watch(account);
    await loseState(world, backup);
    await run(world, hour);
    expect([done(...fatal), serving(world).length]).toEqual([[], 2]);
  });

  // Robot keeps no note that merely dates a mark.
  test.skipIf(type === "hetznerRobot")("does not reboot a member again", async () => {
    const { world, write, done, backup } = await backedUp("reboot");
    write();
    await converge(world);
    await loseState(world, backup);
    await converge(world);
    expect(done("reset")).toHaveLength(2);
  });
});

test("removing a pool ends its replacement, and putting it back does not resume it", async () => {
  const { world, account, write } = await pooled("ironic", 2);
  write({ paused: true });
  await ask(world, pool, "replace", "1");
  await run(world, minute);
  const done = watch(account);
  world.erase("HostPool", "workers");
  await converge(world);
  write();
  await converge(world);
  expect(done(...harmful)).toEqual([]);
});

describe("named hosts", () => {
  async function rolled(
    verb,
    count,
    options = { host: asNode, cluster: { maxUnavailable: 3 } },
    type = "hetznerCloud",
  ) {
    const { world, account } = await fleet(type, count, options);
    const done = watch(account);
    const start = async () => {
      for (const name of names(count)) await ask(world, host(name), verb, "roll:1:ann");
    };
    return { world, account, done, start };
  }

  test.each([
    ["reboot", "reset"],
    ["replace", "delete"],
  ])("%s in the order of their names, one at a time, however often the manager dies", async (verb, deed) => {
    const { world, done, start } = await rolled(verb, 3);
    const least = watchServing(world);
    await start();
    await convergeAmidCrashes(world);
    expect([done(...harmful), least()]).toEqual([names(3).map((name) => `${deed} ${name}`), 2]);
  });

  test.each([
    ["hetznerCloud", minute],
    ["hetznerRobot", 10 * minute],
  ])("at %s that are no Nodes get time to come back", async (type, ms) => {
    const { world, account, start } = await rolled("reboot", 2, {}, type);
    await start();
    await converge(world);
    const [first, second] = account.simulator.deeds.filter(({ kind }) => kind === "reset").slice(-2);
    expect(Math.round((second.at - first.at) / minute)).toBe(ms / minute);
  });

  test("stop at the first that does not come back, until it is taken out of the roll", async () => {
    const { world, done, start } = await rolled("reboot", 3);
    breakReboots(world, () => done("reset").slice(0, 1));
    await start();
    await run(world, hour);
    expect(done("reset")).toEqual(["reset web-1"]);
    for (const name of ["web-2", "web-1"]) await ask(world, host(name), "cancel", "reboot:1");
    await run(world, hour);
    expect(done("reset")).toEqual(["reset web-1", "reset web-3"]);
  });

  test("keep their places when they are asked again, so that none goes past one that is out", async () => {
    const { world, done, start } = await rolled("reboot", 3);
    breakReboots(world, done);
    await start();
    await run(world, 5 * minute);
    for (const name of ["web-2", "web-3"]) await ask(world, host(name), "reboot", "roll:2:ann");
    await run(world, 10 * minute);
    expect(done("reset")).toEqual(["reset web-1"]);
  });

  test("take turns across the providers of two managers", async () => {
    const { world, account } = await fleet("hetznerCloud", 0, { cluster: { maxUnavailable: 4 } });
    await world.stop();
    const other = world.addAccount("equinix");
    for (const [index, name] of names(4).entries()) world.writeHost(index % 2 ? other : account, name, asNode);
    await converge(world);
    await world.stop();
    await world.start(false, 0, (lease) => !lease.includes("equinix"));
    await world.start(false, 0, (lease) => lease.includes("equinix"));
    const [here, there, least] = [watch(account), watch(other), watchServing(world)];
    for (const name of names(4)) await ask(world, host(name), "reboot", "roll:1");
    await world.pass(hour);
    expect([here("reset").length, there("reset").length, least(), serving(world).length]).toEqual([2, 2, 3, 4]);
  });
});

describe("maxAge", () => {
  const day = 24 * hour;
  async function wait(world, ms) {
    await world.stop();
    await world.idle(ms);
  }

  test.each([
    ["hetznerCloud", {}, 0],
    ["ironic", {}, 1],
    ["hetznerRobot", { reuseHosts: true }, 0],
  ])("at %s renews a whole pool once, within its limits, and lost state moves no date", async (type, limits, spare) => {
    const { world, account } = await pooled(type, 2, { pool: { ...limits, maxAge: "30d" }, spare });
    const [before, done] = [uids(world), watch(account)];
    await wait(world, 29 * day);
    await loseState(world);
    await converge(world);
    expect(done(...harmful)).toEqual([]);
    await wait(world, day + hour);
    await loseState(world);
    const least = watchServing(world);
    await converge(world, 12 * hour);
    expect([uids(world).filter((uid) => before.includes(uid)), serving(world).length]).toEqual([[], 2]);
    expect([least(), done(type === "hetznerCloud" ? "create" : "install").length]).toEqual([
      limits.reuseHosts ? 1 : 2,
      2,
    ]);
    const { reason } = (await history(world, type === "hetznerCloud" ? "delete" : "wipe")).at(-1);
    expect(reason).toBe("it is older than its pool's maxAge");
  });

  test("wakes a manager that has run all along", async () => {
    const { world, account } = await pooled("hetznerCloud", 5, { pool: { maxAge: "2h" } });
    const [start, done] = [account.simulator.deeds[0].at, watch(account)];
    await run(world, start + 2 * hour - minute - world.clock.now());
    expect(done()).toEqual([]);
    await run(world, hour);
    expect([done("delete").length, holdReasons(world)]).toEqual([5, []]);
  });

  test.each([{}, { maxSurge: 5 }, { maxSurge: 0, maxUnavailable: 3 }])(
    "spreads the renewal of members that nothing checks, so that none is held: %j",
    async (limits) => {
      const { world, account } = await pooled("hetznerCloud", 6, { nodes: false, pool: { ...limits, maxAge: "7d" } });
      const [before, done] = [serverIds(account), watch(account)];
      await wait(world, 7 * day);
      await converge(world);
      expect([done("delete").length, world.condition("HostPool", "workers").reason]).toEqual([2, "Renewing"]);
      await run(world, 3 * hour);
      expect([serverIds(account).filter((id) => before.includes(id)), done("delete").length]).toEqual([[], 6]);
      expect(await history(world, "hold")).toEqual([]);
    },
  );

  test("waits for a window, and takes the oldest first", async () => {
    const windows = [{ schedule: "0 2 * * sat", duration: "1m" }];
    const { world, account, write, members } = await pooled("hetznerCloud", 1, {
      pool: { maxAge: "1h", windows, minReadySeconds: 90 },
    });
    const order = [];
    for (const replicas of [1, 2, 3]) {
      write({ replicas });
      await converge(world);
      order.push(...members().flatMap(({ metadata: { name } }) => (order.includes(name) ? [] : name)));
    }
    const done = watch(account);
    for (const saturday of ["02", "09", "16"]) {
      await wait(world, Date.parse(`2027-01-${saturday}T01:50:00Z`) - world.clock.now());
      await run(world, 30 * minute);
    }
    expect(done(...fatal)).toEqual(order.map((name) => `delete ${name}`));
  });
});
