import assert from "node:assert/strict";
import type { Goal, Move } from "@hostwright/core";
import { assertNothingLeft, assertRunning } from "./lifecycle.ts";
import { disturbing } from "./ownership.ts";
import { type Case, isPhysical, type World } from "./world.ts";

/** Stops an install after each of its steps in turn, loses the memory, and asks for `goal`. */
async function interrupt(first: World, another: () => Promise<World>, goal: Goal): Promise<void> {
  const { steps } = await first.rig.reach(first.host(1), "install", first.watching());
  for (let stopAfter = 1; stopAfter < steps.length; stopAfter++) {
    for (const forgets of [false, true]) {
      const world = await another();
      const host = world.host(1);
      await world.rig.pursue(host, "install", world.watching({ stopAfter }));
      if (forgets) host.memory = undefined;
      await world.rig.reach(host, goal, world.watching({ tolerate: 1 }));
      const { disks } = world.truthOf(host.serverId ?? "");
      assert.equal(disks, goal === "wipe" ? "clean" : "system", `after stopping at "${steps[stopAfter]}"`);
    }
  }
}

const cases: readonly Case[] = [
  {
    name: "a machine that was never wiped is unknown, and `verify` leaves it alone",
    async run(world) {
      const { rig } = world;
      const host = world.host(1);
      const deeds = await world.deedsDuring(async () => {
        assert.equal(rig.assess(host, await rig.ensure(host)).content, "unknown");
        await rig.reach(host, "verify", world.watching());
      });
      assert.deepEqual(disturbing(deeds), []);
      const server = await rig.until(host, () => true);
      assert.equal(rig.assess(host, server).content, "unknown");
      assert.notEqual(server.power, "on");
    },
  },
  {
    name: "`inspect` reads the hardware and writes to no disk",
    async run(world) {
      const { rig } = world;
      const host = world.host(1);
      const deeds = await world.deedsDuring(() => rig.reach(host, "inspect", world.watching()));
      assert.ok(!deeds.includes("wipe") && !deeds.includes("install"), `it did this: ${deeds}`);
      const { hardware, content } = rig.assess(host, await rig.until(host, () => true));
      assert.ok(hardware?.disks?.length, "no disk was found");
      assert.equal(content, "unknown");
    },
  },
  {
    name: "a wipe and an install put another image on the same machine",
    async run(world) {
      const { rig } = world;
      const { host, server } = await world.running();
      const before = world.truthOf(server.id).image;
      await rig.reach(host, "wipe", world.watching());
      assert.equal(rig.assess(host, await rig.until(host)).content, "clean");
      host.block = world.simulator.hostBlock(1, "second");
      await rig.reach(host, "install", world.watching());
      await assertRunning(world, host);
      assert.notEqual(world.truthOf(server.id).image, before);
    },
  },
  {
    name: "a goal that is reached takes no further step",
    async run(world) {
      const host = world.host(1);
      for (const goal of ["install", "wipe"] as const) {
        await world.rig.reach(host, goal, world.watching());
        const server = await world.rig.until(host);
        const now = world.clock.now() + 3_600_000;
        const pursuit = { ...world.rig.machine(host, server), goal, mark: host.mark, nodeReady: false };
        assert.equal(world.provider.kind, "physical");
        assert.deepEqual(world.provider.nextMove({ ...pursuit, startedAt: world.clock.now(), now }), { kind: "done" });
      }
    },
  },
  {
    name: "only a step that says `destructive` resets, wipes or installs",
    async run(world) {
      let last: Move | undefined;
      world.around = async (method, call) => {
        const before = world.simulator.deeds.length;
        const result = await call();
        const harm = world.simulator.deeds.slice(before).filter(({ kind }) => /^(reset|wipe|install)$/.test(kind));
        if (method === "perform" && last?.kind === "step" && !last.destructive) {
          assert.deepEqual(
            harm.map(({ kind }) => kind),
            [],
            `"${last.summary}" is not marked destructive`,
          );
        }
        return result;
      };
      const host = world.host(1);
      for (const goal of ["inspect", "install", "wipe", "release"] as const) {
        await world.rig.reach(host, goal, { onMove: (move) => (last = move) });
      }
    },
  },
  {
    name: "a failed install is reported, and then recovered from",
    async run(world) {
      const host = world.host(1);
      world.simulator.failNext("install", 2);
      const { faults } = await world.rig.reach(host, "install", world.watching({ tolerate: 4 }));
      assert.ok(faults.length >= 2, `two installs failed, and ${faults.length} were reported`);
      assert.ok(!faults.some((fault) => fault.class === "Credentials"), "one machine's failure pauses the account");
      await assertRunning(world, host);
    },
  },
  {
    name: "a failed wipe is reported, is never clean, and is recovered from",
    async run(world) {
      const { host } = await world.running();
      world.simulator.failNext("wipe", 2);
      const { faults } = await world.rig.reach(host, "wipe", world.watching({ tolerate: 4 }));
      assert.ok(faults.length >= 2, `two wipes failed, and ${faults.length} were reported`);
      await world.rig.reach(host, "release", world.watching());
      await assertNothingLeft(world, host);
    },
  },
  {
    name: "a machine that cannot be wiped is abandoned off and unmarked",
    async run(world) {
      const { rig } = world;
      const { host, server } = await world.running();
      world.simulator.failNext("wipe", 100);
      assert.equal((await rig.pursue(host, "wipe", world.watching({ tolerate: 2 }))).end, "failed");
      await rig.reach(host, "abandon", world.watching({ tolerate: 1 }));
      await rig.wait(600_000);
      const left = await rig.find(host);
      assert.equal(left && rig.markOf(host, left), undefined);
      assert.equal(world.truthOf(server.id).powered, false);
    },
  },
  {
    name: "an install that was cut short at any step is finished under a new token",
    run: (world, another) => interrupt(world, another, "install"),
  },
  {
    name: "an install that was cut short at any step is wiped",
    run: (world, another) => interrupt(world, another, "wipe"),
  },
];

export const machineCases: readonly Case[] = [
  ...cases.map((machineCase) => ({ ...machineCase, applies: isPhysical })),
  {
    name: "a running machine that the vendor forgot is enrolled and adopted as it is",
    applies: (provider) => provider.kind === "physical" && provider.enrols,
    async run(world) {
      const { host, server } = await world.running();
      world.simulator.vanish(server.id);
      assert.deepEqual(disturbing(await world.deedsDuring(() => world.rig.reach(host, "adopt", world.watching()))), []);
      await assertRunning(world, host);
    },
  },
];
