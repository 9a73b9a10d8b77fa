import { eventually } from "@hostwright/lab/process";
import { expect, test } from "vitest";
import { openSite } from "./site.ts";

const minute = 60_000;
const digests = ({ hdd, ssd }) => [hdd.digest(), ssd.digest()];

test("another machine's BMC is a Conflict, and that machine is not even started", async () => {
  const { rack, machine, addMachine, setSecret, sync } = await openSite();
  const other = addMachine();
  setSecret("bmc", other.secret);
  expect((await sync()).output).toContain(`has ${other.machine.mac}, not ${machine.mac}`);
  expect(other.machine.events).toEqual([]);
  expect(await rack.request("GET /v1/ports")).toMatchObject({ ports: [{ address: machine.mac }] });
});

test("where the BMC is not asked, the agent on another machine finds no node and wipes nothing", async () => {
  const { rack, spec, addMachine, setSecret, sync } = await openSite();
  const other = addMachine();
  const before = digests(other.machine);
  setSecret("bmc", other.secret);
  spec.ironic.interfaces = { inspect: "no-inspect" };
  await sync("20s");
  await eventually("two refused look-ups", () => rack.log().match(/GET \/v1\/lookup.* 404 /g)?.length > 1, 10 * minute);
  expect(digests(other.machine)).toEqual(before);
});

test("a software array is made on used disks, spared with its kept members, and broken up by a wipe", async () => {
  const { machine, spec, converge } = await openSite();
  const signatures = () => [machine.hdd.signatures(), machine.ssd.signatures()];
  spec.state = "Available";
  spec.ironic.raid = { volumes: [{ level: 1, sizeGiB: 1, controller: "software" }] };
  await converge();
  expect(signatures()).toEqual(Array(2).fill(["gpt", "linux_raid_member"]));

  machine.hdd.fillArray("the array's data");
  machine.ssd.fillArray("the array's data");
  spec.ironic.raid = undefined;
  spec.ironic.wipe = { keep: [{ wwn: machine.hdd.model.wwn }, { serial: machine.ssd.model.serial }], keepArrays: true };
  await converge();
  expect(machine.hdd.readArray()).toBe("the array's data");

  spec.ironic.wipe = { keep: [] };
  spec.state = "Absent";
  await converge();
  expect(signatures()).toEqual([[], []]);
});

test("a failed deploy says why, a raw image boots, and a reboot is soft or is reported", async () => {
  const { rack, machine, bmc, spec, command, sync, converge } = await openSite();
  spec.userData = { inline: "#cloud-config\nbootcmd: ['echo booted >>/etc/boots; sync']\n" };
  spec.ironic.image = { ...rack.images.raw, checksum: "5a".repeat(32) };
  await eventually("the reason", async () => /checksum/i.test((await sync("30s")).output), 15 * minute);

  spec.ironic.image = rack.images.raw;
  await converge();
  const boots = (count) => () => machine.ssd.readInstalled("/etc/boots") === "booted\n".repeat(count);
  await eventually("the first boot", boots(1), 10 * minute);
  await eventually("the login prompt", () => machine.console().includes("login:"), 10 * minute);

  machine.events.length = 0;
  await command("reboot", "db");
  await converge();
  await eventually("the second boot", boots(2), 10 * minute);
  expect(machine.events).toEqual(["button", "disk"]);

  bmc.jammed = true;
  await command("reboot", "db");
  expect((await sync("5m")).output).toContain("power controller does not answer");
});
