import {
  type Circumstances,
  conditionOf,
  type Decision,
  decideHost,
  type Host,
  type HostEvent,
  type HostRecord,
  hostStatus,
  inventoryLease,
  minute,
  type NodeObservation,
  poolLabel,
  providerLease,
  second,
  secretNamesOf,
  withNote,
} from "@hostwright/core";
import { Alarm } from "./alarm.ts";
import type { ClusterRuntime } from "./cluster-runtime.ts";
import { type Context, emit, reportState } from "./context.ts";
import type { HostEntry } from "./host-entry.ts";
import type { ProviderRuntime } from "./provider-runtime.ts";
import { connecting } from "./provider-sight.ts";
import { unseenGraceMs } from "./tracked.ts";

export interface Surroundings {
  readonly providers: ReadonlyMap<string, ProviderRuntime>;
  readonly clusters: ReadonlyMap<string, ClusterRuntime>;
  /** A host's status has changed. */
  decided(entry: HostEntry): void;
}

/** Progress is stored this late, so that a quick run of steps costs one write. What matters is stored at once. */
const progressDelayMs = 10 * second;
const noStock: ReadonlyMap<string, number> = new Map();

export function mayAct({ leases, catalog, removal }: Context, entry: HostEntry): boolean {
  const orphaned = !catalog.hostProviders.has(entry.providerName);
  // Rule 5: letting a removed Host go needs no lease.
  if (entry.stored.metadata.deletionTimestamp && (orphaned || removal() === "retain")) return true;
  return leases.holds(orphaned ? inventoryLease : providerLease(entry.providerName));
}

/** Asks the state machine about a host, and takes the answer in. It performs nothing. */
export class HostReconciler {
  readonly #context: Context;
  readonly #around: Surroundings;
  readonly #findNode: Circumstances["findNode"];

  constructor(context: Context, around: Surroundings) {
    this.#context = context;
    this.#around = around;
    this.#findNode = (cluster, name, providerID): NodeObservation =>
      around.clusters.get(cluster)?.observe(name, providerID) ?? {
        kind: "unknown",
        reason: "there is no such HostCluster",
      };
  }

  circumstances(entry: HostEntry): Circumstances {
    const { catalog, secrets, clock, entropy, removal } = this.#context;
    const provider = this.#around.providers.get(entry.providerName);
    return {
      host: entry.current,
      record: entry.record,
      fleet: catalog,
      account: (provider?.leads && provider.sight) || connecting,
      secrets,
      findNode: this.#findNode,
      rivalry: catalog.rivalryOf(entry),
      superseded: catalog.isSuperseded(entry),
      grants: { permit: entry.permit, slot: provider?.slots.isFreeFor(entry) ?? false, removal: removal() },
      soldOut: provider?.stock.soldOut ?? noStock,
      obstacle: entry.obstacle,
      trickles: !this.#context.store.atomicApply,
      tookOverAt: provider?.tookOverAt,
      now: clock.now(),
      entropy: entropy(),
    };
  }

