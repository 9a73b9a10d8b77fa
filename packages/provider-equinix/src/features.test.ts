import { minute } from "@hostwright/core";
import { unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { setUp } from "../test/set-up.ts";

const ipxe = { operatingSystem: "custom_ipxe", ipxeScriptUrl: "https://boot.example/a.ipxe" };

describe("create", () => {
  test("a device shows its addresses and its providerID, and nothing secret", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host({ publicIPv6: false });
    web.bootData = { userData: "#cloud-config\npassword: hunter2-hunter2\n" };
    const server = await rig.provision(web);
    expect(server.providerID).toBe(`equinixmetal://${server.id}`);
    expect(server.addresses.map(({ type }) => type)).toEqual(["InternalIP", "ExternalIP"]);
    const { root_password: password, userdata } = simulator.show(server.id);
    expect(userdata).toContain("hunter2");
    expect(JSON.stringify(server)).not.toMatch(new RegExp(`hunter2|${password}`));
  });

  test("no stock is Capacity, and a device on a fallback shows no change", async () => {
    const { simulator, rig, host } = await setUp();
    simulator.setStock("c3.small.x86", "da", false);
    const web = host({ fallbacks: [{ plan: "m3.small.x86", metro: "sv" }] });
    expect(rig.provider.placements(web.block)).toEqual(["c3.small.x86 in da", "m3.small.x86 in sv"]);
    expect((await rig.create(web)).fault).toMatchObject({ class: "Capacity", status: 503 });
    await rig.create(web, { placement: 1 });
    const server = await rig.until(web);
    expect(server).toMatchObject({ location: "sv", details: { plan: "m3.small.x86" } });
    expect(rig.diff(web, server)).toEqual([]);
  });

  test("a reservation is used, waited for while it is wiped, and used again", async () => {
    const { simulator, rig, host } = await setUp();
    const reservation = simulator.addReservation();
    const web = host({ reservation });
    expect(unwrap(await rig.session.describe(await rig.provision(web)))).toEqual(web.block);
    await rig.destroy(web);
    expect((await rig.create(web)).fault.class).toBe("Transient");
    expect((await rig.create(host({ reservation: "next-available" }))).fault.class).toBe("Capacity");
    await rig.wait(15 * minute);
    expect((await rig.create(host({ reservation: "next-available" }))).server.details.reservation).toBe(reservation);
  });

  test("a reservation that is taken gives way to a fallback", async () => {
    const { simulator, rig, host } = await setUp();
    const reservation = simulator.addReservation();
    await rig.create(host({ reservation }, "other"));
    const web = host({ reservation, fallbacks: [{ reservation: "on-demand" }] });
    expect((await rig.create(web)).fault.class).toBe("Capacity");
    expect((await rig.create(web, { placement: 1 })).server.details.reservation).toBeUndefined();
  });

  test("a reserved device that fails stays, as failed", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host({ reservation: simulator.addReservation() });
    simulator.failNext("install", 1);
    await rig.create(web);
    expect((await rig.until(web, ({ state }) => state !== "building")).fault.class).toBe("OperationFailed");
    await rig.destroy(web);
    expect(simulator.servers()).toEqual([]);
  });

  test("SSH keys are the named ones, none, or by default all", async () => {
    const { simulator, rig, host } = await setUp();
    const [ops, ...twins] = ["ops", "twin", "twin"].map((label) => simulator.addSshKey(label));
    const user = "0b7e1a52-1111-4222-8333-444455556666";
    const installed = async (block) =>
      simulator.show((await rig.create(host(block))).server.id).ssh_keys.map(({ href }) => href.split("/").at(-1));
    expect(await installed({ sshKeys: ["ops", twins[0]] })).toEqual([ops, twins[0]]);
    expect(await installed({ sshUsers: [user] })).toEqual([user]);
    expect(await installed({ sshKeys: [] })).toEqual([]);
    expect(await installed({})).toEqual([ops, ...twins]);
    expect((await rig.create(host({ sshKeys: ["twin"] }))).fault.message).toMatch(/several SSH keys/);
    expect((await rig.session.verify(host({ sshKeys: ["opz"] }).subject)).fault.message).toMatch(/no SSH key "opz"/);
    expect(rig.faults.count(({ url }) => url.endsWith("/ssh-keys"))).toBe(1);
  });
});

