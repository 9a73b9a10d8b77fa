import { type Clock, second } from "@hostwright/core";

const perHour = 3600;

/** A project's requests: 3,600, refilled at one a second. */
export class Budget {
  readonly #clock: Clock;
  #fullAt = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get remaining(): number {
    return perHour - Math.ceil(Math.max(0, this.#fullAt - this.#clock.now()) / second);
  }

  /** Says whether there was enough. */
  spend(requests: number): boolean {
    if (requests > this.remaining) return false;
    this.#fullAt = Math.max(this.#fullAt, this.#clock.now()) + requests * second;
    return true;
  }

  headers(): Record<string, string> {
    return {
      "ratelimit-limit": String(perHour),
      "ratelimit-remaining": String(this.remaining),
      "ratelimit-reset": String(Math.ceil(Math.max(this.#fullAt, this.#clock.now()) / second)),
    };
  }
}
