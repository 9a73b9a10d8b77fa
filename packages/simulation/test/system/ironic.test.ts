import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { approveAll, asNode, converge, deeds, fleet, loseState, pooled, usable } from "./support.ts";

const mac = "52:54:00:00:00:01";
const hdd = { name: "/dev/sda", wwn: "0x500a", serial: "A", size: 8 * 2 ** 30, rotational: true };
const ssd = { name: "/dev/sdb", wwn: "0x500b", serial: "B", size: 5 * 2 ** 30, rotational: false };

const warnings = (world) => world.reports.flatMap(({ event }) => (event?.type === "Warning" ? event.message : []));

function scene(provider = {}) {
  const world = new World();
  const account = world.addAccount("ironic", provider);
  const { simulator } = account;
  simulator.setDrives(mac, [hdd, ssd]);
  return {
    world,
    account,
    simulator,
    write: (ironic, spec = usable(account)) => world.writeHost(account, "web-1", { ...spec, ironic }),
    intact: () => simulator.drivesOf(mac).flatMap(({ serial, holdsData }) => (holdsData ? [serial] : [])),
  };
}

test("an adopted machine that was never inspected is reinstalled around its kept disk, unheld", async () => {
  const { world, simulator, write, intact } = scene();
  const spec = { adopt: {}, updatePolicy: "Replace" };
  write({}, spec);
  await converge(world);
  write({ image: simulator.hostBlock(1, "second").image, wipe: { keep: [{ serial: "A" }] } }, spec);
  await converge(world);
  expect([intact(), simulator.machineAt(mac).image]).toEqual([["A"], expect.stringContaining("second")]);
});

test("a slip in wipe.keep stops a wipe, and its correction lets it end", async () => {
  const { world, write, intact } = scene();
  write({}, { adopt: {} });
  await converge(world);
  write({ wipe: { keep: [{ serial: "slip" }] } }, { adopt: {}, state: "Available" });
  await world.sync(hour);
  expect([world.condition("Host", "web-1").message, intact()]).toEqual([expect.stringContaining("slip"), ["A", "B"]]);
  write({ wipe: { keep: [{ serial: "A" }] } }, { adopt: {}, state: "Available" });
  await converge(world);
  expect(intact()).toEqual(["A"]);
});

test("a machine with a software array is installed, and leaves with the array broken up", async () => {
  const { world, simulator, write } = scene();
  const members = () => simulator.drivesOf(mac).filter(({ inArray }) => inArray).length;
  const raid = { volumes: [{ level: 1, controller: "software" }] };
  write({ raid });
  await converge(world);
  expect(members()).toBe(2);
  write({ raid }, { state: "Absent" });
  await converge(world);
  expect(members()).toBe(0);
});

test.each([
  ["obeys", undefined, 1],
  ["does not listen", "shutdown", 2],
])("the reboot of a Node that %s ends with the Node back in service", async (_name, failing, attempts) => {
  const { world, account, simulator } = await fleet("ironic", 1, { cluster: {}, host: asNode });
  if (failing) simulator.script(mac, failing, "fail");
  await world.request("Host", "web-1", "reboot");
  await world.pass(30 * minute);
  await converge(world);
  expect([deeds(account, "reset").length, world.cluster.nodes()[0].cordonedByUs]).toEqual([attempts, false]);
});

test("a Redfish machine is shut down and started again, each time that it is asked", async () => {
  // A listing falls into the moment for which the machine is off.
  const { world, account, simulator, write } = scene({ listingInterval: "1s" });
  world.secrets.set("bmc", { address: "bmc.example", username: "admin", password: "bmc-password" });
  write({ driver: "redfish", bmcSecretRef: { name: "bmc" } });
  await converge(world);
  for (const word of ["first", "second"]) {
    await world.request("Host", "web-1", "reboot", word);
    await world.pass(2 * minute);
    await converge(world);
  }
  expect([deeds(account, "power").length, simulator.machineAt(mac).powered, warnings(world)]).toEqual([4, true, []]);
});

test("a reboot that the BMC cannot carry out is reported", async () => {
  const { world, simulator } = await fleet("ironic");
  simulator.script(mac, "power", "fail");
  await world.request("Host", "web-1", "reboot");
  await world.pass(10 * minute);
  const words = expect.stringContaining("scripted power failure");
  expect([warnings(world), world.condition("Host", "web-1").message]).toEqual([[words], words]);
});

