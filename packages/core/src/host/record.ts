import type { Fault } from "@hostwright/errors";
import { isoTime } from "../duration.ts";
import type { EventReason, Reason } from "../reasons.ts";
import type { RequestName } from "../resources.ts";
import { recordFormat } from "../status.ts";
import { type HostState, type KnownNode, type Order, type RollRequest, systemOf } from "./state.ts";

export interface RetryState {
  readonly fault: Fault;
  readonly attempts: number;
  /** Gone once the retry has begun. The fault stays in view until the host recovers. */
  readonly retryAt?: number;
  /** A digest of the spec and secrets that failed. Different ones are tried at once. */
  readonly inputs: string;
}

export interface HistoryEntry {
  readonly at: string;
  readonly reason: EventReason;
  readonly message: string;
}

/** A host's place in a pool. */
export interface Membership {
  /** The pool that holds this physical host. A cloud pool's member has a label instead. */
  readonly claim?: string;
  /** That pool's `previousName`. A pool of this name has the host if the rename is reverted. */
  readonly formerPool?: string;
  /** The autoscaler asked for this physical member. False where the system that it asked for has been replaced. */
  readonly autoscaled?: boolean;
  /** As in the mark. 0 where the system that it was noted for has been replaced. */
  readonly poolSize?: number;
  readonly leave?: Order;
}

/** A value that is kept both in the record and in the mark. The later of the two counts. */
export interface Dated<Value extends string> {
  readonly value: Value;
  readonly at: number;
}

export const asideValues = [
  "none",
  "spared",
  "maintenance",
  "maintenance-powered-off",
  "quarantined",
  "forgotten",
] as const;
/** `spared` sets nothing aside. It says that a replacement was cancelled, which a backup may still ask for. */
export type Aside = (typeof asideValues)[number];

export const hookValues = ["none", "set", "lost"] as const;
/** Whether the Host has a hook. `lost` means that it had one which nobody was seen to lift. */
export type Hook = (typeof hookValues)[number];

export const removalValues = ["none", "host", "pool", "both"] as const;
/** Whose removal from the inventory destroys the server. */
export type Removal = (typeof removalValues)[number];

/** What the engine knows of a host that a listing cannot tell. Apart from `state`, all of it outlives a server. */
export interface HostRecord {
  readonly format: number;
  readonly state: HostState;

  readonly member?: Membership;
  readonly aside?: Dated<Aside>;
  readonly hook?: Dated<Hook>;
  readonly removal?: Dated<Removal>;
  /** How many repairs this physical machine has needed. */
  readonly repairs?: number;
  /** The `adopt.serverId` that has been used up, or "" for an `adopt` without one. */
  readonly adopted?: string;
  /** The addresses from HostAddressPools that its machine may be using, as the mark keeps them. */
  readonly addresses?: string;
  /** Servers that are gone for good, in case a late listing shows them again. */
  readonly retired?: readonly string[];

  /** An earlier system of it was a Node that had joined, and no later one is yet. */
  readonly wasNode?: boolean;
  readonly joinToken?: { readonly cluster: string; readonly id: string; readonly withdrawn?: boolean };
  /** The Node of a system that is gone. After a rebuild, another `bootID` means that the new system has taken it over. */
  readonly staleNode?: Pick<KnownNode, "cluster" | "uid" | "name"> & { readonly bootID?: string };

  /** The last accepted request whose effect is not yet seen. */
  readonly sent?: { readonly key: string; readonly at: number; readonly times: number };
  readonly failure?: RetryState;
  /** A fault that waiting should cure. It is kept apart so that it neither hides nor counts as a failure. */
  readonly transientError?: RetryState;
  readonly wait?: { readonly reason: Reason; readonly since: number };

  /** It has had its turn in this roll, and is not back yet. */
  readonly rolling?: RollRequest;
  /** The last value of each request annotation. */
  readonly requests?: Readonly<Partial<Record<RequestName, string>>>;
  readonly history?: readonly HistoryEntry[];
}

export const emptyRecord: HostRecord = { format: recordFormat, state: { kind: "Unbound" } };

export type RecordPatch = Partial<HostRecord>;

function hasJoined(state: HostState): boolean {
  return systemOf(state)?.node?.joined === true;
}

/** A field that is undefined in the patch is removed. A request that was sent in one state means nothing in the next. */
export function amend(record: HostRecord, patch: RecordPatch | undefined): HostRecord {
  if (!patch) return record;
  const moved = patch.state !== undefined && patch.state.kind !== record.state.kind;
  const amended: Record<string, unknown> = {};
  for (const key in record) {
    if (!(key in patch) && !(moved && key === "sent")) amended[key] = record[key as keyof HostRecord];
  }
  for (const [key, value] of Object.entries(patch)) if (value !== undefined) amended[key] = value;
  if (patch.state && hasJoined(patch.state)) delete amended.wasNode;
  else if (patch.state && hasJoined(record.state)) amended.wasNode = true;
  return amended as unknown as HostRecord;
}

const historyKept = 12;

/** A fault that repeats keeps one entry, so that it does not push out the story before it. */
export function withEntry(
  history: HostRecord["history"] = [],
  event: Omit<HistoryEntry, "at">,
  now: number,
): HistoryEntry[] {
  const entry = { at: isoTime(now), reason: event.reason, message: event.message.slice(0, 300) };
  const earlier = history.at(-1)?.message === entry.message ? history.slice(0, -1) : history;
  return [...earlier, entry].slice(-historyKept);
}

export function maintenanceOf({ aside }: HostRecord): { readonly powerOff: boolean } | undefined {
  if (aside?.value === "maintenance") return { powerOff: false };
  return aside?.value === "maintenance-powered-off" ? { powerOff: true } : undefined;
}

export function isQuarantined({ aside }: HostRecord): boolean {
  return aside?.value === "quarantined";
}

/** A new value that counts as later than these, even if the clock has gone back. */
export function dated<Value extends string>(
  value: Value,
  now: number,
  ...earlier: (Dated<string> | undefined)[]
): Dated<Value> {
  return { value, at: Math.max(Math.floor(now), ...earlier.map((it) => (it?.at ?? 0) + 1)) };
}

/** What is known of a hook once its Host is gone, and the annotation with it. */
export function unlifted(hook: HostRecord["hook"]): HostRecord["hook"] {
  return hook?.value === "set" ? dated("lost", 0, hook) : hook;
}

export function isForgotten({ state }: HostRecord): boolean {
  return state.kind === "Released";
}

type StaleNode = NonNullable<HostRecord["staleNode"]>;

/** What is kept of a Node that is left to be deleted. */
export function asStale({ cluster, uid, name }: StaleNode): StaleNode {
  return { cluster, uid, name };
}
