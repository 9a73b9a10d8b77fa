import { hour, minute } from "@hostwright/core";
import { unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { setUp } from "../../test/cloud.ts";

async function running(block = {}, arrange = (_simulator) => {}) {
  const world = await setUp();
  arrange(world.simulator);
  const web = world.host(block);
  const server = await world.rig.provision(web);
  const refusal = async (change, by = "delete") => {
    await world.rig.wait(minute);
    const replaces = { server: await world.rig.until(web), by };
    const { fault } = await world.rig.session.verify(world.host({ ...block, ...change }).subject, replaces);
    return fault && `${fault.class}: ${fault.message}`;
  };
  return { ...world, web, server, refusal };
}

function fill(simulator, group, count) {
  for (let n = 0; n < count; n++) simulator.attachByHand(simulator.addStranger(`other-${group}-${n}`), group);
}

describe("what Hetzner would refuse is known before the delete", () => {
  test.each([
    ["no stock", (it) => it.setStock("cx23", "fsn1", false), /^Capacity: cx23 is not available in fsn1/],
    ["a retired type", (it) => it.retire("cx23", "fsn1"), /offered in nbg1, hel1, and not in "fsn1"/],
    ["a type that left the catalog", (it) => it.withdraw("cx23"), /no server type "cx23"/],
    ["an image that left the catalog", (it) => it.withdraw("ubuntu-24.04"), /no image "ubuntu-24.04"/],
    ["a volume elsewhere", (it) => ({ volumes: [it.add("volumes", "v", { location: "hel1" })] }), /is in hel1/],
    ["a primary IP elsewhere", (it) => ({ primaryIPv4: it.addPrimaryIp("a", "ipv4", false, "hel1") }), /is in hel1/],
    [
      "another zone",
      (it) => ({ networks: [it.add("networks", "us", { location: "ash" })] }),
      /no subnet in eu-central/,
    ],
    ["a large snapshot", (it) => ({ image: it.addImage({ disk_size: 80 }) }), /disk of 80 GB, not 40 GB/],
    ["an unfinished snapshot", (it) => ({ image: it.addImage({ status: "creating" }) }), /is creating/],
    ["its own backup", (it, id) => ({ image: it.addImage({ bound_to: Number(id) }) }), /backup of this server/],
    [
      "another server's volume",
      (it) => ({ volumes: [it.add("volumes", "v", { holder: Number(it.addStranger("db")) })] }),
      /^Conflict: .* is on server/,
    ],
    [
      "a full placement group",
      (it) => {
        fill(it, it.add("placement_groups", "full"), 10);
        return { placementGroup: "full" };
      },
      /"full" is full/,
    ],
    [
      "an address outside the subnet",
      (it) => ({ networks: [it.add("networks", "main")], privateIP: "10.1.0.5" }),
      /in no subnet of "main", which has 10.0.0.0\/16/,
    ],
    [
      "a subnet's broadcast address",
      (it) => ({ networks: [it.add("networks", "main")], privateIP: "10.0.255.255" }),
      /reserved/,
    ],
  ])("%s", async (_what, arrange, message) => {
    const { simulator, rig, host, web, server, refusal } = await running();
    const change = arrange(simulator, server.id);
    expect(await refusal(change)).toMatch(message);
    await rig.destroy(web);
    expect((await rig.create(host(change))).kind).toBe("failed");
  });

  test("what the replaced server holds is no obstacle", async () => {
    const block = { volumes: ["v"], primaryIPv4: "a", placementGroup: "g", networks: ["n"], privateIP: "10.0.0.9" };
    const { refusal } = await running(block, (simulator) => {
      simulator.add("volumes", "v");
      simulator.add("networks", "n");
      simulator.addPrimaryIp("a", "ipv4", false);
      fill(simulator, simulator.add("placement_groups", "g"), 9);
    });
    expect(await refusal({})).toBeUndefined();
  });

  test("one fallback that works is enough, and the create gets there", async () => {
    const { simulator, rig, host, web, refusal } = await running();
    simulator.retire("cx23", "fsn1");
    simulator.withdraw("cx43");
    simulator.setStock("cx33", "fsn1", false);
    const choices = [{ serverType: "cx43" }, { serverType: "cx33" }, { location: "nbg1" }, { serverType: "cpx22" }];
    const block = { volumes: [simulator.add("volumes", "v")], fallbacks: choices };
    expect(await refusal({ ...block, fallbacks: choices.slice(0, 3) })).toMatch(/^Capacity: cx33/);
    expect(await refusal(block)).toBeUndefined();
    await rig.destroy(web);
    const classes = [];
    for (const placement of [0, 1, 2, 3, 4]) classes.push((await rig.create(host(block), { placement })).fault?.class);
    expect(classes).toEqual(["Capacity", "Capacity", "Capacity", "Capacity", undefined]);
  });

  test("a mistake that no fallback mends is not taken for a lack of stock", async () => {
    const { rig, host } = await setUp();
    const typo = host({ image: "ubuntu-24.4", fallbacks: [{ location: "nbg1" }] });
    expect((await rig.create(typo)).fault.class).toBe("InvalidSpec");
    expect((await rig.create(host({ location: "ash" }))).fault.class).toBe("InvalidSpec");
  });
});

test("a type and an image that left the catalog block nothing that does not order one", async () => {
  const { simulator, rig, host, web, server, refusal } = await running();
  for (const name of ["cx23", "ubuntu-24.04"]) simulator.withdraw(name);
  expect(await refusal({ image: "debian-12" }, "rebuild")).toBeUndefined();
  expect(await refusal({ image: simulator.addImage({ bound_to: Number(server.id) }) }, "rebuild")).toBeUndefined();
  expect(await refusal({ image: simulator.addImage({ disk_size: 41 }) }, "rebuild")).toMatch(/41 GB/);
  expect(await refusal({ serverType: "cx33" }, "resize")).toBeUndefined();
  expect(await refusal({ serverType: "cax11" }, "resize")).toMatch(/is arm/);
  await rig.act(web, (task) => rig.session.unmark(task));
  web.block = host({ serverType: "cx33", labels: { a: "b" } }).block;
  expect((await rig.converge(web)).details.labels.a).toBe("b");
});

describe("a move", () => {
  const arrange = (simulator) => {
    for (const collection of ["networks", "placement_groups"]) simulator.add(collection, "main");
  };
  const block = { networks: ["main"], privateIP: "10.0.0.9", placementGroup: "main" };
  const stops = ({ deeds }) => deeds.filter(({ kind, server }) => kind === "power" && server.powered).length;

  test.each([
    [{ privateIP: "10.1.0.9" }, /in no subnet/],
    [{ privateIP: "10.0.0.1" }, /the gateway/],
    [{ privateIP: "10.0.0.0" }, /reserved/],
    [{ privateIP: "10.0.255.255" }, /reserved/],
    [{ privateIP: "10.0.0.7" }, /server db has 10.0.0.7/],
    [{ placementGroup: "full" }, /is full/],
  ])("to %j stops no server", async (change, message) => {
    const { simulator, rig, host, web, refusal } = await running(block, arrange);
    fill(simulator, simulator.add("placement_groups", "full"), 10);
    await rig.provision(host({ networks: ["main"], privateIP: "10.0.0.7" }, "db"));
    expect(await refusal(change, "resize")).toMatch(message);
    web.block = { ...web.block, ...change };
    await expect(rig.converge(web)).rejects.toThrow(message);
    expect(stops(simulator)).toBe(0);
  });

  test.each([
    [{ privateIP: "10.0.0.7" }, (it, { networks }) => it.occupyAddress(networks[0].id, "10.0.0.7")],
    [{ placementGroup: "other" }, (it) => it.failAction("add_to_placement_group")],
  ])("to %j that fails half way is undone, and not tried again at once", async (change, obstruct) => {
    const { simulator, rig, web, server } = await running(block, arrange);
    simulator.add("placement_groups", "other");
    obstruct(simulator, server.details);
    web.block = { ...web.block, ...change };
    await rig.wait(minute);
    for (let attempt = 0; attempt < 4; attempt++) await expect(rig.converge(web)).rejects.toThrow(/join /);
    const { power, addresses, details } = await rig.until(web);
    expect([power, addresses[0].address, details.placementGroup.name]).toEqual(["on", "10.0.0.9", "main"]);
    expect(stops(simulator)).toBe(1);
    await rig.wait(hour);
    await rig.converge(web).catch(() => {});
    expect(stops(simulator)).toBe(2);
  });
});

describe("a successor", () => {
  async function furnished() {
    const world = await running({ networks: ["main"] }, (simulator) => simulator.add("networks", "main"));
    const { simulator, rig, web, server } = world;
    const given = {
      floating: simulator.add("floating_ips", "front"),
      firewall: simulator.add("firewalls", "edge"),
      balancer: simulator.add("load_balancers", "api", { network: simulator.console.list("networks")[0].id }),
      kubernetes: simulator.add("load_balancers", "svc", { labels: { "hcloud-ccm/service-uid": "1" } }),
    };
    for (const id of Object.values(given)) simulator.attachByHand(server.id, id);
    simulator.enableBackups(server.id);
    simulator.setReverseDns(server.id, `${"mail".repeat(15)}.example.com`);
    simulator.labelByHand(server.id, { team: "ops", "hetzner.cloud/made-by": "hetzner" });
    const old = await rig.until(web);
    const handover = JSON.parse(JSON.stringify(unwrap(await rig.cloud.handover(rig.serverTask(web, old)))));
    await rig.destroy(web);
    await rig.create(web, { handover });
    return { ...world, given, old };
  }

  test("gets what others gave the replaced server, even if the state is lost after the create", async () => {
    const { simulator, rig, connect, host, web, given, old } = await furnished();
    expect(rig.provider.lostWith(old)).toEqual([
      "its automatic backups",
      expect.stringMatching(/^its address 198\./),
      expect.stringMatching(/^its address 2001:.*\/64$/),
    ]);
    expect(simulator.show(web.serverId).public_net.firewalls).toMatchObject([{ id: given.firewall }]);
    const { id, addresses } = await (await connect()).converge(Object.assign(host(web.block), { token: web.token }));
    const name = `${"mail".repeat(15)}.example.com`;
    expect(simulator.show(id)).toMatchObject({
      backup_window: "22-02",
      load_balancers: [given.balancer],
      labels: { team: "ops" },
      public_net: {
        floating_ips: [given.floating],
        ipv4: { dns_ptr: name },
        ipv6: { dns_ptr: [{ ip: addresses.at(-1).address, dns_ptr: name }] },
      },
    });
    expect(Object.keys(simulator.show(id).labels).filter((key) => key.includes("carry-over"))).toEqual([]);
  });

  test("is not refused for a firewall too many", async () => {
    const { simulator, rig, host } = await setUp();
    const [carried, ...firewalls] = [..."abcdef"].map((name) => simulator.add("firewalls", name));
    expect((await rig.create(host({ firewalls }), { handover: { firewalls: [carried] } })).kind).toBe("accepted");
  });

  test("leaves a floating IP that has moved to another server", async () => {
    const { simulator, rig, web, given } = await furnished();
    const other = simulator.addStranger("standby");
    simulator.attachByHand(other, given.floating);
    await rig.converge(web);
    expect(simulator.show(other).public_net.floating_ips).toEqual([given.floating]);
  });
});

describe("one thing by name or by id", () => {
  test.each([
    [{ serverType: "101", location: "1" }, 0, { serverType: "cx23" }],
    [{ serverType: "cx23", fallbacks: [{ serverType: "102" }] }, 1, { serverType: "101" }],
    [{ serverType: "101", fallbacks: [{ serverType: "cx33" }] }, 1, { serverType: "cx23" }],
  ])("%j is no difference", async (block, placement, respelled) => {
    const { rig, host } = await setUp();
    const web = host(block);
    await rig.create(web, { placement });
    const server = await rig.until(web);
    expect([rig.diff(web, server), rig.diff(host(respelled), server)]).toEqual([[], []]);
    web.block = host({ serverType: "103" }).block;
    expect((await rig.converge(web)).details.serverType).toBe("cx43");
  });

  test("has aliases only where the server was made from it", async () => {
    const ids = {};
    const { rig, host, server } = await running({ sshKeys: ["ops"], primaryIPv4: "a" }, (simulator) => {
      Object.assign(ids, { key: simulator.add("ssh_keys", "ops"), ip: simulator.addPrimaryIp("a", "ipv4", false) });
      simulator.addPrimaryIp("b", "ipv4", false);
    });
    const aliases = async (block) => unwrap(await rig.session.aliases(rig.serverTask(host(block), server)));
    expect(await aliases({ image: 201, location: "1", sshKeys: [ids.key, "gone"], primaryIPv4: ids.ip })).toMatchObject(
      {
        image: { 201: "ubuntu-24.04" },
        location: { 1: "fsn1" },
        sshKeys: { [ids.key]: "ops" },
        primaryIPv4: { [ids.ip]: "a" },
      },
    );
    const other = await aliases({ image: "debian-12", primaryIPv4: "b" });
    expect([other.image["debian-12"], other.primaryIPv4]).toEqual([undefined, {}]);
  });

  test("defaults, order and quotes have one canonical form", async () => {
    const { rig, host } = await setUp();
    const canonical = (block) => rig.provider.canonical(host(block).block);
    expect(canonical({ publicIPv4: true, publicIPv6: true, sshKeys: [] })).toEqual(canonical({}));
    expect(canonical({ image: "7", sshKeys: ["b", "12", "a"] })).toEqual(
      canonical({ image: 7, sshKeys: ["a", "b", 12] }),
    );
    expect(canonical({ publicIPv6: false })).not.toEqual(canonical({}));
  });
});

describe("a server's past", () => {
  test("only a failed create proves that it never booted", async () => {
    const { simulator, rig, host } = await setUp();
    const readAfter = async (command) => {
      const web = host({}, command.replace("_", "-"));
      simulator.failAction(command);
      await rig.create(web);
      await rig.wait(minute);
      const reading = await rig.read(web.serverId);
      return reading.server ?? reading;
    };
    expect(await readAfter("create_server")).toMatchObject({ kind: "gone", neverBooted: true });
    expect(await readAfter("start_server")).not.toHaveProperty("neverBooted");
  });

  test.each([0, minute])("a rebuild that fails is found by a session that starts %i ms into it", async (delay) => {
    const { simulator, rig, connect, web, server } = await running();
    simulator.failNext("install", 1);
    await rig.act(web, (task) => rig.cloud.rebuild(task));
    await rig.wait(delay);
    const later = await connect();
    expect(await later.until(web, ({ state }) => state !== "busy")).toMatchObject({
      state: "failed",
      fault: { operation: "rebuild server" },
    });
    for (const on of [true, false]) simulator.powerByHand(server.id, on);
    expect((await (await connect()).find(web)).state).toBe("settled");
  });
});
