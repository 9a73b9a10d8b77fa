import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { asNode, converge, fleet, loseState, pooled, running, serving, story } from "../system/support.ts";
import { editBlock, fatal, holdReasons, lapse, run, watch } from "./support.ts";

const day = 24 * hour;

test("a physical pool without replicas loses no member when the state is lost during a roll", async () => {
  const { world, account, write, members } = await pooled("ironic", 3, { nodes: false });
  write({ replicas: undefined });
  await converge(world);
  write({ replicas: undefined }, "second");
  await world.commit();
  const done = watch(account);
  await world.until(() => done("install").length > 0, 6 * hour);
  await loseState(world);
  await run(world, 6 * hour);
  expect([members().length, running(account).length, holdReasons(world)], done(...fatal).join()).toEqual([3, 3, []]);
}, 60000);

test("a request in a backup is held once Ironic's database is lost too", async () => {
  const { world, account, simulator } = await fleet("ironic", 1, { cluster: {}, host: asNode });
  world.cluster.editNode("web-1", { hooks: { "hold.hostwright.dev/ceph": "" } });
  await world.request("Host", "web-1", "replace");
  await run(world, 30 * minute);
  const backup = world.store.snapshot();
  world.cluster.editNode("web-1", { hooks: {} });
  await run(world, 3 * hour);
  await lapse(world, 30 * day);
  const done = watch(account);
  simulator.dropDatabase();
  await loseState(world, backup);
  await run(world, 2 * hour);
  expect(done(...fatal)).toEqual([]);
}, 60000);

test.each(["same backup", "empty"])(
  "the hold after Ironic lost its database outlasts another loss of state (%s)",
  async (how) => {
    const host = { updatePolicy: "Replace" };
    const { world, account, simulator } = await fleet("ironic", 2, { host });
    const backup = world.store.snapshot();
    for (const name of ["web-1", "web-2"]) world.writeHost(account, name, host, { image: "second" });
    await converge(world, 12 * hour);
    await lapse(world, 30 * day);
    const done = watch(account);
    simulator.dropDatabase();
    await loseState(world, backup);
    await run(world, hour);
    expect([done(...fatal), holdReasons(world)]).toEqual([[], ["Retained", "Retained"]]);
    await loseState(world, how === "empty" ? undefined : backup);
    await run(world, hour);
    expect(done(...fatal)).toEqual([]);
  },
  60000,
);

test("a Host that is removed with its HostCluster is not deleted undrained", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, {
    cluster: {},
    host: { ...asNode, deletionPolicy: "Delete" },
  });
  world.cluster.editNode("web-1", { hooks: { "hold.hostwright.dev/ceph": "" } });
  await run(world, minute);
  const done = watch(account);
  world.erase("Host", "web-1");
  world.erase("HostCluster", "main");
  await run(world, 20 * minute);
  expect(done(...fatal), story(world)).toEqual([]);
}, 60000);

test("a Host whose previousName is in use again finds its server after lost state", async () => {
  const { world, account } = await fleet("hetznerCloud", 1);
  world.erase("Host", "web-1");
  world.writeHost(account, "archive", { previousName: "web-1", hostname: "archive" });
  await run(world, 10 * minute);
  world.writeHost(account, "web-1", { hostname: "fresh" });
  await run(world, 10 * minute);
  expect(story(world)).toBe("");
  await loseState(world);
  await run(world, hour);
  expect(`after: ${story(world)}`).toBe("after: ");
}, 60000);

test.each([
  ["repair", true],
  ["repair", false],
  ["roll", true],
  ["roll", false],
  ["scale", true],
])(
  "a NotReady member that was never checked blocks no %s (state lost: %s)",
  async (how, lost) => {
    const pool = { readiness: { port: 80 }, ...(how === "repair" && { repair: { after: "5m" } }) };
    const { world, account, write, members } = await pooled("hetznerCloud", 3, { pool });
    const bad = members()[0].metadata.name;
    world.kubelets.unwell.add(bad);
    await run(world, minute);
    if (lost) await loseState(world);
    const done = watch(account);
    await run(world, minute);
    if (how === "roll") write({}, "second");
    if (how === "scale") write({ replicas: 2 });
    await run(world, 3 * hour);
    expect(done("delete", "reset").length, story(world)).toBeGreaterThan(0);
  },
  60000,
);

test.each([true, false])(
  "a failed member that was never checked is repaired (state lost: %s)",
  async (lost) => {
    const { world, account, simulator, write } = await pooled("openstack", 3, {
      nodes: false,
      pool: { readiness: { port: 80 } },
    });
    simulator.setStatus(running(account)[0].id, "ERROR");
    if (lost) await loseState(world);
    await run(world, 5 * minute);
    const done = watch(account);
    write({}, "second");
    await run(world, 3 * hour);
    expect(done("delete").length, story(world)).toBeGreaterThan(0);
  },
  60000,
);

