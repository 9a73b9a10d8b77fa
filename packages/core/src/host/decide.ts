import { sentence } from "@hostwright/errors";
import { wallTime } from "../contract/clock.ts";
import type { Assessment } from "../contract/provider.ts";
import { digest } from "../digest.ts";
import { serviceTurnOf } from "../disruption/service-turn.ts";
import type { Availability } from "../disruption/turn.ts";
import { formatDuration } from "../duration.ts";
import { describeCause } from "../reasons.ts";
import { act } from "./act.ts";
import { suppliesOf } from "./boot-data.ts";
import { type Found, type HostContext, type HostInput, hasServer } from "./context.ts";
import { checkHostObject, forgetDeadline, keepFinalizer, onStore, refuse, takeRequests } from "./host-object.ts";
import { learn } from "./learn.ts";
import { seeNode } from "./node.ts";
import { type AccountView, isMarkOf, type Observation, observe, type Sighting } from "./observe.ts";
import { availabilityOf } from "./readiness.ts";
import { amend, type HostRecord, withEntry } from "./record.ts";
import { outliveFault, withLastFault } from "./retry.ts";
import { type Diff, diffServer } from "./server-diff.ts";
import { onlySpares, spare, standStill, standstillOf } from "./standstill.ts";
import { bindingOf, firmBinding, hasServed } from "./state.ts";
import { learnState, purposeOf, stepTowards } from "./states/index.ts";
import {
  type Attempt,
  type Awaiting,
  asWanted,
  blocked,
  command,
  type HostEvent,
  type HostSummary,
  type Note,
  onlyLooks,
  type Purpose,
  restingPhase,
  type Step,
  wait,
} from "./step.ts";
import { type Transition, transitionBetween } from "./transitions.ts";
import { isObserving, provisioningTimeoutMs, standsBy, type Wanted, want } from "./wanted.ts";

/** The next record, at most one action, and when to look again. */
export interface Decision extends Awaiting {
  readonly record: HostRecord;
  readonly summary: HostSummary;
  readonly availability: Availability;
  readonly events: readonly HostEvent[];
  /** The changes of state that led to this record, in order. */
  readonly transitions: readonly Transition[];
  readonly attempt?: Attempt;
  readonly wanted?: Wanted;
  /** Set when the server is known to be present or absent. */
  readonly context?: HostContext;
  readonly purpose?: Purpose;
  readonly diff?: Diff;
  /** Why the host, which is in service, cannot be compared with what it should be. */
  readonly standstill?: string;
}

type Choice = { readonly step: Step } & Pick<Decision, "context" | "purpose" | "diff" | "standstill">;

function assess(input: HostInput, wanted: Wanted, { item: server, readAt }: Sighting, secretsDigest: string): Found {
  const { provider, subject } = wanted;
  const { memory, retriedAt } = bindingOf(input.record.state) ?? {};
  const machine = { host: subject, server, memory, secretsDigest, retriedAt };
  const assessed: Assessment = provider.kind === "physical" ? provider.assess(machine) : { content: "installed" };
  const mark = server.mark ?? assessed.mark;
  const { content, hardware, firmware, unserviced, nameSuffices, vacant, aside, stamp } = assessed;
  const own = isMarkOf(mark, wanted, input.fleet) ? mark : undefined;
  return { server, readAt, content, hardware, firmware, unserviced, nameSuffices, vacant, aside, stamp, mark: own };
}

function contextOf(input: HostInput, wanted: Wanted, view: AccountView, seen: Observation): HostContext {
  const supplies = suppliesOf(wanted, input.secrets);
  const salt = wanted.hostProvider.status?.pinned?.salt ?? "";
  const secretsDigest = wanted.provider.secretsOf ? digest(salt, supplies.secrets) : "";
  const found = seen.kind === "present" ? assess(input, wanted, seen.sighting, secretsDigest) : undefined;
  const gone = seen.kind === "absent" ? seen.gone : undefined;
  const node = seeNode(input, wanted, found?.server);
  // The spread goes last: V8 is many times slower at adding fields to a copy.
  return { wanted, view, supplies, secretsDigest, found, gone, node, ...input };
}

