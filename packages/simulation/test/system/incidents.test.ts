// Each test restates a public report from people who manage machines from a desired state.
import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import {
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

const isCreate = ({ method, url }) => method === "POST" && /(servers|devices)$/.test(new URL(url).pathname);
const isDelete = ({ method }) => method === "DELETE";
const json = (status, body) => ({
  kind: "fail",
  status,
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});
const ready = (world, name = "web-1") => world.condition("Host", name);
const idOf = (world, name = "web-1") => world.host(name).status.serverId;

function fresh(type, hosts = {}, provider = {}) {
  const world = new World();
  const account = world.addAccount(type, provider);
  for (const [name, spec] of Object.entries(hosts)) world.writeHost(account, name, { ...usable(account), ...spec });
  return { world, account, simulator: account.simulator };
}

describe("state and intent", () => {
  test("servers with no record are reported as orphans, and none is deleted", async () => {
    const { world, account } = await pooled("hetznerCloud", 3, { pool: { deletionPolicy: "Delete" } });
    await loseState(world);
    world.erase("HostPool", "workers");
    await converge(world);
    await world.pass(hour);
    expect([running(account).length, world.store.get("HostProvider", account.name).status.orphanCount]).toEqual([3, 3]);
  });

  test("nodes that all look unhealthy at once are not repaired, and a pool that did not opt in never is", async () => {
    for (const [pool, unwell] of [
      [{ repair: { after: "1m", maxUnhealthy: 9 } }, 3],
      [{}, 1],
    ]) {
      const { world, account, members } = await pooled("hetznerCloud", 3, { pool });
      for (const { status } of members().slice(0, unwell)) world.kubelets.unwell.add(status.hostname);
      await world.pass(hour);
      expect(deeds(account, "reset", "delete")).toEqual([]);
    }
  });

  test("a manager that dies after every accepted create still makes three servers for three hosts", async () => {
    const { world, account, simulator } = fresh("equinix", { a: {}, b: {}, c: {} });
    simulator.lagListings(50 * second);
    world.mishapAt = ({ request }) => (request && isCreate(request) ? "crash after" : undefined);
    await converge(world);
    expect([deeds(account, "create").length, world.processes.length > 1]).toEqual([3, true]);
  });

  test("a replacement that listings do not show yet is not made again", async () => {
    const { world, account, simulator } = await fleet("openstack", 1, { host: { onVanished: "Recreate" } });
    simulator.lagListings(55 * second);
    simulator.vanish(idOf(world));
    await world.pass(hour);
    expect([deeds(account, "create").length, ready(world).status]).toEqual([2, "True"]);
  });

  test("a claim whose write seems to have failed does not lead to a second host", async () => {
    const { world, account, write, members } = await pooled("ironic", 0, { spare: 3, nodes: false });
    let writes = 0;
    world.mishapAt = ({ kind }) =>
      kind === "store" && writes++ < 6 ? ["lose reply", "answer stale"][writes % 2] : undefined;
    write({ replicas: 1 });
    await converge(world);
    expect([members().length, deeds(account, "install").length]).toEqual([1, 1]);
  });

  test("a delete is sent once, and a stray 404 does not end it while the server runs", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, { host: { deletionPolicy: "Delete" } });
    world.network.inject(json(404, { error: { code: "not_found", message: "not found" } }), {
      when: ({ url }) => /servers\/\d+$/.test(url),
      times: 2,
    });
    world.erase("Host", "web-1");
    await world.commit();
    await world.until(() => !world.host("web-1"));
    expect([account.simulator.servers(), world.network.count(isDelete)]).toEqual([[], 1]);
  });

  test("the Node of a successor with the same name is not deleted with its predecessor", async () => {
    const { world, simulator } = await fleet("hetznerCloud", 1, { cluster: {}, host: asNode });
    simulator.vanish(idOf(world));
    await world.pass(5 * minute);
    const { uid } = world.cluster.addNode("web-1", { providerID: "hcloud://1" });
    world.edit("Host", "web-1", { state: "Absent" });
    await converge(world);
    expect(world.cluster.node("web-1").uid).toBe(uid);
  });

  test("after a restore, bindings come from the marks and nothing is written at the provider", async () => {
    const { world, account, write } = await pooled("openstack", 1);
    const backup = world.store.snapshot();
    write({ replicas: 3 });
    await converge(world);
    const done = account.simulator.deeds.length;
    await loseState(world, backup);
    await converge(world);
    expect([account.simulator.deeds.length, running(account).length]).toEqual([done, 3]);
  });
});

