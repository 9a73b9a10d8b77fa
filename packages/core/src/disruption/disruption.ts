import { second } from "../duration.ts";
import type { ServerContext } from "../host/context.ts";
import type { Diff } from "../host/server-diff.ts";
import type { Disruptable, Disrupting } from "../host/state.ts";
import { type HostEvent, type Note, note, type Purpose, type Step } from "../host/step.ts";
import type { Installation } from "../kubeadm/view.ts";
import type { Cause, HoldReason, HostPhase } from "../reasons.ts";
import type { Hold } from "../status.ts";

/** Everything that can stop a system or destroy one. */
export type Operation =
  /** A cloud server is deleted, or installed anew. */
  | "delete"
  | "rebuild"
  /** A physical machine is erased, or installed over whatever it holds. */
  | "wipe"
  | "install"
  /** A clean machine is powered off and unmarked. */
  | "release"
  /** A machine that was never reached is unmarked, and not touched. */
  | "unenrol"
  /** A physical machine is booted into something that reads its hardware. */
  | "inspect"
  | "reboot"
  /** The server is stopped for a change that keeps its disks. */
  | "resize"
  /** A physical machine is restarted for new firmware or settings, and keeps its disks. */
  | "service"
  | "powerOff"
  /** The Node is drained for maintenance, and nothing follows. */
  | "drain";

export function destroysData(operation: Operation): boolean {
  return operation === "delete" || operation === "rebuild" || operation === "wipe" || operation === "install";
}

/** What people and the guard have said about one operation on one server. */
export interface Consent {
  readonly hold?: Hold;
  readonly approved?: readonly HoldReason[];
  /** The request that last approved it, which says who asked. */
  readonly approval?: string;
  /** When the guard counted it. */
  readonly permittedAt?: number;
  /** It has no place in the count, and asks for one once its maintenance window is open. */
  readonly deferred?: boolean;
}

/** One operation on one server, and how far it has come. */
export interface Disruption {
  readonly operation: Operation;
  readonly verb: Purpose["verb"];
  readonly cause: Cause;
  readonly since: number;
  /** It comes from a record of format 1, which named the verb and the cause, and not the operation. */
  readonly provisional?: boolean;
  readonly consent?: Consent;
  /** What kept it from beginning in its last maintenance window. */
  readonly missed?: string;
  /** When it asked its load balancers to take it out. */
  readonly leavingSince?: number;
  /** `forced` means that the deadline passed, and the Host says to go on. */
  readonly drain?: {
    readonly stage: "pods" | "volumes" | "drained" | "forced";
    readonly since: number;
    /** `force` was set when this stage began. */
    readonly force?: boolean;
  };
  /** Where the hook that takes the host out of etcd was. Once it is lifted there, the host has left. */
  readonly sawEtcdHook?: "Host" | "Node";
  /** Its member of etcd may have been removed, which cannot be taken back. */
  readonly leftEtcd?: boolean;
  /** What the new system is made with. It is chosen along with the token. */
  readonly kubernetes?: Installation;
  /** What the server passes on to its successor. */
  readonly handover?: unknown;
  /** When the token that names this operation was stored. */
  readonly startedAt?: number;
  /** When a request was last sent that may have taken effect. */
  readonly sentAt?: number;
  /** The Node's boot id when the first request was sent. */
  readonly bootID?: string;
  /** For a rebuild, its machine id then. */
  readonly machineID?: string;
}

/** Whether the host has begun to go down: it leaves its balancers, its Node is drained, or a request was sent. */
export function hasBegun({ leavingSince, drain, leftEtcd, sentAt }: Disruption): boolean {
  return (leavingSince ?? drain ?? leftEtcd ?? sentAt) !== undefined;
}

/** Whether it can no longer be taken back. */
export function isIrrevocable({ leftEtcd, sentAt }: Disruption): boolean {
  return (leftEtcd ?? sentAt) !== undefined;
}

/** What could be lost. Nobody vouches for an `unknown` machine, so not even the inventory may give it up. */
export type DataRisk = "none" | "ours" | "unknown";

/** All that the gates look at. */
export interface Review {
  readonly context: ServerContext;
  readonly from: Disruptable;
  readonly disruption: Disruption;
  readonly diff: Diff;
  readonly risk: DataRisk;
  readonly phase: HostPhase;
  /** The request is about to be sent, so whatever a gate relies on has to be recent. */
  readonly atLastMoment: boolean;
}

/** Returns undefined to let the disruption pass, and otherwise what to do or wait for. */
export type Gate = (review: Review) => Step | undefined;

/** Tells this disruption from an earlier or a later one of the same host. */
export function keyOfDisruption({ operation, cause, since }: Disruption): string {
  return `${operation}/${cause}/${since}`;
}

export function progressed({ from, disruption }: Review, changes: Partial<Disruption>): Disrupting {
  return { kind: "Disrupting", from, disruption: { ...disruption, ...changes } };
}

export function noteProgress(review: Review, changes: Partial<Disruption>, event?: HostEvent): Note {
  return note({ state: progressed(review, changes) }, event);
}

/** How old a read of a server may be when it is drained, stopped or destroyed on its word. */
export const freshReadMs = 5 * second;
