import { type Fault, retryDelay } from "@hostwright/errors";

/** Types and places that had no stock, so that all hosts stay away from them together. */
export class Stock {
  readonly soldOut = new Map<string, number>();
  readonly #misses = new Map<string, number>();

  miss(placement: string, cause: Fault, now: number): void {
    const until = this.soldOut.get(placement) ?? -Infinity;
    if (until > now) return;
    const inARow = now - until < retryDelay(cause, Infinity) ? (this.#misses.get(placement) ?? 0) + 1 : 1;
    this.#misses.set(placement, inARow);
    this.soldOut.set(placement, now + retryDelay(cause, inARow));
  }
}
