import { minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { converge, loseState, usable } from "../system/support.ts";
import { emptyWorld, harmful, run, watch } from "./support.ts";

async function rename(world, from, to) {
  world.write("Host", to, { ...world.inventory.get(`Host/${from}`).spec, previousName: from, adopt: undefined });
  world.erase("Host", from);
  await converge(world);
}

test.each(["installed", "adopted"])(
  "overwriteUntil does not cover a Robot server that was %s, after two renames and the loss of the state",
  async (origin) => {
    const { world, account, simulator } = emptyWorld("hetznerRobot");
    if (origin === "adopted") simulator.addStranger("legacy", world.machineOf("first"));
    world.writeHost(account, "first", { ...usable(account), adopt: origin === "adopted" ? {} : undefined });
    await converge(world);
    const done = watch(account);
    await rename(world, "first", "second");
    await rename(world, "second", "third");
    await loseState(world);
    await run(world, 30 * minute);
    expect(world.host("third").status.hold.reason).toBe("UnknownMachine");
    world.edit("Host", "third", { adopt: {} });
    await converge(world);
    expect(done(...harmful)).toEqual([]);
  },
);
