import { type ServerTask, sameMark } from "@hostwright/core";
import { contentOf } from "./assess.ts";
import { type Patch, setAll } from "./json-patch.ts";
import type { Ledger } from "./ledger.ts";
import { ledgerPatch, markPatch, notePatch } from "./notes.ts";
import { interfaceFields, setupDiffers, setupDigest, takesSetup, withBootMode } from "./settings.ts";
import type { IronicShape, Step } from "./shape.ts";
import { itemsOf, keysOf, storedLedger, withKnown } from "./standing.ts";
import { stageOf } from "./states.ts";
import { cleaningNotes, isSetToClean } from "./wipe-scope.ts";

type Task = ServerTask<IronicShape>;

function setupPatch({ host: { spec }, server: { details } }: Task): Patch {
  const capabilities = spec.bootMode && { capabilities: withBootMode(details.capabilities, spec.bootMode) };
  return [
    ...setAll("", { ...(spec.driver !== details.driver && { driver: spec.driver }), ...interfaceFields(spec) }),
    ...setAll("/properties", capabilities ?? {}),
    ...notePatch({ setup: setupDigest(spec) }),
  ];
}

/** Only for the verbs that lead through cleaning: in `available` it would pass used disks for clean ones. */
function cleaningPatch({ host: { spec }, server }: Task, step: Step): Patch {
  if (step.kind !== "provide" && step.kind !== "undeploy") return [];
  const { cleaning } = step;
  if (isSetToClean(spec, server.details, cleaning)) return [];
  return [
    ...setAll("", { automated_clean: cleaning.extent !== "none" }),
    ...setAll("/properties", spec.wipe && cleaning.extent !== "none" ? { skip_block_devices: cleaning.skipped } : {}),
    ...notePatch(cleaningNotes(spec, cleaning)),
  ];
}

/** Steps that end in `manageable` leave a note, since that state says nothing about the disks. */
function roundPatch(task: Task, { kind, secretsDigest }: Step, overwrites: boolean): Patch {
  const { status, details } = task.server;
  const round = Number(details.notes.round) || 0;
  const content = contentOf({ ...task, secretsDigest });
  const givenUp = content === "clean" || content === "dirty";
  if (status === "clean failed") return givenUp || round > 0 ? notePatch({ round: `${Math.max(round, 1) + 1}` }) : [];
  const begins = kind === "configure" || kind === "service" || (kind === "manage" && givenUp);
  return overwrites && begins && round === 0 ? notePatch({ round: "1" }) : [];
}

/** Without the note, a crash between the mark and the teardown would pass a stranger's system for our install. */
function foreignPatch({ server }: Task, { kind }: Step): Patch {
  if (kind === "undeploy" && !server.mark && stageOf(server.status) === "running")
    return notePatch({ foreign: "true" });
  const ends = kind === "deploy" || kind === "claim" || kind === "adopt";
  return ends && server.details.notes.foreign ? notePatch({ foreign: undefined }) : [];
}

/** An adoption restarts nothing, so what a machine lacks then is only reported. An overwrite applies `bios` anyway. */
function ledgerFor(task: Task, step: Step, stamps: boolean): Ledger | undefined {
  if ("ledger" in step) return step.ledger;
  const stored = storedLedger(task);
  const items = itemsOf(task.host.spec).filter(({ kind }) => step.goal === "adopt" || kind === "bios");
  const isNew = step.goal === "adopt" && task.server.details.ledger?.at === undefined;
  // After a lost database, a failure has to stop the other hosts even if this machine cannot be adopted again.
  if (isNew && task.memory?.ledger) return stored?.at === undefined ? undefined : stored;
  const unwritten = isNew && items.length > 0;
  return unwritten || (stamps && !stored) ? withKnown({ at: step.at }, keysOf(items)) : undefined;
}

/** What the node needs before a step, as far as a listing can tell. Usually nothing. */
export function patchBefore(task: Task, step: Step): Patch {
  const { server, mark } = task;
  const overwrites = step.goal === "install" || step.goal === "wipe" || step.goal === "release";
  const stamps = (overwrites || step.goal === "adopt") && !sameMark(server.mark, mark);
  const ledger = ledgerFor(task, step, stamps);
  return [
    ...(stamps ? markPatch(mark) : []),
    ...(ledger ? ledgerPatch(ledger) : []),
    // No step is chosen while a person has the node in maintenance.
    ...(server.details.maintenance ? setAll("", { maintenance: false }) : []),
    ...(takesSetup(server.status) && setupDiffers(task.host.spec, server.details) ? setupPatch(task) : []),
    ...cleaningPatch(task, step),
    ...roundPatch(task, step, overwrites),
    ...foreignPatch(task, step),
  ];
}
