import { describe, expect, test } from "vitest";
import { bench, hdd, mac } from "./bench.ts";

describe("one machine's bootMac with another's BMC", () => {
  const other = "52:54:00:00:00:02";

  async function crossed(block) {
    const made = await bench(block);
    made.simulator.setDrives(other, [hdd]);
    made.simulator.wireBmc("https://bmc-2.example", other);
    made.simulator.wireBmc("bmc-2.example", other);
    made.secrets.bmc.address = "bmc-2.example";
    return made;
  }

  test.each([{}, { inspect: true }, { raid: { volumes: [{ level: 1 }] } }])(
    "is a Conflict with %j, restarts nothing, and ends when the address is corrected",
    async (block) => {
      const { simulator, secrets, byHand, intact, refusal } = await crossed({ ...block, rootDevice: { serial: "B" } });
      expect(await refusal("install")).toMatch(new RegExp(`^Conflict.*has ${other}, not ${mac}`));
      expect(simulator.deeds.filter(({ kind }) => kind !== "create" && kind !== "edit")).toEqual([]);
      expect(byHand("GET", "/ports").ports).toMatchObject([{ address: mac }]);
      secrets.bmc.address = "bmc-1.example";
      expect([await refusal("install"), intact(), intact(other)]).toEqual([undefined, [], ["A"]]);
    },
  );

  test("stays a Conflict when the memory is lost, and is let go without a power-off", async () => {
    const { simulator, rig, host, refusal } = await crossed({});
    await refusal("wipe");
    host.memory = undefined;
    expect(await refusal("wipe")).toMatch(/^Conflict/);
    simulator.powerByHand(host.serverId, true);
    expect((await rig.reach(host, "abandon")).steps).toEqual(["removing the node from Ironic"]);
  });

  test("wipes nothing where only the agent can tell", async () => {
    const { intact, refusal } = await crossed({ driver: "ipmi" });
    expect([await refusal("install"), intact(other)]).toEqual([expect.stringContaining("Timeout"), ["A"]]);
  });

  test("wipes nothing where Ironic does not keep the BMC's answer, and a person's port stays", async () => {
    const { simulator, rig, host, byHand, intact, refusal } = await crossed({});
    simulator.configure({ bmcInventoryLost: true });
    await rig.reach(host, "verify");
    byHand("POST", "/ports", { node_uuid: host.serverId, address: "52:54:00:00:00:09" });
    await rig.wait(600_000);
    expect([await refusal("install"), intact(other)]).toEqual([expect.stringContaining("Timeout"), ["A"]]);
    expect(byHand("GET", "/ports").ports).toMatchObject([{ address: mac }, { address: "52:54:00:00:00:09" }]);
  });

  test("costs two more requests to rule out", async () => {
    const { rig, host } = await bench();
    rig.newToken(host);
    // The engine enrols and installs under one token.
    rig.newToken = () => {};
    await rig.provision(host);
    // The rest are listings, which all hosts share, and the rig's own reads.
    const own = rig.faults.requests.filter(
      ({ method, url }) => method !== "GET" || !/limit=|fields=uuid|v1\/$/.test(url),
    );
    expect(own).toHaveLength(7);
  });

  test("is not suspected of a BMC that cannot be inspected", async () => {
    const { simulator, refusal } = await bench();
    simulator.script(mac, "inspect", "fail");
    expect(await refusal("install")).toBeUndefined();
  });
});

describe("an image", () => {
  const url = "http://127.0.0.1/os.raw";
  test.each([
    [{ url, checksum: "5a".repeat(32) }, { image_disk_format: "raw" }],
    [{ url: `${url}.img`, checksum: "5a".repeat(32), format: "raw" }, { image_disk_format: "raw" }],
    [{ url: "oci://registry.example/os:1" }, { image_source: "oci://registry.example/os:1" }],
  ])("%j is installed", async (image, info) => {
    const { rig, host, node } = await bench({ image });
    await rig.provision(host);
    expect(node().instance_info).toMatchObject(info);
  });
});

describe("an Ironic that", () => {
  test.each(["owner", "lessee"])("shows a project's %s less than all still works", async (project) => {
    const { simulator, rig, host, refusal } = await bench();
    simulator.configure({ project });
    simulator.script(mac, "verify", "fail");
    expect(await refusal("verify")).toContain(project === "owner" ? "scripted verify failure" : "policy hides");
    simulator.script(mac, "verify", undefined);
    simulator.failNext("install", 1);
    await rig.provision(host, { tolerate: 2 });
    await rig.destroy(host);
  });

  test("powers off after a failed clean has it retried", async () => {
    const { simulator, rig, host } = await bench();
    simulator.configure({ powerOffAfterFailedClean: true });
    simulator.failNext("wipe", 1);
    const { faults } = await rig.reach(host, "wipe", { tolerate: 1 });
    expect(faults).toMatchObject([{ message: expect.stringContaining("scripted clean failure") }]);
  });

  test("makes a node its own parent is named as the cause, before the node is torn down", async () => {
    const { simulator, rig, host, set, refusal } = await bench();
    await rig.provision(host);
    simulator.configure({ patchSetsParent: true });
    set("description", "anything");
    expect(await refusal("wipe")).toMatch(/^Conflict: the node is its own parent_node.*Debian/);
    expect(await rig.find(host)).toMatchObject({ status: "active" });
  });

  test("may not power a node off says so, and releases it", async () => {
    const { rig, host, set } = await bench();
    await rig.provision(host);
    set("disable_power_off", true);
    host.common = { powered: false };
    await expect(rig.converge(host)).rejects.toThrow(/InvalidSpec.*disable_power_off/);
    await rig.destroy(host);
    expect(await rig.list()).toEqual([]);
  });
});

test.each([
  ["obeys", undefined, ["power", "power"]],
  ["hangs", "fail", ["power", "reset"]],
])("over Redfish, a system that %s is really rebooted", async (_name, behaviour, expected) => {
  const { simulator, rig, host } = await bench();
  await rig.provision(host);
  simulator.script(mac, "shutdown", behaviour);
  const before = simulator.deeds.length;
  await rig.act(host, (task) => rig.session.reboot(task));
  const done = simulator.deeds.slice(before).map(({ kind }) => kind);
  expect([done, simulator.machineAt(mac).powered]).toEqual([expected, true]);
});
