/** What a simulator has yet to do, in place of timers: each request first runs whatever has fallen due. */
export class Agenda {
  /** Earliest first. */
  readonly #events: { readonly at: number; readonly happen: () => void }[] = [];

  add(at: number, happen: () => void): void {
    this.#events.splice(this.#events.findLastIndex((event) => event.at <= at) + 1, 0, { at, happen });
  }

  runUntil(now: number): void {
    while ((this.#events[0]?.at ?? Infinity) <= now) this.#events.shift()?.happen();
  }
}
