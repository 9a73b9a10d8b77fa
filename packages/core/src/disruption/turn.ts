import { locateNode, presentNode } from "../host/node.ts";
import { availabilityOf } from "../host/readiness.ts";
import { type Step, wait, working } from "../host/step.ts";
import type { Review } from "./disruption.ts";
import { isOverruled } from "./quorum.ts";

/** Availability limits bind every cause. A pool limits its members, and a cluster its named hosts. */
export function turn(review: Review): Step | undefined {
  const { context, from, disruption, phase } = review;
  const { wanted, fleet, host, grants } = context;
  if (disruption.sentAt !== undefined || (from.kind !== "InService" && !presentNode(context))) return undefined;
  if (disruption.leftEtcd || isOverruled(review)) return undefined;
  const waitFor = (limits: string): Step =>
    wait(working(phase, "WaitingForOthers", `Waiting for room under ${limits}.`));
  if (wanted.pool !== undefined && !wanted.poolRemoved) {
    const lapsed = grants.poolTurn === "whileOut" && availabilityOf(context.record, context) === "serving";
    return grants.poolTurn && !lapsed
      ? undefined
      : waitFor(
          `the limits of pool ${wanted.pool}, which count members that are missing or not Ready. Mend those, lower replicas or raise maxUnavailable`,
        );
  }
  const placed = locateNode(context);
  const cluster = placed && fleet.clusters.get(placed.cluster);
  if (!cluster || placed.sight.kind === "absent" || placed.sight.kind === "foreign") return undefined;
  const turns = cluster.status?.unavailable ?? [];
  const out = turns.filter((name) => name !== host.metadata.name);
  // The status may still show the turn that the host has just come back from.
  const spent = !grants.clusterRoom && availabilityOf(context.record, context) === "serving";
  if (out.length < turns.length && !spent) return undefined;
  const who =
    out.length > 0
      ? `: ${out.join(", ")} must be back first`
      : ", which counts hosts whose Node is missing or not Ready. Mend or forget those, or raise it";
  return waitFor(`the maxUnavailable of cluster ${placed.cluster}${who}`);
}

/** `off` takes no room: the host is meant to be off, or to run nothing. */
export type Availability = "serving" | "out" | "off" | "unknown";

export interface ClusterTurns {
  readonly maxUnavailable: number;
  /** Hosts that have had their turn and are not back. */
  readonly out: readonly string[];
  /** Named hosts whose Node is down although it should be up. */
  readonly down: ReadonlySet<string>;
  /** In the order in which they are served. */
  readonly asking: readonly string[];
}

/** Which named hosts may be out of a cluster. One that is down already takes no further room. */
export function clusterTurns({ maxUnavailable, out, down, asking }: ClusterTurns): string[] {
  const granted = new Set(out);
  const unavailable = new Set([...out, ...down]);
  for (const name of asking) {
    if (down.has(name) ? granted.size >= maxUnavailable : unavailable.size >= maxUnavailable) continue;
    granted.add(name);
    unavailable.add(name);
  }
  return [...granted].sort();
}

export interface TurnRequest {
  readonly name: string;
  readonly availability: Availability;
  /** How many members have to go on serving without it. */
  readonly floor: number;
}

/**
 * Which members of a pool may go down. One that is out already takes no further room. Members that cannot be seen are
 * counted on only by another that cannot, so that a drain which may be forced still goes one at a time.
 */
export function poolTurns(members: readonly Availability[], asking: readonly TurnRequest[]): string[] {
  const left = {
    serving: members.filter((it) => it === "serving").length,
    unknown: members.filter((it) => it === "unknown").length,
  };
  const granted: string[] = [];
  for (const { name, availability, floor } of asking) {
    if (availability === "serving" || availability === "unknown") {
      if (left.serving + (availability === "unknown" ? left.unknown : 0) <= floor) continue;
      left[availability]--;
    }
    granted.push(name);
  }
  return granted;
}
