import type { Disk } from "@hostwright/core";
import { expect, test } from "vitest";
import { chooseRoot, hintsDigest } from "./root-device.ts";
import type { IronicSpec } from "./schema.ts";

const base = { driver: "ipmi", bootMac: "52:54:00:00:00:01" };
const hdd = { name: "/dev/sda", wwn: "0x500A", model: "Big Spinner", sizeBytes: 4000 * 2 ** 30, rotational: true };
const ssd = { name: "/dev/sdb", serial: "S2", sizeBytes: 480 * 2 ** 30, rotational: false };
const virtual = { name: "/dev/vda" };

test.each<[string, Partial<IronicSpec>, Disk[] | undefined, object | RegExp | undefined]>([
  ["nothing known, nothing asked", {}, undefined, undefined],
  ["a WWN needs no inspection", { rootDevice: { wwn: "0x1" } }, undefined, { wwn: "0x1" }],
  ["other hints do", { rootDevice: { rotational: true } }, undefined, /listed no disks/],
  ["a WWN in another case", { rootDevice: { wwn: "0x500a" } }, [hdd, ssd], { wwn: "0x500A" }],
  ["by size", { rootDevice: { maxSizeGiB: 500 } }, [hdd, ssd], { serial: "S2" }],
  ["by model", { rootDevice: { model: "spinner" } }, [hdd, ssd], { wwn: "0x500A" }],
  ["no match", { rootDevice: { serial: "typo" } }, [hdd, ssd], /no disk matches.*0x500A.*S2/],
  ["two matches", { rootDevice: { minSizeGiB: 100 } }, [hdd, ssd], /2 disks could be.*0x500A.*S2/],
  ["two disks and no hints", {}, [hdd, ssd], /2 disks could be/],
  ["one of them kept", { wipe: { keep: [{ wwn: "0x500a" }] } }, [hdd, ssd], { serial: "S2" }],
  ["a bare name among several", { rootDevice: { name: "/dev/sda" } }, [hdd, ssd], /names change between boots/],
  ["a bare name of the only disk", { rootDevice: { name: "/dev/vda" } }, [virtual], { name: "/dev/vda" }],
  [
    "a serial that two disks share",
    { rootDevice: { rotational: false } },
    [{ ...hdd, serial: "S2" }, ssd],
    /of its own/,
  ],
  ["software RAID", { raid: { volumes: [{ level: 1, controller: "software" }] } }, [hdd, ssd], undefined],
])("%s", (_name, spec, disks, expected) => {
  const root = chooseRoot({ ...base, ...spec }, { hardware: { disks } });
  if (expected instanceof RegExp) expect(root).toMatchObject({ fault: { message: expect.stringMatching(expected) } });
  else expect(root).toEqual({ ok: true, value: expected });
});

test("a pinned disk holds when another comes to match, and its loss stops the install", () => {
  const spec = { ...base, rootDevice: { rotational: false } };
  const root = { hints: hintsDigest(spec), disk: { serial: "S2" } };
  const newcomer = { ...ssd, serial: "S3" };
  expect(chooseRoot(spec, { root, hardware: { disks: [newcomer, ssd] } })).toEqual({ ok: true, value: root.disk });
  expect(chooseRoot(spec, { root, hardware: { disks: [newcomer] } })).toMatchObject({ ok: false });
});
