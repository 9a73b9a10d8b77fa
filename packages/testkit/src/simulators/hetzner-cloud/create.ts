import { freeAddress, takeAddress } from "./addresses.ts";
import { brokenImage, type Image, type Location, locations, named } from "./catalog.ts";
import type { Cloud } from "./cloud.ts";
import type { Action, ActionError, Machine, Project } from "./project.ts";
import { overlap, rangeOf } from "./ranges.ts";
import { invalid, limitExceeded, notFound, refuse } from "./refusal.ts";
import {
  type Collection,
  type Network,
  type PlacementGroup,
  type Resource,
  type ResourceIn,
  singular,
} from "./resources.ts";

export interface CreateRequest {
  readonly name: string;
  readonly server_type: string;
  readonly image: string;
  readonly location?: string;
  readonly labels?: Record<string, string>;
  readonly user_data?: string;
  readonly start_after_create?: boolean;
  readonly ssh_keys?: readonly (string | number)[];
  readonly networks?: readonly number[];
  readonly firewalls?: readonly { readonly firewall: number }[];
  readonly volumes?: readonly number[];
  readonly placement_group?: number;
  readonly public_net?: { enable_ipv4?: boolean; enable_ipv6?: boolean; ipv4?: number | null; ipv6?: number | null };
}

const hostname = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$/i;
const labelPart = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const families = ["ipv4", "ipv6"] as const;

export function checkLabels(labels: Record<string, string>): Record<string, string> {
  for (const [key, value] of Object.entries(labels)) {
    const [name = "", prefix, ...more] = key.split("/").reverse();
    const goodPrefix = prefix === undefined || (hostname.test(prefix) && prefix !== "hetzner.cloud");
    const goodValue = value === "" || (typeof value === "string" && labelPart.test(value));
    if (more.length > 0 || !goodPrefix || !labelPart.test(name) || !goodValue) invalid("labels", "invalid label");
  }
  return labels;
}

export function checkUserData(userData: string | undefined): void {
  if (Buffer.byteLength(userData ?? "") > 32_768) invalid("user_data", "Length must be between 0 and 32768.");
}

export function resourceOf<Name extends Collection>(project: Project, collection: Name, id: unknown): ResourceIn<Name> {
  const resource = project.resources.get(Number(id));
  return resource?.collection === collection ? (resource as ResourceIn<Name>) : notFound(singular(collection));
}

export function locationOf({ location = "fsn1" }: Pick<Resource, "location">): Location {
  return named(locations, location) ?? invalid("location", "unknown location");
}

export function checkApart(network: Network, others: Iterable<Network>): void {
  if (![...others].some((other) => overlap(rangeOf(other.range), rangeOf(network.range)))) return;
  refuse(422, "networks_overlap", "the network's range overlaps with that of another of the server's networks");
}

export function groupWithRoom(project: Project, id: unknown): PlacementGroup {
  const group = resourceOf(project, "placement_groups", id);
  if (group.members.size < 10) return group;
  return refuse(422, "placement_group_member_limit_reached", "placement group contains already 10 servers");
}

export function freeVolume(project: Project, id: unknown, location: Location): Resource {
  const volume = resourceOf(project, "volumes", id);
  if (locationOf(volume) !== location) invalid("volumes", "volume and server are in different locations");
  if (volume.holder !== undefined) refuse(422, "volume_already_attached", "volume is already attached to a server");
  return volume;
}

export function imageError({ name }: Image): ActionError | undefined {
  return name === brokenImage ? { code: "action_failed", message: "Action failed" } : undefined;
}

function givenIps(project: Project, request: CreateRequest, location: Location): Machine["primaryIps"] {
  const given: Machine["primaryIps"] = {};
  for (const family of families) {
    if (!request.public_net?.[family]) continue;
    const ip = resourceOf(project, "primary_ips", request.public_net[family]);
    if (ip.holder !== undefined) refuse(422, "primary_ip_assigned", "primary IP is already assigned to a server");
    if (ip.family !== family) refuse(422, "primary_ip_version_mismatch", "primary IP has the wrong IP version");
    if (locationOf(ip) !== location) refuse(422, "primary_ip_datacenter_mismatch", "primary IP is somewhere else");
    given[family] = ip;
  }
  return given;
}

