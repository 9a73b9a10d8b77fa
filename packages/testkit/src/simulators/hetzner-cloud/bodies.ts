import { epoch, locationsOf, type ServerType } from "./catalog.ts";
import type { Cloud, Machine, Project, Resource } from "./cloud.ts";
import { locationOf } from "./create.ts";

/** Addresses come from the ranges for benchmarks and documentation, so that none is anybody's. */
export function addressOf({ id, family }: Resource): string {
  if (family === "ipv4") return `198.${18 + ((id >> 16) & 1)}.${(id >> 8) & 255}.${id & 255}`;
  return `2001:db8:${(id >> 12).toString(16)}:${(1 + (id & 0xfff)).toString(16)}::/64`;
}

export function serverTypeBody(cloud: Cloud, type: ServerType): object {
  return {
    ...type,
    locations: locationsOf(type).map(({ id, name }) => {
      const place = `${type.name} in ${name}`;
      const available = !cloud.soldOut.has(place);
      const over = { announced: "2020-01-01T00:00:00Z", unavailable_after: "2020-04-01T00:00:00Z" };
      return { id, name, deprecation: cloud.retired.has(place) ? over : null, available, recommended: available };
    }),
  };
}

function members(project: Project, has: (machine: Machine) => boolean): number[] {
  return [...project.machines.values()].filter(has).map(({ id }) => id);
}

export function resourceBody(project: Project, resource: Resource): object {
  const { id, name, holder = null, labels = {} } = resource;
  const location = locationOf(resource);
  const common = { id, name, created: epoch, labels };
  const guarded = { ...common, protection: { delete: false } };
  switch (resource.collection) {
    case "ssh_keys":
      return { ...common, fingerprint: `${"00:".repeat(15)}00`, public_key: `ssh-ed25519 AAAA ${name}` };
    case "networks": {
      const { network_zone } = location;
      const subnets = [{ type: "cloud", ip_range: "10.0.0.0/16", network_zone, gateway: "10.0.0.1" }];
      const servers = members(project, ({ networks }) => networks.has(resource));
      return { ...guarded, ip_range: "10.0.0.0/8", subnets, routes: [], servers, expose_routes_to_vswitch: false };
    }
    case "firewalls": {
      const servers = members(project, ({ firewalls }) => firewalls.has(resource));
      return { ...common, rules: [], applied_to: servers.map((id) => ({ type: "server", server: { id } })) };
    }
    case "placement_groups":
      return { ...common, type: "spread", servers: [...resource.members] };
    case "volumes": {
      const device = `/dev/disk/by-id/scsi-0HC_Volume_${id}`;
      return {
        ...guarded,
        server: holder,
        size: 10,
        format: null,
        status: "available",
        location,
        linux_device: device,
      };
    }
    case "primary_ips":
      return {
        ...guarded,
        type: resource.family,
        ip: addressOf(resource),
        assignee_id: holder,
        assignee_type: "server",
        auto_delete: resource.autoDelete,
        blocked: false,
        dns_ptr: [],
        location,
      };
    case "floating_ips":
      return { ...guarded, type: "ipv4", ip: addressOf({ ...resource, family: "ipv4" }), server: holder };
    case "load_balancers": {
      const { members: servers, usesPrivateIps = false } = resource;
      const targets = [...servers].map((id) => ({ type: "server", server: { id }, use_private_ip: usesPrivateIps }));
      return { ...guarded, targets, private_net: [] };
    }
  }
}

function ipv4Body(held: Resource): object {
  const ip = addressOf(held);
  const standard = `static.${ip.split(".").reverse().join(".")}.clients.your-server.de`;
  return { id: held.id, ip, blocked: false, dns_ptr: held.pointers?.[ip] ?? standard };
}

function ipv6Body(held: Resource): object {
  const pointers = Object.entries(held.pointers ?? {}).map(([ip, name]) => ({ ip, dns_ptr: name }));
  return { id: held.id, ip: addressOf(held), blocked: false, dns_ptr: pointers };
}

export function serverBody(cloud: Cloud, machine: Machine): object {
  const { ipv4, ipv6 } = machine.primaryIps;
  const { carriers } = machine.project;
  return {
    id: machine.id,
    name: machine.name,
    status: machine.shownStatus ?? machine.status,
    created: machine.created,
    labels: machine.labels,
    location: machine.location,
    server_type: serverTypeBody(cloud, machine.type),
    primary_disk_size: machine.diskGB,
    image: machine.image === machine.lostImage ? null : machine.image,
    locked: false,
    protection: { delete: machine.protected, rebuild: machine.protected },
    placement_group: machine.placementGroup ? resourceBody(machine.project, machine.placementGroup) : null,
    volumes: [...machine.volumes].map(({ id }) => id),
    private_net: [...machine.networks].map(([{ id }, ip]) => ({ network: id, ip, alias_ips: [] })),
    public_net: {
      ipv4: ipv4 ? ipv4Body(ipv4) : null,
      ipv6: ipv6 ? ipv6Body(ipv6) : null,
      floating_ips: carriers.filter(({ holder }) => holder === machine.id).map(({ id }) => id),
      firewalls: [...machine.firewalls].map(({ id }) => ({ id, status: "applied" })),
    },
    load_balancers: carriers.filter(({ members }) => members.has(machine.id)).map(({ id }) => id),
    backup_window: machine.backups ? "22-02" : null,
    iso: null,
    rescue_enabled: machine.rescueEnabled === true,
    included_traffic: 21_990_232_555_520,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
  };
}
