import { commonStatus, type Summary } from "../conditions.ts";
import { type ClockStep, wallTime } from "../contract/clock.ts";
import type { NodeObservation } from "../contract/cluster.ts";
import { type Availability, clusterTurns } from "../disruption/turn.ts";
import { recordOf } from "../host/migrate.ts";
import { settledState, systemOf } from "../host/state.ts";
import { arrivingUntil, type Host, type HostCluster, isRemoved } from "../resources.ts";
import { type ControlPlaneStatus, type HostClusterStatus, type LeftNode, recordFormat } from "../status.ts";

/** A host that is in no pool, as its cluster sees it. */
export interface NamedHost {
  readonly name: string;
  /** A turn that it had under one of these is still its own. */
  readonly formerNames?: readonly string[];
  /** Whether its Node is expected and is not Ready now, although it is meant to run. */
  readonly down: boolean;
  /** These two are undefined for a host that another manager has. */
  readonly availability?: Availability;
  readonly needsTurn?: boolean;
}

export interface ClusterInput {
  readonly cluster: HostCluster;
  readonly hosts: readonly NamedHost[];
  readonly removed: readonly string[];
  readonly leftNodes: readonly LeftNode[];
  /** What the planner of its control plane has found, if Hostwright builds that. */
  readonly controlPlane?: { readonly summary: Summary; readonly status: ControlPlaneStatus };
  /** What looking up any Node gives, which tells whether the cluster can be seen. */
  readonly sight: NodeObservation;
  /** Whether this manager writes the conditions. Every manager gives turns to its own hosts. */
  readonly leads: boolean;
  readonly now: number;
  readonly clockStep?: ClockStep;
}

const removedKept = 200;

/** A Host's record goes with it, so the cluster remembers that it was a Node until it is one again. */
export function removedFrom({ status }: HostCluster, hosts: readonly Host[]): string[] {
  const removed = new Set(status?.removed);
  for (const host of hosts) {
    const { state, wasNode } = recordOf(host);
    if (isRemoved(host) && wasNode) removed.add(host.metadata.name);
    else if (systemOf(state)?.node?.joined) removed.delete(host.metadata.name);
  }
  // A Host that is still stored would be added again at once, so only names of those that have gone make room.
  const stored = new Set(hosts.map(({ metadata }) => metadata.name));
  for (const name of removed) if (removed.size > removedKept && !stored.has(name)) removed.delete(name);
  return [...removed];
}

/**
 * Which of a cluster's named hosts are missed while they have no Ready Node. A new Host is not, until it has joined.
 * Lost state makes a host that is between two systems look new, so none counts as new that was stored by the time that
 * a running server was found. Nor does an unknown machine that is a Node already, or a Host that is put back.
 */
export function expectedAmong(
  hosts: readonly Host[],
  removed: readonly string[],
  isNode: (host: Host) => boolean,
): (host: Host) => boolean {
  const foundUntil = hosts
    .filter((host) => (systemOf(recordOf(host).state)?.origin ?? "installed") !== "installed")
    .reduce((last, host) => Math.max(last, arrivingUntil(host)), -Infinity);
  return (host) => {
    const { state, wasNode } = recordOf(host);
    const { spec, metadata } = host;
    const system = systemOf(state);
    if (system?.node?.joined) return true;
    const wanted = spec.node !== undefined && (spec.state ?? "Provisioned") === "Provisioned" && !system?.adoptedOff;
    const putBack = removed.some((name) => name === metadata.name || name === spec.previousName);
    const joined = wasNode === true || putBack || (settledState(state).kind === "Foreign" && isNode(host));
    return wanted && (joined || Date.parse(metadata.creationTimestamp ?? "") <= foundUntil);
  };
}

function turnsOf({ cluster, hosts }: ClusterInput): string[] {
  const had = new Set(cluster.status?.unavailable);
  for (const { name, formerNames } of hosts) if (formerNames?.some((it) => had.has(it))) had.add(name);
  // A turn that has not been used yet has to fit anew, since another host may have gone down meanwhile.
  const isOut = ({ name, availability }: NamedHost): boolean =>
    had.has(name) && availability !== "serving" && availability !== "off";
  const asking = hosts
    .filter((host) => host.needsTurn && !isOut(host))
    .map(({ name }) => name)
    .sort((a, b) => Number(had.has(b)) - Number(had.has(a)) || (a < b ? -1 : 1));
  return clusterTurns({
    maxUnavailable: cluster.spec.maxUnavailable ?? 1,
    out: hosts.filter(isOut).map(({ name }) => name),
    down: new Set(hosts.filter(({ down }) => down).map(({ name }) => name)),
    asking,
  });
}

export interface ClusterPlan {
  readonly summary: Summary;
  readonly status: HostClusterStatus;
  /** The hosts that serve, and for which there is room to go down. */
  readonly room: ReadonlySet<string>;
}

export function planCluster(input: ClusterInput): ClusterPlan {
  const { cluster, hosts, removed, leftNodes, sight, controlPlane, leads } = input;
  const ofSight: Summary =
    sight.kind === "unknown"
      ? { severity: "unknown", reason: "Unreachable", message: sight.reason }
      : { severity: "ready", reason: "Watched", message: "Its Nodes are watched." };
  const summary = controlPlane?.summary ?? ofSight;
  const unavailable = turnsOf(input);
  const foundedAt = cluster.status?.controlPlane?.foundedAt;
  const status = {
    observedGeneration: -1,
    ...cluster.status,
    ...(leads && commonStatus(cluster, summary, wallTime(input))),
    format: recordFormat,
    unavailable: unavailable.length > 0 ? unavailable : undefined,
    removed: removed.length > 0 ? removed : undefined,
    leftNodes: leftNodes.length > 0 ? leftNodes : undefined,
    // That a cluster has existed is not forgotten while its `kubeadm` is left out.
    controlPlane: controlPlane?.status ?? (foundedAt === undefined ? undefined : { foundedAt }),
  };
  const fitted = hosts.filter(({ name, availability }) => availability === "serving" && unavailable.includes(name));
  return { summary, status, room: new Set(fitted.map(({ name }) => name)) };
}
