import type { Outlook } from "../conditions.ts";
import type { AccountSight } from "../host/observe.ts";
import type { RecordPatch } from "../host/record.ts";
import type { Grants } from "../host/turn.ts";
import type { Fleet } from "../host/wanted.ts";
import type { Host, HostPool } from "../resources.ts";
import type { Member } from "./members.ts";

/** Everything that one plan for one pool depends on. */
export interface PoolCase {
  readonly pool: HostPool;
  readonly fleet: Fleet;
  /** With their newest statuses, stored or not. */
  readonly members: readonly Host[];
  /** The provider's physical Hosts that are wanted Available and that no pool holds. */
  readonly unclaimed: readonly Host[];
  readonly account: AccountSight;
  /** Whether a Host has this name, now or as its `previousName`. */
  readonly isNameTaken: (name: string) => boolean;
  readonly clusterUnwell: boolean;
  readonly removal: Grants["removal"];
  /** Whether objects arrive one at a time, and not as whole revisions. */
  readonly trickles: boolean;
  readonly now: number;
}

export type PoolAction =
  | { readonly kind: "put"; readonly host: Host; readonly why: "add" | "rebuild" | "adopt" | "update" }
  | { readonly kind: "remove"; readonly host: Host }
  /** Changes a Host's record, by compare-and-swap. */
  | { readonly kind: "order"; readonly host: Host; readonly patch: RecordPatch }
  | { readonly kind: "clearRequest"; readonly annotation: string }
  | { readonly kind: "finalizer"; readonly present: boolean };

export interface Moves {
  readonly actions: readonly PoolAction[];
  readonly outlook?: Outlook;
  readonly until?: number;
  /** The roster is complete, so the number of members means something. */
  readonly counted?: boolean;
}

export function order({ host }: Member, patch: RecordPatch): PoolAction {
  return { kind: "order", host, patch };
}

export function stop(reason: string, message: string): Moves {
  return { actions: [], outlook: { tone: "blocked", reason, message } };
}
