import type { Fault } from "@hostwright/errors";
import { type Clock, longestSince, momentOf } from "./clock.ts";

/**
 * Asked as a request is about to be written to its socket, however long it has waited for that and even if the process
 * was frozen meanwhile. It gives why the request must not be sent any more, or nothing.
 */
export type Fence = () => string | undefined;

/** Lets a request out for this long from now, unless `other` objects. */
export function fenceFor(clock: Clock, withinMs: number, other?: Fence): Fence {
  const start = momentOf(clock);
  return () => (longestSince(clock, start) >= withinMs ? "its deadline passed before it was sent" : other?.());
}

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly timeoutMs: number;
  readonly fence?: Fence;
}

export interface HttpResponse {
  readonly status: number;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export type Exchange =
  | { readonly kind: "answered"; readonly response: HttpResponse }
  /** Nothing was written to a connection, so the request had no effect. */
  | { readonly kind: "unsent"; readonly reason: string }
  /** The request may have arrived. */
  | { readonly kind: "unanswered"; readonly reason: string };

/** Carries one request. It never rejects, retries or follows a redirect. */
export type Transport = (request: HttpRequest) => Promise<Exchange>;

export interface Spend {
  readonly operation: string;
  readonly write: boolean;
  /** Which allowance pays, where the vendor has several. */
  readonly bucket?: string;
}

export interface Allowance {
  readonly bucket?: string;
  readonly perHour: number;
  readonly remaining: number;
}

/** The engine's say over every request: its Lease, Observe mode, a paused account and the request budget. */
export interface Gate {
  /** Call just before sending. A fault means do not send, and is what the caller returns. */
  admit(spend: Spend): Fault | undefined;
  /** Asked again as an admitted write goes onto the wire. It spends nothing. */
  readonly fence?: Fence;
  /** Passes on what the vendor's headers say is left. */
  report(allowance: Allowance): void;
  /** Tells how each request ended: with a fault if the service is down or throttles, and with none if it works. */
  heard?(fault: Fault | undefined): void;
}
