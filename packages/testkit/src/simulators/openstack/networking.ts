import { createHash } from "node:crypto";
import { refuse } from "./api.ts";
import type { Instance, Named } from "./cloud.ts";
import { addressAt, overlap, type Range, rangeOf } from "./ranges.ts";

/** What all of Neutron's objects have. Fields in snake case are shown as they are. */
export interface Owned extends Named {
  name: string;
  description: string;
  tags: string[];
  revision_number: number;
  readonly project_id: string;
  readonly shared?: boolean;
}

export interface Network extends Owned {
  readonly "router:external": boolean;
  readonly mtu: number;
  readonly port_security_enabled: boolean;
}

export interface Subnet extends Owned {
  readonly network: Network;
  readonly range: Range;
  readonly gateway_ip: string | null;
  readonly enable_dhcp: boolean;
  readonly dns_nameservers: readonly string[];
  readonly host_routes: readonly object[];
  readonly ipv6_ra_mode: string | null;
  readonly ipv6_address_mode: string | null;
  readonly taken: Set<string>;
  cursor: bigint;
}

export interface Router extends Owned {
  gateway?: Network;
  readonly routes: readonly { readonly destination: string; readonly nexthop: string }[];
}

export interface SecurityGroup extends Owned {
  readonly stateful: boolean;
}

export interface Rule extends Owned {
  readonly security_group_id: string;
  readonly direction: string;
  readonly ethertype: string;
  readonly protocol: string | null;
  readonly port_range_min: number | null;
  readonly port_range_max: number | null;
  readonly remote_ip_prefix: string | null;
  readonly remote_group_id: string | null;
}

export interface FixedIp {
  readonly subnet: Subnet;
  readonly address: string;
}

export interface Port extends Owned {
  readonly network: Network;
  readonly device_id: string;
  readonly device_owner: string;
  readonly server?: Instance;
  fixedIps: readonly FixedIp[];
  groups: readonly Named[];
  floatingIp?: FloatingIp;
}

export interface FloatingIp extends Owned {
  readonly network: Network;
  readonly fixed: FixedIp;
  port?: Port;
}

export const routerInterface = "network:router_interface";
export const dhcpPort = "network:dhcp";

/** Neutron's state, and the changes to it that Nova and Octavia make too. */
export class Networking {
  readonly networks = new Map<string, Network>();
  readonly subnets = new Map<string, Subnet>();
  readonly routers = new Map<string, Router>();
  readonly groups = new Map<string, SecurityGroup>();
  readonly rules = new Map<string, Rule>();
  readonly ports = new Map<string, Port>();
  readonly floatingIps = new Map<string, FloatingIp>();
  /** The ports of routers, which are few among those of servers. */
  readonly interfaces = new Set<Port>();
  #ids = 0;

  /** Ids in no order, which take nothing from a seeded run's random numbers. */
  nextId(): string {
    const hex = createHash("sha256")
      .update(`${this.#ids++}`)
      .digest("hex");
    return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  }

  owned(project_id: string, { id = this.nextId(), name = "", description = "" }: Partial<Owned> = {}): Owned {
    return { id, name, description, project_id, tags: [], revision_number: 1 };
  }

  addNetwork(fields: Owned & Partial<Network>): Network {
    const network = { shared: false, "router:external": false, mtu: 1500, port_security_enabled: true, ...fields };
    this.networks.set(network.id, network);
    return network;
  }

  addSubnet(fields: Owned & Pick<Subnet, "network" | "range"> & Partial<Subnet>): Subnet {
    const subnet = {
      gateway_ip: addressAt(fields.range, fields.range.version === 4 ? 1n : 0n),
      enable_dhcp: true,
      dns_nameservers: [],
      host_routes: [],
      ipv6_ra_mode: null,
      ipv6_address_mode: null,
      taken: new Set<string>(),
      cursor: 0n,
      ...fields,
    };
    this.subnets.set(subnet.id, subnet);
    return subnet;
  }

  subnetsOf(network: Named): Subnet[] {
    return [...this.subnets.values()].filter((subnet) => subnet.network.id === network.id);
  }

  /** Every group starts with rules that let all traffic out. */
  addGroup(fields: Owned & Partial<SecurityGroup>): SecurityGroup {
    const group = { stateful: true, shared: false, ...fields };
    this.groups.set(group.id, group);
    for (const ethertype of ["IPv4", "IPv6"]) {
      this.addRule(group, { direction: "egress", ethertype });
      if (group.name === "default") this.addRule(group, { direction: "ingress", ethertype, remote_group_id: group.id });
    }
    return group;
  }

  addRule(group: SecurityGroup, fields: Pick<Rule, "direction" | "ethertype"> & Partial<Rule>): Rule {
    const open = { protocol: null, port_range_min: null, port_range_max: null, remote_ip_prefix: null };
    const rule = { ...this.owned(group.project_id), ...open, remote_group_id: null, ...fields };
    this.rules.set(rule.id, { ...rule, security_group_id: group.id });
    return this.rules.get(rule.id) as Rule;
  }

  takeAddress(subnet: Subnet, address: string): FixedIp {
    const range = rangeOf(address);
    if (!range || !overlap(range, subnet.range)) {
      refuse(400, `IP address ${address} is not a valid IP for the specified subnet.`, "InvalidIpForSubnet");
    }
    if (subnet.taken.has(address)) {
      refuse(409, `IP address ${address} already allocated in subnet ${subnet.id}`, "IpAddressAlreadyAllocated");
    }
    subnet.taken.add(address);
    return { subnet, address };
  }

  /** Goes round the subnet, past its first and last address and the gateway's. */
  takeFreeAddress(subnet: Subnet): FixedIp {
    const size = subnet.range.last - subnet.range.first - 1n;
    for (let tries = 0n; tries < size; tries++) {
      const address = addressAt(subnet.range, 1n + (subnet.cursor++ % size));
      if (address !== subnet.gateway_ip && !subnet.taken.has(address)) return this.takeAddress(subnet, address);
    }
    refuse(409, `No more IP addresses available on network ${subnet.network.id}.`, "IpAddressGenerationFailure");
  }

  addPort(fields: Owned & Pick<Port, "network" | "device_id" | "device_owner" | "fixedIps"> & Partial<Port>): Port {
    const port = { groups: [], ...fields };
    this.ports.set(port.id, port);
    if (port.device_owner === routerInterface) this.interfaces.add(port);
    return port;
  }

  addInterface(router: Router, subnet: Subnet): Port {
    return this.addPort({
      ...this.owned(router.project_id),
      network: subnet.network,
      device_id: router.id,
      device_owner: routerInterface,
      fixedIps: [this.takeAddress(subnet, subnet.gateway_ip ?? "")],
    });
  }

  /** Its floating IP comes loose and stays allocated. */
  removePort(port: Port): void {
    if (port.floatingIp) this.attach(port.floatingIp, undefined);
    for (const { subnet, address } of port.fixedIps) subnet.taken.delete(address);
    this.ports.delete(port.id);
    this.interfaces.delete(port);
  }

  attach(ip: FloatingIp, port: Port | undefined): void {
    if (ip.port) ip.port.floatingIp = undefined;
    ip.port = port;
    if (port) port.floatingIp = ip;
  }

  /** The router's port through which this port reaches an external network. */
  wayOut(port: Port, external: Network): Port | undefined {
    const subnet = port.fixedIps.find((fixed) => fixed.subnet.range.version === 4)?.subnet;
    return [...this.interfaces].find(
      (each) => each.fixedIps[0]?.subnet === subnet && this.routers.get(each.device_id)?.gateway === external,
    );
  }
}
