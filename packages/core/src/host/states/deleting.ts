import type { CloudProvider } from "../../contract/provider.ts";
import { isGivenUp } from "../../disruption/data-risk.ts";
import { pursue } from "../../disruption/send.ts";
import { minute } from "../../duration.ts";
import { recorded } from "../../history/happenings.ts";
import { act, pollTime } from "../act.ts";
import { type HostContext, hasServer } from "../context.ts";
import { learnLateNode } from "../node.ts";
import { recover } from "../recover.ts";
import type { Deleting } from "../state.ts";
import { type Note, note, type Step, wait, warning, working } from "../step.ts";
import { adopteeOf } from "../wanted.ts";
import { causeOfEnd, type Handler, unseen } from "./handler.ts";

const retiredKept = 3;
/** Passing faults that a successor waits out before it is made with the tidying undone. */
const sweepAttempts = 5;

/** A delete is finished only when a listing and a read agree that the server is gone. */
function finishAtCloud(context: HostContext, { binding, since, handover }: Deleting, provider: CloudProvider): Step {
  const { record, wanted, found, now } = context;
  const { serverId = "", token } = binding;
  if (found) {
    const listingAt = pollTime(now, since, provider.usualMs.delete);
    return wait(working("Deleting", "Deleting", `Server ${serverId} is being deleted.`), { listingAt });
  }
  const replacing = wanted.state === "Provisioned" ? { handover } : undefined;
  const accepted = {
    state: { kind: "Unbound", lastToken: token, replacing },
    adopted: adopteeOf(wanted),
    retired: [...(record.retired ?? []), serverId].slice(-retiredKept),
  } as const;
  if (replacing && (record.transientError?.attempts ?? 0) >= sweepAttempts) {
    const event = warning("NotSwept", `What was made beside server ${serverId} could not be removed.`);
    return note({ ...accepted, transientError: undefined }, event);
  }
  const summary = working(
    "Deleting",
    "Sweeping",
    `Server ${serverId} is gone. Removing what ${provider.title} made beside it.`,
  );
  const replaces = replacing !== undefined;
  return act(context, summary, { action: { kind: "sweep" }, accepted, besideFailure: replaces, optional: replaces });
}

function handedBack({ wanted }: HostContext, { binding, unwiped }: Deleting): Note {
  const patch = {
    state: { kind: "Unbound", lastToken: binding.token },
    adopted: adopteeOf(wanted),
    failure: undefined,
  } as const;
  const message = `Wiping kept failing, so server ${binding.serverId} was let go. Its disks are not wiped.`;
  const event = recorded(warning("DisksNotWiped", message), "abandon", binding.serverId ?? "", binding.token);
  return note(patch, unwiped ? event : undefined);
}

export const deleting: Handler<Deleting> = {
  learn(context, state) {
    const { wanted, view, now } = context;
    if (wanted.provider.kind === "cloud") {
      // A delete that the provider has given up leaves a server that may be in use.
      const stayed =
        hasServer(context) && context.found.server.state !== "deleting" && view.listedAt > state.since + 2 * minute;
      return stayed && context.found.mark
        ? recover(context, context.found.mark)
        : learnLateNode(context, state.binding);
    }
    if (!hasServer(context) || !context.found.mark) return handedBack(context, state);
    const goesOn = wanted.state === "Absent" && isGivenUp(context);
    return goesOn ? undefined : note({ state: { kind: "Foreign", binding: state.binding, since: now } });
  },

  purpose(context) {
    return context.wanted.state === "Absent"
      ? { verb: "delete", cause: causeOfEnd(context) }
      : { verb: "create", cause: "NoServer" };
  },

  step(context, state) {
    const { provider } = context.wanted;
    if (provider.kind === "cloud") return finishAtCloud(context, state, provider);
    if (!hasServer(context)) return unseen(context);
    const onStep = { accepted: { state: { ...state, accepted: true } } };
    return (
      pursue(context, provider, { goal: state.unwiped ? "abandon" : "release", since: state.since, onStep }) ??
      handedBack(context, state)
    );
  },
};
