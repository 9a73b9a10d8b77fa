import type { Mark } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { fitting, nullable, path, type Query } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { empty, listAll, one } from "./client.ts";
import { type Context, projectOf, readRaw } from "./observe.ts";
import { Port } from "./ports.ts";
import { isDeleted, type OpenStackServer } from "./servers.ts";

const FloatingIp = Type.Object({
  id: Type.String(),
  floating_ip_address: Type.String(),
  floating_network_id: Type.String(),
  port_id: nullable(Type.String()),
  description: nullable(Type.String()),
});
export type FloatingIp = Type.Static<typeof FloatingIp>;

export type Owner = Pick<Mark, "fleet" | "host">;

export const attaching = "attach floating IP";

/** The mark of a floating IP is its description, which unlike a tag is set in the request that makes it. */
export function descriptionFor({ fleet, host }: Owner): string {
  return `hostwright fleet=${fleet} host=${host}`;
}

export async function find(context: Context, filter: Query): Promise<Result<FloatingIp[]>> {
  const project = await projectOf(context);
  if (!project.ok) return project;
  const query = { ...filter, project_id: project.value.projectId };
  return listAll(context.neutron, "floatingips", fitting(FloatingIp), {
    operation: "list floating IPs",
    path: "/v2.0/floatingips",
    query,
  });
}

export async function ownedBy(context: Context, owner: Owner): Promise<Result<FloatingIp[]>> {
  const description = descriptionFor(owner);
  const found = await find(context, { description });
  // Neutron can ignore a filter, so each item is checked.
  return found.ok ? ok(found.value.filter((ip) => ip.description === description)) : found;
}

export function edit(
  { neutron }: Context,
  operation: string,
  { id }: FloatingIp,
  floatingip: object,
): Promise<Result<FloatingIp>> {
  const json = { floatingip };
  return neutron.send(
    { operation, method: "PUT", path: path`/v2.0/floatingips/${id}`, json },
    one("floatingip", FloatingIp),
  );
}

export function allocate({ neutron }: Context, floatingip: object): Promise<Result<FloatingIp>> {
  const call = { operation: "allocate floating IP", method: "POST", path: "/v2.0/floatingips" } as const;
  return neutron.send({ ...call, json: { floatingip } }, one("floatingip", FloatingIp));
}

export async function release({ neutron }: Context, { id }: FloatingIp): Promise<Result<unknown>> {
  const call = { operation: "release floating IP", method: "DELETE", path: path`/v2.0/floatingips/${id}` } as const;
  const result = await neutron.send(call, empty);
  return !result.ok && result.fault.code === "FloatingIPNotFound" ? ok(true) : result;
}

/** A soft-deleted server keeps its ports, and what is attached to them, until Nova reclaims it. */
export async function isFree(context: Context, ip: FloatingIp): Promise<Result<boolean>> {
  if (!ip.port_id) return ok(true);
  const call = { operation: "read port", method: "GET", path: path`/v2.0/ports/${ip.port_id}` } as const;
  const port = await context.neutron.send(call, one("port", Port));
  if (!port.ok) return port;
  if (!port.value.device_id) return ok(false);
  const server = await readRaw(context, port.value.device_id);
  return server.ok ? ok(server.value !== undefined && isDeleted(server.value)) : server;
}

/** The fleet's addresses that are attached to nothing, and whose host has no server. */
export async function straysOf(context: Context, fleet: string): Promise<Result<FloatingIp[]>> {
  const found = await find(context, { status: "DOWN" });
  if (!found.ok) return found;
  const start = descriptionFor({ fleet, host: "" });
  const isStray = ({ port_id, description }: FloatingIp): boolean =>
    !port_id &&
    description !== null &&
    description.startsWith(start) &&
    context.strays.hasNoServer(fleet, description.slice(start.length));
  return ok(found.value.filter(isStray));
}

export async function byAddress(context: Context, address: string): Promise<Result<FloatingIp | undefined>> {
  const found = await find(context, { floating_ip_address: address });
  return found.ok ? ok(found.value.find((each) => each.floating_ip_address === address)) : found;
}

async function existing(context: Context, address: string): Promise<Result<FloatingIp>> {
  const ip = await byAddress(context, address);
  if (!ip.ok) return ip;
  return ip.value ? ok(ip.value) : fail(fault("InvalidSpec", attaching, `the project has no floating IP ${address}`));
}

export async function freeNamed(context: Context, address: string): Promise<Result<FloatingIp>> {
  const ip = await existing(context, address);
  if (!ip.ok) return ip;
  const free = await isFree(context, ip.value);
  if (!free.ok) return free;
  return free.value ? ip : fail(fault("Conflict", attaching, `${address} is in use on port ${ip.value.port_id}`));
}

/** Unless the server that makes room is known, the address may be on that one. */
export function verifyAddress(context: Context, address: string, replaced?: OpenStackServer): Promise<Result<unknown>> {
  const elsewhere = replaced?.addresses.every((own) => own.address !== address);
  return (elsewhere ? freeNamed : existing)(context, address);
}
