import assert from "node:assert/strict";
import { type Provider, type Replacing, sameMark } from "@hostwright/core";
import { unwrap } from "../rig.ts";
import { disturbing } from "./ownership.ts";
import { type Case, isCloud, isPhysical, minute } from "./world.ts";

function waysToMakeRoom(provider: Provider): Replacing["by"][] {
  const effects: string[] = [provider.bootDataEffect, ...Object.values<string>(provider.fields)];
  return [
    ...(provider.kind === "cloud" ? (["delete"] as const) : []),
    ...(effects.includes("rebuild") ? (["rebuild"] as const) : []),
    ...(effects.includes("reboot") ? (["resize"] as const) : []),
  ];
}

/** What the engine relies on when it decides whether a server must go, and whether it may. */
export const replacementCases: readonly Case[] = [
  {
    name: "every key of the mark is written, read back and removed",
    async run(world) {
      const { rig } = world;
      const { host } = await world.running();
      const every = { formerHost: "old-1", formerPool: "old", removal: "host.0abc", aside: "forgotten.0abc" };
      for (const extras of [every, {}]) {
        host.extras = extras;
        await rig.act(host, (task) => rig.session.mark(task));
        await rig.until(host, (shown) => sameMark(rig.markOf(host, shown), host.mark));
        if (world.provider.kind === "physical" && world.provider.marksByName) continue;
        const [server] = await (await world.connect()).list();
        assert.deepEqual(server?.mark, host.mark, "a new session does not see the whole mark");
      }
    },
  },
  {
    name: "a server that a person has put aside says so, and no other does",
    async run(world) {
      const { rig, simulator } = world;
      const { host, server } = await world.running();
      assert.equal(server.setAside, undefined, "a running server is set aside");
      for (const on of simulator.putAside ? [true, false] : []) {
        simulator.putAside?.(server.id, on);
        await rig.wait(15 * minute);
        const [listed, read] = [await rig.find(host), await rig.read(server.id)];
        const said = [listed, read.kind === "present" ? read.server : undefined].map((it) => Boolean(it?.setAside));
        assert.deepEqual(said, [on, on], `\`setAside\` should be ${on ? "set" : "cleared"}`);
      }
    },
  },
  {
    name: "a server that has run is never said not to have booted",
    async run(world) {
      const { rig, simulator } = world;
      const { host, server } = await world.running();
      const look = async (): Promise<void> => {
        await rig.wait(30 * minute);
        const [listed, read] = [await rig.find(host), await rig.read(server.id)];
        for (const shown of [listed, read.kind === "present" ? read.server : read]) {
          assert.ok(!shown?.neverBooted, "a server that has run has `neverBooted`");
        }
      };
      await look();
      simulator.powerByHand(server.id, false);
      await look();
      if (isCloud(world.provider) && rig.cloud.rebuild) {
        simulator.failNext("install", 1);
        await rig.cloud.rebuild(rig.serverTask(host, await rig.until(host)));
        await look();
      }
      simulator.vanish(server.id);
      await look();
    },
  },
  {
    name: "a failed rebuild shows to a session that did not send it",
    applies: (provider) => isCloud(provider) && waysToMakeRoom(provider).includes("rebuild"),
    async run(world) {
      const { rig } = world;
      const { host } = await world.running();
      world.simulator.failNext("install", 1);
      await rig.act(host, (task) => rig.cloud.rebuild?.(task) ?? assert.fail("there is no `rebuild`"));
      await rig.wait(60 * minute);
      const [server] = await (await world.connect()).list();
      assert.equal(server?.state, "failed");
    },
  },
  {
    name: "`canonical` is stable, and keeps different systems apart",
    applies: (provider) => provider.canonical !== undefined,
    async run({ provider, simulator }) {
      const [first = {}, second] = (["first", "second"] as const).map((image) =>
        provider.canonical?.(simulator.hostBlock(1, image)),
      );
      assert.deepEqual(provider.canonical?.(first), first, "the canonical form of a canonical form differs");
      assert.notDeepEqual(first, second, "two images have one canonical form");
    },
  },
  {
    name: "`aliases` only reads, and its spellings lead back to each other",
    applies: (provider) => provider.referenceFields !== undefined,
    async run(world) {
      const { rig, provider } = world;
      const { host, server } = await world.running();
      const effects: Readonly<Record<string, string>> = provider.fields;
      for (const field of provider.referenceFields ?? []) assert.match(effects[field] ?? "", /^(rebuild|replace)$/);
      assert.ok(rig.session.aliases, "`referenceFields` needs a session with `aliases`");
      const before = world.simulator.deeds.length;
      const aliases = unwrap(await rig.session.aliases(rig.serverTask(host, server)));
      assert.equal(world.simulator.deeds.length, before, "`aliases` wrote");
      for (const [field, spellings] of Object.entries(aliases)) {
        assert.ok(provider.referenceFields?.includes(field), `${field} is not among \`referenceFields\``);
        for (const [one, other] of Object.entries(spellings))
          if (typeof other !== "object") assert.equal(String(spellings[other]), one);
      }
    },
  },
  {
    name: "a sound Host may replace its server, and asking disturbs nothing",
    async run(world) {
      const { rig, provider } = world;
      const { host, server } = await world.running();
      host.block = world.simulator.hostBlock(1, "second");
      const deeds = await world.deedsDuring(async () => {
        for (const by of waysToMakeRoom(provider)) {
          if (rig.session.verify) unwrap(await rig.session.verify(host.subject, { server, by }));
        }
        if (isCloud(provider) && rig.cloud.handover) unwrap(await rig.cloud.handover(rig.serverTask(host, server)));
      });
      assert.deepEqual(disturbing(deeds), []);
      if (provider.kind !== "physical") return;
      for (const goal of ["wipe", "install"] as const) {
        assert.equal(provider.preflight?.(rig.machine(host, server), goal), undefined);
      }
    },
  },
  {
    name: "`preflight` refuses an install that has no image",
    applies: (provider) => isPhysical(provider) && "preflight" in provider && "image" in provider.fields,
    async run(world) {
      const { rig, provider } = world;
      const { host, server } = await world.running();
      host.block = { ...host.block, image: undefined };
      assert.equal(provider.kind, "physical");
      assert.equal(provider.preflight?.(rig.machine(host, server), "install")?.class, "InvalidSpec");
    },
  },
];
