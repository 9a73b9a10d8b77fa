import { describeFault, sentence } from "@hostwright/errors";
import { rebuildingHash, saltFrom, saltOf } from "../../diff.ts";
import { dataRisk } from "../../disruption/data-risk.ts";
import { type Disruption, destroysData } from "../../disruption/disruption.ts";
import { operate, overwriting, rebuilt, startAgain, unenrolled } from "../../disruption/operations.ts";
import { passGates } from "../../disruption/pipeline.ts";
import { minute } from "../../duration.ts";
import type { HostPhase } from "../../reasons.ts";
import { pollTime, usualPowerMs } from "../act.ts";
import { type HostContext, hasServer, isEmptied, type ServerContext } from "../context.ts";
import { leaveNode, presentNode } from "../node.ts";
import { recover } from "../recover.ts";
import { hasSuccessor } from "../roll.ts";
import type { Diff } from "../server-diff.ts";
import { type Disruptable, type Disrupting, type InService, type Settled, withSystem } from "../state.ts";
import { type Note, note, type Purpose, type Step, wait, warning, working } from "../step.ts";
import { awaitSecrets, unseen } from "./handler.ts";
import { inService } from "./in-service.ts";

/** A provider stops vouching for a clean machine that it inspects, though nothing is written. */
function learnInspected({ found, now }: HostContext, state: Disrupting): Note | undefined {
  const { from, disruption } = state;
  if (from.kind !== "Clean" || disruption.startedAt === undefined || !found?.mark) return undefined;
  if (found.content === "clean" || found.content === "installed") return undefined;
  return note({ state: { ...state, from: { kind: "Foreign", binding: from.binding, since: now, wasEmpty: true } } });
}

/** The old Node is there until the rebuild is known of, so the new system shows on it. Another boot alone may be the old system's. */
function learnRebuilt(context: ServerContext, from: InService, { machineID }: Disruption): Note | undefined {
  const node = presentNode(context);
  const installed = machineID !== undefined && (node?.machineID ?? machineID) !== machineID;
  const rejoined = node !== undefined && (node.uid !== from.system.node?.uid || installed);
  return rejoined || context.found.server.state === "building" ? note(rebuilt(context, from)) : undefined;
}

/** A mark with this rebuild's token, and a hash that is salted by it, was written after it, so the record is a restored backup. */
function learnFromNewHash(context: HostContext, { from, disruption }: Disrupting): Note | undefined {
  const mark = context.found?.mark;
  if (!mark?.token || !hasServer(context) || disruption.startedAt === undefined || mark.token !== from.binding.token)
    return undefined;
  return saltOf(mark.hash ?? "") === saltFrom(mark.token) ? recover(context, mark) : undefined;
}

/** The provider carries a service through by itself, so the host follows it from InService, as after lost state. */
function learnServiceBegun(context: ServerContext, state: Disrupting): Note | undefined {
  const begun = state.disruption.operation === "service" && context.found.server.service?.stage === "underWay";
  // It restarts the system, which is all that a reboot would do.
  return begun
    ? note({ state: withSystem(stateAfter(context, state), { reboot: undefined }), failure: undefined })
    : undefined;
}

/** Ends the disruption if the server shows that its request has taken effect. */
export function learnEffect(context: HostContext, state: Disrupting): Note | undefined {
  const { from, disruption } = state;
  const { found, now } = context;
  const { operation, sentAt, startedAt, handover } = disruption;
  if (operation === "inspect") return learnInspected(context, state);
  const finished = operation === "rebuild" ? learnFromNewHash(context, state) : undefined;
  if (finished || sentAt === undefined) return finished;
  if (operation === "delete" && (!found || found.server.state === "deleting")) {
    const failure = from.kind === "Installing" ? context.record.failure : undefined;
    return note({
      ...leaveNode(context),
      failure,
      state: { kind: "Deleting", binding: from.binding, since: now, handover },
    });
  }
  if (!hasServer(context)) return operation === "unenrol" ? unenrolled(from.binding) : undefined;
  // A system that stops showing as installed under this wipe's token is being torn down.
  const { content, mark } = context.found;
  const tornDown = from.kind === "InService" && content !== "installed" && mark?.token === from.binding.token;
  if ((operation === "wipe" || operation === "install") && (tornDown || isEmptied(context.found))) {
    return note(overwriting(context, from, operation, startedAt ?? now));
  }
  return operation === "rebuild" && from.kind === "InService"
    ? learnRebuilt(context, from, disruption)
    : learnServiceBegun(context, state);
}

function isStillWanted({ operation, verb, cause, provisional }: Disruption, purpose: Purpose): boolean {
  const same = provisional ? purpose.operation !== undefined : purpose.operation === operation;
  return same && purpose.verb === verb && purpose.cause === cause;
}

