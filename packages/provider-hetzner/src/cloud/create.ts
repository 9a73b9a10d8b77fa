import { type CreateTask, isOurs, type Subject, type Task } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { type Account, type CloudOutcome, readServer } from "./account.ts";
import type { ActionBody } from "./actions.ts";
import type { Resolved } from "./catalog.ts";
import { userDataProblem } from "./check.ts";
import { createServer } from "./errors.ts";
import { claims, standIn, withHostLabels, withMark } from "./labels.ts";
import { keepBeforeCreate, namedPrimaryIps, type PrimaryIp, takenFault } from "./primary-ips.ts";
import { type HetznerCloudSpec, type Placement, placementsOf } from "./schema.ts";
import { type HetznerCloudShape, type ServerBody, toServer } from "./servers.ts";

type Parts = Record<"ssh_keys" | "networks" | "firewalls" | "volumes" | "placement_groups", Resolved[]> & {
  readonly primaryIps: PrimaryIp[];
};

async function resolveParts({ catalog, client }: Account, spec: HetznerCloudSpec): Promise<Result<Parts>> {
  const references = [
    ["ssh_keys", spec.sshKeys],
    ["networks", spec.networks],
    ["firewalls", spec.firewalls],
    ["volumes", spec.volumes],
    ["placement_groups", spec.placementGroup === undefined ? [] : [spec.placementGroup]],
  ] as const;
  const primaryIps = await namedPrimaryIps(client, spec);
  if (!primaryIps.ok) return primaryIps;
  const parts = { primaryIps: primaryIps.value } as Parts;
  for (const [collection, wanted] of references) {
    const resolved = await catalog.resolve(collection, wanted);
    if (!resolved.ok) return resolved;
    parts[collection] = resolved.value;
  }
  return ok(parts);
}

export async function userDataOf(
  task: Task<HetznerCloudShape>,
  operation: string,
): Promise<Result<string | undefined>> {
  const data = await task.bootData();
  if (!data.ok) return data;
  const problem = userDataProblem(data.value.userData);
  return problem ? fail(fault("InvalidSpec", operation, problem)) : ok(data.value.userData);
}

function requestOf({ host, mark }: Task<HetznerCloudShape>, placement: Placement, parts: Parts): object {
  const { spec } = host;
  // A create cannot choose the address. The server stays off until `update` has joined that network.
  const joinsLater = spec.privateIP !== undefined;
  const labels = {
    ...withHostLabels({}, spec.labels),
    ...standIn(spec.serverType, placement.serverType),
    ...claims("networks", parts.networks),
    ...claims("firewalls", parts.firewalls),
    ...claims("volumes", parts.volumes),
    ...claims("primary-ips", parts.primaryIps),
  };
  return {
    name: host.hostname,
    server_type: placement.serverType,
    location: placement.location,
    image: String(spec.image),
    labels: withMark(labels, mark),
    start_after_create: !joinsLater,
    ssh_keys: parts.ssh_keys.map(({ name }) => name),
    networks: parts.networks.slice(joinsLater ? 1 : 0).map(({ id }) => id),
    firewalls: parts.firewalls.map(({ id }) => ({ firewall: id })),
    volumes: parts.volumes.map(({ id }) => id),
    placement_group: parts.placement_groups[0]?.id,
    public_net: {
      enable_ipv4: spec.publicIPv4 ?? true,
      enable_ipv6: spec.publicIPv6 ?? true,
      ...Object.fromEntries(parts.primaryIps.map(({ type, id }) => [type, id])),
    },
  };
}

export async function create(account: Account, task: CreateTask<HetznerCloudShape>): Promise<CloudOutcome> {
  const placement = placementsOf(task.host.spec)[task.placement];
  if (!placement) return failed(fault("InvalidSpec", createServer, `there is no fallback ${task.placement}`));
  const parts = await resolveParts(account, task.host.spec);
  if (!parts.ok) return failed(parts.fault);
  const userData = await userDataOf(task, createServer);
  if (!userData.ok) return failed(userData.fault);
  const kept = await keepBeforeCreate(account.client, parts.value.primaryIps);
  if (!kept.ok) return failed(kept.fault);

  const created = await account.client.send(
    {
      operation: createServer,
      method: "POST",
      path: "/servers",
      json: { ...requestOf(task, placement, parts.value), user_data: userData.value },
      deadline: task.deadline,
      sensitive: [userData.value],
    },
    (body: { server: ServerBody; action: ActionBody; next_actions: ActionBody[] }) => ({
      server: toServer(body.server),
      actions: [body.action, ...body.next_actions].map(({ id, status, error }) => ({ id, status, error })),
    }),
  );
  if (!created.ok) {
    if (created.fault.class === "InvalidSpec") account.catalog.expire();
    return failed(created.fault);
  }
  account.actions.follow(created.value.server.id, createServer, created.value.actions);
  return { kind: "accepted", server: account.actions.qualify(created.value.server) };
}

async function verifyPlacement({ catalog }: Account, spec: HetznerCloudSpec, at: Placement): Promise<Result<void>> {
  const type = await catalog.find("server_types", at.serverType);
  if (!type.ok) return type;
  const locations = type.value.locations.map(({ name }) => name);
  if (!locations.includes(at.location)) {
    const message = `${at.serverType} is offered in ${locations.join(", ")}, and not in "${at.location}"`;
    return fail(fault("InvalidSpec", "find location", message));
  }
  const image = await catalog.find(
    "images",
    spec.image,
    ({ architecture }) => architecture === type.value.architecture,
  );
  if (image.ok || image.fault.class !== "InvalidSpec") return image.ok ? ok(undefined) : image;
  return fail({ ...image.fault, message: `${image.fault.message} for ${at.serverType} (${type.value.architecture})` });
}

/** A primary IP has to be free, or on the server that is to be replaced. */
async function verifyHolders(account: Account, host: Subject, ips: readonly PrimaryIp[]): Promise<Result<void>> {
  for (const ip of ips.filter(({ assignee_id }) => assignee_id !== null)) {
    const holder = await readServer(account, String(ip.assignee_id));
    if (!holder.ok) return holder;
    const { mark } = holder.value;
    const own = mark
      ? isOurs(mark, host.fleet) && [host.name, host.common.previousName].includes(mark.host)
      : host.common.adopt !== undefined;
    if (!own) return fail(takenFault(ip));
  }
  return ok(undefined);
}

export async function verify(account: Account, host: Subject<HetznerCloudShape>): Promise<Result<void>> {
  const { spec } = host;
  for (const placement of placementsOf(spec)) {
    const verified = await verifyPlacement(account, spec, placement);
    if (!verified.ok) return verified;
  }
  const parts = await resolveParts(account, spec);
  return parts.ok ? verifyHolders(account, host, parts.value.primaryIps) : parts;
}
