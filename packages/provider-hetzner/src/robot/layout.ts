import type { Problem } from "@hostwright/core";
import type { Partition, RobotSpec } from "./schema.ts";
import type { SeenDisk } from "./shell.ts";

type Layout = Pick<Partial<RobotSpec>, "partitions" | "logicalVolumes" | "raidLevel">;

export const standardPartitions: readonly Partition[] = [
  { mount: "/boot", size: "1G" },
  { mount: "/", size: "all" },
];
const espMiB = 256;
const leastMiB = new Map([
  ["/", 1500],
  ["/boot", 200],
]);
const leastDisks = { 0: 2, 1: 2, 5: 3, 6: 4, 10: 2 };

/** `all` counts as nothing. */
export function mebibytes(size: string): number {
  return size === "all" ? 0 : Number.parseInt(size, 10) * 1024 ** "MGT".indexOf(size.slice(-1));
}

function total(parts: readonly { readonly size: string }[]): number {
  return parts.reduce((sum, { size }) => sum + mebibytes(size), 0);
}

function* partitionProblems({ partitions = [], logicalVolumes = [] }: Layout): Iterable<Problem> {
  for (const [index, { mount, volumeGroup, size }] of partitions.entries()) {
    const path = ["partitions", index];
    if (!mount === !volumeGroup) yield { path, message: "give one of mount and volumeGroup" };
    if (size === "all" && index < partitions.length - 1) yield { path, message: "only the last can have size all" };
    if (!volumeGroup) continue;
    const volumes = logicalVolumes.filter((volume) => volume.volumeGroup === volumeGroup);
    if (volumes.length === 0) yield { path, message: `no logical volume is in ${volumeGroup}` };
    if (size !== "all" && total(volumes) > mebibytes(size)) yield { path, message: "its volumes do not fit in it" };
  }
}

function* volumeProblems({ partitions = [], logicalVolumes = [] }: Layout): Iterable<Problem> {
  for (const [index, { mount, name, volumeGroup, size }] of logicalVolumes.entries()) {
    const path = ["logicalVolumes", index];
    const later = logicalVolumes.slice(index + 1).filter((volume) => volume.volumeGroup === volumeGroup);
    if (!partitions.some((partition) => partition.volumeGroup === volumeGroup)) {
      yield { path, message: `no partition holds the volume group ${volumeGroup}` };
    }
    if (mount === "/boot") yield { path, message: "/boot cannot be a logical volume" };
    if (size === "all" && later.length > 0) yield { path, message: "only a group's last volume can have size all" };
    if (later.some((volume) => volume.name === name)) yield { path, message: `two volumes are named ${name}` };
  }
}

function* mountProblems({ partitions, logicalVolumes = [], raidLevel = 1 }: Layout): Iterable<Problem> {
  if (!partitions) return;
  const path = ["partitions"];
  const seen = new Set<string>();
  for (const { mount, size } of [...partitions, ...logicalVolumes]) {
    if (mount === undefined || mount === "swap") continue;
    const least = leastMiB.get(mount) ?? 0;
    if (seen.has(mount)) yield { path, message: `${mount} is mounted twice` };
    if (size !== "all" && mebibytes(size) < least) yield { path, message: `${mount} needs at least ${least}M` };
    seen.add(mount);
  }
  if (!seen.has("/")) yield { path, message: "nothing is mounted at /" };
  if (seen.has("/boot/efi")) yield { path, message: "leave /boot/efi out: it is added where the machine needs it" };
  if (!seen.has("/boot") && (raidLevel !== 1 || logicalVolumes.some(({ mount }) => mount === "/"))) {
    yield { path, message: "a /boot partition is needed when / is on LVM or on RAID 0, 5, 6 or 10" };
  }
}

/** installimage's own rules, so that a bad layout is refused before any server is rebooted. */
export function layoutProblems(layout: Layout): Problem[] {
  return [...partitionProblems(layout), ...volumeProblems(layout), ...mountProblems(layout)];
}

/** Why this layout cannot go on these disks. */
export function misfit(spec: RobotSpec, disks: readonly SeenDisk[]): string | undefined {
  const { length } = disks;
  if (spec.image?.format === "raw") return length > 1 ? `a raw image goes on one disk, not ${length}` : undefined;
  const level = spec.raidLevel ?? 1;
  if (spec.raidLevel !== undefined && length < leastDisks[level]) {
    return `RAID ${level} needs ${leastDisks[level]} disks, and rootDevices matches ${length}`;
  }
  const stripes = { 0: length, 1: 1, 5: length - 1, 6: length - 2, 10: Math.floor(length / 2) }[level];
  const room = Math.floor((Math.min(...disks.map(({ sizeBytes = 0 }) => sizeBytes)) / 2 ** 20) * stripes);
  const partitions = spec.partitions ?? standardPartitions;
  const inRest = spec.logicalVolumes?.filter(({ volumeGroup }) =>
    partitions.some((partition) => partition.volumeGroup === volumeGroup && partition.size === "all"),
  );
  const needed = espMiB + total(partitions) + total(inRest ?? []);
  return needed > room ? `the partitions need ${needed}M, and the disks hold ${room}M` : undefined;
}

/** installimage's config, but for the IMAGE line, which the job adds once the image is downloaded. */
export function installimageConfig(
  spec: RobotSpec,
  hostname: string,
  disks: readonly SeenDisk[],
  uefi: boolean,
): string {
  const mounted = ({ mount, filesystem = "ext4", size }: Partition): string =>
    `${mount} ${mount === "swap" ? "swap" : filesystem} ${size}`;
  const lines = [
    ...disks.map(({ name }, index) => `DRIVE${index + 1} ${name}`),
    ...(disks.length > 1 ? ["SWRAID 1", `SWRAIDLEVEL ${spec.raidLevel ?? 1}`] : ["SWRAID 0"]),
    `HOSTNAME ${hostname}`,
    // Without a pattern that matches every name, an LVM layout removes the volume groups of all disks.
    "PRESERVE_VG ^",
    ...(uefi ? [`PART /boot/efi esp ${espMiB}M`] : []),
    ...(spec.partitions ?? standardPartitions).map((part) =>
      part.volumeGroup ? `PART lvm ${part.volumeGroup} ${part.size}` : `PART ${mounted(part)}`,
    ),
    ...(spec.logicalVolumes ?? []).map((volume) => `LV ${volume.volumeGroup} ${volume.name} ${mounted(volume)}`),
  ];
  return `${lines.join("\n")}\n`;
}
