import { isIPv4 } from "node:net";
import type { Mark, ServerTask, Task } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { failed, path, type Query } from "@hostwright/provider-kit";
import { type Done, mergeMetadata, waiting } from "./actions.ts";
import { empty, listAll, one } from "./client.ts";
import { notes } from "./metadata.ts";
import { type Context, projectOf, readRaw } from "./observe.ts";
import { type Port, portsOf } from "./ports.ts";
import { isDeleted, type OpenStackShape } from "./servers.ts";

interface FloatingIp {
  readonly id: string;
  readonly floating_ip_address: string;
  readonly floating_network_id: string;
  readonly port_id: string | null;
  readonly description?: string;
}

interface Target {
  readonly port_id: string;
  readonly fixed_ip_address: string;
}

type Wish = { readonly address: string } | Pick<FloatingIp, "floating_network_id">;
type Owner = Pick<Mark, "fleet" | "host">;

const attaching = "attach floating IP";

/** The mark of a floating IP is its description, which unlike a tag is set in the request that makes it. */
function descriptionFor({ fleet, host }: Owner): string {
  return `hostwright fleet=${fleet} host=${host}`;
}

async function find(context: Context, filter: Query): Promise<Result<FloatingIp[]>> {
  const project = await projectOf(context);
  if (!project.ok) return project;
  const query = { ...filter, project_id: project.value.projectId };
  return listAll(context.neutron, "floatingips", { operation: "list floating IPs", path: "/v2.0/floatingips", query });
}

async function ownedBy(context: Context, owner: Owner): Promise<Result<FloatingIp[]>> {
  const description = descriptionFor(owner);
  const found = await find(context, { description });
  // Neutron can ignore a filter, so each item is checked.
  return found.ok ? ok(found.value.filter((ip) => ip.description === description)) : found;
}

function edit(
  { neutron }: Context,
  operation: string,
  { id }: FloatingIp,
  floatingip: object,
): Promise<Result<unknown>> {
  const json = { floatingip };
  return neutron.send({ operation, method: "PUT", path: path`/v2.0/floatingips/${id}`, json }, one("floatingip"));
}

function allocate({ neutron }: Context, floatingip: object): Promise<Result<unknown>> {
  const call = { operation: "allocate floating IP", method: "POST", path: "/v2.0/floatingips" } as const;
  return neutron.send({ ...call, json: { floatingip } }, one("floatingip"));
}

async function release({ neutron }: Context, { id }: FloatingIp): Promise<Result<unknown>> {
  const call = { operation: "release floating IP", method: "DELETE", path: path`/v2.0/floatingips/${id}` } as const;
  const result = await neutron.send(call, empty);
  return !result.ok && result.fault.code === "FloatingIPNotFound" ? ok(true) : result;
}

/** A soft-deleted server keeps its ports, and what is attached to them, until Nova reclaims it. */
async function isFree(context: Context, ip: FloatingIp): Promise<Result<boolean>> {
  if (!ip.port_id) return ok(true);
  const call = { operation: "read port", method: "GET", path: path`/v2.0/ports/${ip.port_id}` } as const;
  const port = await context.neutron.send(call, one<Port>("port"));
  if (!port.ok) return port;
  if (!port.value.device_id) return ok(false);
  const server = await readRaw(context, port.value.device_id);
  return server.ok ? ok(server.value !== undefined && isDeleted(server.value)) : server;
}

async function targetOf(context: Context, { host, server }: ServerTask<OpenStackShape>): Promise<Result<Target>> {
  const [ports, networks] = await Promise.all([
    portsOf(context, server.id),
    context.catalog.resolveAll("network", host.spec.networks.slice(0, 1)),
  ]);
  if (!ports.ok) return ports;
  if (!networks.ok) return networks;
  for (const { id, network_id, fixed_ips = [] } of ports.value) {
    const address = fixed_ips.map((fixed) => fixed.ip_address).find((text) => isIPv4(text));
    if (address && network_id === networks.value[0]) return ok({ port_id: id, fixed_ip_address: address });
  }
  return fail(fault("InvalidSpec", attaching, `the server has no IPv4 address on network "${host.spec.networks[0]}"`));
}

