import { type Disk, digest } from "@hostwright/core";
import type { DiskIdentity, IronicSpec, RootHints } from "./schema.ts";
import type { Memory, RootDisk } from "./shape.ts";

const gibibyte = 2 ** 30;

export function identityOf({ wwn, serial }: DiskIdentity): DiskIdentity | undefined {
  return (wwn ?? serial) === undefined ? undefined : { ...(wwn && { wwn }), ...(serial && { serial }) };
}

/** The disks as the agent listed them. A BMC's list has labels that no agent knows, and no WWN or serial. */
export function agentDisks(memory: Memory | undefined): readonly Disk[] | undefined {
  const disks = memory?.hardware?.disks;
  return disks?.every(({ name }) => name?.startsWith("/dev/")) ? disks : undefined;
}

export const arrayPrefix = "/dev/md";

/** The agent lists a software RAID array among the disks. */
export function isArray({ name }: Disk): boolean {
  return name?.startsWith(arrayPrefix) ?? false;
}

/** Covers the fields that name disks. */
export function diskFieldsDigest({ rootDevice, wipe }: IronicSpec): string {
  return digest("disks", { rootDevice, keep: wipe?.keep });
}

export function matches(disk: Disk, hints: RootHints): boolean {
  const size = (disk.sizeBytes ?? Number.NaN) / gibibyte;
  const same = (key: "wwn" | "serial" | "name"): boolean =>
    hints[key] === undefined || hints[key].toLowerCase() === disk[key]?.toLowerCase();
  return (
    same("wwn") &&
    same("serial") &&
    same("name") &&
    (hints.model === undefined || (disk.model ?? "").toLowerCase().includes(hints.model.toLowerCase())) &&
    (hints.minSizeGiB === undefined || size >= hints.minSizeGiB) &&
    (hints.maxSizeGiB === undefined || size <= hints.maxSizeGiB) &&
    (hints.rotational === undefined || hints.rotational === disk.rotational)
  );
}

export function describeDisk({ name, wwn, serial, model, sizeBytes }: Disk): string {
  const size = sizeBytes && `${Math.floor(sizeBytes / gibibyte)} GiB`;
  return [name, wwn && `wwn ${wwn}`, serial && `serial ${serial}`, model, size].filter(Boolean).join(", ");
}

export function listCandidates(disks: readonly Disk[]): string {
  return disks.length > 0 ? `. Candidates: ${disks.map(describeDisk).join("; ")}` : "";
}

/** Ironic reads operators such as `<or>` in a bare hint. */
export function exactHints(disk: RootDisk): Record<string, string> {
  return Object.fromEntries(Object.entries(disk).flatMap(([key, value]) => (value ? [[key, `s== ${value}`]] : [])));
}
