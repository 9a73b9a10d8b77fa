import {
  consentOf,
  firmBinding,
  firstRevisionUntil,
  type GuardCounts,
  type GuardRecord,
  type HoldReason,
  type HostProvider,
  hasServed,
  isAssured,
  isOurs,
  judgeBudget,
  type PermitRequest,
  sameData,
  second,
  wallNow,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { Alarm } from "../alarm.ts";
import { type Context, emit, type Reviewed } from "../context.ts";
import type { HostController } from "../controllers/host.ts";
import type { ListingIndex } from "./listing-index.ts";

interface Owner extends Reviewed {
  readonly stored: HostProvider;
  readonly epoch: number;
  /** Says whether the counts were stored. */
  saveGuard(guard: GuardRecord): Promise<boolean>;
}

/** Objects applied one at a time get this long to arrive, so that they are judged together. */
const gatherMs = second;
/** Other work that may bring more requests is waited for this long at most. */
const patienceMs = 10 * second;

function storedAt({ stored }: HostController): number {
  return Date.parse(stored.metadata.creationTimestamp ?? "");
}

function heldFor(hosts: readonly HostController[], reason: HoldReason): number {
  return hosts.filter(({ record }) => consentOf(record.state)?.hold?.reason === reason).length;
}

/** Collects one provider's requests to destroy and to create, has them judged together, and stores the counts first. */
export class Permits {
  readonly #context: Context;
  readonly #owner: Owner;
  readonly #alarm: Alarm;
  readonly #asking = new Map<HostController, PermitRequest>();
  #firstAt = 0;
  #lastAt = 0;
  #atStore = false;
  #refused = false;
  /** The counts of an earlier HostProvider of this name, once they have been read. */
  #inherited: GuardCounts | undefined;

  constructor(context: Context, owner: Owner) {
    this.#context = context;
    this.#owner = owner;
    this.#alarm = new Alarm(context.clock, () => context.reviewSoon(owner));
  }

  get busy(): boolean {
    return this.#atStore || this.#asking.size > 0;
  }

  track(host: HostController): void {
    const request = host.closed ? undefined : host.decided.needsPermit;
    if (!request) {
      this.#asking.delete(host);
      return;
    }
    if (!this.#asking.has(host)) {
      this.#lastAt = this.#context.clock.now();
      if (this.#asking.size === 0) this.#firstAt = this.#lastAt;
      this.#context.reviewSoon(this.#owner);
    }
    this.#asking.set(host, request);
  }

  stop(): void {
    this.#asking.clear();
    this.#inherited = undefined;
    this.#alarm.set();
  }

  /** @param settled Whether finalizers and requests have all been dealt with. */
  judge(index: ListingIndex, settled: boolean): void {
    if (this.#asking.size === 0 || this.#atStore) return;
    const { clock, store, catalog } = this.#context;
    const now = clock.now();
    const { spec, status, metadata } = this.#owner.stored;
    const guard: GuardRecord | undefined = status?.guard ?? this.#inherited;
    if (!guard) {
      void this.#inherit(metadata.name);
      return;
    }
    const hosts = [...catalog.byProvider.get(metadata.name)];
    // A server that a listing lacks may be about to be found vanished.
    const unread = hosts.filter(({ summary }) => summary?.reason === "Unlisted" && summary.unseen).length;
    const marked = Math.max(
      [...index.items.values()].filter(({ item }) => isOurs(item.mark, spec.fleet)).length,
      hosts.filter(({ record }) => hasServed(record.state)).length,
    );
    if (!store.isCurrent() || this.#expectsMore(unread > 0 || !settled, marked, now)) {
      this.#alarm.set(now + 100);
      return;
    }

    const asking = [...this.#asking];
    const growing = asking.filter(([, { budget }]) => budget === "create").map(([host]) => host);
    const hasServers = marked > 0 || hosts.some(({ record }) => firmBinding(record.state) !== undefined);
    const first = {
      until: guard.firstRevisionUntil,
      hasServers,
      storedAt: growing.map(storedAt),
      now: wallNow(clock),
    };
    const until = growing.length > 0 ? firstRevisionUntil({ ...first, atomicApply: store.atomicApply }) : first.until;
    const free = new Set(growing.filter((host) => storedAt(host) <= (until ?? -Infinity)));
    const requestsTo = (budget: PermitRequest["budget"]): PermitRequest[] =>
      asking.filter(([host, request]) => request.budget === budget && !free.has(host)).map(([, request]) => request);
    const unused = hosts.flatMap(({ record: { state }, decided }) =>
      state.kind === "Disrupting" && !decided.needsPermit ? (consentOf(state)?.permittedAt ?? []) : [],
    );
    const verdicts = {
      destroy: judgeBudget({
        ...{ budget: "destroy", spent: guard.spent, limit: spec.maxDestroy, requests: requestsTo("destroy") },
        ...{ held: unread + heldFor(hosts, "MassChange"), unused, marked, now },
      }),
      create: judgeBudget({
        ...{ budget: "create", spent: guard.created, limit: spec.maxCreate, requests: requestsTo("create") },
        ...{ held: heldFor(hosts, "MassCreate"), unused: [], marked, now },
      }),
    };
    const counts = { spent: verdicts.destroy.spent, created: verdicts.create.spent, firstRevisionUntil: until };
    this.#answer(
      counts,
      asking,
      now,
      (host, request) => free.has(host) || isAssured(request) || verdicts[request.budget].granted,
    );
  }

  async #inherit(provider: string): Promise<void> {
    const { store, clock } = this.#context;
    this.#atStore = true;
    this.#inherited = await this.#reach(store.readCounts(provider).then((counts) => counts ?? {}));
    this.#atStore = false;
    if (!this.#owner.closed) this.#alarm.set(clock.now() + (this.#inherited ? 0 : second));
  }

  /** The status goes with the HostProvider, and putting that back must not start the hour anew. So a copy is stored first. */
  async #save(counts: GuardRecord): Promise<boolean> {
    const { epoch, stored } = this.#owner;
    if (sameData(counts, stored.status?.guard)) return true;
    const { spent = [], created = [] } = counts;
    if (spent.length + created.length > 0) {
      const copying = this.#context.store.saveCounts(stored.metadata.name, { spent, created });
      if (!(await this.#reach(copying.then(() => true))) || epoch !== this.#owner.epoch) return false;
    }
    return this.#owner.saveGuard(counts);
  }

  /** Every permit waits for the copy of the counts, so a person is told when it first cannot be read or stored. */
  async #reach<T>(request: Promise<T>): Promise<T | undefined> {
    try {
      const result = await request;
      this.#refused = false;
      return result;
    } catch (error) {
      const message = `Servers wait to be made or destroyed until the guard's counts can be reached: ${messageOf(error)}`;
      if (!this.#refused) emit(this.#context, this.#owner.stored, { type: "Warning", reason: "StoreRefused", message });
      this.#refused = true;
      return undefined;
    }
  }

  #expectsMore(unsettled: boolean, marked: number, now: number): boolean {
    const { store, controllers, isDue } = this.#context;
    const fresh = [...this.#asking.values()].filter((request) => !isAssured(request));
    if (fresh.length === 0 || now >= this.#firstAt + patienceMs) return false;
    if ([...controllers.HostPool.values()].some((pool) => pool.busy || isDue(pool))) return true;
    if (!fresh.some(({ budget }) => budget === "destroy")) return false;
    const limitMatters = (this.#owner.stored.spec.maxDestroy ?? 0) < marked;
    return unsettled || (!store.atomicApply && limitMatters && now < this.#lastAt + gatherMs);
  }

  #answer(
    counts: GuardRecord,
    asking: readonly (readonly [HostController, PermitRequest])[],
    at: number,
    grants: (host: HostController, request: PermitRequest) => boolean,
  ): void {
    this.#atStore = true;
    void this.#save(counts).then((saved) => {
      this.#atStore = false;
      this.#alarm.set(at + (saved ? 0 : second));
      if (!saved) return;
      for (const [host, request] of asking) {
        if (this.#asking.delete(host)) host.permit = { key: request.key, granted: grants(host, request), at };
      }
      this.#context.wake(asking.map(([host]) => host));
    });
  }
}
