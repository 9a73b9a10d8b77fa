import { hour, minute, second } from "@hostwright/core";
import { expect, test } from "vitest";
import { HistoryPages } from "./history.ts";

const entry = (at, name, more = {}) => ({
  at: new Date(at).toISOString(),
  kind: "Host",
  name,
  action: "create",
  reason: "it has no server",
  id: name,
  ...more,
});

function site(items) {
  const state = { now: 100 * hour, reads: [], answer: undefined };
  async function readHistory(since) {
    state.reads.push(since);
    await state.answer?.();
    return items.filter(({ at }) => Date.parse(at) >= since);
  }
  const pages = new HistoryPages({ readHistory }, () => state.now);
  const names = async (query = "") => (await pages.view(query, 1)).rows.map(({ name }) => name);
  return { state, pages, names };
}

test("the store is asked every few seconds at most, and mostly for the last hour alone", async () => {
  const items = [entry(hour, "old"), entry(100 * hour, "recent")];
  const { state, names } = site(items);
  await Promise.all([names(), names()]);
  items.push(entry(100 * hour + second, "new"), entry(2 * hour, "late"));
  expect([await names(), state.reads]).toEqual([["recent", "old"], [0]]);
  state.now += minute;
  expect([await names(), state.reads]).toEqual([
    ["new", "recent", "old"],
    [0, 99 * hour + minute],
  ]);
  state.now += 10 * minute;
  expect(await names()).toEqual(["new", "recent", "late", "old"]);
});

test("it is searched by actor, approver, kind and destruction, and one that was called off is none", async () => {
  const { names } = site([
    entry(1, "gone", { action: "delete", destroys: true, actor: "committer", approvedBy: "on-call" }),
    entry(2, "spared", { action: "delete", destroys: true }),
    entry(3, "spared", { action: "cancel" }),
    entry(4, "api", { kind: "HostLoadBalancer" }),
  ]);
  for (const query of ["is:destroyed", "committer", "on-call"]) expect(await names(query)).toEqual(["gone"]);
  expect(await names("kind:loadbalancer")).toEqual(["loadbalancer/api"]);
});

test("a store that fails or hangs is said to, and what was read stays", async () => {
  const { state, pages } = site([entry(1, "web-1")]);
  await pages.view("", 1);
  state.now += minute;
  state.answer = () => Promise.reject(new Error("refused"));
  expect(await pages.view("", 1)).toMatchObject({ count: 1, problem: expect.stringContaining("refused") });

  const hanging = site([]);
  hanging.state.answer = () => new Promise(() => {});
  expect(await hanging.pages.view("", 1)).toMatchObject({ read: false });
});
