import { minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { watch } from "../destruction/support.ts";
import { converge, loseState, running } from "../system/support.ts";
import { makers, project } from "./support.ts";

describe.each(makers)("spread.hosts at %s", (type) => {
  function pool(replicas) {
    const site = project(type, { provider: { maxDestroy: 100 } });
    const write = (changes = {}, image = "first") =>
      site.world.writePool(site.account, "web", { replicas, spread: { hosts: true }, ...changes }, { image });
    const sizes = async () =>
      (await site.list("HostPlacementGroup")).map(({ usedBy }) => usedBy.length).sort((a, b) => b - a);
    return { ...site, write, sizes };
  }

  test("there is a group for each ten, and an empty one goes", async () => {
    const { world, account, write, sizes } = pool(23);
    write();
    await converge(world);
    await world.pass(2 * minute);
    expect(await sizes()).toEqual([10, 10, 3]);
    const done = watch(account);
    await loseState(world);
    await converge(world);
    expect([await sizes(), done()]).toEqual([[10, 10, 3], []]);
    write({ replicas: 0 });
    await converge(world);
    expect(await sizes()).toEqual([]);
  });

  test("the surge of a full group's roll gets a seat in another", async () => {
    const { world, account, write, sizes } = pool(10);
    write();
    await converge(world);
    write({}, "second");
    await converge(world);
    await world.pass(2 * minute);
    expect((await sizes()).reduce((a, b) => a + b)).toBe(10);
    expect(running(account)).toHaveLength(10);
    expect(world.reports.flatMap(({ event }) => event?.fault ?? [])).toEqual([]);
  });

  test("turning it on rolls the members into one group", async () => {
    const { world, write, sizes } = pool(6);
    write({ spread: undefined });
    await converge(world);
    write();
    await converge(world);
    await world.pass(2 * minute);
    expect(await sizes()).toEqual([6]);
  });
});
