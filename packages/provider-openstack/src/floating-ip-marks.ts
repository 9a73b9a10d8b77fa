import type { ServerTask, Task } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import type { Done } from "./actions.ts";
import {
  byAddress,
  descriptionFor,
  edit,
  type FloatingIp,
  isFree,
  type Owner,
  ownedBy,
  release,
  straysOf,
} from "./floating-ips.ts";
import type { Context } from "./observe.ts";
import type { OpenStackShape } from "./servers.ts";

/** The host's addresses. A cloud may have no floating IPs at all, which only matters to a host that asks for one. */
async function ownedIfOffered(
  context: Context,
  task: Task<OpenStackShape>,
  owner: Owner,
): Promise<Result<FloatingIp[]>> {
  const owned = await ownedBy(context, owner);
  if (owned.ok || task.host.spec.floatingIP !== undefined) return owned;
  const { operation, code } = owned.fault;
  return operation === "find endpoint" || code === "HTTPNotFound" || code === "PolicyNotAuthorized" ? ok([]) : owned;
}

/** The addresses follow a Host that is renamed, and become the project's own when its server is let go. */
export async function handOver(
  context: Context,
  task: ServerTask<OpenStackShape>,
  to: Owner | undefined,
): Promise<Result<unknown>> {
  const from = task.server.mark;
  const description = to ? descriptionFor(to) : "";
  if (from === undefined || descriptionFor(from) === description) return ok(true);
  const owned = await ownedIfOffered(context, task, from);
  if (!owned.ok) return owned;
  for (const ip of owned.value) {
    const edited = await edit(context, "mark floating IP", ip, { description });
    if (!edited.ok) return edited;
  }
  return ok(true);
}

/** An address that the Host names is the project's own from then on, even if it was once allocated for the fleet. */
export async function disown(context: Context, { fleet }: Owner, ip: FloatingIp | undefined): Promise<Result<unknown>> {
  const ours = ip?.description?.startsWith(descriptionFor({ fleet, host: "" }));
  return ip && ours ? edit(context, "mark floating IP", ip, { description: "" }) : ok(true);
}

/** Once the server is gone, any host's sweep would release an address that still has the mark. */
export async function keepNamed(
  context: Context,
  { host, server, mark }: ServerTask<OpenStackShape>,
): Promise<Result<unknown>> {
  const address = host.spec.floatingIP?.address;
  if (address === undefined || server.details.floatingNetwork === undefined) return ok(true);
  const ip = await byAddress(context, address);
  return ip.ok ? disown(context, mark, ip.value) : ip;
}

/** Other hosts' leftovers, such as those of a server that vanished while the state was lost. A failure can wait. */
async function releaseStrays(context: Context, fleet: string): Promise<void> {
  const strays = await straysOf(context, fleet);
  for (const ip of strays.ok ? strays.value : []) {
    if (context.strays.take(ip.id) && !(await release(context, ip)).ok) return;
  }
}

async function tidy(context: Context, task: Task<OpenStackShape>, ip: FloatingIp): Promise<Result<unknown>> {
  if (ip.floating_ip_address === task.host.spec.floatingIP?.address) return disown(context, task.mark, ip);
  // An address that somebody has moved to another port is in use.
  const free = await isFree(context, ip);
  return free.ok && free.value ? release(context, ip) : free;
}

export async function sweep(context: Context, task: Task<OpenStackShape>): Promise<Done> {
  const owned = await ownedIfOffered(context, task, task.mark);
  if (!owned.ok) return failed(owned.fault);
  for (const ip of owned.value) {
    const tidied = await tidy(context, task, ip);
    if (!tidied.ok) return failed(tidied.fault);
  }
  if (context.strays.isSweepDue()) await releaseStrays(context, task.mark.fleet);
  return { kind: "accepted" };
}
