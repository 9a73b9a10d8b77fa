import { type Difference, type Hold, type Kind, kinds } from "@hostwright/core";
import { byName } from "../../view/names.ts";

/** The gravest first. */
const actions = [
  "delete",
  "wipe",
  "replace",
  "orphan",
  "create",
  "adopt",
  "inspect",
  "update",
  /** The stored object changes, and no server does. */
  "record",
  /** Something is wanted that needs a person first, and is no hold. */
  "blocked",
  /** It differs, and is left as it is. */
  "drift",
] as const;
export type PlanAction = (typeof actions)[number];

/** On a physical host, these write to disks. */
export const erasing: readonly PlanAction[] = ["create", "replace", "wipe", "delete"];

export type FieldChange = Omit<Difference, "effect">;

export interface PlanItem {
  readonly action: PlanAction;
  readonly kind: Kind;
  readonly name: string;
  readonly reason: string;
  readonly changes: readonly FieldChange[];
  readonly provider?: string;
  readonly pool?: string;
  readonly serverId?: string;
  /** The provider's id of a network, firewall, placement group or load balancer. */
  readonly id?: string;
  /** Each rule, port and target that opens, closes, joins or leaves, in words. */
  readonly edits?: readonly string[];
  /** What a load balancer that is deleted gives up. */
  readonly addresses?: readonly string[];
  /** For a pool whose members cannot be named: how many of them this is about. */
  readonly count?: number;
  /** Which disks of a physical host are erased. */
  readonly disks?: string;
  /** The maintenance window that it waits for. */
  readonly window?: { readonly opensAt: string; readonly text: string };
  /** It happens only once a person has approved. */
  readonly held?: Omit<Hold, "id">;
}

export interface Plan {
  /** What the inventory is compared with: the providers and the state, the providers alone, or another revision. */
  readonly basis: "state" | "providers" | "revision";
  readonly items: readonly PlanItem[];
  readonly notes: readonly string[];
  /** With any of these, the items are not the whole story. */
  readonly errors: readonly string[];
}

export function inOrder(items: readonly PlanItem[]): PlanItem[] {
  return items.toSorted(
    (a, b) =>
      Number(!a.held) - Number(!b.held) ||
      actions.indexOf(a.action) - actions.indexOf(b.action) ||
      kinds.indexOf(a.kind) - kinds.indexOf(b.kind) ||
      byName(a.name, b.name),
  );
}

/** Reported drift is no change: `sync` leaves it and counts as converged. */
export function hasChanges({ items }: Plan): boolean {
  return items.some(({ action }) => action !== "drift");
}

export type Tally = Partial<Record<PlanAction | "held", number>>;

export function tally({ items }: Plan): Tally {
  const counts: Tally = {};
  for (const { action, held, count = 1 } of items) {
    const key = held ? "held" : action;
    counts[key] = (counts[key] ?? 0) + count;
  }
  return counts;
}

export const unknownMachineHold: PlanItem["held"] = {
  reason: "UnknownMachine",
  message: "Nothing says what this machine holds. Set `adopt` to keep it, or `overwriteUntil` to give it up.",
};
