import { addressOf } from "./addresses.ts";
import { locationsOf, type ServerType } from "./catalog.ts";
import type { Cloud } from "./cloud.ts";
import { locationOf } from "./create.ts";
import type { Machine } from "./project.ts";
import { type PlacementGroup, type Resource, targetedServers } from "./resources.ts";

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

export function commonBody({ id, name, created, labels }: Resource): object {
  return { id, name, created, labels };
}

export function groupBody(group: PlacementGroup): object {
  return { ...commonBody(group), type: "spread", servers: [...group.members] };
}

/** An SSH key, a volume, a primary IP or a floating IP. */
export function resourceBody(resource: Resource): object {
  const { id, name, holder = null } = resource;
  const location = locationOf(resource);
  const common = commonBody(resource);
  const guarded = { ...common, protection: { delete: false } };
  switch (resource.collection) {
    case "ssh_keys":
      return { ...common, fingerprint: `${"00:".repeat(15)}00`, public_key: `ssh-ed25519 AAAA ${name}` };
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
    default:
      return { ...guarded, type: "ipv4", ip: addressOf({ ...resource, family: "ipv4" }), server: holder };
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
  const { project } = machine;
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
    placement_group: machine.placementGroup ? groupBody(machine.placementGroup) : null,
    volumes: [...machine.volumes].map(({ id }) => id),
    private_net: [...machine.networks].map(([{ id }, ip]) => ({ network: id, ip, alias_ips: [] })),
    public_net: {
      ipv4: ipv4 ? ipv4Body(ipv4) : null,
      ipv6: ipv6 ? ipv6Body(ipv6) : null,
      floating_ips: project
        .all("floating_ips")
        .filter(({ holder }) => holder === machine.id)
        .map(({ id }) => id),
      firewalls: project.firewallsOn(machine).map(({ id }) => ({ id, status: "applied" })),
    },
    load_balancers: project
      .all("load_balancers")
      .filter(({ targets }) => targets.some((target) => targetedServers(target).includes(machine.id)))
      .map(({ id }) => id),
    backup_window: machine.backups ? "22-02" : null,
    iso: null,
    rescue_enabled: machine.rescueEnabled === true,
    included_traffic: 21_990_232_555_520,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
  };
}
