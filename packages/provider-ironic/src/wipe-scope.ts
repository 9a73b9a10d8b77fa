import { type Disk, digest, sameData } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { agentDisks, arrayPrefix, describeDisk, exactHints, isArray, listCandidates, matches } from "./disks.ts";
import type { Notes } from "./notes.ts";
import type { DiskIdentity, IronicSpec } from "./schema.ts";
import type { Cleaning, Details, Memory, SkipHint } from "./shape.ts";

export function keepsDisks({ wipe }: IronicSpec): boolean {
  return (wipe?.keep.length ?? 0) > 0;
}

/** A node has this skip list from its enrolment. No wipe is started until it has been resolved. */
export function keptAsWritten({ wipe }: IronicSpec): SkipHint[] {
  return wipe?.keep.map(exactHints) ?? [];
}

function refuse(why: string): Result<never> {
  return fail(fault("InvalidSpec", "choose disks to keep", why));
}

/**
 * The agent matches each partition against the skip list by itself, and erases those that fail. A partition has its
 * disk's WWN, but on SCSI not its serial.
 */
function hintFor(kept: DiskIdentity, disks: readonly Disk[]): Result<SkipHint> {
  const entry = `${describeDisk(kept)} of wipe.keep`;
  const [disk, ...others] = disks.filter((candidate) => matches(candidate, kept));
  if (!disk) return refuse(`no disk matches ${entry}${listCandidates(disks)}`);
  if (!disk.wwn && !/^\/dev\/(nvme|vd)/.test(disk.name ?? "")) {
    return refuse(`the disk with ${entry} has no WWN, so Ironic's agent would not spare its partitions`);
  }
  const identity = disk.wwn ? { wwn: disk.wwn } : { serial: disk.serial };
  const alike = others.length > 0 ? [disk, ...others] : disks.filter((candidate) => matches(candidate, identity));
  return alike.length === 1
    ? ok(exactHints(identity))
    : refuse(`the agent cannot tell which disk is ${entry}${listCandidates(alike)}`);
}

/** The skip list that really spares the disks of `wipe.keep`. */
export function resolveKept(spec: IronicSpec, memory: Memory | undefined): Result<SkipHint[]> {
  if (!keepsDisks(spec)) return ok([]);
  const disks = agentDisks(memory);
  if (!disks) return refuse("inspection listed no disks, so nothing shows that those of wipe.keep would be spared");
  const hints: SkipHint[] = [];
  for (const kept of spec.wipe?.keep ?? []) {
    const hint = hintFor(kept, disks);
    if (!hint.ok) return hint;
    hints.push(hint.value);
  }
  // The agent erases an array without asking which disks it lies on, and does not say which those are.
  const array = disks.find(isArray);
  if (array && !(spec.wipe?.keepArrays && hints.length > 1)) {
    const advice =
      "keep all of its disks and set wipe.keepArrays, or remove the array by hand and inspect the node again";
    return refuse(`the array ${array.name} is spared with the kept disks, and may leave data on others: ${advice}`);
  }
  return ok([...hints, { name: `<in> ${arrayPrefix}` }]);
}

export function scopeDigest(spec: IronicSpec): string {
  return digest("scope", keptAsWritten(spec));
}

function keptDigest(spec: IronicSpec, skipped: readonly unknown[]): string {
  return digest("kept", [keptAsWritten(spec), skipped]);
}

/** Whether the node's skip list stands for the Host's `wipe.keep`, as written or resolved. */
export function hasScope(spec: IronicSpec, { skipped = [], notes }: Details): boolean {
  return sameData(skipped, keptAsWritten(spec)) || notes.kept === keptDigest(spec, skipped);
}

/** Whether the node's way into `available` leads through a whole wipe of the Host's scope. */
export function cleans(spec: IronicSpec, details: Details): boolean {
  return details.automatedClean && hasScope(spec, details) && details.notes.cleans === scopeDigest(spec);
}

export function cleaningNotes(spec: IronicSpec, cleaning: Cleaning): Notes {
  if (cleaning.extent === "none") return { cleans: undefined };
  return {
    cleans: cleaning.extent === "whole" ? scopeDigest(spec) : "partial",
    kept: keepsDisks(spec) ? keptDigest(spec, cleaning.skipped) : undefined,
  };
}

/** Whether the node needs no update to be cleaned in this way. */
export function isSetToClean(spec: IronicSpec, details: Details, cleaning: Cleaning): boolean {
  if (cleaning.extent === "none" || !details.automatedClean) return false;
  const { cleans: scope, kept } = cleaningNotes(spec, cleaning);
  return (
    details.notes.cleans === scope && details.notes.kept === kept && sameData(details.skipped ?? [], cleaning.skipped)
  );
}
