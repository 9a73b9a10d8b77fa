import { sentence } from "@hostwright/errors";
import type { DrainProgress, NodeFacts } from "../contract/cluster.ts";
import { durationMs, formatDuration, minute, second } from "../duration.ts";
import { act, hasPassed } from "../host/act.ts";
import type { HostContext } from "../host/context.ts";
import { deleteStaleNode, locateNode, type PlacedNode, schemeOf } from "../host/node.ts";
import type { RecordPatch } from "../host/record.ts";
import { systemOf } from "../host/state.ts";
import { type HostSummary, type Step, wait, warning, working } from "../host/step.ts";
import type { HostPhase } from "../reasons.ts";
import { describeDisruption } from "./approval.ts";
import {
  type Disruption,
  destroysData,
  freshReadMs,
  keyOfDisruption,
  noteProgress,
  progressed,
  type Review,
} from "./disruption.ts";
import { awaitApproval, withdrawHold } from "./hold.ts";
import { founds, isOverruled, precedesCluster } from "./quorum.ts";

/** How old the sight of an empty Node may be when its host goes down. */
const freshMs = 10 * second;
const lastGraceMs = minute;

function isCordoned({ cordonedByUs, cordonedByOthers }: NodeFacts): boolean {
  return cordonedByUs || cordonedByOthers === true;
}

function forces({ wanted }: HostContext): boolean {
  return wanted.spec.node?.drain?.force === true;
}

function beginStage(context: HostContext, stage: DrainProgress["kind"], since = context.now): Disruption["drain"] {
  return { stage, since, force: forces(context) || undefined };
}

function timeoutOf({ wanted }: HostContext, stage: DrainProgress["kind"]): number {
  const { timeout, volumeTimeout } = wanted.spec.node?.drain ?? {};
  return stage === "volumes" ? durationMs(volumeTimeout, 5 * minute) : durationMs(timeout, 10 * minute);
}

/** Why the host may be a Node although none is known that could be drained. */
function doubtAbout({ context, from, disruption }: Review, { cluster, sight }: PlacedNode): string | undefined {
  const system = systemOf(from);
  if (!context.fleet.clusters.has(cluster))
    return `Its Node is in ${cluster}, and there is no such HostCluster any more.`;
  if (context.findControlPlane?.(cluster)?.ended)
    return `Cluster ${cluster} is being removed, does not answer, and has no member left that Hostwright knows.`;
  if (!system || disruption.drain) return undefined;
  if (sight.kind === "foreign" && schemeOf(sight.node.providerID) !== schemeOf(context.found.server.providerID)) {
    return `Node ${sight.node.name} has its name, and the providerID ${sight.node.providerID}.`;
  }
  // A server that Hostwright made joins under a name that it knows. One that was adopted, now or before the state was lost, may have any.
  const unfound = sight.kind !== "present" && sight.kind !== "unknown" && system.origin !== "installed" && !system.node;
  return unfound ? `It may have been adopted, and ${cluster} has no Node named ${context.wanted.nodeName}.` : undefined;
}

/** Pods cannot leave a Node that is down, and a reboot is how a repair brings it back. */
function needsNoDrain(review: Review, { sight }: PlacedNode): boolean {
  const { context, disruption, risk } = review;
  if (sight.kind === "unknown" && (isOverruled(review) || founds(review) || precedesCluster(review))) return true;
  const { operation, cause } = disruption;
  if (operation === "unenrol" || (risk === "none" && sight.kind !== "present")) return true;
  if (destroysData(operation) || operation === "drain") return false;
  return (
    context.found.server.power === "off" || (cause === "Repair" && !(sight.kind === "present" && sight.node.ready))
  );
}

