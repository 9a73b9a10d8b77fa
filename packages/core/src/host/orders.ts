import { amend, type HostRecord } from "./record.ts";
import { type Order, withSystem } from "./state.ts";

/** All that a pool can tell a host. The host's own state machine carries it out. */
export type PoolOrder =
  | { readonly kind: "claim"; readonly pool: string }
  | { readonly kind: "leave"; readonly order: Order }
  /** Calls back a member that was told to leave. */
  | { readonly kind: "stay" }
  /** Installs it anew under the same name. */
  | { readonly kind: "replace"; readonly order: Order }
  /** Takes that order back. */
  | { readonly kind: "spare" }
  | { readonly kind: "rebootForRepair"; readonly at: number };

export function takeOrder(record: HostRecord, given: PoolOrder): HostRecord {
  const { member, state } = record;
  switch (given.kind) {
    case "claim":
      return amend(record, { member: { ...member, claim: given.pool } });
    case "leave":
      return amend(record, { member: { ...member, leave: given.order } });
    case "stay":
      return amend(record, { member: { ...member, leave: undefined } });
    case "replace":
      return amend(record, { state: withSystem(state, { replace: given.order }) });
    case "spare":
      return amend(record, { state: withSystem(state, { replace: undefined }) });
    case "rebootForRepair":
      return amend(record, { state: withSystem(state, { reboot: "Repair", repairBeganAt: given.at }) });
  }
}
