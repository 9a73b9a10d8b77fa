import { expect, test } from "vitest";
import { minute, second } from "../duration.ts";
import { pollTime } from "./act.ts";

test.each([
  ["at once after a request", 0, 20 * second, second / 4],
  ["four times in a quick step's usual length", 30 * second, 20 * second, 5 * second],
  ["every 15 seconds in a slow step", 4 * minute, 5 * minute, 15 * second],
  ["every minute once a step is overdue", 10 * minute, 5 * minute, minute],
])("the provider is polled %s", (_words, elapsed, usualMs, wait) => {
  expect(pollTime(elapsed, 0, usualMs) - elapsed).toBe(wait);
});
