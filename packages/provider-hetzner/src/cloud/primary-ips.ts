import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { fieldOf, fitting, nullable, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Client, Id, isNotFound, Named } from "./client.ts";
import { claimKey } from "./labels.ts";
import { type HetznerCloudSpec, idIn, type Reference } from "./schema.ts";
import type { CloudTask } from "./servers.ts";

/*
 * Hetzner deletes a primary IP with its server if the IP's `auto_delete` is on, even when a create fails. So that
 * setting is turned off on the IPs that a Host names. They are never cached, since it can change at any time.
 */

const PrimaryIpBody = Type.Object({
  ...Named.properties,
  type: Type.String(),
  location: Type.Object({ name: Type.String() }),
  auto_delete: Type.Boolean(),
  assignee_id: nullable(Id),
});
type PrimaryIpBody = Type.Static<typeof PrimaryIpBody>;

export interface PrimaryIp extends PrimaryIpBody {
  readonly reference: Reference;
}

const operation = "find primary IP";

async function lookUp(client: Client, reference: Reference): Promise<Result<PrimaryIpBody[]>> {
  const id = idIn(reference);
  if (id === undefined) return client.list("primary_ips", fitting(PrimaryIpBody), { name: reference });
  const read = await client.send({ operation, method: "GET", path: path`/primary_ips/${id}` }, (json) => [
    fieldOf(json, "primary_ip", PrimaryIpBody),
  ]);
  return !read.ok && isNotFound(read.fault) ? ok([]) : read;
}

export async function namedPrimaryIps(client: Client, spec: HetznerCloudSpec): Promise<Result<PrimaryIp[]>> {
  const named: PrimaryIp[] = [];
  for (const family of ["IPv4", "IPv6"] as const) {
    const reference = spec[`primary${family}`];
    if (reference === undefined) continue;
    const found = await lookUp(client, reference);
    if (!found.ok) return found;
    const ip = found.value.find(({ type }) => type === family.toLowerCase());
    if (!ip) return fail(fault("InvalidSpec", operation, `the project has no primary ${family} "${reference}"`));
    named.push({ ...ip, reference });
  }
  return ok(named);
}

async function keep(client: Client, ids: readonly number[]): Promise<Result<void>> {
  for (const id of ids) {
    const kept = await client.send(
      { operation: "keep primary IP", method: "PUT", path: path`/primary_ips/${id}`, json: { auto_delete: false } },
      (json) => (fieldOf(json, "primary_ip", PrimaryIpBody).auto_delete ? undefined : true),
    );
    if (!kept.ok && !isNotFound(kept.fault)) return kept;
  }
  return ok(undefined);
}

function takenFault({ reference, assignee_id }: PrimaryIp): Fault {
  return fault("Conflict", operation, `"${reference}" is on server ${assignee_id}`);
}

/** Makes the IPs safe to give to a new server. */
export async function keepBeforeCreate(client: Client, ips: readonly PrimaryIp[]): Promise<Result<void>> {
  const taken = ips.find((ip) => ip.assignee_id !== null);
  if (taken) return fail(takenFault(taken));
  return keep(
    client,
    ips.filter((ip) => ip.auto_delete).map(({ id }) => id),
  );
}

/** The server's IPs that its Host names. A name that matches nothing is none of them. */
export async function heldPrimaryIps(client: Client, { host, server }: CloudTask): Promise<Result<PrimaryIp[]>> {
  const held: PrimaryIp[] = [];
  for (const field of ["primaryIPv4", "primaryIPv6"] as const) {
    const reference = host.spec[field];
    if (reference === undefined) continue;
    const found = await lookUp(client, reference);
    if (!found.ok) return found;
    held.push(...found.value.filter(({ id }) => id === server.details[field]).map((ip) => ({ ...ip, reference })));
  }
  return ok(held);
}

/** Keeps the IPs that the Host names, or once named. Those that Hetzner made for the server go with it. */
export async function keepBeforeDelete(client: Client, task: CloudTask): Promise<Result<void>> {
  const held = await heldPrimaryIps(client, task);
  if (!held.ok) return held;
  const { primaryIPv4, primaryIPv6, labels } = task.server.details;
  const ids = [primaryIPv4, primaryIPv6].filter((id) => id !== undefined);
  return keep(
    client,
    ids.filter((id) => claimKey("primary-ips", id) in labels || held.value.some((ip) => ip.id === id)),
  );
}
