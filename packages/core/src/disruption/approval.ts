import { type Moment, wallTime } from "../contract/clock.ts";
import { isAmbiguous, rebuildingHash } from "../diff.ts";
import { minute } from "../duration.ts";
import type { HostContext } from "../host/context.ts";
import { newestRemoval } from "../host/marks.ts";
import { describeWhy } from "../host/orders.ts";
import { systemOf } from "../host/state.ts";
import { command, type Step } from "../host/step.ts";
import { laterPool, marksByName } from "../host/wanted.ts";
import { poolLabel } from "../resources.ts";
import { destroysData, type Operation, type Review } from "./disruption.ts";
import { awaitApproval, type Question, withdrawHold } from "./hold.ts";

const outcomes: Readonly<Record<Operation, string>> = {
  delete: "deleted",
  rebuild: "installed anew",
  wipe: "wiped",
  install: "wiped and installed",
  release: "powered off and unmarked",
  unenrol: "unmarked",
  inspect: "rebooted for inspection",
  reboot: "rebooted",
  resize: "stopped and changed",
  service: "restarted for servicing",
  powerOff: "powered off",
  drain: "drained",
};

/** Such as "Server 7 would be wiped, because its state is Absent." */
export function describeDisruption({ context, disruption }: Review): string {
  const { operation, cause } = disruption;
  return `Server ${context.found.server.id} would be ${outcomes[operation]}, because ${describeWhy(cause, context.record)}.`;
}

/** Whether the Host, or its HostProvider for a whole new rack, gives up whatever an unknown machine holds. */
export function overwriteAllowed({ wanted, now, clockStep }: Pick<HostContext, "wanted"> & Moment): boolean {
  const date = wallTime({ now, clockStep });
  return [wanted.spec.overwriteUntil, wanted.hostProvider.spec.overwriteUntil].some(
    (until) => until !== undefined && date <= Date.parse(until.includes("T") ? until : `${until}T23:59:59.999Z`),
  );
}

/** A machine that is switched off may be anybody's as well: a power cut switches them all off. */
function unknownMachine(review: Review): Question | undefined {
  const { context, from, risk, disruption } = review;
  if (risk !== "unknown" || disruption.operation === "unenrol") return undefined;
  const what = describeDisruption(review);
  if (from.kind === "InService") {
    const doubt = from.system.unclaimed
      ? "It runs a system that no pool claims."
      : "It no longer shows this host's mark.";
    return destroysData(disruption.operation) ? { reason: "UnknownMachine", message: `${what} ${doubt}` } : undefined;
  }
  const { stamp, mark } = context.found;
  // The date is for machines with no mark. This one may run the system of a Host whose name has changed since.
  const stamped = !mark && stamp !== undefined && stamp !== from.binding.token;
  if (!stamped && overwriteAllowed(context)) return undefined;
  const keep = context.wanted.spec.adopt ? "remove `adopt` from its Host and add it again" : "set `adopt` on its Host";
  if (stamped) {
    const doubt = "Its stamp says that this fleet has used it, perhaps under another name.";
    return { reason: "UnknownMachine", message: `${what} ${doubt} To keep what is on it, ${keep}.` };
  }
  const advice = `To keep what is on it, ${keep}. For new machines, set \`overwriteUntil\` to a date on the Host or its HostProvider.`;
  return { reason: "UnknownMachine", message: `${what} Nothing says what it holds. ${advice}` };
}

function staleRecordDoubt({ context, from, disruption, risk }: Review): string | undefined {
  if (!destroysData(disruption.operation) || risk === "none") return undefined;
  const { unconfirmedSince, installed } = systemOf(from) ?? {};
  if (unconfirmedSince !== undefined) return "Nothing confirms that it still runs the system that Hostwright knows of.";
  if (context.record.hook?.value === "lost")
    return "Its mark says that its Host had a hook, which may have been lost with the state.";
  if (disruption.cause === "Request") return undefined;
  const pool = laterPool(context.found.mark, context.wanted, context.fleet);
  if (pool) return `Its mark says that it belongs to pool ${pool} by now, so the state may be an old backup.`;
  if ((disruption.cause === "Outdated" || disruption.cause === "Roll") && installed && isAmbiguous(installed))
    return "Its record was lost, and its mark, from an earlier release, cannot tell a change from a default that was written out.";
  const order = context.record.member?.leave ?? systemOf(from)?.replace;
  return order?.unconfirmed
    ? "Its pool has members that it did not remember, so the state may be an old backup."
    : undefined;
}

/** The record that asks for this may be a restored backup, or may have replaced a lost one that spared the server. */
function retained(review: Review): Question | undefined {
  const { context, risk, disruption } = review;
  const keep = `To keep it, run ${command(context, "forget")}.`;
  const ask = (doubt: string): Question => ({
    reason: "Retained",
    message: `${describeDisruption(review)} ${doubt} ${keep}`,
  });
  const { title } = context.wanted.provider;
  const doubt = staleRecordDoubt(review);
  if (doubt) return ask(doubt);
  // Deleting a cloud member's Host is a request, and no policy governs it.
  const byHost = disruption.cause === "HostRemoved" && context.host.metadata.labels?.[poolLabel] === undefined;
  if (!byHost && disruption.cause !== "PoolRemoved") return undefined;
  if (marksByName(context.wanted)) {
    return risk === "none" ? undefined : ask(`Its mark at ${title} cannot confirm that Delete was the last policy.`);
  }
  const policy = newestRemoval(context)?.value ?? "both";
  if (policy === "both" || policy === (byHost ? "host" : "pool")) return undefined;
  return ask("Its mark says that Retain was applied later, so the state may be an old backup.");
}

/** A rebuild of unknown outcome is repeated only this soon. Later, the new system may be in use. */
const repeatWithinMs = 5 * minute;

function mayHoldNewData(review: Review): Question | undefined {
  const { context, from, risk, disruption } = review;
  const { operation, cause, sentAt } = disruption;
  const unanswered = operation === "rebuild" && context.now > (sentAt ?? Infinity) + repeatWithinMs;
  const rebuilt = unanswered || (cause === "Outdated" && systemOf(from)?.installed?.hash === rebuildingHash);
  if (!rebuilt && !(cause === "FailedInstall" && risk !== "none")) return undefined;
  const doubt = rebuilt ? "An earlier rebuild may have gone through" : "It failed a while ago";
  return { reason: "MayHoldData", message: `${describeDisruption(review)} ${doubt}, so it may be in use by now.` };
}

/** Asks a person wherever the inventory alone cannot give up what is on the server. */
export function approval(review: Review): Step | undefined {
  const { context, phase } = review;
  for (const question of [unknownMachine(review), retained(review), mayHoldNewData(review)]) {
    const held = question && awaitApproval(context, phase, question);
    if (held) return held;
  }
  return withdrawHold(context, "UnknownMachine", "Retained", "MayHoldData");
}
