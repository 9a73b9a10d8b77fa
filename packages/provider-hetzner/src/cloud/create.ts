import type { CreateTask, Task } from "@hostwright/core";
import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { failed, fieldOf } from "@hostwright/provider-kit";
import type { Account, CloudOutcome } from "./account.ts";
import { ActionBodies, ActionBody } from "./action-body.ts";
import { userDataProblem, userDataText } from "./check.ts";
import { createServer } from "./errors.ts";
import type { Handover } from "./handover.ts";
import { claims, withHostLabels, withMark } from "./labels.ts";
import { addressObstacle, type Parts, resolveParts } from "./parts.ts";
import { keepBeforeCreate } from "./primary-ips.ts";
import { type Placement, placementsOf } from "./schema.ts";
import { type HetznerCloudShape, serverIn } from "./servers.ts";
import { standInLabels } from "./spellings.ts";
import { placementObstacles } from "./verify.ts";

const mostFirewalls = 5;

type Order = CreateTask<HetznerCloudShape>;

export async function userDataOf(
  task: Task<HetznerCloudShape>,
  operation: string,
): Promise<Result<string | undefined>> {
  const data = await task.bootData();
  if (!data.ok) return data;
  const userData = userDataText(data.value);
  const problem = userDataProblem(userData);
  return problem ? fail(fault("InvalidSpec", operation, problem)) : ok(userData);
}

/** What the server gets beyond what its Host names. */
async function extrasOf(
  account: Account,
  { host: { spec }, handover }: Order,
  at: Placement,
): Promise<Result<Handover>> {
  const { labels = {}, firewalls = [] } = (handover ?? {}) as Partial<Handover>;
  const standIn = await standInLabels(account, spec.serverType, at.serverType);
  if (!standIn.ok) return standIn;
  const isPublic = spec.publicIPv4 !== false || spec.publicIPv6 !== false;
  const remaining = await account.catalog.matching("firewalls", isPublic ? firewalls : []);
  if (!remaining.ok) return remaining;
  return ok({ labels: { ...labels, ...standIn.value }, firewalls: remaining.value.map(({ id }) => id) });
}

/** A refusal that holds for this placement alone leads on to the next, just as a lack of stock does. */
async function reconsidered(account: Account, task: Order, parts: Parts, refusal: Fault): Promise<Fault> {
  account.catalog.expire();
  const { spec } = task.host;
  if (!spec.fallbacks?.length) return refusal;
  if (refusal.message.includes("unsupported location for server type")) return { ...refusal, class: "Capacity" };
  const obstacles = await placementObstacles(account, spec, parts);
  const wrong = obstacles.map((obstacle) => obstacle?.class === "InvalidSpec");
  return wrong[task.placement] && wrong.includes(false) ? { ...refusal, class: "Capacity" } : refusal;
}

function requestOf({ host, mark }: Order, placement: Placement, parts: Parts, extras: Handover): object {
  const { spec } = host;
  // A create cannot choose the address. The server stays off until `update` has joined that network.
  const joinsLater = spec.privateIP !== undefined;
  const own = parts.firewalls.map(({ id }) => id);
  const carried = extras.firewalls.filter((id) => !own.includes(id)).slice(0, Math.max(0, mostFirewalls - own.length));
  const labels = {
    ...withHostLabels(extras.labels, spec.labels),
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
    firewalls: [...own, ...carried].map((firewall) => ({ firewall })),
    volumes: parts.volumes.map(({ id }) => id),
    placement_group: parts.placement_groups[0]?.id,
    public_net: {
      enable_ipv4: spec.publicIPv4 ?? true,
      enable_ipv6: spec.publicIPv6 ?? true,
      ...Object.fromEntries(parts.primaryIps.map(({ type, id }) => [type, id])),
    },
  };
}

export async function create(account: Account, task: Order): Promise<CloudOutcome> {
  const placement = placementsOf(task.host.spec)[task.placement];
  if (!placement) return failed(fault("InvalidSpec", createServer, `there is no fallback ${task.placement}`));
  // A subnet may have been added since the networks were read.
  if (task.host.spec.privateIP !== undefined) account.catalog.expire();
  const parts = await resolveParts(account, task.host.spec);
  if (!parts.ok) return failed(parts.fault);
  const [{ privateIP }, [network]] = [task.host.spec, parts.value.networks];
  const unreachable = privateIP && network && (await addressObstacle(account, network, privateIP, undefined));
  if (unreachable) return failed(unreachable);
  const extras = await extrasOf(account, task, placement);
  if (!extras.ok) return failed(extras.fault);
  const userData = await userDataOf(task, createServer);
  if (!userData.ok) return failed(userData.fault);
  const kept = await keepBeforeCreate(account.client, parts.value.primaryIps);
  if (!kept.ok) return failed(kept.fault);

  const created = await account.client.send(
    {
      operation: createServer,
      method: "POST",
      path: "/servers",
      json: { ...requestOf(task, placement, parts.value, extras.value), user_data: userData.value },
      deadline: task.deadline,
      sensitive: [userData.value],
    },
    (json) => ({
      server: serverIn(json),
      actions: [fieldOf(json, "action", ActionBody), ...fieldOf(json, "next_actions", ActionBodies)],
    }),
  );
  if (!created.ok) {
    const { fault: refusal } = created;
    return failed(refusal.class === "InvalidSpec" ? await reconsidered(account, task, parts.value, refusal) : refusal);
  }
  account.actions.follow(created.value.server.id, createServer, created.value.actions);
  return { kind: "accepted", server: account.actions.qualify(created.value.server) };
}
