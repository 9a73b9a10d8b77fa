import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, converge, deeds, loseState, story } from "../system/support.ts";
import { described, founded, next, old, settled } from "./support.ts";

const named = { updatePolicy: "Replace" };
const holds = ({ world }) => world.hosts().flatMap(({ status }) => status?.hold?.reason ?? []);
const wait = ({ world }, ms) => world.until(() => false, ms);

describe("a founder", () => {
  test("that vanishes before a manager has seen its API is followed by another only with approval", async () => {
    const site = described("hetznerCloud", { workers: 0 });
    site.kubeadm.cutOff(true);
    await site.world.commit();
    await site.world.until(() => site.simulator.servers().length > 0);
    await wait(site, 1000);
    site.simulator.vanish(site.simulator.servers()[0].id);
    await wait(site, 10 * minute);
    expect(holds(site), story(site.world)).toEqual(["SecondFounding"]);
  });

  test("whose init fails is reported with a way out, and with no word of a lost quorum", async () => {
    const site = described("hetznerCloud", { workers: 0 });
    site.kubeadm.slips.push("early");
    expect(await site.world.sync(hour)).not.toBe("converged");
    expect(site.world.condition("HostCluster", "main", "Stalled")).toBeDefined();
    expect(story(site.world)).not.toMatch(/quorum|snapshot/);
    const [, founder] = /has failed there, run `hostwright replace ([\w-]+)`/.exec(site.ready().message);
    await site.world.request("Host", founder, "replace");
    for (const reason of ["EtcdMember", "SecondFounding"]) {
      await wait(site, 5 * minute);
      expect(holds(site)).toEqual([reason]);
      await approveAll(site.world);
    }
    await settled(site);
  });

  test("whose Node outlives it and the state is not taken for its successor, which keeps its token", async () => {
    const site = described("hetznerCloud", { named, workers: 0 });
    await site.world.commit();
    await site.world.until(() => deeds(site.account, "delete").length > 0);
    await loseState(site.world);
    await site.world.commit();
    expect(await site.world.until(() => site.etcd.voters.length === 3, 10 * minute), story(site.world)).toBe(true);
    await settled(site);
  });

  test("that is removed before it is installed waits for no drain", async () => {
    const site = described("ironic", { named: { deletionPolicy: "Delete" }, workers: 0 });
    await site.world.commit();
    await site.world.until(() => site.simulator.servers().length === 3);
    for (const name of ["cp-1", "cp-2", "cp-3"]) site.world.erase("Host", name);
    site.world.erase("HostCluster", "main");
    await converge(site.world);
    expect(site.world.hosts()).toEqual([]);
  });
});

