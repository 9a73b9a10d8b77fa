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
const swap = { mount: "swap", size: "4G" };
const stock = (name) => ({ url: `/root/.oldroot/nfs/images/${name}-base.tar.zst` });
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
  [{ image: { url: "/ubuntu-24.04-amd64-base.tar.gz" } }, /like Ubuntu-2404-, with no dot/],
  [{ image: { url: "/Rocky-9.4-amd64-base.tar.gz" } }, /like Rocky-94-/],
  [{ image: { url: "/Debian-1208-opensearch-amd64-x.tar.gz" } }, /take this for arch/],
  [{ image: { url: "/app-1208-almanac-amd64-x.tar.gz" } }, /take this for alma/],
  [{ partitions: [swap, { mount: "/var", size: "9G" }, root] }, /wants \/ among the first three/],
  [{ partitions: [swap, { ...root, size: "9G" }, boot] }, /wants \/boot among the first three/],
  [{ image: stock("Rocky-94-amd64"), partitions: [{ ...root, filesystem: "btrfs" }] }, /rocky has no btrfs/],
  [{ image: stock("Ubuntu-2004-focal-amd64"), partitions: [{ ...root, filesystem: "xfs" }] }, /takes xfs only/],
  [
    {
      partitions: [boot, { volumeGroup: "vg01", size: "50G" }, group],
      logicalVolumes: [volume, { ...volume, volumeGroup: "vg01", mount: "/srv" }],
    },
    /takes the volume group vg01 for vg0/,
  ],
])("%j is refused", (change, message) => {
  expect(check({ ...example, ...change }, { installs: true, common: {} })).toMatchObject([
    { message: expect.stringMatching(message) },
  ]);
});

test.each([
  "Debian-bookworm-latest-amd64",
  "Ubuntu-noble-latest-amd64",
  "CentOS-90-stream-amd64",
  "Alma-94-amd64",
  "archlinux-latest-64",
  "Opensuse-1505-amd64",
])("Hetzner's %s is accepted", (name) => {
  expect(check({ ...example, image: stock(name) }, { installs: true, common: {} })).toEqual([]);
});

test("user data needs a way to get cloud-init", () => {
  const arch = { ...example, image: stock("archlinux-latest-64") };
  const use = { installs: true, common: { userData: { inline: "#cloud-config" } } };
  expect(check(arch, use)[0].message).toMatch(/only with apt or dnf/);
  expect(check({ ...arch, postInstall: "pacman -S --noconfirm cloud-init" }, use)).toEqual([]);
});

test("a Host that installs nothing may keep a name that installimage would misread", () => {
  const adopted = { ...example, image: { url: "/ubuntu-24.04-amd64-base.tar.gz" } };
  expect(check(adopted, { installs: false, common: {} })).toEqual([]);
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
PRESERVE_VG ^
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