describe("the source", () => {
  test("a branch with no hosts keeps the servers, and holds those that said Delete", async () => {
    const { world, account } = await fleet("hetznerCloud", 6);
    for (const name of names(4)) world.edit("Host", name, { deletionPolicy: "Delete" });
    await converge(world);
    eraseHosts(world);
    expect(await world.sync()).toBe("blocked");
    expect([running(account).length, world.hosts().map(({ status }) => status.hold.reason)]).toEqual([
      6,
      Array(4).fill("MassChange"),
    ]);
  });

  test("a rename only marks anew, even where the old name said Delete and is pruned later", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, {
      host: { deletionPolicy: "Delete" },
      atomicApply: false,
    });
    world.write("Host", "front", { ...world.inventory.get("Host/web-1").spec, previousName: "web-1" });
    await world.sync(minute);
    world.erase("Host", "web-1");
    await converge(world);
    expect([running(account).map(({ mark }) => mark.host), deeds(account, "create", "delete").length]).toEqual([
      ["front"],
      1,
    ]);
  });

  test("the policy that counts for a removed entry is the last one applied", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, { host: { deletionPolicy: "Delete" } });
    await world.stop();
    world.edit("Host", "web-1", { deletionPolicy: "Retain" });
    await world.commit();
    world.erase("Host", "web-1");
    await converge(world);
    expect([running(account).length, world.host("web-1")]).toEqual([1, undefined]);
  });

  test("a copied mark is not ownership: the recorded id and the mark have to agree", async () => {
    const { world, account, simulator } = await fleet("openstack");
    simulator.duplicate(idOf(world));
    await world.pass(2 * minute);
    world.edit("Host", "web-1", { state: "Absent" });
    expect(await world.sync()).toBe("blocked");
    expect(deeds(account, "delete")).toEqual([]);
  });
});

describe("clusters", () => {
  test.each([
    ["a drain that a disruption budget refuses", "pods", "pod db/pg-0 is held by the budget db/pg"],
    ["a volume that is still attached", "volumes", "volume pv-7 is still attached"],
  ])("%s is named at its deadline, and the server stays", async (_what, kind, message) => {
    const { world, account } = await fleet("hetznerCloud", 1, { cluster: {}, host: asNode });
    world.cluster.block("web-1", kind, message);
    world.edit("Host", "web-1", { state: "Absent" });
    await world.sync(hour);
    expect([ready(world).reason, ready(world).message.includes(message.slice(1)), running(account).length]).toEqual([
      "DrainOverdue",
      true,
      1,
    ]);
  });

  test("nothing is destroyed on a view of the store that may be old", async () => {
    const { world, account } = await fleet("hetznerCloud");
    world.store.current = false;
    world.edit("Host", "web-1", { state: "Absent" });
    await world.sync(2 * minute);
    expect(running(account)).toHaveLength(1);
    world.store.current = true;
    await converge(world);
    expect(running(account)).toEqual([]);
  });

  test("a join token is issued late, outlives the deadline of a slow server, and is revoked after the join", async () => {
    const { world, account } = fresh("ironic", { "web-1": { ...asNode, provisioningTimeout: "3h" } });
    world.addCluster();
    await world.commit();
    await world.until(() => world.cluster.tokens.size > 0);
    expect(deeds(account, "wipe")).toHaveLength(1);
    expect([...world.cluster.tokens.values()][0].expiresAt).toBeGreaterThan(world.clock.now() + 3 * hour);
    await converge(world);
    expect(world.cluster.tokens.size).toBe(0);
  });

  test("a teardown whose BMC secret is gone says so, and the host can be forgotten untouched", async () => {
    const { world, account } = fresh("ironic", {
      "web-1": { deletionPolicy: "Delete", ironic: { bmcSecretRef: { name: "bmc" } } },
    });
    world.secrets.set("bmc", { address: "ipmi://127.0.0.1", username: "admin", password: "hunter22" });
    await converge(world);
    world.secrets.set("bmc", undefined);
    world.erase("Host", "web-1");
    expect(await world.sync()).toBe("blocked");
    expect(ready(world).message).toMatch(/"bmc" is missing.*hostwright forget/);
    await world.request("Host", "web-1", "forget", "keep");
    await converge(world);
    expect([world.host("web-1"), running(account).length]).toEqual([undefined, 1]);
  });
});

