import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import {
  approveAll,
  clouds,
  confirmRemovals,
  converge,
  deeds,
  destructions,
  fleet,
  loseState,
  physicals,
  running,
  types,
  usable,
} from "./support.ts";

describe.each(types)("%s", (type) => {
  test("provisions hosts, and then writes nothing for a day or across a restart", async () => {
    const { world, account } = await fleet(type, 3);
    expect(running(account)).toHaveLength(3);
    expect(world.host("web-1").status).toMatchObject({
      phase: "Provisioned",
      observedGeneration: 1,
      providerID: expect.stringContaining("://"),
    });
    const before = [world.store.writes, account.simulator.deeds.length];
    await world.pass(24 * hour);
    await world.stop();
    await world.start();
    await world.pass(hour);
    expect([world.store.writes, account.simulator.deeds.length]).toEqual(before);
  });

  test("rebuilds its records from the marks when the state is lost", async () => {
    const { world, account } = await fleet(type, 3);
    const ids = world.hosts().map(({ status }) => status.serverId);
    const done = account.simulator.deeds.length;
    await loseState(world);
    await converge(world);
    expect(world.hosts().map(({ status }) => status.serverId)).toEqual(ids);
    expect(account.simulator.deeds).toHaveLength(done);
  });

  test("keeps the server of a removed Host, and takes it back", async () => {
    const { world, account } = await fleet(type, 2);
    const { serverId } = world.host("web-2").status;
    world.erase("Host", "web-2");
    await converge(world);
    if (type !== "hetznerRobot")
      expect(world.store.get("HostProvider", account.name).status.orphans).toEqual([{ serverId, host: "web-2" }]);
    world.writeHost(account, "web-2");
    await converge(world);
    expect(world.host("web-2").status.serverId).toBe(serverId);
    expect(world.store.get("HostProvider", account.name).status.orphanCount).toBe(0);
    expect(running(account)).toHaveLength(2);
  });

  test.each([false, true])(
    "destroys the server of a removed Host that said Delete (atomic apply: %s)",
    async (atomicApply) => {
      const { world, account } = await fleet(type, 2, { host: { deletionPolicy: "Delete" }, atomicApply });
      world.erase("Host", "web-2");
      await world.commit();
      await confirmRemovals(world, account);
      await converge(world);
      expect(world.host("web-2")).toBeUndefined();
      expect(running(account).map(({ name }) => name)).toEqual(["web-1"]);
      expect(account.simulator.leftovers()).toEqual([]);
    },
  );

  test("goes to Absent and back", async () => {
    const { world, account } = await fleet(type);
    world.edit("Host", "web-1", { state: "Absent" });
    await converge(world);
    expect(running(account)).toEqual([]);
    expect(account.simulator.servers().filter(({ mark }) => mark)).toEqual([]);
    expect(world.host("web-1").status).toMatchObject({ phase: "Absent" });
    world.edit("Host", "web-1", { state: "Provisioned" });
    await converge(world);
    expect(running(account)).toHaveLength(1);
  });

  test("reports a changed image as drift until the Host says Replace", async () => {
    const { world, account } = await fleet(type);
    const [{ image }] = running(account);
    world.writeHost(account, "web-1", usable(account), { image: "second" });
    await converge(world);
    expect(world.condition("Host", "web-1", "Drifted")).toMatchObject({
      reason: "Outdated",
      message: expect.stringContaining("->"),
    });
    expect(running(account)[0].image).toBe(image);
    world.edit("Host", "web-1", { updatePolicy: "Replace" });
    await converge(world);
    expect(running(account)).toHaveLength(1);
    expect(running(account)[0].image).not.toBe(image);
    expect(world.condition("Host", "web-1", "Drifted")).toBeUndefined();
    const done = account.simulator.deeds.length;
    await loseState(world);
    await converge(world);
    expect(account.simulator.deeds).toHaveLength(done);
  });

  test("a renamed Host keeps its server", async () => {
    const { world, account } = await fleet(type);
    const { spec } = world.inventory.get("Host/web-1");
    const { serverId } = world.host("web-1").status;
    const before = destructions(account).length;
    world.erase("Host", "web-1");
    world.write("Host", "front", { ...spec, previousName: "web-1" });
    await converge(world);
    expect(world.host("front").status).toMatchObject({ serverId, hostname: "web-1" });
    if (type !== "hetznerRobot") expect(running(account)[0].mark.host).toBe("front");
    await loseState(world);
    await converge(world);
    expect(world.host("front").status.serverId).toBe(serverId);
    expect(destructions(account)).toHaveLength(before);
  });

  test("an install that fails is reported, and tried again", async () => {
    const world = new World();
    const account = world.addAccount(type);
    account.simulator.failNext("install", 2);
    world.writeHost(account, "web-1", usable(account));
    await converge(world, 6 * hour);
    expect(running(account)).toHaveLength(1);
    expect(world.store.events.filter(({ type }) => type === "Warning").length).toBeGreaterThanOrEqual(2);
    expect(world.condition("Host", "web-1", "Stalled")).toBeUndefined();
  });

  test.each([
    ["paused", "Host", "web-1", { paused: true }],
    ["only observed", "HostProvider", type.toLowerCase(), { mode: "Observe" }],
  ])("a host that is %s is not touched", async (_how, kind, name, changes) => {
    const { world, account } = await fleet(type);
    const done = account.simulator.deeds.length;
    world.edit(kind, name, changes);
    world.edit("Host", "web-1", { state: "Absent" });
    expect(await world.sync()).toBe("blocked");
    await world.pass(hour);
    expect(world.condition("Host", "web-1").message).toContain("It would delete the host");
    expect(account.simulator.deeds).toHaveLength(done);
  });

  test("adopts a running server without a reboot", async () => {
    const world = new World();
    const account = world.addAccount(type);
    world.writeHost(account, "web-1", {});
    const serverId = account.simulator.addStranger("web-1", world.machineOf("web-1"));
    if (type !== "hetznerRobot") {
      expect(await world.sync()).toBe("blocked");
      expect(world.condition("Host", "web-1")).toMatchObject({
        reason: "Conflict",
        message: expect.stringContaining(serverId),
      });
    }
    world.edit("Host", "web-1", { adopt: { serverId } });
    await converge(world);
    expect(world.host("web-1").status.serverId).toBe(serverId);
    expect(account.simulator.deeds.filter(({ kind }) => kind !== "edit")).toEqual([]);
  });

  test("revoked credentials pause the account until the secret changes", async () => {
    const { world, account, simulator } = await fleet(type, 3);
    simulator.revoke();
    await world.pass(5 * minute);
    expect(world.condition("Host", "web-1")).toMatchObject({ status: "Unknown", reason: "Credentials" });
    const done = simulator.deeds.length;
    world.secrets.set(account.name, simulator.secret(account.origin));
    await converge(world, 5000);
    expect(simulator.deeds).toHaveLength(done);
  });

  test("a credential for another project freezes the account", async () => {
    const { world, account, simulator } = await fleet(type, 2, { host: { onVanished: "Recreate" } });
    world.secrets.set(account.name, simulator.secret(account.origin, "other"));
    const writes = () => world.network.count(({ method, url }) => method !== "GET" && !url.includes("tokens"));
    const before = writes();
    expect(await world.sync()).toBe("blocked");
    await world.pass(hour);
    expect(world.condition("Host", "web-1").reason).toBe("AccountChanged");
    expect(writes()).toBe(before);
    world.secrets.set(account.name, simulator.secret(account.origin));
    await converge(world);
  });

  test("reboots and replaces on request, once each", async () => {
    const { world, account } = await fleet(type);
    const [resets, destroyed] = [deeds(account, "reset").length, destructions(account).length];
    await world.request("Host", "web-1", "reboot");
    await converge(world);
    expect(deeds(account, "reset")).toHaveLength(resets + 1);
    await world.request("Host", "web-1", "replace");
    await converge(world);
    await world.pass(hour);
    expect(destructions(account)).toHaveLength(destroyed + 1);
    expect(running(account)).toHaveLength(1);
    expect(world.host("web-1").metadata.annotations ?? {}).toEqual({});
  });
});

