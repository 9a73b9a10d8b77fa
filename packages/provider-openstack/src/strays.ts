import { type Clock, minute } from "@hostwright/core";
import type { OpenStackServer } from "./servers.ts";

const sweepEveryMs = 5 * minute;

/** What one session knows about floating IPs that no host will come back for. */
export class Strays {
  readonly #clock: Clock;
  #servers: readonly OpenStackServer[] | undefined;
  #sweptAt = -Infinity;
  readonly #takenAt = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  noteListing(servers: readonly OpenStackServer[]): void {
    this.#servers = servers;
  }

  /** False until there has been a listing. */
  hasNoServer(fleet: string, host: string): boolean {
    return this.#servers?.every(({ mark }) => mark?.fleet !== fleet || mark.host !== host) ?? false;
  }

  /** Whether the caller may reuse or release this address. Hosts that work side by side never get the same one. */
  take(id: string): boolean {
    const now = this.#clock.now();
    for (const [other, at] of this.#takenAt) if (now - at >= sweepEveryMs) this.#takenAt.delete(other);
    if (this.#takenAt.has(id)) return false;
    this.#takenAt.set(id, now);
    return true;
  }

  /** True at most once in five minutes, so that many deletes share one search. */
  isSweepDue(): boolean {
    const due = this.#clock.now() - this.#sweptAt >= sweepEveryMs;
    if (due) this.#sweptAt = this.#clock.now();
    return due;
  }
}