describe("Equinix", () => {
  test("a burst of 403s marks nothing as failed or gone, and passes without help", async () => {
    const { world, account } = await fleet("equinix", 2, { host: { onVanished: "Recreate" } });
    world.network.inject(json(403, { errors: ["You are not authorized"] }), { times: 5 });
    await world.pass(hour);
    expect([ready(world).status, deeds(account, "create").length]).toEqual(["True", 2]);
  });

  test("two managers at once make one device for a host", async () => {
    const { world, account } = fresh("equinix", { "web-1": {} });
    await Promise.all([world.start(), world.start()]);
    await converge(world);
    expect(deeds(account, "create")).toHaveLength(1);
  });

  test("provisioning that outlasts its deadline is reported, and the device is kept", async () => {
    const { world, account } = fresh("equinix", { "web-1": { provisioningTimeout: "30s" } });
    await world.sync(90 * second);
    expect(world.condition("Host", "web-1", "Stalled").message).toContain("has lasted over 30s");
    await converge(world);
    expect(deeds(account, "create", "delete")).toHaveLength(1);
  });

  test("a delete ends when our device is gone, whoever has its reservation by then", async () => {
    const { world, account, simulator } = fresh("equinix");
    const reservation = simulator.addReservation();
    world.writeHost(account, "web-1", { deletionPolicy: "Delete", equinix: { reservation } });
    await converge(world);
    world.erase("Host", "web-1");
    world.writeHost(account, "web-2", { equinix: { reservation: "next-available" } });
    await converge(world, 6 * hour);
    expect([world.host("web-1"), running(account).map(({ name }) => name)]).toEqual([undefined, ["web-2"]]);
  });
});

describe("Hetzner Cloud", () => {
  test("a location with no stock is asked rarely, and holds up neither other hosts nor those with a fallback", async () => {
    const closed = Object.fromEntries(names(30).map((name) => [name, {}]));
    const { world, account, simulator } = fresh("hetznerCloud", {
      ...closed,
      other: { hetznerCloud: { location: "nbg1" } },
      spare: { hetznerCloud: { fallbacks: [{ location: "hel1" }] } },
    });
    const { serverType, location } = simulator.hostBlock(1);
    simulator.setStock(serverType, location, false);
    await world.sync(hour);
    expect([
      running(account)
        .map(({ name }) => name)
        .sort(),
      ready(world).reason,
    ]).toEqual([["other", "spare"], "Capacity"]);
    expect(world.network.count(isCreate)).toBeLessThan(70);
    simulator.setStock(serverType, location, true);
    await converge(world);
  });

  test("a spent budget is climbed out of, with a reserve left and no 429 of our own making", async () => {
    const { world, simulator } = fresh("hetznerCloud", Object.fromEntries(names(200).map((name) => [name, {}])));
    simulator.spendRequests(3300);
    await converge(world);
    const remaining = world.network.requests.map(({ exchange }) =>
      Number(exchange.response.headers["ratelimit-remaining"]),
    );
    expect(Math.min(...remaining)).toBeGreaterThan(290);
  });

  test("edited user data is drift, and the server is rebuilt only on request", async () => {
    const { world, account } = await fleet("hetznerCloud", 1, { host: { userData: { inline: "#cloud-config\n" } } });
    world.edit("Host", "web-1", { userData: { inline: "#cloud-config\npackages: [vim]\n" } });
    await converge(world);
    expect([world.condition("Host", "web-1", "Drifted").message, destructions(account)]).toEqual([
      expect.stringContaining("userData"),
      [],
    ]);
    await world.request("Host", "web-1", "replace");
    await converge(world);
    expect(running(account)[0].userData).toContain("vim");
  });
});

