import { describe, expect, test } from "vitest";
import { bench, hdd, mac, ssd } from "./bench.ts";

const keeping = (...keep) => ({ wipe: { keep } });
const keepingMirror = { wipe: { keep: [{ serial: "A" }, { serial: "C" }], keepArrays: true } };

describe("wipe.keep", () => {
  test.each([{ serial: "A" }, { wwn: "0x500A" }, { serial: "A", wwn: "0x500a" }])("spares %j", async (entry) => {
    const { rig, host, intact } = await bench(keeping(entry));
    await rig.provision(host);
    await rig.destroy(host);
    expect(intact()).toEqual(["A"]);
  });

  test("spares a disk of a running machine that was never inspected, even if the memory is lost at each step", async () => {
    const { rig, host, intact } = await bench(keeping({ serial: "A" }));
    await rig.reach(host, "adopt");
    while ((await rig.pursue(host, "wipe", { stopAfter: 3 })).end === "stopped") host.memory = undefined;
    expect([rig.assess(host, await rig.until(host)).content, intact()]).toEqual(["clean", ["A"]]);
  });

  test("keeps the image off the kept disk, though that is the smallest", async () => {
    const { rig, host, node } = await bench(keeping({ serial: "B" }), [hdd, ssd, { ...hdd, wwn: "0xc", serial: "C" }]);
    await rig.provision(host);
    expect(node().instance_info.root_device).toEqual({ wwn: "s== 0x500a", serial: "s== A" });
  });

  test("spares an array on the kept disks", async () => {
    const mirror = [hdd, { ...hdd, wwn: "0xc", serial: "C" }].map((disk) => ({ ...disk, inArray: true }));
    const { rig, host, intact } = await bench(keepingMirror, [...mirror, ssd]);
    await rig.provision(host);
    expect(intact()).toEqual(["A", "C"]);
  });

  test("breaks up a spared array once its disks are no longer kept", async () => {
    const mirror = [hdd, { ...hdd, wwn: "0xc", serial: "C" }].map((disk) => ({ ...disk, inArray: true }));
    const { simulator, rig, host, change } = await bench(keepingMirror, [...mirror, ssd]);
    await rig.provision(host);
    change(keeping());
    await rig.reach(host, "wipe");
    expect(simulator.drivesOf(mac).filter(({ inArray }) => inArray)).toEqual([]);
  });

  test.each([
    { keep: [{ serial: "A" }] },
    { keep: [{ serial: "B" }], keepArrays: true },
    { keep: [{ serial: "A" }, { serial: "B" }] },
  ])("with %j, does not call a machine clean whose array it has to spare", async (wipe) => {
    const mirror = [hdd, { ...hdd, wwn: "0xc", serial: "C" }].map((disk) => ({ ...disk, inArray: true }));
    const { rig, host, intact, refusal } = await bench({ wipe }, [...mirror, ssd]);
    expect(await refusal("wipe")).toMatch(/^InvalidSpec.*\/dev\/md.*keep all of its disks/);
    expect([rig.assess(host, await rig.until(host)).content, intact()]).toEqual(["unknown", ["A", "C", "B"]]);
  });

  test.each([
    ["matches no disk", [hdd, ssd], { serial: "typo" }, /no disk matches serial typo.*0x500a.*0x500b/],
    ["mixes two disks", [hdd, ssd], { serial: "A", wwn: "0x500b" }, /no disk matches/],
    ["names a SCSI disk without a WWN", [{ ...hdd, wwn: undefined }, ssd], { serial: "A" }, /has no WWN/],
    ["names a disk that shares its WWN", [hdd, { ...ssd, wwn: hdd.wwn }], { serial: "A" }, /cannot tell which/],
  ])("stops before any write if it %s", async (_name, drives, entry, words) => {
    for (const running of [false, true]) {
      const { rig, host, intact, refusal } = await bench(keeping(entry), drives);
      if (running) await rig.reach(host, "adopt");
      expect(await refusal("wipe")).toMatch(words);
      expect([rig.assess(host, await rig.until(host)).content, intact()]).toEqual(["unknown", ["A", "B"]]);
    }
  });

  test("spares an NVMe disk without a WWN", async () => {
    const { rig, host, intact } = await bench(keeping({ serial: "A" }), [{ name: "/dev/nvme0n1", serial: "A" }, ssd]);
    await rig.provision(host);
    expect(intact()).toEqual(["A"]);
  });

  test("leaves a system running where no agent may list its disks", async () => {
    const { rig, host, node, refusal } = await bench({
      ...keeping({ wwn: "0x500a" }),
      interfaces: { inspect: "redfish" },
    });
    await rig.reach(host, "adopt");
    expect(await refusal("wipe")).toMatch(/^InvalidSpec: only the agent.*interfaces.inspect says redfish/);
    expect(node().provision_state).toBe("active");
  });

  test("finds a disk that was added since the last inspection, once wipe.inspect is set", async () => {
    const { simulator, rig, host, node, change, intact, refusal } = await bench({ inspect: true }, [ssd]);
    await rig.provision(host);
    simulator.setDrives(mac, [hdd, ssd]);
    change(keeping({ serial: "A" }));
    expect([await refusal("wipe"), node().provision_state]).toEqual([
      expect.stringContaining("set wipe.inspect"),
      "active",
    ]);
    change({ wipe: { keep: [{ serial: "A" }], inspect: true } });
    expect([await refusal("wipe"), await refusal("install"), intact()]).toEqual([undefined, undefined, ["A"]]);
  });

  test("makes the machine count as holding data again when a disk is dropped from it", async () => {
    const { rig, host, change, intact } = await bench(keeping({ serial: "A" }));
    await rig.reach(host, "wipe");
    change(keeping());
    expect(rig.assess(host, await rig.until(host)).content).toBe("unknown");
    await rig.reach(host, "wipe");
    expect(intact()).toEqual([]);
  });
});

