import {
  type ClockStep,
  type Fleet,
  type HostCluster,
  type HostRecord,
  type HostSpec,
  type KubeadmSpec,
  type Role,
  settledState,
  systemOf,
  type WantedState,
} from "@hostwright/core";
import type { Answered, Survey } from "./survey.ts";

/** A host whose spec, record or pool names the cluster. */
export interface ClusterHost {
  readonly name: string;
  readonly nodeName: string;
  readonly role: Role;
  readonly state: WantedState;
  readonly record: HostRecord;
  readonly physical: boolean;
  /** Whether it is replaced with no further word once it is outdated. */
  readonly isRolled: boolean;
  /** Its own, or its pool's. */
  readonly windows?: HostSpec["windows"];
  /** What its status says, if it does not get on by itself. */
  readonly stalled?: string;
  /** Its provider's mode is Observe. */
  readonly observed: boolean;
  /** Whether its account has been listed, so that its record says whether it has a server. */
  readonly seen: boolean;
  /** Undefined for a host that another manager has. */
  readonly decided?: { readonly needsMemberTurn?: boolean };
}

/** Everything that one plan for one control plane depends on. */
export interface ControlPlaneInput {
  readonly cluster: HostCluster;
  readonly spec: KubeadmSpec;
  readonly fleet: Fleet;
  /** Workers that simply serve may be left out, but for one. */
  readonly hosts: readonly ClusterHost[];
  /** Undefined until the keys have been read. */
  readonly keys?: { readonly areNew: boolean; readonly validUntil: number };
  /** Why the cluster cannot be asked at all. */
  readonly problem?: string;
  /** The texts, or why they cannot be read. */
  readonly manifests: readonly string[] | { readonly problem: string };
  readonly survey?: Survey;
  /** The newest survey that the API answered. */
  readonly lastAnswered?: Answered;
  readonly troubledSince?: number;
  /** When this manager began to look after the cluster. */
  readonly startedAt: number;
  /** When it last saw a member or its Node change. */
  readonly changedAt: number;
  readonly now: number;
  readonly clockStep?: ClockStep;
}

export function isMember({ role }: ClusterHost): boolean {
  return role === "ControlPlane";
}

/** Whether it runs a system, or a request for one may have gone through. */
export function mayRunSystem({ record: { state } }: ClusterHost): boolean {
  if (state.kind === "Vanished") return false;
  if (state.kind === "Disrupting" && state.disruption.operation === "install")
    return state.disruption.startedAt !== undefined;
  return (
    systemOf(state) !== undefined || state.kind === "Adopting" || (state.kind === "Creating" && isCreatingServer(state))
  );
}

/** An enrolment has no placement, and makes no server. */
function isCreatingServer({ sent }: { readonly sent?: { readonly placement?: string } }): boolean {
  return sent?.placement !== undefined;
}

/** Whether a request may be taking it down or out of etcd. A system goes on answering for a while after that. */
export function isStopping({ record: { state } }: ClusterHost): boolean {
  if (state.kind === "Disrupting" && (state.disruption.sentAt ?? state.disruption.leftEtcd) !== undefined) return true;
  const settled = settledState(state);
  return settled.kind === "InService" && settled.outage !== undefined;
}

/** Whether a member is known only by its mark, which tells that the state has been lost. */
export function hasRecoveredMember({ hosts }: ControlPlaneInput): boolean {
  return hosts.some((host) => isMember(host) && systemOf(host.record.state)?.origin === "recovered");
}

export function isLetGo({ record }: ClusterHost): boolean {
  return record.state.kind === "Released";
}

/** A cluster whose members are only looked at is not changed either. */
export function isObserved({ hosts }: ControlPlaneInput): boolean {
  return hosts.some((host) => isMember(host) && host.observed);
}
