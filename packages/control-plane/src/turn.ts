import {
  type ControlPlaneStatus,
  type ControlPlaneView,
  hasBegun,
  memberNamed,
  minute,
  settledState,
  systemOf,
} from "@hostwright/core";
import {
  type ClusterHost,
  type ControlPlaneInput,
  hasRecoveredMember,
  isLetGo,
  isMember,
  isStopping,
  mayRunSystem,
} from "./input.ts";

type Turn = ControlPlaneStatus["turn"];

function isSoundMember({ nodeName }: ClusterHost, view: ControlPlaneView): boolean {
  const member = memberNamed(view, nodeName);
  return member !== undefined && member.problem === undefined;
}

/** Whether Hostwright has begun to take it down, or has not seen it come back. */
function isTakenDown({ record: { state } }: ClusterHost): boolean {
  if (state.kind === "Disrupting" && hasBegun(state.disruption)) return true;
  const settled = settledState(state);
  return settled.kind === "InService" && (settled.outage !== undefined || settled.drained === true);
}

/** One that is only drained still votes, and may be waiting for the very member that wants to join. */
function makesWay(host: ClusterHost, view: ControlPlaneView): boolean {
  return view.joining.length > 0 && isSoundMember(host, view) && !isStopping(host) && !host.decided?.needsMemberTurn;
}

/** A turn lasts until its host is a sound member, or has no system. */
function keeps(host: ClusterHost, view: ControlPlaneView): boolean {
  if (isLetGo(host)) return false;
  if (!host.decided || !host.seen || host.decided.needsMemberTurn) return true;
  return mayRunSystem(host) && ((isTakenDown(host) && !makesWay(host, view)) || !isSoundMember(host, view));
}

/** One that is on its way in with no turn was made before the state was lost. */
function isArriving(host: ClusterHost, { etcd }: ControlPlaneView): boolean {
  const system = systemOf(host.record.state);
  const listed = etcd.kind !== "known" || memberNamed({ etcd }, host.nodeName);
  const young = system?.origin !== "adopted" && !system?.node?.joined;
  return isMember(host) && host.state === "Provisioned" && mayRunSystem(host) && young && !listed;
}

/** A reboot that was asked for just before the state was lost takes a while to show. */
export function settlesAt(input: ControlPlaneInput): number {
  return hasRecoveredMember(input) ? input.startedAt + minute : 0;
}

/**
 * The one member that may be joining or down. Each manager gives the turn to its own hosts and takes it from them, by
 * compare-and-swap. Those that join come first, so that none goes while the cluster is short.
 */
export function turnOf(input: ControlPlaneInput, view: ControlPlaneView): Turn {
  const { cluster, hosts, now } = input;
  const had = cluster.status?.controlPlane?.turn;
  const holder = hosts.find(({ name }) => name === had?.host);
  const turnFor = ({ name }: ClusterHost): Turn => ({ host: name, founds: view.founding?.host === name || undefined });
  if (holder && keeps(holder, view)) return mayRunSystem(holder) || !holder.decided ? had : turnFor(holder);
  const own = hosts.filter((host) => host.decided && !isLetGo(host));
  const asking = own.filter(({ decided }) => decided?.needsMemberTurn);
  const out = hosts.filter(
    (host) => isMember(host) && !isLetGo(host) && isTakenDown(host) && isSoundMember(host, view),
  );
  const next =
    own.find((host) => out.includes(host) && !makesWay(host, view)) ??
    own.find((host) => isArriving(host, view)) ??
    asking.find((host) => !mayRunSystem(host)) ??
    (now >= settlesAt(input) && out.length === 0 ? asking[0] : undefined);
  return next && turnFor(next);
}
