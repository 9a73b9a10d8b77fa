import type { Fault } from "@hostwright/errors";
import type { Address, Hardware } from "./contract/server.ts";
import type { HostRecord } from "./host/record.ts";

/** The version of what the stores hold in `status`. */
export const recordFormat = 1;

export interface Condition {
  readonly type: "Ready" | "Reconciling" | "Stalled" | "Drifted";
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  readonly lastTransitionTime: string;
  readonly observedGeneration: number;
}

export interface CommonStatus {
  readonly observedGeneration: number;
  readonly conditions?: readonly Condition[];
}

/** There is no Failed phase: conditions say what is wrong, and clear by themselves. */
export type HostPhase =
  | "Pending"
  | "Enrolling"
  | "Inspecting"
  | "Inspected"
  | "Adopting"
  | "Provisioning"
  | "Provisioned"
  | "Draining"
  | "Wiping"
  | "Available"
  | "Deleting"
  | "Absent"
  | "Vanished"
  | "Maintenance";

/** Something that waits for a person. Approving its `id` releases this hold and no later one. */
export interface Hold {
  readonly id: string;
  readonly reason: "MassChange" | "Vanished" | "UnknownMachine" | "AccountChanged";
  /** What approving it lets happen. */
  readonly message: string;
}

export interface HostStatus extends CommonStatus {
  readonly phase?: HostPhase;
  readonly serverId?: string;
  readonly providerID?: string;
  /** The name of the server and of its Node. */
  readonly hostname?: string;
  readonly addresses?: readonly Address[];
  readonly location?: string;
  readonly power?: "on" | "off" | "unknown";
  /** The pool that this host is a member of. */
  readonly pool?: string;
  readonly hardware?: Hardware;
  readonly hold?: Hold;
  /** The engine's own notes. */
  readonly record?: HostRecord;
}

export interface HostPoolStatus extends CommonStatus {
  readonly format?: number;
  readonly replicas?: number;
  readonly readyReplicas?: number;
  readonly updatedReplicas?: number;
  /** For the scale subresource. */
  readonly selector?: string;
  /** What `replicas` is taken to be while the spec leaves it out. */
  readonly assumedReplicas?: number;
  /** The entries of `adopt` that have been taken in, by server id. */
  readonly adopted?: readonly string[];
}

export interface Orphan {
  readonly serverId: string;
  readonly host: string;
  readonly pool?: string;
}

export interface GuardRecord {
  /** Destructions allowed in the last hour, with the number of marked servers before each batch. */
  readonly spent: readonly { readonly at: number; readonly count: number; readonly marked: number }[];
}

export interface HostProviderStatus extends CommonStatus {
  readonly format?: number;
  /** What the hosts are bound under. */
  readonly pinned?: {
    readonly type: string;
    readonly fleet: string;
    readonly salt: string;
    /** The vendor's project id, or a salted hash of the credential. */
    readonly account: string;
  };
  /** A failed login, where the pause has to outlast a restart. `credential` is a salted hash. */
  readonly lockout?: { readonly until: number; readonly credential: string; readonly fault: Fault };
  readonly guard?: GuardRecord;
  readonly hold?: Hold;
  readonly orphanCount?: number;
  /** The first thousand. */
  readonly orphans?: readonly Orphan[];
}

export interface HostClusterStatus extends CommonStatus {
  readonly format?: number;
  /** The named hosts that have leave to be out of service. */
  readonly unavailable?: readonly string[];
}
