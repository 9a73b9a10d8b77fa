import { expect, test } from "vitest";
import { gapsOf } from "./gaps.ts";

test("steps that overlap leave no gap, and only a gap with a kill in it is set aside", () => {
  const steps = [
    { name: "d", from: 50, to: 60 },
    { name: "a", from: 0, to: 20 },
    { name: "b", from: 5, to: 10 },
    { name: "c", from: 23, to: 30 },
  ];
  const kills = [12, 40].map((from) => ({ from, to: from + 1 }));
  expect(gapsOf(steps, kills)).toEqual({ gaps: [{ ms: 3, before: "c" }], wholeMs: 40 });
});
