import type { HistoryItem } from "../history/item.ts";
import type { Host, HostPlacementGroup, Ref, Resource } from "../resources.ts";
import type { GuardCounts } from "../status.ts";
import type { Fence } from "./transport.ts";

export type StoreChange = { readonly kind: "put" | "removed"; readonly resource: Resource };

export type Written =
  /** Subscribers have been told of the new version by the time this is returned. */
  | { readonly kind: "saved" }
  /** Somebody else changed, made or removed the object first. Subscribers will hear of it. */
  | { readonly kind: "stale" }
  /** The write may or may not have happened. */
  | { readonly kind: "failed"; readonly message: string };

export interface StoreEvent {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

/** What became of the inventory's source. */
export interface SourceStatus {
  /** The folder or URL, without credentials. */
  readonly source: string;
  /** The revision in force. */
  readonly revision?: string;
  /** Why a newer one is not. */
  readonly problems?: readonly string[];
}

export interface Applied {
  readonly changed: number;
  readonly pruned: number;
  /** Objects that the store refused. If there are any, nothing was pruned. */
  readonly problems: readonly string[];
}

/**
 * Desired state and records, with the semantics of Kubernetes: `resourceVersion` changes with every write,
 * `generation` with the spec, and an object that has the finalizer only gets a `deletionTimestamp` when removed.
 */
export interface Store {
  /** True where a revision arrives as a whole. Under Flux or Argo CD, objects arrive and go one at a time. */
  readonly atomicApply: boolean;
  /** Everything, read now. */
  list(): Promise<Resource[]>;
  /**
   * Tells of every object, then resolves, then tells of each change, whoever made it. It never goes back to an
   * older version of an object. Resolves to a function that unsubscribes.
   */
  subscribe(listener: (change: StoreChange) => void): Promise<() => void>;
  /** Whether subscribers are known to be up to date. Nothing is destroyed on a view that is not. */
  isCurrent(): boolean;
  /** Whether the namespace or the CRDs are being removed, read now. It rejects if it cannot tell. */
  isTerminating(): Promise<boolean>;
  /** Compare-and-swap on the resource's version. Durable when it returns. */
  saveStatus<R extends Resource>(resource: R, status: NonNullable<R["status"]>): Promise<Written>;
  /** Compare-and-swap on the resource's version. Other people's finalizers stay. */
  setFinalizer(resource: Resource, present: boolean): Promise<Written>;
  /** Sets annotations, or removes those that are null. `apply` leaves them alone. */
  annotate(ref: Ref, annotations: Readonly<Record<string, string | null>>): Promise<Written>;
  /** Creates a pool's member or placement group or, given a `resourceVersion`, replaces its spec and labels. `apply` never prunes it. */
  putMember(member: Host | HostPlacementGroup): Promise<Written>;
  /** Removes the object with this uid. */
  remove(resource: Resource): Promise<Written>;
  /**
   * Makes the store hold a revision, and prunes what earlier calls applied and this one lacks. Unchanged objects
   * are not written. An object that is being removed and is in the revision again is kept: its removal is withdrawn.
   * @param fence Asked before each write, by a store that cannot apply a revision in one.
   */
  apply(resources: readonly Resource[], fence?: Fence): Promise<Applied>;
  readSource(): Promise<SourceStatus | undefined>;
  /** Writes only if it differs. */
  saveSource(status: SourceStatus): Promise<void>;
  /** Durable when it returns. Entries from before `keepFrom` may be dropped meanwhile, and none is ever changed. */
  appendHistory(items: readonly HistoryItem[], keepFrom: number): Promise<Written>;
  /** In no particular order. */
  readHistory(since?: number): Promise<HistoryItem[]>;
  /** JSON that says what people have been told, so that no manager tells them again. */
  readNotified(): Promise<unknown>;
  saveNotified(notified: unknown): Promise<void>;
  /** A copy of the guard's counts that outlives the HostProvider of this name. Both reject if they fail. */
  readCounts(provider: string): Promise<GuardCounts | undefined>;
  saveCounts(provider: string, counts: GuardCounts): Promise<void>;
  /** Best effort. A store that has no events of its own drops it: the Host's history has it too. */
  emit(resource: Resource, event: StoreEvent): void;
  close(): Promise<void>;
}

/** Who may act. There is one lease for each HostProvider, and one for applying the inventory. */
export interface Leases {
  /** The leases to compete for. One that is left out is given up. */
  want(names: readonly string[]): void;
  /** Checked on the monotonic clock, without I/O, just before each write. */
  holds(name: string): boolean;
  /** Calls back when a lease is won or lost. Returns a function that unsubscribes. */
  subscribe(listener: (name: string) => void): () => void;
  /** Gives up every lease, so that a successor need not wait. */
  close(): Promise<void>;
}

export const inventoryLease = "inventory";

export function providerLease(provider: string): string {
  return `provider-${provider}`;
}
