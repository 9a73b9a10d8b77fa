import { expect, test } from "vitest";
import { hour, isoTime, minute } from "./duration.ts";
import { checkWindows, windowAt } from "./windows.ts";

const berlin = (schedule, duration) => ({ schedule, duration, timeZone: "Europe/Berlin" });

/** Each opening and closing in the two days from then, found by asking every minute. */
function changes(windows, from) {
  const seen = [];
  for (let now = Date.parse(from), was = "shut"; now < Date.parse(from) + 48 * hour; now += minute) {
    const state = windowAt(windows, now);
    expect(state.kind === "open" ? state.until : state.next.at).toBeGreaterThan(now);
    if (state.kind !== was) seen.push(`${state.kind} ${isoTime(now).slice(5, 16)}`);
    was = state.kind;
  }
  return seen;
}

test("a window follows the local clock into summer time", () => {
  expect(changes([berlin("0 4 * * *", "1h")], "2027-03-27T00:00Z")).toEqual([
    "open 03-27T03:00",
    "shut 03-27T04:00",
    "open 03-28T02:00",
    "shut 03-28T03:00",
  ]);
});

test("a window in the hour that summer time skips opens at the change, and keeps its length", () => {
  expect(changes([berlin("30 2 * * sun", "2h")], "2027-03-27T00:00Z")).toEqual([
    "open 03-28T01:00",
    "shut 03-28T03:00",
  ]);
});

test("a window in the hour that comes twice opens once", () => {
  expect(changes([berlin("30 2 * * sun", "20m")], "2027-10-30T00:00Z")).toEqual([
    "open 10-31T00:30",
    "shut 10-31T00:50",
  ]);
});

test("windows that overlap make one, and a schedule without a zone is in UTC", () => {
  const windows = [{ schedule: "0 23 * * fri", duration: "3h" }, berlin("0 2 * * sat", "4h")];
  expect(changes(windows, "2027-01-08T00:00Z")).toEqual(["open 01-08T23:00", "shut 01-09T05:00"]);
});

test("the next opening is the soonest, in UTC and as the schedule's clock shows it", () => {
  const windows = [berlin("0 2 1 * *", "1h"), berlin("0 4 * * sun", "1h")];
  expect(windowAt(windows, Date.parse("2027-03-26T00:00Z")).next.text).toBe(
    "2027-03-28T02:00:00Z (Sun 04:00 in Europe/Berlin)",
  );
});

test.each([
  [{ schedule: "0 25 * * *" }, "schedule", "Invalid value for hour: 25"],
  [{ schedule: "0 0 2 * * sat" }, "schedule", "is not a cron expression"],
  [{ schedule: "0 2 31 2 *" }, "schedule", "never comes"],
  [{ schedule: "2027-05-01T00:00:00" }, "schedule", "is a date"],
  [{ schedule: "@reboot" }, "schedule", "is not a cron expression"],
  [{ timeZone: "Europe/Berlim" }, "timeZone", "is not a time zone"],
  [{ timeZone: "BST" }, "timeZone", "is not a time zone"],
  [{ duration: "0s" }, "duration", "at least 1m"],
])("%j is refused, and never opens", (fault, field, words) => {
  const windows = [{ ...berlin("* * * * *", "1h"), ...fault }];
  expect([...checkWindows(windows)]).toEqual([
    { path: ["windows", 0, field], message: expect.stringContaining(words) },
  ]);
  expect(windowAt(windows, Date.parse("2027-05-01T00:00:30Z")).kind).toBe("shut");
});
