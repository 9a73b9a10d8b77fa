import type { HostRecord } from "@hostwright/core";
import type { HostController } from "../controllers/host.ts";

/** Whether a host, as it was last decided, has a slot or waits for one. */
type Claim = (entry: HostController) => "has" | "asks" | undefined;

const claimInFlight: Claim = ({ summary, decided }) =>
  summary?.inFlight ? "has" : decided.needsSlot ? "asks" : undefined;

/** Whether an earlier manager left work under way that takes one of the provider's `maxInFlight`. */
export function isInFlight({ state, failure }: HostRecord): boolean {
  if (failure?.retryAt !== undefined) return false;
  if (state.kind === "Disrupting")
    return state.disruption.startedAt !== undefined && state.disruption.sentAt !== undefined;
  return (
    state.kind === "Installing" || state.kind === "Wiping" || (state.kind === "Creating" && state.sent !== undefined)
  );
}

/** A provider's `maxInFlight`, or another such limit, first come first served. */
export class Slots {
  limit: number;
  readonly #claimOf: Claim;
  readonly #taken = new Set<HostController>();
  readonly #waiting = new Set<HostController>();
  /** Woken for a slot and not yet decided, so that nobody else takes it meanwhile. */
  readonly #promised = new Set<HostController>();

  constructor(limit = Infinity, claimOf = claimInFlight) {
    this.limit = limit;
    this.#claimOf = claimOf;
  }

  get inFlight(): number {
    return this.#taken.size;
  }

  isFreeFor(entry: HostController): boolean {
    return this.#taken.has(entry) || this.#promised.has(entry) || this.#taken.size + this.#promised.size < this.limit;
  }

  /** For work that an earlier manager began. */
  occupy(entry: HostController): void {
    this.#taken.add(entry);
  }

  /** Follows a decision. Returns the hosts whose turn has come. */
  track(entry: HostController): HostController[] {
    const { summary, closed: removed } = entry;
    const claim = this.#claimOf(entry);
    this.#promised.delete(entry);
    if (claim === "has" && !removed) this.#taken.add(entry);
    else if (removed || !summary?.unseen) this.#taken.delete(entry);
    if (claim === "asks" && !removed) this.#waiting.add(entry);
    else this.#waiting.delete(entry);

    const next: HostController[] = [];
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
