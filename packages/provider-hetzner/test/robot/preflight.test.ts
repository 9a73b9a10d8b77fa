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
  ])("%j is refused", async (change, message) => {
    const { rig, host } = await world();
    const server = await rig.provision(host);
    host.block = { ...host.block, ...change };
    expect(rig.provider.preflight(rig.machine(host, server), "install").message).toMatch(message);
    expect(rig.provider.preflight(rig.machine(host, server), "wipe")).toBeUndefined();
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
