import {
  type Clock,
  conditionOf,
  type HistoryItem,
  inventoryLease,
  keyOf,
  type Leases,
  minute,
  momentOf,
  type Resource,
  type Store,
  second,
  selectHistory,
  waitStart,
  wallNow,
  wallTime,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import {
  latenessMs,
  type News,
  type Notice,
  type Notified,
  nextDestruction,
  nextTrouble,
  troublesOf,
  undecidedOf,
  untold,
  withLeavers,
} from "./notices.ts";

export interface NotifierPorts {
  readonly store: Store;
  readonly leases: Leases;
  readonly clock: Clock;
  /** Gives why the notice was not delivered, if it was not. */
  send(notice: Notice): Promise<string | undefined>;
  /** Hears of each attempt. */
  attempted(problem: string | undefined): void;
}

/** The statuses of one cause are stored one by one, so a notice waits until they have been quiet this long. */
const quietMs = 5 * second;
const longestGatherMs = minute;
/** Destructions wait for the work that they are a part of, such as a roll, but no longer than this. */
const longestWorkMs = 15 * minute;
const longestRetryMs = 5 * minute;

/** Tells people what needs them. It follows the store apart from the engine, and only under the inventory's lease. */
export class Notifier {
  readonly #ports: NotifierPorts;
  readonly #resources = new Map<string, Resource>();
  readonly #stops: (() => void)[] = [];
  #cancel: (() => void) | undefined;
  #dirtySince: number | undefined;
  #notBefore = 0;
  #failures = 0;
  #round: Promise<void> = Promise.resolve();
  #startedAt = 0;
  /** Until it has seen the store, every trouble would seem to have ended. */
  #following = false;
  /** The history before this time has nothing left to tell, so it is not read again. */
  #readFrom = 0;
  #stopped = false;

  constructor(ports: NotifierPorts) {
    this.#ports = ports;
  }

  async start(): Promise<void> {
    const { store, leases, clock } = this.#ports;
    this.#startedAt = wallNow(clock);
    this.#stops.push(
      leases.subscribe(() => this.wake()),
      await store.subscribe(({ kind, resource }) => {
        if (kind === "put") this.#resources.set(keyOf(resource), resource);
        else this.#resources.delete(keyOf(resource));
        this.wake();
      }),
    );
    this.#following = true;
    this.wake();
  }

  /** Something may have changed that people should hear of. */
  wake(): void {
    const now = this.#ports.clock.now();
    this.#dirtySince ??= now;
    this.#at(Math.min(now + quietMs, this.#dirtySince + longestGatherMs));
  }

  /** @param tell Whether to make one last attempt at all that is untold, as at the end of `sync`. */
  async stop(tell: boolean): Promise<void> {
    this.#stopped = true;
    this.#cancel?.();
    for (const stop of this.#stops) stop();
    await this.#round;
    if (tell && this.#following) await this.#tellAll();
  }

  #at(time: number): void {
    const { clock } = this.#ports;
    if (this.#stopped) return;
    this.#cancel?.();
    this.#cancel = clock.after(Math.max(time, this.#notBefore) - clock.now(), () => {
      this.#dirtySince = undefined;
      this.#round = this.#round.then(() => this.#tellAll());
    });
  }

  async #tellAll(): Promise<void> {
    const { leases, clock, attempted } = this.#ports;
    if (!leases.holds(inventoryLease)) return;
    const problem = await this.#deliver().catch(messageOf);
    if (problem === undefined) {
      this.#failures = 0;
      return;
    }
    attempted(problem);
    this.#notBefore = clock.now() + Math.min(quietMs * 2 ** this.#failures++, longestRetryMs);
    this.#at(0);
  }

  /** What was told is stored after each notice, so a crash repeats one at most. */
  async #deliver(): Promise<string | undefined> {
    const { store, leases, clock, send, attempted } = this.#ports;
    const [stored, source] = await Promise.all([store.readNotified(), store.readSource()]);
    let notified = (stored as Notified | undefined) ?? { troubles: {}, since: this.#startedAt, destroyed: [] };
    if (stored === undefined) await store.saveNotified(notified);
    const readAt = wallNow(clock);
    const items = await store.readHistory(Math.max(notified.since, this.#readFrom));
    const destroyed = selectHistory(items, { destroyed: true });
    if (untold(destroyed, notified).length === 0) this.#readFrom = readAt - latenessMs;
    for (;;) {
      const resources = [...this.#resources.values()];
      const troubles = troublesOf(resources, source);
      const before = notified;
      notified = withLeavers(before, troubles, undecidedOf(resources));
      if (notified !== before && leases.holds(inventoryLease)) await store.saveNotified(notified);
      const news = nextTrouble(troubles, notified) ?? this.#destruction(notified, resources, destroyed);
      if (!news || !leases.holds(inventoryLease)) return undefined;
      const problem = await send(news.notice);
      if (problem !== undefined) return problem;
      attempted(undefined);
      notified = news.notified;
      await store.saveNotified(notified);
    }
  }

  #destruction(notified: Notified, resources: readonly Resource[], all: readonly HistoryItem[]): News | undefined {
    const moment = momentOf(this.#ports.clock);
    const destroyed = all.filter(({ at }) => Date.parse(at) >= notified.since);
    const [oldest] = untold(destroyed, notified);
    if (!oldest) return undefined;
    const dueAt = waitStart(moment, Date.parse(oldest.at)) + longestWorkMs;
    const working = resources.some(({ status }) => conditionOf(status, "Reconciling"));
    if (this.#stopped || !working || moment.now >= dueAt) return nextDestruction(destroyed, notified, wallTime(moment));
    if (this.#dirtySince === undefined) this.#at(dueAt);
    return undefined;
  }
}
