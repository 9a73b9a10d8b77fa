import {
  type DecidedHost,
  type Grants,
  type HostPool,
  type HostPoolStatus,
  hasFinalizer,
  isRemoved,
  type PoolAction,
  type PoolInput,
  type PoolPlan,
  planPool,
  providerLease,
  requestEvent,
  requestPrefix,
  type Summary,
  sameData,
  second,
  systemOf,
  type Written,
} from "@hostwright/core";
import { connecting } from "../accounts/sight.ts";
import { TypeSize } from "../accounts/type-size.ts";
import { Alarm } from "../alarm.ts";
import { type Context, emit, objectControllers } from "../context.ts";
import { WorkQueue } from "../work-queue.ts";
import { reviewAddressPools } from "./address-pool.ts";
import { Controller, specChanged } from "./controller.ts";
import type { HostController } from "./host.ts";

export function reviewPoolsOf({ controllers, reviewSoon }: Context, provider: string): void {
  for (const pool of controllers.HostPool.values()) if (pool.providerName === provider) reviewSoon(pool);
}

function decidedHost({ controllers }: Context, { current, decided, record }: HostController): DecidedHost {
  const node = systemOf(record.state)?.node;
  const seen = node && controllers.HostCluster.get(node.cluster)?.observe(node.name, undefined);
  const scaleDown = seen?.kind === "present" ? seen.node.scaleDown : undefined;
  const cordoned = seen?.kind === "present" && seen.node.ready && seen.node.cordonedByUs;
  return { host: current, availability: decided.availability, needsTurn: decided.needsTurn, cordoned, scaleDown };
}

/** A HostPool at work: it asks the planner, and carries the plan out in the store. */
export class PoolController extends Controller<HostPool> {
  readonly #alarm = new Alarm(this.context.clock, () => this.context.reviewSoon(this));
  readonly #typeSize = new TypeSize(this.context.clock, () => this.context.reviewSoon(this));
  /** The members that may go down. A new manager, or a new spec, gives none until it has planned. */
  #turns: ReadonlyMap<string, Grants["poolTurn"]> = new Map();
  /** Whether it will act again by itself, later. */
  #scheduled = false;
  #notBefore = 0;
  /** The request that is in the history already. */
  #forgetting: string | undefined;
  #state: "idle" | "due" | "acting" = "idle";

  get providerName(): string {
    return this.stored.spec.template.spec.provider;
  }

  override get busy(): boolean {
    return this.#state !== "idle" || this.#typeSize.pending || super.busy;
  }

  get progress(): Controller["progress"] {
    return this.#scheduled ? "working" : this.summary?.severity === "ready" ? "converged" : "blocked";
  }

  mayAct(): boolean {
    const { leases, catalog, removal } = this.context;
    const lettingGo = isRemoved(this.stored) && removal() === "retain";
    return leases.holds(providerLease(this.providerName)) || !catalog.hostProviders.has(this.providerName) || lettingGo;
  }

  hasTurn(name: string): Grants["poolTurn"] {
    return this.#turns.get(name) ?? false;
  }

