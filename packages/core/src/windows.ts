import { messageOf } from "@hostwright/errors";
import { Cron } from "croner";
import type { Problem } from "./contract/provider.ts";
import { durationMs, isoTime, minute } from "./duration.ts";
import type { MaintenanceWindow } from "./schema/windows.ts";

type Schedule =
  | { readonly kind: "valid"; readonly cron: Cron; readonly local: Intl.DateTimeFormat }
  | { readonly kind: "invalid"; readonly field: keyof MaintenanceWindow; readonly message: string };

function localFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  // An abbreviation is ambiguous: BST would be taken for Bangladesh, and EST has no summer time.
  if (timeZone !== "UTC" && !timeZone.includes("/")) return undefined;
  try {
    return new Intl.DateTimeFormat("en-GB", { timeZone, weekday: "short", hour: "2-digit", minute: "2-digit" });
  } catch {
    return undefined;
  }
}

function parse(schedule: string, timeZone: string): Schedule {
  const local = localFormat(timeZone);
  if (!local)
    return { kind: "invalid", field: "timeZone", message: `"${timeZone}" is not a time zone such as Europe/Berlin` };
  const invalid = (why: string): Schedule => ({ kind: "invalid", field: "schedule", message: `"${schedule}" ${why}` });
  try {
    const cron = new Cron(schedule, { timezone: timeZone, mode: "5-part" });
    if (cron.getOnce()) return invalid("is a date, and not a cron expression");
    return cron.nextRun(new Date(0)) ? { kind: "valid", cron, local } : invalid("never comes");
  } catch (error) {
    return invalid(`is not a cron expression: ${messageOf(error).replace(/^CronPattern: |\.$/g, "")}`);
  }
}

/** Every decision checks its spec, and parsing costs many times as much as the rest of that. */
const parsed = new Map<string, Schedule>();
const mostParsed = 10_000;

function scheduleOf({ schedule, timeZone = "UTC" }: MaintenanceWindow): Schedule {
  const key = JSON.stringify([schedule, timeZone]);
  const known = parsed.get(key) ?? parse(schedule, timeZone);
  if (parsed.size >= mostParsed) parsed.clear();
  parsed.set(key, known);
  return known;
}

export function* checkWindows(windows: readonly MaintenanceWindow[] | undefined): Iterable<Problem> {
  if (windows?.length === 0) yield { path: ["windows"], message: "give at least one window, or leave this out" };
  for (const [index, window] of (windows ?? []).entries()) {
    const schedule = scheduleOf(window);
    if (schedule.kind === "invalid") yield { path: ["windows", index, schedule.field], message: schedule.message };
    if (durationMs(window.duration, 0) < minute)
      yield { path: ["windows", index, "duration"], message: "a window has to last at least 1m" };
  }
}

export interface Opening {
  readonly at: number;
  /** Such as "2027-03-28T01:00:00Z (Sun 03:00 in Europe/Berlin)". */
  readonly text: string;
}

export type WindowState =
  /** Another window may be open by `until`. */
  | { readonly kind: "open"; readonly until: number }
  /** Only windows that are not valid have no next opening. */
  | { readonly kind: "shut"; readonly next?: Opening };

/**
 * A window lasts for its duration in real time, whatever the local clock does meanwhile.
 * @param longerMs Takes each window to last this much longer.
 */
export function windowAt(windows: readonly MaintenanceWindow[] | undefined, now: number, longerMs = 0): WindowState {
  if (!windows) return { kind: "open", until: Infinity };
  let next: Opening | undefined;
  for (const window of windows) {
    const schedule = scheduleOf(window);
    if (schedule.kind === "invalid") continue;
    const length = durationMs(window.duration, 0) + longerMs;
    const at = schedule.cron.nextRun(new Date(Math.max(0, now - length)))?.getTime() ?? Infinity;
    if (at <= now) return { kind: "open", until: at + length };
    if (at >= (next?.at ?? Infinity)) continue;
    const local = window.timeZone ? ` (${schedule.local.format(at)} in ${window.timeZone})` : "";
    next = { at, text: isoTime(at) + local };
  }
  return { kind: "shut", next };
}

export function describeOpening({ text }: Pick<Opening, "text">): string {
  return `the maintenance window that opens at ${text}`;
}
