import type { Question } from "../disruption/hold.ts";
import { holdEvent } from "../history/happenings.ts";
import { command, end, note, type ObjectInput, type ObjectStep } from "./context.ts";

/** Returns undefined once a person has approved. Each hold has a new id, so an approval cannot reach a later one. */
export function awaitObjectApproval(input: ObjectInput, { reason, message }: Question): ObjectStep | undefined {
  const { state } = input.record;
  if (state.kind !== "Present" && state.kind !== "Vanished") return undefined;
  const { hold, approved } = state.consent ?? {};
  if (approved?.includes(reason)) return undefined;
  if (hold?.reason === reason && hold.message === message)
    return end("blocked", reason, `${message} Run ${command(input, "approve")} to allow it.`, { held: true });
  const raised = { id: input.entropy.slice(0, 10), reason, message };
  return note({ state: { ...state, consent: { hold: raised, approved } } }, holdEvent(raised, state.id));
}
