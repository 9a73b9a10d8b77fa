import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { readBootScript } from "../../src/kubeadm/boot-script.ts";
import { approveAll, loseState, physicals, running, story, types } from "../system/support.ts";
import { described, founded, old, settled } from "./support.ts";

const keyHolders = ({ account }) => running(account).filter(({ userData }) => readBootScript(userData).holdsKeys);
const holds = ({ world }) => world.hosts().flatMap(({ status }) => status?.hold ?? []);

describe("founding", () => {
  test.each(types)("at %s gives three members and a worker, from one init", async (type) => {
    const site = described(type);
    await settled(site);
    expect(site.kubeadm.founders).toHaveLength(1);
    expect(site.etcd.voters).toHaveLength(3);
    expect(site.versions()).toEqual([old, old, old, old]);
    expect(site.kubeadm.manifests).toEqual(["the network"]);
    expect(keyHolders(site)).toHaveLength(physicals.includes(type) ? 1 : 0);
    expect(site.world.cluster.tokens.size).toBe(0);
    expect(site.status()).toMatchObject({ version: old, quorum: true, members: [{ healthy: true }, {}, {}] });
    expect(site.status().turn).toBeUndefined();
  });

  test("has no server with the keys at the moment that the pool is Ready, also with one member and a shut window", async () => {
    const site = described("hetznerCloud", {
      members: 1,
      pool: { windows: [{ schedule: "0 2 29 2 *", duration: "1h" }] },
    });
    await site.world.commit();
    expect(await site.world.until(() => site.world.condition("HostPool", "cp")?.status === "True")).toBe(true);
    expect(keyHolders(site)).toEqual([]);
    expect(site.kubeadm.offences).toEqual([]);
  });

  test("replaces a named founder at a cloud once the others have joined", async () => {
    const site = described("openstack", { named: { updatePolicy: "Replace" }, workers: 0 });
    await settled(site);
    const [join, remove] = [`join member ${old}`, `remove member ${old}`];
    expect(site.kubeadm.story).toEqual(["found on cp-1", join, join, remove, join]);
  });

  test("makes no server where no member may be replaced", async () => {
    const site = described("hetznerCloud", { named: {}, workers: 0 });
    await site.world.sync(10 * minute);
    expect(site.ready().message).toMatch(/No member can found it.*updatePolicy: Replace/);
    expect(site.simulator.servers()).toEqual([]);
  });

  test("is not repeated when the state is lost while the founder is in no listing", async () => {
    const site = described("hetznerCloud");
    site.simulator.lagListings(55_000);
    await site.world.commit();
    await site.world.until(() => site.simulator.servers().length > 0);
    await loseState(site.world);
    await settled(site);
    expect(site.kubeadm.founders).toHaveLength(1);
  });

  test.each(["hetznerCloud", "ironic"])(
    "is not repeated at %s with the state lost and the API out of reach",
    async (type) => {
      const site = await founded(type);
      site.kubeadm.cutOff(true);
      await loseState(site.world);
      site.writeMembers({ replicas: 5 });
      await site.world.sync(2 * hour);
      expect(running(site.account)).toHaveLength(4);
      expect(site.ready().message).toMatch(/The API does not answer/);
      site.kubeadm.cutOff(false);
      site.writeMembers();
      await settled(site);
    },
  );

  test("needs a person once every member is gone, with the state or by a worker's mark", async () => {
    const site = await founded("hetznerCloud", { provider: { maxDestroy: 9 } });
    for (const { serverId } of site.etcd.members) site.simulator.vanish(serverId);
    for (const lost of [false, true]) {
      if (lost) await loseState(site.world);
      await site.world.commit();
      await site.world.until(() => false, hour);
      expect(holds(site), story(site.world)).toMatchObject([{ reason: "SecondFounding" }]);
      expect(site.kubeadm.founders).toHaveLength(1);
    }
    await approveAll(site.world);
    expect(await site.world.until(() => site.kubeadm.founders.length === 2)).toBe(true);
  });

  test("needs a person with keys that were taken from a running cluster", async () => {
    const site = described("hetznerCloud");
    site.world.secrets.set("keys", {});
    await site.world.sync(hour);
    expect(holds(site)).toMatchObject([
      { reason: "SecondFounding", message: expect.stringMatching(/Its keys were not made/) },
    ]);
    expect(site.simulator.servers()).toEqual([]);
  });

  test("applies manifests again only when they change", async () => {
    const site = await founded("hetznerCloud");
    await loseState(site.world);
    await settled(site);
    site.world.secrets.set("cloud-controller", { value: "the token" });
    site.change({ manifests: [{ inline: "the network" }, { secretRef: { name: "cloud-controller" } }] });
    await settled(site);
    expect(site.kubeadm.manifests).toEqual(["the network", "the network", "the token"]);
    expect(site.kubeadm.story).toEqual([]);
  });
});
