import { type Disk, digest } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { agentDisks, describeDisk, identityOf, isArray, listCandidates, matches } from "./disks.ts";
import type { IronicSpec, RootHints } from "./schema.ts";
import type { Memory, RootDisk } from "./shape.ts";

export function hintsDigest(spec: IronicSpec): string {
  return digest("root", spec.rootDevice ?? {});
}

function refuse(why: string, candidates: readonly Disk[] = []): Result<never> {
  return fail(fault("InvalidSpec", "choose root device", why + listCandidates(candidates)));
}

function pin(disk: Disk, all: readonly Disk[]): Result<RootDisk> {
  const identity = identityOf(disk);
  if (identity && all.filter((other) => matches(other, identity)).length === 1) return ok(identity);
  return all.length === 1 ? ok({ name: disk.name }) : refuse("the disk has no WWN or serial of its own", [disk]);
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
  return pin(disk, all);
}

/** Ironic's own choice: the smallest disk of at least 4 GiB. */
function smallest(all: readonly Disk[], usable: readonly Disk[]): Result<RootDisk> {
  const [disk] = usable
    .filter((fit) => matches(fit, { minSizeGiB: 4 }))
    .sort((a, b) => Number(a.sizeBytes) - Number(b.sizeBytes));
  return disk ? pin(disk, all) : refuse("no disk of 4 GiB or more is left for the system", usable);
}

/** The disk to install on. Undefined leaves the choice to Ironic. */
export function chooseRoot(spec: IronicSpec, memory: Memory | undefined): Result<RootDisk | undefined> {
  const { rootDevice: hints, raid } = spec;
  const kept = spec.wipe?.keep ?? [];
  // An array that the Host does not ask for is no place for a system.
  const all = agentDisks(memory)?.filter((disk) => raid || !isArray(disk));
  const anyDisk = !hints && (!all || (memory?.onlyChecked && !spec.inspect));
  const onVolume = !hints && raid?.volumes.some(({ root, controller }) => root || controller === "software");
  // When the agent chooses, it overlooks its own skip list, and may write the image over a kept disk.
  if (onVolume || (anyDisk && kept.length === 0)) return ok(undefined);
  if (!all) {
    const identity = hints && identityOf(hints);
    return identity ? ok(identity) : refuse("the agent listed no disks, so rootDevice needs a wwn or serial");
  }
  const usable = all.filter((disk) => !kept.some((entry) => matches(disk, entry)));
  if (anyDisk) return smallest(all, usable);
  const pinned = memory?.root?.hints === hintsDigest(spec) ? memory.root.disk : undefined;
  if (!pinned) return resolve(hints ?? {}, all, usable);
  if (usable.some((disk) => matches(disk, pinned))) return ok(pinned);
  return refuse(`the pinned disk (${describeDisk(pinned)}) is gone: give rootDevice a wwn or serial`, usable);
}
