import { isoTime } from "./duration.ts";
import type { Standing } from "./host/turn.ts";
import type { Resource } from "./resources.ts";
import type { CommonStatus, Condition } from "./status.ts";

export type Outlook = Pick<Standing, "tone" | "reason" | "message" | "unseen">;
export type Drift = Pick<Condition, "reason" | "message">;

export function conditionOf(status: CommonStatus | undefined, type: Condition["type"]): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

const longestMessage = 2000;

/**
 * Conditions as kstatus reads them: `Ready` always, and at most one of `Reconciling` and `Stalled`, which are there
 * only while true. They are made anew from each outlook, so none can stick.
 */
export function commonStatus(resource: Resource, outlook: Outlook, now: number, drift?: Drift): CommonStatus {
  const observedGeneration = resource.metadata.generation ?? 0;
  const condition = (type: Condition["type"], status: Condition["status"], { reason, message }: Drift): Condition => {
    const previous = conditionOf(resource.status, type);
    const lastTransitionTime = previous?.status === status ? previous.lastTransitionTime : isoTime(now);
    return { type, status, reason, message: message.slice(0, longestMessage), lastTransitionTime, observedGeneration };
  };
  const { tone, unseen } = outlook;
  const notReady = tone === "unknown" || unseen ? "Unknown" : "False";
  const conditions = [condition("Ready", tone === "ready" ? "True" : notReady, outlook)];
  if (tone !== "ready")
    conditions.push(condition(tone === "stalled" || tone === "blocked" ? "Stalled" : "Reconciling", "True", outlook));
  if (drift) conditions.push(condition("Drifted", "True", drift));
  return { observedGeneration, conditions };
}
