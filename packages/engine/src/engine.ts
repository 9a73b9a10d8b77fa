import {
  type Host,
  hostSpecOf,
  inventoryLease,
  isRemoved,
  type NodeGroups,
  poolLabel,
  providerLease,
  recordFormat,
  type StoreChange,
  second,
} from "@hostwright/core";
import { Accounts } from "./accounts/accounts.ts";
import { connecting } from "./accounts/sight.ts";
import { Alarm } from "./alarm.ts";
import { ClusterPools } from "./autoscaler.ts";
import type { Context, Reviewed } from "./context.ts";
import type { Controller } from "./controllers/controller.ts";
import type { HostController } from "./controllers/host.ts";
import { besideHosts, emptyRegistry, takeIn } from "./controllers/registry.ts";
import { Historian } from "./history.ts";
import { Catalog } from "./hosts/catalog.ts";
import { Rolls } from "./hosts/rolls.ts";
import { work } from "./hosts/worker.ts";
import { Overview } from "./overview.ts";
import type { Ports } from "./ports.ts";
import { Removals } from "./removals.ts";
import { SecretData } from "./secrecy/secret-data.ts";
import { StatusWriter } from "./tracked.ts";
import { WorkQueue } from "./work-queue.ts";

/** Hosts decided before the event loop gets a turn, so that leases are renewed however large the fleet. */
const hostsAtATime = 250;
/** Before its account's first listing a host can only be told to wait, so a start gives the listings this long. */
const firstListingsMs = 2 * second;

/** Makes the servers match the store's objects. */
export class Engine {
  /** What the engine knows now, for people and for metrics. */
  readonly overview: Overview;
  readonly #context: Context;
  readonly #removals: Removals;
  readonly #awake = new Set<HostController>();
  readonly #toReview = new Set<Reviewed>();
  readonly #alarm: Alarm;
  readonly #unsubscribe: (() => void)[] = [];
  readonly #listeners = new Set<(host: Host, removed: boolean) => void>();
  readonly #nodeGroups = new Map<string, NodeGroups>();
  /** How many reasons there are not to act. */
  #pauses = 1;
  #reconnect = true;
  #awaitsSource = false;
  #decidesFrom: number | undefined;

