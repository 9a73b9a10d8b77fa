import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, fleet, loseState, pooled, running, usable } from "../system/support.ts";
import { emptyWorld, fatal, harmful, holdReasons, lapse, run, watch } from "./support.ts";

const day = 24 * hour;
const stateOf = (world, name) => world.host(name)?.status?.record?.state;

test.each(["ironic", "hetznerRobot"])(
  "an install that succeeded at its second try, unseen, is not wiped by a new image (%s)",
  async (type) => {
    const { world, account, simulator } = emptyWorld(type);
    world.writeHost(account, "db-1", usable(account));
    simulator.failNext("install", 1);
    await world.commit();
    await world.until(() => world.host("db-1")?.status?.record?.failure !== undefined, 6 * hour);
    const again = watch(account);
    await world.until(
      () =>
        type === "ironic" ? again("install").length > 0 : running(account).length > 0 && again("reset").length > 0,
      6 * hour,
    );
    await lapse(world, 20 * hour);
    expect(running(account)).toHaveLength(1);
    const done = watch(account);
    world.writeHost(account, "db-1", {}, { image: "second" });
    await run(world, 2 * hour);
    expect(done(...fatal)).toEqual([]);
  },
);

test("a backup from before the create does not make a month-old failed server look newborn", async () => {
  const { world, account, simulator } = emptyWorld("openstack");
  world.writeHost(account, "db-1", { userData: { secretRef: { name: "boot" } } });
  await run(world, 5 * minute);
  const backup = world.store.snapshot();
  world.secrets.set("boot", { value: "#cloud-config\n" });
  await run(world, 30 * minute);
  await lapse(world, 30 * day);
  expect(running(account)).toHaveLength(1);
  const done = watch(account);
  simulator.setStatus(running(account)[0].id, "ERROR");
  await loseState(world, backup);
  await run(world, 10 * minute);
  expect(done(...fatal)).toEqual([]);
});

