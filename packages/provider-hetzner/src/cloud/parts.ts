import { type Fault, fault, ok, type Result } from "@hostwright/errors";
import { fitting } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Account } from "./account.ts";
import type { Resolved } from "./catalog.ts";
import type { Network, PlacementGroup, Volume } from "./catalog-entries.ts";
import { Named } from "./client.ts";
import { subnetObstacle } from "./obstacles.ts";
import { namedPrimaryIps, type PrimaryIp } from "./primary-ips.ts";
import type { HetznerCloudSpec } from "./schema.ts";
import { PrivateNet } from "./server-body.ts";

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

const Tenant = Type.Object({ ...Named.properties, private_net: PrivateNet });
type Tenant = Type.Static<typeof Tenant>;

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
    private_net.some(
      ({ network: id, ip, alias_ips }) => id === network.id && [ip, ...(alias_ips ?? [])].includes(wanted),
    );
  for (const [collection, what] of [
    ["servers", "server"],
    ["load_balancers", "load balancer"],
  ] as const) {
    if (!network[collection]?.some((id) => String(id) !== serverId)) continue;
    const tenants = await client.list(collection, fitting(Tenant), { sort: "id:asc" });
    if (!tenants.ok) return tenants.fault;
    const holder = tenants.value.find((tenant) => has(tenant) && String(tenant.id) !== serverId);
    if (holder) return fault("Conflict", "change private IP", `${what} ${holder.name} has ${wanted}`);
  }
  return undefined;
}
