import { digest } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { canonical } from "../../src/robot/canonical.ts";
import { world } from "./world.ts";

describe("before a running system is touched", () => {
  test.each([
    [{ rootDevices: [{ wwn: "eui.typo" }] }, /matches no disk/],
    [{ rootDevices: undefined }, /rootDevices is not set/],
    [{ raidLevel: 5 }, /RAID 5 needs 3 disks/],
    [{ partitions: [{ mount: "/", size: "2T" }] }, /the partitions need/],
    [{ image: { url: "/Debian-1208-arm64-base.tar" } }, /is for aarch64, and the server is x86_64/],
    [{ image: { url: "/Rocky-810-amd64-base.tar" } }, /rocky 8 on a server with UEFI/],
    [{ image: { url: "/ubuntu-24.04-amd64-base.tar" } }, /with no dot/],
  ])("%j is refused", async (change, message) => {
    const { rig, host } = await world();
    const server = await rig.provision(host);
    host.block = { ...host.block, ...change };
    expect(rig.provider.preflight(rig.machine(host, server), "install").message).toMatch(message);
    expect(rig.provider.preflight(rig.machine(host, server), "wipe")).toBeUndefined();
  });

  test("a disk that was exchanged under the running system is known after `verify`", async () => {
    const { rig, host, machine } = await world();
    await rig.provision(host);
    machine.disks[1] = { ...machine.disks[1], wwn: "eui.new" };
    host.block.rootDevices[1] = { wwn: "eui.new" };
    await rig.reach(host, "verify");
    expect(rig.provider.preflight(rig.machine(host, await rig.find(host)), "install")).toBeUndefined();
  });

  test("half of an adopted mirror is not wiped for an install that the other half would boot before", async () => {
    const { rig, host, machine } = await world();
    await rig.provision(host);
    host.memory = undefined;
    Object.assign(machine.system, { mark: undefined, root: undefined });
    host.block.rootDevices.pop();
    await rig.reach(host, "verify");
    const { message } = rig.provider.preflight(rig.machine(host, await rig.find(host)), "install");
    expect(message).toContain(`might boot instead: wwn ${machine.disks[1].wwn}`);
  });

  test("an adopted server needs to be told its disks", async () => {
    const { rig, host, simulator } = await world({ rootDevices: undefined });
    simulator.addStranger("db", 1);
    await rig.reach(host, "adopt");
    const machine = rig.machine(host, await rig.find(host));
    for (const goal of ["wipe", "install"])
      expect(rig.provider.preflight(machine, goal).message).toMatch(/set rootDevices/);
  });
});

describe("the canonical form", () => {
  const url = "/a-1-amd64-b.tar";
  const hex = "ab".repeat(32);
  const standard = [
    { mount: "/boot", size: "1024M", filesystem: "ext4" },
    { mount: "/", size: "all" },
  ];

  test.each([
    [{ raidLevel: 1, logicalVolumes: [], partitions: standard }, {}],
    [{ image: { url, format: "tar", checksum: `sha256:${hex.toUpperCase()}` } }, { image: { url, checksum: hex } }],
    [{ image: { url, format: "raw", seed: "nocloud" } }, { image: { url, format: "raw" } }],
    [{ rootDevices: [{ wwn: "B", all: false }, { wwn: "a" }] }, { rootDevices: [{ wwn: "a" }, { wwn: "b" }] }],
  ])("of %j is that of %j", (one, other) => {
    expect(canonical(one)).toEqual(canonical(other));
  });

  test("keeps what changes the system", () => {
    const blocks = [{}, { raidLevel: 0 }, { partitions: standard.toReversed() }, { rootDevices: [{ serial: "a" }] }];
    const forms = [...blocks, { rootDevices: [{ serial: "A" }] }].map((block) => JSON.stringify(canonical(block)));
    expect(new Set(forms).size).toBe(5);
  });

  test.each([
    ["respelled", (host) => Object.assign(host.block, { rootDevices: [{ all: true, model: "samsung" }] })],
    [
      "pinned as written",
      (host) => Object.assign(host.memory.root, { hints: digest("rootDevices", host.block.rootDevices) }),
    ],
  ])("hints that are %s still leave a later disk alone", async (_how, edit) => {
    const { rig, host, machine } = await world({ rootDevices: [{ model: "SAMSUNG", all: true }] });
    await rig.provision(host);
    machine.disks.push({ ...machine.disks[0], wwn: "eui.new", bootable: false });
    edit(host);
    for (const goal of ["wipe", "install"]) await rig.reach(host, goal);
    expect(machine.disks[2].bootable).toBe(false);
  });
});
