import { refuse } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import { dhcpPort, type Network, type Networking, type Port, type Subnet } from "./networking.ts";
import { type Collection, findOwn, invalidInput } from "./neutron-collection.ts";
import { overlap, type Range, rangeOf } from "./ranges.ts";

interface SubnetBody extends Partial<Subnet> {
  readonly network_id?: string;
  readonly cidr?: string;
  readonly ip_version?: number;
}

/** Neutron removes its own DHCP ports. Any other port keeps what it is on from being deleted. */
function clearPorts(net: Networking, isOn: (port: Port) => boolean, inUse: (ids: string[]) => never): void {
  const ports = [...net.ports.values()].filter(isOn);
  const users = ports.filter((port) => port.device_owner !== dhcpPort);
  if (users.length > 0) inUse(users.map(({ id }) => id));
  for (const port of ports) net.removePort(port);
}

export function networks({ net, quota }: Cloud, project: string): Collection<Network> {
  return {
    key: "network",
    items: net.networks,
    quota: quota.networks,
    missing: (id) => ["NetworkNotFound", `Network ${id} could not be found.`],
    isPublic: (network) => network.shared || network["router:external"],
    fixedFields: [],
    changingFields: ["mtu", "port_security_enabled", "admin_state_up"],
    view: (network) => ({ status: "ACTIVE", ...network, subnets: net.subnetsOf(network).map(({ id }) => id) }),
    create: (body) => net.addNetwork({ ...body, ...net.owned(project, body) }),
    remove(network) {
      clearPorts(
        net,
        (port) => port.network === network,
        (ids) => {
          const reason = `There are one or more ports still in use on the network, id for these ports is: ${ids}.`;
          refuse(409, `Unable to complete operation on network ${network.id}. ${reason}`, "NetworkInUse");
        },
      );
      for (const { id } of net.subnetsOf(network)) net.subnets.delete(id);
    },
  };
}

function checkedRange(net: Networking, network: Network, { cidr = "", ip_version, enable_dhcp }: SubnetBody): Range {
  const range =
    rangeOf(cidr) ??
    refuse(400, `Invalid input for cidr. Reason: '${cidr}' is not a valid IP subnet.`, "HTTPBadRequest");
  if (range.version !== ip_version) invalidInput(`cidr '${cidr}' does not match the ip_version '${ip_version}'`);
  if (enable_dhcp !== false && range.last - range.first < 3n) {
    invalidInput("Subnet has a prefix length that is incompatible with DHCP service enabled");
  }
  if (net.subnetsOf(network).some((subnet) => overlap(subnet.range, range))) {
    invalidInput(`Requested subnet with cidr: ${cidr} for network: ${network.id} overlaps with another subnet`);
  }
  return range;
}

export function subnets(cloud: Cloud, project: string): Collection<Subnet, SubnetBody> {
  const { net } = cloud;
  return {
    key: "subnet",
    items: net.subnets,
    quota: cloud.quota.subnets,
    missing: (id) => ["SubnetNotFound", `Subnet ${id} could not be found.`],
    isPublic: ({ network }) => network.shared === true,
    fixedFields: ["network_id", "cidr", "ip_version", "ipv6_ra_mode", "ipv6_address_mode"],
    changingFields: ["gateway_ip", "enable_dhcp", "dns_nameservers", "host_routes"],
    view: ({ network, range, taken: _taken, cursor: _cursor, ...rest }) => ({
      ...rest,
      network_id: network.id,
      cidr: range.cidr,
      ip_version: range.version,
    }),
    create(body) {
      const network = findOwn(networks(cloud, project), project, body.network_id, "create_subnet");
      const range = checkedRange(net, network, body);
      const subnet = net.addSubnet({ ...body, ...net.owned(project, body), network, range });
      if (subnet.enable_dhcp) {
        const fixedIps = [net.takeFreeAddress(subnet)];
        net.addPort({ ...net.owned(project), network, device_id: "dhcp", device_owner: dhcpPort, fixedIps });
      }
      network.revision_number++;
      return subnet;
    },
    update({ network }, body) {
      network.revision_number++;
      return body;
    },
    remove(subnet) {
      clearPorts(
        net,
        ({ fixedIps }) => fixedIps.some((fixed) => fixed.subnet === subnet),
        () => {
          const reason = "One or more ports have an IP allocation from this subnet.";
          refuse(409, `Unable to complete operation on subnet ${subnet.id}: ${reason}`, "SubnetInUse");
        },
      );
      subnet.network.revision_number++;
    },
  };
}
