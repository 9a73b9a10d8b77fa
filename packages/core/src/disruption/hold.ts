import { holdEvent } from "../history/happenings.ts";
import type { HostInput } from "../host/context.ts";
import { bindingOf, consentOf, type HostState, withConsent } from "../host/state.ts";
import { blocked, command, note, type Step } from "../host/step.ts";
import type { HoldReason, HostPhase } from "../reasons.ts";

export interface Question {
  readonly reason: HoldReason;
  /** What approving lets happen, and the other ways out. */
  readonly message: string;
}

/** Returns undefined once a person has approved. Each hold has a new id, so an approval cannot reach a later one. */
export function awaitApproval(input: HostInput, phase: HostPhase, { reason, message }: Question): Step | undefined {
  const { state } = input.record;
  const { hold, approved } = consentOf(state) ?? {};
  if (approved?.includes(reason)) return undefined;
  if (hold?.reason === reason && hold.message === message) {
    return blocked(phase, reason, `${message} Run ${command(input, "approve")} to allow it.`);
  }
  const raised = { id: input.entropy.slice(0, 10), reason, message };
  return note({ state: withConsent(state, { hold: raised }) }, holdEvent(raised, bindingOf(state)?.serverId));
}

/** Ends a hold for one of these reasons, whose cause has gone. */
export function withdrawHold({ record: { state } }: HostInput, ...reasons: HoldReason[]): Step | undefined {
  const reason = consentOf(state)?.hold?.reason;
  return reason && reasons.includes(reason) ? note({ state: withConsent(state, { hold: undefined }) }) : undefined;
}

/** The state once its hold is approved. */
export function approveHold(state: HostState, reason: HoldReason, approval: string | undefined): HostState {
  return withConsent(state, { hold: undefined, approved: [...(consentOf(state)?.approved ?? []), reason], approval });
}
