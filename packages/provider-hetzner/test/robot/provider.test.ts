import { hour, minute } from "@hostwright/core";
import { Rig, simulatedOrigin } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { hetznerRobot } from "../../src/index.ts";
import { world } from "./world.ts";

const oldModel = { resets: ["sw", "hw", "man"] };

describe("failures name their cause", () => {
  test.each([
    [[{ wwn: "0x5000" }], /"0x5000"} matches no disk. The server's disks: wwn eui.000000000186a100 \(SAMSUNG/],
    [undefined, /rootDevices is not set. The server's disks: wwn eui.*476 GiB/],
    [[{ model: "samsung" }], /matches 2 disks/],
    [[{ all: true, minSizeGiB: 500 }], /matches no disk/],
    [[{ wwn: "EUI.000000000186A100" }], /another disk holds a system.*eui.000000000186a101/],
  ])("rootDevices %j stops before any write", async (rootDevices, message) => {
    const { failure, count, assess } = await world({ rootDevices });
    expect((await failure("install")).message).toMatch(message);
    expect(count("install")).toBe(0);
    expect(await assess()).toMatchObject({ content: "unknown", hardware: { disks: { length: 2 } } });
  });

  test("a rescue system with a changed host key gets no user data until a person accepts the key", async () => {
    const { rig, host, machine, failure, count } = await world();
    await rig.pursue(host, "install", { stopAfter: 4 });
    machine.rescue.hostKey = machine.newHostKey();
    const { message, class: faultClass } = await failure("install");
    expect([faultClass, count("install")]).toEqual(["Conflict", 0]);
    expect(message).toContain(`set ssh.acceptHostKey to ${machine.rescue.hostKey}`);
    host.block.ssh.acceptHostKey = machine.rescue.hostKey;
    await rig.reach(host, "install");
  });

  test("an installed system with a changed host key is reported", async () => {
    const { rig, host, machine, failure } = await world();
    await rig.pursue(host, "install", { stopAfter: 7 });
    machine.installed.hostKey = machine.newHostKey();
    expect((await failure("install")).message).toMatch(/host key of the installed system has changed/);
  });

  test("a reboot escalates from SSH to sw to hw, arming the rescue system each time", async () => {
    const { rig, host, machine, resets } = await world();
    await rig.reach(host, "install");
    Object.assign(machine, oldModel, { hangsOn: ["ssh", "sw", "hw"] });
    const before = rig.faults.requests.length;
    const { faults } = await rig.pursue(host, "wipe");
    expect(faults[0].message).toMatch(
      /did not come up after a reboot by ssh, then sw, then hw: the server does not answer/,
    );
    expect(resets().slice(1)).toEqual(["sw", "hw"]);
    expect(rig.faults.requests.slice(before).filter(({ body }) => body?.includes("os=linux"))).toHaveLength(3);
    machine.hangsOn = [];
    await rig.reach(host, "wipe");
  });

  test("firmware that skips the network is suspected", async () => {
    const { simulator, machine, failure } = await world();
    simulator.addStranger("", 1);
    machine.bootsFromNetwork = false;
    expect((await failure("install")).message).toMatch(/firmware may not try the network first/);
  });

  test("a first boot that hangs is reported and never reset", async () => {
    const { rig, host, machine, count } = await world();
    machine.hangsOn = ["ssh"];
    const { faults } = await rig.pursue(host, "install", { tolerate: 3 });
    expect(faults.at(-1).message).toMatch(/after the reboot the server does not answer/);
    expect(count("reset")).toBe(1);
    await rig.act(host, (task) => rig.session.reboot(task));
    await rig.wait(5 * minute);
    await rig.reach(host, "install");
  });

  test("a failed post-install script is reported, and the install repeated", async () => {
    const { rig, host, simulator, count } = await world();
    simulator.failNext("postInstall", 1);
    const { faults } = await rig.reach(host, "install", { tolerate: 1 });
    expect([faults[0].message, count("install")]).toEqual(["the post-install script failed", 2]);
  });

  test("a cloud-init error is reported until it is put right, and nothing is installed again", async () => {
    const { rig, host, simulator, machine, count } = await world();
    simulator.failNext("cloudInit", 1);
    const { faults } = await rig.pursue(host, "install", { tolerate: 2 });
    expect(faults.at(-1)).toMatchObject({
      operation: "run cloud-init",
      message: expect.stringMatching(/scripts-user/),
    });
    machine.system.cloudInit = "done";
    await rig.reach(host, "install");
    expect(count("install")).toBe(1);
  });

  test("a power cut during an install is reported and recovered from", async () => {
    const { rig, host, simulator, machine } = await world();
    await rig.pursue(host, "install", { stopAfter: 5 });
    simulator.powerByHand(`${machine.number}`, false);
    const { faults } = await rig.reach(host, "install", { tolerate: 1 });
    expect(faults[0].message).toMatch(/rescue system was out of reach for 30m/);
  });
});

describe("ownership", () => {
  test.each(["verify", "inspect", "adopt", "install", "wipe", "release", "abandon"])(
    "a wrong ip blocks %s",
    async (goal) => {
      const { rig, host, simulator } = await world({ ip: "127.77.9.9" });
      expect(await rig.pursue(host, goal)).toMatchObject({ end: "blocked", faults: [{ class: "InvalidSpec" }] });
      expect(simulator.deeds).toEqual([]);
    },
  );

  test("an address in the server's IPv6 network matches", async () => {
    const { rig, host } = await world({ ip: "2001:DB8:1:86a1:0::2" });
    expect((await rig.pursue(host, "verify")).end).toBe("done");
  });

  test.each(["web-1", "old"])("a server named %s is ours, and is not reset to see what it holds", async (name) => {
    const { rig, host, simulator, assess } = await world();
    host.common = { previousName: "old" };
    simulator.addStranger(name, 1);
    expect(await assess()).toEqual({ content: "installed", mark: { format: 2, fleet: "test", host: name } });
    for (const goal of ["inspect", "install"]) await rig.reach(host, goal);
    await rig.converge(host);
    expect(simulator.deeds.filter(({ kind }) => kind !== "edit")).toEqual([]);
    expect(simulator.servers()[0].name).toBe("web-1");
  });

  test("adopting only renames", async () => {
    const { rig, host, simulator } = await world();
    simulator.addStranger("db", 1);
    await rig.reach(host, "adopt");
    expect([simulator.deeds.map(({ kind }) => kind), simulator.servers()[0].name]).toEqual([["edit"], "web-1"]);
  });

  test("a changed hostname renames the server, and a person's rename takes it away", async () => {
    const { rig, host, machine, assess } = await world();
    await rig.provision(host);
    host.common = { hostname: "www" };
    await rig.converge(host);
    expect(machine.name).toBe("www");
    machine.name = "mine";
    expect(await assess()).toMatchObject({ content: "unknown" });
  });

  test("the name is gone before a wipe's first reset", async () => {
    const { rig, host, simulator } = await world();
    await rig.provision(host);
    await rig.reach(host, "wipe");
    expect(simulator.deeds.findLast(({ kind }) => kind === "reset").server.name).toBe("Unassigned");
  });

  test("a server that Robot could not switch on again is released running", async () => {
    const { rig, host, machine, assess } = await world();
    await rig.provision(host);
    Object.assign(machine, oldModel);
    await rig.destroy(host);
    expect([machine.powered, (await assess()).mark]).toEqual([true, undefined]);
  });
});

describe("disks", () => {
  test("hints are pinned, so a disk that is added later is neither wiped nor installed on", async () => {
    const { rig, host, machine } = await world({ rootDevices: [{ all: true }] });
    await rig.provision(host);
    machine.disks.push({ ...machine.disks[0], wwn: "eui.new", bootable: false });
    await rig.reach(host, "wipe");
    await rig.reach(host, "install");
    expect(machine.disks.map(({ bootable }) => bootable)).toEqual([true, true, false]);
    expect(rig.provider.wipeScope(host.block, host.memory)).toMatch(/eui.000000000186a100, eui.000000000186a101 \(/);
  });

  test("a wipe erases where the system is, whatever the hints say by now", async () => {
    const { rig, host, machine } = await world();
    await rig.provision(host);
    machine.disks.push({ ...machine.disks[0], wwn: "eui.data" });
    host.block = { ...host.block, rootDevices: [{ wwn: "eui.data" }] };
    await rig.reach(host, "wipe");
    expect(machine.disks.map(({ bootable }) => bootable)).toEqual([false, false, true]);
    host.block = { ...host.block, wipe: { scope: "all" } };
    await rig.reach(host, "wipe");
    expect(machine.disks[2].bootable).toBe(false);
  });
});

describe("the account", () => {
  test("a listing shows a cancelled contract and the chosen form of provider ID", async () => {
    const { rig, host, machine } = await world({}, { settings: { providerIDFormat: "legacy" } });
    machine.cancelled = true;
    expect(await rig.find(host)).toMatchObject({
      providerID: "hcloud://bm-100001",
      notice: expect.stringMatching(/cancelled.*2027-06-30/),
      power: "unknown",
    });
  });

  test("100 servers at rest cost two requests a listing, and no SSH", async () => {
    const { rig, simulator, clock } = await world();
    const hosts = Array.from({ length: 100 }, (_, n) => rig.host(`web-${n + 1}`, simulator.hostBlock(n + 1)));
    for (const [n, host] of hosts.entries()) simulator.addStranger(host.name, n + 1);
    for (let elapsed = 0; elapsed < hour; elapsed += 2 * minute) {
      await clock.advance(2 * minute);
      for (const [n, server] of (await rig.list()).entries()) {
        expect([rig.assess(hosts[n], server).content, rig.diff(hosts[n], server)]).toEqual(["installed", []]);
      }
    }
    expect(simulator.usage()).toEqual({ server: 30, key: 30 });
  });

  test("each request is charged to the allowance that Robot charges, and the last one is throttling", async () => {
    const spent = {};
    const admit = ({ bucket }) => {
      spent[bucket] = (spent[bucket] ?? 0) + 1;
    };
    const { rig, host, simulator } = await world({}, { gate: { admit, report() {} } });
    const server = await rig.provision(host);
    const task = { ...rig.task(host), server, memory: host.memory };
    const noted = await rig.session.mark({ ...task, mark: { ...task.mark, aside: "maintenance.1" } });
    await rig.session.unmark({ ...task, server: noted.server });
    const { ssh, ...requests } = spent;
    expect([ssh, requests]).toEqual([2, simulator.usage()]);
    expect(Object.keys(requests).sort()).toEqual(Object.keys(rig.provider.hourlyLimits).sort());
    while (spent.server < rig.provider.hourlyLimits.server) expect((await rig.session.list()).ok).toBe(true);
    expect((await rig.session.list()).fault).toMatchObject({ class: "RateLimited", status: 403, retryAfterMs: hour });
  });

  test("three failed logins lock even the right password out for as long as the provider says", async () => {
    const { rig, simulator, clock } = await world();
    const secret = simulator.secret(simulatedOrigin);
    const wrong = await Rig.simulate(rig.provider, simulator, { clock, secret: { ...secret, password: "mistyped" } });
    for (let attempt = 0; attempt < 3; attempt++) expect((await wrong.session.list()).fault.class).toBe("Credentials");
    expect([simulator.failedLogins, (await rig.session.list()).ok]).toEqual([3, false]);
    await clock.advance(rig.provider.lockoutMs);
    expect((await rig.session.list()).ok).toBe(true);
  });

  test("only the login and the endpoint identify the account", () => {
    const { credentialOf } = hetznerRobot();
    const secret = { username: "u", password: "p", endpoint: simulatedOrigin, sshPrivateKey: "a" };
    expect(credentialOf({ ...secret, password: "p\r\n", sshPrivateKey: "b" })).toBe(credentialOf(secret));
    expect(credentialOf({ ...secret, password: "q" })).not.toBe(credentialOf(secret));
  });

  test("the key is uploaded once for all servers", async () => {
    const { rig, host, simulator } = await world();
    await rig.reach(host, "inspect");
    await rig.reach(rig.host("web-2", simulator.hostBlock(2)), "inspect");
    expect(simulator.usage()["key-upload"]).toBe(1);
  });
});
