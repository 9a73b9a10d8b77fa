import { refuse } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import { type FloatingIp, type Port, routerInterface } from "./networking.ts";
import { type Collection, findIn } from "./neutron-collection.ts";
import { groups } from "./neutron-groups.ts";
import { networks } from "./neutron-networks.ts";

interface PortBody {
  readonly name?: string;
  readonly network_id?: string;
  readonly security_groups?: readonly string[];
}

interface FloatingIpBody {
  readonly floating_network_id?: string;
  readonly port_id?: string | null;
  readonly fixed_ip_address?: string;
  readonly description?: string;
}

export function ports(cloud: Cloud, project: string): Collection<Port, PortBody> {
  const { net } = cloud;
  const groupsOf = (ids: readonly string[]): Port["groups"] =>
    ids.map((id) => findIn(groups(cloud, project), project, id));
  return {
    key: "port",
    items: net.ports,
    missing: (id) => ["PortNotFound", `Port ${id} could not be found.`],
    candidates: (query) => cloud.instances.get(query.get("device_id") ?? "")?.ports,
    fixedFields: ["network_id"],
    changingFields: ["security_groups"],
    view: (port) => ({
      network_id: port.network.id,
      device_id: port.device_id,
      device_owner: port.device_owner,
      fixed_ips: port.fixedIps.map(({ subnet, address }) => ({ subnet_id: subnet.id, ip_address: address })),
      security_groups: port.groups.map((group) => group.id),
      port_security_enabled: port.network.port_security_enabled && !port.device_owner.startsWith("network:"),
    }),
    create(body) {
      const network = findIn(networks(cloud, project), project, body.network_id);
      return net.addPort({
        ...net.owned(project, body),
        network,
        device_id: "",
        device_owner: "",
        groups: body.security_groups ? groupsOf(body.security_groups) : [cloud.defaultGroup(project)],
        fixedIps: cloud.addressesOn(network),
      });
    },
    update(port, { security_groups: ids, ...rest }) {
      if (ids) port.groups = groupsOf(ids);
      if (port.server) cloud.log("edit", port.server);
      return rest;
    },
    remove(port) {
      if (port.device_owner === routerInterface) {
        const message = `Port ${port.id} cannot be deleted directly via the port API: has device owner ${routerInterface}.`;
        refuse(409, message, "ServicePortInUse");
      }
      if (port.server) port.server.ports = port.server.ports.filter((each) => each !== port);
      net.removePort(port);
    },
  };
}

export function floatingIps(cloud: Cloud, project: string): Collection<FloatingIp, FloatingIpBody> {
  const { net } = cloud;

  function portFor({ id, network }: Pick<FloatingIp, "id" | "network">, portId: string): Port {
    const port = findIn(ports(cloud, project), project, portId);
    if (!net.wayOut(port, network)) {
      const message = `External network ${network.id} is not reachable from subnet ${port.fixedIps[0]?.subnet.id}.  Therefore, cannot associate Port ${port.id} with a Floating IP.`;
      refuse(404, message, "ExternalGatewayForFloatingIPNotFound");
    }
    if (port.floatingIp && port.floatingIp.id !== id) {
      const message = `Cannot associate floating IP ${id} with port ${port.id}, as it already has one.`;
      refuse(409, message, "FloatingIPPortAlreadyAssociated");
    }
    if (port.server) cloud.log("edit", port.server);
    return port;
  }

  return {
    key: "floatingip",
    items: net.floatingIps,
    quota: cloud.quota.floatingIps,
    missing: (id) => ["FloatingIPNotFound", `Floating IP ${id} could not be found`],
    fixedFields: ["floating_network_id"],
    changingFields: ["port_id", "fixed_ip_address"],
    view: ({ network, fixed, port }) => ({
      name: undefined,
      floating_network_id: network.id,
      floating_ip_address: fixed.address,
      port_id: port?.id ?? null,
      status: port ? "ACTIVE" : "DOWN",
    }),
    create({ floating_network_id, port_id, description }) {
      const network = findIn(networks(cloud, project), project, floating_network_id);
      const [subnet] = net.subnetsOf(network);
      if (!network["router:external"] || !subnet) {
        refuse(400, `Network ${network.id} is not a valid external network.`, "BadRequest");
      }
      const base = { ...net.owned(project, { id: cloud.uuid(), description }), network };
      const port = port_id ? portFor(base, port_id) : undefined;
      const ip = { ...base, fixed: net.takeFreeAddress(subnet) };
      net.attach(ip, port);
      net.floatingIps.set(ip.id, ip);
      return ip;
    },
    update(ip, { port_id, description = ip.description }) {
      if (port_id !== undefined) net.attach(ip, port_id ? portFor(ip, port_id) : undefined);
      return { description };
    },
    remove(ip) {
      if (cloud.settings.keepsFloatingIps) {
        refuse(403, "rule:delete_floatingip is disallowed by policy", "PolicyNotAuthorized");
      }
      net.attach(ip, undefined);
      ip.fixed.subnet.taken.delete(ip.fixed.address);
    },
  };
}
