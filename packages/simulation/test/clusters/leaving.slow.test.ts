import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, converge, deeds, running } from "../system/support.ts";
import { founded, next, old, settled } from "./support.ts";

const [join, remove] = [`join member ${old}`, `remove member ${old}`];
const repairing = { pool: { repair: { after: "5m" } } };
const request = (site, member, what) => site.world.request("Host", site.hostOf(member).metadata.name, what);

describe("a member", () => {
  test.each(["hetznerCloud", "ironic"])(
    "whose etcd is dead at %s is removed first, and another added after",
    async (type) => {
      const site = await founded(type, repairing);
      site.etcd.crashed.add(site.etcd.members[1].id);
      await site.world.until(() => site.kubeadm.story.includes(join), 6 * hour);
      await settled(site);
      expect(site.kubeadm.story.filter((line) => !line.startsWith("reset"))).toEqual([remove, join]);
    },
  );

  test("whose server has vanished is taken out of etcd before its successor joins", async () => {
    const site = await founded("hetznerCloud");
    site.simulator.vanish(site.etcd.members[0].serverId);
    await site.world.until(() => site.kubeadm.story.includes(join));
    await settled(site);
    expect(site.kubeadm.story).toEqual([remove, join]);
  });

  test("that is dead makes way when a person replaces it, and in an upgrade", async () => {
    const site = await founded("hetznerCloud");
    site.etcd.crashed.add(site.etcd.members[0].id);
    await site.world.until(() => false, 2 * minute);
    await request(site, site.etcd.members[0], "replace");
    await settled(site);
    expect(site.kubeadm.story).toEqual([remove, join]);
    site.etcd.crashed.add(site.etcd.members[0].id);
    site.change({ version: next });
    await settled(site);
    expect(new Set(site.versions())).toEqual(new Set([next]));
  });

  test("reboots only once the one before it is back", async () => {
    const site = await founded("hetznerCloud", { named: { updatePolicy: "Replace" } });
    site.world.edit("HostCluster", "main", { maxUnavailable: 3 });
    await site.world.commit();
    for (const member of site.etcd.members) await request(site, member, "reboot");
    await settled(site);
    expect(deeds(site.account, "reset")).toHaveLength(3);
  });

  test("is not rebooted while another is down, although that one's Node is Ready", async () => {
    const site = await founded("hetznerCloud", { named: { updatePolicy: "Replace" } });
    const [dead, other] = site.etcd.members;
    site.etcd.crashed.add(dead.id);
    await request(site, other, "reboot");
    await site.world.sync(hour);
    expect(site.kubeadm.story).toEqual([]);
    expect(site.world.condition("Host", other.name).message).toContain(`etcd member ${dead.name} is down`);
    site.etcd.crashed.clear();
    await settled(site);
    expect(site.kubeadm.story).toEqual([`reset member ${other.name}`]);
  });

  test("that is alone reboots only with approval", async () => {
    const site = await founded("hetznerCloud", { members: 1 });
    await request(site, site.etcd.members[0], "reboot");
    expect(await site.world.sync()).toBe("blocked");
    expect(site.hostOf(site.etcd.members[0]).status.hold.message).toMatch(/API of main would be down/);
    await approveAll(site.world);
    await converge(site.world);
    expect(deeds(site.account, "reset")).toHaveLength(1);
  });
});

describe("a control plane", () => {
  test.each([
    [
      "without a quorum",
      ({ crashed, members }) => members.slice(1).map(({ id }) => crashed.add(id)),
      /restore etcd from a snapshot/,
    ],
    ["with an alarm", ({ alarms }) => alarms.add("NOSPACE"), /etcdctl alarm disarm/],
  ])("%s is not touched, and says what a person can do", async (_, harm, advice) => {
    const site = await founded("hetznerCloud", repairing);
    const done = site.simulator.deeds.length;
    harm(site.etcd);
    site.change({ version: next });
    await site.world.commit();
    await site.world.until(() => false, 2 * hour);
    expect(site.simulator.deeds.slice(done)).toEqual([]);
    expect(site.ready().message).toMatch(advice);
    expect(site.status().quorum).toBe(false);
    site.etcd.crashed.clear();
    site.etcd.alarms.clear();
    await settled(site);
  });

  test("grows to five and shrinks to one, a member at a time", async () => {
    const site = await founded("hetznerCloud", { provider: { maxDestroy: 9 } });
    site.writeMembers({ replicas: 5 });
    await settled(site);
    site.writeMembers({ replicas: 1 });
    await settled(site);
    expect(site.kubeadm.story).toEqual([join, join, remove, remove, remove, remove]);
  });

  test.each([0, 2])("of %s replicas is refused", async (replicas) => {
    const site = await founded("hetznerCloud");
    site.writeMembers({ replicas });
    expect(await site.world.sync()).toBe("blocked");
    expect(site.world.condition("HostPool", "cp").message).toMatch(/odd number of replicas/);
    expect(site.kubeadm.story).toEqual([]);
  });

  test("that is removed with its workers ends with its last member, which needs approval", async () => {
    const site = await founded("hetznerCloud", { provider: { maxDestroy: 9 }, pool: { deletionPolicy: "Delete" } });
    site.writeWorkers(1, { deletionPolicy: "Delete" });
    await settled(site);
    for (const name of ["cp", "workers"]) site.world.erase("HostPool", name);
    site.world.erase("HostCluster", "main");
    expect(await site.world.sync()).toBe("blocked");
    expect(running(site.account)).toHaveLength(1);
    expect(site.kubeadm.offences).toEqual([]);
    await approveAll(site.world);
    await converge(site.world);
    expect(site.simulator.servers()).toEqual([]);
  });
});
