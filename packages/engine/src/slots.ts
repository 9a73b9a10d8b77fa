import type { HostEntry } from "./host-entry.ts";

/** A provider's `maxInFlight`, first come first served. */
export class Slots {
  limit = Infinity;
  readonly #taken = new Set<HostEntry>();
  readonly #waiting = new Set<HostEntry>();
  /** Woken for a slot and not yet decided, so that nobody else takes it meanwhile. */
  readonly #promised = new Set<HostEntry>();

  get inFlight(): number {
    return this.#taken.size;
  }

  isFreeFor(entry: HostEntry): boolean {
    return this.#taken.has(entry) || this.#promised.has(entry) || this.#taken.size + this.#promised.size < this.limit;
  }

  /** For work that an earlier manager began. */
  occupy(entry: HostEntry): void {
    this.#taken.add(entry);
  }

  /** Follows a decision. Returns the hosts whose turn has come. */
  track(entry: HostEntry): HostEntry[] {
    const { standing, needs, removed } = entry;
    this.#promised.delete(entry);
    if (standing?.inFlight && !removed) this.#taken.add(entry);
    else if (removed || !standing?.unseen) this.#taken.delete(entry);
    if (needs === "slot" && !removed) this.#waiting.add(entry);
    else this.#waiting.delete(entry);

    const next: HostEntry[] = [];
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
