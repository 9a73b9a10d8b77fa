import type { Clock } from "@hostwright/core";

/** One timer that can be moved. */
export class Alarm {
  readonly #clock: Clock;
  readonly #ring: () => void;
  #at = Infinity;
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, ring: () => void) {
    this.#clock = clock;
    this.#ring = ring;
  }

  /** Undefined turns it off. */
  set(at: number | undefined = Infinity): void {
    if (at === this.#at) return;
    this.#cancel?.();
    this.#at = at;
    this.#cancel =
      at === Infinity
        ? undefined
        : this.#clock.after(at - this.#clock.now(), () => {
            this.#at = Infinity;
            this.#cancel = undefined;
            this.#ring();
          });
  }

  /** Moves it only if that makes it earlier. */
  noLaterThan(at: number): void {
    if (at < this.#at) this.set(at);
  }
}
