import { type Clock, type Grants, type Store, second } from "@hostwright/core";
import { Alarm } from "./alarm.ts";

/** Flux and Argo CD prune one object at a time, so the whole of a removal is known only once it is quiet. */
const quietMs = 30 * second;

/** Says whether the servers of removed objects may be destroyed yet. */
export class Removals {
  state: Grants["removal"] = "proceed";
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #changed: () => void;
  readonly #alarm: Alarm;
  #lastAt = 0;
  #checking = false;

  constructor(store: Store, clock: Clock, changed: () => void) {
    this.#store = store;
    this.#clock = clock;
    this.#changed = changed;
    this.#alarm = new Alarm(clock, () => void this.#check());
  }

  noteRemoval(): void {
    if (this.#store.atomicApply) return;
    this.#lastAt = this.#clock.now();
    if (this.state === "proceed") this.state = "settling";
    // Soon, so that a terminating namespace is not kept waiting.
    this.#alarm.noLaterThan(this.#lastAt + second / 2);
  }

  stop(): void {
    this.#alarm.set();
  }

  async #check(): Promise<void> {
    if (this.#checking) return;
    this.#checking = true;
    const askedAt = this.#clock.now();
    const terminating = await this.#store.isTerminating().catch(() => undefined);
    this.#checking = false;
    const quietAt = this.#lastAt + quietMs;
    const quiet = terminating === false && askedAt >= quietAt && this.#store.isCurrent();
    const state = terminating ? "retain" : quiet ? "proceed" : "settling";
    const now = this.#clock.now();
    if (!quiet) this.#alarm.noLaterThan(quietAt > now && !terminating ? quietAt : now + 5 * second);
    if (state === this.state) return;
    this.state = state;
    this.#changed();
  }
}
