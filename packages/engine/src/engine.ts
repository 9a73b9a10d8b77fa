import { type Host, hasFinalizer, inventoryLease, providerLease, second } from "@hostwright/core";
import { Alarm } from "./alarm.ts";
import { Catalog } from "./catalog.ts";
import type { ClusterRuntime } from "./cluster-runtime.ts";
import type { Context, Reviewed } from "./context.ts";
import { HostEntry } from "./host-entry.ts";
import { HostReconciler, isLeftBehind, mayAct } from "./host-reconciler.ts";
import { HostWorker, isErrand, isPerformed } from "./host-worker.ts";
import { Intake } from "./intake.ts";
import { Overview } from "./overview.ts";
import type { PoolRuntime } from "./pool-runtime.ts";
import type { Ports } from "./ports.ts";
import type { ProviderRuntime } from "./provider-runtime.ts";
import { connecting } from "./provider-sight.ts";
import { Removals } from "./removals.ts";
import { StatusWriter } from "./tracked.ts";
import { WorkQueue } from "./work-queue.ts";

/** Hosts decided before the event loop gets a turn, so that leases are renewed however large the fleet. */
const hostsAtATime = 250;

/** That a manager was stopped before its first listing says nothing about a host. */
function isMerelyStarting(tracked: object): boolean {
  return tracked instanceof HostEntry && tracked.standing?.reason === connecting.reason;
}

/** Makes the servers match the store's objects. */
export class Engine {
  /** What the engine knows now, for people and for metrics. */
  readonly overview: Overview;
  readonly #context: Context;
  readonly #catalog: Catalog;
  readonly #providers = new Map<string, ProviderRuntime>();
  readonly #clusters = new Map<string, ClusterRuntime>();
  readonly #pools = new Map<string, PoolRuntime>();
  readonly #intake: Intake;
  readonly #reconciler: HostReconciler;
  readonly #worker: HostWorker;
  readonly #removals: Removals;
  /** For hosts whose provider does not exist, and members whose pool does not. */
  readonly #errands: WorkQueue<HostEntry>;
  readonly #awake = new Set<HostEntry>();
  readonly #toReview = new Set<Reviewed>();
  readonly #alarm: Alarm;
  readonly #unsubscribe: (() => void)[] = [];
  readonly #listeners = new Set<(host: Host, removed: boolean) => void>();
  #holds = 1;
  #rewire = true;

