import { isIPv4 } from "node:net";
import { commonBody } from "./bodies.ts";
import { type Behaviour, changeProtection, type Verb } from "./managed.ts";
import type { Project } from "./project.ts";
import { holds, isPrivate, overlap, type Range, rangeOf, spans, toAddress } from "./ranges.ts";
import { invalid, limitExceeded, notFound, refuse } from "./refusal.ts";
import type { Network, NetworkRoute, Subnet } from "./resources.ts";

interface NetworkRequest {
  readonly ip_range?: string;
  readonly subnets?: readonly Partial<Subnet>[];
  readonly routes?: readonly NetworkRoute[];
  readonly expose_routes_to_vswitch?: boolean;
}

const zones = ["eu-central", "us-east", "us-west", "ap-southeast"];
const mostSubnets = 50;
const publicGateway = "172.31.1.1";
const everywhere = "0.0.0.0/0";

function checkedRange(cidr: unknown): string {
  const range = rangeOf(cidr);
  if (!isPrivate(range)) invalid("ip_range", "must be a private range of RFC 1918");
  if (range.bits > 24) invalid("ip_range", "must be /24 or larger");
  return String(cidr);
}

/** Whether a subnet or a route has none of it. A default route is in nobody's way. */
function isUnused({ subnets, routes }: Network, range: Range): boolean {
  const used = [...subnets.map(({ ip_range }) => ip_range), ...routes.map(({ destination }) => destination)];
  return !used.some((cidr) => cidr !== everywhere && overlap(rangeOf(cidr), range));
}

function firstFreeBlock(network: Network): string {
  const { first, last } = rangeOf(network.range);
  for (let n = first; n < last; n += 256) {
    if (isUnused(network, { first: n, last: n + 255, bits: 24 })) return `${toAddress(n)}/24`;
  }
  return invalid("ip_range", "no /24 is free");
}

function checkVswitch(project: Project, network: Network, { network_zone, vswitch_id }: Partial<Subnet>): void {
  if (typeof vswitch_id !== "number") invalid("vswitch_id", "is required for a subnet of type vswitch");
  if (network_zone !== "eu-central") invalid("network_zone", "a vSwitch can only be in eu-central");
  if (network.subnets.some(({ type }) => type === "vswitch")) invalid("type", "a network takes one vSwitch");
  if (project.all("networks").some(({ subnets }) => subnets.some((subnet) => subnet.vswitch_id === vswitch_id))) {
    refuse(422, "vswitch_id_already_used", "the vSwitch is already used in another network");
  }
}

function checkedSubnet(project: Project, network: Network, request: Partial<Subnet>): Subnet {
  const { type = "", network_zone = "", vswitch_id = null, ip_range = firstFreeBlock(network) } = request;
  if (!["cloud", "server", "vswitch"].includes(type)) invalid("type", "unknown subnet type");
  if (!zones.includes(network_zone)) invalid("network_zone", "unknown network zone");
  if (network.subnets.some((subnet) => subnet.network_zone !== network_zone)) {
    invalid("network_zone", "all subnets must be in the same network zone");
  }
  if (type === "vswitch") checkVswitch(project, network, request);
  else if (vswitch_id !== null) invalid("vswitch_id", "is only for a subnet of type vswitch");
  const [whole, range] = [rangeOf(network.range), rangeOf(ip_range)];
  if (range.bits > 30) invalid("ip_range", "must be /30 or larger");
  if (!spans(whole, range)) invalid("ip_range", "must be inside the network's range");
  if (!isUnused(network, range)) invalid("ip_range", "overlaps with a subnet or a route");
  if (network.subnets.length >= mostSubnets) limitExceeded("subnets_per_network_limit");
  const gateway = toAddress((type === "vswitch" ? range : whole).first + 1);
  return { type, ip_range, network_zone, gateway, vswitch_id };
}

