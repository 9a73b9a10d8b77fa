import { isGivenUp } from "../../disruption/data-risk.ts";
import { closeStaleNode } from "../../disruption/drain.ts";
import { pursue } from "../../disruption/send.ts";
import { act } from "../act.ts";
import { type HostContext, hasServer } from "../context.ts";
import { learnLateNode } from "../node.ts";
import { reenrol } from "../recover.ts";
import type { Wiping } from "../state.ts";
import { milestone, note, type Step, working } from "../step.ts";
import { awaitSecrets, causeOfEnd, type Handler, unseen } from "./handler.ts";

/** Wipes that may fail before a host that is being removed is let go with its disks as they are. */
const attemptsBeforeLettingGo = 3;

/**
 * A system that was given up while it booted must not join and take pods. This is tried once, so that it holds up no
 * wipe. The token stays on record, since the system may have used it just before.
 */
function withdrawJoinToken(context: HostContext): Step | undefined {
  const { record, wanted, findNode, fleet } = context;
  const { joinToken } = record;
  if (!joinToken || joinToken.withdrawn || !fleet.clusters.has(joinToken.cluster)) return undefined;
  if (findNode(joinToken.cluster, wanted.nodeName, undefined).kind === "unknown") return undefined;
  return act(context, working("Wiping", "RevokingToken", "Revoking the join token."), {
    action: { kind: "revokeToken", cluster: joinToken.cluster, id: joinToken.id },
    before: { joinToken: { ...joinToken, withdrawn: true } },
    besideFailure: true,
  });
}

export const wiping: Handler<Wiping> = {
  learn(context, { binding }) {
    if (!hasServer(context)) return reenrol(context, binding, { dirty: true, wasEmpty: context.confirmed });
    // Whatever is on a machine that no longer shows as given up has to pass the pipeline anew.
    const goesOn = isGivenUp(context) && context.wanted.state !== "Inspected";
    return goesOn ? learnLateNode(context, binding) : note({ state: { kind: "Foreign", binding, since: context.now } });
  },

  purpose(context, { forService }, diff) {
    const { state } = context.wanted;
    if (forService && state === "Available") return { verb: "update", cause: "Service", changes: diff?.service };
    if (state === "Provisioned") return { verb: "replace", cause: "UnderWay" };
    return { verb: state === "Absent" ? "delete" : "wipe", cause: causeOfEnd(context) };
  },

  step(context, { binding, since }) {
    const { wanted, record, now } = context;
    if (!hasServer(context) || wanted.provider.kind === "cloud") return unseen(context);
    const { failure } = record;
    if (wanted.removing && failure?.fault.class === "OperationFailed" && failure.attempts >= attemptsBeforeLettingGo) {
      return note({ state: { kind: "Deleting", binding, since: now, unwiped: true }, failure: undefined });
    }
    return (
      closeStaleNode(context, "Wiping") ??
      withdrawJoinToken(context) ??
      awaitSecrets(context) ??
      pursue(context, wanted.provider, { goal: "wipe", since }) ??
      note({ state: { kind: "Clean", binding }, failure: undefined }, milestone("Wiped", "The disks are clean."))
    );
  },
};
