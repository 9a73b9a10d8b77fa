import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { asNode, converge, deeds, fleet, usable } from "./support.ts";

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