function checkedRoute(network: Network, { destination, gateway }: NetworkRoute): NetworkRoute {
  const range = rangeOf(destination, "destination");
  const fits =
    destination === everywhere
      ? !network.routes.some((route) => route.destination === everywhere)
      : isPrivate(range) && isUnused(network, range) && !holds(range, publicGateway);
  if (!fits) invalid("destination", "must be private, and overlap with no subnet or route");
  const reserved = [publicGateway, toAddress(rangeOf(network.range).first + 1)];
  const behindVswitch = network.subnets.some(
    ({ type, ip_range }) => type === "vswitch" && holds(rangeOf(ip_range), gateway),
  );
  if (!isIPv4(gateway) || reserved.includes(gateway) || behindVswitch) invalid("gateway", "cannot be a gateway");
  return { destination, gateway };
}

const addSubnet: Verb<Network> = ({ project, body }, network) => {
  const subnet = checkedSubnet(project, network, body);
  return () => network.subnets.push(subnet);
};

const deleteSubnet: Verb<Network> = ({ body }, network) => {
  const subnet = network.subnets.find(({ ip_range }) => ip_range === (body as Subnet).ip_range) ?? notFound("subnet");
  if ([...network.taken].some((ip) => holds(rangeOf(subnet.ip_range), ip))) {
    refuse(422, "service_error", "cannot remove subnet because servers are attached to it");
  }
  return () => {
    network.subnets = network.subnets.filter((other) => other !== subnet);
  };
};

const addRoute: Verb<Network> = ({ body }, network) => {
  const route = checkedRoute(network, body as NetworkRoute);
  return () => network.routes.push(route);
};

const deleteRoute: Verb<Network> = ({ body }, network) => {
  const { destination, gateway } = body as NetworkRoute;
  const route =
    network.routes.find((it) => it.destination === destination && it.gateway === gateway) ?? notFound("route");
  return () => {
    network.routes = network.routes.filter((other) => other !== route);
  };
};

const changeIpRange: Verb<Network> = ({ body }, network) => {
  const wanted = checkedRange((body as NetworkRequest).ip_range);
  const [from, to] = [rangeOf(network.range), rangeOf(wanted)];
  if (to.first !== from.first || to.last < from.last) invalid("ip_range", "can only be extended at its end");
  return () => {
    network.range = wanted;
  };
};

function attached(project: Project, network: Network): { servers: number[]; load_balancers: number[] } {
  return {
    servers: project.serversWhere(({ networks }) => networks.has(network)),
    load_balancers: project
      .all("load_balancers")
      .flatMap(({ id, attachment }) => (attachment?.network === network ? id : [])),
  };
}

export const networks: Behaviour<"networks"> = {
  collection: "networks",
  make({ project, body }, common) {
    const { ip_range, subnets = [], routes = [], expose_routes_to_vswitch = false } = body as NetworkRequest;
    const network: Network = {
      ...common,
      range: checkedRange(ip_range),
      subnets: [],
      routes: [],
      exposesRoutes: expose_routes_to_vswitch,
      taken: new Set(),
    };
    for (const subnet of subnets) network.subnets.push(checkedSubnet(project, network, subnet));
    for (const route of routes) network.routes.push(checkedRoute(network, route));
    return network;
  },
  show: ({ project }, network) => ({
    ...commonBody(network),
    protection: { delete: network.protected === true },
    ip_range: network.range,
    subnets: network.subnets,
    routes: network.routes,
    expose_routes_to_vswitch: network.exposesRoutes,
    ...attached(project, network),
  }),
  users: (project, network) => Object.values(attached(project, network)).flat(),
  // Hetzner does not refuse. It detaches all that is in the network.
  release({ cloud, project }, network) {
    for (const machine of project.machines.values()) {
      if (!machine.networks.has(network)) continue;
      cloud.record("edit", machine);
      cloud.leave(machine, network);
    }
    for (const balancer of project.all("load_balancers")) {
      if (balancer.attachment?.network === network) balancer.attachment = undefined;
    }
  },
  update({ body }, network) {
    network.exposesRoutes = (body as NetworkRequest).expose_routes_to_vswitch ?? network.exposesRoutes;
  },
  verbs: {
    add_subnet: addSubnet,
    delete_subnet: deleteSubnet,
    add_route: addRoute,
    delete_route: deleteRoute,
    change_ip_range: changeIpRange,
    change_protection: changeProtection,
  },
};
