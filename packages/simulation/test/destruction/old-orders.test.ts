import { hour, minute } from "@hostwright/core";
import { fail, fault } from "@hostwright/errors";
import { expect, test } from "vitest";
import { asNode, converge, fleet, physicals, pooled, running, story } from "../system/support.ts";
import { editBlock, emptyWorld, fatal, harmful, holdReasons, lapse, run, watch } from "./support.ts";

const day = 24 * hour;
const stateOf = (world, name) => world.host(name)?.status?.record?.state;

test("an in-place edit of the template does not take back a forgotten member", async () => {
  const { world, account, members, write } = await pooled("hetznerCloud", 2);
  const { name } = members()[0].metadata;
  await world.request("Host", name, "forget", "keep");
  await run(world, hour);
  const done = watch(account);
  write({}, "first", { node: { cluster: "main", labels: { a: "b" } } });
  await run(world, hour);
  expect([done(...fatal), stateOf(world, name)?.kind]).toEqual([[], "Released"]);
});

test("a server that is adopted in place of a vanished one is not replaced", async () => {
  const host = { updatePolicy: "Replace" };
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { host });
  simulator.vanish(running(account)[0].id);
  await run(world, 30 * minute);
  expect(holdReasons(world)).toEqual(["Vanished"]);
  const serverId = simulator.addStranger("web-1", 1);
  await run(world, 10 * minute);
  const done = watch(account);
  world.writeHost(account, "web-1", { ...host, adopt: { serverId } }, { image: "second" });
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

test("a member whose Retain pool is removed during its drain is uncordoned", async () => {
  const { world, members, write } = await pooled("ironic", 1, { spare: 1 });
  const node = members()[0].status.hostname;
  world.cluster.block(node);
  write({}, "second");
  await world.commit();
  expect(await world.until(() => world.cluster.isCordoned(node), 6 * hour)).toBe(true);
  world.erase("HostPool", "workers");
  await run(world, hour);
  expect(world.cluster.isCordoned(node), story(world)).toBe(false);
});

test("a member that is made a named host does not carry out its old pool's order", async () => {
  const { world, account, members, write } = await pooled("ironic", 1, { pool: { maxSurge: 0, maxUnavailable: 1 } });
  const { metadata, status } = members()[0];
  world.cluster.block(status.hostname);
  write({}, "second");
  await world.commit();
  expect(await world.until(() => world.cluster.isCordoned(status.hostname), 6 * hour)).toBe(true);
  const done = watch(account);
  world.writeHost(account, metadata.name, asNode);
  world.erase("HostPool", "workers");
  await run(world, minute);
  world.cluster.unblock(status.hostname);
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

test("a Robot member that a person renamed, and so took away, is not reset by a repair", async () => {
  const { world, account, simulator, members } = await pooled("hetznerRobot", 2, { pool: { repair: { after: "5m" } } });
  const { metadata, status } = members()[0];
  simulator.machine(world.machineOf(metadata.name)).name = "alices-database";
  await run(world, 30 * minute);
  expect(world.condition("Host", metadata.name).message).toContain("was renamed");
  const done = watch(account);
  world.kubelets.unwell.add(status.hostname);
  await run(world, hour);
  expect(done(...harmful)).toEqual([]);
});

test("a new Host that takes a long-free name does not take the renamed Host's orphan", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { host: { hostname: "olddb" } });
  const original = world.inventory.get("Host/web-1");
  world.erase("Host", "web-1");
  world.write("Host", "archive", { ...original.spec, previousName: "web-1" });
  await converge(world);
  world.erase("Host", "archive");
  await run(world, 10 * minute);
  await lapse(world, 30 * day);
  const done = watch(account);
  world.writeHost(account, "web-1", { updatePolicy: "Replace" }, { image: "second" });
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

test("a Host whose previousName is in use again is not destroyed and left unmade", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { host: { hostname: "olddb" } });
  const original = world.inventory.get("Host/web-1");
  world.erase("Host", "web-1");
  world.write("Host", "archive", { ...original.spec, previousName: "web-1" });
  await converge(world);
  world.writeHost(account, "web-1");
  await run(world, 30 * minute);
  await world.request("Host", "archive", "replace");
  await run(world, hour);
  expect(
    running(account).map(({ name }) => name),
    story(world),
  ).toContain("olddb");
});

test("a replace that was refused does not fire a month later, when an image is written down", async () => {
  const { world, account, simulator } = emptyWorld("ironic");
  const serverId = simulator.addStranger("db-1", world.machineOf("db-1"));
  world.writeHost(account, "db-1", { adopt: { serverId }, ironic: { image: undefined } });
  await converge(world);
  await world.request("Host", "db-1", "replace");
  await run(world, 10 * minute);
  await lapse(world, 30 * day);
  const done = watch(account);
  world.writeHost(account, "db-1", { adopt: { serverId } });
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

test("a deleted Node is not the lifting of its etcd hook", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { cluster: {}, host: asNode });
  world.cluster.editNode("web-1", { controlPlane: true, hooks: { "hold.hostwright.dev/etcd": "destroy" } });
  const done = watch(account);
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, 10 * minute);
  world.cluster.removeNode("web-1");
  await run(world, 10 * minute);
  expect(done(...fatal)).toEqual([]);
});

