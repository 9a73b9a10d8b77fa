import {
  amend,
  boundProvider,
  type Checks,
  conditionOf,
  type Decision,
  type Difference,
  firmBinding,
  type Host,
  type HostInput,
  type HostRecord,
  type HostStatus,
  type HostSummary,
  hasFinalizer,
  inventoryLease,
  isRemoved,
  keyOfDisruption,
  type PermitAnswer,
  type PoolOrder,
  poolLabel,
  providerLease,
  recordOf,
  sameData,
  settledState,
  takeOrder,
  trafficOf,
  unlifted,
  withBinding,
  withdrawalOf,
} from "@hostwright/core";
import type { Alarm } from "../alarm.ts";
import type { Filing } from "../hosts/catalog.ts";
import { decide } from "../hosts/decider.ts";
import { laneOf } from "../hosts/worker.ts";
import { reviewAddressPools } from "./address-pool.ts";
import { Controller, specChanged } from "./controller.ts";
import { type PoolController, reviewPoolsOf } from "./pool.ts";

/** What is kept of a decision. The rest of it refers to too much to keep for every host. */
export type Decided = Pick<
  Decision,
  "availability" | "purpose" | "needsPermit" | "needsSlot" | "needsTurn" | "needsMemberTurn" | "serviceTurn"
> & {
  readonly outdated?: readonly Difference[];
  /** As its provider last showed it, whatever the status is about now. */
  readonly serverFailed?: boolean;
};

const undecided: Decided = { availability: "unknown" };

/** A Host at work, and what the engine holds about it in memory only. */
export class HostController extends Controller<Host> {
  declare summary: HostSummary | undefined;
  decided = undecided;
  /** An action is under way, so nothing is decided. */
  acting = false;
  /** Its last action shows only in a listing with at least this number. */
  awaitsListing = 0;
  obstacle: HostInput["obstacle"];
  permit: PermitAnswer | undefined;
  checks: Checks = {};
  confirmed = false;
  alarm: Alarm | undefined;
  /** The status that it had under its former name, which holds more than the mark does. Kept until its own is stored. */
  carriedOver: HostStatus | undefined;
  /** The keys under which the catalog has filed it. */
  filed: Filing | undefined;
  identities: readonly string[] = [];
  secretIdentities: readonly { readonly key: string; readonly what: string }[] = [];
  claimedAddresses: readonly string[] = [];
  secretNames: readonly string[] = [];
  uses: readonly string[] = [];
  /** The address pools that it is to have an address of. Undefined until that is known. */
  addressPools: readonly string[] | undefined;
  /** What load balancers and address pools last heard of it. */
  #told: string | undefined;

  get record(): HostRecord {
    return recordOf(this.current);
  }

  get providerName(): string {
    return boundProvider(this.current);
  }

  get pool(): PoolController | undefined {
    const { catalog, controllers } = this.context;
    return controllers.HostPool.get(catalog.pools.get(this.filed?.pool ?? "")?.metadata.name ?? "");
  }

  /** A cloud pool's member goes with its pool, and leaves its server running. */
  get isLeftBehind(): boolean {
    const { stored } = this;
    return (
      stored.metadata.labels?.[poolLabel] !== undefined && !this.pool && !isRemoved(stored) && !hasFinalizer(stored)
    );
  }

  get progress(): Controller["progress"] {
    const severity = this.awaitsListing > 0 ? undefined : this.summary?.severity;
    return severity === "ready" ? "converged" : severity === "blocked" ? "blocked" : "working";
  }

  mayAct(): boolean {
    const { leases, catalog, removal } = this.context;
    const orphaned = !catalog.hostProviders.has(this.providerName);
    if (this.closed) return false;
    // Letting a removed Host go needs no lease.
    if (isRemoved(this.stored) && (orphaned || removal() === "retain")) return true;
    return leases.holds(orphaned ? inventoryLease : providerLease(this.providerName));
  }

  changed(was: Host | undefined, foreignStatus: boolean): void {
    const { catalog, wake, announce } = this.context;
    const { metadata } = this.stored;
    catalog.hosts.set(this.name, this.stored);
    const concernsOwners = !was || hasFinalizer(was) !== hasFinalizer(this.stored);
    if (concernsOwners) this.#reviewOwners();
    const respecified = specChanged(was, this.stored) || !sameData(was?.metadata.labels, metadata.labels);
    if (respecified) this.#tellObjects(true);
    if (respecified) this.file();
    else if (foreignStatus) catalog.refile(this);
    if (foreignStatus) this.confirmed = false;
    const ownWrite =
      !respecified && !concernsOwners && !foreignStatus && sameData(was?.metadata.annotations, metadata.annotations);
    if (ownWrite) return;
    wake([this]);
    if (this.mayAct()) return;
    this.context.rolls.track(this);
    this.#tellObjects();
    announce(this);
  }

  /** Files a new or changed spec, and wakes the hosts that this concerns. */
  file(): void {
    const { catalog, controllers, wake } = this.context;
    const predecessor = catalog.departedAs(this);
    if (predecessor) this.#carryOverRename(predecessor);
    this.obstacle = undefined;
    const renamed = [controllers.Host.get(this.stored.spec.previousName ?? ""), catalog.successorOf(this.name)];
    wake([this, ...catalog.file(this), ...renamed.filter((host) => host !== undefined)]);
  }

