import { OpenStackSimulator, Rig, seededRandom, unwrap, VirtualClock } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { block, floatingOf } from "../test/contract.ts";
import { openstack } from "./index.ts";

const minute = 60_000;
const floating = { ...block, floatingIP: { network: "public" } };
const to = (method, part) => (request) => request.method === method && request.url.includes(part);

async function setUp() {
  const clock = new VirtualClock();
  const simulator = new OpenStackSimulator({ clock, random: seededRandom(2) });
  return { simulator, rig: await Rig.simulate(openstack(), simulator, { clock }) };
}

async function running(fields = block) {
  const { simulator, rig } = await setUp();
  const host = rig.host("web-1", fields);
  return { simulator, rig, host, server: await rig.provision(host) };
}

describe("observing", () => {
  test("a cell that is down makes the listing and the read unknown", async () => {
    const { simulator, rig, server } = await running();
    simulator.setCellDown(server.id, true);
    const fault = { class: "Transient", message: expect.stringContaining(`cell that holds server ${server.id}`) };
    expect(await rig.session.list()).toMatchObject({ fault });
    expect(await rig.session.read(server.id)).toMatchObject({ fault });
  });

  test("an older Nova is spoken to at its newest microversion, and one that is too old is refused", async () => {
    const { simulator, rig } = await setUp();
    simulator.configure({ newestMinor: 60 });
    await rig.provision(rig.host("web-1", block));
    expect(rig.faults.count(({ exchange }) => exchange.response.status === 406)).toBe(1);
    const typed = rig.host("web-1", { ...block, bootVolume: { sizeGiB: 10, type: "ssd" } });
    expect((await rig.session.verify(typed.subject)).fault.message).toMatch(/needs Nova's microversion 2.67/);
    simulator.configure({ newestMinor: 42 });
    expect((await rig.session.list()).fault.message).toMatch(/maximum is 2.42. Hostwright needs 2.47/);
  });

  test.each(["MIGRATING", "VERIFY_RESIZE", "SHELVED_OFFLOADED", "UNKNOWN"])(
    "%s is busy, with unknown power",
    async (status) => {
      const { simulator, rig, host, server } = await running();
      simulator.setStatus(server.id, status);
      expect(await rig.find(host)).toMatchObject({ state: "busy", status, power: "unknown" });
    },
  );

  test("Nova's /v2 in the catalog hides no lock, and a dropped microversion is reported", async () => {
    const { simulator, rig } = await setUp();
    simulator.configure({ legacyUrl: true });
    const host = rig.host("web-1", block);
    simulator.setLocked((await rig.provision(host)).id, true);
    expect((await rig.find(host)).setAside).toMatch(/locked/);
    const send = (request, pass) => pass({ ...request, url: request.url.replace("/v2.1/", "/v2/") });
    rig.faults.inject({ kind: "custom", send });
    expect((await rig.session.list()).fault.message).toMatch(/ignores the microversion/);
  });

  test("a quota that is hit after the create shows in the server's fault", async () => {
    const { simulator, rig } = await setUp();
    simulator.failNext("install", 1, "Quota exceeded for cores: Requested 4");
    const host = rig.host("web-1", block);
    await rig.create(host);
    const { fault } = await rig.until(host, ({ state }) => state === "failed");
    expect(fault).toMatchObject({ class: "Quota", message: "Quota exceeded for cores: Requested 4" });
  });

  test("a reason that the listing lacks is read by id, once for each server", async () => {
    const { rig } = await setUp();
    for (let n = 0; n < 25; n++) await rig.create(rig.host(`big-${n}`, { ...block, flavor: "huge" }));
    await rig.wait(minute);
    for (const _ of [1, 2])
      expect((await rig.list()).map(({ fault }) => fault.class)).toEqual(Array(25).fill("Capacity"));
    expect(rig.faults.count(({ url }) => /servers\/[-0-9a-f]{36}$/.test(url))).toBe(25);
  });

  test("servers are listed, and drift stays as it was, while Glance is down", async () => {
    const { simulator, rig, host } = await running();
    simulator.republishImage("first");
    await rig.wait(6 * minute);
    const drift = rig.diff(host, await rig.until(host));
    expect(drift).toMatchObject([{ field: "image", effect: "drift" }]);
    simulator.breakService("glance", 503);
    await rig.wait(6 * minute);
    const before = rig.faults.count(to("GET", "/image/"));
    for (const _ of [1, 2, 3]) expect(rig.diff(host, await rig.until(host))).toEqual(drift);
    expect(rig.faults.count(to("GET", "/image/"))).toBe(before + 1);
  });

  test("an adopted server with another image and flavor shows no change", async () => {
    const { simulator, rig } = await setUp();
    const host = rig.host("web-1", { ...block, image: "second", flavor: "large" });
    host.serverId = simulator.addStranger("web-1");
    expect(rig.diff(host, await rig.converge(host))).toEqual([]);
  });
});

describe("creating", () => {
  test("concurrent creates share each look-up", async () => {
    const { rig } = await setUp();
    await Promise.all(Array.from({ length: 50 }, (_, n) => rig.create(rig.host(`web-${n}`, block))));
    expect([rig.faults.count(to("POST", "/servers")), rig.faults.count()]).toEqual([50, 54]);
  });

  test("a network that was made a moment ago is found", async () => {
    const { simulator, rig } = await running();
    simulator.add("networks", "new");
    expect(await rig.create(rig.host("web-2", { ...block, networks: ["new"] }))).toMatchObject({ kind: "accepted" });
  });

  test("a fallback inherits what it leaves out", async () => {
    const { simulator, rig } = await setUp();
    const host = rig.host("web-1", {
      ...block,
      availabilityZone: "nova",
      fallbacks: [{ flavor: 2 }, { availabilityZone: "annex" }],
    });
    expect(openstack().placements(host.block)).toEqual(["small in nova", "2 in nova", "small in annex"]);
    simulator.sellOut("small", "nova");
    await rig.create(host, { placement: 2 });
    expect(await rig.until(host)).toMatchObject({ location: "annex", details: { flavor: "small" } });
  });

  test("user data past Nova's limit is refused before the call", async () => {
    const { rig } = await setUp();
    const host = rig.host("web-1", block);
    host.bootData = { userData: "é".repeat(24_575) };
    expect((await rig.create(host)).fault).toMatchObject({
      class: "InvalidSpec",
      message: expect.stringContaining("49150 bytes"),
    });
    expect(rig.faults.count(to("POST", "/servers"))).toBe(0);
  });

  test("a boot volume goes with its server, and the server's image is still known", async () => {
    const { simulator, rig, host, server } = await running({ ...block, bootVolume: { sizeGiB: 20, type: "ssd" } });
    const sent = JSON.parse(rig.faults.requests.find(to("POST", "/servers")).body).server;
    expect(sent.block_device_mapping_v2).toMatchObject([{ volume_size: 20, volume_type: "ssd", boot_index: 0 }]);
    expect(unwrap(await rig.session.describe(server)).image).toBe(sent.block_device_mapping_v2[0].uuid);
    await rig.destroy(host);
    expect(simulator.leftovers()).toEqual([]);
  });
});

describe("floating IPs", () => {
  test("an allocation whose reply is lost is not repeated", async () => {
    const { simulator, rig } = await setUp();
    rig.faults.inject({ kind: "lost" }, { when: to("POST", "/floatingips") });
    expect(simulator.floatingIps()).toEqual([]);
    const server = await rig.provision(rig.host("web-1", floating));
    expect([simulator.floatingIps(), rig.faults.count(to("POST", "/floatingips"))]).toEqual([floatingOf(server), 1]);
  });

  test("an address that was never swept is reused", async () => {
    const { simulator, rig, host, server } = await running(floating);
    simulator.vanish(server.id);
    expect(simulator.leftovers()).toHaveLength(1);
    expect(floatingOf(await rig.provision(host))).toEqual(floatingOf(server));
  });

  test("a soft-deleted server is gone, and its address is released", async () => {
    const { simulator, rig, host, server } = await running(floating);
    simulator.configure({ softDelete: true });
    await rig.destroy(host);
    expect(await rig.read(server.id)).toMatchObject({
      kind: "gone",
      fault: { message: expect.stringContaining("restore") },
    });
    expect(simulator.floatingIps()).toEqual([]);
  });

  test("an address that the Host asked for makes way for the next, and a person's does not", async () => {
    const { simulator, rig, host } = await running(floating);
    const [address, another] = [simulator.addFloatingIp(), simulator.addFloatingIp()];
    host.block = { ...block, floatingIP: { address } };
    expect(floatingOf(await rig.converge(host))).toEqual([address]);
    expect(simulator.floatingIps()).toEqual([address, another]);
    host.block = { ...block, floatingIP: { address: another } };
    expect(floatingOf(await rig.converge(host))).toEqual([another]);
    await rig.act(host, (task) => rig.session.unmark(task));
    host.block = { ...block, floatingIP: { address } };
    await expect(rig.converge(host)).rejects.toThrow(/Conflict.*detach it first/);
  });

  test.each(["allocated", "named"])("an %s address comes off though its attaching was cut short", async (how) => {
    const { simulator, rig, host } = await running(block);
    const wish = how === "named" ? { address: simulator.addFloatingIp() } : floating.floatingIP;
    host.block = { ...block, floatingIP: wish };
    rig.faults.inject({ kind: "lost" }, { when: ({ method, url }) => method !== "GET" && /floatingips/.test(url) });
    await rig.act(host, (task) => rig.cloud.update(task, rig.diff(host, task.server)));
    await rig.wait(minute);
    expect(floatingOf(await rig.until(host))).toHaveLength(1);
    host.block = block;
    expect(floatingOf(await rig.converge(host))).toEqual([]);
    expect(simulator.floatingIps()).toHaveLength(how === "named" ? 1 : 0);
  });

  test("no address is attached while Nova is too busy to take the note", async () => {
    const { simulator, rig, host } = await running(block);
    host.block = floating;
    const message = "Cannot 'update metadata' instance 1 while it is in task_state image_uploading";
    const body = JSON.stringify({ conflictingRequest: { code: 409, message } });
    rig.faults.inject({ kind: "fail", status: 409, body }, { when: ({ url }) => url.endsWith("/metadata"), times: 2 });
    const server = await rig.until(host);
    const outcome = await rig.cloud.update(rig.serverTask(host, server), rig.diff(host, server));
    expect([outcome.kind, simulator.floatingIps()]).toEqual(["waiting", []]);
    expect(floatingOf(await rig.converge(host))).toHaveLength(1);
  });

  test("an address that was attached without a note stays when its Host asks for none", async () => {
    const { rig, host, server } = await running(floating);
    const older = { ...server, details: { ...server.details, floatingAddress: undefined } };
    expect(rig.diff(host, older)).toMatchObject([{ field: "floatingIP", effect: "inPlace" }]);
    expect(rig.diff(rig.host("web-1", block), older)).toEqual([]);
  });

  test("where addresses may not be deleted, they are detached and then used again by any host", async () => {
    const { simulator, rig, host, server } = await running(floating);
    simulator.configure({ keepsFloatingIps: true });
    await expect(rig.destroy(host)).rejects.toThrow(/release floating IP.*policy/);
    const second = rig.host("web-2", floating);
    expect(floatingOf(await rig.provision(second))).toEqual(floatingOf(server));
    second.block = block;
    expect(floatingOf(await rig.converge(second))).toEqual([]);
    expect(simulator.floatingIps()).toHaveLength(1);
  });

  test("an allocated address that the Host has since named outlives the server and every sweep", async () => {
    const { simulator, rig, host, server } = await running(floating);
    host.block = { ...block, floatingIP: { address: floatingOf(server)[0] } };
    await rig.act(host, (task) => rig.cloud.delete(task));
    await rig.wait(minute);
    await rig.list();
    await rig.cloud.sweep(rig.task(rig.host("web-2", block)));
    expect(simulator.floatingIps()).toEqual(floatingOf(server));
  });

  test("a server that is let go keeps its address for good", async () => {
    const { simulator, rig, host, server } = await running(floating);
    await rig.act(host, (task) => rig.session.unmark(task));
    simulator.vanish(server.id);
    await rig.cloud.sweep(rig.task(host));
    expect(simulator.floatingIps()).toEqual(floatingOf(server));
  });

  test("a full quota is Quota", async () => {
    const { simulator, rig } = await setUp();
    simulator.setQuota({ floatingIps: 0 });
    await expect(rig.provision(rig.host("web-1", floating))).rejects.toThrow(/^Quota: allocate floating IP/);
  });

  test("a sweep that cannot look fails, unless the cloud has no floating IPs and the host wants none", async () => {
    const { simulator, rig } = await setUp();
    const sweep = async (fields) => (await rig.cloud.sweep(rig.task(rig.host("web-1", fields)))).kind;
    simulator.breakService("neutron", 503);
    expect(await sweep(block)).toBe("failed");
    const body = JSON.stringify({
      NeutronError: { type: "HTTPNotFound", message: "The resource could not be found." },
    });
    rig.faults.inject({ kind: "fail", status: 404, body }, { times: 2 });
    expect([await sweep(block), await sweep(floating)]).toEqual(["accepted", "failed"]);
  });
});

describe("before a replacement", () => {
  test("the quota counts what the delete frees", async () => {
    const { simulator, rig, server } = await running();
    const faultFor = async (flavor) =>
      (await rig.session.verify(rig.host("web-1", { ...block, flavor }).subject, { server, by: "delete" })).fault;
    simulator.setQuota({ instances: 1, cores: 1 });
    expect(await faultFor("small")).toBeUndefined();
    expect(await faultFor("large")).toMatchObject({ class: "Quota", message: expect.stringMatching(/2 of 1 cores/) });
  });

  test("names and ids are aliases, but an image's only for the build that the server has", async () => {
    const { simulator, rig, server } = await running();
    const { imageId } = server.details;
    const newer = simulator.republishImage("first");
    await rig.wait(6 * minute);
    const aliases = async (fields) =>
      unwrap(await rig.session.aliases(rig.serverTask(rig.host("web-1", { ...block, ...fields }), server)));
    expect(await aliases({ flavor: 1, image: imageId })).toMatchObject({
      flavor: { 1: "small" },
      image: { [imageId]: "first", first: imageId },
      networks: { private: expect.stringMatching(/^[-0-9a-f]{36}$/) },
    });
    expect((await aliases({ image: newer })).image).not.toHaveProperty(newer);
  });

  test("the default of configDrive and a flavor's quotes change nothing", () => {
    const { canonical } = openstack();
    expect(canonical({ ...block, flavor: 1, configDrive: false })).toEqual(canonical({ ...block, flavor: "1" }));
  });
});

test("metadata that the Host drops is removed, and other people's stays", async () => {
  const { simulator, rig } = await setUp();
  const many = Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`key-${n}`, "x"]));
  const host = rig.host("web-1", { ...block, metadata: many });
  host.serverId = simulator.addStranger("web-1");
  expect((await rig.converge(host)).details.metadata).toEqual({ owner: "somebody else", ...many });
  host.block = block;
  expect((await rig.converge(host)).details.metadata).toEqual({ owner: "somebody else" });
});