/** A request that was sent cannot be withdrawn. One that has had no effect for two minutes never arrived. */
function awaitSent(context: ServerContext, { operation, sentAt }: Disruption): Step | undefined {
  const { found, view, now } = context;
  if (sentAt === undefined) return undefined;
  const irreversible = operation === "delete" || operation === "rebuild";
  const pending = irreversible ? view.listedAt < sentAt + 2 * minute : found.server.state === "busy";
  if (!pending) return undefined;
  const message =
    operation === "service"
      ? "Waiting for the system to shut down."
      : `A request for server ${found.server.id} was sent before. Waiting to see what it does.`;
  return wait(working("Provisioned", "Busy", message), { listingAt: pollTime(now, sentAt, usualPowerMs(context)) });
}

/** The state after a disruption that is done without a change of state, or that is not wanted any more. */
export function stateAfter({ now }: HostContext, { from, disruption }: Disrupting): Settled {
  const { operation, cause, sentAt, bootID } = disruption;
  if (sentAt === undefined || from.kind !== "InService") return from;
  if (operation === "rebuild") return withSystem(from, { installed: { hash: rebuildingHash } });
  if (operation === "service")
    return withSystem({ ...from, outage: { cause, since: now, bootID, servicing: true } }, { passedCheck: undefined });
  if (operation !== "resize" && operation !== "powerOff" && operation !== "reboot") return from;
  const reboot = operation === "reboot" ? undefined : from.system.reboot;
  return withSystem({ ...from, outage: { cause, since: now, bootID } }, { passedCheck: undefined, reboot });
}

/** A request that cannot be met ends. Kept, it would destroy the system whenever somebody next edits the Host. */
function refuseRequest({ record }: HostContext, { from, disruption }: Disrupting, step: Step): Note | undefined {
  const { cause, operation, startedAt, sentAt } = disruption;
  if (cause !== "Request" || !destroysData(operation) || (startedAt ?? sentAt) !== undefined || step.kind === "note")
    return undefined;
  const { failure, member } = record;
  if (hasSuccessor(record)) return undefined;
  const refusedNow =
    failure?.fault.class === "InvalidSpec" && failure.retryAt !== undefined && from.kind === "InService";
  const invalid = step.summary.reason === "InvalidSpec" || step.summary.reason === "BootDataUnavailable";
  if (!refusedNow && !invalid) return undefined;
  const why = refusedNow ? sentence(describeFault(failure.fault)) : step.summary.message;
  return note(
    {
      state: withSystem(from, { replace: undefined }),
      member: member && { ...member, leave: undefined },
      failure: undefined,
    },
    warning("RequestIgnored", `The request to replace did nothing. ${why}`),
  );
}

/** A window may be days away. Until then the host is kept in step, and judged by how it runs, like any other. */
function whileWaiting(context: ServerContext, from: Disruptable, diff: Diff, step: Step): Step {
  if (step.kind !== "wait" || !step.summary.nextWindow || from.kind !== "InService") return step;
  // A member that is told to leave is about to be called back.
  if (context.wanted.state !== "Provisioned") return step;
  const usual = inService.step(context, from, { verb: "update", cause: "InPlaceChange" }, diff);
  if (usual.kind === "note") return usual;
  const { summary } = usual.summary.severity === "ready" ? step : usual;
  const until = Math.min(usual.until ?? Infinity, step.until ?? Infinity);
  return { ...usual, summary: { ...summary, nextWindow: step.summary.nextWindow }, until };
}

/** A clean machine that only waits to be serviced can still be claimed. */
function phaseWhileWaiting({ host }: HostContext, { from, disruption }: Disrupting): HostPhase {
  if (from.kind === "InService") return "Provisioned";
  if (disruption.operation === "service") return "Available";
  const phase = host.status?.phase ?? "Pending";
  return phase === "Enrolling" || phase === "Available" ? "Pending" : phase;
}

export function disrupt(context: HostContext, state: Disrupting, purpose: Purpose, diff: Diff | undefined): Step {
  if (!hasServer(context) || !diff) return unseen(context);
  const { from, disruption } = state;
  if (!isStillWanted(disruption, purpose)) {
    // The failures of a disruption end with it. Those of an install go on counting.
    const failure = from.kind === "InService" ? undefined : context.record.failure;
    return awaitSent(context, disruption) ?? note({ state: stateAfter(context, state), failure });
  }
  if (disruption.provisional && purpose.operation) {
    return note({
      state: { ...state, disruption: { ...disruption, operation: purpose.operation, provisional: undefined } },
    });
  }
  const phase = phaseWhileWaiting(context, state);
  const review = { context, from, disruption, diff, risk: dataRisk(context, from), atLastMoment: false } as const;
  const missing =
    disruption.operation === "unenrol" || disruption.operation === "drain" ? undefined : awaitSecrets(context);
  const step = missing ?? passGates({ ...review, phase }, operate);
  const waitsStopped = disruption.operation === "resize" && disruption.sentAt === undefined && step.kind === "wait";
  return (
    refuseRequest(context, state, step) ??
    (waitsStopped ? startAgain(context) : undefined) ??
    whileWaiting(context, from, diff, step)
  );
}
