import { sentence } from "@hostwright/errors";
import { checkResource, describeProblem } from "../checks.ts";
import { commonStatus, conditionOf, type Summary } from "../conditions.ts";
import { wallTime } from "../contract/clock.ts";
import type { CloudObject, Edit, ObjectChange } from "../contract/cloud-object.ts";
import { describeDifference } from "../diff.ts";
import { formatDuration, minute } from "../duration.ts";
import { markKey, type Unknown } from "../host/observe.ts";
import { withEntry } from "../host/record.ts";
import { withLastFault } from "../host/retry.ts";
import type { HostEvent } from "../host/step.ts";
import { arrivingUntil, isRemoved } from "../resources.ts";
import type { CloudObjectStatus } from "../status.ts";
import { read } from "./act.ts";
import {
  command,
  end,
  type ObjectContext,
  type ObjectInput,
  type ObjectStep,
  type ObjectWait,
  type WantedObject,
} from "./context.ts";
import { diffObject, type ObjectDiff } from "./edits.ts";
import { forgetDeadline, isUnneededGroup, keepInStore } from "./in-store.ts";
import { ownMark } from "./marks.ts";
import { observeObject } from "./observe.ts";
import { boundId, holderOf, type ObjectRecord, objectConsentOf } from "./record.ts";
import { learnObject, stepWith, stepWithout } from "./states.ts";
import { withdrawalOf } from "./targets.ts";
import { idsOf, objectsFor, providerOf, usesOf } from "./uses.ts";

/** What has to happen to an object as a whole, before any question of whether or when it may. `plan` lists it. */
export interface ObjectPurpose {
  readonly verb: "none" | "create" | "adopt" | "update" | "delete" | "recreate";
  readonly edits: readonly Edit[];
  readonly drift?: readonly ObjectChange[];
  /** The part of the drift that is mended once the object has no users and no targets. */
  readonly onceUnused?: readonly ObjectChange[];
}

/** The next record, at most one action, and when to look again. */
export interface ObjectDecision extends ObjectWait {
  readonly record: ObjectRecord;
  readonly status: CloudObjectStatus;
  readonly events: readonly HostEvent[];
  /** These two are set when the object is known to be present or absent. */
  readonly context?: ObjectContext;
  readonly purpose?: ObjectPurpose;
}

interface Choice {
  readonly step: ObjectStep;
  readonly context?: ObjectContext;
  readonly diff?: ObjectDiff;
  /** It has nothing at any provider, whatever its spec says. */
  readonly nowhere?: boolean;
}

function wantObject(input: ObjectInput): WantedObject | undefined {
  const { resource, fleet } = input;
  const { kind, metadata, spec } = resource;
  const holder = holderOf(resource);
  const hostProvider = fleet.hostProviders.get(holder);
  const provider = providerOf({ provider: holder }, fleet);
  const kindProvider = provider?.kind === "cloud" ? provider.objects?.[kind] : undefined;
  if (!hostProvider || provider?.kind !== "cloud" || !kindProvider) return undefined;
  const removing = isRemoved(resource) || isUnneededGroup(input);
  const moved = holder === spec.provider ? "" : `It is at ${holder}. Change the provider back, or add a new ${kind}.`;
  const problem = removing ? "" : moved || checkResource(resource, fleet).map(describeProblem).join(" ");
  const subject = {
    name: metadata.name,
    fleet: hostProvider.spec.fleet,
    spec,
    block: spec[provider.type] ?? {},
    ids: idsOf(objectsFor(usesOf(resource, fleet), holder, fleet)),
    adopted: false,
  };
  return { hostProvider, provider, kindProvider, subject, removing, problem: problem || undefined };
}

function withOrigin(wanted: WantedObject, object: CloudObject | undefined): WantedObject {
  const adopted = object !== undefined && (!object.mark || object.mark.origin === "adopted");
  return adopted ? { ...wanted, subject: { ...wanted.subject, adopted } } : wanted;
}