describe("a member", () => {
  test("of two whose removal fails once is removed at the next try, with no hold", async () => {
    const site = await founded("hetznerCloud", { members: 1, workers: 0 });
    const failures = ["fail"];
    site.world.mishapAt = ({ label }) => (label === "removeMember" ? failures.shift() : undefined);
    site.change({ version: next });
    await settled(site);
    expect(failures).toEqual([]);
  });

  test("that is in no listing when the state is lost is not made twice", async () => {
    const site = await founded("hetznerCloud", { members: 1, workers: 0 });
    site.simulator.lagListings(55_000);
    site.writeMembers({ replicas: 3 });
    await site.world.commit();
    await site.world.until(() => site.simulator.servers().length === 2);
    await loseState(site.world);
    await settled(site);
    expect(site.kubeadm.story).toEqual([`join member ${old}`, `join member ${old}`]);
  });

  test("that has left etcd is reinstalled with no hold for it, although the state is lost in its wipe", async () => {
    const site = await founded("ironic", { named, workers: 0 });
    const wipes = deeds(site.account, "wipe").length;
    await site.world.request("Host", "cp-1", "replace");
    const crashes = ["crash after"];
    site.world.mishapAt = ({ label }) => (label.endsWith("/states/provision") ? crashes.shift() : undefined);
    await site.world.until(() => crashes.length === 0);
    await site.world.pass(1000);
    await loseState(site.world);
    await site.world.sync(20 * minute);
    expect(holds(site), story(site.world)).not.toContain("EtcdMember");
    expect(deeds(site.account, "wipe").length).toBeGreaterThan(wipes);
  });

  test("for which the keys cannot be offered at first is made at the next try", async () => {
    const site = await founded("hetznerCloud", { workers: 0 });
    const failures = ["fail"];
    site.world.mishapAt = ({ label }) => (label === "offerKeys" ? failures.shift() : undefined);
    const created = site.simulator.servers().length;
    await site.world.request("Host", site.etcd.members[0].name, "replace");
    expect(await site.world.until(() => site.simulator.servers().length > created, 15_000)).toBe(true);
    expect(failures).toEqual([]);
  });

  test("that is drained for a reboot lets a dead one's successor join first", async () => {
    const site = await founded("hetznerCloud", { named, workers: 0 });
    const [dead, drained] = site.etcd.members;
    site.world.edit("HostCluster", "main", { maxUnavailable: 3 });
    site.world.cluster.block(drained.name);
    await site.world.request("Host", drained.name, "reboot");
    await site.world.sync(minute);
    site.etcd.crashed.add(dead.id);
    await site.world.request("Host", dead.name, "replace");
    await wait(site, minute);
    site.world.cluster.unblock(drained.name);
    await settled(site);
    expect(site.kubeadm.story).toEqual([`remove member ${old}`, `join member ${old}`, `reset member ${drained.name}`]);
  });

  test("that has its turn does not count on one that was reset while out of reach, and answers still", async () => {
    const site = await founded("hetznerCloud", { named, workers: 0 });
    const { world, kubeadm } = site;
    const [silent, drained] = site.etcd.members;
    world.edit("HostCluster", "main", { maxUnavailable: 3 });
    world.cluster.block(drained.name);
    await world.request("Host", drained.name, "reboot");
    await world.sync(minute);
    world.kubelets.unwell.add(silent.name);
    await wait(site, 30_000);
    world.cluster.unblock(drained.name);
    await world.request("Host", silent.name, "reboot");
    await world.until(() => kubeadm.story.length > 0);
    world.kubelets.unwell.clear();
    await settled(site);
    expect(kubeadm.story).toEqual([`reset member ${silent.name}`, `reset member ${drained.name}`]);
  });

  test("that a person replaces while it is being made, and that joins meanwhile, is exchanged by its pool", async () => {
    const site = await founded("hetznerCloud", { members: 1, workers: 0 });
    site.writeMembers({ replicas: 3 });
    await site.world.commit();
    const building = () => site.world.hosts().find(({ status }) => status?.record?.state.kind === "Installing");
    await site.world.until(() => building() !== undefined);
    const { metadata, status } = building();
    await site.world.request("Host", metadata.name, "replace");
    await settled(site);
    expect(site.etcd.members.map(({ serverId }) => serverId)).not.toContain(status.serverId);
  });

  test.each(["nameless", "learner"])("whose join leaves a %s member behind is repaired", async (slip) => {
    const site = await founded("hetznerCloud", { pool: { repair: { after: "5m" } }, workers: 0 });
    site.kubeadm.slips.push(slip);
    site.simulator.vanish(site.etcd.members[0].serverId);
    await site.world.until(() => site.etcd.added === 6 && site.etcd.voters.length === 3, 3 * hour);
    await settled(site);
    expect(site.etcd.members).toHaveLength(3);
  });

  test("that is alone and off for maintenance is named as the reason why the API is down", async () => {
    const site = await founded("hetznerCloud", { members: 1, workers: 0 });
    const { name } = site.etcd.members[0];
    await site.world.request("Host", name, "maintain", "off");
    for (const _ of ["the drain", "the power-off"]) {
      await wait(site, minute);
      await approveAll(site.world);
    }
    await wait(site, 5 * minute);
    expect(site.ready().message).toContain(`hostwright maintain ${name} --end`);
  });

  test("in maintenance holds an upgrade, and the cluster says so", async () => {
    const site = await founded("hetznerCloud", { named, workers: 0, provider: { maxDestroy: 9 } });
    await site.world.request("Host", "cp-3", "maintain", "on");
    await wait(site, minute);
    site.change({ version: next });
    await site.world.sync(10 * minute);
    expect(site.ready().message).toContain("hostwright maintain cp-3 --end");
    await site.world.request("Host", "cp-3", "maintain", "end");
    await wait(site, minute);
    await settled(site);
  });
});

test("an upgrade that waits for the members' window leaves the cluster and all workers Ready", async () => {
  const windows = [{ schedule: "0 2 * * *", duration: "1h" }];
  const site = await founded("hetznerCloud", { members: 1, pool: { windows } });
  const { node, userData } = site.world.inventory.get("HostPool/workers").spec.template.spec;
  site.world.writeHost(site.account, "web", { node, userData, ...named });
  await settled(site);
  site.change({ version: next });
  await converge(site.world, 10 * minute);
  for (const [kind, name] of [
    ["HostCluster", "main"],
    ["HostPool", "workers"],
    ["Host", "web"],
  ])
    expect(site.world.condition(kind, name), name).toMatchObject({ status: "True", reason: "WaitingForWindow" });
  await wait(site, 2.5 * hour);
  expect(site.versions()).toEqual([next, next, next]);
});

test("the workers of a dead cluster that is removed go with approval, since nothing can drain them", async () => {
  const site = await founded("hetznerCloud", { members: 1, pool: { deletionPolicy: "Delete" } });
  site.writeWorkers(1, { deletionPolicy: "Delete" });
  await settled(site);
  site.etcd.crashed.add(site.etcd.members[0].id);
  for (const name of ["cp", "workers"]) site.world.erase("HostPool", name);
  site.world.erase("HostCluster", "main");
  await site.world.commit();
  for (const reason of ["EtcdMember", "NodeNotFound"]) {
    await wait(site, 5 * minute);
    expect(holds(site), story(site.world)).toEqual([reason]);
    await approveAll(site.world);
  }
  await converge(site.world, 10 * minute);
  expect(site.simulator.servers()).toEqual([]);
});
