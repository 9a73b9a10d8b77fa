import type { ObjectOutcome, Outcome } from "@hostwright/core";
import type { Result } from "@hostwright/errors";

export const accepted = { kind: "accepted" } as const;

export function waiting(message: string, retryMs: number): Extract<ObjectOutcome, { kind: "waiting" }> {
  return { kind: "waiting", message, retryMs };
}

export function outcomeOf(result: Result<unknown>): Outcome {
  return result.ok ? accepted : { kind: "failed", fault: result.fault };
}
