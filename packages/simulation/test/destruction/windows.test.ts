import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, asNode, converge, fleet, loseState, names, pooled, running, serving } from "../system/support.ts";
import { editBlock, fatal, harmful, holdReasons, run, serverIds, watch } from "./support.ts";

/** Worlds begin on Friday 1 January 2027. */
const saturdays = (duration = "6h") => [{ schedule: "0 2 * * sat", duration, timeZone: "Europe/Berlin" }];
const opens = Date.parse("2027-01-02T01:00:00Z");
const week = 7 * 24 * hour;
const poolStatus = (world) => world.store.get("HostPool", "workers").status;
const conditions = (status) => status.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`);

async function skipTo(world, at) {
  await world.stop();
  await world.idle(at - world.clock.now());
}

describe.each([
  ["hetznerCloud", {}, 0],
  ["ironic", {}, 1],
  ["hetznerRobot", { reuseHosts: true }, 0],
])("a pool at %s", (type, pool, spare) => {
  test("neither surges nor drains before its window, says when that opens, and then rolls", async () => {
    const { world, account, write } = await pooled(type, 2, { pool: { ...pool, windows: saturdays() }, spare });
    const done = watch(account);
    write({}, "second");
    await converge(world);
    expect(conditions(poolStatus(world))).toEqual(["Ready True WaitingForWindow"]);
    expect(poolStatus(world)).toMatchObject({ nextWindow: "2027-01-02T01:00:00Z", updatedReplicas: 0 });
    await skipTo(world, opens - 10 * minute);
    await run(world, 10 * minute - 1);
    expect([done(), serving(world).length]).toEqual([[], 2]);
    await run(world, minute);
    await converge(world, 6 * hour);
    expect(poolStatus(world)).toMatchObject({ replicas: 2, updatedReplicas: 2 });
    expect(poolStatus(world).nextWindow).toBeUndefined();
  });
});

test.each([{}, { maxSurge: 0 }])("an exchange that has begun finishes, and no other begins: %j", async (limits) => {
  const pool = { ...limits, windows: saturdays("1m"), minReadySeconds: 120 };
  const { world, account, write } = await pooled("hetznerCloud", 3, { pool });
  const done = watch(account);
  write({}, "second");
  await converge(world);
  await skipTo(world, opens);
  await run(world, 2 * hour);
  expect([done("create").length, done("delete").length, serving(world).length]).toEqual([1, 1, 3]);
  expect(poolStatus(world)).toMatchObject({ updatedReplicas: 1, nextWindow: "2027-01-09T01:00:00Z" });
  await converge(world);
});

test("a successor that comes up past its deadline is kept, and its predecessor waits for the next window", async () => {
  const pool = { windows: saturdays("1m"), readiness: { port: 80 } };
  const { world, account, write } = await pooled("hetznerCloud", 2, { pool, template: { provisioningTimeout: "4m" } });
  const done = watch(account);
  write({}, "second");
  await converge(world);
  await skipTo(world, opens);
  world.probe = () => "connection refused";
  await run(world, 6 * minute);
  world.probe = () => undefined;
  await run(world, 10 * minute);
  await converge(world);
  expect([done("create").length, done(...harmful), serving(world).length]).toEqual([1, [], 3]);
  await skipTo(world, opens + week);
  await converge(world);
  expect(poolStatus(world)).toMatchObject({ replicas: 2, updatedReplicas: 2 });
});

test.each([
  ["hetznerCloud", { maxSurge: 0 }],
  ["ironic", { reuseHosts: true }],
])("a member at %s that a hook kept back all through the window stays afterwards", async (type, limits) => {
  const { world, account, write, members } = await pooled(type, 2, { pool: { ...limits, windows: saturdays("5m") } });
  const hook = (value) =>
    Promise.all(members().map((host) => world.store.annotate(host, { "hold.hostwright.dev/backup": value })));
  const done = watch(account);
  await hook("running");
  write({}, "second");
  await converge(world);
  await skipTo(world, opens);
  await run(world, 2 * minute);
  expect(members().map(({ status }) => status.conditions[0].reason)).toContain("WaitingForHook");
  await run(world, 4 * minute);
  await hook(null);
  await converge(world);
  expect([done(...harmful), serving(world).length]).toEqual([[], 2]);
  expect(world.store.events.find(({ reason }) => reason === "WindowMissed").message).toContain("backup");
  expect(conditions(poolStatus(world))).toEqual(["Ready True WaitingForWindow"]);
});

test("scaling, repair and a person's request go on while a roll waits", async () => {
  const pool = { windows: saturdays(), repair: { after: "5m" } };
  const { world, account, write, members } = await pooled("hetznerCloud", 5, {
    pool,
    template: { node: { cluster: "main", drain: { force: true } } },
    provider: { maxDestroy: 10 },
  });
  const sizes = () => [running(account).length, poolStatus(world).updatedReplicas];
  write({ replicas: 6 }, "second");
  await converge(world);
  expect(sizes()).toEqual([6, 1]);
  write({ replicas: 4 }, "second");
  await converge(world);
  expect(sizes()).toEqual([4, 1]);
  const [asked, broken] = members().filter(({ status }) => status.conditions.some(({ type }) => type === "Drifted"));
  await world.request("Host", asked.metadata.name, "replace");
  await converge(world);
  expect(sizes()).toEqual([4, 2]);
  world.kubelets.unwell.add(broken.metadata.name);
  await world.until(() => !serverIds(account).includes(broken.status.serverId), hour);
  world.kubelets.unwell.clear();
  await converge(world);
  expect(sizes()).toEqual([4, 3]);
});

test("a member that waits for the window is not picked in place of one that a person asked for", async () => {
  const { world, account, write, members } = await pooled("hetznerCloud", 2, { pool: { windows: saturdays() } });
  const [asked, done] = [members()[0].metadata.name, watch(account)];
  write({}, "second");
  await converge(world);
  world.cluster.editNode(asked, { scaleDown: "disabled" });
  await world.request("Host", asked, "replace");
  await converge(world);
  expect(done(...harmful)).toEqual([`delete ${asked}`]);
});

test("lost state opens no window", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 3, { pool: { windows: saturdays() } });
  const before = serverIds(account);
  write({}, "second");
  await converge(world);
  await loseState(world);
  await converge(world);
  expect([serverIds(account), poolStatus(world).nextWindow]).toEqual([before, "2027-01-02T01:00:00Z"]);
});

describe("a named host", () => {
  const host = { ...asNode, updatePolicy: "Replace", windows: saturdays() };
  async function drifted(count = 1) {
    const made = await fleet("hetznerCloud", count, { host, cluster: {} });
    for (const name of names(count)) made.world.writeHost(made.account, name, host, { image: "second" });
    return { ...made, done: watch(made.account) };
  }

  test("is Ready while its replacement waits, and is replaced in the window", async () => {
    const { world, done } = await drifted();
    await converge(world);
    const { status } = world.host("web-1");
    expect(conditions(status)).toEqual(["Ready True WaitingForWindow", "Drifted True Outdated"]);
    expect([status.nextWindow, done()]).toEqual(["2027-01-02T01:00:00Z", []]);
    await skipTo(world, opens - minute);
    await run(world, 30 * minute);
    expect(conditions(world.host("web-1").status)).toEqual(["Ready True Provisioned"]);
    expect(done(...fatal)).toHaveLength(1);
  });

  test("says why it missed a window", async () => {
    const { world, done } = await drifted(2);
    await world.request("Host", "web-2", "maintain", "on");
    world.edit("Host", "web-1", { windows: saturdays("1m") });
    await converge(world);
    await skipTo(world, opens);
    await run(world, 5 * minute);
    expect([done(...fatal), world.condition("Host", "web-1").message]).toEqual([
      [],
      expect.stringMatching(/opens at 2027-01-09T01:00:00Z.*It missed the last one: .*web-2 must be back/),
    ]);
  });

  test("is not stopped for a resize outside its window", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, { host, cluster: {} });
    const done = watch(account);
    editBlock(world, account, "web-1", { serverType: "cx33" });
    await converge(world);
    expect(done()).toEqual([]);
    await skipTo(world, opens);
    await converge(world);
    expect(done("power")).not.toEqual([]);
  });

  test("is rebooted, relabelled, switched off and replaced on request meanwhile", async () => {
    const { world, simulator, done } = await drifted();
    await converge(world);
    await world.request("Host", "web-1", "reboot");
    world.edit("Host", "web-1", { node: { cluster: "main", labels: { tier: "web" } } });
    await converge(world);
    expect([done(...harmful), serving(world)[0].managed.labels]).toEqual([["reset web-1"], { tier: "web" }]);
    for (const powered of [false, true]) {
      world.edit("Host", "web-1", { powered });
      await converge(world);
      expect(simulator.servers()[0].powered).toBe(powered);
    }
    expect([done(...fatal), serving(world).length]).toEqual([[], 1]);
    await world.request("Host", "web-1", "replace");
    await converge(world);
    expect(done(...fatal)).toEqual(["delete web-1"]);
  });

  test("can be approved ahead of its window, and keeps no other destruction back while it waits", async () => {
    const { world, done } = await drifted(5);
    await run(world, minute);
    expect(await approveAll(world)).toBe(5);
    await run(world, 2 * hour);
    world.edit("Host", "web-5", { state: "Absent" });
    await converge(world);
    expect(done(...fatal)).toEqual(["delete web-5"]);
    await skipTo(world, opens);
    await converge(world);
    expect(done(...fatal)).toHaveLength(5);
  });

  test("is counted by the guard in the hour of its window, with all that have gathered for it", async () => {
    const { world, account } = await fleet("hetznerCloud", 4, { host, cluster: {} });
    const done = watch(account);
    for (const name of names(4)) {
      world.writeHost(account, name, host, { image: "second" });
      await run(world, 70 * minute);
    }
    expect(holdReasons(world)).toEqual([]);
    await skipTo(world, opens - minute);
    await run(world, 30 * minute);
    expect([holdReasons(world), done(...fatal)]).toEqual([Array(4).fill("MassChange"), []]);
  });
});

test("the engine refuses windows that the loader did not see, and nothing is replaced under them", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 2, { atomicApply: false });
  world.writeHost(account, "web-1");
  await converge(world);
  const done = watch(account);
  write({ windows: [{ schedule: "* * * * *", duration: "1h", timeZone: "Mars/Olympus" }] }, "second");
  const windows = [{ schedule: "0 2 31 2 *", duration: "1h" }];
  world.writeHost(account, "web-1", { updatePolicy: "Replace", windows }, { image: "second" });
  await run(world, 30 * minute);
  expect(world.condition("HostPool", "workers", "Stalled").message).toContain('windows.0.timeZone: "Mars/Olympus"');
  expect(world.condition("Host", "web-1", "Stalled").message).toContain('windows.0.schedule: "0 2 31 2 *" never comes');
  expect(done()).toEqual([]);
});