describe("rootDevice on a driver that inspects through its BMC", () => {
  test.each([
    [{ inspect: true, rootDevice: { serial: "B" } }, [hdd, ssd]],
    [{ rootDevice: { rotational: false } }, [hdd, ssd]],
    [{ inspect: true }, [ssd]],
  ])("%j is resolved by the agent", async (block, drives) => {
    const { rig, host, node } = await bench(block, drives);
    await rig.provision(host);
    expect(node().instance_info.root_device).toEqual({ wwn: "s== 0x500b", serial: "s== B" });
  });

  test("is not judged by the BMC's list, where the Host insists on that", async () => {
    const { rig, host, node } = await bench({
      inspect: true,
      interfaces: { inspect: "redfish" },
      rootDevice: { serial: "B" },
    });
    await rig.provision(host);
    expect(node().instance_info.root_device).toEqual({ serial: "s== B" });
  });

  test("is looked for afresh, once, when it changes along with the disks", async () => {
    const { simulator, change, refusal } = await bench({ rootDevice: { rotational: false } }, [hdd]);
    expect(await refusal("install")).toContain("no disk matches");
    const boots = simulator.deeds.length;
    expect([await refusal("install"), simulator.deeds.length]).toEqual([expect.stringContaining("no disk"), boots]);
    simulator.setDrives(mac, [hdd, ssd]);
    change({ rootDevice: { serial: "B" } });
    expect(await refusal("install")).toBeUndefined();
  });
});

describe("software RAID", () => {
  const raid = { volumes: [{ level: 1, controller: "software" }] };
  const members = (simulator) => simulator.drivesOf(mac).filter(({ inArray }) => inArray).length;

  test("is made on used disks, made again in a reinstall, and gone after the last wipe", async () => {
    const { simulator, rig, host } = await bench({ raid });
    const counts = [];
    for (const goal of ["install", "wipe", "install", "wipe"]) {
      await rig.reach(host, goal);
      counts.push(members(simulator));
    }
    expect(counts).toEqual([2, 0, 2, 0]);
  });

  test("is broken up though the Host no longer names it and the memory is lost", async () => {
    const { simulator, rig, host, change } = await bench({ raid });
    await rig.provision(host);
    change({ raid: undefined });
    host.memory = undefined;
    await rig.reach(host, "wipe");
    expect(members(simulator)).toBe(0);
  });

  test("that an inspection finds is broken up", async () => {
    const old = [hdd, ssd].map((disk) => ({ ...disk, inArray: true }));
    const { simulator, rig, host } = await bench({ rootDevice: { rotational: false } }, old);
    await rig.provision(host);
    expect(members(simulator)).toBe(0);
    expect((await rig.reach(host, "wipe")).steps).toEqual(["tearing down and cleaning"]);
  });

  test("gives the controller its interface back", async () => {
    const { rig, host, node, change } = await bench({ raid });
    await rig.provision(host);
    await rig.reach(host, "wipe");
    change({ raid: { volumes: [{ level: 1 }] } });
    await rig.reach(host, "install");
    expect(node().raid_interface).toBe("redfish");
  });

  test("works on a driver without RAID, where a controller's volume is refused", async () => {
    const { change, refusal, intact } = await bench({ driver: "ipmi", raid: { volumes: [{ level: 1 }] } });
    expect([await refusal("install"), intact()]).toEqual([expect.stringMatching(/^InvalidSpec.*no-raid/), ["A", "B"]]);
    change({ raid });
    expect(await refusal("install")).toBeUndefined();
  });
});
