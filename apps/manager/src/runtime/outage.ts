import { type Clock, formatDuration, minute, second } from "@hostwright/core";

export interface OutageListener {
  began(cause: string): void;
  ended(lasted: string): void;
  /** For what has no reply to tell of its recovery. It is asked once nothing has failed for a while. */
  isWell?(): boolean;
}

/** Replies to a burst arrive in any order, so one that is good does not end an outage at once. */
const calmMs = 3 * second;
/** Trouble that returns within this time is taken to come and go, and has to stay away as long. */
const relapseMs = 5 * minute;

/** Turns any number of failures of one service into one beginning and one end. */
export class Outage {
  readonly #clock: Clock;
  readonly #listener: OutageListener;
  #present: { readonly since: number; readonly calmMs: number } | undefined;
  #endedAt = -Infinity;
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, listener: OutageListener) {
    this.#clock = clock;
    this.#listener = listener;
  }

  get isOn(): boolean {
    return this.#present !== undefined;
  }

  failed(cause: string): void {
    this.stop();
    if (!this.#present) {
      const since = this.#clock.now();
      this.#present = { since, calmMs: since < this.#endedAt + relapseMs ? relapseMs : calmMs };
      this.#listener.began(cause);
    }
    if (this.#listener.isWell) this.answered();
  }

  answered(): void {
    const present = this.#present;
    if (!present || this.#cancel) return;
    const answeredAt = this.#clock.now();
    this.#cancel = this.#clock.after(present.calmMs, () => {
      this.#cancel = undefined;
      if (this.#listener.isWell?.() === false) return this.answered();
      this.#present = undefined;
      this.#endedAt = this.#clock.now();
      this.#listener.ended(formatDuration(Math.max(second, answeredAt - present.since)));
    });
  }

  stop(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }
}