test("a system that a person deploys on a Clean Ironic machine is not wiped unasked", async () => {
  const { world, account, simulator } = await fleet("ironic", 1, { host: { state: "Available" } });
  world.edit("Host", "web-1", { overwriteUntil: undefined });
  await converge(world);
  await world.stop();
  const { username, password } = simulator.secret(account.origin);
  const call = (method, path, body) =>
    simulator.handle({
      method,
      url: `${account.origin}/v1/nodes/${simulator.servers()[0].id}${path}`,
      headers: {
        authorization: `Basic ${btoa(`${username}:${password}`)}`,
        "x-openstack-ironic-api-version": "1.81",
        "content-type": "application/json",
      },
      body: JSON.stringify(body),
    });
  const value = { image_source: "http://127.0.0.1/images/mine.qcow2", image_checksum: "5a".repeat(32) };
  expect(call("PATCH", "", [{ op: "add", path: "/instance_info", value }]).status).toBe(200);
  expect(call("PUT", "/states/provision", { target: "active" }).status).toBe(202);
  await world.pass(day);
  expect(running(account)).toHaveLength(1);
  const done = watch(account);
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
});

test("a rebuild that the vendor refuses, and that is reverted, leaves the host serving", async () => {
  const host = { ...asNode, updatePolicy: "Replace" };
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { cluster: {}, host });
  const handle = simulator.handle.bind(simulator);
  simulator.handle = (request) =>
    request.url.endsWith("/rebuild")
      ? {
          status: 422,
          headers: { "content-type": "application/json" },
          body: JSON.stringify({ error: { code: "invalid_input", message: "no" } }),
        }
      : handle(request);
  const { uid } = world.cluster.node("web-1");
  world.writeHost(account, "web-1", host, { image: "second" });
  await run(world, 10 * minute);
  world.writeHost(account, "web-1", host);
  await run(world, hour);
  expect(world.condition("Host", "web-1").status).toBe("True");
  expect(world.cluster.node("web-1")).toMatchObject({ uid, ready: true, cordonedByUs: false });
});

test("a rebuilt system that has taken over the old Node keeps it", async () => {
  const host = { ...asNode, updatePolicy: "Replace" };
  const { world, account } = await fleet("hetznerCloud", 1, { cluster: {}, host });
  const { uid, bootID } = world.cluster.node("web-1");
  const { deleteNode } = world.cluster;
  const handle = account.simulator.handle.bind(account.simulator);
  account.simulator.handle = (request) => {
    if (request.url.endsWith("/rebuild"))
      world.cluster.deleteNode = async () => fail(fault("Transient", "delete", "no"));
    return handle(request);
  };
  world.writeHost(account, "web-1", host, { image: "second" });
  await world.commit();
  expect(await world.until(() => world.cluster.node("web-1").bootID !== bootID, hour)).toBe(true);
  world.cluster.deleteNode = deleteNode;
  await converge(world);
  expect(world.cluster.node("web-1")).toMatchObject({ uid, ready: true, cordonedByUs: false });
});

test("a request to replace is not refused for what failed before it", async () => {
  const { world, account } = await fleet("hetznerCloud", 1);
  editBlock(world, account, "web-1", { labels: { a: "b" } });
  const handle = account.simulator.handle.bind(account.simulator);
  const body = JSON.stringify({ error: { code: "invalid_input", message: "no" } });
  account.simulator.handle = (request) =>
    request.method === "PUT" ? { status: 422, headers: { "content-type": "application/json" }, body } : handle(request);
  await run(world, 10 * minute);
  expect(world.condition("Host", "web-1").reason).toBe("InvalidSpec");
  const done = watch(account);
  await world.request("Host", "web-1", "replace");
  await converge(world);
  expect(done("delete")).toHaveLength(1);
});

test("an adopt of another server, on a host that has one, says that it does nothing", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 1);
  const serverId = simulator.addStranger("by-hand", 9);
  world.edit("Host", "web-1", { adopt: { serverId } });
  await run(world, 30 * minute);
  const { status } = world.host("web-1");
  expect(
    status.serverId === serverId || JSON.stringify([status.conditions, status.record.history]).includes(serverId),
  ).toBe(true);
});

test.each(physicals)(
  "%s: a member that waits to be reinstalled in place is spared when the change is reverted",
  async (type) => {
    const { world, account, write, members } = await pooled(type, 1, { pool: { reuseHosts: true } });
    const hook = (value) => world.store.annotate(members()[0], { "hold.hostwright.dev/backup": value });
    const done = watch(account);
    await hook("");
    write({}, "second");
    await run(world, 5 * minute);
    expect(world.condition("Host", members()[0].metadata.name).reason).toBe("WaitingForHook");
    write();
    await run(world, minute);
    await hook(null);
    await converge(world);
    expect(done(...harmful)).toEqual([]);
  },
);
