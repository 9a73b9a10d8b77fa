import { awaitPermit } from "../../disruption/guard.ts";
import { awaitApproval } from "../../disruption/hold.ts";
import { type HostContext, hasServer } from "../context.ts";
import { leaveNode } from "../node.ts";
import { reenrol } from "../recover.ts";
import type { Vanished } from "../state.ts";
import { note, type Step, wait, working } from "../step.ts";
import type { Handler } from "./handler.ts";

function giveUp(context: HostContext, { binding, system }: Vanished): Step {
  // This record may be all that tells of a cluster that no manager saw.
  const cluster = system.kubernetes?.founder ? context.fleet.clusters.get(system.kubernetes.cluster) : undefined;
  if (cluster?.spec.kubeadm && !cluster.status?.controlPlane?.foundedAt)
    return wait(working("Vanished", "WaitingForCluster", "Noting that its cluster may have been founded."));
  const kind = context.wanted.provider.kind === "cloud" ? "Deleting" : "Foreign";
  return note({ ...leaveNode(context), state: { kind, binding, since: context.now }, failure: undefined });
}

/** A member that was to go before its successor is made is lost and made anew like any other, so the guard counts it. */
function makesRoom({ host, record, wanted }: HostContext): boolean {
  return record.member?.leave?.makesRoom === true && !wanted.removing && host.spec.state !== "Absent";
}

export const vanished: Handler<Vanished> = {
  learn(context, state) {
    const { binding, system } = state;
    if (hasServer(context) && context.found.content === "installed")
      return note({ state: { kind: "InService", binding, system } });
    if (!hasServer(context) && context.wanted.provider.kind === "physical")
      return reenrol(context, binding, { system });
    return context.wanted.state === "Provisioned" || makesRoom(context) ? undefined : giveUp(context, state);
  },

  purpose: () => ({ verb: "recreate", cause: "Vanished" }),

  /** A named host is held, since a new server would be empty. Many that vanish together are held in any case. */
  step(context, state) {
    const { wanted, found } = context;
    const { binding, system, consent } = state;
    const gone = found
      ? `The system on server ${binding.serverId} was removed: it is ${found.server.status}.`
      : `Server ${binding.serverId} is gone.`;
    if (found?.server.state === "busy") {
      return wait({
        phase: "Vanished",
        severity: "unknown",
        reason: "Busy",
        message: `${gone} Waiting to see what comes of that.`,
      });
    }
    const ordered = system.replace !== undefined || makesRoom(context);
    if (wanted.pool !== undefined && !ordered) {
      return wait({
        phase: "Vanished",
        severity: "stalled",
        reason: "Vanished",
        message: `${gone} Its pool decides what follows.`,
      });
    }
    const what = `${gone} It would be made anew, empty.`;
    const allowed = wanted.spec.onVanished === "Recreate" || ordered || consent?.approved !== undefined;
    return (
      awaitPermit(context, { budget: "destroy", key: "vanished", phase: "Vanished", what }) ??
      (allowed ? undefined : awaitApproval(context, "Vanished", { reason: "Vanished", message: what })) ??
      giveUp(context, state)
    );
  },
};