describe("Hetzner Robot", () => {
  test("an install stops before any write if another disk holds a system that could boot", async () => {
    const { world, account, simulator } = fresh("hetznerRobot");
    const [target, other] = simulator.machine(world.machineOf("web-1")).disks;
    other.bootable = true;
    world.writeHost(account, "web-1", { ...usable(account), hetznerRobot: { rootDevices: [{ wwn: target.wwn }] } });
    await world.sync(hour);
    expect([ready(world).message, deeds(account, "install")]).toEqual([expect.stringContaining(other.wwn), []]);
  });

  test("a wrong password is tried once in ten minutes, however many hosts have work and across restarts", async () => {
    const { world, account, simulator } = await fleet("hetznerRobot", 8, { provider: { maxDestroy: 8 } });
    simulator.revoke();
    for (const name of names(8)) world.edit("Host", name, { state: "Absent" });
    await world.sync(3 * minute);
    for (const _restart of [1, 2, 3]) {
      world.manager.kill();
      await world.until(() => false, minute);
    }
    expect(simulator.failedLogins).toBe(1);
    world.secrets.set(account.name, simulator.secret(account.origin));
    await converge(world, 12 * hour);
  });

  test("a hundred servers at rest use under a quarter of each allowance, and throttling is waited out", async () => {
    const { world, account, simulator } = fresh("hetznerRobot");
    for (const name of names(100)) {
      world.writeHost(account, name, { adopt: {} });
      simulator.addStranger(name, world.machineOf(name));
    }
    await converge(world);
    await world.pass(2 * hour);
    expect(Math.max(...Object.values(simulator.usage()))).toBeLessThan(50);
    simulator.throttle(10 * minute);
    const before = world.network.count();
    await world.pass(10 * minute);
    expect(world.network.count() - before).toBeLessThanOrEqual(2);
  });

  test("a Node that is not ours is never touched, and one of ours that is deleted is reported", async () => {
    const { world } = await fleet("hetznerRobot", 1, { cluster: {}, host: asNode });
    const stranger = world.cluster.addNode("cloud-7", { providerID: "hcloud://7" });
    world.cluster.removeNode("web-1");
    await world.pass(hour);
    expect([world.cluster.node("cloud-7"), ready(world).reason]).toEqual([stranger, "NodeMissing"]);
  });

  test("broken hardware is quarantined, and not picked again", async () => {
    const { world, members } = await pooled("hetznerRobot", 2, {
      spare: 1,
      pool: { repair: { after: "5m", quarantineAfter: 1 } },
    });
    const { name } = members()[0].metadata;
    world.kubelets.unwell.add(name);
    await world.pass(minute);
    await world.sync(12 * hour);
    expect([
      ready(world, name).reason,
      members()
        .map(({ metadata }) => metadata.name)
        .includes(name),
      members().length,
    ]).toEqual(["Quarantined", false, 2]);
  });
});

describe("Nova", () => {
  test.each([
    ["fail", (simulator) => simulator.breakService("nova", 404)],
    ["lack the server", (simulator, id) => simulator.setCellDown(id, true)],
  ])("look-ups that %s never lead a host with an id back to creation", async (_how, spoil) => {
    const { world, account, simulator } = await fleet("openstack", 1, { host: { onVanished: "Recreate" } });
    spoil(simulator, idOf(world));
    await world.pass(hour);
    expect([ready(world).status, deeds(account, "create").length]).toEqual(["Unknown", 1]);
  });

  test("builds that find no hypervisor leave nothing behind, and come ever more slowly", async () => {
    const { world, account, simulator } = fresh("openstack", { "web-1": {} });
    const restock = simulator.sellOut(simulator.hostBlock(1).flavor);
    await world.sync(hour);
    expect([ready(world).message, simulator.leftovers()]).toEqual([expect.stringContaining("No valid host"), []]);
    expect(deeds(account, "create").length).toBeLessThan(8);
    restock();
    await converge(world);
    expect(simulator.servers()).toHaveLength(1);
  });

  test("a status seen during a migration does not outlast it", async () => {
    const { world, account, simulator } = await fleet("openstack");
    simulator.setStatus(idOf(world), "MIGRATING");
    await world.pass(10 * minute);
    expect(ready(world).status).toBe("Unknown");
    simulator.setStatus(idOf(world), undefined);
    await world.pass(2 * minute);
    expect([ready(world).status, account.simulator.deeds.length]).toEqual(["True", 1]);
  });

  test("Keystone's 404 for a deleted credential is an authentication fault, and says nothing of any server", async () => {
    const { world, simulator } = await fleet("openstack", 1, { host: { onVanished: "Recreate" } });
    world.network.inject(
      json(404, { error: { code: 404, title: "Not Found", message: "Could not find Application Credential" } }),
      { when: ({ url }) => url.includes("/auth/tokens"), times: Infinity },
    );
    await world.pass(2 * hour);
    expect([ready(world).reason, simulator.deeds.length]).toEqual(["Credentials", 1]);
  });

  test("pointing at a new secret writes nothing at the provider", async () => {
    const { world, account, simulator } = await fleet("openstack", 2, { host: { updatePolicy: "Replace" } });
    simulator.revoke();
    world.secrets.set("rotated", simulator.secret(account.origin));
    world.edit("HostProvider", account.name, { secretRef: { name: "rotated" } });
    await converge(world);
    expect(simulator.deeds).toHaveLength(2);
  });
});

