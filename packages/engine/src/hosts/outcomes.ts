import type { Outcome } from "@hostwright/core";
import type { Result } from "@hostwright/errors";

export const accepted: Outcome = { kind: "accepted" };

export function waiting(message: string, retryMs: number): Outcome {
  return { kind: "waiting", message, retryMs };
}

export function outcomeOf(result: Result<unknown>): Outcome {
  return result.ok ? accepted : { kind: "failed", fault: result.fault };
}
