import { conditionOf, type Outlook } from "../conditions.ts";
import { type Census, isAvailable } from "./resize.ts";

/** @param lacking How many more free hosts the pool needs. */
export function outlookOf(
  { active, leaving, replicas, spec, now }: Census,
  lacking: number,
  repairStopped?: string,
): Outlook {
  const available = active.filter((member) => isAvailable(member, now)).length;
  const outdated = spec.strategy === "OnDelete" ? 0 : active.filter((member) => member.outdated).length;
  const counts = `${available} of ${replicas} members are available${outdated > 0 ? `, and ${outdated} outdated` : ""}.`;
  const stuck = [...active, ...leaving].find(({ stalled }) => stalled);
  if (repairStopped)
    return { tone: "stalled", reason: "RepairStopped", message: `${counts} Repair has stopped: ${repairStopped}.` };
  if (stuck) {
    const cause = `${stuck.name}: ${conditionOf(stuck.host.status, "Stalled")?.message}`;
    if (outdated === 0) return { tone: "stalled", reason: "MemberStalled", message: `${counts} ${cause}` };
    return { tone: "stalled", reason: "RolloutStopped", message: `${counts} The update waits for ${cause}` };
  }
  const kept = active.find(({ handsOff }) => handsOff);
  if (kept && (outdated > 0 || active.length > replicas)) {
    return {
      tone: "stalled",
      reason: outdated > 0 ? "RolloutStopped" : "ScalingStopped",
      message: `${counts} It waits for ${kept.name}, which is paused or in maintenance.`,
    };
  }
  if (lacking > 0) {
    return {
      tone: "working",
      reason: "NoFreeHost",
      message: `${counts} Waiting for ${lacking} more Available hosts that match the hostSelector.`,
    };
  }
  const serving = active.filter((member) => isAvailable(member, now) || member.handsOff).length;
  if (outdated > 0) return { tone: "working", reason: "Updating", message: counts };
  const whole = serving === replicas && active.length === replicas && leaving.length === 0;
  return whole
    ? { tone: "ready", reason: "Available", message: counts }
    : { tone: "working", reason: "Scaling", message: counts };
}