test.each([
  ["a manager that remembers it", () => {}],
  ["one that has lost its state", loseState],
])("a rebuild by hand that fails minutes after the install is not wiped by %s", async (_name, mishap) => {
  const { world, account, simulator, write } = scene();
  write({}, { onVanished: "Recreate" });
  await world.sync();
  expect(await approveAll(world)).toBe(1);
  await converge(world);
  const wipes = deeds(account, "wipe").length;
  simulator.failNext("install", 1);
  simulator.rebuildByHand(world.host("web-1").status.serverId);
  await mishap(world);
  await world.commit();
  await world.until(() => false, 2 * hour);
  expect([deeds(account, "wipe").length, world.condition("Host", "web-1").status]).toEqual([wipes, "False"]);
});

test("a member that is rebuilt by hand minutes after its install stays in its pool", async () => {
  const { world, account, simulator, members } = await pooled("ironic", 1, { spare: 1, nodes: false });
  const [{ metadata, status }] = members();
  const wipes = deeds(account, "wipe").length;
  simulator.rebuildByHand(status.serverId);
  await world.until(() => false, hour);
  await converge(world);
  expect([members().map((host) => host.metadata.name), deeds(account, "wipe").length]).toEqual([
    [metadata.name],
    wipes,
  ]);
});

test.each([
  ["is under way", "wait"],
  ["keeps failing", "fail"],
])("a host whose first deploy %s is wiped and released with no second approval", async (_name, behaviour) => {
  const { world, account, simulator, write } = scene();
  simulator.script(mac, "deploy", behaviour);
  write({}, {});
  await world.sync();
  await approveAll(world);
  expect(await world.until(() => deeds(account, "install").length > 0)).toBe(true);
  await world.until(() => warnings(world).some((words) => words.includes("deploy failure")), 10 * minute);
  write({}, { state: "Absent" });
  await converge(world);
  expect(simulator.machineAt(mac).disks).toBe("clean");
});

test("a node that only a read by id shows is installed all the same, and is read no more often than listed", async () => {
  const { world, simulator, write } = scene();
  const answer = simulator.handle.bind(simulator);
  const count = { reads: 0, listings: 0 };
  simulator.handle = (request) => {
    const { pathname } = new URL(request.url);
    if (request.method === "GET" && /\/nodes\/[^/]+$/.test(pathname)) count.reads++;
    const response = answer(request);
    if (request.method !== "GET" || !pathname.endsWith("/nodes")) return response;
    count.listings++;
    return { ...response, body: '{"nodes":[]}' };
  };
  write({});
  await converge(world);
  expect(count.reads).toBeLessThanOrEqual(count.listings);
  expect(simulator.machineAt(mac).disks).toBe("system");
  expect(world.condition("Host", "web-1").message).toContain("listing leaves it out");
  simulator.handle = answer;
  await world.pass(10 * minute);
  await converge(world);
  expect(world.condition("Host", "web-1").message).not.toContain("listing");
});

test("a node that was enrolled by hand just after the ports were listed is adopted", async () => {
  const { world, account, simulator, write } = scene();
  write({});
  await world.sync(10_000);
  const id = simulator.addStranger("legacy", world.machineOf("web-2"));
  world.writeHost(account, "web-2", { adopt: {} });
  await converge(world);
  expect(world.host("web-2").status.serverId).toBe(id);
});

test("lost state does not adopt a machine again that was released and enrolled anew", async () => {
  const { world, write } = scene();
  for (const state of ["Provisioned", "Absent", "Provisioned"]) {
    write({}, { adopt: {}, state });
    await world.sync();
  }
  await loseState(world);
  await world.sync();
  expect(world.host("web-1").status.hold?.reason).toBe("UnknownMachine");
});

test("a node that was adopted without its id keeps that id when Ironic forgets it", async () => {
  const { world, simulator, write } = scene();
  const id = simulator.addStranger("legacy", world.machineOf("web-1"));
  write({}, { adopt: {} });
  await converge(world);
  simulator.dropDatabase();
  await world.pass(10 * minute);
  await converge(world);
  expect(world.host("web-1").status.serverId).toBe(id);
});
