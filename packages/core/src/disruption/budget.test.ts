import { expect, test } from "vitest";
import { ago, now } from "../../test/situation.ts";
import { hour, minute } from "../duration.ts";
import { firstRevisionUntil, judgeBudget } from "./budget.ts";

const asking = (count, more) => Array.from({ length: count }, () => ({ approved: false, ...more }));
const batch = (at, count, marked = 10) => ({ at, count, marked });
const judge = (facts) => judgeBudget({ budget: "destroy", marked: 10, held: 0, unused: [], now, ...facts });
const three = [batch(ago(30 * minute), 3)];

// biome-ignore format: a table
test.each([
  ["3 of 10 servers may go", { requests: asking(3) }, true],
  ["4 of 10 may not", { requests: asking(4) }, false],
  ["a tenth of a large fleet may go", { marked: 109, requests: asking(10) }, true],
  ["more than a tenth may not", { marked: 109, requests: asking(11) }, false],
  ["maxDestroy raises the limit", { limit: 8, requests: asking(8) }, true],
  ["maxDestroy 0 holds even one", { limit: 0, requests: asking(1) }, false],
  ["those of the last hour count", { spent: three, requests: asking(1) }, false],
  ["earlier ones do not", { spent: [batch(ago(62 * minute), 3)], requests: asking(3) }, true],
  ["a count ends after 61 minutes", { spent: [batch(ago(61 * minute), 3)], requests: asking(3) }, true],
  ["an unused permit takes its place then", { unused: [ago(61 * minute)], requests: asking(3) }, false],
  ["those that are held count, so none slips past them", { held: 4, requests: asking(1) }, false],
  ["an old permit that is yet to be used counts", { unused: [ago(2 * hour)], requests: asking(3) }, false],
  ["a recent one counts once", { spent: [batch(ago(minute), 1)], unused: [ago(minute)], requests: asking(2) }, true],
  ["the tenth is of the fleet at the hour's start",
    { spent: [batch(ago(minute), 9, 100)], marked: 91, requests: asking(1) }, true],
  ["growth within the hour does not raise it", { spent: three, marked: 100, requests: asking(1) }, false],
  ["20 may be added to a small fleet", { budget: "create", requests: asking(20) }, true],
  ["21 may not", { budget: "create", requests: asking(21) }, false],
  ["a large fleet may double", { budget: "create", marked: 50, requests: asking(50) }, true],
  ["it may not double again within the hour",
    { budget: "create", spent: [batch(ago(minute), 50, 50)], marked: 100, requests: asking(1) }, false],
])("the budget: %s", (_words, facts, granted) => {
  expect(judge(facts).granted).toBe(granted);
});

// biome-ignore format: a table
test.each([
  ["those that are granted are stored", { requests: asking(2) }, [batch(now, 2)]],
  ["those that are refused are not", { spent: three, requests: asking(1) }, three],
  ["an approved one is stored beyond the limit",
    { spent: three, requests: [...asking(1), ...asking(1, { approved: true })] }, [...three, batch(now, 1)]],
  ["a delayed one moves to now",
    { spent: three, requests: asking(1, { countedAt: ago(30 * minute) }) },
    [batch(ago(30 * minute), 2), batch(now, 1)]],
  ["it does so beyond the limit too",
    { limit: 0, spent: three, requests: asking(1, { countedAt: ago(30 * minute) }) },
    [batch(ago(30 * minute), 2), batch(now, 1)]],
  ["old ones are dropped", { spent: [batch(ago(2 * hour), 3)], requests: [] }, []],
])("the counts: %s", (_words, facts, spent) => {
  expect(judge(facts).spent).toEqual(spent);
});

const at = (minutes) => ago(hour) + minutes * minute;
const fresh = { hasServers: false };
const begun = { hasServers: true, until: at(10) };

// Each row gives the minutes at which Hosts were stored, and those of them that maxCreate does not count.
// biome-ignore format: a table
test.each([
  ["a provider without servers has all its Hosts in it", { ...fresh, atomicApply: true }, [0, 30], [0, 30]],
  ["the next commit is not in it", { ...begun, until: at(0), atomicApply: true }, [0, 1], [0]],
  ["a provider that had servers before has none", { hasServers: true }, [0], []],
  ["objects that are applied one at a time are in it", fresh, [0, 30], [0, 30]],
  ["it lasts while they keep coming", begun, [0, 9, 18, 27], [0, 9, 18, 27]],
  ["their order does not matter", begun, [27, 18, 9, 0], [27, 18, 9, 0]],
  ["one that comes at its very end prolongs it", begun, [10, 19], [10, 19]],
  ["a commit has all that is stored until now in it", { ...fresh, atomicApply: true, storedAt: [] }, [60, 61], [60]],
  ["it ends once ten minutes pass with no new object", begun, [0, 9, 20, 21], [0, 9]],
])("the first revision: %s", (_words, facts, stored, first) => {
  const until = firstRevisionUntil({ atomicApply: false, storedAt: stored.map(at), now, ...facts });
  expect(stored.filter((minutes) => at(minutes) <= until)).toEqual(first);
});

test("the first revision stays open for ten minutes after its newest object", () => {
  expect(firstRevisionUntil({ ...fresh, atomicApply: false, storedAt: [at(0), at(5)], now })).toBe(at(15));
});

test("a provider that had servers before has no first revision", () => {
  expect(firstRevisionUntil({ hasServers: true, atomicApply: true, storedAt: [at(0)], now })).toBeUndefined();
});