/** A paused object, or one whose provider only observes, says what it would do. */
function standBy({ resource, wanted }: ObjectContext, step: ObjectStep): ObjectStep {
  if (
    step.kind === "note" ||
    !["create", "mark", "update", "delete", "sweep"].includes(step.attempt?.action.kind ?? "")
  )
    return step;
  const would = `This is left to do: ${step.summary.message}`;
  if (wanted.hostProvider.spec.mode === "Observe")
    return end("blocked", "Observing", `The provider's mode is Observe. ${would}`);
  return resource.spec.paused && !step.attempt?.despitePause
    ? end("blocked", "Paused", `It is paused. ${would}`)
    : step;
}

function choose(input: ObjectInput, wanted: WantedObject | undefined): Choice {
  const { resource, record, servers, objects, fleet } = input;
  const early = keepInStore(input);
  if (early) return { step: early };
  if (!wanted) {
    const problems = checkResource(resource, fleet).map(describeProblem).join(" ");
    const step = isRemoved(resource)
      ? end("working", "Reconciling", "Letting it go.", { attempt: { action: { kind: "finalizer", present: false } } })
      : end("blocked", "InvalidSpec", problems || `There is no usable HostProvider named "${holderOf(resource)}".`);
    return { step, nowhere: record.state.kind === "Unbound" };
  }
  if (servers.kind === "unknown" || objects.kind === "unknown") {
    const { reason, message, needsPerson } = servers.kind === "unknown" ? servers : (objects as Unknown);
    return {
      step: { kind: "end", summary: { severity: needsPerson ? "blocked" : "unknown", reason, message, unseen: true } },
    };
  }
  const seen = observeObject(input, wanted, objects.view);
  if (seen.kind === "conflict")
    return {
      step: end("blocked", "Conflict", seen.message),
      nowhere:
        record.state.kind === "Unbound" && !objects.view.marked.has(markKey(wanted.subject.fleet, wanted.subject.name)),
    };
  if (seen.kind === "unlisted") return { step: read(input, "Unlisted", `Reading ${seen.id} by id.`, seen.id) };

  const found = seen.kind === "present" ? { object: seen.sighting.item, readAt: seen.sighting.readAt } : undefined;
  const context = {
    ...input,
    wanted: withOrigin(wanted, found?.object),
    serverView: servers.view,
    listedAt: objects.view.listedAt,
    found,
  };
  const learnt = learnObject(context);
  if (learnt) return { step: learnt };
  if (!found) return { context, step: standBy(context, stepWithout(context)), nowhere: true };
  const diff = diffObject({ ...context, found });
  return { context, diff, step: standBy(context, stepWith({ ...context, found }, diff)) };
}

function mendedOnceUnused(
  { kindProvider, subject }: WantedObject,
  object: CloudObject,
  drift: readonly ObjectChange[],
): ObjectChange[] {
  if (drift.length === 0) return [];
  const changes = kindProvider.diff(subject, { ...object, usedBy: [], targets: object.targets && [] });
  const mended = changes.filter(({ effect }) => effect === "inPlace").map(describeDifference);
  return drift.filter((change) => mended.includes(describeDifference(change)));
}

function purposeOf(context: ObjectContext, diff: ObjectDiff | undefined): ObjectPurpose {
  const { wanted, record, found, resource } = context;
  const edits = diff?.edits ?? [];
  const inUse = resource.kind === "HostPlacementGroup" && found?.object.usedBy.length;
  if (wanted.removing) return { verb: found && record.forgottenAt === undefined && !inUse ? "delete" : "none", edits };
  if (!found) return { verb: record.state.kind === "Vanished" ? "recreate" : "create", edits };
  const verb = !ownMark(context) ? "adopt" : edits.length > 0 ? "update" : "none";
  return { verb, edits, drift: diff?.drift, onceUnused: mendedOnceUnused(wanted, found.object, diff?.drift ?? []) };
}

