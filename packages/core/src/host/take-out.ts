import { sentence } from "@hostwright/errors";
import type { DrainProgress, NodeFacts } from "../contract/cluster.ts";
import { durationMs, formatDuration, minute } from "../duration.ts";
import { hookPrefix } from "../resources.ts";
import type { NodeSpec } from "../schema/host.ts";
import { act } from "./acting.ts";
import type { HostRecord, RecordPatch } from "./record.ts";
import { note, type Standing, type Step, type Turn, wait, warning, working } from "./turn.ts";

/** A hold whose value is `destroy` lets the drain go ahead. */
function awaitHolds({ host, node }: Turn, stage: "drain" | "destroy"): Step | undefined {
  const annotations = { ...host.metadata.annotations, ...(node.kind === "present" && node.node.hooks) };
  const holds = Object.keys(annotations).filter(
    (key) => key.startsWith(hookPrefix) && (stage === "destroy" || annotations[key] !== "destroy"),
  );
  if (holds.length === 0) return undefined;
  return wait(working("Draining", "HeldByAnnotation", `Waiting for the owner of ${holds.join(", ")} to remove it.`));
}

/** A pool limits its own members, so only named hosts need the cluster's leave. */
function awaitLeave({ wanted, fleet, host }: Turn, spec: NodeSpec): Step | undefined {
  const out = fleet.clusters.get(spec.cluster)?.status?.unavailable ?? [];
  if (wanted.pool !== undefined || out.includes(host.metadata.name)) return undefined;
  const who =
    out.length > 0 ? `: ${out.join(", ")} must be back first` : ", which counts hosts whose Node is not Ready";
  const message = `Waiting for room under the maxUnavailable of cluster ${spec.cluster}${who}.`;
  return wait(working("Provisioned", "WaitingForOthers", message), { needs: "leave" });
}

function drain(turn: Turn, spec: NodeSpec, node: NodeFacts | string): Step {
  const { record, now } = turn;
  if (!record.drain) return note({ drain: { stage: "pods", since: now } });
  const { stage, since } = record.drain;
  const limit =
    stage === "pods" ? durationMs(spec.drain?.timeout, 10 * minute) : durationMs(spec.drain?.volumeTimeout, 5 * minute);
  const overdue = now >= since + limit;
  const cause =
    typeof node === "string"
      ? `The Node cannot be drained: ${node}`
      : (turn.obstacle?.action === "drain" && turn.obstacle.message) || `Draining Node ${node.name}.`;
  if (overdue && spec.drain?.force) {
    return note(
      { drain: { stage: "drained", since: now } },
      warning("DrainForced", `Going on after ${formatDuration(limit)}. ${cause}`),
    );
  }
  const advice = `This has lasted over ${formatDuration(limit)}. Remove the cause, or set node.drain.force.`;
  const standing: Standing = overdue
    ? { phase: "Draining", tone: "stalled", reason: "DrainOverdue", message: `${sentence(cause)} ${advice}` }
    : working("Draining", "Draining", cause);
  if (typeof node === "string") return wait(standing, { until: overdue ? undefined : since + limit });
  return { ...act(turn, standing, { action: { kind: "drain", cluster: spec.cluster, node } }), standing } as Step;
}

function awaitDrain(turn: Turn, spec: NodeSpec): Step | undefined {
  const { node, record } = turn;
  if (record.drain?.stage === "drained") return undefined;
  if (node.kind === "unknown") return awaitLeave(turn, spec) ?? drain(turn, spec, node.reason);
  return node.kind === "present" ? (awaitLeave(turn, spec) ?? drain(turn, spec, node.node)) : undefined;
}

/** All that comes before a running host is destroyed, rebooted or powered off. Undefined once it is done. */
export function takeOut(turn: Turn): Step | undefined {
  const spec = turn.wanted.spec.node;
  if (!turn.record.ran) return undefined;
  return awaitHolds(turn, "drain") ?? (spec && awaitDrain(turn, spec)) ?? awaitHolds(turn, "destroy");
}

export function afterDrainRound({ drain }: HostRecord, progress: DrainProgress, now: number): RecordPatch {
  return drain?.stage === progress.kind ? {} : { drain: { stage: progress.kind, since: now } };
}
