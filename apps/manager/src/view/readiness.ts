import { conditionOf, type Resource } from "@hostwright/core";

export interface Readiness {
  readonly ready: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  readonly since?: string;
}

/** A condition that is about an earlier spec says nothing of this one. */
export function readinessOf({ metadata, status }: Resource): Readiness {
  const condition = conditionOf(status, "Ready");
  if (!condition || status?.observedGeneration !== metadata.generation)
    return { ready: "Unknown", reason: "NotObserved", message: "No manager has reported on this spec yet." };
  const { reason, message, lastTransitionTime } = condition;
  return { ready: condition.status, reason, message, since: lastTransitionTime };
}
