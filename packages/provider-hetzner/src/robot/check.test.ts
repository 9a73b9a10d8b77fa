import * as Value from "typebox/value";
import { expect, test } from "vitest";
import { check } from "./check.ts";
import { installimageConfig, misfit } from "./layout.ts";
import { hetznerRobot } from "./provider.ts";

const { example, schema } = hetznerRobot();
const root = { mount: "/", size: "all" };
const boot = { mount: "/boot", size: "1G" };
const group = { volumeGroup: "vg0", size: "all" };
const volume = { volumeGroup: "vg0", name: "root", mount: "/", size: "40G" };
const raw = { url: "https://images.test/talos.raw.xz", format: "raw" };
const disks = ["/dev/sda", "/dev/sdb", "/dev/sdc"].map((name) => ({ name, sizeBytes: 100 * 2 ** 30 }));

test.each([
  [{ ip: "web-1" }, /not an IP address/],
  [{ image: undefined }, /image is needed/],
  [{ image: { url: "https://images.test/ubuntu.tar.gz" } }, /reads the system from the file's name/],
  [{ image: { url: "https://images.test/a-1-amd64-b.qcow2" } }, /format: raw/],
  [{ image: { url: "https://images.test/$(id)-1-amd64-b.tar" } }, /only letters/],
  [{ image: raw }, /set readyPort or node/],
  [{ image: { ...raw, url: "/a.qcow2" }, readyPort: 1 }, /give a raw disk image/],
  [{ image: raw, readyPort: 1, raidLevel: 1 }, /written as it is/],
  [{ partitions: [root, boot] }, /only the last/],
  [{ partitions: [boot] }, /nothing is mounted at \//],
  [{ partitions: [boot, boot, root] }, /mounted twice/],
  [{ partitions: [{ ...boot, size: "100M" }, root] }, /at least 200M/],
  [{ partitions: [root], raidLevel: 0 }, /\/boot partition is needed/],
  [{ partitions: [group], logicalVolumes: [volume] }, /\/boot partition is needed/],
  [{ partitions: [boot, { ...group, size: "10G" }], logicalVolumes: [volume] }, /do not fit/],
  [{ logicalVolumes: [{ ...volume, mount: "/data" }] }, /no partition holds/],
])("%j is refused", (change, message) => {
  expect(check({ ...example, ...change }, { installs: true, common: {} })).toMatchObject([
    { message: expect.stringMatching(message) },
  ]);
});

test("powered: false is refused", () => {
  expect(check(example, { installs: true, common: { powered: false } })[0].message).toMatch(/powered: false/);
});

test.each(["a\nIMAGE /x", "a\n", "a b", "a$(id)", "a'", "a;b", "PASSWD"])(
  "%j cannot reach installimage's config",
  (text) => {
    const fits = (change) => Value.Check(schema, { ...example, logicalVolumes: [{ ...volume, ...change }] });
    expect(fits({})).toBe(true);
    for (const field of ["name", "volumeGroup", "filesystem"]) expect(fits({ [field]: text })).toBe(false);
    expect([fits({ mount: `/${text}` }), fits({ size: `1G${text}` })]).toEqual([false, false]);
  },
);

test("RAID, LVM and the EFI partition are spelt as installimage reads them", () => {
  const partitions = [{ mount: "swap", size: "4G" }, boot, group];
  const spec = { ...example, raidLevel: 5, partitions, logicalVolumes: [{ ...volume, filesystem: "xfs" }] };
  expect(installimageConfig(spec, "web-1", disks, true)).toBe(`DRIVE1 /dev/sda
DRIVE2 /dev/sdb
DRIVE3 /dev/sdc
SWRAID 1
SWRAIDLEVEL 5
HOSTNAME web-1
PART /boot/efi esp 256M
PART swap swap 4G
PART /boot ext4 1G
PART lvm vg0 all
LV vg0 root / xfs 40G
`);
});

test("a layout must fit its disks", () => {
  const large = { ...example, partitions: [boot, { mount: "/", size: "150G" }] };
  expect(misfit(large, disks)).toMatch(/need 154880M, and the disks hold 102400M/);
  expect(misfit({ ...large, raidLevel: 5 }, disks)).toBeUndefined();
  expect(misfit({ ...example, raidLevel: 6 }, disks)).toMatch(/RAID 6 needs 4 disks/);
  expect(misfit({ ...example, image: raw }, disks)).toMatch(/one disk/);
});
