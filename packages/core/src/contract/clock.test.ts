import { expect, test } from "vitest";
import { hour, minute } from "../duration.ts";
import { waitStart } from "./clock.ts";
import { fenceFor } from "./transport.ts";

const began = Date.UTC(2027, 0, 1);

test.each([hour, -hour, minute / 2, -minute / 2])(
  "a wait outlasts a step of %i ms by no more than its age",
  (aheadMs) => {
    const at = began + minute;
    const start = waitStart({ now: at + 1, clockStep: { aheadMs, at } }, began);
    expect(start).toBeGreaterThanOrEqual(began);
    expect(start).toBeLessThanOrEqual(at);
  },
);

test.each([hour, -hour])("a wait that began after a step of %i ms is exact", (aheadMs) => {
  const moment = { now: began + 2 * minute, clockStep: { aheadMs, at: began } };
  expect(waitStart(moment, began + minute + aheadMs)).toBe(began + minute);
});

test.each([hour, -hour])("after a step of %i ms, a date from a clock that is ahead shortens no wait", (aheadMs) => {
  const moment = { now: began + hour, clockStep: { aheadMs, at: began } };
  expect(waitStart(moment, moment.now + aheadMs + minute)).toBe(moment.now + minute);
});

test.each([
  [0, 0, true],
  [minute, 0, false],
  [0, minute, false],
  [minute, -hour, false],
  [0, -hour, true],
])("after %i ms and a step of %i ms, a fence for a minute is open: %s", (passedMs, aheadMs, open) => {
  const clock = { now: () => began };
  const fence = fenceFor(clock, minute);
  Object.assign(clock, { now: () => began + passedMs, step: { aheadMs, at: began } });
  expect(fence() === undefined).toBe(open);
});
