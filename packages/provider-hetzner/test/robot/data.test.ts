import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { world } from "./world.ts";

const lvm = {
  partitions: [
    { mount: "/boot", size: "1G" },
    { volumeGroup: "vg0", size: "all" },
  ],
  logicalVolumes: [{ volumeGroup: "vg0", name: "root", mount: "/", size: "all" }],
};

async function withDataDisk(block = {}, volumeGroups = []) {
  const here = await world(block);
  const data = { ...here.machine.disks[0], wwn: "eui.data", bootable: false, volumeGroups };
  here.machine.disks.push(data);
  return { ...here, data };
}

describe("other disks", () => {
  test("keep their volume groups through an install with LVM", async () => {
    const { rig, host, data } = await withDataDisk(lvm, ["ceph"]);
    await rig.provision(host);
    expect(data.volumeGroups).toEqual(["ceph"]);
  });

  test("that were added after the install are not wiped for a hint that takes all, even after the state is lost", async () => {
    const { rig, host, machine } = await world({ rootDevices: [{ all: true }] });
    await rig.provision(host);
    machine.disks.push({ ...machine.disks[0], wwn: "eui.data", bootable: false, volumeGroups: ["ceph"] });
    host.memory = undefined;
    for (const goal of ["verify", "wipe", "install"]) await rig.reach(host, goal);
    expect(machine.disks[2]).toMatchObject({ bootable: false, volumeGroups: ["ceph"] });
  });

  test("refuse, while the system still runs, a group that installimage would confuse with one of theirs", async () => {
    const { rig, host, data } = await withDataDisk();
    const server = await rig.provision(host);
    data.volumeGroups = ["vg0data"];
    host.block = { ...host.block, ...lvm };
    await rig.reach(host, "verify");
    expect(rig.provider.preflight(rig.machine(host, server), "install").message).toMatch(/vg0data on disk eui.data/);
  });

  test.each([
    ["all", []],
    ["system", ["ceph"]],
  ])("hold a pool's wipe until wipe.scope says %s", async (scope, left) => {
    const { rig, host, data, count, failure, assess } = await withDataDisk({}, ["ceph"]);
    host.pool = "workers";
    const server = await rig.provision(host);
    expect(rig.provider.preflight(rig.machine(host, server), "wipe").message).toMatch(/leave data on wwn eui.data/);
    expect([(await failure("wipe")).class, count("wipe")]).toEqual(["InvalidSpec", 0]);
    host.block = { ...host.block, wipe: { scope } };
    await rig.reach(host, "wipe");
    expect([(await assess()).content, data.volumeGroups]).toEqual(["clean", left]);
  });

  test("keep a machine that was wiped for a reinstall from being offered", async () => {
    const { rig, host, data, failure, assess } = await withDataDisk({}, ["ceph"]);
    await rig.provision(host);
    await rig.reach(host, "wipe");
    expect((await assess()).content).toBe("clean");
    host.common = { state: "Available" };
    expect((await assess()).content).toBe("dirty");
    expect((await failure("wipe")).message).toMatch(/set wipe.scope/);
    host.block = { ...host.block, wipe: { scope: "all" } };
    expect((await assess()).content).toBe("dirty");
    await rig.reach(host, "wipe");
    expect([(await assess()).content, data.volumeGroups]).toEqual(["clean", []]);
  });
});

describe("a wiped machine is no longer called clean", () => {
  test("once a person has renamed it", async () => {
    const { rig, host, machine, assess } = await world();
    await rig.reach(host, "wipe");
    machine.name = "billing";
    expect(await assess()).toMatchObject({ content: "unknown" });
  });

  test.each(["theirs", "ours"])("once a system answers on it that takes a key of %s", async (whose) => {
    const { rig, host, machine, count, failure, assess } = await world();
    await rig.reach(host, "wipe");
    const keys = whose === "ours" ? machine.rescue.keys : [];
    const system = { hostKey: machine.newHostKey(), keys, cloudInit: "done" };
    Object.assign(machine, { rescue: undefined, system, installed: system, content: "system" });
    const resets = count("reset");
    for (const goal of ["install", "wipe"]) expect((await failure(goal)).message).toContain(system.hostKey);
    expect([(await assess()).content, count("reset")]).toEqual(["unknown", resets]);
    host.block.ssh.acceptHostKey = system.hostKey;
    await rig.reach(host, "install");
  });

  test("but it is when only our SSH key has changed", async () => {
    const { rig, host, machine } = await world();
    await rig.reach(host, "wipe");
    machine.rescue = { ...machine.rescue, keys: [] };
    await rig.reach(host, "install");
  });
});

describe("a server with the booting name", () => {
  async function stoppedIn(phase) {
    const here = await world();
    here.rig.newToken(here.host);
    while (here.host.memory?.run?.phase !== phase) await here.step("install");
    return here;
  }

  test.each([false, true])("that has been rebooted holds data, and gets its name (state lost: %s)", async (lost) => {
    const { rig, host, machine, clock, count, assess } = await stoppedIn("leaving");
    await clock.advance(720 * hour);
    if (lost) host.memory = undefined;
    expect([machine.name, (await assess()).content]).toEqual(["Booting-web-1", "installed"]);
    const server = await rig.find(host);
    rig.remember(host, await rig.session.update(rig.serverTask(host, server), rig.diff(host, server)));
    expect([machine.name, (await assess()).mark, count("install")]).toEqual(["web-1", host.mark, 1]);
  });

  test("that is still in the rescue system is found to be unfinished after the state is lost", async () => {
    const { rig, host, machine, clock, count, assess } = await stoppedIn("written");
    host.memory = undefined;
    await clock.advance(minute);
    await rig.reach(host, "verify");
    expect((await assess()).content).toBe("dirty");
    await rig.reach(host, "install");
    expect([machine.name, count("install")]).toEqual(["web-1", 1]);
  });
});

test("a server that only has the name shows no token until its disk has been read", async () => {
  const { rig, host, simulator, assess } = await world();
  await rig.provision(host);
  const { token } = host;
  host.memory = undefined;
  expect((await assess()).mark.token).toBeUndefined();
  await rig.reach(host, "verify");
  expect((await assess()).mark.token).toBe(token);

  const namesake = rig.host("web-2", simulator.hostBlock(2));
  simulator.addStranger("web-2", 2);
  await rig.reach(namesake, "verify");
  expect(rig.assess(namesake, await rig.find(namesake)).mark.token).toBeUndefined();
});
