import { retryPolicies } from "@hostwright/errors";
import { wallTime } from "../contract/clock.ts";
import type { ObjectOutcome } from "../contract/cloud-object.ts";
import { createdEvent } from "../history/happenings.ts";
import type { HostEvent } from "../host/step.ts";
import { noteFault } from "./act.ts";
import type { ObjectAttempt, ObjectInput } from "./context.ts";
import { withObjectNote } from "./decide.ts";
import type { ObjectRecord } from "./record.ts";

interface Change {
  readonly patch: Partial<ObjectRecord>;
  readonly event?: HostEvent;
}

/** A request that may have changed the object is followed by a read. Only an accepted one counts as a try. */
function sentNow({ record, now }: ObjectInput, key: string | undefined, tries: number): Partial<ObjectRecord> {
  if (key === undefined) return {};
  const before = record.sent?.key === key ? record.sent.times : 0;
  return { sent: { key, at: now, times: Math.max(1, before + tries) } };
}

function afterAcceptance(input: ObjectInput, { action, key, urgent }: ObjectAttempt, id: string | undefined): Change {
  const { state, failure, urgentFailure } = input.record;
  if (action.kind === "create" && state.kind === "Creating" && id !== undefined) {
    const present = {
      kind: "Present",
      provider: state.provider,
      id,
      token: state.token,
      madeAt: state.sentAt,
    } as const;
    return { patch: { state: present }, event: createdEvent(input.resource, id) };
  }
  if (action.kind === "sweep" && state.kind === "Deleting")
    return { patch: { state: { kind: "Unbound", lastToken: state.token } } };
  // The count goes on until the object is at rest, since a request that is accepted may still have no effect.
  const retried = urgent
    ? {
        urgentFailure:
          urgentFailure &&
          (action.kind === "read" && retryPolicies[urgentFailure.fault.class].passes ? undefined : urgentFailure),
      }
    : { failure: failure && { ...failure, retryAt: undefined } };
  return { patch: { ...retried, ...sentNow(input, key, 1) } };
}

/**
 * What the outcome of an attempt does to the record.
 * @param input Its record has the attempt's `before`.
 * @param decided The record without that.
 */
export function concludeObject(
  input: ObjectInput,
  decided: ObjectRecord,
  attempt: ObjectAttempt,
  outcome: ObjectOutcome,
): { readonly record: ObjectRecord; readonly event?: HostEvent } {
  const { state } = decided;
  let change: Change = { patch: { state, ...sentNow(input, attempt.key, 0) } };
  if (outcome.kind === "accepted") change = afterAcceptance(input, attempt, outcome.id);
  if (outcome.kind === "failed") {
    const { patch, event } = noteFault(input, outcome.fault, attempt.urgent);
    const noEffect = outcome.fault.class !== "OutcomeUnknown" && outcome.fault.class !== "OperationFailed";
    change = { patch: { ...patch, ...sentNow(input, attempt.key, 0), ...(noEffect && { state }) }, event };
  }
  return { record: withObjectNote(input.record, change.patch, change.event, wallTime(input)), event: change.event };
}
