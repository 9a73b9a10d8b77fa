import type { Spend } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";

/** The code of a fault that the engine made up in order not to send a request. */
export const withheld = "withheld";

export function withhold(spend: Spend, reason: string, retryAfterMs: number): Fault {
  return { ...fault("RateLimited", spend.operation, reason), code: withheld, retryAfterMs };
}
