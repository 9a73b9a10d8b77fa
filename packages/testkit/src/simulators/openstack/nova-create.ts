import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, refuse } from "./api.ts";
import { type Blueprint, type Cloud, type Named, zones } from "./cloud.ts";
import type { Network } from "./networking.ts";

interface CreateBody {
  readonly server: {
    readonly name: string;
    readonly flavorRef: string;
    readonly imageRef?: string;
    readonly networks?: "none" | readonly { readonly uuid: string }[];
    readonly security_groups?: readonly { readonly name: string }[];
    readonly metadata?: Record<string, string>;
    readonly user_data?: string;
    readonly key_name?: string;
    readonly availability_zone?: string;
    readonly block_device_mapping_v2?: readonly { readonly uuid: string; readonly delete_on_termination?: boolean }[];
  };
  readonly "os:scheduler_hints"?: { readonly group?: string };
}

function invalid(attribute: string): never {
  refuse(400, `Invalid input for field/attribute ${attribute}.`);
}

function byId<Item extends Named>(items: readonly Item[], id: string | undefined, kind: string): Item {
  return items.find((item) => item.id === id) ?? refuse(400, `${kind} ${id} could not be found.`);
}

export function checkedMetadata(metadata: Record<string, string>): Record<string, string> {
  const entries = Object.entries(metadata);
  if (entries.some(([key, value]) => !/^[-\w:. ]{1,255}$/.test(key) || value.length > 255)) invalid("metadata");
  if (entries.length > 128) refuse(403, "Maximum number of metadata items exceeds 128");
  return metadata;
}

function networkOf({ net }: Cloud, project: string, id: string): Network {
  const usable = [...net.networks.values()].filter(
    (it) => it.project_id === project || it.shared || it["router:external"],
  );
  const network = byId(usable, id, "Network");
  if (net.subnetsOf(network).length > 0) return network;
  refuse(400, `Network ${id} requires a subnet in order to boot instances on.`);
}

function blueprintOf(cloud: Cloud, project: string, server: CreateBody["server"]): Blueprint {
  const { networks = invalid("networks"), user_data, key_name, availability_zone: zone = "nova" } = server;
  const [volume] = server.block_device_mapping_v2 ?? [];
  if ((user_data?.length ?? 0) > 65_535) invalid("user_data");
  if (key_name !== undefined && !cloud.keyPairs.has(key_name)) refuse(400, "Invalid key_name provided.");
  if (!zones.includes(zone)) refuse(400, "The requested availability zone is not available");
  const groups = (server.security_groups ?? [{ name: "default" }]).map(
    ({ name }) =>
      [...cloud.net.groups.values()].find(
        (group) => group.project_id === project && [group.name, group.id].includes(name),
      ) ?? refuse(400, `Unable to find security_group with name or id '${name}'`),
  );
  const flavor = byId(cloud.flavors, server.flavorRef, "Flavor");
  const image = byId(cloud.images, volume?.uuid ?? server.imageRef, "Image");
  if (flavor.ram < (image.min_ram ?? 0)) refuse(400, "Flavor's memory is too small for requested image.");
  if (!volume && flavor.disk < (image.min_disk ?? 0)) refuse(400, "Flavor's disk is smaller than the image's minimum.");
  return {
    project,
    name: server.name,
    flavor,
    image,
    networks: networks === "none" ? [] : networks.map(({ uuid }) => networkOf(cloud, project, uuid)),
    groups,
    zone,
    keyName: key_name,
    userData: user_data && Buffer.from(user_data, "base64").toString(),
    bootVolume: volume && { outlivesServer: volume.delete_on_termination !== true },
    metadata: checkedMetadata(server.metadata ?? {}),
  };
}

function coresUsed(cloud: Cloud, project: string): number {
  return cloud.live(project).reduce((sum, { flavor }) => sum + flavor.vcpus, 0);
}

export function limits(cloud: Cloud, project: string): HttpResponse {
  const most = (limit: number): number => (limit === Infinity ? -1 : limit);
  const absolute = {
    maxTotalInstances: most(cloud.quota.instances),
    totalInstancesUsed: cloud.live(project).length,
    maxTotalCores: most(cloud.quota.cores),
    maxServerGroupMembers: most(cloud.quota.serverGroupMembers),
    totalCoresUsed: coresUsed(cloud, project),
    maxTotalRAMSize: -1,
    totalRAMUsed: cloud.live(project).reduce((sum, { flavor }) => sum + flavor.ram, 0),
  };
  return answer(200, { limits: { rate: [], absolute } });
}

export function createServer(cloud: Cloud, { body, project }: ApiRequest): HttpResponse {
  const { server, "os:scheduler_hints": hints } = body as CreateBody;
  const blueprint = blueprintOf(cloud, project, server);
  const serverGroup = hints?.group === undefined ? undefined : byId(cloud.serverGroups, hints.group, "Instance group");
  if (serverGroup && cloud.membersOf(serverGroup).length >= cloud.quota.serverGroupMembers) {
    refuse(403, "Quota exceeded, too many servers in group");
  }
  const { instances: limit } = cloud.quota;
  const used = limit === Infinity ? 0 : cloud.live(project).length;
  if (used >= limit) {
    refuse(403, `Quota exceeded for instances: Requested 1, but already used ${used} of ${limit} instances`);
  }
  if (cloud.quota.cores < Infinity && coresUsed(cloud, project) + blueprint.flavor.vcpus > cloud.quota.cores) {
    refuse(403, `Quota exceeded for cores: Requested ${blueprint.flavor.vcpus}`);
  }
  return answer(202, {
    server: { id: cloud.build({ ...blueprint, serverGroup }).id, links: [], adminPass: "simulated" },
  });
}