/** While the object cannot be seen, the last that was known stays. */
function statusOf(input: ObjectInput, { context, diff, nowhere }: Choice, summary: Summary): CloudObjectStatus {
  const { resource, record, hosts } = input;
  const changes = diff?.drift.map(describeDifference).join("; ");
  const drift = context
    ? changes
      ? ({ reason: "Outdated", message: `${changes}. That would take a new one, so it is left as it is.` } as const)
      : undefined
    : conditionOf(resource.status, "Drifted");
  const { addresses, targets, withdrawn } = context
    ? { addresses: context.found?.object.addresses, targets: undefined, withdrawn: undefined, ...diff?.targeting }
    : (resource.status ?? {});
  const out = nowhere ? hosts.flatMap((host) => withdrawalOf(host) ?? []) : withdrawn;
  return {
    ...commonStatus(resource, summary, wallTime(input), drift),
    id: record.state.kind === "Vanished" ? undefined : boundId(record.state),
    addresses,
    targets,
    withdrawn: out?.length ? out : undefined,
    hold: objectConsentOf(record.state)?.hold,
    record,
  };
}

const patienceMs = 20 * minute;

/** A wait that outlasts its deadline is reported, and goes on. */
function timed(input: ObjectInput, step: ObjectWait): ObjectWait & { readonly record: ObjectRecord } {
  const { record, resource, atomicApply, now } = input;
  const { summary } = step;
  if (summary.reason === "InvalidSpec" && !atomicApply && now < arrivingUntil(resource, input))
    return {
      summary: { ...summary, severity: "working", reason: "Arriving" },
      until: arrivingUntil(resource, input),
      record,
    };
  if (summary.unseen) return { ...step, record };
  const waits =
    summary.severity === "working" || (summary.reason === "InUse" && !step.held && record.wait?.reason === "InUse");
  if (!waits) return { ...step, record: record.wait ? { ...record, wait: undefined } : record };
  const wait = record.wait?.reason === summary.reason ? record.wait : { reason: summary.reason, since: now };
  const due = wait.since + patienceMs;
  return {
    ...step,
    record: { ...record, wait },
    until: now < due ? Math.min(step.until ?? Infinity, due) : step.until,
  };
}

/** It comes last, so that the provider's own words stay in the message. */
function withOverdue(input: ObjectInput, summary: Summary, { wait }: ObjectRecord): Summary {
  if (summary.severity !== "working" || summary.reason === "Arriving" || !wait || input.now < wait.since + patienceMs)
    return summary;
  const advice = `This has lasted over ${formatDuration(patienceMs)}. Look at it at its provider, or run ${command(input, "explain")}.`;
  return { ...summary, severity: "stalled", message: `${sentence(summary.message)} ${advice}` };
}

function wakeTime(input: ObjectInput, until: number | undefined): number | undefined {
  const deadline = forgetDeadline(input);
  return deadline > input.now && deadline < (until ?? Infinity) ? deadline : until;
}

export function withObjectNote(
  record: ObjectRecord,
  patch: Partial<ObjectRecord>,
  event: HostEvent | undefined,
  now: number,
): ObjectRecord {
  return { ...record, ...patch, ...(event && { history: withEntry(record.history, event, now) }) };
}

/** More notes in a row than any real story has mean that two of them undo each other. */
const mostNotes = 30;

/** The one state machine of networks, firewalls, placement groups and load balancers. */
export function decideObject(first: ObjectInput): ObjectDecision {
  const events: HostEvent[] = [];
  const wanted = wantObject(first);
  let input = first;
  for (let notes = 0; notes < mostNotes; notes++) {
    const choice = choose(input, wanted);
    const { step, context, diff } = choice;
    if (step.kind === "note") {
      input = { ...input, record: withObjectNote(input.record, step.patch, step.event, wallTime(input)) };
      if (step.event) events.push(step.event);
      continue;
    }
    const { record, until, ...rest } = timed(input, step);
    const failure = record.failure ?? record.urgentFailure;
    const summary = withOverdue(
      input,
      withLastFault(rest.summary, { failure }, input, command(input, "retry")),
      record,
    );
    const status = statusOf({ ...input, record }, choice, summary);
    const purpose = context && purposeOf(context, diff);
    return { ...rest, summary, record, status, events, context, purpose, until: wakeTime(input, until) };
  }
  throw new Error(`the record of ${first.resource.metadata.name} does not settle in ${input.record.state.kind}`);
}
