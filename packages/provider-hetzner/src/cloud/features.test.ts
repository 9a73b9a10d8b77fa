import { minute } from "@hostwright/core";
import { unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { setUp } from "../../test/cloud.ts";

const isCreate = ({ method, url }) => method === "POST" && url.endsWith("/servers");
const effects = (changes) => changes.map(({ field, effect }) => `${field}: ${effect}`);

describe("create", () => {
  test("attaches everything that the Host names, by name or by id", async () => {
    const { simulator, rig, host } = await setUp();
    const key = simulator.add("ssh_keys", "ops key");
    const network = simulator.add("networks", "private net");
    const firewall = simulator.add("firewalls", "edge");
    const volume = simulator.add("volumes", "data");
    simulator.add("placement_groups", "spread");
    const web = host({
      sshKeys: [key],
      networks: ["private net"],
      firewalls: [firewall],
      volumes: ["data"],
      placementGroup: "spread",
      labels: { "example.com/role": "web" },
    });
    const server = await rig.provision(web);
    expect(simulator.show(server.id)).toMatchObject({
      labels: { "example.com/role": "web" },
      private_net: [{ network }],
      public_net: { firewalls: [{ id: firewall }] },
      volumes: [volume],
      placement_group: { name: "spread" },
    });
    expect(JSON.parse(rig.faults.requests.find(isCreate).body).ssh_keys).toEqual(["ops key"]);
    expect(simulator.deeds.map(({ kind }) => kind)).toEqual(["create"]);
    expect(server.providerID).toBe(`hcloud://${server.id}`);
    expect(server.addresses).toEqual([
      { type: "InternalIP", address: "10.0.0.2" },
      { type: "ExternalIP", address: expect.stringMatching(/^198\./) },
      {
        type: "ExternalIP",
        address: expect.stringMatching(/^2001:db8:.*::1$/),
        prefix: expect.stringMatching(/::\/64$/),
      },
    ]);
  });

  test("a fixed private address is in place before the first boot", async () => {
    const { simulator, rig, host } = await setUp();
    simulator.add("networks", "private");
    const web = host({ networks: ["private"], privateIP: "10.0.7.7", publicIPv4: false, publicIPv6: false });
    const server = await rig.provision(web);
    expect(server.addresses).toEqual([{ type: "InternalIP", address: "10.0.7.7" }]);
    expect(simulator.deeds.map(({ kind, server }) => [kind, server.powered])).toEqual([
      ["create", false],
      ["edit", false],
      ["power", false],
    ]);

    web.block = { ...web.block, privateIP: "10.0.7.8" };
    expect(effects(rig.diff(web, server))).toEqual(["privateIP: reboot"]);
    expect(await rig.converge(web)).toMatchObject({ power: "on", addresses: [{ address: "10.0.7.8" }] });
  });

  test("a name that matches nothing is refused, and found once it exists", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host({ networks: ["private"] });
    expect((await rig.create(web)).fault).toMatchObject({
      class: "InvalidSpec",
      message: 'the project has no network "private"',
    });
    expect(rig.faults.count(isCreate)).toBe(0);
    const id = simulator.add("networks", "private");
    await rig.wait(minute);
    expect((await rig.create(host({ networks: ["private", id] }))).fault.message).toMatch(/are the same network/);
    expect((await rig.create(web)).kind).toBe("accepted");
  });

  test("user data is measured in bytes before the call", async () => {
    const { rig, host } = await setUp();
    const web = host();
    web.bootData = { userData: "é".repeat(16_385) };
    expect((await rig.create(web)).fault).toMatchObject({
      class: "InvalidSpec",
      message: expect.stringContaining("32770 bytes"),
    });
    expect(rig.faults.count()).toBe(0);
    web.bootData = { userData: "é".repeat(16_384) };
    expect((await rig.create(web)).kind).toBe("accepted");
  });

  test("the root password in the reply goes no further", async () => {
    const { rig, host } = await setUp();
    const outcome = await rig.create(host());
    const { root_password: password } = JSON.parse(rig.faults.requests[0].exchange.response.body);
    expect(password).toBeTruthy();
    expect(JSON.stringify(outcome)).not.toContain(password);
  });

  test.each([
    ["Conflict", "uniqueness_error", (simulator) => simulator.addStranger("web-1")],
    ["Quota", "resource_limit_exceeded", (simulator) => simulator.limitServers(0)],
    ["Credentials", "token_readonly", (simulator) => simulator.makeReadOnly(true)],
    ["Capacity", "resource_unavailable", (simulator) => simulator.setStock("cx23", "fsn1", false)],
  ])("is %s on %s, while listing still works", async (faultClass, code, arrange) => {
    const { simulator, rig, host } = await setUp();
    arrange(simulator);
    expect((await rig.create(host())).fault).toMatchObject({ class: faultClass, code });
    expect((await rig.list()).filter(({ mark }) => mark)).toEqual([]);
  });

  test("a server on a fallback stays as it is until the Host asks for another type", async () => {
    const { rig, host } = await setUp();
    const web = host({ fallbacks: [{ location: "nbg1" }, { serverType: "cx33", location: "hel1" }] });
    expect(rig.provider.placements(web.block)).toEqual(["cx23 in fsn1", "cx23 in nbg1", "cx33 in hel1"]);
    await rig.create(web, { placement: 2 });
    const server = await rig.until(web);
    expect(server).toMatchObject({ location: "hel1", details: { serverType: "cx33" } });
    expect(rig.diff(web, server)).toEqual([]);
    expect(rig.diff(host(), server)).toEqual([]);
    web.block = host({ serverType: "cx43" }).block;
    expect((await rig.converge(web)).details.serverType).toBe("cx43");
  });

  test("a fallback's type that the Host has taken up is no longer a stand-in", async () => {
    const { rig, host } = await setUp();
    const web = host({ fallbacks: [{ serverType: "cx33" }] });
    await rig.create(web, { placement: 1 });
    web.block = host({ serverType: "cx33" }).block;
    expect(effects(rig.diff(host(), await rig.converge(web)))).toEqual(["serverType: reboot"]);
  });

  test("verify names what does not exist", async () => {
    const { rig, host } = await setUp();
    const words = async (block) => (await rig.session.verify(host(block).subject)).fault?.message;
    expect(await words({})).toBeUndefined();
    expect(await words({ image: "ubuntu-24.4" })).toMatch(/no image "ubuntu-24.4"/);
    expect(await words({ fallbacks: [{ serverType: "cx99" }] })).toMatch(/no server type "cx99"/);
    expect(await words({ location: "fns1" })).toMatch(/fsn1, nbg1, hel1, and not in "fns1"/);
    expect(await words({ sshKeys: ["ops"] })).toMatch(/no SSH key "ops"/);
  });
});

