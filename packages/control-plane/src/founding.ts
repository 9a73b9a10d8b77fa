import {
  balancerOf,
  endpointOf,
  type Founding,
  type HostPool,
  type HostRecord,
  hasServed,
  isRemoved,
  objectRecordOf,
  roleOf,
  systemOf,
  timeOfToken,
} from "@hostwright/core";
import { type ClusterHost, type ControlPlaneInput, isLetGo, isMember, mayRunSystem } from "./input.ts";

/** It may run `kubeadm init` until it is gone, although nobody has seen it boot. */
function isFounderBeingEnded({ state }: HostRecord): boolean {
  const ended = state.kind === "Disrupting" && state.disruption.cause !== "FailedInstall";
  return ended && systemOf(state)?.kubernetes?.founder === true;
}

/** Whether anything that this manager can see says that the cluster has existed. */
export function hasExisted({ cluster, hosts, lastAnswered }: ControlPlaneInput): boolean {
  const { foundedAt, turn } = cluster.status?.controlPlane ?? {};
  // A founder that was let go, with its server, may have run.
  const lostFounder = turn?.founds === true && !hosts.some((host) => host.name === turn.host && !isLetGo(host));
  return (
    foundedAt !== undefined ||
    lastAnswered !== undefined ||
    lostFounder ||
    hosts.some(({ record }) => hasServed(record.state) || isFounderBeingEnded(record))
  );
}

export function memberPools({ cluster, fleet }: ControlPlaneInput): HostPool[] {
  return [...new Set(fleet.pools.values())].filter((pool) => {
    const { spec } = pool.spec.template;
    return roleOf(spec) === "ControlPlane" && spec.node?.cluster === cluster.metadata.name && !isRemoved(pool);
  });
}

/** After lost state, members appear only as their accounts are listed and their pools take stock. */
export function areAllMembersKnown(input: ControlPlaneInput): boolean {
  const counted = memberPools(input).every(({ status }) => status?.size !== undefined);
  return counted && input.hosts.filter(isMember).every(({ seen }) => seen);
}

/** A cloud server that has had the keys has to be replaced, so only one that may be can found. */
export function possibleFounders({ hosts }: ControlPlaneInput): ClusterHost[] {
  return hosts
    .filter(
      (host) => isMember(host) && host.state === "Provisioned" && !isLetGo(host) && (host.physical || host.isRolled),
    )
    .sort((a, b) => Number(b.physical) - Number(a.physical) || (a.name < b.name ? -1 : 1));
}

/** No earlier manager can have given a founder an endpoint that did not exist in its time. */
function hasNewEndpoint({ cluster, fleet, startedAt }: ControlPlaneInput): boolean {
  const balancer = balancerOf(cluster, fleet.objects);
  const state = balancer && !balancer.spec.adopt ? objectRecordOf(balancer).state : undefined;
  return state?.kind === "Present" && (timeOfToken(state.token) ?? 0) >= startedAt;
}

function doubtOf(input: ControlPlaneInput): string | undefined {
  if (hasExisted(input)) return "That cluster has existed before, and no Host runs a member of it now.";
  return input.keys?.areNew ? undefined : "Its keys were not made for a new cluster by `hostwright keys`.";
}

export function isUnfounded(input: ControlPlaneInput): boolean {
  const { cluster, hosts, survey } = input;
  const begun =
    cluster.status?.controlPlane?.turn?.founds || hosts.some((host) => isMember(host) && mayRunSystem(host));
  return survey?.kind === "unreachable" && !begun && !doubtOf(input) && areAllMembersKnown(input);
}

export function hasEnded(input: ControlPlaneInput): boolean {
  const { cluster, hosts, survey } = input;
  const running = hosts.some((host) => isMember(host) && mayRunSystem(host));
  return isRemoved(cluster) && survey?.kind === "unreachable" && !running && areAllMembersKnown(input);
}

/** Who may run `kubeadm init`: one host, and only while the API does not answer and no other member may be running. */
export function foundingOf(input: ControlPlaneInput): Founding | undefined {
  const { cluster, fleet, hosts, survey, keys, startedAt } = input;
  const endpoint = endpointOf(cluster, fleet.objects);
  if (!endpoint || !keys || survey?.kind !== "unreachable" || !areAllMembersKnown(input)) return undefined;
  const turn = cluster.status?.controlPlane?.turn;
  const candidates = possibleFounders(input);
  const founder = candidates.find(({ name }) => name === turn?.host) ?? candidates[0];
  const running = hosts.filter((host) => isMember(host) && !isLetGo(host) && mayRunSystem(host));
  const begun = turn?.founds === true && turn.host === founder?.name && !hasServed(founder.record.state);
  if (!founder || running.some((host) => host !== founder || !begun)) return undefined;
  return {
    host: founder.name,
    endpoint,
    doubt: doubtOf(input),
    unsureUntil: hasNewEndpoint(input) ? undefined : startedAt,
  };
}
