import { type Disk, digest } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { DiskIdentity, IronicSpec, RootHints } from "./schema.ts";
import type { Memory, RootDisk } from "./shape.ts";

const gibibyte = 2 ** 30;

export function identityOf({ wwn, serial }: DiskIdentity): DiskIdentity | undefined {
  return (wwn ?? serial) === undefined ? undefined : { ...(wwn && { wwn }), ...(serial && { serial }) };
}

export function hintsDigest(spec: IronicSpec): string {
  return digest("root", spec.rootDevice ?? {});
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

function refuse(why: string, candidates: readonly Disk[] = []): Result<never> {
  const listed = candidates.length > 0 ? `. Candidates: ${candidates.map(describeDisk).join("; ")}` : "";
  return fail(fault("InvalidSpec", "choose root device", why + listed));
}

function resolve(hints: RootHints, all: readonly Disk[], usable: readonly Disk[]): Result<RootDisk> {
  if (hints.name !== undefined && !identityOf(hints) && all.length > 1) {
    return refuse("device names change between boots, and this machine has several disks: give wwn or serial", usable);
  }
  const found = usable.filter((disk) => matches(disk, hints));
  const [disk] = found;
  if (!disk) return refuse("no disk matches rootDevice", usable);
  if (found.length > 1)
    return refuse(`${found.length} disks could be the root: give rootDevice a wwn or serial`, found);
  const identity = identityOf(disk);
  if (identity && all.filter((other) => matches(other, identity)).length === 1) return ok(identity);
  return all.length === 1 ? ok({ name: disk.name }) : refuse("the disk has no WWN or serial of its own", found);
}

/** The disk to install on. Undefined leaves the choice to Ironic. */
export function chooseRoot(spec: IronicSpec, memory: Memory | undefined): Result<RootDisk | undefined> {
  const { rootDevice: hints, raid } = spec;
  const all = memory?.hardware?.disks;
  if (!hints && (!all || raid?.volumes.some(({ root, controller }) => root || controller === "software"))) {
    return ok(undefined);
  }
  if (!all) {
    const identity = hints && identityOf(hints);
    return identity ? ok(identity) : refuse("inspection listed no disks, so rootDevice needs a wwn or serial");
  }
  const usable = all.filter((disk) => !spec.wipe?.keep.some((kept) => matches(disk, kept)));
  const pinned = memory?.root?.hints === hintsDigest(spec) ? memory.root.disk : undefined;
  if (!pinned) return resolve(hints ?? {}, all, usable);
  if (usable.some((disk) => matches(disk, pinned))) return ok(pinned);
  return refuse(`the pinned disk (${describeDisk(pinned)}) is gone: give rootDevice a wwn or serial`, usable);
}

/** Ironic reads operators such as `<or>` in a bare hint. */
export function exactHints(disk: RootDisk): Record<string, string> {
  return Object.fromEntries(Object.entries(disk).flatMap(([key, value]) => (value ? [[key, `s== ${value}`]] : [])));
}