describe("a running device", () => {
  test("is reinstalled with new user data and iPXE, and is never settled meanwhile", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    const { id } = await rig.provision(web);
    web.block = host(ipxe).block;
    web.bootData = { userData: "second" };
    await rig.act(web, (task) => rig.cloud.rebuild(task));
    expect(await rig.find(web)).toMatchObject({ status: "active", state: "busy" });
    await rig.until(web);
    expect(simulator.servers()).toMatchObject([{ id, image: "custom_ipxe", userData: "second", disks: "system" }]);
    expect(simulator.show(id).ipxe_script_url).toBe(ipxe.ipxeScriptUrl);
  });

  test("changes in place, keeps other people's tags, and loses only those that we set", async () => {
    const { simulator, rig, host, connect } = await setUp();
    const web = host({ ...ipxe, tags: ["web", "a=b"] });
    const { id } = await rig.provision(web);
    simulator.tagByHand(id, "team");
    web.block = host({
      ...ipxe,
      tags: ["db", "team"],
      alwaysPxe: true,
      description: "db",
      billingCycle: "monthly",
    }).block;
    const stale = await rig.until(web);
    simulator.tagByHand(id, "late");
    expect(rig.diff(web, (await rig.session.update(rig.serverTask(web, stale), rig.diff(web, stale))).server)).toEqual(
      [],
    );
    expect(simulator.show(id)).toMatchObject({ always_pxe: true, description: "db", billing_cycle: "monthly" });

    web.block = host(ipxe).block;
    await (await connect()).converge(web);
    await rig.act(web, (task) => rig.session.unmark(task));
    expect(simulator.show(id)).toMatchObject({ tags: ["team", "late"], description: "db" });
  });

  test("that is locked is reported, and is neither deleted, reinstalled nor unlocked", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    const stale = await rig.provision(web);
    simulator.lock(stale.id, true);
    const server = await rig.until(web);
    expect(server.protection).toBe("the device is locked");
    expect((await rig.cloud.rebuild(rig.serverTask(web, server))).fault.class).toBe("Conflict");
    for (const seen of [server, stale])
      expect((await rig.cloud.delete(rig.serverTask(web, seen))).fault.class).toBe("Conflict");
    expect(simulator.deeds.map(({ kind }) => kind)).toEqual(["create"]);
  });
});

test("a delete waits for provisioning to end, and a deleted device that is still listed is gone", async () => {
  const { simulator, rig, host } = await setUp();
  const web = host();
  const { server } = await rig.create(web);
  expect(await rig.cloud.delete(rig.serverTask(web, server))).toMatchObject({
    kind: "waiting",
    message: expect.stringContaining("provisioning"),
  });
  await rig.act(web, (task) => rig.cloud.delete(task));
  expect((await rig.find(web)).state).toBe("deleting");
  await rig.wait(minute);
  expect(simulator.show(server.id).state).toBe("deleted");
  expect([await rig.list(), await rig.read(server.id)]).toEqual([[], { kind: "gone" }]);
});

test("a listing costs one request for 100 devices and one to find the last page, and rate-limit headers reach the gate", async () => {
  const reports = [];
  const { simulator, rig } = await setUp({ gate: { admit: () => undefined, report: (left) => reports.push(left) } });
  for (let n = 0; n < 250; n++) simulator.addStranger(`web-${n}`);
  expect(await rig.list()).toHaveLength(250);
  expect([simulator.requests, reports]).toEqual([4, []]);
  rig.faults.inject({
    kind: "fail",
    status: 429,
    headers: { "x-ratelimit-limit": "500", "x-ratelimit-remaining": "0" },
  });
  await rig.session.list();
  expect(reports).toEqual([{ perHour: 500, remaining: 0 }]);
});

test.each([
  [{ operatingSystem: "custom_ipxe" }, ["operatingSystem"]],
  [{ ipxeScriptUrl: ipxe.ipxeScriptUrl }, ["ipxeScriptUrl"]],
  [{ ...ipxe, ipxeScriptUrl: "boot.example/a" }, ["ipxeScriptUrl"]],
  [{ tags: ["web", "hostwright.dev/host=x"] }, ["tags.1"]],
  [
    { reservation: "0b7e1a52-1111-4222-8333-444455556666", fallbacks: [{ metro: "sv" }, {}] },
    ["fallbacks.0", "fallbacks.1"],
  ],
])("%j has problems at %j", async (block, expected) => {
  const { rig, host } = await setUp();
  const problems = rig.provider.check(host(block).block, { installs: true, common: {} });
  expect(problems.map(({ path }) => path.join("."))).toEqual(expected);
});