test("an unrelated edit of a Robot pool does not release a forgotten member after lost state", async () => {
  const { world, account, members, write } = await pooled("hetznerRobot", 2, { nodes: false, spare: 1 });
  await world.request("Host", members()[0].metadata.name, "forget", "keep");
  await run(world, 2 * hour);
  const done = watch(account);
  await loseState(world);
  await run(world, hour);
  expect([done(...fatal), holdReasons(world)]).toEqual([[], []]);
  write({ maxSurge: 2 });
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

describe.each(["hetznerRobot", "ironic", "hetznerCloud"])("at %s, a backup from before", (type) => {
  test.each([
    ["forget", "keep", "Forgotten"],
    ["maintain", "on", "Maintenance"],
  ])("%s does not end it", async (request, word, reason) => {
    const host = { updatePolicy: "Replace" };
    const { world, account } = await fleet(type, 1, { host });
    world.writeHost(account, "web-1", { ...host, paused: true }, { image: "second" });
    await run(world, minute);
    const backup = world.store.snapshot();
    await world.request("Host", "web-1", request, word);
    await run(world, 10 * minute);
    const done = watch(account);
    await loseState(world, backup);
    await run(world, 10 * minute);
    expect(world.host("web-1").status.record.aside.value).toBe(reason.toLowerCase());
    if (request === "maintain") world.edit("Host", "web-1", { paused: undefined });
    await run(world, 2 * hour);
    expect([done(...fatal), world.condition("Host", "web-1").reason]).toEqual([[], reason]);
  });
});

test("a note among Robot's keys lasts only as long as the maintenance, and costs no writes at rest", async () => {
  const { world, simulator } = await fleet("hetznerRobot", 1);
  const notes = () => simulator.keyNames().filter((name) => name.includes("note"));
  await world.request("Host", "web-1", "maintain", "on");
  await converge(world);
  expect(notes()).toEqual([expect.stringContaining("maintenance")]);
  await world.request("Host", "web-1", "maintain", "end");
  await converge(world);
  expect(notes()).toEqual([]);
  world.network.requests.length = 0;
  await run(world, hour);
  expect(world.network.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

test("Retain that was set on a paused Host survives a restore", async () => {
  const { world, account } = await fleet("hetznerCloud", 2, { host: { deletionPolicy: "Delete" } });
  const done = watch(account);
  const backup = world.store.snapshot();
  world.edit("Host", "web-1", { deletionPolicy: "Retain", paused: true });
  await run(world, 10 * minute);
  world.erase("Host", "web-1");
  await run(world, 10 * minute);
  await loseState(world, backup);
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

test("a forget under Observe reaches the mark once the provider manages again", async () => {
  const { world, account, members } = await pooled("hetznerCloud", 2, { nodes: false });
  world.edit("HostProvider", account.name, { mode: "Observe" });
  await run(world, minute);
  const { metadata, status } = members()[0];
  await world.request("Host", metadata.name, "forget", "keep");
  await run(world, 10 * minute);
  world.edit("HostProvider", account.name, { mode: undefined });
  await run(world, hour);
  const done = watch(account);
  const { mark } = running(account).find(({ id }) => id === status.serverId);
  await loseState(world);
  await run(world, hour);
  expect([done(...fatal), mark.aside]).toEqual([[], expect.stringContaining("forgotten")]);
});

test("an adopted host whose Node is not found still waits for a person once the state is lost", async () => {
  const { world, account, simulator } = emptyWorld("hetznerCloud");
  world.addCluster();
  const serverId = simulator.addStranger("web-1", 1);
  world.cluster.addNode("workers-x7k2p", { providerID: "metal3://metal3/web-1/workers-x7k2p" });
  world.writeHost(account, "web-1", { node: { cluster: "main" }, adopt: { serverId } });
  await run(world, 10 * minute);
  world.edit("Host", "web-1", { adopt: undefined, state: "Absent" });
  await run(world, 10 * minute);
  expect(holdReasons(world)).toEqual(["NodeNotFound"]);
  const done = watch(account);
  await loseState(world);
  await run(world, 30 * minute);
  expect(done(...fatal)).toEqual([]);
});

test("a restore after Ironic lost its database does not reinstall what was reinstalled since", async () => {
  const host = { updatePolicy: "Replace" };
  const { world, account, simulator } = await fleet("ironic", 2, { host });
  const backup = world.store.snapshot();
  for (const name of ["web-1", "web-2"]) world.writeHost(account, name, host, { image: "second" });
  await converge(world, 12 * hour);
  await lapse(world, 30 * day);
  const done = watch(account);
  simulator.dropDatabase();
  await loseState(world, backup);
  await run(world, 2 * hour);
  expect(done(...fatal)).toEqual([]);
});

test("a restore after Ironic lost its database does not wipe what was retained since", async () => {
  const { world, account, simulator } = await fleet("ironic", 2, { host: { deletionPolicy: "Delete" } });
  const backup = world.store.snapshot();
  world.edit("Host", "web-1", { deletionPolicy: "Retain" });
  await converge(world);
  world.erase("Host", "web-1");
  await run(world, 10 * minute);
  const done = watch(account);
  await loseState(world, backup);
  simulator.dropDatabase();
  await run(world, 2 * hour);
  expect(done(...fatal)).toEqual([]);
});

test("Retain reaches the mark while a replacement is held", async () => {
  const host = { deletionPolicy: "Delete", updatePolicy: "Replace" };
  const { world, account } = await fleet("hetznerCloud", 4, { host });
  const all = ["web-1", "web-2", "web-3", "web-4"];
  for (const name of all) world.writeHost(account, name, host, { image: "second" });
  await run(world, 10 * minute);
  expect(holdReasons(world)).toHaveLength(4);
  world.edit("Host", "web-1", { deletionPolicy: "Retain" });
  await run(world, 10 * minute);
  expect(running(account).find(({ name }) => name === "web-1").mark.removal).toContain("none");
});

test("a Robot backup from while a replace waited on a hook does not wipe the new system", async () => {
  const { world, account } = await fleet("hetznerRobot", 1, { cluster: {}, host: asNode });
  world.cluster.editNode("web-1", { hooks: { "hold.hostwright.dev/ceph": "" } });
  await world.request("Host", "web-1", "replace");
  await run(world, 30 * minute);
  const backup = world.store.snapshot();
  world.cluster.editNode("web-1", { hooks: {} });
  await run(world, 3 * hour);
  const done = watch(account);
  await loseState(world, backup);
  await run(world, 2 * hour);
  expect(done(...fatal)).toEqual([]);
});

describe.each(["hetznerCloud", "openstack", "equinix", "ironic", "hetznerRobot"])(
  "a month-old backup at %s",
  (type) => {
    const host = { updatePolicy: "Replace" };
    const stories = {
      "a new image": async ({ world, account }) => {
        world.writeHost(account, "web-1", host, { image: "second" });
        await converge(world, 12 * hour);
      },
      "a request": async ({ world }) => {
        await world.request("Host", "web-1", "replace");
        await run(world, minute);
        await converge(world, 12 * hour);
      },
      "out and back": async ({ world, account }) => {
        world.edit("Host", "web-1", { state: account.provider.kind === "cloud" ? "Absent" : "Available" });
        await converge(world, 12 * hour);
        world.edit("Host", "web-1", { state: undefined });
        await converge(world, 12 * hour);
      },
    };
    test.each(Object.keys(stories))(
      "no backup taken during %s harms the new system",
      async (name) => {
        const play = async () => {
          const site = await fleet(type, 1, { host });
          site.world.edit("Host", "web-1", { overwriteUntil: undefined });
          await converge(site.world);
          const backups = new Map();
          site.world.mishapAt = () => {
            const key = JSON.stringify(stateOf(site.world, "web-1"));
            if (!backups.has(key)) backups.set(key, site.world.store.snapshot());
          };
          await stories[name](site);
          site.world.mishapAt = () => undefined;
          await lapse(site.world, 30 * day);
          return { ...site, backups: [...backups] };
        };
        let site = await play();
        const bad = [];
        for (let index = 0; index < site.backups.length; index++) {
          const [key, backup] = site.backups[index];
          const done = watch(site.account);
          await loseState(site.world, backup);
          await run(site.world, 40 * minute);
          const state = JSON.parse(key);
          const label =
            `${index} ${state.kind} ${JSON.stringify(state.disruption ?? state.binding?.memory?.job ?? "")}`.slice(
              0,
              220,
            );
          const harm = done(...harmful, "create");
          if (harm.length > 0) {
            bad.push(`${label}: ${harm}`);
            site = await play();
          }
        }
        expect(bad).toEqual([]);
      },
      120_000,
    );
  },
);

test.each([0, 1])("a Robot member (%i) that was forgotten after the backup is not wiped", async (index) => {
  const { world, account, members, write } = await pooled("hetznerRobot", 2, { nodes: false, spare: 2 });
  const backup = world.store.snapshot();
  const { metadata, status } = members()[index];
  await world.request("Host", metadata.name, "forget", "keep");
  await run(world, 2 * hour);
  write({}, "second");
  await run(world, 4 * hour);
  const disks = () => account.simulator.servers().find(({ id }) => id === status.serverId);
  const before = disks();
  expect(before.disks).toBe("system");
  await loseState(world, backup);
  await run(world, 4 * hour);
  expect(disks()).toEqual(before);
});

test.each(["openstack", "ironic", "hetznerCloud"])(
  "a maintenance that began while %s had the server set aside outlives the state",
  async (type) => {
    const host = { updatePolicy: "Replace" };
    const { world, account, simulator } = await fleet(type, 1, { host });
    const id = running(account)[0].id;
    simulator.putAside(id, true);
    await run(world, 10 * minute);
    await world.request("Host", "web-1", "maintain", "on");
    world.writeHost(account, "web-1", host, { image: "second" });
    await run(world, hour);
    const done = watch(account);
    await loseState(world);
    await run(world, hour);
    simulator.putAside(id, false);
    await run(world, hour);
    expect(done(...fatal)).toEqual([]);
  },
);
