/** What a simulator has yet to do, in place of timers: each request first runs whatever has fallen due. */
export class Agenda {
  /** Earliest first. */
  readonly #events: { readonly at: number; readonly happen: (at: number) => void }[] = [];

  add(at: number, happen: (at: number) => void): void {
    let [low, high] = [0, this.#events.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#events[middle]?.at ?? 0) <= at) low = middle + 1;
      else high = middle;
    }
    this.#events.splice(low, 0, { at, happen });
  }

  runUntil(now: number): void {
    for (let next = this.#events[0]; next && next.at <= now; next = this.#events[0]) {
      this.#events.shift();
      next.happen(next.at);
    }
  }
}
