import { type HostContext, hasServer } from "../context.ts";
import { deleteStaleNode, learnLateNode, revokeJoinToken } from "../node.ts";
import { dated, isQuarantined } from "../record.ts";
import { reenrol } from "../recover.ts";
import { reportService, survey } from "../servicing.ts";
import type { Clean } from "../state.ts";
import { blocked, command, type Note, note } from "../step.ts";
import { syncInPlace, upkeep } from "../sync-in-place.ts";
import { awaitSecrets, beginDisruption, causeOfEnd, type Handler, inspection, unseen } from "./handler.ts";

/** A machine that is wiped has left its pool. One that has needed too many repairs is set aside. */
function leavePool({ record, wanted, now }: HostContext): Note | undefined {
  if (!wanted.leaving && !wanted.poolRemoved) return undefined;
  const limit = record.member?.leave?.quarantineAt;
  if (limit === undefined) return note({ member: undefined });
  const repairs = (record.repairs ?? 0) + 1;
  return note({
    member: undefined,
    repairs,
    aside: repairs >= limit ? dated("quarantined", now, record.aside) : record.aside,
  });
}

export const clean: Handler<Clean> = {
  learn(context, { binding }) {
    if (!hasServer(context)) return reenrol(context, binding, { wasEmpty: context.confirmed });
    if (context.found.content === "clean") return learnLateNode(context, binding) ?? leavePool(context);
    return note({ state: { kind: "Foreign", binding, since: context.now } });
  },

  purpose(context, { binding }, diff) {
    const { state } = context.wanted;
    if (state === "Absent") return { verb: "delete", cause: causeOfEnd(context), operation: "release" };
    if (binding.inspection === "due" || (state === "Inspected" && binding.inspection !== "done")) return inspection;
    return state === "Provisioned"
      ? { verb: "create", cause: "NothingInstalled", operation: "install" }
      : upkeep(context, diff);
  },

  step(context, state, purpose, diff) {
    if (!hasServer(context) || !diff) return unseen(context);
    const { wanted, record } = context;
    const phase = wanted.state === "Provisioned" ? "Pending" : "Wiping";
    const tidying = deleteStaleNode(context, phase) ?? revokeJoinToken(context, phase) ?? survey(context, purpose);
    if (tidying) return tidying;
    const disruption = beginDisruption(context, state, purpose);
    if (disruption) return awaitSecrets(context) ?? disruption;
    const step = syncInPlace(context, diff, wanted.state);
    if (step.kind !== "wait" || step.summary.severity !== "ready") return step;
    if (!isQuarantined(record)) return reportService(context, diff, wanted.state) ?? step;
    const message = `It is set aside after repeated repairs. Mend it, then run ${command(context, "maintain", "--end")}.`;
    return blocked("Maintenance", "Quarantined", message);
  },
};
