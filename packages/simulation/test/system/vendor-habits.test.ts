import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { approveAll, converge, deeds, destructions, fleet, loseState, usable } from "./support.ts";

const replace = { updatePolicy: "Replace" };

async function running(type, block = {}) {
  const here = await fleet(type, 1, { host: { [type]: block } });
  const { world, account } = here;
  const write = (changed, spec = {}) =>
    world.writeHost(account, "web-1", { ...usable(account), ...spec, [type]: changed });
  const ready = () => world.condition("Host", "web-1");
  return { ...here, write, ready, id: () => world.host("web-1").status.serverId };
}

describe("Hetzner Cloud", () => {
  test("a replacement reaches a fallback, and keeps the floating IP, the backups and the load balancer", async () => {
    const { world, simulator, write, id } = await running("hetznerCloud");
    const [old, ip, balancer] = [id(), simulator.add("floating_ips", "a"), simulator.add("load_balancers", "b")];
    for (const each of [ip, balancer]) simulator.attachByHand(old, each);
    simulator.enableBackups(old);
    simulator.retire("cx23", "nbg1");
    write({ location: "nbg1", fallbacks: [{ location: "hel1" }] }, replace);
    await converge(world);
    expect(id()).not.toBe(old);
    expect(simulator.show(id())).toMatchObject({
      location: { name: "hel1" },
      backup_window: "22-02",
      load_balancers: [balancer],
      public_net: { floating_ips: [ip] },
    });
  });

  test("a rebuild that failed is not Ready after the state is lost", async () => {
    const { world, account, simulator, write, ready } = await running("hetznerCloud");
    simulator.failNext("install", 100);
    write({ image: "debian-12" }, replace);
    await world.commit();
    expect(await world.until(() => deeds(account, "install").length > 0)).toBe(true);
    await world.pass(5000);
    await loseState(world);
    expect(await world.sync(hour)).not.toBe("converged");
    expect(ready().status).toBe("False");
  });

  test("an address that Hetzner refuses half way leaves the server running on its old one", async () => {
    const { world, account, simulator, write, ready, id } = await running("hetznerCloud");
    const networks = [simulator.add("networks", "main")];
    write({ networks, privateIP: "10.0.0.9" });
    await converge(world);
    simulator.occupyAddress(networks[0], "10.0.0.7");
    write({ networks, privateIP: "10.0.0.7" }, replace);
    await world.commit();
    await world.pass(50 * minute);
    expect(simulator.show(id())).toMatchObject({ status: "running", private_net: [{ ip: "10.0.0.9" }] });
    expect(deeds(account, "power").filter(({ server }) => server.powered)).toHaveLength(1);
    expect(ready().message).toMatch(/IP not available/);
  });
});

test("OpenStack: a policy against releasing addresses does not end a replacement with no server", async () => {
  const floatingIP = { network: "public" };
  const { world, simulator, write } = await running("openstack", { floatingIP });
  simulator.configure({ keepsFloatingIps: true });
  write({ floatingIP, image: "second" }, replace);
  await converge(world);
  expect([simulator.servers().map(({ image }) => image), simulator.floatingIps().length]).toEqual([["second"], 1]);
});

