import type { FaultClass } from "@hostwright/errors";

/** Why something waits for `hostwright approve`. */
export type HoldReason =
  | "MassChange"
  | "MassCreate"
  | "Vanished"
  | "UnknownMachine"
  | "Retained"
  | "MayHoldData"
  | "NodeNotFound"
  | "EtcdMember"
  | "SecondFounding"
  | "InUse"
  | "AccountChanged"
  | "FirstBuild";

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

type Progress =
  | "Arriving"
  | "Reconciling"
  | "Renaming"
  | "Connecting"
  | "Unlisted"
  | "Queued"
  | "Creating"
  | "LookingForServer"
  | "Building"
  | "Rebuilding"
  | "Comparing"
  | "Marking"
  | "Unmarking"
  | "Updating"
  | "ChangingPower"
  | "Busy"
  | "Rebooting"
  | "Servicing"
  | "Restarting"
  | "Sweeping"
  | "WaitingForObject"
  | "WaitingForUsers"
  | "WaitingForReadiness";

type Gate =
  | "Settling"
  | "AwaitingGuard"
  | "Verifying"
  | "WaitingForWindow"
  | "WaitingForOthers"
  | "WaitingForHook"
  | "DrainOverdue"
  | "Protected"
  | "SetAside";

type NodeReason =
  | "WaitingForCluster"
  | "ClusterUnknown"
  | "WaitingForNode"
  | "NodeMissing"
  | "NodeNotReady"
  | "ConfiguringNode"
  | "Uncordoning"
  | "DeletingNode"
  | "RevokingToken";

type ControlPlaneReason =
  | "Founding"
  | "Joining"
  | "Upgrading"
  | "UpgradeHeld"
  | "NoQuorum"
  | "Healthy"
  | "MemberUnhealthy"
  | "WaitingForEtcd"
  | "AskingEtcd"
  | "LeavingEtcd";

type Obstacle =
  | "Paused"
  | "Observing"
  | "Forgotten"
  | "Quarantined"
  | "Exhausted"
  | "ProviderRemoved"
  | "BootDataUnavailable"
  | "SecretMissing"
  | "ServerNotFound"
  | "ServerFailed"
  | "ServiceFailed"
  | "InternalError";

type PoolReason =
  | "Scaling"
  | "Renewing"
  | "NoFreeHost"
  | "Renamed"
  | "MemberStalled"
  | "RolloutStopped"
  | "ScalingStopped"
  | "RepairStopped";

type AccountReason = "Listed" | "Watched" | "Unreachable";

/** The reason of a `Ready`, `Reconciling` or `Stalled` condition. */
export type Reason =
  | HostPhase
  | HoldReason
  | FaultClass
  | Progress
  | Gate
  | NodeReason
  | ControlPlaneReason
  | Obstacle
  | PoolReason
  | AccountReason;

/** The reason of a `Drifted` condition. Only `Outdated` leads to a replacement. */
export type DriftReason = "Outdated" | "SourceChanged" | "BornOutdated" | "NotServiced" | "InvalidSpec";

export type EventReason =
  | Reason
  | "Bound"
  | "Created"
  | "Adopted"
  | "Enrolled"
  | "Wiped"
  | "Recovered"
  | "Requested"
  | "RequestIgnored"
  | "DrainForced"
  | "WindowMissed"
  | "DisksNotWiped"
  | "NotSwept"
  | "NodeLost"
  | "LeftCordoned"
  | "StoreRefused";

const causes = {
  AsWanted: "it is as wanted",
  NoServer: "it has no server",
  NothingInstalled: "nothing is installed",
  Adoption: "it is taken over as it is",
  HardwareUnknown: "its hardware is not known",
  InPlaceChange: "it can change in place",
  Service: "its firmware or BIOS settings changed, which restarts it and keeps its disks",
  Outdated: "an install-time field changed, with updatePolicy Replace",
  FailedInstall: "its install failed",
  UnderWay: "that is under way",
  WantedAbsent: "its state is Absent",
  WantedAvailable: "its state is Available",
  HostRemoved: "it was removed, with deletionPolicy Delete",
  PoolRemoved: "its pool was removed, with deletionPolicy Delete",
  Roll: "its pool is being updated",
  ScaleDown: "its pool is being scaled down",
  Autoscaler: "cluster-autoscaler chose it for removal",
  Repair: "it is unhealthy",
  Vanished: "the system that ran here is gone",
  Request: "a person asked for it",
  Maintenance: "a person is working on it",
} as const;

/** Why something is to happen to a host. */
export type Cause = keyof typeof causes;

export function describeCause(cause: Cause): string {
  return causes[cause];
}