describe("Ironic", () => {
  test("a host whose cleaning fails stays off, and is not free until a clean has finished", async () => {
    const { world, simulator } = await fleet("ironic");
    simulator.script("web-1", "clean", "fail");
    world.edit("Host", "web-1", { state: "Available" });
    await world.sync(3 * hour);
    await world.until(() => ready(world).message.includes("Next attempt"));
    expect([world.host("web-1").status.phase, simulator.servers()[0].powered]).toEqual(["Wiping", false]);
    simulator.script("web-1", "clean", undefined);
    await converge(world, 12 * hour);
    expect(simulator.servers()[0].disks).toBe("clean");
  });

  test("a lost database brings back the node with its port, adopted, and cleans nothing", async () => {
    const { world, account, simulator } = await fleet("ironic", 5);
    const before = deeds(account, "wipe", "install", "reset", "power").length;
    simulator.dropDatabase();
    await world.pass(2 * minute);
    await converge(world);
    expect(world.network.count(({ method, url }) => method === "POST" && url.endsWith("/ports"))).toBe(10);
    expect(deeds(account, "wipe", "install", "reset", "power")).toHaveLength(before);
  });

  test("a bad image is retried ever more slowly though each teardown succeeds, until the spec changes", async () => {
    const { world, account } = fresh("ironic");
    world.writeHost(account, "web-1", usable(account), { image: "broken" });
    await world.sync(24 * hour);
    const times = deeds(account, "install").map(({ at }) => at);
    expect(times.at(-1) - times.at(-2)).toBeGreaterThan(2 * hour);
    world.writeHost(account, "web-1", usable(account));
    await converge(world, hour);
  });

  test("a root hint that matches no disk stops before any write, and lists the candidates", async () => {
    const { world, account } = fresh("ironic", { "web-1": { ironic: { rootDevice: { model: "No such disk" } } } });
    expect(await world.sync()).toBe("blocked");
    const [{ wwn }] = world.host("web-1").status.hardware.disks;
    expect([ready(world).message, deeds(account, "wipe", "install")]).toEqual([expect.stringContaining(wwn), []]);
  });

  test("a root hint is not presented as protecting other disks: the wipe's scope is its own setting", () => {
    const { provider, simulator } = fresh("ironic").account;
    const block = { ...simulator.hostBlock(1), rootDevice: { serial: "ROOT" } };
    expect(provider.wipeScope(block)).toMatch(/every disk|all disks/);
    expect(provider.wipeScope({ ...block, wipe: { keep: [{ serial: "DATA" }] } })).toContain("DATA");
  });
});

describe("a broken assumption", () => {
  test("a listing that lags longer than listingLag can give two servers, which are reported and left alone", async () => {
    const { world, account, simulator } = fresh("equinix", { "web-1": {} });
    simulator.lagListings(5 * minute);
    world.network.inject({ kind: "lost" }, { when: isCreate });
    await world.sync();
    await world.pass(10 * minute);
    expect(ready(world).reason).toBe("Conflict");
    expect(simulator.servers().filter(({ id }) => ready(world).message.includes(id))).toHaveLength(2);
    expect(deeds(account, "delete")).toEqual([]);
  });
});
