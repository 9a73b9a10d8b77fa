import { type Fault, fault, sentence } from "@hostwright/errors";
import { digest } from "../digest.ts";
import { second } from "../duration.ts";
import { pollTime } from "../host/act.ts";
import { faultEvent, nextRetry } from "../host/retry.ts";
import type { Reason } from "../reasons.ts";
import { end, type FoundContext, type ObjectAttempt, type ObjectInput, type ObjectStep } from "./context.ts";
import { idsOf, objectsFor, usesOf } from "./uses.ts";

/** Attempts are counted for one spec and one secret. */
export function objectInputs({ resource, fleet, credential }: ObjectInput): string {
  const ids = idsOf(objectsFor(usesOf(resource, fleet), resource.spec.provider, fleet));
  return digest(resource.metadata.uid ?? "", [resource.spec, resource.metadata.deletionTimestamp, credential, ids]);
}

function slotOf({ urgent }: Pick<ObjectAttempt, "urgent">): "failure" | "urgentFailure" {
  return urgent ? "urgentFailure" : "failure";
}

/** Counts a fault and sets the time of the next attempt. */
export function noteFault(input: ObjectInput, cause: Fault, urgent?: boolean): Extract<ObjectStep, { kind: "note" }> {
  const slot = slotOf({ urgent });
  const retry = nextRetry(input.record[slot], cause, objectInputs(input), input);
  return { kind: "note", patch: { [slot]: retry }, event: faultEvent(cause) };
}

/** Makes the attempt, unless a back-off or an obstacle says to wait. */
export function act(input: ObjectInput, reason: Reason, message: string, attempt: ObjectAttempt): ObjectStep {
  const { record, obstacle, now } = input;
  if (obstacle && obstacle.until > now)
    return end("working", reason, sentence(obstacle.message), { until: obstacle.until });
  const until = record[slotOf(attempt)]?.retryAt ?? 0;
  return end("working", reason, message, until > now ? { until } : { attempt });
}

export function read(input: ObjectInput, reason: Reason, message: string, id: string): ObjectStep {
  return act(input, reason, message, { action: { kind: "read", id }, urgent: true });
}

/** Returns undefined once the object has been read by id at this time or later. */
export function awaitRead(context: FoundContext, at: number, reason: Reason, message: string): ObjectStep | undefined {
  const { found, now } = context;
  if (found.readAt >= at) return undefined;
  return now < at ? end("working", reason, message, { until: at }) : read(context, reason, message, found.object.id);
}

/** Reads the object again and again, ever more slowly. */
export function poll(context: FoundContext, reason: Reason, message: string): ObjectStep {
  const { found, record, now } = context;
  const since = record.wait?.reason === reason ? record.wait.since : now;
  const at = found.readAt < since ? Math.min(now, since) + second / 4 : pollTime(found.readAt, since, 20 * second);
  return awaitRead(context, at, reason, message) ?? end("working", reason, message, { until: now + second });
}

/** How often a request may be accepted and change nothing before that is a failure. */
const mostTries = 8;

/** Sends a request whose effect a read by id will show. */
export function write(context: FoundContext, reason: Reason, message: string, attempt: ObjectAttempt): ObjectStep {
  const { record, found } = context;
  const { action } = attempt;
  const { targets, ...steady } = found.object;
  const key = `${action.kind} ${digest("", [steady, targets?.length, action.kind === "update" && action.edits])}`;
  if (record.sent?.key !== key || record.sent.times < mostTries)
    return act(context, reason, message, { ...attempt, key });
  const words = found.object.fault?.message ?? message;
  const { patch, event } = noteFault(
    context,
    fault("OperationFailed", action.kind, `accepted, but without effect: ${words}`),
    attempt.urgent,
  );
  return { kind: "note", patch: { ...patch, sent: undefined }, event };
}

/** What a request did is known only from a read that comes after it. */
export function awaitEffect(context: FoundContext): ObjectStep | undefined {
  const { sent, wait } = context.record;
  if (!sent) return undefined;
  const at = Math.min(sent.at, context.now) + 1 + (sent.times - 1) * second;
  return awaitRead(context, at, wait?.reason ?? "Updating", "Looking at what the last request did.");
}
