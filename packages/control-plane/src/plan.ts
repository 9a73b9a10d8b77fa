import {
  type ControlPlaneStatus,
  type ControlPlaneView,
  endpointOf,
  isoTime,
  nameOfMember,
  type Summary,
  second,
  wallTime,
} from "@hostwright/core";
import { type Chore, choresOf } from "./chores.ts";
import { hasExisted } from "./founding.ts";
import { type ControlPlaneInput, isObserved } from "./input.ts";
import { memberVersions, workerVersions } from "./refusals.ts";
import { summaryOf } from "./summary.ts";
import { settlesAt, turnOf } from "./turn.ts";
import { faultOfSpec, viewOf } from "./view.ts";

export interface ControlPlanePlan {
  /** What decisions about its hosts and pools go by. */
  readonly view: ControlPlaneView;
  readonly summary: Summary;
  readonly status: ControlPlaneStatus;
  readonly chores: readonly Chore[];
  /** How long after the last survey the next is due. */
  readonly surveyEveryMs: number;
  readonly until?: number;
}

/** What was last seen stays while the cluster cannot be. */
function factsOf({ cluster, lastAnswered }: ControlPlaneInput, { etcd }: ControlPlaneView): ControlPlaneStatus {
  const stored = cluster.status?.controlPlane;
  if (etcd.kind !== "known" || !lastAnswered)
    return { ...stored, quorum: etcd.kind === "lost" && stored?.members ? false : stored?.quorum };
  const ends = etcd.members.flatMap(({ validUntil }) => validUntil ?? []);
  const members = etcd.members.map((member) => ({
    name: nameOfMember(member),
    version: member.version,
    healthy: member.problem === undefined,
    problem: member.problem,
    certificatesExpireAt: member.validUntil === undefined ? undefined : isoTime(member.validUntil),
  }));
  return {
    version: memberVersions(lastAnswered)[0],
    workerVersions: workerVersions(lastAnswered),
    quorum: true,
    members: members.sort((a, b) => (a.name < b.name ? -1 : 1)),
    certificatesExpireAt: ends.length > 0 ? isoTime(Math.min(...ends)) : undefined,
  };
}

/**
 * Nodes tell of their own changes, and a member that joins or restarts changes its Node. One that is not sound does not
 * tell when it becomes so, and is asked often after a change and less as nothing follows.
 */
function paceOf({ changedAt, now }: ControlPlaneInput, { etcd }: ControlPlaneView): number {
  const sound = etcd.kind === "known" && etcd.members.every(({ problem }) => !problem);
  return Math.min(sound ? Infinity : Math.max(second / 2, (now - changedAt) / 12), 30 * second);
}

/** The planner of one control plane. Its chores change only what is inside the cluster, and hosts do the rest. */
export function planControlPlane(input: ControlPlaneInput): ControlPlanePlan {
  const { cluster, fleet, keys, now } = input;
  const fault = faultOfSpec(input);
  const view = viewOf(input, { fault });
  const chores = choresOf(input, view, fault !== undefined);
  const turn = turnOf(input, view);
  const status: ControlPlaneStatus = {
    ...factsOf(input, view),
    endpoint: endpointOf(cluster, fleet.objects),
    foundedAt: cluster.status?.controlPlane?.foundedAt ?? (hasExisted(input) ? isoTime(wallTime(input)) : undefined),
    turn,
    authoritiesExpireAt: keys ? isoTime(keys.validUntil) : cluster.status?.controlPlane?.authoritiesExpireAt,
  };
  return {
    view,
    summary: summaryOf(input, view, { fault, chores }),
    status,
    chores: isObserved(input) ? [] : chores,
    surveyEveryMs: paceOf(input, view),
    until: settlesAt(input) > now ? settlesAt(input) : undefined,
  };
}
