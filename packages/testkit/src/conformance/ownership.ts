import assert from "node:assert/strict";
import { type Server, sameMark } from "@hostwright/core";
import { unwrap } from "../rig.ts";
import type { RigHost } from "../rig-host.ts";
import { blockProblems } from "./declaration.ts";
import { type Case, creates, minute, type World } from "./world.ts";

/** Somebody else's running server, and a host of ours that points at it. */
async function stranger(world: World, name: string): Promise<{ host: RigHost; server: Server }> {
  const host = world.host(1);
  host.serverId = world.simulator.addStranger(name, 1);
  return { host, server: await world.rig.until(host) };
}

/** Of these deeds, the ones that a running system would notice. */
export function disturbing(deeds: readonly string[]): string[] {
  return deeds.filter((kind) => ["delete", "install", "wipe", "reset", "power"].includes(kind));
}

export const ownershipCases: readonly Case[] = [
  {
    name: "a new session with no memory still tells whose server it is",
    async run(world) {
      const { host, server } = await world.running();
      const rig = await world.connect();
      const forgetful = rig.host(host.name, host.block);
      const found = await rig.find(forgetful);
      assert.equal(found?.id, server.id);
      const { format, fleet, host: name } = rig.markOf(forgetful, found) ?? {};
      assert.deepEqual([format, fleet, name], [host.mark.format, host.mark.fleet, host.name]);
      if (creates(world.provider)) assert.deepEqual(found.mark, host.mark, "the server does not carry the whole mark");
    },
  },
  {
    name: "a server is marked anew and unmarked without being disturbed",
    async run(world) {
      const { rig } = world;
      const { host, server } = await world.running();
      host.common = { hostname: host.name };
      const deeds = await world.deedsDuring(async () => {
        for (const [name, pool] of [["renamed.example", "workers"], ["renamed"]]) {
          Object.assign(host, { name, pool });
          await rig.act(host, (task) => rig.session.mark(task));
          await rig.until(host, (shown) => sameMark(rig.markOf(host, shown), host.mark));
        }
        await rig.act(host, (task) => rig.session.unmark(task));
        await rig.until(host, (shown) => rig.markOf(host, shown) === undefined);
        await rig.act(host, (task) => rig.session.unmark(task));
      });
      assert.deepEqual(disturbing(deeds), []);
      assert.equal(world.truthOf(server.id).mark, undefined);
    },
  },
  {
    name: "two servers with one mark are both listed",
    applies: creates,
    async run(world) {
      const { host, server } = await world.running();
      const twin = world.simulator.duplicate(server.id);
      assert.ok(twin, "a vendor whose `create` takes a mark has room for the same mark twice");
      await world.rig.wait(minute);
      const marked = (await world.rig.list()).filter(({ mark }) => sameMark(mark, host.mark));
      assert.deepEqual(marked.map(({ id }) => id).sort(), [server.id, twin].sort());
    },
  },
  {
    name: "one host's server is not taken for another's",
    async run(world) {
      const { rig } = world;
      const first = await world.running(1);
      const second = await world.running(2);
      assert.notEqual(first.server.id, second.server.id);
      assert.notEqual(first.server.providerID, second.server.providerID);
      assert.notEqual(rig.markOf(world.host(2), first.server)?.host, second.host.name);
      await rig.destroy(first.host, world.watching());
      const { powered, disks } = world.truthOf(second.server.id);
      assert.deepEqual({ powered, disks }, { powered: true, disks: "system" });
    },
  },
  {
    name: "a stranger's server has no mark, and is not disturbed to find out",
    async run(world) {
      const { rig } = world;
      const { host, server } = await stranger(world, "billing");
      assert.equal(rig.markOf(host, server), undefined);
      if (world.provider.kind === "cloud") return;
      assert.match(rig.assess(host, server).content, /^(unknown|installed)$/);
      assert.deepEqual(disturbing(await world.deedsDuring(() => rig.reach(host, "verify", world.watching()))), []);
    },
  },
  {
    name: "a stranger's server with our host's name is not taken for one that we made",
    async run(world) {
      const { rig } = world;
      const { host, server } = await stranger(world, "web-1");
      assert.equal(server.name, host.name);
      const mark = rig.markOf(host, server);
      if (!mark) return;
      // Where the name is the only mark there is, such a server is in service, and so safe from an install.
      assert.ok(!creates(world.provider) && !server.mark, "a name passed for a mark");
      assert.deepEqual([rig.assess(host, server).content, mark.token, mark.hash], ["installed", undefined, undefined]);
    },
  },
  {
    name: "a running server is adopted as it is",
    async run(world) {
      const { rig } = world;
      const { host, server } = await stranger(world, creates(world.provider) ? "web-1" : "billing");
      host.common = { adopt: { serverId: server.id } };
      const deeds = await world.deedsDuring(async () => {
        if (world.provider.kind === "physical") await rig.reach(host, "adopt", world.watching());
        else await rig.act(host, (task) => rig.session.mark(task));
      });
      assert.deepEqual(disturbing(deeds), []);
      const adopted = await rig.until(host, (shown) => sameMark(rig.markOf(host, shown), host.mark));
      if (world.provider.kind === "physical") assert.equal(rig.assess(host, adopted).content, "installed");
    },
  },
  {
    name: "`describe` gives a block that leaves the server as it is",
    async run(world) {
      const { rig, provider } = world;
      const { host, server } = await world.running();
      assert.deepEqual(await world.deedsDuring(() => rig.session.describe(server)), []);
      const block = unwrap(await rig.session.describe(server));
      // A physical vendor's API may not know the image or the disks, so the Host's block fills the gaps.
      const whole = provider.kind === "cloud" ? block : { ...host.block, ...block };
      assert.deepEqual(blockProblems(provider, whole, false), []);
      if (provider.kind === "physical") {
        const given = Object.entries<string>(provider.fields).some(([key, is]) => is === "identity" && key in block);
        assert.ok(given, "the block does not say which machine it is");
        assert.deepEqual(provider.identities?.(whole), provider.identities?.(host.subject.spec));
      }
      host.block = whole;
      assert.deepEqual(rig.diff(host, await rig.until(host)), []);
    },
  },
];