describe.each([...clouds, "ironic"])("%s", (type) => {
  test("follows `powered`, and undoes a change by hand", async () => {
    const { world, account, simulator } = await fleet(type);
    simulator.powerByHand(world.host("web-1").status.serverId, false);
    await world.pass(10 * minute);
    expect(running(account)[0].powered).toBe(true);
    world.edit("Host", "web-1", { powered: false });
    await converge(world);
    expect(running(account)[0].powered).toBe(false);
    expect(deeds(account, "power")).toHaveLength(2);
  });

  test("two servers with one mark are a Conflict that names both", async () => {
    const { world, account, simulator } = await fleet(type);
    const { serverId } = world.host("web-1").status;
    const twin = simulator.duplicate(serverId);
    const done = simulator.deeds.length;
    await world.pass(2 * minute);
    world.edit("Host", "web-1", { state: "Absent" });
    expect(await world.sync()).toBe("blocked");
    const { reason, message } = world.condition("Host", "web-1");
    expect([reason, message.includes(serverId), message.includes(twin)]).toEqual(["Conflict", true, true]);
    expect(account.simulator.deeds).toHaveLength(done);
  });
});

describe.each(clouds)("%s", (type) => {
  test("a named host whose server vanished is held until a person approves", async () => {
    const { world, account, simulator } = await fleet(type);
    simulator.vanish(world.host("web-1").status.serverId);
    await world.pass(hour);
    expect(world.host("web-1").status).toMatchObject({ phase: "Vanished", hold: { reason: "Vanished" } });
    expect(running(account)).toEqual([]);
    const { writes } = world.store;
    await world.stop();
    await world.start();
    await world.pass(2 * hour);
    expect(world.store.writes).toBe(writes);
    await approveAll(world);
    await converge(world);
    expect(running(account)).toHaveLength(1);
  });

  test("a create whose reply is lost makes one server, though listings lag", async () => {
    const world = new World();
    const account = world.addAccount(type);
    account.simulator.lagListings(55_000);
    let lost = 0;
    world.mishapAt = ({ label }) =>
      /^POST .*(servers|devices)$/.test(label) && lost++ === 0 ? "lose reply" : undefined;
    world.writeHost(account, "web-1");
    await converge(world);
    expect(lost).toBe(1);
    expect(deeds(account, "create")).toHaveLength(1);
  });
});

