import { act } from "../act.ts";
import { type HostContext, hasServer } from "../context.ts";
import { markServer, safeguardedMark } from "../marks.ts";
import type { Released } from "../state.ts";
import { note, restingPhase, type Step, working } from "../step.ts";
import { standsBy } from "../wanted.ts";

/** Tells the server's mark that a person has let go of it, or takes the mark off. Nothing else is done to it. */
export function release(context: HostContext, state: Released): Step {
  const phase = restingPhase(context);
  const done = { ...state, pending: undefined };
  if (state.pending === "note") {
    const mark = standsBy(context.wanted) ? undefined : safeguardedMark(context);
    return mark && hasServer(context) ? markServer(context, phase, mark) : note({ state: done });
  }
  // Whoever has the server next may put anything on it, so nothing that was known of it holds.
  const unmarked = {
    state: { ...done, from: { kind: "Unbound" } },
    member: undefined,
    aside: undefined,
    removal: undefined,
    adopted: undefined,
  } as const;
  if (!context.found?.mark) return note(unmarked);
  return act(context, working(phase, "Unmarking", "Removing the mark."), {
    action: { kind: "unmark" },
    accepted: unmarked,
  });
}
