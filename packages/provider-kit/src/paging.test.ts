import { fail, fault, ok } from "@hostwright/errors";
import { expect, test } from "vitest";
import { markerPage, readAllPages } from "./paging.ts";

/** Reads numbered pages of two, and calls `between` after the first. */
async function numbered(ids, between = () => {}) {
  const result = await readAllPages("list", async (page = 0) => {
    if (page === 1) between(ids);
    const items = ids.slice(page * 2, page * 2 + 2).map((id) => ({ id }));
    return ok({ items, total: ids.length, next: page * 2 + 2 < ids.length ? page + 1 : undefined });
  });
  return result.ok ? result.value.map(({ id }) => id) : result.fault.message;
}

test("pages add up", async () => {
  expect([await numbered([]), await numbered([1, 2, 3, 4, 5])]).toEqual([[], [1, 2, 3, 4, 5]]);
});

test("an item that is added at the end is taken in", async () => {
  expect(await numbered([1, 2, 3], (ids) => ids.push(4))).toEqual([1, 2, 3, 4]);
});

test.each([
  ["removed from a page already read", (ids) => ids.shift()],
  ["added to a page already read", (ids) => ids.unshift(0)],
])("an item that is %s fails the listing", async (_what, change) => {
  expect(await numbered([1, 2, 3, 4, 5], change)).toBe("the list changed while its pages were read");
});

test("a page that fails, fails the whole", async () => {
  const failure = fail(fault("RateLimited", "list", "slow down"));
  expect(await readAllPages("list", async (page) => (page ? failure : ok({ items: [{ id: 1 }], next: 1 })))).toBe(
    failure,
  );
});

test.each([
  ["go in a circle", () => 1],
  ["never end", (page = 0) => page + 1],
])("pages that %s are given up", async (_what, next) => {
  const result = await readAllPages("list", async (page) => ok({ items: [], next: next(page) }));
  expect(result.fault.message).toBe("the pages do not come to an end");
});

/** Pages of three that go on from a marker. `missing` is the vendor's answer when that marker is gone. */
async function byMarker(ids: string[], between: (marker: string) => void, missing: "refuses" | "starts again") {
  const result = await readAllPages("list", async (marker?: string) => {
    if (marker) between(marker);
    const start = ids.indexOf(marker) + 1;
    if (marker && start === 0 && missing === "refuses") {
      return fail({ ...fault("Transient", "list", `Node ${marker} could not be found.`), status: 404 });
    }
    const items = ids.slice(start, start + 3).map((id) => ({ id }));
    return ok(markerPage(items, start + 3 < ids.length));
  });
  return result.value.map(({ id }) => id);
}

test.each([
  ["refuses", "f"],
  ["refuses", "def"],
  ["refuses", "abcdef"],
  ["starts again", "f"],
] as const)("a vendor that %s once %s is deleted under the marker is read to the end", async (missing, doomed) => {
  const ids = [..."abcdefghijk"];
  const remove = (marker) => marker === "f" && ids.includes("f") && ids.splice(ids.indexOf(doomed[0]), doomed.length);
  expect(await byMarker(ids, remove, missing)).toEqual([..."abcdefghijk"]);
});

test("a 404 that does not name the marker fails the listing", async () => {
  const failure = fail({ ...fault("Transient", "list", "no such path"), status: 404 });
  const first = ok(markerPage([{ id: "n1" }], true));
  expect(await readAllPages("list", async (marker) => (marker ? failure : first))).toBe(failure);
});

test("an empty page with a link to the next is not the end", () => {
  expect(() => markerPage([], true)).toThrow("an empty page has a link to the next");
});
