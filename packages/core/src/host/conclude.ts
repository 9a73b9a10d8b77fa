import type { Outcome } from "../contract/session.ts";
import { type Decision, withNote } from "./decide.ts";
import { amend, type HostRecord } from "./record.ts";
import { noteFault } from "./setbacks.ts";
import type { Attempt, Circumstances, HostEvent } from "./turn.ts";

/** The code of the fault that another host, or another tool, has a bootstrap token with the same id. */
export const tokenIdTaken = "token id taken";

export interface Conclusion {
  readonly record: HostRecord;
  readonly event?: HostEvent;
}

/** What the outcome of an attempt does to the record. `given.record` already has the attempt's `before`. */
export function conclude(given: Circumstances, { wanted }: Decision, attempt: Attempt, outcome: Outcome): Conclusion {
  const record = outcome.memory === undefined ? given.record : amend(given.record, { memory: outcome.memory });
  if (outcome.kind === "waiting") return { record: amend(record, { ...attempt.refused, hiccup: undefined }) };
  if (outcome.kind === "accepted") {
    const { failure } = record;
    const unmarked = attempt.action.kind === "create" && !outcome.server?.mark ? outcome.server : undefined;
    const found = unmarked && { adoptee: unmarked.id, intent: undefined };
    // A read is not the retry that a failure waits for.
    const retried = failure?.retryAt !== undefined && attempt.action.kind !== "read";
    return {
      record: amend(record, {
        hiccup: undefined,
        ...(retried && { failure: { ...failure, retryAt: undefined } }),
        ...found,
        ...attempt.accepted,
      }),
    };
  }
  const { fault } = outcome;
  const { patch, event } = noteFault({ ...given, record, wanted }, fault);
  const noEffect = fault.class !== "OutcomeUnknown" && fault.class !== "OperationFailed";
  return {
    record: withNote(
      record,
      {
        kind: "note",
        patch: { ...patch, ...(noEffect && attempt.refused), ...(fault.code === tokenIdTaken && { join: undefined }) },
        event,
      },
      given.now,
    ),
    event,
  };
}