  constructor(ports: Ports) {
    const { store, clock } = ports;
    this.#catalog = new Catalog(ports.providers);
    this.#alarm = new Alarm(clock, () => this.#pass());
    this.#removals = new Removals(store, clock, () => this.#wakeAll());
    const context: Context = {
      ...ports,
      catalog: this.#catalog,
      writer: new StatusWriter(store, clock),
      wake: (hosts) => {
        for (const entry of hosts) this.#awake.add(entry);
        this.#alarm.noLaterThan(clock.now());
      },
      reviewSoon: (part) => {
        this.#toReview.add(part);
        this.#alarm.noLaterThan(clock.now());
      },
      removal: () => this.#removals.state,
      acting: () => this.#holds === 0,
      poolsBusy: () => [...this.#pools.values()].some((pool) => pool.busy || this.#toReview.has(pool)),
      accountChanged: (provider) => this.#reviewPools(provider),
    };
    this.#context = context;
    const around = {
      providers: this.#providers,
      clusters: this.#clusters,
      decided: (entry: HostEntry) => this.#decided(entry),
    };
    this.#reconciler = new HostReconciler(context, around);
    this.#worker = new HostWorker(context, around, this.#reconciler);
    this.#errands = new WorkQueue({ workers: 16, work: (entry) => this.#runErrand(entry), mayBegin: context.acting });
    this.#intake = new Intake(context, {
      ...around,
      pools: this.#pools,
      worker: this.#worker,
      noteRemoval: () => this.#removals.noteRemoval(),
      reviewPools: (provider) => this.#reviewPools(provider),
      rewire: () => {
        this.#rewire = true;
        if (this.#unsubscribe.length > 0) this.#wantLeases();
      },
      halt: () => void this.#holds++,
      changedElsewhere: (host) => this.#announce(host, false),
    });
    const quiet = (): boolean =>
      this.#holds === 0 && this.#awake.size === 0 && this.#toReview.size === 0 && this.#errands.idle;
    this.overview = new Overview(context, { ...around, pools: this.#pools, quiet });
  }

  /** Reads the store, and then acts. `first` runs before anything is decided, and says whether to go on. */
  async start(first?: () => Promise<boolean>): Promise<void> {
    const { store, secrets, leases } = this.#context;
    const rewire = (): void => {
      this.#rewire = true;
      this.#wakeAll();
    };
    this.#unsubscribe.push(
      await store.subscribe((change) => this.#intake.take(change)),
      secrets.subscribe((name) => this.#secretChanged(name)),
      leases.subscribe(rewire),
    );
    this.#wantLeases();
    if ((await first?.()) !== false) this.#release();
  }

  /** Decides nothing while a revision is applied, so that it is judged as a whole. */
  async whileApplying<T>(work: () => Promise<T>): Promise<T> {
    this.#holds++;
    try {
      return await work();
    } finally {
      this.#release();
    }
  }

  /** Calls back when a host's status changes or it is removed. Returns a function that unsubscribes. */
  onHost(listener: (host: Host, removed: boolean) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Lets the actions under way finish, and stores what is known. The store and the leases stay open. */
  async stop(): Promise<void> {
    this.#holds++;
    const providers = [...this.#providers.values()];
    await Promise.all(
      [this.#errands, ...providers.flatMap(({ queue, errands }) => [queue, errands])].map((queue) => queue.drain()),
    );
    const { queue } = this.#context.writer;
    const all = [...this.#catalog.entries.values(), ...providers, ...this.#pools.values(), ...this.#clusters.values()];
    for (const tracked of all) if (tracked.unsaved && !isMerelyStarting(tracked)) queue.add(tracked);
    queue.pump();
    await queue.drain();
    for (const unsubscribe of this.#unsubscribe) unsubscribe();
    await Promise.all([...providers, ...this.#clusters.values()].map((part) => part.disconnect()));
    for (const tracked of all) tracked.discard();
    for (const entry of this.#catalog.entries.values()) entry.alarm?.set();
    for (const pool of this.#pools.values()) pool.stop();
    this.#removals.stop();
    this.#alarm.set();
  }

  #release(): void {
    this.#holds--;
    this.#context.wake([]);
  }

  #wantLeases(): void {
    this.#context.leases.want([inventoryLease, ...[...this.#providers.keys()].map(providerLease)]);
  }

  #wakeAll(): void {
    this.#context.wake(this.#catalog.entries.values());
    for (const parts of [this.#pools, this.#providers, this.#clusters])
      for (const part of parts.values()) this.#context.reviewSoon(part);
  }

  #reviewPools(provider: string): void {
    for (const pool of this.#pools.values()) if (pool.providerName === provider) this.#context.reviewSoon(pool);
  }

  #pass(): void {
    if (this.#holds > 0) return;
    if (this.#rewire) {
      this.#rewire = false;
      for (const part of [...this.#providers.values(), ...this.#clusters.values()]) part.reconnect();
    }
    let budget = hostsAtATime;
    for (const entry of this.#awake) {
      if (budget-- === 0) break;
      this.#awake.delete(entry);
      this.#route(entry);
    }
    // Pools and guards look at the hosts as a whole, so they wait until all have been decided.
    for (const part of [...this.#toReview]) {
      if (this.#awake.size > 0) break;
      this.#toReview.delete(part);
      part.review();
    }
    this.#errands.pump();
    for (const { queue, errands } of this.#providers.values()) for (const each of [queue, errands]) each.pump();
    if (this.#awake.size > 0 || this.#toReview.size > 0) this.#context.wake([]);
  }

  #route(entry: HostEntry): void {
    if (entry.removed) return;
    if (isLeftBehind(entry, this.#context) && !hasFinalizer(entry.stored)) {
      if (mayAct(this.#context, entry)) this.#errands.add(entry);
      return;
    }
    const decision = this.#reconciler.decide(entry);
    if (!isPerformed(this.#context, decision)) return;
    const provider = this.#providers.get(entry.providerName);
    ((isErrand(decision.attempt.action) ? provider?.errands : provider?.queue) ?? this.#errands).add(entry);
  }

  async #runErrand(entry: HostEntry): Promise<void> {
    const { store, clock, wake } = this.#context;
    if (!isLeftBehind(entry, this.#context) || hasFinalizer(entry.stored)) return this.#worker.work(entry, true);
    if ((await store.remove(entry.stored)).kind !== "saved") clock.after(second, () => wake([entry]));
  }

  #decided(entry: HostEntry): void {
    const { wake, reviewSoon } = this.#context;
    const provider = this.#providers.get(entry.providerName);
    provider?.guard.track(entry);
    const next = provider?.slots.track(entry) ?? [];
    if (next.length > 0) wake(next);
    const pool = this.#pools.get(this.#catalog.pools.get(entry.filedPool ?? "")?.metadata.name ?? "");
    if (pool) reviewSoon(pool);
    else if (entry.stored.spec.state === "Available") this.#reviewPools(entry.providerName);
    const cluster = this.#clusters.get(entry.filedCluster ?? "");
    if (cluster?.concerns(entry)) reviewSoon(cluster);
    this.#announce(entry.current, entry.removed);
  }

  #announce(host: Host, removed: boolean): void {
    for (const listener of this.#listeners) listener(host, removed);
  }

  #secretChanged(name: string): void {
    const owners = [...this.#providers.values(), ...this.#clusters.values()];
    this.#rewire ||= owners.some(({ stored }) => stored.spec.secretRef?.name === name);
    this.#context.wake(this.#catalog.bySecret.get(name));
  }
}
