import { fail, fault, ok } from "@hostwright/errors";
import { expect, test } from "vitest";
import { readNumberedPages } from "./numbered-pages.ts";

const upTo = (count: number) => Array.from({ length: count }, (_, id) => id);

/** Reads pages of four, and calls `change` before each request but the first. */
async function read(
  ids: number[],
  change = (_request: number) => {},
  { newestLast = false, tellsLast = true, lastTime = 0 } = {},
) {
  const asked: number[] = [];
  const result = await readNumberedPages({
    operation: "list",
    newestLast,
    lastTime,
    async readPage(page) {
      if (asked.push(page) > 1) change(asked.length);
      const items = ids.slice(page * 4 - 4, page * 4).map((id) => ({ id }));
      const last = Math.ceil(ids.length / 4);
      return ok(tellsLast ? { items, last, total: ids.length } : { items, last: Math.min(last, page + 1) });
    },
  });
  return { asked, listed: result.ok ? result.value.map(({ id }) => id) : undefined, fault: result.fault };
}

test("a list at rest comes in order, and only its first page is read twice", async () => {
  expect(await read([])).toEqual({ asked: [1], listed: [] });
  expect(await read(upTo(4))).toEqual({ asked: [1], listed: upTo(4) });
  expect(await read(upTo(14))).toEqual({ asked: [1, 4, 3, 2, 1], listed: upTo(14) });
});

test.each([
  [4, [4, 3, 2, 1]],
  [2, [2, 4, 3, 2, 1]],
  [9, [9, 4, 3, 2, 1]],
])("a list of four pages that had %i last time is read as %j", async (lastTime, asked) => {
  expect(await read(upTo(14), undefined, { newestLast: true, lastTime })).toEqual({ asked, listed: upTo(14) });
});

test.each([
  ["the first is deleted", (ids) => ids.shift(), {}],
  ["the last is deleted", (ids) => ids.pop(), {}],
  ["more than a page is deleted", (ids) => ids.splice(2, 5), {}],
  ["the first is deleted from a list without totals", (ids) => ids.shift(), { tellsLast: false }],
  ["one is added at the end", (ids, n) => ids.push(100 + n), {}],
  ["one is added at the top", (ids, n) => ids.unshift(100 + n), {}],
  ["one is deleted and one added at the end", (ids, n) => ids.push(100 + n) && ids.shift(), {}],
])("when %s before every request, all that stay are listed", async (_what, change, options) => {
  const ids = upTo(40);
  const { listed } = await read(ids, (n) => change(ids, n), options);
  expect(listed).toEqual(expect.arrayContaining(ids.filter((id) => id < 40)));
});

test.each(["top", "end"])("whatever comes at the %s and goes, a listing is whole or fails", async (side) => {
  let seed = 1;
  const below = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  let whole = 0;
  for (let round = 0; round < 2000; round++) {
    const ids = upTo(5 + below(30));
    const change = (n: number) => {
      // One that comes and goes within a listing leaves no trace.
      const at = below(ids.length);
      if (below(3) === 0 && ids[at] < 100) ids.splice(at, 1);
      if (below(4) === 0 && (side === "end" || ids.filter((id) => id >= 100).length < 3))
        ids[side === "top" ? "unshift" : "push"](100 + n);
    };
    const { listed } = await read(ids, change, { newestLast: side === "end" && round % 2 === 0, lastTime: below(12) });
    if (!listed) continue;
    expect(ids.filter((id) => id < 100 && !listed.includes(id))).toEqual([]);
    whole++;
  }
  expect(whole).toBeGreaterThan(side === "end" ? 1990 : 1000);
});

test.each([
  ["falls short of its total", async () => ok({ items: [{ id: 1 }], last: 2, total: 2 }), /the list changed/],
  ["never ends", async (page) => ok({ items: [], last: page + 1 }), /do not come to an end/],
  [
    "has a page that fails",
    async (page) => (page === 2 ? fail(fault("Transient", "list", "down")) : ok({ items: [], last: 3 })),
    /down/,
  ],
])("a list that %s is a fault", async (_what, readPage, message) => {
  expect((await readNumberedPages({ operation: "list", readPage })).fault.message).toMatch(message);
});
