import type { Result } from "@hostwright/errors";
import type { Summary } from "../conditions.ts";
import type { ClockStep } from "../contract/clock.ts";
import type { NodeFacts } from "../contract/cluster.ts";
import type { MachineSize } from "../contract/server.ts";
import type { Availability } from "../disruption/turn.ts";
import type { Grants } from "../host/context.ts";
import type { AccountSight } from "../host/observe.ts";
import type { PoolOrder } from "../host/orders.ts";
import type { HostEvent } from "../host/step.ts";
import type { Fleet } from "../host/wanted.ts";
import type { ControlPlaneView } from "../kubeadm/view.ts";
import type { ObjectSight } from "../objects/context.ts";
import type { Reason } from "../reasons.ts";
import type { Host, HostPlacementGroup, HostPool } from "../resources.ts";

/** A Host with its newest status, stored or not, and what the last decision about it found. */
export interface DecidedHost {
  readonly host: Host;
  readonly availability: Availability;
  readonly needsTurn?: boolean;
  /** Its Node is Ready, and Hostwright has it cordoned. */
  readonly cordoned?: boolean;
  /** What its Node says of being scaled down. */
  readonly scaleDown?: NodeFacts["scaleDown"];
}

/** Everything that one plan for one pool depends on. */
export interface PoolInput {
  readonly pool: HostPool;
  readonly fleet: Fleet;
  readonly members: readonly DecidedHost[];
  /** The provider's physical Hosts that are wanted Available and that no pool holds. */
  readonly unclaimed: readonly DecidedHost[];
  /** The members that the last plan let go down. They are served first. */
  readonly turns: ReadonlySet<string>;
  readonly account: AccountSight;
  /** The provider's placement groups. It is set for a pool with `spread.hosts`. */
  readonly groups?: ObjectSight;
  /** Until when each type and place is taken to have no stock. */
  readonly soldOut: ReadonlyMap<string, number>;
  /** For a cloud pool with `autoscaling`, once its provider has answered. */
  readonly typeSize?: Result<MachineSize>;
  /** Whether a Host has this name, now or as its `previousName`. */
  readonly isNameTaken: (name: string) => boolean;
  readonly clusterUnwell: boolean;
  /** Of its members' cluster, if Hostwright builds that. */
  readonly controlPlane?: ControlPlaneView;
  readonly removal: Grants["removal"];
  readonly atomicApply: boolean;
  readonly now: number;
  readonly clockStep?: ClockStep;
}

export type PoolAction =
  | { readonly kind: "put"; readonly host: Host; readonly why: "add" | "rebuild" | "adopt" | "update" }
  | { readonly kind: "group"; readonly group: HostPlacementGroup }
  | { readonly kind: "remove"; readonly host: Host }
  | { readonly kind: "order"; readonly host: Host; readonly order: PoolOrder }
  | { readonly kind: "clearRequest"; readonly annotation: string; readonly event?: HostEvent }
  | { readonly kind: "event"; readonly event: HostEvent };

export interface Moves {
  readonly actions: readonly PoolAction[];
  readonly summary?: Summary;
  readonly until?: number;
  /** When to plan again, for something that the pool is not to be waited for. */
  readonly wakeAt?: number;
  /** The pool's size once the actions are done. It is set only when the roster is complete. */
  readonly size?: number;
  /** The requests that have been taken, if they change. */
  readonly requests?: Readonly<Record<string, string>>;
}

export function tell({ host }: { readonly host: Host }, order: PoolOrder): PoolAction {
  return { kind: "order", host, order };
}

export function stop(reason: Reason, message: string): Moves {
  return { actions: [], summary: { severity: "blocked", reason, message } };
}
