import type { Fault, FaultClass } from "./fault.ts";

export interface RetryPolicy {
  readonly firstMs: number;
  readonly longestMs: number;
  /** Whether waiting alone is likely to cure it. The others set the `Stalled` condition at once. */
  readonly passes: boolean;
  /** What a person can do meanwhile. */
  readonly advice: string;
}

const second = 1000;
const minute = 60 * second;

/** No class gives up: the delay doubles up to `longestMs` and stays there. */
export const retryPolicies: Readonly<Record<FaultClass, RetryPolicy>> = {
  Transient: {
    firstMs: second,
    longestMs: 2 * minute,
    passes: true,
    advice: "If it lasts, check the provider's status and the network path to it.",
  },
  RateLimited: {
    firstMs: 5 * second,
    longestMs: 10 * minute,
    passes: true,
    advice: "If it lasts, look for other tools that spend this account's request budget.",
  },
  OutcomeUnknown: {
    firstMs: 5 * second,
    longestMs: 5 * minute,
    passes: true,
    advice: "Hostwright looks for the result before it tries again. Do not repeat the operation by hand.",
  },
  Credentials: {
    firstMs: minute,
    longestMs: 10 * minute,
    passes: false,
    advice: "Correct the secret or its rights. A changed secret is tried at once.",
  },
  Capacity: {
    firstMs: 2 * minute,
    longestMs: 15 * minute,
    passes: false,
    advice: "Choose another type or location, or list fallbacks.",
  },
  Quota: {
    firstMs: 2 * minute,
    longestMs: 30 * minute,
    passes: false,
    advice: "Raise the account's quota, or free some of it.",
  },
  InvalidSpec: {
    firstMs: 30 * second,
    longestMs: 60 * minute,
    passes: false,
    advice: "Correct the spec. A changed spec is tried at once.",
  },
  Conflict: {
    firstMs: 30 * second,
    longestMs: 10 * minute,
    passes: false,
    advice: "Remove the cause at the provider or in the inventory.",
  },
  OperationFailed: {
    firstMs: 10 * second,
    longestMs: 4 * 60 * minute,
    passes: false,
    advice: "Remove the cause.",
  },
};

/**
 * @param attempt 1 for the first failure.
 * @param jitter In [0, 1). It shortens the delay by up to a fifth, so that hosts which failed together part.
 */
export function retryDelay(fault: Fault, attempt: number, jitter = 0): number {
  const { firstMs, longestMs } = retryPolicies[fault.class];
  const delay = Math.min(firstMs * 2 ** (attempt - 1), longestMs) * (1 - jitter / 5);
  return Math.ceil(Math.max(delay, fault.retryAfterMs ?? 0));
}