function drainRound(review: Review, { cluster, sight }: PlacedNode, stage: DrainProgress["kind"], since: number): Step {
  const { context, disruption } = review;
  const { now, obstacle, wanted } = context;
  const limit = timeoutOf(context, stage);
  const overdue = stage !== "drained" && now >= since + limit;
  const left = obstacle?.action === "drain" ? obstacle.message : `Draining Node ${wanted.nodeName}.`;
  const message = sight.kind === "unknown" ? `The Node cannot be drained: ${sight.reason}` : left;
  if (overdue && forces(context) && !disruption.drain?.force && stage === "pods" && sight.kind === "present") {
    // Pods that only `force` may evict have not been asked to stop yet.
    return noteProgress(review, { drain: beginStage(context, stage, now - limit + lastGraceMs) });
  }
  if (overdue && forces(context)) {
    const event = warning("DrainForced", `Going on after ${formatDuration(limit)}. ${message}`);
    return noteProgress(review, { drain: { stage: "forced", since: now } }, event);
  }
  const advice = `This has lasted over ${formatDuration(limit)}. Remove the cause, or set node.drain.force.`;
  const summary: HostSummary = overdue
    ? { phase: "Draining", severity: "stalled", reason: "DrainOverdue", message: `${sentence(message)} ${advice}` }
    : working("Draining", "Draining", message);
  if (sight.kind !== "present") return wait(summary, { until: overdue ? undefined : since + limit });

  const onResult = ({ kind }: DrainProgress): RecordPatch =>
    kind === stage ? {} : { state: progressed(review, { drain: beginStage(context, kind) }) };
  const retryMs = stage === "drained" ? second : Math.min(Math.max(second, (now - since) / 4), 20 * second);
  const step = act(context, summary, {
    action: { kind: "drain", cluster, node: sight.node, force: forces(context), retryMs, onResult },
    check: { kind: "drain", key: keyOfDisruption(disruption) },
    besideFailure: true,
  });
  return step.kind === "note" ? step : { ...step, summary };
}

/** A listing may be too old to show that a person has put the server aside, and evicted pods do not come back. */
function beginDrain(review: Review): Step {
  const { context, disruption } = review;
  const { server, readAt } = context.found;
  if (disruption.drain || disruption.operation === "drain" || context.now - readAt <= freshReadMs)
    return noteProgress(review, { drain: beginStage(context, "pods") });
  const summary = working("Draining", "Draining", `Draining Node ${context.wanted.nodeName}.`);
  return act(context, summary, { action: { kind: "read", id: server.id }, besideFailure: true });
}

/** A drain counts only if it still holds at the moment of acting: the Node is cordoned, and was just seen empty. */
export function drain(review: Review): Step | undefined {
  const { context, disruption, atLastMoment } = review;
  const placed = locateNode(context);
  if (!placed || needsNoDrain(review, placed)) return withdrawHold(context, "NodeNotFound");
  const doubt = doubtAbout(review, placed);
  if (doubt) {
    const message = `${describeDisruption(review)} ${doubt} If it is a Node, drain it by hand first.`;
    return awaitApproval(context, review.phase, { reason: "NodeNotFound", message });
  }
  const { sight } = placed;
  const withdrawn = withdrawHold(context, "NodeNotFound");
  if (withdrawn || sight.kind === "absent" || sight.kind === "foreign") return withdrawn;

  const progress = disruption.drain;
  const done = progress?.stage === "drained" || progress?.stage === "forced";
  const reopened = sight.kind === "present" ? !isCordoned(sight.node) : progress?.stage === "drained";
  // Pods may have come since a deadline was passed long ago, and they get a deadline of their own.
  const forcedLongAgo = progress?.stage === "forced" && context.now > progress.since + timeoutOf(context, "pods");
  const unforced = progress?.stage === "forced" && (!forces(context) || (atLastMoment && forcedLongAgo));
  if (!progress || (done && reopened) || (unforced && disruption.sentAt === undefined)) return beginDrain(review);
  if (progress.stage === "forced") return undefined;
  if (done && (!atLastMoment || hasPassed(context, "drain", keyOfDisruption(disruption), freshMs))) return undefined;
  return drainRound(review, placed, progress.stage, progress.since);
}

/**
 * At some providers a system goes on running for a while after its disks are given up. Its Node is deleted at once, so
 * that no pod lands there, and drained first if somebody has opened it again.
 */
export function closeStaleNode(context: HostContext, phase: HostPhase): Step | undefined {
  const { staleNode } = context.record;
  if (!staleNode) return undefined;
  const { cluster, name, uid } = staleNode;
  const seen = context.findNode(cluster, name, undefined);
  if (seen.kind === "unknown") return undefined;
  const alive = seen.kind === "present" && seen.node.uid === uid && seen.node.ready;
  if (!alive || forces(context) || hasPassed(context, "drain", uid, freshMs)) return deleteStaleNode(context, phase);
  return act(context, working(phase, "Draining", `Draining Node ${name}.`), {
    action: { kind: "drain", cluster, node: seen.node, force: false, retryMs: 5 * second },
    check: { kind: "drain", key: uid },
    besideFailure: true,
  });
}
