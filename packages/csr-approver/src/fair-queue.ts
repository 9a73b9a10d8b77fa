import { setImmediate as nextTurn } from "node:timers/promises";

/** Works on one item of a lane at a time, and the lanes take turns, so a long lane holds up no other. */
export class FairQueue<T> {
  readonly #work: (item: T) => Promise<void>;
  readonly #concurrency: number;
  readonly #lanes = new Map<string, Set<T>>();
  /** Lanes that wait for their turn, in order. */
  readonly #ready = new Set<string>();
  readonly #running = new Set<Promise<void>>();

  /** `work` must not reject. */
  constructor(concurrency: number, work: (item: T) => Promise<void>) {
    this.#concurrency = concurrency;
    this.#work = work;
  }

  /** An item that is already waiting keeps its place. */
  add(lane: string, item: T): void {
    if (this.#lanes.get(lane)?.add(item)) return;
    this.#lanes.set(lane, new Set([item]));
    this.#ready.add(lane);
    this.#fill();
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #fill(): void {
    for (const lane of this.#ready) {
      if (this.#running.size >= this.#concurrency) return;
      this.#ready.delete(lane);
      const turn = this.#takeTurn(lane).then(() => {
        this.#running.delete(turn);
        this.#fill();
      });
      this.#running.add(turn);
    }
  }

  async #takeTurn(lane: string): Promise<void> {
    // Work that needs no I/O would otherwise keep new items from arriving.
    await nextTurn();
    const items = this.#lanes.get(lane) ?? new Set();
    const [item] = items;
    if (item !== undefined) {
      items.delete(item);
      await this.#work(item);
    }
    if (items.size > 0) this.#ready.add(lane);
    else this.#lanes.delete(lane);
  }
}
