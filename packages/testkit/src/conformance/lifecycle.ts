import assert from "node:assert/strict";
import { isIP } from "node:net";
import { sameMark } from "@hostwright/core";
import { unwrap } from "../rig.ts";
import type { RigHost } from "../rig-host.ts";
import { type Case, isCloud, minute, type World } from "./world.ts";

export async function assertRunning(world: World, host: RigHost): Promise<void> {
  const server = await world.rig.until(host);
  const { powered, disks } = world.truthOf(server.id);
  assert.deepEqual({ powered, disks }, { powered: true, disks: "system" });
  assert.ok(sameMark(world.rig.markOf(host, server), host.mark), "the server lacks the host's mark");
  if (world.provider.kind === "physical") assert.equal(world.rig.assess(host, server).content, "installed");
}

/** No cloud server is left; a physical one is wiped, off and unmarked. */
export async function assertNothingLeft(world: World, host: RigHost): Promise<void> {
  await world.rig.wait(10 * minute);
  const server = await world.rig.find(host);
  assert.equal(server && world.rig.markOf(host, server), undefined, "a marked server is still listed");
  const left = world.simulator.servers().map(({ powered, disks, mark }) => ({ powered, disks, mark }));
  const released = { powered: false, disks: "clean", mark: undefined };
  assert.deepEqual(left, world.provider.kind === "cloud" ? [] : [released]);
  assert.deepEqual(world.simulator.leftovers(), []);
}

export const lifecycleCases: readonly Case[] = [
  {
    name: "a host is provisioned and destroyed, and nothing is left over",
    async run(world) {
      assert.deepEqual(await world.rig.list(), []);
      const { host, server } = await world.running();
      await assertRunning(world, host);
      assert.match(server.providerID, /^[a-z0-9-]+:\/\/\S+$/);
      for (const { address } of server.addresses) assert.ok(isIP(address), `${address} is not an IP address`);
      if (world.provider.kind === "cloud") {
        assert.equal(server.name, host.subject.hostname);
        assert.ok(server.addresses.length > 0, "the server has no address");
        assert.deepEqual(world.truthOf(server.id).mark, host.mark);
      }
      const booted = world.truthOf(server.id).userData ?? "";
      assert.ok(booted.includes(host.bootData.userData ?? ""), "the server did not get its user data");
      await world.rig.destroy(host, world.watching());
      await assertNothingLeft(world, host);
    },
  },
  {
    name: "at rest there is no difference, and looking changes nothing",
    async run(world) {
      const { rig } = world;
      const { host, server } = await world.running();
      await rig.wait(60 * minute);
      const deeds = await world.deedsDuring(async () => {
        const listed = await rig.until(host);
        const reading = await rig.read(server.id);
        assert.equal(reading.kind, "present");
        for (const shown of [listed, reading.server]) {
          assert.deepEqual([shown.id, shown.state, shown.mark], [server.id, "settled", server.mark]);
          assert.deepEqual(rig.diff(host, shown), []);
        }
        if (rig.session.verify) unwrap(await rig.session.verify(host.subject));
      });
      assert.deepEqual(deeds, []);
    },
  },
  {
    name: "power is changed, and asking twice does no harm",
    async run(world) {
      const { rig } = world;
      const { host, server } = await world.running();
      for (const on of [false, false, true, true]) {
        await rig.act(host, (task) => rig.session.power(task, on));
        await rig.wait(15 * minute);
        assert.equal(world.truthOf(server.id).powered, on);
        const { power } = await rig.until(host);
        if (power !== "unknown" || world.provider.kind === "cloud") assert.equal(power, on ? "on" : "off");
      }
    },
  },
  {
    name: "a server that was switched off by hand is not shown as on",
    async run(world) {
      const { host, server } = await world.running();
      world.simulator.powerByHand(server.id, false);
      await world.rig.wait(15 * minute);
      assert.match((await world.rig.until(host)).power, world.provider.kind === "cloud" ? /^off$/ : /^(off|unknown)$/);
    },
  },
  {
    name: "a reboot restarts the same system",
    async run(world) {
      const { rig } = world;
      const { host } = await world.running();
      const deeds = await world.deedsDuring(async () => {
        await rig.act(host, (task) => rig.session.reboot(task));
        await rig.wait(15 * minute);
        await assertRunning(world, host);
      });
      assert.ok(deeds.includes("reset") || deeds.includes("power"), "the server was not restarted");
    },
  },
  {
    name: "a rebuild installs another image on the same server",
    applies: (provider) =>
      isCloud(provider) && [provider.bootDataEffect, ...Object.values(provider.fields)].includes("rebuild"),
    async run(world) {
      const { rig } = world;
      const { host, server } = await world.running();
      const before = world.truthOf(server.id);
      host.block = world.simulator.hostBlock(1, "second");
      await rig.act(host, (task) => rig.cloud.rebuild?.(task) ?? assert.fail("there is no `rebuild`"));
      await rig.wait(30 * minute);
      assert.notEqual(world.truthOf(server.id).image, before.image);
      assert.deepEqual(world.truthOf(server.id).mark, before.mark, "`rebuild` changed the mark");
      await rig.converge(host);
      await assertRunning(world, host);
    },
  },
  {
    name: "deleting a server that is gone is accepted",
    applies: isCloud,
    async run(world) {
      const { host, server } = await world.running();
      await world.rig.destroy(host);
      assert.equal((await world.rig.cloud.delete(world.rig.serverTask(host, server))).kind, "accepted");
    },
  },
  {
    name: "a server is deleted while it is still being built",
    applies: isCloud,
    async run(world) {
      const host = world.host(1);
      assert.equal((await world.rig.create(host)).kind, "accepted");
      await world.rig.destroy(host);
      await assertNothingLeft(world, host);
    },
  },
  {
    name: "a create that fails after it was accepted shows as failed or gone",
    applies: isCloud,
    async run(world) {
      const { rig } = world;
      const host = world.host(1);
      world.simulator.failNext("install", 1);
      assert.equal((await rig.create(host)).kind, "accepted");
      await rig.wait(60 * minute);
      const reading = await rig.read(host.serverId ?? "");
      if (reading.kind === "present") {
        assert.equal(reading.server.state, "failed");
        assert.ok(reading.server.fault?.message, "the failure has no reason");
        assert.notEqual(reading.server.fault.class, "Credentials");
      }
      await rig.destroy(host);
      await assertNothingLeft(world, host);
    },
  },
];
