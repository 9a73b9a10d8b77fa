import { hour } from "@hostwright/core";
import { expect } from "vitest";
import { installingUserData } from "../../src/kubeadm/boot-script.ts";
import { World } from "../../src/world.ts";
import { converge, names, usable } from "../system/support.ts";

export const [old, next] = ["v1.33.4", "v1.34.3"];
const asNode = (role) => ({
  node: { cluster: "main", join: "kubeadm", role },
  userData: { inline: installingUserData },
});
const asMember = asNode("ControlPlane");
const asWorker = asNode("Worker");

/** An inventory with a control plane of `members`, as a pool or as named hosts, and a pool of workers. */
export function described(
  type,
  { members = 3, workers = 1, named, pool = {}, kubeadm: given = {}, provider, ...options } = {},
) {
  const world = new World(options);
  world.clock.turnsEventLoop = false;
  const account = world.addAccount(type, provider);
  const spec = { version: old, keysSecretRef: { name: "keys" }, manifests: [{ inline: "the network" }], ...given };
  const kubeadm = world.addKubeadmCluster({ endpoint: { address: "10.0.0.10:6443" }, kubeadm: spec });
  const physical = account.provider.kind === "physical";
  const writePool = (name, replicas, template, more = {}, image = "first") => {
    const hostSelector = physical ? { matchLabels: { pool: name } } : undefined;
    world.writePool(account, name, { replicas, hostSelector, ...more }, { image, template });
  };
  const rack = (name, count) => {
    for (const machine of physical ? names(count, `${name}-metal`) : [])
      world.writeHost(account, machine, { state: "Available", ...usable(account) }, { labels: { pool: name } });
  };
  const writeMembers = (more = {}, image = "first") => writePool("cp", members, asMember, { ...pool, ...more }, image);
  if (named)
    for (const name of names(members, "cp"))
      world.writeHost(account, name, { ...asMember, ...usable(account), ...named });
  else {
    rack("cp", members + 1);
    writeMembers();
  }
  if (workers > 0) {
    rack("workers", workers + 1);
    writePool("workers", workers, asWorker);
  }
  return {
    world,
    account,
    simulator: account.simulator,
    kubeadm,
    etcd: kubeadm.etcd,
    writeMembers,
    writeWorkers: (replicas, more) => writePool("workers", replicas, asWorker, more),
    change: (changes) => world.edit("HostCluster", "main", { kubeadm: { ...spec, ...changes } }),
    status: () => world.store.get("HostCluster", "main").status.controlPlane,
    ready: () => world.condition("HostCluster", "main"),
    hostOf: (member) => world.hosts().find(({ status }) => status?.hostname === member.name),
    versions: () => world.cluster.nodes().map(({ version }) => version),
  };
}

export async function settled(site) {
  await converge(site.world, 24 * hour);
  expect(site.kubeadm.offences).toEqual([]);
  expect(site.ready()).toMatchObject({ status: "True" });
}

export async function founded(type, options) {
  const site = described(type, options);
  site.simulator.setInstant?.(true);
  await settled(site);
  site.simulator.setInstant?.(false);
  site.kubeadm.story.length = 0;
  return site;
}