function checkRequest(cloud: Cloud, project: Project, request: CreateRequest): void {
  if (!hostname.test(request.name ?? "")) invalid("name", "Name must be a valid hostname.");
  checkUserData(request.user_data);
  if (request.ssh_keys?.some((key) => !named(project.all("ssh_keys"), key))) invalid("ssh_keys", "SSH key not found");
  if ((request.firewalls?.length ?? 0) > 5) invalid("firewalls", "a server takes at most 5 firewalls");
  const isolated = families.every((family) => request.public_net?.[`enable_${family}`] === false);
  if (isolated && !request.networks?.length && request.start_after_create !== false) {
    invalid("public_net", "a server needs a network interface to start");
  }
  if (project.names.has(request.name)) {
    refuse(409, "uniqueness_error", "server name is already used", { fields: [{ name: "name" }] });
  }
  if (project.machines.size >= cloud.serverLimit) limitExceeded("server_limit");
}

/** Checks the whole request, and only then puts the server in the project. */
export function addMachine(cloud: Cloud, project: Project, request: CreateRequest): Machine {
  checkRequest(cloud, project, request);
  const type = cloud.typeFor(request.server_type);
  const location = named(locations, request.location ?? "fsn1") ?? invalid("location", "unknown location");
  const networks = (request.networks ?? []).map((id) => resourceOf(project, "networks", id));
  for (const [index, network] of networks.entries()) {
    freeAddress(network, location.network_zone);
    checkApart(network, networks.slice(0, index));
  }
  const group = request.placement_group;
  const machine: Machine = {
    id: cloud.newId(),
    project,
    name: request.name,
    type,
    location,
    image: cloud.imageFor(project, type, type.disk, request.image),
    created: new Date(cloud.clock.now()).toISOString(),
    diskGB: type.disk,
    labels: checkLabels(request.labels ?? {}),
    status: "initializing",
    listed: true,
    disks: "partial",
    userData: request.user_data,
    protected: false,
    ignoresShutdown: false,
    lockedUntil: 0,
    networks: new Map(),
    firewalls: new Set(request.firewalls?.map(({ firewall }) => resourceOf(project, "firewalls", firewall))),
    volumes: new Set(request.volumes?.map((id) => freeVolume(project, id, location))),
    primaryIps: givenIps(project, request, location),
    placementGroup: group === undefined ? undefined : groupWithRoom(project, group),
  };
  cloud.requireStock(type, location);

  for (const network of networks) machine.networks.set(network, takeAddress(network, location.network_zone));
  for (const family of families.filter((name) => request.public_net?.[`enable_${name}`] !== false)) {
    const name = `primary_ip-${machine.id}-${family}`;
    machine.primaryIps[family] ??= project.add({
      ...cloud.newResource("primary_ips", name),
      family,
      autoDelete: true,
      generated: true,
    });
  }
  for (const held of [...machine.volumes, ...Object.values(machine.primaryIps)]) held.holder = machine.id;
  cloud.place(machine, machine.placementGroup);
  project.machines.set(machine.id, machine);
  project.names.add(machine.name);
  project.listing = undefined;
  cloud.matchLater(project);
  return machine;
}

export function startServer(cloud: Cloud, machine: Machine): Action {
  const succeed = (): void => {
    machine.status = "running";
  };
  return cloud.start(machine, { command: "start_server", seconds: 5, status: "starting", succeed });
}

/** The create action, and those that follow it. A server whose create fails is removed again. */
export function build(cloud: Cloud, machine: Machine, starts: boolean): Action[] {
  cloud.record("create", machine);
  if (cloud.listingLagMs > 0) {
    machine.listed = false;
    cloud.agenda.add(cloud.clock.now() + cloud.listingLagMs, () => {
      machine.listed = true;
      machine.project.listing = undefined;
    });
  }
  const created = cloud.start(machine, {
    command: "create_server",
    seconds: 12,
    error: imageError(machine.image) ?? cloud.doomed.get("install")?.shift(),
    succeed: () => Object.assign(machine, { status: "off", disks: "system" }),
    fail: () => cloud.remove(machine),
  });
  if (!starts) return [created];
  // The server reads `off` for a moment between the two.
  machine.lockedUntil = cloud.after(2, machine.lockedUntil);
  return [created, startServer(cloud, machine)];
}