describe("update", () => {
  test("other people's labels stay, and only one that we set is removed", async () => {
    const { simulator, rig, host, connect } = await setUp();
    const web = host({ labels: { role: "web", tier: "a" } });
    const { id } = await rig.provision(web);
    simulator.labelByHand(id, { team: "ops" });
    web.block = host({ labels: { role: "db", team: "ops" } }).block;
    const stale = await rig.until(web);
    simulator.labelByHand(id, { late: "yes" });
    await rig.session.update(rig.serverTask(web, stale), rig.diff(web, stale));
    const visible = () => Object.keys(simulator.show(id).labels).filter((key) => !key.includes("hostwright.dev/"));
    expect(visible().sort()).toEqual(["late", "role", "team"]);
    expect(simulator.show(id).labels.role).toBe("db");

    web.block = host().block;
    await (await connect()).converge(web);
    expect(visible().sort()).toEqual(["late", "team"]);
    await rig.act(web, (task) => rig.session.unmark(task));
    expect(simulator.show(id).labels).toEqual({ late: "yes", team: "ops" });
  });

  test("a mark that somebody has just set is not overwritten", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    web.serverId = simulator.addStranger("web-1");
    const stale = await rig.until(web);
    simulator.labelByHand(stale.id, { "hostwright.dev/format": "1", "hostwright.dev/fleet": "other" });
    expect((await rig.session.mark(rig.serverTask(web, stale))).fault.class).toBe("Conflict");
    expect(simulator.deeds).toEqual([]);
  });

  test.each([
    ["firewalls", "inPlace", (shown) => shown.public_net.firewalls.map(({ id }) => id)],
    ["networks", "reboot", (shown) => shown.private_net.map(({ network }) => network)],
    ["volumes", "reboot", (shown) => shown.volumes],
  ])("%s are added in place, removed by %s, and left alone if not ours", async (field, removal, idsIn) => {
    const { simulator, rig, host } = await setUp();
    const [theirs, first] = ["theirs", "first"].map((name) => simulator.add(field, name));
    const web = host({ [field]: ["theirs"] });
    const { id } = await rig.provision(web);
    const attached = () => idsIn(simulator.show(id));
    const change = async (references) => {
      web.block = host({ [field]: references }).block;
      const changes = effects(rig.diff(web, await rig.until(web)));
      expect((await rig.converge(web)).power).toBe("on");
      return changes;
    };
    // Once unmarked and adopted again, the first attachment is somebody else's.
    await rig.act(web, (task) => rig.session.unmark(task));
    await change([]);

    expect(await change(["first"])).toEqual([`${field}: inPlace`]);
    expect(attached()).toEqual([theirs, first]);
    expect(await change([first])).toEqual([]);
    expect(await change(undefined)).toEqual([]);
    expect(simulator.deeds.some(({ kind }) => kind === "power")).toBe(false);

    expect(await change([])).toEqual([`${field}: ${removal}`]);
    expect(attached()).toEqual([theirs]);
    expect(simulator.deeds.some(({ kind }) => kind === "power")).toBe(removal === "reboot");
    expect(Object.keys(simulator.show(id).labels).filter((key) => key.startsWith(field))).toEqual([]);
    expect(simulator.has(first)).toBe(true);
  });

  test("an adopted server shows no change for its type or for what it already has", async () => {
    const { simulator, rig, host } = await setUp();
    simulator.add("networks", "private");
    simulator.add("firewalls", "edge");
    const web = host({ networks: ["private"], firewalls: ["edge"], publicIPv6: false });
    await rig.provision(web);
    const { server } = await rig.act(web, (task) => rig.session.unmark(task));
    expect(unwrap(await rig.session.describe(server))).toEqual(web.block);

    web.block = { ...web.block, serverType: "cx43" };
    expect(rig.diff(web, server)).toEqual([]);
    expect(rig.diff(web, (await rig.act(web, (task) => rig.session.mark(task))).server)).toEqual([]);
  });

  test("a resize and a move to another placement group keep the server", async () => {
    const { simulator, rig, host } = await setUp();
    for (const name of ["a", "b"]) simulator.add("placement_groups", name);
    const web = host({ placementGroup: "a" });
    const server = await rig.provision(web);
    web.block = host({ serverType: "cx33", placementGroup: "b" }).block;
    expect(effects(rig.diff(web, server))).toEqual(["serverType: reboot", "placementGroup: reboot"]);
    expect(await rig.converge(web)).toMatchObject({
      id: server.id,
      power: "on",
      details: { serverType: "cx33", diskGB: 40, placementGroup: { name: "b" } },
    });
  });

  test.each([
    ["cax11", "InvalidSpec"],
    ["cx23", "InvalidSpec"],
    ["cx43", "Capacity"],
  ])("a server is not stopped for a resize to %s that cannot work", async (serverType, faultClass) => {
    const { simulator, rig, host } = await setUp();
    const web = host({ serverType: "cx33" });
    await rig.provision(web);
    simulator.setStock("cx43", "fsn1", false);
    web.block = host({ serverType }).block;
    await expect(rig.converge(web)).rejects.toThrow(`${faultClass}: resize server`);
    expect(simulator.deeds.map(({ kind }) => kind)).toEqual(["create"]);
  });

  test("a server whose resize fails is started again", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    await rig.provision(web);
    simulator.failAction("change_server_type");
    web.block = host({ serverType: "cx33" }).block;
    await expect(rig.converge(web)).rejects.toThrow("OperationFailed: resize server");
    expect((await rig.until(web)).power).toBe("on");
    expect((await rig.converge(web)).details.serverType).toBe("cx33");
  });

  test("a rebuild never runs the old user data again", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    await rig.provision(web);
    web.bootData = {};
    await rig.act(web, (task) => rig.cloud.rebuild(task));
    await rig.until(web);
    expect(simulator.servers()).toMatchObject([{ userData: "", disks: "system" }]);
  });

  test("the power is cut only after a shutdown has been ignored for two minutes", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    simulator.ignoreShutdown((await rig.provision(web)).id);
    web.common = { powered: false };
    expect((await rig.converge(web)).power).toBe("off");
    const [asked, cut, ...more] = simulator.deeds.filter(({ kind }) => kind === "power");
    expect(cut.at - asked.at).toBeGreaterThanOrEqual(2 * minute);
    expect(more).toEqual([]);
  });
});

