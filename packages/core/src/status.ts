import type { Fault } from "@hostwright/errors";
import type { SeenTarget } from "./contract/cloud-object.ts";
import type { Address, FirmwareVersion, Hardware, MachineSize } from "./contract/server.ts";
import type { DriftReason, HoldReason, HostPhase, Reason } from "./reasons.ts";

/** The version of what the stores hold in `status`. */
export const recordFormat = 2;

export interface Condition {
  readonly type: "Ready" | "Reconciling" | "Stalled" | "Drifted";
  readonly status: "True" | "False" | "Unknown";
  readonly reason: Reason | DriftReason;
  readonly message: string;
  readonly lastTransitionTime: string;
  readonly observedGeneration: number;
}

export interface CommonStatus {
  readonly observedGeneration: number;
  readonly conditions?: readonly Condition[];
}

/** Something that waits for a person. Approving its `id` releases this hold and no later one. */
export interface Hold {
  readonly id: string;
  readonly reason: HoldReason;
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
  /** When the maintenance window opens that an update waits for. */
  readonly nextWindow?: string;
  readonly firmware?: readonly FirmwareVersion[];
  readonly hold?: Hold;
  /** The engine's own notes, in the format of the release that wrote them. Read them with `recordOf`. */
  readonly record?: { readonly format: number };
}

/** A member that the autoscaler has asked to have removed. */
export interface ChosenMember {
  /** Its Host's. */
  readonly uid: string;
  /** What the autoscaler called it. */
  readonly id: string;
  /** The token of the system that was meant, if that had come into service. */
  readonly token?: string;
  /** The uid of that system's Node. */
  readonly node?: string;
}

/** Why a pool does not get the members that it wants. */
export interface Shortage {
  readonly reason: Reason;
  readonly message: string;
  /** The members that get no server. */
  readonly members?: readonly string[];
  /** How many members it has no host for. */
  readonly seats?: number;
}

/** Any manager writes `target` and `removing`, by compare-and-swap. The pool's own manager keeps the rest. */
export interface AutoscalingStatus {
  /** The wanted size, before the bounds are applied. */
  readonly target: number;
  readonly removing?: readonly ChosenMember[];
  /** The ids of the last that were removed, so that a repeated request is known for one. */
  readonly removed?: readonly string[];
  readonly machine?: MachineSize;
  readonly shortages?: readonly Shortage[];
}

export interface HostPoolStatus extends CommonStatus {
  readonly format?: number;
  readonly replicas?: number;
  readonly readyReplicas?: number;
  readonly updatedReplicas?: number;
  /** When the maintenance window opens that an update waits for. */
  readonly nextWindow?: string;
  /** For the scale subresource. */
  readonly selector?: string;
  /** What `replicas` is taken to be while the spec leaves it out. */
  readonly assumedReplicas?: number;
  /** The number of members that the pool has reached. Adding beyond it is growth, and removing below it is loss. */
  readonly size?: number;
  /** The last value of each request annotation. */
  readonly requests?: Readonly<Record<string, string>>;
  /** The entries of `adopt` that have been taken in, by server id. */
  readonly adopted?: readonly string[];
  readonly autoscaling?: AutoscalingStatus;
}

export interface Orphan {
  readonly serverId: string;
  readonly host: string;
  readonly pool?: string;
  /** Its mark still says Delete, and is to say Retain. */
  readonly markedDelete?: boolean;
}

/** A batch of permits, with the number of marked servers before it. */
export interface Spent {
  readonly at: number;
  readonly count: number;
  readonly marked: number;
}

export interface GuardCounts {
  /** The destructions of the last hour. */
  readonly spent?: readonly Spent[];
  /** The creates of the last hour. */
  readonly created?: readonly Spent[];
}

export interface GuardRecord extends GuardCounts {
  /** Hosts that were stored by this time belong to the revision that gave the provider its first servers. */
  readonly firstRevisionUntil?: number;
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

/** A Node whose server is gone. One that no manager has seen is known by that server. */
export interface LeftNode {
  readonly name: string;
  readonly uid?: string;
  readonly serverId?: string;
}

export interface HostClusterStatus extends CommonStatus {
  readonly format?: number;
  /** The named hosts that have their turn to be out of service. */
  readonly unavailable?: readonly string[];
  /** The last named hosts whose removal ended their Node. One that is put back is missed until it has joined again. */
  readonly removed?: readonly string[];
  /** Of hosts that went while the cluster could not be reached. They are deleted once it can. */
  readonly leftNodes?: readonly LeftNode[];
  /** Of a cluster with `kubeadm`. */
  readonly controlPlane?: ControlPlaneStatus;
}

export interface MemberStatus {
  readonly name: string;
  readonly version?: string;
  readonly healthy: boolean;
  readonly problem?: string;
  readonly certificatesExpireAt?: string;
}

export interface ControlPlaneStatus {
  readonly endpoint?: string;
  /** When the cluster was first known to exist. From then on, founding it needs a person. */
  readonly foundedAt?: string;
  /** The one member that may be joining or down. */
  readonly turn?: { readonly host: string; readonly founds?: boolean };
  /** That of its oldest API server. */
  readonly version?: string;
  /** Those of its workers' kubelets, oldest first. */
  readonly workerVersions?: readonly string[];
  readonly quorum?: boolean;
  /** As last seen. */
  readonly members?: readonly MemberStatus[];
  /** When the first of its members' certificates ends, and the first of its authorities. */
  readonly certificatesExpireAt?: string;
  readonly authoritiesExpireAt?: string;
}

export interface TargetStatus extends Pick<SeenTarget, "serverId" | "address" | "health"> {
  /** Missing for a target that another tool or a person added. */
  readonly host?: string;
}

/** Of a network, firewall, placement group or load balancer. */
export interface CloudObjectStatus extends CommonStatus {
  /** The provider's id. */
  readonly id?: string;
  /** These three are a load balancer's. */
  readonly addresses?: readonly Address[];
  readonly targets?: readonly TargetStatus[];
  /** The hosts that are about to go down and get no more traffic. */
  readonly withdrawn?: readonly string[];
  readonly hold?: Hold;
  /** The engine's own notes. Read them with `objectRecordOf`. */
  readonly record?: { readonly format: number };
}

export interface Allocation {
  readonly address: string;
  readonly host: string;
  readonly provider: string;
  /** A server has had it, so it outlasts a reinstall. */
  readonly used?: boolean;
  /** Since when neither a Host nor a server has had it. */
  readonly unclaimedSince?: number;
}

/** Why one provider's hosts get no address. `answered` names the providers whose managers have replied to `round`. */
export interface AddressWait {
  readonly severity: "working" | "blocked";
  readonly reason: Reason;
  readonly message: string;
  /** An account cannot be seen, so an address that was given and never used may be taken. */
  readonly unsure?: boolean;
  readonly round?: string;
  readonly answered?: readonly string[];
}

export interface HostAddressPoolStatus extends CommonStatus {
  readonly format?: number;
  readonly allocated?: number;
  readonly allocations?: readonly Allocation[];
  /** By provider. */
  readonly waits?: Readonly<Record<string, AddressWait>>;
}