describe.each(physicals)("%s", (type) => {
  test("Inspected touches no disk, and Available is wiped", async () => {
    const { world, account } = await fleet(type, 1, { host: { state: "Inspected" } });
    expect(deeds(account, "wipe", "install")).toEqual([]);
    expect(world.host("web-1").status.hardware).toBeDefined();
    world.edit("Host", "web-1", { state: "Available" });
    await converge(world);
    expect(account.simulator.servers()[0].disks).toBe("clean");
    expect(world.host("web-1").status.phase).toBe("Available");
  });

  test("maxInFlight paces installs", async () => {
    const world = new World();
    const account = world.addAccount(type, { maxInFlight: 2 });
    for (const n of [1, 2, 3, 4, 5]) world.writeHost(account, `web-${n}`, usable(account));
    let most = 0;
    world.afterRequest = () => {
      most = Math.max(most, account.simulator.servers().filter(({ disks }) => disks === "partial").length);
    };
    await converge(world, 12 * hour);
    expect(most).toBe(2);
  });
});

test("Robot: a server that nothing vouches for is held until a person approves", async () => {
  const world = new World();
  const account = world.addAccount("hetznerRobot");
  world.writeHost(account, "web-1", { overwriteUntil: "2026-12-31" });
  expect(await world.sync()).toBe("blocked");
  expect(world.host("web-1").status.hold.reason).toBe("UnknownMachine");
  expect(account.simulator.deeds).toEqual([]);
  await approveAll(world);
  await converge(world);
  expect(running(account)).toHaveLength(1);
});

test("Ironic: a machine that was unmarked is no longer known to be free", async () => {
  const { world, account } = await fleet("ironic", 1, { host: { state: "Available" } });
  const { serverId } = world.host("web-1").status;
  await world.request("Host", "web-1", "forget", "unmark");
  await world.sync();
  world.edit("Host", "web-1", { state: "Provisioned", adopt: { serverId }, powered: false });
  await converge(world);
  expect(deeds(account, "install")).toEqual([]);
});
