import { expect, test } from "vitest";
import { describeFault, fault, faultClasses } from "./fault.ts";
import { retryDelay, retryPolicies } from "./retry.ts";

test.each(faultClasses)("%s is retried ever more slowly, and never given up", (faultClass) => {
  const delays = [1, 2, 5000].map((attempt) => retryDelay(fault(faultClass, "test", "failed"), attempt));
  const { firstMs, longestMs } = retryPolicies[faultClass];
  expect(delays).toEqual([firstMs, 2 * firstMs, longestMs]);
});

test("a failed operation is first retried within 30 s, and jitter never undercuts Retry-After", () => {
  expect(retryDelay(fault("OperationFailed", "deploy", "failed"), 1)).toBeLessThanOrEqual(30_000);
  expect(retryDelay({ ...fault("RateLimited", "list", "slow down"), retryAfterMs: 60_000 }, 1, 0.99)).toBe(60_000);
});

test("a fault is described with the provider's words and its request id", () => {
  const refused = { ...fault("Quota", "create server", "limit reached"), status: 403, requestId: "r-1" };
  expect(describeFault(refused)).toBe("create server: limit reached (HTTP 403, request r-1)");
});
