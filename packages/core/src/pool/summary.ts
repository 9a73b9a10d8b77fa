import { conditionOf, type Summary } from "../conditions.ts";
import type { Reason } from "../reasons.ts";
import { describeOpening } from "../windows.ts";
import type { Member } from "./members.ts";
import { type Census, isAvailable, isDue } from "./resize.ts";
import type { PoolWindow } from "./windows.ts";

/** @param lacking How many more free hosts the pool needs. */
export function summaryOf(
  census: Census,
  lacking: number,
  repairStopped: string | undefined,
  window: PoolWindow,
): Summary {
  const summary = progressOf(census, lacking, repairStopped, window.awaited !== undefined);
  const nextWindow = window.awaited;
  if (!nextWindow) return summary;
  const message = `${summary.message} The update waits for ${describeOpening(nextWindow)}.`;
  const { active, leaving, replicas, size, now } = census;
  const serving = active.filter((member) => isAvailable(member, now) || member.handsOff).length;
  // A successor that came up too late stays beside the member that it is to replace.
  const resting = active.length === replicas || (!window.letsFinish && size <= replicas);
  const whole = summary.reason === "Updating" && serving === active.length && resting && serving >= replicas;
  return whole && leaving.length === 0
    ? { severity: "ready", reason: "WaitingForWindow", message, nextWindow }
    : { ...summary, message, nextWindow };
}

function progressOf(
  { active, leaving, replicas, spec, now }: Census,
  lacking: number,
  repairStopped: string | undefined,
  waits: boolean,
): Summary {
  const available = active.filter((member) => isAvailable(member, now)).length;
  const due = active.filter((member) => isDue(spec, member)).length;
  const counts = `${available} of ${replicas} members are available${due > 0 ? `, and ${due} to be replaced` : ""}.`;
  const stalled = (reason: Reason, why: string): Summary => ({
    severity: "stalled",
    reason,
    message: `${counts} ${why}`,
  });
  if (repairStopped) return stalled("RepairStopped", `Repair has stopped: ${repairStopped}.`);
  const born = active.find(({ bornOutdated }) => bornOutdated);
  if (born) return stalled("RolloutStopped", `${born.name}: ${conditionOf(born.host.status, "Drifted")?.message}`);
  const stuck = [...active, ...leaving].find(({ stalled, needsTurn, host }) => {
    const queued = needsTurn && conditionOf(host.status, "Ready")?.reason === "WaitingForOthers";
    return stalled && !(queued && lacking > 0);
  });
  if (stuck) {
    const cause = `${stuck.name}: ${conditionOf(stuck.host.status, "Stalled")?.message}`;
    return due === 0 || waits
      ? stalled("MemberStalled", cause)
      : stalled("RolloutStopped", `The update waits for ${cause}`);
  }
  const kept = [...leaving, ...active].find(({ handsOff }) => handsOff);
  if (kept && ((due > 0 && !waits) || active.length > replicas || kept.leaving)) {
    return stalled(
      due > 0 ? "RolloutStopped" : "ScalingStopped",
      `It waits for ${kept.name}, which is paused or in maintenance.`,
    );
  }
  const off = active.find(({ system, availability }) => system?.adoptedOff && availability === "off");
  if (off) {
    const advice = "Start it at its provider, replace it, or give the template `powered: true`.";
    return stalled("MemberStalled", `${off.name} was adopted while it was off, and is left so. ${advice}`);
  }
  if (lacking > 0) {
    const message = `${counts} Waiting for ${lacking} more Available hosts that match the hostSelector.`;
    return { severity: "working", reason: "NoFreeHost", message };
  }
  if (due > 0) return { severity: "working", reason: "Updating", message: counts };
  const serving = active.filter((member) => isAvailable(member, now) || member.handsOff).length;
  const whole = serving === replicas && active.length === replicas && leaving.length === 0;
  return whole
    ? { severity: "ready", reason: "Available", message: counts }
    : { severity: "working", reason: "Scaling", message: counts };
}

/** For a pool that is removed with deletionPolicy Delete. */
export function summaryOfRemoval(members: readonly Member[]): Summary {
  const left = `Members left: ${members.length}.`;
  const stuck = members.find(({ handsOff, stalled }) => handsOff || stalled);
  if (!stuck) return { severity: "working", reason: "Deleting", message: left };
  const message = `${left} It waits for ${stuck.name}: ${conditionOf(stuck.host.status, "Ready")?.message}`;
  return { severity: "stalled", reason: "Deleting", message };
}
