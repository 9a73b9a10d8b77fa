import { minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { eraseHosts, story } from "../system/support.ts";
import { describeAll, makers, project } from "./support.ts";

/** Builds everything and removes it again, with one mishap at the nth call or store write. Gives how many there were. */
async function play(type, mishap, nth) {
  const site = project(type, { instant: true });
  const { world, simulator } = site;
  const empty = site.ids();
  const made = empty.map((ids) => new Set(ids));
  let count = 0;
  let where = "nowhere";
  world.mishapAt = (boundary) => {
    if (count++ !== nth) return undefined;
    where = `${mishap} at ${JSON.stringify(boundary)}`;
    return mishap;
  };
  world.afterRequest = () => {
    for (const [kind, ids] of site.ids().entries()) for (const id of ids) made[kind].add(id);
  };
  const settle = async () => {
    // A login that fails pauses the account, which `sync` would end on.
    for (let tries = 0; tries < 5 && (await world.sync()) !== "converged"; tries++)
      await world.until(() => false, 2 * minute);
    expect([await world.sync(), story(world)], where).toEqual(["converged", ""]);
  };
  describeAll(site, { policy: "Delete", replicas: 1 });
  await settle();
  expect(site.objects.targeted(), where).toHaveLength(1);
  eraseHosts(world);
  await settle();
  expect(
    made.map((ids, kind) => ids.size - empty[kind].length),
    where,
  ).toEqual([1, 1, 1, 1]);
  expect([site.ids(), simulator.servers(), simulator.leftovers()], where).toEqual([empty, [], []]);
  return count;
}

const mishaps = ["crash before", "crash after", "fail", "lose reply"];
const stride = 1;

describe.each(makers)("at %s, nothing is made twice or left behind by", (type) => {
  test.each(mishaps)(
    "a %s at any step",
    async (mishap) => {
      const first = mishaps.indexOf(mishap) % stride;
      const steps = await play(type, mishap, -1);
      expect(steps).toBeGreaterThan(40);
      for (let nth = first; nth < steps; nth += stride) await play(type, mishap, nth);
    },
    300_000,
  );
});