describe("Hetzner Robot", () => {
  test("a volume group that installimage would confuse is refused while the system still runs", async () => {
    const { world, account, simulator, write, ready } = await running("hetznerRobot");
    const { disks } = simulator.machine(1);
    disks.push({ ...disks[0], wwn: "eui.data", bootable: false, volumeGroups: ["vg0_data"] });
    const before = destructions(account).length;
    const partitions = [
      { mount: "/boot", size: "1G" },
      { volumeGroup: "vg0", size: "all" },
    ];
    write({ partitions, logicalVolumes: [{ volumeGroup: "vg0", name: "root", mount: "/", size: "all" }] }, replace);
    await world.sync(hour);
    expect([destructions(account).length, ready().message]).toEqual([before, expect.stringContaining("vg0_data")]);
  });

  test("a clean machine whose wipe.scope grows is not offered, and is wiped again once a person agrees", async () => {
    const { world, simulator, write } = await running("hetznerRobot");
    const { disks } = simulator.machine(1);
    const data = { ...disks[0], wwn: "eui.data", bootable: false, volumeGroups: ["ceph"] };
    disks.push(data);
    const offer = (scope) => write({ wipe: { scope } }, { state: "Available", overwriteUntil: undefined });
    offer("system");
    await converge(world);
    offer("all");
    await world.sync();
    expect([world.host("web-1").status.phase, data.volumeGroups]).toEqual(["Pending", ["ceph"]]);
    expect(await approveAll(world)).toBe(1);
    await converge(world);
    expect([world.host("web-1").status.phase, data.volumeGroups]).toEqual(["Available", []]);
  });

  test.each([
    [{ method: "quick" }, { method: "zero" }, 2],
    [{ method: "zero" }, { method: "quick" }, 1],
    [{ scope: "all" }, { scope: "system" }, 1],
    [{ scope: "system" }, { scope: "all" }, 1],
  ])(
    "a machine with no other disk that is wiped by %j, and then asks for %j, has %d wipes",
    async (first, then, wipes) => {
      const { world, account, write } = await running("hetznerRobot");
      for (const wipe of [first, then]) {
        write({ wipe }, { state: "Available", overwriteUntil: undefined });
        await converge(world);
      }
      expect(deeds(account, "wipe")).toHaveLength(wipes);
    },
  );

  test("a changed hostname renames the server, even under Replace", async () => {
    const { world, account, simulator, write } = await running("hetznerRobot");
    const before = deeds(account, "wipe", "install", "reset").length;
    write({}, { ...replace, hostname: "front" });
    await converge(world);
    expect([simulator.machine(1).name, deeds(account, "wipe", "install", "reset").length]).toEqual(["front", before]);
  });

  test("a server that merely has a Host's name is left alone until the Host adopts it", async () => {
    const world = new World();
    const account = world.addAccount("hetznerRobot");
    const machine = account.simulator.machine(1);
    const system = { hostKey: machine.newHostKey(), keys: [], cloudInit: "done" };
    Object.assign(machine, { name: "web-1", system, installed: system, content: "system" });
    world.writeHost(account, "web-1", { ...usable(account), state: "Absent" });
    await world.sync(3 * hour);
    expect(world.condition("Host", "web-1")).toMatchObject({
      reason: "Conflict",
      message: expect.stringContaining("adopt"),
    });
    world.writeHost(account, "web-1", { adopt: {} });
    await converge(world);
    expect([machine.system, deeds(account, "wipe", "install", "reset")]).toEqual([system, []]);
  });

  test("a server that a person takes over after its install was called off is not overwritten", async () => {
    const world = new World();
    const account = world.addAccount("hetznerRobot");
    const writes = () => deeds(account, "wipe", "install", "reset").length;
    account.simulator.failNext("install", 1000);
    world.writeHost(account, "web-1", usable(account));
    await world.sync(hour);
    expect(world.condition("Host", "web-1").reason).toBe("OperationFailed");
    world.writeHost(account, "web-1", { state: "Inspected" });
    await world.sync(hour);
    const machine = account.simulator.machine(1);
    const system = { hostKey: machine.newHostKey(), keys: [], cloudInit: "done" };
    Object.assign(machine, { name: "billing", rescue: undefined, system, installed: system, content: "system" });
    await world.until(() => false, hour);
    const before = writes();
    world.writeHost(account, "web-1", {});
    await world.sync(3 * hour);
    expect([writes(), world.condition("Host", "web-1").reason]).toEqual([before, "UnknownMachine"]);
  });

  test("a wiped machine on which somebody has installed a system is not overwritten", async () => {
    const { world, account, simulator, write, ready } = await running("hetznerRobot");
    write({}, { state: "Available" });
    await converge(world);
    const machine = simulator.machine(1);
    const system = { hostKey: machine.newHostKey(), keys: [], cloudInit: "done" };
    Object.assign(machine, { rescue: undefined, system, installed: system, content: "system" });
    const before = destructions(account).length;
    write({});
    await world.sync(3 * hour);
    expect([destructions(account).length, ready().message]).toEqual([before, expect.stringContaining("somebody has")]);

    write({}, { adopt: {} });
    await converge(world);
    expect([machine.system, machine.name]).toEqual([system, "web-1"]);
  });
});
