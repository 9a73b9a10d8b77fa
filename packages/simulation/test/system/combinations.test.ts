// Features that are each safe alone, and once were not together.
import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import {
  approveAll,
  asNode,
  converge,
  deeds,
  destructions,
  eraseHosts,
  fleet,
  loseState,
  names,
  pooled,
  running,
  usable,
} from "./support.ts";

/** Gives a function that says what has been destroyed or reset since. */
function watch(account) {
  const harm = () => [...destructions(account), ...deeds(account, "reset")];
  const before = new Set(harm());
  return () => harm().filter((deed) => !before.has(deed));
}

function withStrangers(type, count) {
  const world = new World();
  const account = world.addAccount(type);
  const adopt = names(count, "old").map((name) => {
    account.simulator.hostBlock(world.machineOf(name));
    return { name, serverId: account.simulator.addStranger(name, world.machineOf(name)) };
  });
  return { world, account, adopt, harm: watch(account) };
}

describe("adoption", () => {
  test("a pool without replicas grows by what it adopts", async () => {
    const { world, account, adopt, harm } = withStrangers("hetznerCloud", 3);
    for (const count of [2, 3]) {
      world.writePool(account, "workers", { adopt: adopt.slice(0, count) });
      await converge(world);
    }
    expect([world.store.get("HostPool", "workers").status.replicas, harm()]).toEqual([3, []]);
  });

  test("a pool waits for machines that are being adopted before it claims a free one", async () => {
    const { world, account, adopt, harm } = withStrangers("ironic", 2);
    for (const { name, serverId } of adopt) {
      account.simulator.vanish(serverId);
      world.writeHost(account, name, { state: "Available", adopt: {} });
    }
    world.writePool(account, "workers", {});
    await converge(world);
    expect([world.hosts().map(({ status }) => status.pool), harm()]).toEqual([["workers", "workers"], []]);
  });

  test("a mistyped id is reported, and can be corrected", async () => {
    const { world, account, adopt } = withStrangers("hetznerCloud", 1);
    world.writePool(account, "workers", { replicas: 1, adopt: [{ name: "old-1", serverId: 999 }] });
    expect([await world.sync(), world.condition("HostPool", "workers").message]).toEqual([
      "blocked",
      expect.stringContaining("999"),
    ]);
    world.writePool(account, "workers", { replicas: 1, adopt });
    await converge(world);
    expect(deeds(account, "create")).toEqual([]);
  });

  test("named hosts that said Delete move into a pool as current members", async () => {
    const { world, account } = await fleet("hetznerCloud", 2, {
      host: { deletionPolicy: "Delete" },
      atomicApply: false,
    });
    const adopt = world.hosts().map(({ metadata, status }) => ({ name: metadata.name, serverId: status.serverId }));
    world.writePool(account, "workers", { replicas: 2, adopt }, { image: "second" });
    await world.sync(minute);
    for (const name of names(2)) world.erase("Host", name);
    await converge(world);
    expect([running(account).map(({ mark }) => mark.pool), deeds(account, "create", "delete").length]).toEqual([
      ["workers", "workers"],
      2,
    ]);
  });

  test("a server is not deleted with its Host if another Host adopts it", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, { host: { deletionPolicy: "Delete" } });
    world.writeHost(account, "db", { adopt: { serverId: world.host("web-1").status.serverId } });
    world.erase("Host", "web-1");
    await converge(world);
    expect(running(account).map(({ mark }) => mark.host)).toEqual(["db"]);
  });

  test("leave to inspect a machine is not leave to wipe it", async () => {
    const world = new World();
    const account = world.addAccount("ironic");
    world.writeHost(account, "web-1", { state: "Inspected" });
    await world.sync();
    expect(await approveAll(world)).toBe(1);
    await converge(world);
    world.edit("Host", "web-1", { state: undefined });
    expect(await world.sync()).toBe("blocked");
    expect(deeds(account, "wipe", "install")).toEqual([]);
  });
});

describe("what a person called off stays off", () => {
  test("a forgotten member outlives a change of the template", async () => {
    const { world, account, write, members } = await pooled("hetznerCloud", 6);
    write({ replicas: 1 });
    expect(await world.sync()).toBe("blocked");
    for (const { metadata, status } of members())
      if (status.hold) await world.request("Host", metadata.name, "forget", "keep");
    await world.sync();
    write({ replicas: 1 }, "first", { node: { cluster: "main", labels: { a: "b" } } });
    await world.sync();
    await world.pass(2 * hour);
    expect(running(account)).toHaveLength(6);
  });

  test("an approval does not carry over to another destruction", async () => {
    const host = { updatePolicy: "Replace", deletionPolicy: "Delete" };
    const { world, account } = await fleet("hetznerCloud", 10, { host });
    for (const name of names(10)) world.writeHost(account, name, { ...host, hetznerCloud: { image: "typo" } });
    await world.sync();
    expect(await approveAll(world)).toBe(10);
    await world.pass(2 * hour);
    eraseHosts(world);
    expect([await world.sync(), running(account).length]).toEqual(["blocked", 10]);
  });

  test("pausing a pool stops a roll that is waiting for a drain", async () => {
    const { world, account, write, members } = await pooled("hetznerCloud", 1);
    const { hostname } = members()[0].status;
    const harm = watch(account);
    world.cluster.block(hostname);
    write({}, "second");
    await world.sync(5 * minute);
    write({ paused: true }, "second");
    await world.commit();
    world.cluster.unblock(hostname);
    await world.pass(hour);
    expect(harm()).toEqual([]);
  });

  test.each(["hetznerCloud", "ironic"])("reverting a rename on %s keeps the server", async (type) => {
    const { world, account } = await fleet(type, 1, { host: { deletionPolicy: "Delete" } });
    const [original, harm] = [world.inventory.get("Host/web-1"), watch(account)];
    world.erase("Host", "web-1");
    world.write("Host", "db", { ...original.spec, previousName: "web-1" });
    await converge(world);
    world.erase("Host", "db");
    world.inventory.set("Host/web-1", original);
    await converge(world);
    expect([running(account).map(({ mark }) => mark.host), harm()]).toEqual([["web-1"], []]);
  });
});

