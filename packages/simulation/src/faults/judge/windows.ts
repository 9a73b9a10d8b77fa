import { durationMs, hour, type MaintenanceWindow, minute } from "@hostwright/core";
import type { Case } from "./case.ts";
import { causesToDestroy, keptMembers, mayResize, mayStop } from "./consent.ts";
import { needsService } from "./firmware.ts";
import type { System } from "./systems.ts";
import type { Revision } from "./wishes.ts";

const everyMs = 2 * hour;

/** The windows that histories use. Each comes every two hours, so the judge needs no cron library to follow it. */
export const someWindows = {
  UTC: { window: { schedule: "0 */2 * * *", duration: "15m" }, firstAt: 0 },
  Kolkata: { window: { schedule: "0 */2 * * *", duration: "15m", timeZone: "Asia/Kolkata" }, firstAt: 30 * minute },
  short: { window: { schedule: "20 */2 * * *", duration: "1m" }, firstAt: 20 * minute },
} as const;

function wasOpen(windows: readonly MaintenanceWindow[] | undefined, now: number, withinMs: number): boolean {
  if (!windows) return true;
  return Object.values(someWindows).some(({ window, firstAt }) => {
    const { schedule, duration, timeZone }: MaintenanceWindow = window;
    const given = windows.some((it) => it.schedule === schedule && it.timeZone === timeZone);
    return given && (now - firstAt) % everyMs < durationMs(duration, 0) + withinMs;
  });
}

/** The revisions that what reaches the vendor now may have begun under. A machine takes minutes to prepare. */
function lately(
  { account, world, wishes }: Case,
  at = world.clock.now(),
): { readonly withinMs: number; readonly revisions: Revision[] } {
  const withinMs = (account.provider.kind === "cloud" ? 2 : 12) * minute;
  return { withinMs, revisions: wishes.since(at - withinMs) };
}

/** A system is drained or stopped. If nothing but an update asks for that, a window has to be open. */
export function judgeBeginning(c: Case, system: System): void {
  const causes = causesToDestroy(c, system);
  const serviced = !system.server?.systemDown && needsService(c, system, c.wishes.current);
  const inPlace = serviced || mayResize(c, system);
  const updated = causes.length > 0 ? causes.every((cause) => cause === "outdated") : inPlace;
  const asked = mayStop(c, system, false) || c.wishes.of(system.host ?? "").maintenance !== undefined;
  if (!updated || asked || !system.holdsData) return;
  const { withinMs, revisions } = lately(c);
  const allows = ({ pools, hosts }: Revision): boolean => {
    const owner = system.pool ? pools.get(system.pool) : hosts.get(system.host ?? "");
    return wasOpen(owner?.spec.windows, c.world.clock.now(), withinMs);
  };
  if (!revisions.some(allows)) c.find("windows", `the update of ${system.host} begins outside its window`);
}

/** A member is made. If its pool is whole and well without it, it is an update's surge, and a window has to be open. */
export function judgeSurge(c: Case, system: System): void {
  const { pool } = system;
  if (!pool) return;
  const staying = keptMembers(c, pool).filter((member) => {
    const { replace, maintenance } = c.wishes.of(member.host ?? "");
    const well = member.hasServed && !member.vanished && !member.illness && !member.asideAt;
    return member !== system && well && member.takenOutAt === undefined && !replace && !maintenance;
  });
  // A surge begins when its member appears, and what has begun finishes, however many tries its server takes.
  const stored = c.account.provider.kind === "cloud" && c.systems.hostOf(system.host)?.metadata.creationTimestamp;
  const beganAt = stored ? Date.parse(stored) : c.world.clock.now();
  const { withinMs, revisions } = lately(c, beganAt);
  const allows = ({ pools }: Revision): boolean => {
    const { replicas = Infinity, windows } = pools.get(pool)?.spec ?? {};
    return staying.length < replicas || wasOpen(windows, beganAt, withinMs);
  };
  if (!revisions.some(allows)) c.find("windows", `pool ${pool} surges with ${system.host} outside its window`);
}