test("a load balancer's security group is left on the server", async () => {
  const { simulator, rig } = await setUp();
  for (const name of ["lb-sg-123", "web"]) simulator.add("securityGroups", name);
  const host = rig.host("web-1", { ...block, securityGroups: ["default", "lb-sg-123"] });
  await rig.provision(host);
  host.block = { ...block, securityGroups: ["web"] };
  expect((await rig.converge(host)).details.securityGroups.map(({ name }) => name)).toEqual(["lb-sg-123", "web"]);
});

test.each([
  [{ metadata: { "a/b": "c" } }, ["metadata", "a/b"]],
  [{ metadata: { "Hostwright:fleet": "c" } }, ["metadata", "Hostwright:fleet"]],
  [{ floatingIP: {} }, ["floatingIP"]],
  [{ floatingIP: { network: "public", address: "203.0.113.1" } }, ["floatingIP"]],
  [{ floatingIP: { address: "public" } }, ["floatingIP"]],
  [{ ...floating, networks: [] }, ["floatingIP"]],
  [{ securityGroups: ["web"], networks: [] }, ["securityGroups"]],
  [{ fallbacks: [{}] }, ["fallbacks", 0]],
])("check refuses %j", (fields, path) => {
  expect(openstack().check({ ...block, ...fields }, { common: {} })).toMatchObject([{ path }]);
});
