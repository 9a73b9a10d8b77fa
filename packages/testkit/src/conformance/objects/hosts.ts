import assert from "node:assert/strict";
import { type ObjectKind, sameData } from "@hostwright/core";
import { unwrap } from "../../rig.ts";
import { type Case, isWrite } from "../world.ts";
import { about, controls, hostUsing, made, sample, usedBy } from "./samples.ts";

function useCases(kind: ObjectKind): Case[] {
  return [
    about(kind, "a server has it from its create, and is its user until it is deleted", async (world) => {
      const { rig, provider } = world;
      // An earlier server fills the session's caches, and the listing that would refresh them lags.
      await rig.create(hostUsing(world, 2, [await made(world, kind, "earlier")]));
      world.simulator.lagListings(45_000);
      const object = await made(world, kind);
      const host = hostUsing(world, 1, [object]);
      const uses = (provider.kind === "cloud" && provider.uses?.(host.subject.spec)) || [];
      const use = uses.find((it) => it.kind === kind) ?? assert.fail("`uses` does not give it");
      const named = use.path.reduce<unknown>((value, key) => Object(value)[key], host.block);
      assert.ok(use.name === object.name && named !== undefined, `\`uses\` gives ${JSON.stringify(use)}`);
      if (rig.session.verify) unwrap(await rig.session.verify(host.subject));
      const outcome = await rig.create(host);
      assert.equal(outcome.kind, "accepted", JSON.stringify(outcome));
      const server = await rig.until(host);
      assert.ok(await usedBy(object, server), "the server is not among its users");
      assert.deepEqual(rig.diff(host, server), []);
      await rig.destroy(host);
      await object.destroy();
    }),
    about(kind, "a Host's name for it means its id, and not a namesake", async (world) => {
      const { rig } = world;
      const object = await made(world, kind, "ours");
      controls(world).addStranger(kind, "main");
      object.name = "main";
      const host = hostUsing(world, 1, [object]);
      const server = await rig.provision(host);
      assert.ok(await usedBy(object, server), "the server uses the namesake");
      assert.deepEqual(rig.diff(host, server), []);
    }),
  ];
}

export const hostCases: readonly Case[] = [
  ...(["HostNetwork", "HostFirewall", "HostPlacementGroup"] as const).flatMap(useCases),
  about("HostFirewall", "a running server gets the one that its name has come to mean", async (world) => {
    const { rig } = world;
    const [old, fresh] = [await made(world, "HostFirewall"), await made(world, "HostFirewall", "fresh")];
    const host = hostUsing(world, 1, [old]);
    await rig.provision(host);
    host.ids = { HostFirewall: { [old.name]: fresh.id ?? "" } };
    const server = await rig.converge(host);
    assert.deepEqual([await usedBy(old, server), await usedBy(fresh, server)], [false, true]);
  }),
  about("HostPlacementGroup", "a listing shows its members", async (world) => {
    const group = await made(world, "HostPlacementGroup");
    const { id } = await world.rig.provision(hostUsing(world, 1, [group]));
    assert.deepEqual(
      (await group.find())?.usedBy.map(({ serverId }) => serverId),
      [id],
    );
  }),
  about("HostNetwork", "a range that would leave a server outside is drift", async (world) => {
    const network = await sample(world, "HostNetwork");
    await network.converge();
    const host = hostUsing(world, 1, [network]);
    const { addresses } = await world.rig.provision(host);
    const writes = world.rig.faults.count(isWrite);
    network.spec = { cidr: "172.20.0.0/16" };
    const changes = network.declared.diff(network.subject, await network.converge());
    assert.ok(changes.length > 0, "the other range is not reported");
    assert.equal(world.rig.faults.count(isWrite), writes, "something was written");
    assert.ok(sameData((await world.rig.until(host)).addresses, addresses), "the server's addresses have changed");
  }),
];
