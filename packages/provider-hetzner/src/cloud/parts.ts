import { type Fault, fault, ok, type Result } from "@hostwright/errors";
import type { Account } from "./account.ts";
import type { Network, PlacementGroup, Resolved, Volume } from "./catalog.ts";
import { subnetObstacle } from "./obstacles.ts";
import { namedPrimaryIps, type PrimaryIp } from "./primary-ips.ts";
import type { HetznerCloudSpec } from "./schema.ts";

/** What a Host names in the project. */
export interface Parts {
  readonly ssh_keys: Resolved[];
  readonly networks: Resolved<Network>[];
  readonly firewalls: Resolved[];
  readonly volumes: Resolved<Volume>[];
  readonly placement_groups: Resolved<PlacementGroup>[];
  readonly primaryIps: PrimaryIp[];
}

export async function resolveParts({ catalog, client }: Account, spec: HetznerCloudSpec): Promise<Result<Parts>> {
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
    Object.assign(parts, { [collection]: resolved.value });
  }
  return ok(parts);
}

interface Tenant {
  readonly id: number;
  readonly name: string;
  readonly private_net: readonly { readonly network: number; readonly ip: string; readonly alias_ips?: string[] }[];
}

/** @param serverId The server that is to have the address, or that gives it up first. */
export async function addressObstacle(
  { client }: Account,
  network: Network,
  wanted: string,
  serverId: string | undefined,
): Promise<Fault | undefined> {
  const outside = subnetObstacle(network, wanted);
  if (outside) return outside;
  const has = ({ private_net }: Tenant): boolean =>
    private_net.some(({ network: id, ip, alias_ips = [] }) => id === network.id && [ip, ...alias_ips].includes(wanted));
  for (const [collection, what] of [
    ["servers", "server"],
    ["load_balancers", "load balancer"],
  ] as const) {
    if (!network[collection]?.some((id) => String(id) !== serverId)) continue;
    const tenants = await client.list(collection, (tenant: Tenant) => ({ ...tenant, has: has(tenant) }));
    if (!tenants.ok) return tenants.fault;
    const holder = tenants.value.find((tenant) => tenant.has && String(tenant.id) !== serverId);
    if (holder) return fault("Conflict", "change private IP", `${what} ${holder.name} has ${wanted}`);
  }
  return undefined;
}
