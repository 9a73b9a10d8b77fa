import { conditionOf, type Summary } from "../conditions.ts";
import type { Reason } from "../reasons.ts";
import { type Brake, whileBraked } from "./brakes.ts";
import type { Member } from "./members.ts";
import { awaitsReboot } from "./requests.ts";
import { type Census, isAvailable, isDue } from "./resize.ts";

/** @param lacking How many more free hosts the pool needs. */
export function summaryOf(census: Census, lacking: number, repairStopped: string | undefined, brake?: Brake): Summary {
  const summary = progressOf(census, lacking, repairStopped, brake?.restful === true);
  return brake ? whileBraked(census, summary, brake) : summary;
}

function countsOf(available: number, replicas: number, due: number, reboots: number): string {
  const left = [due > 0 && `${due} to be replaced`, reboots > 0 && `${reboots} to be rebooted`].filter(Boolean);
  return `${[`${available} of ${replicas} members are available`, ...left].join(", and ")}.`;
}

/** A member that a person has keeps the others waiting only if its turn has come. */
function pausedReboot(reboots: readonly Member[]): Member | undefined {
  if (reboots.every(({ handsOff }) => handsOff)) return reboots[0];
  return reboots.find(({ handsOff, record }) => handsOff && record.rolling);
}

function rollUnderWay(due: number, reboots: number): string | undefined {
  if (reboots > 0) return "The reboots wait";
  return due > 0 ? "The update waits" : undefined;
}

/** @param waits Whether the members that are due would stay for now, whatever else happened. */
function progressOf(
  { active, leaving, replicas, spec, now }: Census,
  lacking: number,
  repairStopped: string | undefined,
  waits: boolean,
): Summary {
  const available = active.filter((member) => isAvailable(member, now)).length;
  const due = active.filter((member) => isDue(spec, member)).length;
  const reboots = active.filter(awaitsReboot);
  const counts = countsOf(available, replicas, due, reboots.length);
  const roll = rollUnderWay(waits ? 0 : due, reboots.length);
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
    return roll ? stalled("RolloutStopped", `${roll} for ${cause}`) : stalled("MemberStalled", cause);
  }
  const kept = [...leaving, ...active].find(({ handsOff }) => handsOff);
  if (kept && ((due > 0 && !waits) || active.length > replicas || kept.leaving)) {
    return stalled(
      due > 0 ? "RolloutStopped" : "ScalingStopped",
      `It waits for ${kept.name}, which is paused or in maintenance.`,
    );
  }
  const paused = pausedReboot(reboots);
  if (paused)
    return stalled("RolloutStopped", `The reboots wait for ${paused.name}, which is paused or in maintenance.`);
  const off = active.find(({ system, availability }) => system?.adoptedOff && availability === "off");
  if (off) {
    const advice = "Start it at its provider, replace it, or give the template `powered: true`.";
    return stalled("MemberStalled", `${off.name} was adopted while it was off, and is left so. ${advice}`);
  }
  if (lacking > 0) {
    const message = `${counts} Waiting for ${lacking} more Available hosts that match the hostSelector.`;
    return { severity: "working", reason: "NoFreeHost", message };
  }
  if (reboots.length > 0) return { severity: "working", reason: "Rebooting", message: counts };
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
