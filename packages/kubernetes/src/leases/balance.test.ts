import { expect, test } from "vitest";
import { nextHandOver } from "./balance.ts";

const names = ["a", "b", "c", "d"];
const held = (...holders: string[]) => new Map(holders.map((holder, index) => [names[index], holder]));
const replica = (holder: string, wants = names) => ({ holder, wants });

test("a lease goes to the replica with the fewest", () => {
  expect(nextHandOver("me", held("me", "me", "me", "x"), [replica("x"), replica("y")])).toEqual({ name: "c", to: "y" });
});

test("a difference of one moves nothing", () => {
  expect(nextHandOver("me", held("me"), [replica("x")])).toBeUndefined();
  expect(nextHandOver("me", held("me", "me", "x"), [replica("x")])).toBeUndefined();
});

test("a replica gets only what it competes for", () => {
  expect(nextHandOver("me", held("me", "me"), [replica("x", []), replica("y", ["a"])])).toEqual({ name: "a", to: "y" });
});
