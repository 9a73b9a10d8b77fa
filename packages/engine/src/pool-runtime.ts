import {
  amend,
  type HostPool,
  type HostPoolStatus,
  type Outlook,
  type PoolAction,
  type PoolCase,
  planPool,
  providerLease,
  second,
  type Written,
} from "@hostwright/core";
import { Alarm } from "./alarm.ts";
import type { ClusterRuntime } from "./cluster-runtime.ts";
import { type Context, emit, reportState } from "./context.ts";
import type { ProviderRuntime } from "./provider-runtime.ts";
import { connecting } from "./provider-sight.ts";
import { Tracked, unseenGraceMs } from "./tracked.ts";
import { WorkQueue } from "./work-queue.ts";

interface Neighbours {
  readonly providers: ReadonlyMap<string, ProviderRuntime>;
  readonly clusters: ReadonlyMap<string, ClusterRuntime>;
}

function mayAct({ leases, catalog, removal }: Context, { spec, metadata }: HostPool): boolean {
  const { provider } = spec.template.spec;
  const lettingGo = metadata.deletionTimestamp !== undefined && removal() === "retain";
  return leases.holds(providerLease(provider)) || !catalog.hostProviders.has(provider) || lettingGo;
}

/** A HostPool at work: it asks the planner, and carries the plan out in the store. */
export class PoolRuntime extends Tracked<HostPool> {
  outlook: Outlook | undefined;
  /** Whether it will act again by itself, later. */
  scheduled = false;
  readonly #context: Context;
  readonly #neighbours: Neighbours;
  readonly #alarm: Alarm;
  #notBefore = 0;
  #unseenSince: number | undefined;
  #state: "idle" | "due" | "acting" = "idle";

  constructor(stored: HostPool, context: Context, neighbours: Neighbours) {
    super(stored, context.writer, () => mayAct(context, this.stored));
    this.#context = context;
    this.#neighbours = neighbours;
    this.#alarm = new Alarm(context.clock, () => context.reviewSoon(this));
  }

  get providerName(): string {
    return this.stored.spec.template.spec.provider;
  }

  get busy(): boolean {
    return this.#state !== "idle";
  }

  stop(): void {
    this.#alarm.set();
    this.#notBefore = Infinity;
    this.#state = "idle";
  }

  review(): void {
    const { clock } = this.#context;
    if (this.#state === "acting" || this.#notBefore === Infinity) return;
    this.#state = "idle";
    if (!mayAct(this.#context, this.stored)) return;
    const now = clock.now();
    if (now < this.#notBefore) {
      this.#state = "due";
      this.#alarm.set(this.#notBefore);
      return;
    }
    const poolCase = this.#case(now);
    const { actions, outlook, status, until } = planPool(poolCase);
    // A plan looks at every member, so a large pool is planned less often.
    this.#notBefore = now + Math.floor((poolCase.members.length + poolCase.unclaimed.length) / 10);
    this.#alarm.set(until);
    this.scheduled = until !== undefined;
    reportState(this.#context, this.stored, this.outlook, outlook);
    if (outlook.tone === "stalled" && this.outlook?.reason !== outlook.reason)
      emit(this.#context, this.stored, { ...outlook, type: "Warning" });
    this.outlook = outlook;
    this.#publish(status, outlook, now);
    if (actions.length > 0) void this.#carryOut(actions);
  }

  /** An account that cannot be seen for a moment, as at each start, leaves no trace in the status. */
  #publish(status: HostPoolStatus, outlook: Outlook, now: number): void {
    const current = this.stored.status?.observedGeneration === status.observedGeneration;
    this.#unseenSince = outlook.tone === "unknown" && current ? (this.#unseenSince ?? now) : undefined;
    const showAt = this.#unseenSince === undefined ? now : this.#unseenSince + unseenGraceMs;
    if (now < showAt) this.#alarm.noLaterThan(showAt);
    else if (outlook.reason !== "Reconciling") this.report(status, outlook.tone === "working" ? second / 2 : 0);
  }

  #case(now: number): PoolCase {
    const { catalog, removal } = this.#context;
    const pool = this.current;
    const provider = this.#neighbours.providers.get(this.providerName);
    const physical = provider?.link?.provider.kind === "physical";
    const hosts = physical ? [...catalog.byProvider.get(this.providerName)] : [];
    const cluster = this.#neighbours.clusters.get(pool.spec.template.spec.node?.cluster ?? "");
    return {
      pool,
      fleet: catalog,
      members: catalog.membersOf(pool).map(({ current }) => current),
      unclaimed: hosts
        .filter(({ stored, filedPool }) => stored.spec.state === "Available" && !filedPool)
        .map(({ current }) => current),
      account: provider?.sight ?? connecting,
      isNameTaken: (name) => catalog.hosts.has(name) || catalog.successorOf(name) !== undefined,
      clusterUnwell: pool.spec.repair !== undefined && (cluster?.unwell ?? false),
      removal: removal(),
      trickles: !this.#context.store.atomicApply,
      now,
    };
  }

  async #carryOut(actions: readonly PoolAction[]): Promise<void> {
    this.#state = "acting";
    let trouble: Written | undefined;
    const queue = new WorkQueue<PoolAction>({
      workers: 32,
      work: async (action) => {
        const written = await this.#write(action);
        if (written.kind !== "saved") trouble = written;
      },
    });
    // Orders take effect before anything else is decided, so that two pools never pick one host.
    for (const action of actions) {
      if (action.kind === "order") this.#order(action);
      else queue.add(action);
    }
    queue.pump();
    await queue.drain();
    if (this.#notBefore === Infinity) return;
    if (trouble?.kind === "failed")
      emit(this.#context, this.stored, {
        type: "Warning",
        reason: "StoreRefused",
        message: trouble.message,
        minor: true,
      });
    const restMs = { saved: 5, stale: 100, failed: 2 * second }[trouble?.kind ?? "saved"];
    this.#notBefore = Math.max(this.#notBefore, this.#context.clock.now() + restMs);
    this.#state = "due";
    this.#context.reviewSoon(this);
  }

  #order({ host, patch }: Extract<PoolAction, { kind: "order" }>): void {
    const { catalog, wake } = this.#context;
    const entry = catalog.entries.get(host.metadata.name);
    if (!entry) return;
    entry.report({ observedGeneration: -1, ...entry.status, record: amend(entry.record, patch) }, 0);
    catalog.refile(entry);
    wake([entry]);
  }

  async #write(action: PoolAction): Promise<Written> {
    const { store, catalog } = this.#context;
    if (action.kind === "order" || !mayAct(this.#context, this.stored)) return { kind: "stale" };
    if (action.kind === "finalizer") return store.setFinalizer(this.stored, action.present);
    if (action.kind === "clearRequest") return store.annotate(this.stored, { [action.annotation]: null });
    if (action.kind === "remove") return store.remove(action.host);
    // The member's status may have been written since the plan was made.
    const resourceVersion =
      action.why === "update" ? catalog.hosts.get(action.host.metadata.name)?.metadata.resourceVersion : undefined;
    return store.putMember({ ...action.host, metadata: { ...action.host.metadata, resourceVersion } });
  }
}