test.each(["hetznerCloud", "openstack"])(
  "a server that is set aside stays off while its resize waits (%s)",
  async (type) => {
    const { world, account, simulator } = await fleet(type, 1, { host: { updatePolicy: "Replace" } });
    const { id } = running(account)[0];
    simulator.powerByHand(id, false);
    simulator.putAside(id, true);
    await run(world, 10 * minute);
    const done = watch(account);
    expect(simulator.servers()[0].powered).toBe(false);
    editBlock(world, account, "web-1", type === "openstack" ? { flavor: "m1.large" } : { serverType: "cx33" });
    await run(world, 20 * minute);
    expect([done(), simulator.servers()[0].powered, world.condition("Host", "web-1").reason], story(world)).toEqual([
      [],
      false,
      "SetAside",
    ]);
  },
  60000,
);

test.each([false, true])(
  "a resize stops its server once (a Node: %s)",
  async (node) => {
    const { world, account } = await fleet("hetznerCloud", 1, {
      cluster: {},
      host: { updatePolicy: "Replace", ...(node && asNode) },
    });
    const done = watch(account);
    editBlock(world, account, "web-1", { serverType: "cx33" });
    await run(world, 30 * minute);
    expect(done("power").length, story(world)).toBe(1);
  },
  60000,
);

test.each([0, 1, 2])(
  "a refused request to replace member %i costs no other member",
  async (index) => {
    const { world, account } = await fleet("ironic", 4, { host: { state: "Inspected" } });
    for (const n of [1, 2, 3, 4])
      world.writeHost(
        account,
        `web-${n}`,
        { state: "Available", overwriteUntil: "2030-01-01" },
        { labels: { rack: "r0" } },
      );
    world.writePool(account, "workers", { replicas: 3 });
    await converge(world, 12 * hour);
    const members = () => world.hosts().filter(({ status }) => status?.pool);
    const name = members()[index].metadata.name;
    editBlock(world, account, name, { wipe: { keep: [{ serial: "NOPE" }] } });
    await run(world, 10 * minute);
    const others = members()
      .filter((it) => it.metadata.name !== name)
      .map((it) => it.status.serverId);
    const from = account.simulator.deeds.length;
    await world.request("Host", name, "replace");
    await run(world, 3 * hour);
    const wiped = account.simulator.deeds
      .slice(from)
      .filter((it) => it.kind === "wipe" && it.server.disks === "system")
      .map((it) => it.serverId);
    expect(wiped.filter((id) => others.includes(id))).toEqual([]);
  },
  60000,
);

test("a mark that was made anew from a record in doubt still tells of drift once the state is lost too", async () => {
  const host = { updatePolicy: "Replace" };
  const { world, account, simulator } = await fleet("ironic", 1, { host });
  await lapse(world, minute);
  simulator.dropDatabase();
  await converge(world);
  const done = watch(account);
  await loseState(world);
  world.writeHost(account, "web-1", host, { image: "second" });
  await run(world, 2 * hour);
  expect([done(...fatal), holdReasons(world)]).toEqual([[], ["Retained"]]);
});

test("a mark loses its doubt when the record does", async () => {
  const { world, simulator } = await fleet("ironic");
  await lapse(world, minute);
  simulator.dropDatabase();
  await converge(world);
  const origins = () => simulator.servers().map(({ mark }) => mark.origin);
  expect(origins()).toEqual(["unconfirmed"]);
  await run(world, 2 * hour);
  expect(origins()).toEqual([undefined]);
});

test("a pool keeps its member when the state is lost just as its rename is reverted", async () => {
  const { world, account, simulator, members } = await pooled("hetznerCloud", 1, { nodes: false });
  const original = world.inventory.get("HostPool/workers");
  world.inventory.delete("HostPool/workers");
  world.write("HostPool", "renamed", { ...original.spec, previousName: "workers" });
  await converge(world);
  const done = watch(account);
  world.inventory.delete("HostPool/renamed");
  world.inventory.set("HostPool/workers", original);
  world.mishapAt = ({ request }) => (request?.method === "PUT" ? "fail" : undefined);
  await run(world, minute);
  world.mishapAt = () => (simulator.servers()[0].mark.formerPool ? undefined : "crash before");
  await run(world, 5 * minute);
  world.mishapAt = () => undefined;
  await loseState(world);
  await converge(world);
  expect([done(), members().length]).toEqual([[], 1]);
});

test("a machine that its pool left running is started after a maintenance that a backup does not know of", async () => {
  const { world, simulator } = await pooled("ironic", 1);
  world.inventory.delete("HostPool/workers");
  await converge(world);
  const backup = world.store.snapshot();
  await world.request("Host", "metal-1", "maintain", "off");
  await run(world, 10 * minute);
  await loseState(world, backup);
  await run(world, 10 * minute);
  const powered = () => simulator.servers().map((server) => server.powered);
  expect(powered()).toEqual([false]);
  await world.request("Host", "metal-1", "maintain", "end");
  await run(world, 10 * minute);
  expect([powered(), serving(world).length]).toEqual([[true], 1]);
});
