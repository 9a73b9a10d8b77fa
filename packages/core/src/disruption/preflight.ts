import { describeFault, retryPolicies, sentence } from "@hostwright/errors";
import { wallTime } from "../contract/clock.ts";
import type { CloudProvider, PhysicalProvider } from "../contract/provider.ts";
import type { Replacing } from "../contract/session.ts";
import { isoTime, minute, second } from "../duration.ts";
import { act, hasPassed } from "../host/act.ts";
import { awaitObjects } from "../host/dependencies.ts";
import { awaitFreeNodeName, deleteStaleNode } from "../host/node.ts";
import { inputsDigest } from "../host/retry.ts";
import { machineOf } from "../host/server-diff.ts";
import { blocked, type Step, wait, working } from "../host/step.ts";
import { awaitSupplies } from "../host/supplies.ts";
import { keyOfDisruption, progressed, type Review } from "./disruption.ts";

/** How old the provider's word may be when a system is given up on it. */
const freshMs = 5 * minute;

/**
 * Stock changes by the minute, so a word that depends on it counts for less. A vendor may be too slow for that, and
 * would be asked for ever, so the time doubles whenever a word that was asked for anew has expired as well.
 */
function lifeOfWord({ context }: Review, by: Replacing["by"]): number {
  if (by === "rebuild") return freshMs;
  const expired = Math.max(0, (context.checks.preflight?.repeats ?? 0) - 1);
  return Math.min(30 * second * 2 ** expired, freshMs);
}

function makesRoom({ context, disruption }: Review): boolean {
  const { verb, operation } = disruption;
  const leavesForSuccessor = (verb === "delete" || verb === "wipe") && context.record.member?.leave?.makesRoom;
  return verb === "replace" || operation === "install" || (leavesForSuccessor ?? false);
}

function verificationKey({ context, disruption }: Review): string {
  return `${keyOfDisruption(disruption)}/${inputsDigest(context)}`;
}

const checking = "Checking that the new server can be made.";

function askProvider(review: Review, by: Replacing["by"]): Step | undefined {
  const { context, phase, atLastMoment } = review;
  const key = verificationKey(review);
  if (hasPassed(context, "preflight", key, atLastMoment ? lifeOfWord(review, by) : undefined)) return undefined;
  return act(context, working(phase, "Verifying", checking), {
    action: { kind: "verify", by },
    check: { kind: "preflight", key },
  });
}

function onMachine(review: Review, provider: PhysicalProvider): Step | undefined {
  const { context, disruption, phase } = review;
  const { operation } = disruption;
  if (operation !== "wipe" && operation !== "install") return undefined;
  const machine = machineOf(context);
  const installs = makesRoom(review);
  const fault =
    provider.preflight?.(machine, "wipe") ?? (installs ? provider.preflight?.(machine, "install") : undefined);
  if (fault)
    return blocked(phase, fault.class, `${sentence(describeFault(fault))} ${retryPolicies[fault.class].advice}`);
  if (operation === "wipe")
    return installs ? (awaitSupplies(context, phase) ?? askProvider(review, "rebuild")) : undefined;
  return awaitSupplies(context, phase) ?? deleteStaleNode(context, phase) ?? awaitFreeNodeName(context, phase);
}

function awaitStock({ context, phase }: Review, provider: CloudProvider): Step | undefined {
  const placements = provider.placements(context.wanted.subject.spec);
  const until = Math.min(...placements.map((placement) => context.soldOut.get(placement) ?? 0));
  if (until <= context.now) return undefined;
  const message = `There is no stock of ${placements.join(" or ")}, so the server is kept. Asking again at ${isoTime(wallTime(context, until))}.`;
  return wait({ phase, severity: "stalled", reason: "Capacity", message }, { until });
}

function atCloud(review: Review, provider: CloudProvider): Step | undefined {
  const { context, disruption, risk, phase, atLastMoment } = review;
  const { operation: by, verb, sentAt } = disruption;
  if (by !== "delete" && by !== "rebuild" && by !== "resize") return undefined;
  // A resize that has stopped the server is better finished than checked again.
  const needed = by === "resize" ? sentAt === undefined : makesRoom(review) && risk !== "none";
  if (!needed) return undefined;
  const lacking =
    (by === "resize" ? awaitObjects : awaitSupplies)(context, phase) ??
    (by === "delete" ? awaitStock(review, provider) : undefined);
  const waiting = lacking ?? askProvider(review, by);
  if (waiting) return waiting;

  const key = verificationKey(review);
  const handsOver = by === "delete" && verb === "replace" && atLastMoment && sentAt === undefined;
  if (!handsOver || hasPassed(context, "handover", key, freshMs)) return undefined;
  const onResult = (handover: unknown) => ({ state: progressed(review, { handover }) });
  return act(context, working(phase, "Verifying", checking), {
    action: { kind: "handover", onResult },
    check: { kind: "handover", key },
  });
}

/** Nothing is stopped or destroyed to make room for something until all that can be known about making it is checked. */
export function preflight(review: Review): Step | undefined {
  const { provider } = review.context.wanted;
  return provider.kind === "cloud" ? atCloud(review, provider) : onMachine(review, provider);
}
