import { conditionOf, type Summary } from "../conditions.ts";
import type { ObjectResource, Resource } from "../resources.ts";
import { isUsable } from "./uses.ts";

/** Why something waits for another object. If that one needs a person, so does this. */
export function waitingFor(other: Resource, what: string): Summary {
  const stalled = conditionOf(other.status, "Stalled");
  const message = `Waiting for ${other.kind} ${other.metadata.name} ${what}.${stalled ? ` ${stalled.message}` : ""}`;
  return { severity: stalled ? "blocked" : "working", reason: "WaitingForObject", message };
}

/** Undefined once all of these can be used. */
export function awaitUsable(used: readonly ObjectResource[]): Summary | undefined {
  const lacking = used.filter((it) => !isUsable(it));
  const first = lacking.find(({ status }) => conditionOf(status, "Stalled")) ?? lacking[0];
  return first && waitingFor(first, "to be ready");
}
