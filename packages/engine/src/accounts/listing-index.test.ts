import { expect, test } from "vitest";
import { ListingIndex } from "./listing-index.ts";

const server = (id, status = "running") => ({ id, name: id, status, mark: { format: 1, fleet: "prod", host: id } });
const run = (number, startedAt) => ({ number, startedAt, consistent: false, lagMs: 60 });

test("a new server outlives listings that lack it, until the lag has passed", () => {
  const index = new ListingIndex();
  index.tell(server("a"), 0, { expectedUntil: 60 });
  expect(index.takeListing([], run(1, 59))).toEqual([]);
  expect(index.marked.get("prod/a")).toEqual(["a"]);
  expect(index.takeListing([], run(2, 61))).toEqual([server("a")]);
  expect([index.marked.size, index.named.size]).toEqual([0, 0]);
});

test("a listing that began before a reply does not overrule it", () => {
  const index = new ListingIndex();
  index.tell(server("a", "off"), 1, { readAt: 5 });
  index.takeListing([server("a")], run(1, 0));
  expect(index.items.get("a").item.status).toBe("off");
  index.takeListing([server("a")], run(2, 10));
  expect(index.items.get("a")).toMatchObject({ item: { status: "running" }, readAt: -Infinity });
});

test("a server is gone only where the listing agrees, and a late listing does not bring it back", () => {
  const index = new ListingIndex();
  index.takeListing([server("a")], run(1, 0));
  expect(index.confirmGone("a", undefined, 1)).toBe(false);
  index.takeListing([], run(2, 10));
  expect(index.confirmGone("a", undefined, 11)).toBe(true);
  index.takeListing([server("a")], run(3, 20));
  expect(index.items.has("a")).toBe(false);
  index.takeListing([server("a")], run(4, 100));
  expect([index.items.has("a"), index.gone.has("a")]).toEqual([true, false]);
});
