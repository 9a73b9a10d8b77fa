import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hour, keyOf, objectKinds } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import { Rig, serve } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { converge, types, usable } from "../../../../../packages/simulation/test/system/support.ts";
import { documents, hostwright, writeFiles } from "../../../test/command.ts";

const hostNames = (printed) => printed.filter(({ kind }) => kind === "Host").map(({ metadata }) => metadata.name);

/** The command reaches the simulator over loopback. The manager then syncs what it printed, on the virtual clock. */
async function setUp(type, names = []) {
  const world = new World({ instant: true });
  const account = world.addAccount(type, {}, "main");
  const { simulator } = account;
  const ids = names.map((name, index) => {
    const machine = world.machineOf(`stranger ${index}`);
    simulator.hostBlock(machine);
    return simulator.addStranger(name, machine);
  });
  const dir = mkdtempSync(join(tmpdir(), "import-"));
  const served = await serve(simulator);
  onTestFinished(() => served.close().then(() => rmSync(dir, { recursive: true })));
  writeFiles(join(dir, "secrets", "main"), simulator.secret(served.origin));

  const inventory = join(dir, "inventory");
  function run(...args) {
    writeFiles(inventory, { "fleet.yaml": documents([...world.inventory.values()]) });
    return hostwright(["import", inventory, "--provider", "main", "--secrets", join(dir, "secrets"), ...args]);
  }
  async function adopt(...args) {
    const before = simulator.deeds.length;
    const result = await run(...args);
    expect(simulator.deeds.length).toBe(before);
    writeFiles(inventory, { "imported.yaml": result.stdout });
    expect(await hostwright(["validate", inventory])).toMatchObject({ status: 0, stderr: "" });
    rmSync(join(inventory, "imported.yaml"));
    const printed = parseAllDocuments(result.stdout, { version: "1.1" }).map((document) => document.toJS());
    for (const resource of printed) world.inventory.set(keyOf(resource), resource);
    await converge(world, 12 * hour);
    await world.pass(hour / 6);
    expect(simulator.deeds.slice(before).filter(({ kind }) => kind !== "edit")).toEqual([]);
    expect(
      world.hosts().filter(({ metadata }) => world.condition("Host", metadata.name, "Drifted")?.status === "True"),
    ).toEqual([]);
    return { ...result, printed };
  }
  return { world, account, simulator, ids, dir, run, adopt };
}

describe.each(types)("on %s", (type) => {
  test("the Hosts adopt what runs and what is off, and a second import finds nothing", async () => {
    const { world, account, simulator, ids, run, adopt } = await setUp(type, ["no", "1e3", "Old-Box-1", "asleep"]);
    world.writeHost(account, "ours", usable(account));
    await converge(world, 12 * hour);
    simulator.powerByHand(ids[3], false);
    await world.pass(hour / 6);
    const powers = simulator.servers().map(({ powered }) => powered);

    const { status, stderr, printed } = await adopt();
    expect(status, stderr).toBe(0);
    expect(stderr).toMatch(/Left out 1 server .*ours/);
    expect(hostNames(printed).sort()).toEqual(["1e3", "asleep", "no", "old-box-1"]);
    expect(["no", "1e3", "old-box-1", "asleep"].map((name) => world.host(name).status.serverId)).toEqual(ids);
    expect(simulator.servers().map(({ powered }) => powered)).toEqual(powers);
    expect(await run()).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("nothing to import") });
  });

  test("a pool takes the chosen servers as current members", async () => {
    const { world, ids, adopt } = await setUp(type, ["w-1", "w-2", "other", "db"]);
    const { status, stderr } = await adopt("--pool", "workers", "--match", "w-*", "--match", ids[2]);
    expect(status, stderr).toBe(0);
    const members = world.hosts().map(({ status }) => [status.serverId, status.pool, status.phase]);
    expect(members.sort()).toEqual(
      ids
        .slice(0, 3)
        .map((id) => [id, "workers", "Provisioned"])
        .sort(),
    );
    expect(world.store.get("HostPool", "workers").status).toMatchObject({ readyReplicas: 3, updatedReplicas: 3 });
  });
});

test("an idle Ironic node is neither cleaned nor switched on", async () => {
  const { world, account, adopt } = await setUp("ironic");
  world.writeHost(account, "idle", { state: "Available", overwriteUntil: "2030-01-01" });
  await converge(world, 12 * hour);
  await world.request("Host", "idle", "forget", "unmark");
  await world.pass(hour / 6);
  world.erase("Host", "idle");
  await converge(world);
  const { printed } = await adopt();
  expect(printed).toMatchObject([{ spec: { powered: false } }]);
});