  changed(was: HostPool | undefined): void {
    const respecified =
      specChanged(was, this.stored) || !sameData(was?.metadata.annotations, this.stored.metadata.annotations);
    if (respecified) this.#turns = new Map();
    this.#refile(
      was,
      respecified,
      respecified || hasFinalizer(this.stored) !== (was !== undefined && hasFinalizer(was)),
    );
  }

  gone(): void {
    this.#refile(this.stored, true, true);
  }

  #refile(was: HostPool | undefined, concernsMembers: boolean, concernsOwners: boolean): void {
    const { catalog, controllers, reviewSoon, wake } = this.context;
    const before = concernsMembers && was ? catalog.membersOf(was) : [];
    catalog.filePools([...controllers.HostPool.values()].map(({ stored }) => stored));
    reviewPoolsOf(this.context, this.providerName);
    const { provider, node } = this.stored.spec.template.spec;
    if (concernsOwners) {
      reviewSoon(controllers.HostProvider.get(provider));
      reviewSoon(controllers.HostCluster.get(node?.cluster ?? ""));
    }
    if (!concernsMembers) return;
    for (const object of objectControllers(this.context)) reviewSoon(object);
    reviewAddressPools(this.context);
    // A host whose pool is missing may belong to this one, if it reverts a rename.
    const members = [...before, ...catalog.membersOf(this.stored), ...catalog.poolless()];
    for (const member of members) catalog.refile(member);
    wake(members);
  }

  override async close(): Promise<void> {
    this.#alarm.set();
    this.#typeSize.forget();
    this.#state = "idle";
    await super.close();
  }

  review(): void {
    const { clock, wake, controllers } = this.context;
    if (this.#state === "acting" || this.closed) return;
    this.#state = "idle";
    if (!this.mayAct()) {
      this.#turns = new Map();
      this.#typeSize.forget();
      return;
    }
    const now = clock.now();
    if (now < this.#notBefore) {
      this.#state = "due";
      this.#alarm.set(this.#notBefore);
      return;
    }
    const forgetting = this.stored.metadata.annotations?.[`${requestPrefix}forget`];
    if (forgetting !== undefined && forgetting !== this.#forgetting && isRemoved(this.stored)) {
      this.#forgetting = forgetting;
      emit(this.context, this.stored, requestEvent("forget", forgetting, undefined));
    }
    const input = this.#input(now);
    const plan = planPool(input);
    const { actions, summary, status, turns, until, wakeAt } = plan;
    // A plan looks at every member, so a large pool is planned less often.
    this.#notBefore = now + Math.floor((input.members.length + input.unclaimed.length) / 10);
    this.#alarm.set(Math.min(until ?? Infinity, wakeAt ?? Infinity));
    this.#scheduled = until !== undefined;
    const granted = [...turns.keys()].filter(
      (name) => this.#turns.get(name) !== true && this.#turns.get(name) !== turns.get(name),
    );
    this.#turns = turns;
    if (granted.length > 0) wake(granted.flatMap((name) => controllers.Host.get(name) ?? []));
    if (summary.severity === "stalled" && this.summary?.reason !== summary.reason) {
      emit(this.context, this.stored, { type: "Warning", reason: summary.reason, message: summary.message });
    }
    this.summarize(summary);
    this.keepFinalizer(plan.needsFinalizer, true);
    if (actions.length > 0) void this.#carryOut(plan);
    else this.#publish(status, summary);
  }

  #publish(status: HostPoolStatus, summary: Summary): void {
    const showAt = this.showsAt(summary);
    if (showAt !== undefined) this.#alarm.noLaterThan(showAt);
    else if (summary.reason !== "Reconciling") this.report(status, summary.severity === "working" ? second / 2 : 0);
  }

  #input(now: number): PoolInput {
    const { catalog, controllers, removal, store } = this.context;
    const pool = this.current;
    const provider = controllers.HostProvider.get(this.providerName);
    const hosts = provider?.link?.provider.kind === "physical" ? [...catalog.byProvider.get(this.providerName)] : [];
    const cluster = controllers.HostCluster.get(pool.spec.template.spec.node?.cluster ?? "");
    return {
      pool,
      fleet: catalog,
      members: catalog.membersOf(pool).map((host) => decidedHost(this.context, host)),
      unclaimed: hosts
        .filter(({ stored, filed }) => stored.spec.state === "Available" && !filed?.pool)
        .map((host) => decidedHost(this.context, host)),
      turns: new Set(this.#turns.keys()),
      account: provider?.sight ?? connecting,
      groups: pool.spec.spread?.hosts ? (provider?.objects.sightOf("HostPlacementGroup") ?? connecting) : undefined,
      soldOut: provider?.stock.soldOut ?? new Map(),
      typeSize: this.#typeSize.of(pool, provider?.sight.kind === "known" ? provider.link : undefined),
      isNameTaken: (name) => catalog.hosts.has(name) || catalog.successorOf(name) !== undefined,
      clusterUnwell: pool.spec.repair !== undefined && (cluster?.unwell ?? false),
      controlPlane: cluster?.controlPlane?.view,
      removal: removal(),
      atomicApply: store.atomicApply,
      now,
      clockStep: this.context.clock.step,
    };
  }

  async #carryOut({ actions, status, summary }: PoolPlan): Promise<void> {
    const { clock, controllers, reviewSoon } = this.context;
    const { epoch } = this;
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
      const taken = action.kind !== "order" || controllers.Host.get(action.host.metadata.name)?.takeOrder(action.order);
      if (taken) queue.add(action);
      else trouble = { kind: "stale" };
    }
    queue.pump();
    await queue.drain();
    if (this.closed) return;
    // The size goes down only for orders that are stored, so that a loss is never left uncounted.
    const done = trouble ? { ...status, size: this.status?.size } : status;
    // Any manager may have stored an autoscaler's request meanwhile, of which this plan knows nothing.
    const { autoscaling, size } = this.stored.status ?? {};
    const overtaken = epoch !== this.epoch && status.autoscaling;
    this.#publish(overtaken ? { ...done, autoscaling, size } : done, summary);
    if (trouble?.kind === "failed") {
      emit(this.context, this.stored, {
        type: "Warning",
        reason: "StoreRefused",
        message: trouble.message,
        minor: true,
      });
    }
    const restMs = { saved: 5, stale: 100, failed: 2 * second }[trouble?.kind ?? "saved"];
    this.#notBefore = Math.max(this.#notBefore, clock.now() + restMs);
    this.#state = "due";
    reviewSoon(this);
  }

  /** A request stays on the pool until every member's record of it is stored. */
  async #clearRequest({ annotation, event }: PoolAction & { kind: "clearRequest" }): Promise<Written> {
    const { store, catalog } = this.context;
    const value = this.stored.metadata.annotations?.[annotation];
    if (event) emit(this.context, this.stored, event);
    const unsaved = catalog.membersOf(this.stored).filter(({ unsaved }) => unsaved);
    const saved = await Promise.all(unsaved.map((member) => member.save()));
    if (saved.includes(false) || this.stored.metadata.annotations?.[annotation] !== value) return { kind: "stale" };
    return store.annotate(this.stored, { [annotation]: null });
  }

  async #write(action: PoolAction): Promise<Written> {
    const { store, catalog, controllers } = this.context;
    if (!this.mayAct()) return { kind: "stale" };
    if (action.kind === "clearRequest") return this.#clearRequest(action);
    if (action.kind === "event") {
      emit(this.context, this.stored, action.event);
      return { kind: "saved" };
    }
    if (action.kind === "group") return store.putMember(action.group);
    if (action.kind === "remove") return store.remove(action.host);
    const { name } = action.host.metadata;
    if (action.kind === "order") return { kind: (await controllers.Host.get(name)?.save()) ? "saved" : "stale" };
    // The member's status may have been written since the plan was made.
    const resourceVersion = action.why === "update" ? catalog.hosts.get(name)?.metadata.resourceVersion : undefined;
    return store.putMember({ ...action.host, metadata: { ...action.host.metadata, resourceVersion } });
  }
}
