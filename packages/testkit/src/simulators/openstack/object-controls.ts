import type { ObjectKind } from "@hostwright/core";
import type { ObjectControls } from "../simulator.ts";
import { balancerOf, type Part } from "./balancing.ts";
import { type Cloud, ourProject } from "./cloud.ts";
import type { Owned } from "./networking.ts";
import { rules } from "./neutron-groups.ts";
import { floatingIps } from "./neutron-ports.ts";
import { type Fields, newPart } from "./octavia-parts.ts";

function idsOf({ net, serverGroups, balancing }: Cloud, kind: ObjectKind): string[] {
  const own = (items: Iterable<Owned>): Owned[] => [...items].filter(({ project_id }) => project_id === ourProject);
  const items = {
    HostNetwork: () => own(net.networks.values()),
    HostFirewall: () => own(net.groups.values()),
    HostPlacementGroup: () => serverGroups.filter(({ project }) => project === ourProject),
    HostLoadBalancer: () => [...balancing.parts.values()].filter((it) => !it.parent && it.project === ourProject),
  };
  return items[kind]().map(({ id }) => id);
}

function addBalancer(cloud: Cloud, name: string): string {
  function add(kind: Part["kind"], fields: Fields): string {
    const part = newPart(cloud, ourProject, kind, fields);
    cloud.balancing.parts.set(part.id, { ...part, status: "ACTIVE" });
    return part.id;
  }
  const id = add("loadbalancer", { name, vip_network_id: cloud.inside.id });
  const listener_id = add("listener", { loadbalancer_id: id, protocol: "TCP", protocol_port: 9000 });
  add("pool", { listener_id, protocol: "TCP", lb_algorithm: "ROUND_ROBIN" });
  return id;
}

function addStranger(cloud: Cloud, kind: ObjectKind, name: string): string {
  const { net } = cloud;
  if (kind === "HostNetwork") return cloud.addNetwork(ourProject, name, "172.16.0.0/16").id;
  if (kind === "HostFirewall") return net.addGroup(net.owned(ourProject, { name })).id;
  if (kind === "HostLoadBalancer") return addBalancer(cloud, name);
  const group = { id: net.nextId(), name, project: ourProject, policy: "anti-affinity" };
  cloud.serverGroups.push(group);
  return group.id;
}

/** As a person would, this takes the object off whatever uses it, and removes its router or its floating IP too. */
function vanish(cloud: Cloud, id: string): void {
  const { net, balancing, serverGroups } = cloud;
  const balancer = balancing.parts.get(id);
  const ip = balancer?.port?.floatingIp;
  if (ip) {
    floatingIps(cloud, ourProject).remove(ip);
    net.floatingIps.delete(ip.id);
  }
  if (balancer) balancing.drop(balancer);
  for (const port of net.ports.values()) {
    port.groups = port.groups.filter((group) => group.id !== id);
    if (port.network.id !== id) continue;
    net.routers.delete(port.device_id);
    net.removePort(port);
  }
  for (const subnet of net.subnets.values()) if (subnet.network.id === id) net.subnets.delete(subnet.id);
  for (const rule of net.rules.values()) if (rule.security_group_id === id) net.rules.delete(rule.id);
  net.networks.delete(id);
  net.groups.delete(id);
  serverGroups.splice(0, Infinity, ...serverGroups.filter((group) => group.id !== id));
}

function targeted({ net, balancing }: Cloud, id?: string): string[] {
  const members = [...balancing.parts.values()].filter(
    (it) => it.kind === "member" && (!id || balancerOf(it).id === id),
  );
  const distinct = new Map(members.map((member) => [`${balancerOf(member).id} ${member.fields.address}`, member]));
  return [...distinct.values()].map(({ fields }) => {
    const port = [...net.ports.values()].find(({ fixedIps }) => fixedIps.some((ip) => ip.address === fields.address));
    return port?.server?.id ?? String(fields.address);
  });
}

function usersOf(cloud: Cloud, kind: ObjectKind, id: string): string[] {
  if (kind === "HostLoadBalancer") return targeted(cloud, id);
  const using = cloud
    .live(ourProject)
    .filter(({ serverGroup, ports }) =>
      [serverGroup, ...ports.flatMap(({ network, groups }) => [network, ...groups])].some((it) => it?.id === id),
    );
  return using.map((server) => server.id);
}

function openPorts({ net }: Cloud, id: string): string[] {
  return [...net.rules.values()]
    .filter((rule) => rule.security_group_id === id && rule.direction === "ingress" && rule.protocol === "tcp")
    .map(({ port_range_min: min, port_range_max: max }) => (min === max ? `${min ?? "1-65535"}` : `${min}-${max}`));
}

/** `now` gives the cloud, brought up to the present. */
export function objectControls(now: () => Cloud): ObjectControls {
  return {
    block(kind, network = "private") {
      if (kind === "HostLoadBalancer") return { network, floatingIP: { network: "public" } };
      return kind === "HostNetwork" ? { externalNetwork: "public" } : {};
    },
    naming: (kind, name) => ({ [kind === "HostNetwork" ? "networks" : "securityGroups"]: [name] }),
    ids: (kind) => idsOf(now(), kind),
    users: (kind, id) => usersOf(now(), kind, id),
    openPorts: (id) => openPorts(now(), id),
    addStranger: (kind, name) => addStranger(now(), kind, name),
    vanish: (_kind, id) => vanish(now(), id),
    openRule(id, { direction, protocol, port, cidr }) {
      const [min = null, max = min] = port?.split("-").map(Number) ?? [];
      rules(now(), ourProject).create({
        security_group_id: id,
        direction: direction === "in" ? "ingress" : "egress",
        ethertype: cidr.includes(":") ? "IPv6" : "IPv4",
        protocol,
        port_range_min: min,
        port_range_max: max,
        remote_ip_prefix: cidr,
      });
    },
    targeted: () => targeted(now()),
    setHealth(serverId, health) {
      const { failingServers } = now().balancing;
      if (health === "healthy") failingServers.delete(serverId);
      else failingServers.add(serverId);
    },
  };
}
