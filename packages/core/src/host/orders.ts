import { type Cause, describeCause } from "../reasons.ts";
import { amend, type HostRecord, type Membership } from "./record.ts";
import { cancel, enqueue, takeTurn } from "./roll.ts";
import { type Order, type RollRequest, systemOf, withSystem } from "./state.ts";

/** All that a pool can tell a host. The host's own state machine carries it out. */
export type PoolOrder =
  | { readonly kind: "claim"; readonly pool: string; readonly joins?: Pick<Membership, "autoscaled" | "poolSize"> }
  | { readonly kind: "leave"; readonly order: Order }
  /** Calls back a member that was told to leave. */
  | { readonly kind: "stay" }
  /** Installs it anew under the same name. */
  | { readonly kind: "replace"; readonly order: Order }
  /** Takes that order back. */
  | { readonly kind: "spare" }
  | { readonly kind: "rebootForRepair"; readonly at: number }
  /** These four are for a roll that a person asked for. */
  | { readonly kind: "enqueue"; readonly queued: RollRequest }
  | { readonly kind: "dequeue" }
  | { readonly kind: "takeTurn" }
  | { readonly kind: "cancel"; readonly verbs: readonly RollRequest["verb"][] };

/** As `describeCause`, with what the pool's order adds. */
export function describeWhy(cause: Cause, { member, state }: HostRecord): string {
  const order = member?.leave ?? systemOf(state)?.replace;
  return cause === "Roll" && order?.aged ? "it is older than its pool's maxAge" : describeCause(cause);
}

/** The order that carries out a queued replacement is the member's turn in that roll. */
function turnUsed(record: HostRecord, given: PoolOrder): HostRecord {
  const rolling = systemOf(record.state)?.queued;
  const used = "order" in given && given.order.cause === "Request" && rolling?.verb === "replace";
  return used ? amend(record, { rolling, state: withSystem(record.state, { queued: undefined }) }) : record;
}

export function takeOrder(before: HostRecord, given: PoolOrder): HostRecord {
  const record = turnUsed(before, given);
  const { member, state } = record;
  switch (given.kind) {
    case "claim":
      return amend(record, { member: { ...member, ...given.joins, claim: given.pool } });
    case "leave":
      return amend(record, { member: { ...member, leave: given.order } });
    case "stay":
      return amend(record, { member: { ...member, leave: undefined } });
    case "replace":
      return amend(record, {
        state: withSystem(state, { replace: given.order }),
        member: { ...member, poolSize: 0, autoscaled: false },
      });
    case "spare":
      return amend(record, { state: withSystem(state, { replace: undefined }) });
    case "rebootForRepair":
      return amend(record, { state: withSystem(state, { reboot: "Repair", repairBeganAt: given.at }) });
    case "enqueue": {
      const effect = enqueue(record, given.queued);
      return typeof effect === "string" ? record : amend(record, effect);
    }
    case "dequeue":
      return amend(record, { state: withSystem(state, { queued: undefined }) });
    case "takeTurn":
      return amend(record, takeTurn(record));
    case "cancel":
      return amend(record, cancel(record, given.verbs));
  }
}