  constructor(ports: Ports) {
    const { store, clock } = ports;
    const controllers = emptyRegistry();
    const acting = (): boolean => this.#pauses === 0;
    this.#alarm = new Alarm(clock, () => this.#pass());
    this.#removals = new Removals(store, clock, () => this.#wakeAll());
    const context: Context = {
      ...ports,
      secrets: new SecretData(ports.secrets),
      controllers,
      catalog: new Catalog(ports, controllers.Host),
      accounts: new Accounts(clock),
      writer: new StatusWriter(store, clock),
      history: new Historian(() => context),
      rolls: new Rolls((part) => context.reviewSoon(part)),
      strays: new WorkQueue({ workers: 16, work: (host) => work(context, host, "local"), mayBegin: acting }),
      wake: (hosts) => {
        for (const host of hosts) this.#awake.add(host);
        this.#alarm.noLaterThan(clock.now());
      },
      reviewSoon: (part) => {
        if (part) this.#toReview.add(part);
        this.#alarm.noLaterThan(clock.now());
      },
      isDue: (part) => this.#toReview.has(part),
      reconnectSoon: () => {
        this.#reconnect = true;
        if (this.#unsubscribe.length > 0) this.#wantLeases();
      },
      removal: () => this.#removals.state,
      acting,
      disruptionsWait: () =>
        this.#awaitsSource ? "The inventory's source has not answered since the start." : undefined,
      announce: ({ current, closed }) => {
        for (const listener of this.#listeners) listener(current, closed);
      },
    };
    this.#context = context;
    this.overview = new Overview(
      context,
      () => acting() && this.#awake.size === 0 && this.#toReview.size === 0 && context.strays.idle,
    );
  }

  /** Reads the store, and then acts. `first` runs before anything is decided, and says whether to go on. */
  async start(first?: () => Promise<boolean>): Promise<void> {
    const { store, secrets, leases, clock } = this.#context;
    this.#unsubscribe.push(
      await store.subscribe((change) => this.#take(change)),
      secrets.subscribe((name) => this.#secretChanged(name)),
      leases.subscribe(() => {
        this.#reconnect = true;
        this.#wakeAll();
      }),
    );
    // Windows, certificates and `overwriteUntil` go by the date.
    if (clock.onStep) this.#unsubscribe.push(clock.onStep(() => this.#wakeAll()));
    this.#wantLeases();
    if ((await first?.()) !== false) this.#resume();
  }

  /** Decides nothing while a revision is applied, so that it is judged as a whole. */
  async whileApplying<T>(work: () => Promise<T>): Promise<T> {
    this.#pauses++;
    try {
      return await work();
    } finally {
      this.#resume();
    }
  }

  /** Drains, stops and destroys nothing until `reading` has brought the newest revision, or has failed to. */
  async withoutDisrupting(reading: () => Promise<void>): Promise<void> {
    this.#awaitsSource = true;
    try {
      await reading();
    } finally {
      this.#awaitsSource = false;
    }
  }

  /** Calls back when a host's status changes or it is removed. Returns a function that unsubscribes. */
  onHost(listener: (host: Host, removed: boolean) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** What the autoscaler of each HostCluster may see and do, by the cluster's name. */
  nodeGroups(): Map<string, NodeGroups> {
    const names = [...this.#context.controllers.HostCluster.keys()];
    for (const name of names)
      if (!this.#nodeGroups.has(name)) this.#nodeGroups.set(name, new ClusterPools(this.#context, name));
    return new Map([...this.#nodeGroups].filter(([name]) => names.includes(name)));
  }

  /** Stores the history's waiting entries now. */
  async flushHistory(): Promise<void> {
    await this.#context.history.flush();
  }

  /** Lets the actions under way finish, and stores what is known. The store and the leases stay open. */
  async stop(): Promise<void> {
    const { controllers, strays, writer, history } = this.#context;
    this.#pauses++;
    await Promise.all([strays, ...besideHosts(controllers)].map((part) => part.drain()));
    const all: Controller[] = [...controllers.Host.values(), ...besideHosts(controllers)];
    // That a manager was stopped before its first listing says nothing about a host.
    const isMerelyStarting = ({ stored, summary }: Controller): boolean =>
      stored.kind === "Host" && summary?.reason === connecting.reason;
    for (const controller of all) if (controller.unsaved && !isMerelyStarting(controller)) writer.queue.add(controller);
    for (const controller of all) controller.callOffUnless(undefined);
    writer.queue.pump();
    await Promise.all([writer.queue.drain(), history.stop()]);
    for (const unsubscribe of this.#unsubscribe) unsubscribe();
    await Promise.all(all.map((controller) => controller.close()));
    this.#removals.stop();
    this.#alarm.set();
  }

  #take({ kind, resource }: StoreChange): void {
    const status: { format?: number; record?: { format: number } } | undefined = resource.status;
    const format = status?.record?.format ?? status?.format ?? recordFormat;
    if (format > recordFormat) {
      const error = new Error(`its status has format ${format}, from a later Hostwright; this one stops acting`);
      this.#context.report?.({ kind: "defect", about: resource, error });
      this.#pauses++;
    }
    const gone = kind === "removed";
    const spec = hostSpecOf(resource);
    if (spec && !this.#context.controllers[resource.kind].has(resource.metadata.name))
      this.#context.secrets.learnFrom(spec);
    const was = takeIn(this.#context, resource, gone);
    const retiredMember = gone && resource.metadata.labels?.[poolLabel] !== undefined;
    if ((gone || isRemoved(resource)) && !(was && isRemoved(was)) && !retiredMember) this.#removals.noteRemoval();
  }

  #resume(): void {
    this.#pauses--;
    this.#context.wake([]);
  }

  #wantLeases(): void {
    const { leases, controllers } = this.#context;
    leases.want([inventoryLease, ...[...controllers.HostProvider.keys()].map(providerLease)]);
  }

  #wakeAll(): void {
    const { controllers, wake, reviewSoon } = this.#context;
    wake(controllers.Host.values());
    for (const controller of besideHosts(controllers)) reviewSoon(controller);
  }

  #pass(): void {
    if (this.#pauses > 0) return;
    const others = besideHosts(this.#context.controllers);
    if (this.#reconnect) {
      this.#reconnect = false;
      for (const controller of others) controller.reconnect();
    }
    if (this.#awaitsFirstListings()) return;
    let budget = hostsAtATime;
    for (const host of this.#awake) {
      if (budget-- === 0) break;
      this.#awake.delete(host);
      host.review();
    }
    // Pools, clusters and guards look at the hosts as a whole, so they wait until all have been decided.
    for (const part of [...this.#toReview]) {
      if (this.#awake.size > 0) break;
      this.#toReview.delete(part);
      if (!part.closed) part.review();
    }
    for (const part of [this.#context.strays, ...others]) part.pump();
    if (this.#awake.size > 0 || this.#toReview.size > 0) this.#context.wake([]);
  }

  #awaitsFirstListings(): boolean {
    const { clock, controllers } = this.#context;
    const now = clock.now();
    this.#decidesFrom ??= now + firstListingsMs;
    if (now >= this.#decidesFrom) return false;
    const awaits = [...controllers.HostProvider.values()].some(({ link }) => link?.awaitsFirstListing);
    if (awaits) this.#alarm.noLaterThan(this.#decidesFrom);
    else this.#decidesFrom = now;
    return awaits;
  }

  #secretChanged(name: string): void {
    const { controllers, catalog, wake } = this.#context;
    this.#reconnect ||= besideHosts(controllers).some((controller) => controller.usesSecret(name));
    const users = [...catalog.bySecret.get(name)];
    wake([...users, ...users.flatMap((host) => catalog.file(host))]);
  }
}