test("a name that is no host name becomes one, and the user is told", async () => {
  const { adopt } = await setUp("openstack", ["Büro PC_1", "***"]);
  const { printed, stderr } = await adopt();
  expect(hostNames(printed)).toEqual([expect.stringMatching(/^server-/), "b-ro-pc-1"]);
  expect(stderr).toContain("is called b-ro-pc-1");
});

test("servers of one name get a Host each", async () => {
  const { world, ids, adopt } = await setUp("equinix", ["twin", "twin", "twin-2"]);
  await adopt();
  expect(
    world
      .hosts()
      .map(({ status }) => status.serverId)
      .sort(),
  ).toEqual(ids.toSorted());
  expect(world.host("twin-2").status.serverId).toBe(ids[2]);
});

test("a server keeps its name where a Host at another provider has it", async () => {
  const { world, adopt } = await setUp("hetznerCloud", ["web"]);
  world.writeHost(world.addAccount("equinix"), "web");
  const { printed } = await adopt();
  expect(printed).toMatchObject([{ metadata: { name: "web-2" }, spec: { hostname: "web" } }]);
});

test("what a sync would disturb is left out, with the reason", async () => {
  const { world, account, simulator, ids, run } = await setUp("hetznerCloud", ["busy", "off", "wanted", "fine"]);
  simulator.setStatus(ids[0], "migrating");
  simulator.powerByHand(ids[1], false);
  world.writeHost(account, "wanted");
  const { status, stdout, stderr } = await run("--pool", "workers");
  expect(status).toBe(2);
  expect(stdout).toContain("replicas: 1");
  for (const why of [/busy .*it is migrating/, /off .*members are to run/, /wanted .*Give that Host `adopt/])
    expect(stderr).toMatch(why);
});

test("servers that differ are refused as a pool, by kind", async () => {
  const { world, account, simulator, run } = await setUp("hetznerCloud", ["a"]);
  world.writeHost(account, "b", { hetznerCloud: { location: "nbg1" } });
  await converge(world);
  await world.request("Host", "b", "forget", "unmark");
  await world.pass(hour / 6);
  expect(simulator.servers().map(({ mark }) => mark)).toEqual([undefined, undefined]);
  world.erase("Host", "b");
  const { status, stdout, stderr } = await run("--pool", "workers");
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/differ in .*location.*\n.*fsn1.*: a .*\n.*nbg1.*: b .*\n.*--match/);
});

test("mistakes are answered with the fix", async () => {
  const { world, account, simulator, dir, run } = await setUp("ironic", ["a"]);
  const refusal = async (...args) => {
    const { status, stdout, stderr } = await run(...args);
    expect([status, stdout]).toEqual([1, ""]);
    return stderr;
  };
  expect(await refusal("--provider", "nope")).toContain("one of: main");
  expect(await refusal("--match", "z*")).toContain('matches "z*"');
  expect(await refusal("--pool", "Big")).toContain("cannot name a pool");
  expect(await refusal("--secrets", join(dir, "none"))).toContain("with these keys: endpoint");
  world.writePool(account, "all", { replicas: 0 });
  expect(await refusal("--pool", "all")).toContain("already");
  expect(await refusal("--pool", "new")).toContain("hostSelector of pool all");
  simulator.revoke();
  expect(await refusal()).toContain("cannot read the account");
});

test("a HetznerBareMetalHost from Git gets its address and its name from the account", async () => {
  const { ids, dir, adopt } = await setUp("hetznerRobot", ["bm-md-0-x7"]);
  const manifest = (name, serverID) => ({ kind: "HetznerBareMetalHost", metadata: { name }, spec: { serverID } });
  writeFiles(dir, { "caph.yaml": documents([manifest("a", Number(ids[0])), manifest("b", 5)]) });
  const { status, printed, stderr } = await adopt("--from", join(dir, "caph.yaml"));
  expect(printed).toMatchObject([{ spec: { adopt: {}, hostname: "bm-md-0-x7" } }]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("b: the account has no server 5")]);
});

test.each(["hetznerCloud", "openstack"])("on %s, a server whose image is gone is adopted", async (type) => {
  const { world, simulator, ids, adopt } = await setUp(type, ["old"]);
  simulator.loseImage(ids[0]);
  const { status, stderr } = await adopt();
  expect([status, stderr]).toEqual([0, expect.stringContaining('its image is gone, so it says "unknown"')]);
  expect(world.condition("Host", "old").status).toBe("True");
});

describe("networks, firewalls and load balancers", () => {
  const adoptedAs = (printed, id) => printed.find(({ spec }) => spec.adopt?.id === id);

  async function furnished(type) {
    const site = await setUp(type, ["web-1", "web-2"]);
    const { objects } = site.simulator;
    const network = objects.addStranger("HostNetwork", "Inner Net");
    const firewall = objects.addStranger("HostFirewall", "wall");
    const balancer = objects.addStranger("HostLoadBalancer", "api");
    objects.openRule(firewall, { direction: "in", protocol: "tcp", port: "22", cidr: "192.0.2.0/24" });
    /** All of them as a new session sees them, but for where marks are kept. */
    async function seen() {
      const { session } = await Rig.simulate(site.account.provider, site.simulator, { clock: site.world.clock });
      const read = objectKinds.flatMap((kind) => objects.ids(kind).map((id) => session.objects[kind].read(id)));
      const unmarked = (key, value) => (["mark", "description", "labels", "health"].includes(key) ? undefined : value);
      return JSON.parse(JSON.stringify(await Promise.all(read), unmarked));
    }
    return { ...site, network, firewall, balancer, seen };
  }

  /** Both servers are in the network, and behind the firewall and the balancer. */
  async function joined() {
    const site = await furnished("hetznerCloud");
    const person = site.simulator.console;
    for (const id of site.ids.map(Number)) {
      person.send("POST", `/servers/${id}/actions/attach_to_network`, { network: Number(site.network) });
      person.act("firewalls", site.firewall, "apply_to_resources", { apply_to: [{ type: "server", server: { id } }] });
      person.act("load_balancers", site.balancer, "add_target", { type: "server", server: { id } });
    }
    return { ...site, person };
  }

  test.each(["hetznerCloud", "openstack"])("%s: the sync changes nothing but marks", async (type) => {
    const site = await furnished(type);
    const before = await site.seen();
    const { printed, status } = await site.adopt();
    expect(status).toBe(0);
    expect([site.network, site.firewall, site.balancer].map((id) => adoptedAs(printed, id))).toMatchObject([
      { kind: "HostNetwork", metadata: { name: "inner-net" } },
      { spec: { rules: [{ direction: "in", protocol: "tcp", port: "22", cidrs: ["192.0.2.0/24"] }] } },
      { spec: { ports: [{ port: 9000 }] } },
    ]);
    expect(await site.seen()).toEqual(before);
    for (const { kind, metadata } of printed)
      expect(site.world.condition(kind, metadata.name, "Drifted")).toBeUndefined();
    expect((await site.run()).stdout).toBe("");
  });

  test("Hosts name them, and a balancer names the running hosts and keeps the others", async () => {
    const site = await joined();
    site.simulator.powerByHand(site.ids[1], false);
    const before = await site.seen();
    const { printed, stderr } = await site.adopt();
    expect(printed.at(-1).spec.hetznerCloud).toMatchObject({ networks: ["inner-net"], firewalls: ["wall"] });
    expect(adoptedAs(printed, site.balancer).spec.targets).toEqual({ hosts: ["web-1"] });
    expect(stderr).toContain("HostLoadBalancer api does not name 1 of its targets");
    expect(await site.seen()).toEqual(before);
  });

  test("--match takes only what those servers use, and never what the cloud controller owns", async () => {
    const site = await joined();
    site.simulator.objects.addStranger("HostFirewall", "unused");
    site.person.add("load_balancers", "ingress", { labels: { "hcloud-ccm/service-uid": "1" } });
    expect((await site.run("--servers-only")).stdout).not.toContain("adopt:\n    id");
    const { printed, stderr } = await site.adopt("--pool", "web", "--match", "web-*");
    expect(printed.map(keyOf)).toEqual([
      "HostNetwork/inner-net",
      "HostFirewall/wall",
      "HostLoadBalancer/api",
      "HostPool/web",
    ]);
    expect(printed[2].spec.targets).toEqual({ pools: ["web"] });
    expect(stderr).toMatch(/Left out 1 load balancer with an owner: ingress \(\d+, of the cloud controller\)/);
  });

  test("Hosts use the name of an object that the inventory has, and a name that is taken means no other", async () => {
    const site = await joined();
    const other = site.simulator.objects.addStranger("HostFirewall", "other");
    site.world.write("HostFirewall", "wall", { provider: "main", adopt: { id: other }, rules: [] });
    await converge(site.world);
    const before = await site.seen();
    const { printed } = await site.adopt();
    expect(adoptedAs(printed, other)).toBeUndefined();
    expect(printed.at(-1).spec.hetznerCloud.firewalls).toEqual(["wall-2"]);
    expect(await site.seen()).toEqual(before);
  });
});
