import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { Budget } from "./budget.ts";

function spendAll(budget, bucket, write, now) {
  let spent = 0;
  for (; budget.affordableAt(bucket, 1, write, now) <= now; spent++) budget.spend(bucket, now);
  return spent;
}

test("writes stop early enough for listings, and both leave a tenth to other tools", () => {
  const budget = new Budget();
  budget.report({ perHour: 3600, remaining: 1000 }, 0);
  expect([spendAll(budget, "", true, 0), spendAll(budget, "", false, 0)]).toEqual([460, 180]);
  expect(budget.affordableAt("", 20, false, 0)).toBe(20_000);
});

test("the vendor's next report replaces our own count", () => {
  const budget = new Budget();
  budget.report({ perHour: 3600, remaining: 3600 }, 0);
  budget.report({ perHour: 3600, remaining: 0 }, minute);
  expect(budget.affordableAt("", 1, false, minute)).toBe(minute + 361_000);
});

test("a published limit holds over any hour, and only for its own bucket", () => {
  const budget = new Budget({ reset: 50 });
  expect(spendAll(budget, "reset", true, 30 * minute)).toBe(42);
  expect(budget.affordableAt("reset", 1, true, hour)).toBe(90 * minute);
  expect(budget.affordableAt("ssh", 1000, true, hour)).toBe(hour);
});