describe("a drain is not skipped", () => {
  test("when a claimed machine is made Absent", async () => {
    const { world, account } = await pooled("ironic", 1);
    const harm = watch(account);
    world.cluster.block("metal-1");
    world.edit("Host", "metal-1", { state: "Absent" });
    await world.sync(hour);
    expect(harm()).toEqual([]);
    world.cluster.unblock("metal-1");
    await world.sync();
    expect([running(account), world.cluster.nodes()]).toEqual([[], []]);
  });

  test("when `node` goes in the commit that destroys the host", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, { cluster: {}, host: asNode });
    world.cluster.block("web-1");
    world.edit("Host", "web-1", { state: "Absent", node: undefined, userData: undefined });
    await world.sync(hour);
    expect([world.condition("Host", "web-1").reason, running(account).length]).toEqual(["DrainOverdue", 1]);
  });

  test("by a repair that takes a waiting drain for ill health", async () => {
    const { world, account, members } = await pooled("hetznerCloud", 3, { pool: { repair: { after: "1m" } } });
    const [{ metadata }, harm] = [members()[0], watch(account)];
    world.cluster.block(metadata.name);
    await world.request("Host", metadata.name, "reboot");
    await world.pass(hour);
    expect(harm()).toEqual([]);
  });
});

describe("a pool destroys no member", () => {
  test("that stands on a fallback, when the state is lost", async () => {
    const world = new World();
    const account = world.addAccount("hetznerCloud");
    account.simulator.setStock(account.simulator.hostBlock(1).serverType, "nbg1", false);
    const template = { hetznerCloud: { fallbacks: [{ location: "fsn1" }] } };
    world.writePool(account, "workers", { replicas: 2, spread: { locations: ["fsn1", "nbg1"] } }, { template });
    await converge(world);
    await loseState(world);
    await converge(world);
    expect(deeds(account, "delete")).toEqual([]);
  });

  test("for a template whose user data is missing", async () => {
    const { world, account, write } = await pooled("ironic", 2);
    const harm = watch(account);
    write({}, "second", { userData: { secretRef: { name: "absent" } } });
    expect([await world.sync(), harm()]).toEqual(["blocked", []]);
  });

  test("in place of one that is in maintenance", async () => {
    const { world, account, write, members } = await pooled("hetznerCloud", 2);
    await world.request("Host", members()[0].metadata.name, "maintain", "off");
    await converge(world);
    write({ replicas: 1 });
    await world.sync();
    expect([world.condition("HostPool", "workers").reason, deeds(account, "delete")]).toEqual(["ScalingStopped", []]);
  });
});

test("Robot: a restored backup does not reinstall a server that is up to date", async () => {
  const { world, account } = await fleet("hetznerRobot", 1, { host: { updatePolicy: "Replace" } });
  const backup = world.store.snapshot();
  world.writeHost(account, "web-1", { ...usable(account), updatePolicy: "Replace" }, { image: "second" });
  await converge(world, 12 * hour);
  const harm = watch(account);
  await loseState(world, backup);
  await converge(world);
  expect([harm(), world.condition("Host", "web-1", "Drifted")]).toEqual([[], undefined]);
});

test("Robot: after a cloud-init error, a corrected Host is installed anew", async () => {
  const world = new World();
  const account = world.addAccount("hetznerRobot");
  const write = (word) =>
    world.writeHost(account, "web-1", { ...usable(account), userData: { inline: `#cloud-config\n#${word}\n` } });
  account.simulator.failNext("cloudInit", 1);
  write("bad");
  await world.sync(hour);
  expect(world.condition("Host", "web-1", "Stalled").message).toContain("cloud-init");
  write("good");
  // The system has been up for an hour, so somebody may be using it.
  expect([await world.sync(), world.host("web-1").status.hold.reason]).toEqual(["blocked", "MayHoldData"]);
  await approveAll(world);
  await converge(world, 12 * hour);
  expect(running(account)[0].userData).toContain("#good");
});

test("a finalizer that the store refuses is asked for once a second", async () => {
  const { world } = await fleet("hetznerCloud");
  let asked = 0;
  world.mishapAt = ({ label }) => (label === "setFinalizer" && ++asked > 0 ? "fail" : undefined);
  world.edit("Host", "web-1", { deletionPolicy: "Delete" });
  await world.sync(minute);
  expect(asked).toBeLessThan(70);
  world.mishapAt = () => undefined;
  await converge(world);
});

test("Hetzner Cloud: a rebuild that failed is not taken for finished after a restart", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { host: { updatePolicy: "Replace" } });
  simulator.failNext("install", 1);
  world.writeHost(account, "web-1", { updatePolicy: "Replace" }, { image: "second" });
  await world.sync();
  world.manager.kill();
  await world.until(() => false, hour);
  expect(world.condition("Host", "web-1")).toMatchObject({ status: "False", reason: "ServerFailed" });
  await world.request("Host", "web-1", "replace");
  await converge(world);
  expect(running(account)).toHaveLength(1);
});
