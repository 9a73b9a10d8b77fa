/** Lets a fixed number of callers in at a time, first come first served. */
export class Slots {
  #free: number;
  readonly #waiting = new Set<(admitted: boolean) => void>();

  constructor(count: number) {
    this.#free = count;
  }

  /** False if the caller was turned away. Otherwise it must call `release`. */
  take(): boolean | Promise<boolean> {
    if (this.#free === 0) return new Promise((resolve) => this.#waiting.add(resolve));
    this.#free--;
    return true;
  }

  release(): void {
    const [next] = this.#waiting;
    if (!next) {
      this.#free++;
      return;
    }
    this.#waiting.delete(next);
    next(true);
  }

  turnAway(): void {
    for (const waiter of this.#waiting) waiter(false);
    this.#waiting.clear();
  }
}