/** A paused host, or one whose provider only observes, says what it would do. */
function standBy(context: HostContext, { verb, cause, operation }: Purpose, step: Step): Step {
  const idle = step.kind !== "act" || step.attempt.action.kind === "finalizer" || onlyLooks(step.attempt);
  if (!standsBy(context.wanted) || (verb === "none" && idle) || (step.kind !== "note" && step.despitePause))
    return step;
  const would =
    verb === "none"
      ? "It has tidying left to do"
      : `It would ${operation === "reboot" || operation === "service" ? operation : verb} the host: ${describeCause(cause)}`;
  return isObserving(context.wanted)
    ? blocked(restingPhase(context), "Observing", `The provider's mode is Observe. ${would}.`)
    : blocked(restingPhase(context), "Paused", `The host or its pool is paused. ${would}.`);
}

/** Of two Hosts that claim one thing, the one that has it goes on, unless a request for it might reach the other's. */
function stopForConflict(context: HostContext, purpose?: Purpose): Step | undefined {
  const { identityConflict, record, found, wanted } = context;
  if (!identityConflict || record.state.kind === "Released") return undefined;
  if (firmBinding(record.state) || (found?.mark && found.server.mark)) {
    const acts = identityConflict.sharedAccess && purpose !== undefined && purpose.verb !== "none";
    return acts ? blocked(restingPhase(context), "Conflict", identityConflict.message) : undefined;
  }
  if (wanted.removing) return onStore(context, "It never had a server.", { kind: "finalizer", present: false });
  return wanted.state === "Absent" && record.state.kind === "Unbound"
    ? undefined
    : blocked("Pending", "Conflict", identityConflict.message);
}

function chooseFor(context: HostContext): Choice {
  const early = stopForConflict(context) ?? learn(context);
  if (early) return { step: early };
  const diff = hasServer(context) ? diffServer(context) : undefined;
  const learnt = learnState(context, diff);
  if (learnt) return { context, step: learnt };
  const purpose = purposeOf(context, diff);
  const step = stopForConflict(context, purpose) ?? stepTowards(context, purpose, diff);
  const finished = context.wanted.removing && step.kind === "wait" && step.summary.severity === "ready";
  const last = finished ? onStore(context, "The server is gone.", { kind: "finalizer", present: false }) : step;
  return { context, purpose, diff, step: standBy(context, purpose, last) };
}

function readById(input: HostInput, id: string): Step {
  const expected = input.record.state.kind === "Disrupting" || !hasServed(input.record.state);
  const message = `The listing lacks server ${id}. Reading it by id.`;
  const severity = expected ? "working" : "unknown";
  const summary = { phase: restingPhase(input), severity, reason: "Unlisted", message, unseen: !expected } as const;
  return act(input, summary, { action: { kind: "read", id }, besideFailure: true });
}

function chooseToSpare(input: HostInput, wanted: Wanted): Choice | undefined {
  const { account, record, fleet } = input;
  if (account.kind !== "known" || !onlySpares(input, wanted)) return undefined;
  const seen = observe(wanted, record, account.view, fleet);
  const context = seen.kind === "present" ? contextOf(input, wanted, account.view, seen) : undefined;
  const step = context && spare(context);
  return step && { context, step: standBy(context, asWanted, step) };
}

function choose(input: HostInput, wanted: Wanted | undefined): Choice {
  const { account, record, host, fleet } = input;
  const phase = restingPhase(input);
  const standstill = wanted && standstillOf(input, wanted);
  const early = takeRequests(input) ?? keepFinalizer(input, wanted);
  if (early) return { step: early };
  if (!wanted) return { step: refuse(input, `There is no usable HostProvider named "${host.spec.provider}".`) };
  const sparing = chooseToSpare(input, wanted);
  if (sparing) return { ...sparing, standstill };
  const refusal = standstill ? undefined : checkHostObject(input, wanted);
  if (refusal) return { step: refusal };
  if (account.kind === "unknown") {
    const { reason, message, needsPerson } = account;
    return { step: wait({ phase, severity: needsPerson ? "blocked" : "unknown", reason, message, unseen: true }) };
  }
  const seen = observe(wanted, record, account.view, fleet);
  if (seen.kind === "conflict") return { step: blocked(phase, "Conflict", seen.message) };
  if (seen.kind === "unlisted") return { step: readById(input, seen.id) };
  const context = contextOf(input, wanted, account.view, seen);
  return standstill ? { ...standStill(context, standstill), standstill } : chooseFor(context);
}

