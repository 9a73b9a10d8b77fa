import { describeRule, objectKinds } from "@hostwright/core";
import { Rig } from "@hostwright/testkit";
import { World } from "../../src/world.ts";
import { converge } from "../system/support.ts";

export const makers = ["hetznerCloud", "openstack"];
export const ssh = { direction: "in", protocol: "tcp", port: "22", cidrs: ["192.0.2.0/24"] };

export function project(type, { provider = {}, ...options } = {}) {
  const world = new World(options);
  const account = world.addAccount(type, provider);
  const { simulator } = account;
  const { objects } = simulator;
  const write = (kind, name, spec, network = undefined) => {
    const block = { ...objects.block(kind, network), ...spec[type] };
    const given = Object.keys(block).length > 0 ? block : undefined;
    world.write(kind, name, { provider: account.name, ...spec, [type]: given });
  };
  /** What a new session sees, whatever the manager believes. */
  const list = async (kind) => {
    const rig = await Rig.simulate(account.provider, simulator, { clock: world.clock });
    return (await rig.session.objects[kind].list()).value;
  };
  return {
    list,
    rules: async (id) =>
      (await list("HostFirewall"))
        .find((it) => it.id === id)
        .rules.map(describeRule)
        .sort(),
    world,
    account,
    simulator,
    objects,
    network: (spec = {}) => write("HostNetwork", "inner", { cidr: "10.7.0.0/16", ...spec }),
    firewall: (spec = {}) => write("HostFirewall", "wall", { rules: [ssh], ...spec }),
    balancer: (spec = {}) => write("HostLoadBalancer", "api", { ports: [{ port: 6443 }], ...spec }, "inner"),
    /** The part of a Host's spec that names the network and the firewall. */
    inside: { [type]: { ...objects.naming("HostNetwork", "inner"), ...objects.naming("HostFirewall", "wall") } },
    status: (kind, name) => world.store.get(kind, name)?.status,
    targets: () => (world.store.get("HostLoadBalancer", "api").status.targets ?? []).map(({ host }) => host).sort(),
    ids: () => objectKinds.map((kind) => objects.ids(kind)),
    writes: () => world.network.requests.filter(({ method, url }) => method !== "GET" && !url.endsWith("/tokens")),
  };
}

/** Writes a network, a firewall, a balancer and the pool `web` behind it. */
export function describeAll(site, { policy, replicas = 2, pool = {}, template = {} } = {}) {
  const common = { deletionPolicy: policy };
  site.network(common);
  site.firewall(common);
  site.balancer({ ...common, targets: { pools: ["web"] } });
  const writePool = (changes = {}, image = "first") =>
    site.world.writePool(
      site.account,
      "web",
      { replicas, spread: { hosts: true }, ...common, ...pool, ...changes },
      { image, template: { ...site.inside, ...template } },
    );
  writePool();
  return writePool;
}

export async function built(type, { world: options, ...choices } = {}) {
  const site = project(type, options);
  const empty = site.ids();
  const writePool = describeAll(site, choices);
  await converge(site.world);
  return { ...site, empty, writePool };
}
