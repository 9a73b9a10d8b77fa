import { describeFault, type Fault, retryPolicies } from "@hostwright/errors";
import { wallTime } from "../contract/clock.ts";
import type { Outcome } from "../contract/session.ts";
import type { HostInput } from "./context.ts";
import { type Decision, withNote } from "./decide.ts";
import { amend, type HostRecord, type RecordPatch } from "./record.ts";
import { noteFault } from "./retry.ts";
import { withBinding } from "./state.ts";
import { type Attempt, type HostEvent, note, warning } from "./step.ts";

/** The code of the fault that another host, or another tool, has a bootstrap token with the same id. */
export const tokenIdTaken = "token id taken";

/** What became of an attempt. `learnt` is what the action's `onResult` made of the answer. */
export interface Performed {
  readonly outcome: Outcome;
  readonly learnt?: RecordPatch;
}

export interface Conclusion {
  readonly record: HostRecord;
  readonly event?: HostEvent;
}

export function mayHaveHadEffect(outcome: Outcome): boolean {
  if (outcome.kind === "failed") return ["OutcomeUnknown", "OperationFailed"].includes(outcome.fault.class);
  return outcome.kind === "accepted" || outcome.memory !== undefined;
}

function afterAcceptance(
  record: HostRecord,
  attempt: Attempt,
  { server }: Extract<Outcome, { kind: "accepted" }>,
): HostRecord {
  const { failure, state } = record;
  const retried = failure?.retryAt !== undefined && !attempt.besideFailure;
  // Enrolment gives the unmarked server that it found on the hardware of a Host that adopts.
  const adoptee = attempt.action.kind === "create" && server && !server.mark;
  return amend(record, {
    transientError: undefined,
    ...(retried && { failure: { ...failure, retryAt: undefined } }),
    ...(adoptee && { state: withBinding(state, { serverId: server.id }) }),
    ...attempt.accepted,
  });
}

function afterFault(input: HostInput, { wanted }: Decision, attempt: Attempt, fault: Fault): Conclusion {
  const { record } = input;
  const date = wallTime(input);
  if (attempt.optional && !retryPolicies[fault.class].passes) {
    const event = warning("NotSwept", describeFault(fault));
    return { record: withNote(record, note({ ...attempt.accepted }, event), date), event };
  }
  const { patch, event } = noteFault({ ...input, wanted }, fault, attempt.besideFailure);
  const noEffect = !mayHaveHadEffect({ kind: "failed", fault });
  const whole = {
    ...patch,
    ...(noEffect && attempt.refused),
    ...(fault.code === tokenIdTaken && { joinToken: undefined }),
  };
  return { record: withNote(record, note(whole, event), date), event };
}

function afterOutcome(input: HostInput, decision: Decision, attempt: Attempt, outcome: Outcome): Conclusion {
  if (outcome.kind === "failed") return afterFault(input, decision, attempt, outcome.fault);
  if (outcome.kind === "accepted") return { record: afterAcceptance(input.record, attempt, outcome) };
  const patch = (outcome.memory !== undefined && attempt.begun) || attempt.refused;
  return { record: amend(input.record, { ...patch, transientError: undefined }) };
}

/** What the outcome of an attempt does to the record. `input.record` already has the attempt's `before`. */
export function conclude(
  input: HostInput,
  decision: Decision,
  attempt: Attempt,
  { outcome, learnt }: Performed,
): Conclusion {
  const known = amend(input.record, learnt);
  const conclusion = afterOutcome({ ...input, record: known }, decision, attempt, outcome);
  const { record } = conclusion;
  const { memory } = outcome;
  return memory === undefined
    ? conclusion
    : { ...conclusion, record: amend(record, { state: withBinding(record.state, { memory }) }) };
}
