import { expect, test } from "vitest";
import { hour } from "./duration.ts";
import { grantLeave, judgeDestruction } from "./guard.ts";

const judge = (changes) => judgeDestruction({ marked: 100, asking: 1, approved: 0, held: 0, now: hour, ...changes });
const spent = (at, count) => ({ spent: [{ at, count, marked: 100 }] });

test.each([
  ["a tenth of the fleet", { asking: 10 }, "granted"],
  ["one more", { asking: 11 }, "held"],
  ["three of a small fleet", { marked: 4, asking: 3 }, "granted"],
  ["any, where maxDestroy is 0", { maxDestroy: 0 }, "held"],
  ["the tenth as it was at the hour's start", { marked: 91, record: spent(1, 9) }, "granted"],
  ["more within the hour", { record: spent(1, 10) }, "held"],
  ["more after the hour", { record: spent(0, 10) }, "granted"],
  ["one that joins a hold", { held: 11 }, "held"],
])("destroying %s is %j", (_what, changes, answer) => {
  expect(judge(changes).answer).toBe(answer);
});

test("approved destructions count, and held ones do not yet", () => {
  expect(judge({ asking: 20, approved: 5 }).record.spent).toEqual([{ at: hour, count: 5, marked: 100 }]);
});

test("a host that is down uses up the room, and can have leave itself", () => {
  const leave = (asking) => grantLeave({ maxUnavailable: 1, out: [], down: new Set(["a"]), asking });
  expect([leave(["b"]), leave(["b", "a"])]).toEqual([[], ["a"]]);
});