export function withNote(record: HostRecord, { patch, event }: Note, now: number): HostRecord {
  return amend(record, event ? { ...patch, history: withEntry(record.history, event, now) } : patch);
}

/** A wait that outlasts its deadline is reported, and goes on. */
function withDeadline(decision: Decision, input: HostInput): Decision {
  const { record, summary, wanted } = decision;
  const { now } = input;
  if (!wanted || summary.unseen) return decision;
  if (summary.severity !== "working" && summary.severity !== "unknown") {
    const transientError = summary.severity === "ready" ? undefined : record.transientError;
    const changed = record.wait !== undefined || transientError !== record.transientError;
    return changed ? { ...decision, record: amend(record, { wait: undefined, transientError }) } : decision;
  }
  const goesOn = record.wait?.reason === summary.reason;
  const since = goesOn ? record.wait.since : now;
  const timed = goesOn ? decision : { ...decision, record: amend(record, { wait: { reason: summary.reason, since } }) };
  const limit = provisioningTimeoutMs(wanted);
  if (now < since + limit) return { ...timed, until: Math.min(decision.until ?? Infinity, since + limit) };
  const advice = `This has lasted over ${formatDuration(limit)}. Look at the host at its provider, or run ${command(input, "explain")}.`;
  const unseen = summary.severity === "unknown";
  return {
    ...timed,
    summary: { ...summary, severity: "stalled", message: `${sentence(summary.message)} ${advice}`, unseen },
  };
}

function wakeTime({ state }: HostRecord, { until }: Awaiting, now: number): number | undefined {
  const deadline = state.kind === "Released" && state.pending ? forgetDeadline(state) : 0;
  return deadline > now ? Math.min(until ?? Infinity, deadline) : until;
}

/** More notes in a row than any real story has mean that two of them undo each other. */
const mostNotes = 60;

/** The host state machine. `plan` and the engine both call it. */
export function decideHost(input: HostInput): Decision {
  const { host, fleet, now } = input;
  let { record } = input;
  const events: HostEvent[] = [];
  const transitions: Transition[] = [];
  let wanted = want(host, record, fleet);
  for (let notes = 0; notes < mostNotes; notes++) {
    const { step: chosen, context, purpose, diff, standstill } = choose({ ...input, record }, wanted);
    const step = outliveFault(chosen, record, now);
    if (step.kind !== "note") {
      const { listingAt, needsPermit, needsSlot, needsTurn, needsMemberTurn } = step;
      const summary = withLastFault(step.summary, record, input, command(input, "retry"));
      const decision: Decision = {
        record,
        summary,
        availability: availabilityOf(record, context),
        events,
        transitions,
        attempt: step.kind === "act" ? step.attempt : undefined,
        until: wakeTime(record, step, now),
        listingAt,
        needsPermit,
        needsSlot,
        needsTurn,
        needsMemberTurn,
        serviceTurn: serviceTurnOf(record, step, summary),
        wanted,
        context,
        purpose,
        diff,
        standstill,
      };
      return withDeadline(decision, input);
    }
    const before = record;
    record = withNote(record, step, wallTime(input));
    const transition = transitionBetween(before, record, step.leap);
    if (transition) transitions.push(transition);
    if (step.event) events.push(step.event);
    // The spec that is checked changes only with the host's pool.
    const findings = "member" in step.patch ? undefined : wanted?.findings;
    wanted = want(host, record, fleet, findings);
  }
  throw new Error(`the record of ${host.metadata.name} does not settle in ${record.state.kind}`);
}
