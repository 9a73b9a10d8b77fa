import { expect, test } from "vitest";
import { readSurvey } from "./survey.ts";

const output = (facts) =>
  Object.entries(facts)
    .map(([name, value]) => `hostwright ${name} ${Buffer.from(value).toString("base64")}\n`)
    .join("");

test("only the server's own disks are seen, and a boot partition gives a system away", () => {
  const disk = { type: "disk", size: 1, ro: false, tran: "sata", wwn: null, serial: null, model: null };
  const blockdevices = [
    { ...disk, name: "/dev/loop0", type: "loop" },
    { ...disk, name: "/dev/sda", wwn: "0x2", children: [{ parttype: "c12a7328-f81f-11d2-ba4b-00a0c93ec93b" }] },
    { ...disk, name: "/dev/sdb", serial: "S1  ", children: [{ parttype: "0x83", partflags: null }] },
    { ...disk, name: "/dev/sdc", serial: "console", tran: "usb" },
    { ...disk, name: "/dev/sdd\nIMAGE x", wwn: "0x3" },
  ];
  const { disks } = readSurvey(
    `Welcome\n${output({ lsblk: JSON.stringify({ blockdevices }), system: "rescue" })}`,
    "key",
  );
  expect(disks.map(({ id, bootable }) => [id, bootable])).toEqual([
    ["0x2", true],
    ["S1", false],
  ]);
});

test.each([
  ["status: done\nextended_status: degraded done", "done"],
  ["status: not started", "running"],
  ["status: disabled", "failed"],
  ["", "failed"],
])("cloud-init's %j is %s", (status, expected) => {
  expect(readSurvey(output({ "cloud-init": status, system: "other" }), "key").cloudInit).toBe(expected);
});

test("a login that only prints a notice is no survey", () => {
  expect(readSurvey('Please login as the user "ubuntu"', "key")).toBeUndefined();
});
