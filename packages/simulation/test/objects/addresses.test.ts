import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { run } from "../destruction/support.ts";
import { converge, loseState, names, running, types, usable } from "../system/support.ts";
import { project } from "./support.ts";

const userData = {
  inline:
    "#!/bin/sh\nip @@hostwright.address.storage@@/@@hostwright.prefix.storage@@ via @@hostwright.gateway.storage@@\n",
};
const drawing = { addressPools: ["storage"], userData };

function site(type, ranges = ["10.20.0.0/29"], options = {}) {
  const world = new World(options);
  const account = world.addAccount(type);
  const pool = (spec) =>
    world.write("HostAddressPool", "storage", { ranges, prefix: 29, gateway: "10.20.0.1", ...spec });
  pool();
  const add = (name, spec = {}, image = "first", at = account) =>
    world.writeHost(at, name, { ...usable(at), ...drawing, ...spec }, { image });
  /** What the systems were really given. */
  const given = () =>
    [...world.accounts.values()]
      .flatMap(running)
      .flatMap(({ userData }) => /ip (\S+)\//.exec(userData ?? "")?.[1] ?? [])
      .sort();
  return { world, account, pool, add, given };
}

describe.each(types)("at %s", (type) => {
  test("a host keeps its address through a reinstall and lost state, and it is given to no other", async () => {
    const { world, account, add, given } = site(type);
    for (const name of ["db-b", "db-c"]) add(name, { updatePolicy: "Replace" });
    await converge(world, 12 * hour);
    expect(running(account)[0].userData).toMatch(/ip 10\.20\.0\.[23]\/29 via 10\.20\.0\.1/);
    expect(world.host("db-c").status.addresses).toContainEqual({ type: "InternalIP", address: "10.20.0.3" });

    await world.pass(20 * minute);
    await loseState(world);
    add("db-a");
    add("db-c", { updatePolicy: "Replace" }, "second");
    await converge(world, 12 * hour);
    expect(given()).toEqual(["10.20.0.2", "10.20.0.3", "10.20.0.4"]);
    expect(world.host("db-c").status.addresses).toContainEqual({ type: "InternalIP", address: "10.20.0.3" });
  });

  test("an exhausted pool is a wait that says so, until a server gives an address back", async () => {
    const { world, add, given } = site(type, ["10.20.0.2-10.20.0.3"]);
    for (const name of names(3)) add(name);
    expect(await world.sync(12 * hour)).toBe("blocked");
    expect(world.condition("Host", "web-3").message).toMatch(/HostAddressPool storage.*All of its 2 addresses/);
    add("web-1", { state: "Absent" });
    await converge(world, 12 * hour);
    expect(given()).toEqual(["10.20.0.2", "10.20.0.3"]);
  });

  test("a server that outlives its Host keeps its address", async () => {
    const { world, add, given } = site(type);
    add("old");
    await converge(world, 12 * hour);
    world.erase("Host", "old");
    await run(world, hour);
    // Robot lists no marks, so there only the state knows of a server without a Host.
    if (type !== "hetznerRobot") await loseState(world);
    add("new");
    await run(world, 3 * hour);
    expect(given()).toEqual(["10.20.0.2", "10.20.0.3"]);
  });
});

test("an address that the inventory names by hand, the gateway and the subnet's own are never given", async () => {
  const { world, account, add, given } = site("hetznerCloud");
  world.writeHost(account, "a", { addresses: ["10.20.0.2"] });
  world.writeHost(account, "b", { vars: { storage: "10.20.0.3/29" } });
  world.writeHost(account, "c", { userData: { inline: "#!/bin/sh\nip addr add 10.20.0.5/29 dev eth1\n" } });
  for (const name of names(3)) add(name);
  expect([await world.sync(), given()]).toEqual(["blocked", ["10.20.0.4", "10.20.0.6"]]);
});

test("IPv6 addresses come from a range that is too large to list", async () => {
  const { world, pool, add, given } = site("openstack");
  pool({ ranges: ["2001:db8:5::/48"], prefix: 48, gateway: "2001:DB8:5::1" });
  add("a");
  await converge(world);
  await world.pass(2 * minute);
  await loseState(world);
  add("0");
  await converge(world);
  expect(given()).toEqual(["2001:db8:5::2", "2001:db8:5::3"]);
});

test("a roll reuses what its old members give back, and nothing is written at rest", async () => {
  const { world, account, given } = site("hetznerCloud", ["10.20.0.2-10.20.0.5"]);
  for (const image of ["first", "second"]) {
    world.writePool(account, "web", { replicas: 3 }, { image, template: drawing });
    await converge(world);
  }
  expect(new Set(given()).size).toBe(3);
  await world.pass(10 * minute);
  const stored = JSON.stringify(world.store.snapshot());
  await world.pass(hour);
  expect([
    JSON.stringify(world.store.snapshot()),
    world.store.get("HostAddressPool", "storage").status.allocated,
  ]).toEqual([stored, 3]);
});

test("a replacement that would get no address destroys nothing", async () => {
  const { world, account, add } = site("hetznerCloud", ["10.20.0.2"]);
  add("a");
  world.writeHost(account, "b", { updatePolicy: "Replace" });
  await converge(world);
  const before = running(account);
  add("b", { updatePolicy: "Replace" });
  expect([await world.sync(), running(account)]).toEqual(["blocked", before]);
});

test("nothing is given while an account that may hold an address cannot be listed", async () => {
  const { world, add, given } = site("hetznerCloud");
  const other = world.addAccount("openstack");
  add("old", {}, "first", other);
  await converge(world);
  await world.pass(2 * minute);
  world.erase("Host", "old");
  await loseState(world);
  world.secrets.set(other.name, {});
  add("new");
  expect([await world.sync(), given()]).toEqual(["blocked", ["10.20.0.2"]]);
  world.secrets.set(other.name, other.simulator.secret(other.origin));
  await converge(world);
  expect(given()).toEqual(["10.20.0.2", "10.20.0.3"]);
});

test("two managers that each lead one provider give no address twice, also from an old backup", async () => {
  const { world, account, add, given } = site("hetznerCloud", ["10.20.0.2-10.20.0.6", "10.20.0.9-10.20.0.14"], {
    atomicApply: false,
  });
  const other = world.addAccount("openstack");
  const startBoth = async () => {
    await world.commit();
    for (const lease of [account.name, other.name])
      await world.start(false, 0, (name) => name === "inventory" || name.endsWith(lease));
    await world.pass(20 * minute);
  };
  await startBoth();
  const backup = world.store.snapshot();
  for (const name of names(3, "nova")) add(name, {}, "first", other);
  for (const name of names(3)) add(name);
  await world.commit();
  await world.pass(20 * minute);
  await loseState(world, backup);
  for (const name of names(3, "a")) add(name);
  await startBoth();
  expect([given().length, new Set(given()).size]).toEqual([9, 9]);
  expect(
    world.processes
      .filter(({ state }) => state === "running")
      .map(({ engine }) => engine.overview.accounts().filter(({ leads }) => leads).length),
  ).toEqual([1, 1]);
});

test("a Host that moves to another provider does not get the address of the server that it left running", async () => {
  const { world, add, given } = site("hetznerCloud");
  const other = world.addAccount("openstack");
  add("db");
  await converge(world);
  world.erase("Host", "db");
  await converge(world);
  add("db", {}, "first", other);
  await converge(world);
  expect(given()).toEqual(["10.20.0.2", "10.20.0.3"]);
});

test("another fleet's server keeps its address from a Host of the same name", async () => {
  const { world, account, add, given } = site("hetznerCloud");
  add("db", { hostname: "db-prod" });
  await converge(world);
  await loseState(world);
  world.edit("HostProvider", account.name, { fleet: "staging" });
  add("db", { hostname: "db-staging" });
  await converge(world);
  expect(given()).toEqual(["10.20.0.2", "10.20.0.3"]);
});

test.each(types)("at %s, a host keeps through a reinstall an address that its clients name", async (type) => {
  const { world, account, add, given } = site(type);
  add("db");
  await converge(world, 12 * hour);
  world.writeHost(account, "app", { state: "Absent", vars: { database: "10.20.0.2" } });
  await converge(world);
  await world.request("Host", "db", "replace");
  await run(world, 3 * hour);
  expect([world.condition("Host", "db").status, given()]).toEqual(["True", ["10.20.0.2"]]);
});

test.each(types)("at %s, a reinstall without the pool gives the address back", async (type) => {
  const { world, account, add, given } = site(type, ["10.20.0.2"]);
  add("a");
  await converge(world, 12 * hour);
  world.writeHost(account, "a", { ...usable(account), updatePolicy: "Replace" });
  add("b");
  await run(world, 3 * hour);
  expect([world.condition("Host", "b").status, given()]).toEqual(["True", ["10.20.0.2"]]);
  expect(world.host("a").status.addresses ?? []).not.toContainEqual({ type: "InternalIP", address: "10.20.0.2" });
});

test.each(types)("at %s, a reinstall after the pool has moved takes an address of the new range", async (type) => {
  const { world, pool, add, given } = site(type);
  add("a", { updatePolicy: "Replace" });
  await converge(world, 12 * hour);
  pool({ ranges: ["10.30.0.0/29"], gateway: "10.30.0.1" });
  await converge(world);
  add("a", { updatePolicy: "Replace" }, "second");
  await converge(world, 12 * hour);
  expect(given()).toEqual(["10.30.0.2"]);
  await world.pass(5 * minute);
  expect(world.store.get("HostAddressPool", "storage").status.allocated).toBe(1);
});

test("an address that a Host names by hand is not given to one that is applied a moment earlier", async () => {
  const { world, account, add, given } = site("hetznerCloud", undefined, { atomicApply: false });
  await converge(world);
  await world.pass(hour);
  add("a");
  await run(world, 3 * second);
  world.writeHost(account, "b", { addresses: ["10.20.0.2"] });
  await converge(world);
  expect(given()).toEqual(["10.20.0.3"]);
});

test("an address among a kernel's arguments, and another pool's gateway, are never given", async () => {
  const { world, account, add, given } = site("hetznerCloud");
  world.write("HostAddressPool", "other", { ranges: ["10.20.0.200"], prefix: 24, gateway: "10.20.0.4" });
  world.writeHost(account, "a", { vars: { arguments: "ip=10.20.0.2::10.20.0.3:255.255.255.0" } });
  add("b");
  await converge(world);
  expect(given()).toEqual(["10.20.0.5"]);
});

test("a backup's address is not used before all accounts have shown that it is still free", async () => {
  const { world, add, given } = site("hetznerCloud");
  const other = world.addAccount("openstack");
  add("a", { paused: true });
  await world.sync();
  const backup = world.store.snapshot();
  world.erase("Host", "a");
  await run(world, 10 * minute);
  add("b", {}, "first", other);
  await converge(world);
  await world.pass(2 * minute);
  await loseState(world, backup);
  world.secrets.set(other.name, {});
  add("a");
  await run(world, 10 * minute);
  world.secrets.set(other.name, other.simulator.secret(other.origin));
  await converge(world);
  expect(given()).toEqual(["10.20.0.2", "10.20.0.3"]);
});

test.each(["hetznerCloud", "ironic"])("at %s, one commit removes a pool and all that draw on it", async (type) => {
  const { world, account, add } = site(type);
  add("db", { deletionPolicy: "Delete" });
  if (type === "ironic") world.writeHost(account, "metal", { state: "Available", ...usable(account) });
  world.writePool(account, "web", { replicas: 1, deletionPolicy: "Delete" }, { template: drawing });
  await converge(world, 12 * hour);
  expect(running(account)).toHaveLength(2);
  world.erase("Host", "db");
  world.erase("HostPool", "web");
  world.erase("HostAddressPool", "storage");
  await converge(world, 12 * hour);
  expect(running(account)).toEqual([]);
});

test("a member that gets its address after its pool was removed gets no server", async () => {
  const { world, account } = site("hetznerCloud", undefined, { atomicApply: false });
  world.writePool(account, "workers", { replicas: 1, deletionPolicy: "Delete" }, { template: drawing });
  await world.commit();
  await world.until(() => world.hosts().length > 0);
  world.erase("HostPool", "workers");
  await converge(world);
  expect([account.simulator.deeds, world.hosts()]).toEqual([[], []]);
});

test("a Host that turns Absent while its create is unanswered keeps its address until the server is gone", async () => {
  const { world, account, add, given } = site("hetznerCloud", ["10.20.0.2-10.20.0.2"]);
  account.simulator.lagListings(40 * second);
  const isCreate = ({ method, url }) => method === "POST" && url.endsWith("/servers");
  world.network.inject({ kind: "lost" }, { when: isCreate });
  add("a");
  for (let step = 0; step < 60 && !world.network.requests.some(isCreate); step++) await run(world, second);
  expect(account.simulator.servers()).toHaveLength(1);
  add("a", { state: "Absent" });
  add("b");
  for (let step = 0; step < 240; step++) {
    await run(world, second);
    expect(account.simulator.servers().length).toBeLessThan(2);
  }
  await converge(world);
  expect(given()).toEqual(["10.20.0.2"]);
});

test("a load balancer's private address is never given", async () => {
  const { world, account, network, balancer, status } = project("hetznerCloud");
  network();
  balancer();
  await converge(world);
  const taken = status("HostLoadBalancer", "api").addresses.at(-1).address;
  world.write("HostAddressPool", "inner", { ranges: [`${taken}-10.7.0.200`], prefix: 24 });
  world.writeHost(account, "a", { addressPools: ["inner"] });
  await converge(world);
  const { addresses } = world.host("a").status;
  expect(addresses.filter(({ address }) => address.startsWith("10.7.0."))).toHaveLength(1);
  expect(addresses.map(({ address }) => address)).not.toContain(taken);
});