async function named(context: Context, address: string): Promise<Result<FloatingIp>> {
  const found = await find(context, { floating_ip_address: address });
  if (!found.ok) return found;
  const ip = found.value.find((each) => each.floating_ip_address === address);
  if (!ip) return fail(fault("InvalidSpec", attaching, `the project has no floating IP ${address}`));
  const free = await isFree(context, ip);
  if (!free.ok) return free;
  return free.value ? ok(ip) : fail(fault("Conflict", attaching, `${address} is in use on port ${ip.port_id}`));
}

/** An address of this host's that has come loose, or that an earlier server left behind. */
async function spare(context: Context, owner: Owner, networkId: string): Promise<Result<FloatingIp | undefined>> {
  const owned = await ownedBy(context, owner);
  if (!owned.ok) return owned;
  for (const ip of owned.value.filter((each) => each.floating_network_id === networkId)) {
    const free = await isFree(context, ip);
    if (!free.ok) return free;
    if (free.value) return ok(ip);
  }
  return ok(undefined);
}

/** A port takes one address from each external network. One that we did not allocate is only ever reported. */
async function makeRoom(context: Context, owner: Owner, present: FloatingIp | undefined): Promise<Result<unknown>> {
  if (present === undefined) return ok(true);
  if (present.description === descriptionFor(owner)) return release(context, present);
  const message = `the server has ${present.floating_ip_address}, which Hostwright did not allocate; detach it first`;
  return fail(fault("Conflict", attaching, message));
}

/** Says whether anything had to change. */
async function ensureAttached(
  context: Context,
  task: ServerTask<OpenStackShape>,
  wish: Wish,
): Promise<Result<boolean>> {
  const target = await targetOf(context, task);
  if (!target.ok) return target;
  const found = await find(context, { port_id: target.value.port_id });
  if (!found.ok) return found;
  const present = found.value.filter((ip) => ip.port_id === target.value.port_id);
  const fits = (ip: FloatingIp): boolean =>
    "address" in wish ? ip.floating_ip_address === wish.address : ip.floating_network_id === wish.floating_network_id;
  if (present.some(fits)) return ok(false);

  const chosen = await ("address" in wish
    ? named(context, wish.address)
    : spare(context, task.mark, wish.floating_network_id));
  if (!chosen.ok) return chosen;
  const room = await makeRoom(context, task.mark, present[0]);
  if (!room.ok) return room;
  const attached = await (chosen.value
    ? edit(context, attaching, chosen.value, target.value)
    : allocate(context, { ...target.value, ...wish, description: descriptionFor(task.mark) }));
  return attached.ok ? ok(true) : attached;
}

export async function attachFloatingIp(context: Context, task: ServerTask<OpenStackShape>): Promise<Done> {
  const { address = "", network } = task.host.spec.floatingIP ?? {};
  const networkId = network === undefined ? undefined : await context.catalog.resolve("network", network);
  if (networkId && !networkId.ok) return failed(networkId.fault);
  const changed = await ensureAttached(
    context,
    task,
    networkId ? { floating_network_id: networkId.value } : { address },
  );
  if (!changed.ok) return failed(changed.fault);
  if ((network ?? "") !== (task.server.details.floatingNetwork ?? "")) {
    return mergeMetadata(context, task.server, { [notes.floatingNetwork]: network ?? "" });
  }
  return changed.value ? { kind: "accepted" } : waiting("Nova does not show the floating IP yet");
}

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

/** An address that somebody has moved to another port is in use, and so is one that the Host now names. */
export async function sweep(context: Context, task: Task<OpenStackShape>): Promise<Done> {
  const owned = await ownedIfOffered(context, task, task.mark);
  if (!owned.ok) return failed(owned.fault);
  for (const ip of owned.value) {
    if (ip.floating_ip_address === task.host.spec.floatingIP?.address) continue;
    const free = await isFree(context, ip);
    const result = free.ok && free.value ? await release(context, ip) : free;
    if (!result.ok) return failed(result.fault);
  }
  return { kind: "accepted" };
}
