import { type GuardRecord, type HostProvider, isOurs, judgeDestruction, second } from "@hostwright/core";
import { Alarm } from "./alarm.ts";
import type { Context, Reviewed } from "./context.ts";
import type { HostEntry } from "./host-entry.ts";
import type { ServerIndex } from "./server-index.ts";

interface Owner extends Reviewed {
  readonly stored: HostProvider;
  /** Says whether the count was stored. */
  saveGuard(guard: GuardRecord): Promise<boolean>;
}

/** Objects applied one at a time get this long to arrive, so that they are judged together. */
const gatherMs = second;
/** Other work that may bring more destructions is waited for this long at most. */
const patienceMs = 10 * second;

/** Collects one provider's requests to destroy, has them judged together, and stores the count before any begins. */
export class GuardDesk {
  readonly #context: Context;
  readonly #owner: Owner;
  readonly #alarm: Alarm;
  readonly #asking = new Set<HostEntry>();
  #firstAt = 0;
  #lastAt = 0;
  #saving = false;

  constructor(context: Context, owner: Owner) {
    this.#context = context;
    this.#owner = owner;
    this.#alarm = new Alarm(context.clock, () => context.reviewSoon(owner));
  }

  get busy(): boolean {
    return this.#saving || this.#asking.size > 0;
  }

  track(entry: HostEntry): void {
    if (entry.needs !== "permit" || entry.removed) this.#asking.delete(entry);
    else if (!this.#asking.has(entry)) {
      this.#lastAt = this.#context.clock.now();
      if (this.#asking.size === 0) this.#firstAt = this.#lastAt;
      this.#asking.add(entry);
      this.#context.reviewSoon(this.#owner);
    }
  }

  stop(): void {
    this.#asking.clear();
    this.#alarm.set();
  }

  /** @param errandsIdle Whether finalizers and requests have all been dealt with. */
  judge(index: ServerIndex, errandsIdle: boolean): void {
    if (this.#asking.size === 0 || this.#saving) return;
    const { clock, store, catalog } = this.#context;
    const now = clock.now();
    const { spec, status, metadata } = this.#owner.stored;
    const hosts = [...catalog.byProvider.get(metadata.name)];
    const unread = hosts.filter(({ standing }) => standing?.reason === "Unlisted" && standing.unseen).length;
    const marked = Math.max(
      [...index.servers.values()].filter(({ server }) => isOurs(server.mark, spec.fleet)).length,
      hosts.filter(({ record }) => record.ran).length,
    );
    const more = unread > 0 || !errandsIdle || this.#context.poolsBusy();
    const gathering = !store.atomicApply && now < this.#lastAt + gatherMs && (spec.maxDestroy ?? 0) < marked;
    if (!store.isCurrent() || ((more || gathering) && now < this.#firstAt + patienceMs)) {
      this.#alarm.set(now + 100);
      return;
    }

    const asking = [...this.#asking];
    const approved = asking.filter(({ record }) => record.approved).length;
    const held = unread + hosts.filter(({ record }) => record.hold?.reason === "MassChange").length;
    const counts = { marked, asking: asking.length - approved, approved, held };
    const { answer, record } = judgeDestruction({ ...counts, record: status?.guard, maxDestroy: spec.maxDestroy, now });
    this.#saving = true;
    void this.#owner.saveGuard(record).then((saved) => {
      this.#saving = false;
      this.#alarm.set(now + (saved ? 0 : second));
      if (!saved) return;
      for (const entry of asking) {
        if (this.#asking.delete(entry)) entry.permit = entry.record.approved ? "granted" : answer;
      }
      this.#context.wake(asking);
    });
  }
}
