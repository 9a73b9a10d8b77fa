import {
  type Host,
  type HostCluster,
  type HostPool,
  type HostProvider,
  hasFinalizer,
  inventoryLease,
  poolLabel,
  providerLease,
  type Resource,
  recordFormat,
  type StoreChange,
  sameData,
  second,
  type TemplateSpec,
} from "@hostwright/core";
import type { Account } from "./account.ts";
import { Alarm } from "./alarm.ts";
import { Catalog } from "./catalog.ts";
import { ClusterRuntime } from "./cluster-runtime.ts";
import type { Context, Reviewed } from "./context.ts";
import { HostEntry } from "./host-entry.ts";
import { HostReconciler, inherit, isLeftBehind, mayAct } from "./host-reconciler.ts";
import { HostWorker, isErrand, isPerformed } from "./host-worker.ts";
import { Overview } from "./overview.ts";
import { PoolRuntime } from "./pool-runtime.ts";
import type { Ports } from "./ports.ts";
import { ProviderRuntime } from "./provider-runtime.ts";
import { connecting } from "./provider-sight.ts";
import { Removals } from "./removals.ts";
import { StatusWriter } from "./tracked.ts";
import { WorkQueue } from "./work-queue.ts";

/** Hosts decided before the event loop gets a turn, so that leases are renewed however large the fleet. */
const hostsAtATime = 250;