  /** Undefined if the host is not this engine's to decide just now. */
  decide(entry: HostEntry): Decision | undefined {
    if (entry.removed || entry.busy || !mayAct(this.#context, entry) || this.#awaitsListing(entry)) return undefined;
    if (entry.stored.status?.record?.bound) entry.inheritance = undefined;
    else if (entry.inheritance && entry.record.formerName === undefined && !entry.record.bound)
      entry.report(entry.inheritance, 0);
    const given = this.circumstances(entry);
    const decision = this.#decideSafely(entry, given);
    if (!decision) return undefined;
    // What this very decision learnt of the stock changes where a create may go.
    if (this.takeEvents(entry, decision.events)) {
      this.store(entry, decision, decision.record);
      return this.decide(entry);
    }
    this.#takeIn(entry, decision, given.now);
    return decision;
  }

  /** Says whether any of them changed what is taken to be in stock. */
  takeEvents(entry: HostEntry, events: readonly HostEvent[]): boolean {
    const stock = this.#around.providers.get(entry.providerName)?.stock;
    for (const event of events) {
      emit(this.#context, entry.stored, event);
      if (event.soldOut && event.fault) stock?.miss(event.soldOut, event.fault, this.#context.clock.now());
      if (event.restock) stock?.soldOut.clear();
    }
    return events.some(({ soldOut, restock }) => soldOut || restock);
  }

  store(entry: HostEntry, decision: Decision, record: HostRecord, urgent = false): void {
    const status = hostStatus(this.#shown(entry), decision, record, this.#context.clock.now());
    entry.report(status, urgent ? 0 : this.#delay(entry.stored, decision));
    this.#context.catalog.refile(entry);
  }

  #awaitsListing(entry: HostEntry): boolean {
    const provider = this.#around.providers.get(entry.providerName);
    const account = provider?.link?.account;
    if (account && account.listingsTaken < entry.awaitsListing && provider?.sight.kind === "known") return true;
    if (!account || account.listingsTaken >= entry.awaitsListing) entry.awaitsListing = 0;
    return false;
  }

  #decideSafely(entry: HostEntry, given: Circumstances): Decision | undefined {
    try {
      return decideHost(given);
    } catch (error) {
      this.#context.report?.({ kind: "defect", about: entry.stored, error });
      const message = "Hostwright could not decide what to do with this host. The manager's log has the cause.";
      const standing = {
        phase: entry.status?.phase ?? "Pending",
        tone: "blocked",
        reason: "InternalError",
        message,
      } as const;
      return { record: given.record, standing, events: [], until: given.now + minute };
    }
  }

  /** Being out of sight for a moment leaves no trace in the conditions. */
  #shown(entry: HostEntry): Host {
    const { stored, status } = entry;
    const passing = entry.standing?.tone === "unknown" && conditionOf(stored.status, "Ready")?.status !== "Unknown";
    return passing && status
      ? { ...stored, status: { ...status, conditions: stored.status?.conditions } }
      : entry.current;
  }

  #delay(stored: Host, { standing, events }: Decision): number {
    const current = stored.status?.observedGeneration === stored.metadata.generation;
    if (events.some(({ minor }) => !minor)) return 0;
    if (standing.tone === "unknown") return current ? unseenGraceMs : progressDelayMs;
    if (standing.tone !== "working") return 0;
    return conditionOf(stored.status, "Reconciling") || !stored.status?.conditions ? progressDelayMs : second / 4;
  }

  #takeIn(entry: HostEntry, decision: Decision, now: number): void {
    const { standing, until, listingAt, attempt } = decision;
    let { record } = decision;
    if (standing.tone === "ready" && entry.status?.phase !== standing.phase && standing.reason === standing.phase) {
      const event: HostEvent = { type: "Normal", reason: standing.phase, message: standing.message };
      record = withNote(record, { kind: "note", patch: {}, event }, now);
      this.#context.store.emit(entry.stored, event);
    }
    this.store(entry, decision, record);
    reportState(this.#context, entry.stored, entry.standing, standing, (record.hold ?? record.failure) !== undefined);
    if (decision.wanted) this.#context.catalog.fileSecrets(entry, secretNamesOf(decision.wanted));
    entry.standing = standing;
    entry.purpose = decision.purpose;
    entry.needs = decision.needs;
    if (decision.needs !== "permit" && !standing.unseen) entry.permit = undefined;
    if (!attempt && until === undefined) entry.obstacle = undefined;

    if (until !== undefined) entry.alarm ??= new Alarm(this.#context.clock, () => this.#context.wake([entry]));
    entry.alarm?.set(until);
    if (until === undefined) entry.alarm = undefined;
    if (listingAt !== undefined) this.#around.providers.get(entry.providerName)?.link?.account.wantListing(listingAt);
    this.#around.decided(entry);
  }
}

/** A cloud pool's member goes with its pool, and leaves its server running. */
export function isLeftBehind({ stored }: HostEntry, { catalog }: Context): boolean {
  const pool = stored.metadata.labels?.[poolLabel];
  return pool !== undefined && !catalog.pools.has(pool) && !stored.metadata.deletionTimestamp;
}
