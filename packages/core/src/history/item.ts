import type { Operation } from "../disruption/disruption.ts";
import type { Kind, RequestName } from "../resources.ts";

export type HistoryAction =
  | "create"
  | "adopt"
  | Operation
  /** A machine was let go with its disks as they were. */
  | "abandon"
  | "hold"
  /** The server was found gone, and Hostwright had not removed it. */
  | "vanish"
  /** A person's request. That for a reboot is `request-reboot`, to tell it from the reboot itself. */
  | `request-${Exclude<RequestName, "approve">}`
  | "approve"
  /** No request of the disruption with this id had an effect. It has the time of the last entry that it takes back. */
  | "cancel";

/** What core says of something that belongs in the history. The engine adds when, and to which object. */
export interface Happening {
  readonly action: HistoryAction;
  /** Tells it from any other of this action on this object, so that one which is recorded twice shows once. */
  readonly key: string;
  readonly serverId?: string;
  readonly reason: string;
  /** Data, or an object at the provider, is lost by it. */
  readonly destroys?: boolean;
  /** Whose change asked for it. Left out, the object's own. */
  readonly askedBy?: "pool" | "autoscaler" | "hostwright" | "unknown" | { readonly request: string | undefined };
  /** The value of the request that approved it. */
  readonly approval?: string;
}

/** One entry of the history. It holds no secret. */
export interface HistoryItem {
  /** As ISO 8601, in UTC and to the millisecond, so that text order is time order. */
  readonly at: string;
  readonly kind: Kind;
  readonly name: string;
  readonly action: HistoryAction;
  readonly serverId?: string;
  readonly reason: string;
  readonly revision?: string;
  readonly actor?: string;
  /** Where the actor's name comes from. */
  readonly via?: "commit" | "command" | "fieldManager";
  readonly approvedBy?: string;
  readonly destroys?: boolean;
  readonly id: string;
}
