import { isoTime } from "./duration.ts";
import type { DriftReason, Reason } from "./reasons.ts";
import type { Resource } from "./resources.ts";
import type { CommonStatus, Condition } from "./status.ts";
import type { Opening } from "./windows.ts";

/** How an object is doing. Its conditions are made from this. */
export interface Summary {
  /** `blocked` is `stalled` with no retry in sight: only a person can help. */
  readonly severity: "ready" | "working" | "unknown" | "stalled" | "blocked";
  readonly reason: Reason;
  readonly message: string;
  /** The object cannot be seen, so this says nothing of its health. */
  readonly unseen?: boolean;
  /** The maintenance window that an update waits for. */
  readonly nextWindow?: Opening;
}

export interface Drift {
  readonly reason: DriftReason;
  readonly message: string;
}

export function conditionOf(status: CommonStatus | undefined, type: Condition["type"]): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

const longestMessage = 2000;

type Words = Pick<Condition, "reason" | "message">;

/**
 * Conditions as kstatus reads them: `Ready` always, and at most one of `Reconciling` and `Stalled`, which are there
 * only while true. They are made anew from each summary, so none can stick.
 */
export function commonStatus(resource: Resource, summary: Summary, now: number, drift?: Words): CommonStatus {
  const observedGeneration = resource.metadata.generation ?? 0;
  const condition = (type: Condition["type"], status: Condition["status"], { reason, message }: Words): Condition => {
    const previous = conditionOf(resource.status, type);
    const lastTransitionTime = previous?.status === status ? previous.lastTransitionTime : isoTime(now);
    return { type, status, reason, message: message.slice(0, longestMessage), lastTransitionTime, observedGeneration };
  };
  const { severity, unseen } = summary;
  const notReady = severity === "unknown" || unseen ? "Unknown" : "False";
  const conditions = [condition("Ready", severity === "ready" ? "True" : notReady, summary)];
  const stalled = severity === "stalled" || severity === "blocked";
  if (severity !== "ready") conditions.push(condition(stalled ? "Stalled" : "Reconciling", "True", summary));
  if (drift) conditions.push(condition("Drifted", "True", drift));
  return { observedGeneration, conditions };
}