  gone(): void {
    const { catalog, wake, report, leases } = this.context;
    const heir = catalog.heirOf(this);
    if (heir) heir.#carryOverRename(this);
    else catalog.noteDeparture(this);
    const { state } = this.record;
    // A manager that stands by has only the stored record, and a member's last steps need not have been stored.
    const leads = leases.holds(providerLease(this.providerName));
    if (!heir && (leads || !this.record.member?.leave) && state.kind === "Disrupting" && state.disruption.drain) {
      const message = "It was let go during a drain, so its Node may still be cordoned.";
      report?.({ kind: "event", about: this.stored, event: { type: "Warning", reason: "LeftCordoned", message } });
    }
    this.#reviewOwners();
    reviewPoolsOf(this.context, this.stored.spec.provider);
    this.passOn();
    this.#tellObjects(true);
    wake([...catalog.unfile(this), ...(heir ? [heir] : [])]);
  }

  /** Its record stays in memory, for the Host that may take it over under another name. */
  override async close(): Promise<void> {
    this.closed = true;
    this.alarm?.set();
    this.stopSaving();
  }

  /** No approval or permit comes along: they were given to another Host. */
  #carryOverRename(predecessor: HostController): void {
    const { state, ...rest } = predecessor.record;
    if (firmBinding(this.record.state) || !firmBinding(state)) return;
    const settled = settledState(state);
    const unapproved = "consent" in settled ? { ...settled, consent: undefined } : settled;
    const kept = state.kind === "Released" || (state.kind === "Disrupting" && state.disruption.sentAt !== undefined);
    // Generations count for one object, and a forget that came after the rename has seen no change since.
    const unchanged = state.kind === "Released" && state.generation === predecessor.stored.metadata.generation;
    const whole = unchanged ? { ...state, generation: this.stored.metadata.generation ?? 0 } : state;
    // The mark may not have heard of the predecessor's own rename yet.
    const first = predecessor.stored.spec.previousName && firmBinding(state)?.formerName;
    const formerName = first && first !== this.name ? first : predecessor.name;
    const carried = withBinding(kept ? whole : unapproved, { formerName });
    const record = amend({ ...rest, state: carried }, { requests: undefined, hook: unlifted(rest.hook) });
    this.carriedOver = {
      ...predecessor.status,
      observedGeneration: -1,
      conditions: undefined,
      hold: undefined,
      record,
    };
  }

  #reviewOwners(): void {
    const { controllers, reviewSoon } = this.context;
    const { provider, node } = this.stored.spec;
    reviewSoon(controllers.HostProvider.get(provider));
    reviewSoon(controllers.HostCluster.get(node?.cluster ?? ""));
  }

  review(): void {
    const { controllers, strays } = this.context;
    if (this.isLeftBehind) {
      if (this.mayAct()) strays.add(this);
      return;
    }
    const lane = laneOf(this.context, decide(this.context, this));
    const provider = controllers.HostProvider.get(this.providerName);
    if (lane) ((lane === "local" ? provider?.localWork : provider?.queue) ?? strays).add(this);
  }

  /** Says whether it took the order. An action that is under way would overwrite it. */
  takeOrder(order: PoolOrder): boolean {
    if (this.acting) return false;
    this.keep(takeOrder(this.record, order), 0);
    this.context.catalog.refile(this);
    this.context.wake([this]);
    return true;
  }

  /** Takes a new record with no new decision, and stores it within `delayMs`. */
  keep(record: HostRecord, delayMs: number): void {
    this.report({ observedGeneration: -1, ...this.status, record }, delayMs);
  }

  /** For when another manager has had the host, or is about to. */
  forgetDecision(): void {
    this.discard();
    this.summary = undefined;
    this.decided = undecided;
    this.permit = undefined;
    this.checks = {};
    this.confirmed = false;
    this.addressPools = undefined;
  }

  /** Load balancers, address pools and whatever waits to be deleted look again when something that they read changes. */
  #tellObjects(always = false): void {
    const { catalog, controllers, reviewSoon } = this.context;
    if (catalog.objects.size === 0 && catalog.addressPools.size === 0) return;
    const { current, record, status } = this;
    const facts = [
      record.state.kind,
      record.addresses,
      this.addressPools,
      status?.serverId,
      status?.addresses,
      status?.pool,
    ];
    const told = JSON.stringify([
      ...facts,
      trafficOf(current),
      withdrawalOf(current),
      conditionOf(status, "Ready")?.status,
    ]);
    if (told === this.#told && !always) return;
    this.#told = told;
    reviewAddressPools(this.context);
    for (const balancer of controllers.HostLoadBalancer.values()) reviewSoon(balancer);
    for (const { kind, metadata } of this.uses.flatMap((key) => catalog.objects.get(key) ?? []))
      reviewSoon(controllers[kind].get(metadata.name));
  }

  /** Tells whatever counts this host that it has been decided anew. */
  passOn(): void {
    const { state } = this.record;
    if (!this.acting)
      this.callOffUnless(!this.closed && state.kind === "Disrupting" ? keyOfDisruption(state.disruption) : undefined);
    const { controllers, wake, reviewSoon, announce } = this.context;
    const provider = controllers.HostProvider.get(this.providerName);
    provider?.permits.track(this);
    const next = provider ? [...provider.slots.track(this), ...provider.serviceTurns.track(this)] : [];
    if (next.length > 0) wake(next);
    this.context.rolls.track(this);
    if (this.pool) reviewSoon(this.pool);
    else if (this.stored.spec.state === "Available") reviewPoolsOf(this.context, this.providerName);
    for (const name of this.filed?.clusters ?? []) {
      const cluster = controllers.HostCluster.get(name);
      if (cluster?.concerns(this)) reviewSoon(cluster);
    }
    this.#tellObjects();
    announce(this);
  }
}
