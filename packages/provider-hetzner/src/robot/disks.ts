import { type Content, digest } from "@hostwright/core";
import { type Failure, type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { plainHints } from "./canonical.ts";
import { knownDisks } from "./hardware.ts";
import { machineProblem } from "./install-rules.ts";
import { misfit } from "./layout.ts";
import type { DiskHint, RobotSpec } from "./schema.ts";
import type { RescueGoal, RobotMemory, RobotTask } from "./shape.ts";
import type { Pin, SeenDisk, WipeJob } from "./shell.ts";

const gibibyte = 2 ** 30;
const operation = "choose disks";

function sizeGiB(disk: SeenDisk): number {
  return Math.floor((disk.sizeBytes ?? 0) / gibibyte);
}

function inWords(disks: readonly SeenDisk[]): string {
  const one = (disk: SeenDisk): string =>
    `${disk.wwn ? "wwn" : "serial"} ${disk.id} (${disk.model ?? "no model"}, ${sizeGiB(disk)} GiB)`;
  return disks.map(one).join(", ") || "none";
}

function refuse(problem: string, disks: readonly SeenDisk[]): Failure {
  return fail(fault("InvalidSpec", operation, `${problem}. The server's disks: ${inWords(disks)}`));
}

function matches(hint: DiskHint, disk: SeenDisk): boolean {
  const size = sizeGiB(disk);
  return (
    (hint.wwn === undefined || hint.wwn.toLowerCase() === disk.wwn?.toLowerCase()) &&
    (hint.serial === undefined || hint.serial === disk.serial) &&
    (hint.model === undefined || (disk.model ?? "").toLowerCase().includes(hint.model.toLowerCase())) &&
    (hint.rotational === undefined || hint.rotational === disk.rotational) &&
    size >= (hint.minSizeGiB ?? 0) &&
    size <= (hint.maxSizeGiB ?? Infinity)
  );
}

function resolveHints(hints: readonly DiskHint[] | undefined, disks: readonly SeenDisk[]): Result<SeenDisk[]> {
  if (!hints) return refuse("rootDevices is not set", disks);
  const chosen: SeenDisk[] = [];
  for (const [index, hint] of hints.entries()) {
    const found = disks.filter((disk) => matches(hint, disk));
    const which = `rootDevices[${index}] ${JSON.stringify(hint)}`;
    if (found.length === 0) return refuse(`${which} matches no disk`, disks);
    if (found.length > 1 && !hint.all) return refuse(`${which} matches ${found.length} disks`, disks);
    if (found.some((disk) => chosen.includes(disk))) return refuse(`${which} matches a disk already chosen`, disks);
    chosen.push(...found);
  }
  return ok(chosen);
}

export function pinOf(spec: RobotSpec, chosen: readonly SeenDisk[]): Pin {
  return { hints: digest("rootDevices", plainHints(spec.rootDevices)), disks: chosen.map(({ id }) => id) };
}

/** The pinned disks for as long as the hints stay as they were, so that a disk added later is never taken. */
function rootDisks(spec: RobotSpec, pin: Pin | undefined, disks: readonly SeenDisk[]): Result<SeenDisk[]> {
  // An older pin holds the digest of the hints as they were written.
  const digests = [pinOf(spec, []).hints, digest("rootDevices", spec.rootDevices)];
  if (!pin || !digests.includes(pin.hints)) return resolveHints(spec.rootDevices, disks);
  const chosen = pin.disks.flatMap((id) => disks.filter((disk) => disk.id === id));
  if (chosen.length === pin.disks.length) return ok(chosen);
  return refuse(
    `rootDevices chose ${pin.disks.join(", ")}, which is not what is there now; name the disks anew`,
    disks,
  );
}

function disksToInstall(spec: RobotSpec, pin: Pin | undefined, disks: readonly SeenDisk[]): Result<SeenDisk[]> {
  const chosen = rootDisks(spec, pin, disks);
  if (!chosen.ok) return chosen;
  const failing = chosen.value.filter((disk) => disk.failing && spec.checkDiskHealth !== false);
  if (failing.length > 0) {
    return fail(fault("Conflict", operation, `SMART reports a failing disk: ${inWords(failing)}; have it replaced`));
  }
  const rivals = disks.filter((disk) => disk.bootable && !chosen.value.includes(disk));
  if (rivals.length === 0) return chosen;
  const message = `another disk holds a system that the server might boot instead: ${inWords(rivals)}; add it to rootDevices or erase it`;
  return fail(fault("Conflict", operation, message));
}

/** The system is where it was installed, whatever the hints say by now. */
function disksToWipe(spec: RobotSpec, pin: Pin | undefined, disks: readonly SeenDisk[]): Result<SeenDisk[]> {
  if (spec.wipe?.scope === "all") return disks.length > 0 ? ok([...disks]) : refuse("there is nothing to wipe", disks);
  const used = disks.filter(({ id }) => pin?.disks.includes(id));
  if (used.length === pin?.disks.length) return ok(used);
  if (!spec.rootDevices) return refuse("set rootDevices, or wipe.scope: all, to say what a wipe erases", disks);
  const named = rootDisks(spec, pin, disks);
  return named.ok ? ok([...new Set([...used, ...named.value])]) : named;
}

export type Known = Pick<RobotTask, "host"> & { readonly memory: RobotMemory };

/** A machine that goes from one user to the next must not keep data unless its Host says that it may. */
function offeredWithData({ host, memory }: Known, others: readonly SeenDisk[]): string | undefined {
  const { state } = host.common;
  const shared = state === "Available" || (state !== "Absent" && memory.mark?.pool !== undefined);
  if (!shared || host.spec.wipe?.scope !== undefined || others.length === 0) return undefined;
  return `pools may claim this host, and a wipe would leave data on ${inWords(others)}; set wipe.scope to all to erase that too, or to system to keep it`;
}

function installProblem(
  { host: { spec }, memory }: Known,
  chosen: readonly SeenDisk[],
  others: readonly SeenDisk[],
): string | undefined {
  const { image } = spec;
  const unfit = misfit(spec, chosen);
  return (
    unfit ??
    (image && image.format !== "raw" ? machineProblem(spec, image.url, memory.hardware ?? {}, others) : undefined)
  );
}

export function chooseDisks(known: Known, goal: RescueGoal, seen: readonly SeenDisk[]): Result<SeenDisk[]> {
  const chosen = (goal === "wipe" ? disksToWipe : disksToInstall)(known.host.spec, known.memory.root, seen);
  if (!chosen.ok) return chosen;
  const others = seen.filter((disk) => !chosen.value.includes(disk));
  const problem = goal === "wipe" ? offeredWithData(known, others) : installProblem(known, chosen.value, others);
  return problem ? fail(fault("InvalidSpec", operation, problem)) : chosen;
}

/** Why a machine whose wipe has finished may still not be offered to a pool. */
export function whyNotOffered(known: Known): Fault | undefined {
  const disks = knownDisks(known.memory) ?? [];
  const wiped = disksToWipe(known.host.spec, known.memory.root, disks);
  if (known.host.common.state !== "Available" || !wiped.ok) return undefined;
  const problem = offeredWithData(
    known,
    disks.filter((disk) => !wiped.value.includes(disk)),
  );
  return problem === undefined ? undefined : fault("InvalidSpec", operation, problem);
}

export function wipeMethod({ wipe }: RobotSpec): WipeJob["method"] {
  return wipe?.method ?? "zero";
}

/** What a finished wipe counts for under the Host as it is now, which may ask for more than it did then. */
export function contentAfterWipe(known: Known): Content {
  const { host, memory } = known;
  const { wipe: last } = memory;
  if (last && (host.common.state === "Available" || host.common.state === "Absent")) {
    const wanted = disksToWipe(host.spec, memory.root, knownDisks(memory) ?? []);
    // Nobody has given up the data on a disk that wipes have spared so far.
    if (wanted.ok && wanted.value.some(({ id }) => !last.disks.includes(id))) return "unknown";
    if (last.method === "quick" && wipeMethod(host.spec) === "zero") return "dirty";
  }
  return whyNotOffered(known) ? "dirty" : "clean";
}

export function wipeScope(spec: RobotSpec, memory: RobotMemory | undefined): string {
  const how = spec.wipe?.method === "quick" ? "signatures removed and blocks discarded" : "overwritten with zeros";
  if (spec.wipe?.scope === "all") return `every disk (${how})`;
  const which = memory?.root ? `the system disks ${memory.root.disks.join(", ")}` : "the disks that rootDevices names";
  return `${which} (${how}); other disks keep their data`;
}
