import type { HostController } from "../controllers/host.ts";

/** A provider's `maxInFlight`, first come first served. */
export class Slots {
  limit = Infinity;
  readonly #taken = new Set<HostController>();
  readonly #waiting = new Set<HostController>();
  /** Woken for a slot and not yet decided, so that nobody else takes it meanwhile. */
  readonly #promised = new Set<HostController>();

  get inFlight(): number {
    return this.#taken.size;
  }

  isFreeFor(entry: HostController): boolean {
    return this.#taken.has(entry) || this.#promised.has(entry) || this.#taken.size + this.#promised.size < this.limit;
  }

  /** For work that an earlier manager began. */
  occupy(entry: HostController): void {
    this.#taken.add(entry);
  }

  /** Follows a decision. Returns the hosts whose turn has come. */
  track(entry: HostController): HostController[] {
    const { summary, decided, closed: removed } = entry;
    this.#promised.delete(entry);
    if (summary?.inFlight && !removed) this.#taken.add(entry);
    else if (removed || !summary?.unseen) this.#taken.delete(entry);
    if (decided.needsSlot && !removed) this.#waiting.add(entry);
    else this.#waiting.delete(entry);

    const next: HostController[] = [];
    for (const waiter of this.#waiting) {
      if (this.#taken.size + this.#promised.size >= this.limit) break;
      this.#waiting.delete(waiter);
      this.#promised.add(waiter);
      next.push(waiter);
    }
    return next;
  }

  clear(): void {
    for (const set of [this.#taken, this.#waiting, this.#promised]) set.clear();
  }
}