describe("delete", () => {
  test("protection is reported and never lifted", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    simulator.protect((await rig.provision(web)).id, true);
    const server = await rig.until(web);
    expect(server.protection).toBe("delete protection is on");
    for (const method of ["delete", "rebuild"]) {
      expect((await rig.cloud[method](rig.serverTask(web, server))).fault).toMatchObject({
        class: "Conflict",
        code: "protected",
      });
    }
    expect(simulator.deeds.map(({ kind }) => kind)).toEqual(["create"]);
  });

  test("volumes and primary IPs outlive a failed create and a delete", async () => {
    const { simulator, rig, host } = await setUp();
    const kept = [
      simulator.add("volumes", "data"),
      simulator.addPrimaryIp("front", "ipv4", true),
      simulator.addPrimaryIp("six", "ipv6", true),
    ];
    const web = host({ volumes: ["data"], primaryIPv4: "front", primaryIPv6: kept[2] });
    simulator.failNext("install", 1);
    await rig.create(web);
    await rig.wait(minute);
    expect(simulator.servers()).toEqual([]);
    expect((await rig.provision(web)).details).toMatchObject({ primaryIPv4: kept[1], primaryIPv6: kept[2] });
    expect((await rig.create(host({ primaryIPv4: "front" }, "web-2"))).fault.class).toBe("Conflict");
    await rig.destroy(web);
    expect(kept.map((id) => simulator.has(id))).toEqual([true, true, true]);
  });

  test("a primary IP that the Host once named is kept, and the one that Hetzner made is not", async () => {
    const { simulator, rig, host } = await setUp();
    const web = host();
    const { details } = await rig.provision(web);
    await rig.act(web, (task) => rig.session.unmark(task));
    web.block = host({ primaryIPv4: details.primaryIPv4 }).block;
    await rig.converge(web);
    web.block = host().block;
    await rig.converge(web);
    await rig.destroy(web);
    expect([simulator.has(details.primaryIPv4), simulator.has(details.primaryIPv6)]).toEqual([true, false]);
  });
});