function specChanged(was: Resource | undefined, now: Resource): boolean {
  const { generation, deletionTimestamp } = now.metadata;
  return was?.metadata.generation !== generation || was?.metadata.deletionTimestamp !== deletionTimestamp;
}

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
  readonly #accounts = new Map<string, Account>();
  readonly #reconciler: HostReconciler;
  readonly #worker: HostWorker;
  readonly #removals: Removals;
  /** For hosts whose provider does not exist, and members whose pool does not. */
  readonly #errands: WorkQueue<HostEntry>;
  readonly #awake = new Set<HostEntry>();
  readonly #toReview = new Set<Reviewed>();
  /** Records of removed Hosts, in case a renamed one follows. */
  readonly #departed = new Map<string, HostEntry>();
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
      await store.subscribe((change) => this.#take(change)),
      secrets.subscribe(rewire),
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

  #reviewOwners({ provider, node }: TemplateSpec): void {
    for (const owner of [this.#providers.get(provider), this.#clusters.get(node?.cluster ?? "")])
      if (owner) this.#context.reviewSoon(owner);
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
    const cluster = this.#clusters.get(entry.stored.spec.node?.cluster ?? "");
    if (cluster?.concerns(entry)) reviewSoon(cluster);
    for (const listener of this.#listeners) listener(entry.current, entry.removed);
  }

  #take({ kind, resource }: StoreChange): void {
    const status: { format?: number; record?: { format: number } } | undefined = resource.status;
    const format = status?.record?.format ?? status?.format ?? recordFormat;
    if (format > recordFormat) {
      const error = new Error(`its status has format ${format}, from a later Hostwright; this one stops acting`);
      this.#context.report?.({ kind: "defect", about: resource, error });
      this.#holds++;
    }
    const gone = kind === "removed";
    if (resource.kind === "Host") this.#takeHost(resource, gone);
    else if (resource.kind === "HostPool") this.#takePool(resource, gone);
    else if (resource.kind === "HostProvider") this.#takeProvider(resource, gone);
    else this.#takeCluster(resource, gone);
  }

  #noteRemoval(was: Resource | undefined, now: Resource, gone: boolean): void {
    const retiredMember = gone && now.metadata.labels?.[poolLabel] !== undefined;
    if ((gone || now.metadata.deletionTimestamp) && !was?.metadata.deletionTimestamp && !retiredMember)
      this.#removals.noteRemoval();
  }

  #takeHost(host: Host, gone: boolean): void {
    const { wake, writer } = this.#context;
    const { name, uid } = host.metadata;
    let entry = this.#catalog.entries.get(name);
    const was = entry?.stored;
    this.#noteRemoval(was, host, gone);
    if (entry && (gone || was?.metadata.uid !== uid)) {
      this.#dropHost(entry);
      entry = undefined;
    }
    const countsForOwners = gone || !was || hasFinalizer(was) !== hasFinalizer(host);
    if (countsForOwners) this.#reviewOwners(host.spec);
    if (gone) return;

    const tracked: HostEntry =
      entry ?? new HostEntry(host, writer, () => !tracked.removed && mayAct(this.#context, tracked));
    const { epoch } = tracked;
    tracked.receive(host);
    this.#catalog.hosts.set(name, host);
    const changed = !entry || specChanged(was, host) || !sameData(was?.metadata.labels, host.metadata.labels);
    if (changed) this.#fileHost(tracked);
    else if (epoch !== tracked.epoch) this.#catalog.refile(tracked);
    const ownWrite =
      !changed &&
      !countsForOwners &&
      epoch === tracked.epoch &&
      sameData(was?.metadata.annotations, host.metadata.annotations);
    if (ownWrite) return;
    wake([tracked]);
    if (!mayAct(this.#context, tracked)) for (const listener of this.#listeners) listener(host, false);
  }

  #fileHost(entry: HostEntry): void {
    const previousName = entry.stored.spec.previousName ?? "";
    const predecessor = this.#departed.get(previousName);
    if (predecessor) inherit(entry, predecessor);
    entry.obstacle = undefined;
    this.#context.wake([...this.#catalog.file(entry), this.#catalog.entries.get(previousName) ?? entry]);
  }

  #dropHost(entry: HostEntry): void {
    const successor = this.#catalog.successorOf(entry.name);
    if (successor) inherit(successor, entry);
    else if (entry.record.bound) {
      this.#departed.set(entry.name, entry);
      this.#context.clock.after(0, () => this.#holds === 0 && this.#departed.clear());
    }
    entry.removed = true;
    entry.alarm?.set();
    this.#context.wake([...this.#catalog.unfile(entry), ...(successor ? [successor] : [])]);
    this.#decided(entry);
  }

  #takePool(pool: HostPool, gone: boolean): void {
    const { name } = pool.metadata;
    const was = this.#pools.get(name);
    this.#noteRemoval(was?.stored, pool, gone);
    const changed = gone || specChanged(was?.stored, pool);
    const replaced = gone || was?.stored.metadata.uid !== pool.metadata.uid;
    const before = was?.stored;
    const members = changed && was ? this.#catalog.membersOf(was.stored) : [];
    if (replaced) {
      was?.stop();
      was?.discard();
      this.#pools.delete(name);
    } else was?.receive(pool);
    if (replaced && !gone)
      this.#pools.set(
        name,
        new PoolRuntime(pool, this.#context, { providers: this.#providers, clusters: this.#clusters }),
      );
    this.#catalog.filePools([...this.#pools.values()].map(({ stored }) => stored));
    this.#reviewPools(pool.spec.template.spec.provider);
    if (changed || hasFinalizer(pool) !== (before !== undefined && hasFinalizer(before)))
      this.#reviewOwners(pool.spec.template.spec);
    if (changed || replaced) this.#context.wake([...members, ...this.#catalog.membersOf(pool)]);
  }

  #takeProvider(hostProvider: HostProvider, gone: boolean): void {
    const { name, uid } = hostProvider.metadata;
    const was = this.#providers.get(name);
    this.#noteRemoval(was?.stored, hostProvider, gone);
    const replaced = gone || was?.stored.metadata.uid !== uid;
    const changed = replaced || specChanged(was?.stored, hostProvider);
    if (replaced) {
      void was?.disconnect();
      was?.discard();
      this.#providers.delete(name);
      this.#catalog.hostProviders.delete(name);
    }
    if (!gone) {
      const runtime: ProviderRuntime =
        this.#providers.get(name) ??
        new ProviderRuntime(hostProvider, this.#context, this.#accounts, (entry, lane) =>
          this.#worker.work(entry, lane === runtime.errands),
        );
      runtime.receive(hostProvider);
      this.#providers.set(name, runtime);
      this.#catalog.hostProviders.set(name, hostProvider);
      this.#context.reviewSoon(runtime);
    }
    if (!changed) return;
    this.#rewire = true;
    for (const entry of [...this.#catalog.byProvider.get(name)]) this.#fileHost(entry);
    this.#reviewPools(name);
    if (this.#unsubscribe.length > 0) this.#wantLeases();
  }

  #takeCluster(cluster: HostCluster, gone: boolean): void {
    const { name, uid } = cluster.metadata;
    const was = this.#clusters.get(name);
    this.#noteRemoval(was?.stored, cluster, gone);
    const replaced = gone || was?.stored.metadata.uid !== uid;
    this.#rewire ||= replaced || specChanged(was?.stored, cluster);
    if (replaced) {
      void was?.disconnect();
      was?.discard();
      this.#clusters.delete(name);
      this.#catalog.clusters.delete(name);
      for (const pool of this.#pools.values()) this.#context.reviewSoon(pool);
    }
    if (!gone) {
      const runtime = this.#clusters.get(name) ?? new ClusterRuntime(cluster, this.#context);
      runtime.receive(cluster);
      this.#clusters.set(name, runtime);
      this.#catalog.clusters.set(name, cluster);
      this.#context.reviewSoon(runtime);
    }
    this.#context.wake([...this.#catalog.byCluster.get(name)].filter(({ needs }) => replaced || needs === "leave"));
  }
}
