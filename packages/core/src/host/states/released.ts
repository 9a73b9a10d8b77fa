import { sentence } from "@hostwright/errors";
import { minute } from "../../duration.ts";
import { act } from "../act.ts";
import { type HostContext, hasServer } from "../context.ts";
import { safeguard, safeguardedMark } from "../marks.ts";
import type { Released } from "../state.ts";
import { blocked, command, note, restingPhase, type Step, working } from "../step.ts";
import { isObserving } from "../wanted.ts";

/** Tells the server's mark that a person has let go of it, or takes the mark off. Nothing else is done to it. */
export function release(context: HostContext, state: Released): Step {
  const step = writeMark(context, state);
  const { obstacle, now } = context;
  if (step.kind === "note" || step.summary.severity !== "working" || !obstacle || now < state.since + minute)
    return step;
  // A vendor may refuse for as long as the server is broken, and nothing mends a server that was let go.
  const advice = `Mend that at the provider, or run ${command(context, "retry")} to manage it again.`;
  const message = `A person let go of it, but its mark cannot be changed. ${sentence(obstacle.message)} ${advice}`;
  return { ...step, summary: { ...step.summary, severity: "stalled", reason: "Forgotten", message } };
}

function writeMark(context: HostContext, state: Released): Step {
  const phase = restingPhase(context);
  const done = { ...state, pending: undefined };
  if (state.pending === "note") {
    const mark = safeguardedMark(context);
    if (!mark || !hasServer(context)) return note({ state: done });
    const message = "A person let go of it. Its mark will say so once the provider's mode is not Observe.";
    return isObserving(context.wanted) ? blocked(phase, "Forgotten", message) : safeguard(context, mark);
  }
  // Whoever has the server next may put anything on it, so nothing that was known of it holds.
  const unmarked = {
    state: { ...done, from: { kind: "Unbound" } },
    member: undefined,
    aside: undefined,
    hook: undefined,
    removal: undefined,
    adopted: undefined,
  } as const;
  if (!context.found?.mark) return note(unmarked);
  return act(context, working(phase, "Unmarking", "Removing the mark."), {
    action: { kind: "unmark" },
    accepted: unmarked,
  });
}
