import type { Mark, SeenTarget } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { fitting, maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type FloatingIp, find } from "../floating-ips.ts";
import type { Context } from "../observe.ts";
import {
  attachedIp,
  type Balancer,
  type BalancerIp,
  hasFailed,
  isOurMember,
  isSigned,
  Listener,
  listenersOf,
  Member,
  Monitor,
  type Pool,
  RawPool,
} from "./balancer-parts.ts";
import { api, ifRouting, networkRef, readAll, readOne, saysMissing } from "./calls.ts";
import { basics, Raw } from "./kind.ts";
import { markIn, partMark } from "./marks.ts";

export const RawBalancer = Type.Object({
  ...Raw.properties,
  provisioning_status: Type.String(),
  /** A balancer whose driver has failed may have no address. */
  vip_address: nullable(Type.String()),
  vip_port_id: nullable(Type.String()),
  vip_subnet_id: nullable(Type.String()),
  vip_network_id: Type.String(),
  provider: Type.String(),
  flavor_id: maybe(Type.String()),
  availability_zone: maybe(Type.String()),
});
export type RawBalancer = Type.Static<typeof RawBalancer>;

type Parts = Pick<Balancer["details"], "network" | "listeners" | "pools" | "floatingIps">;

const states = new Map<string, Balancer["state"]>([
  ["ACTIVE", "settled"],
  ["ERROR", "failed"],
  ["PENDING_DELETE", "deleting"],
  ["DELETED", "deleting"],
]);

export const brokenBalancer = fault(
  "OperationFailed",
  "run load balancer",
  "Octavia shows ERROR and takes no change; an administrator's `openstack loadbalancer failover` rebuilds it at the same address",
);

/** Its controller names a balancer after the Service or the Ingress. */
export function isCloudControllers({ name }: Raw): boolean {
  return /^kube_(service|ingress)_/.test(name);
}

function healthOf(members: readonly Member[]): SeenTarget["health"] {
  if (members.some((member) => member.operating_status === "ERROR" || hasFailed(member))) return "unhealthy";
  return members.every((member) => member.operating_status === "ONLINE") ? "healthy" : "unknown";
}

function targetsOf(pools: readonly Pool[]): SeenTarget[] {
  const all = pools.flatMap(({ members }) => members);
  return [...new Set(all.map(({ address }) => address))].sort().map((address) => {
    const isIt = (member: Member): boolean => member.address === address;
    const incomplete = pools.some(({ members }) => !members.some((member) => isIt(member) && !hasFailed(member)));
    return { address, ours: all.filter(isIt).some(isOurMember), incomplete, health: healthOf(all.filter(isIt)) };
  });
}

export function toBalancer(raw: RawBalancer, parts?: Parts): Balancer {
  const object = basics(raw);
  const state = states.get(raw.provisioning_status) ?? "busy";
  const details = {
    description: raw.description ?? "",
    subnetId: raw.vip_subnet_id ?? "",
    portId: raw.vip_port_id ?? "",
    address: raw.vip_address ?? "",
    driver: raw.provider,
    flavorID: raw.flavor_id ?? undefined,
    availabilityZone: raw.availability_zone ?? undefined,
    ...(parts ?? { network: { id: raw.vip_network_id }, listeners: [], pools: [], floatingIps: [] }),
  };
  const floating = attachedIp(details)?.floating_ip_address;
  const followed = (pool: Pool): boolean => !object.mark || isSigned(pool);
  return {
    ...object,
    state,
    ...(state === "failed" && { fault: brokenBalancer }),
    ...(isCloudControllers(raw) && { ownedBy: "the cloud controller" }),
    usedBy: details.pools
      .filter((pool) => !followed(pool) && pool.members.length > 0)
      .map(({ id }) => ({ what: `the members of pool ${id}, which Hostwright did not add` })),
    addresses: [
      ...(floating ? [{ type: "ExternalIP", address: floating } as const] : []),
      ...(raw.vip_address ? [{ type: "InternalIP", address: raw.vip_address } as const] : []),
    ],
    ports: [...new Set(details.listeners.map(({ protocol_port }) => protocol_port))].sort((a, b) => a - b),
    targets: targetsOf(details.pools.filter((pool) => followed(pool) && listenersOf(details, pool).length > 0)),
    details,
  };
}

async function withMembers(context: Context, raw: RawPool): Promise<Result<Pool>> {
  const { id, name, protocol, description, provisioning_status, healthmonitor_id } = raw;
  const [members, monitor] = await Promise.all([
    readAll(context, api.members(id), fitting(Member)),
    healthmonitor_id ? readOne(context, api.monitors, fitting(Monitor), healthmonitor_id) : ok(undefined),
  ]);
  if (!members.ok) return members;
  if (!monitor.ok) return monitor;
  const pool = { id, name, protocol, description, provisioning_status };
  return ok({ ...pool, monitor: monitor.value, members: members.value });
}

export async function floatingIpsOf(
  context: Context,
  mark: Mark | undefined,
  portId?: string,
): Promise<Result<BalancerIp[]>> {
  const all = await ifRouting(context, await find(context, {}));
  if (!all.ok) return all;
  const isOurs = ({ description }: FloatingIp): boolean =>
    mark !== undefined && description === partMark("balancer", mark);
  const ips: BalancerIp[] = [];
  for (const ip of all.value.filter((each) => isOurs(each) || each.port_id === portId)) {
    const network = await networkRef(context, ip.floating_network_id);
    if (!network.ok) return network;
    ips.push({ ...ip, network: network.value, ours: isOurs(ip) });
  }
  return ok(ips);
}

export async function inspect(context: Context, raw: RawBalancer): Promise<Result<Balancer>> {
  const query = { loadbalancer_id: raw.id };
  const isHere = ({ loadbalancers }: Listener | RawPool): boolean => loadbalancers.some(({ id }) => id === raw.id);
  const [listeners, rawPools, floatingIps, network] = await Promise.all([
    readAll(context, api.listeners, fitting(Listener), query),
    readAll(context, api.pools, fitting(RawPool), query),
    floatingIpsOf(context, markIn(raw.description), raw.vip_port_id ?? undefined),
    networkRef(context, raw.vip_network_id),
  ]);
  if (!listeners.ok) return listeners;
  if (!rawPools.ok) return rawPools;
  if (!floatingIps.ok) return floatingIps;
  if (!network.ok) return network;
  const pools: Pool[] = [];
  for (const rawPool of rawPools.value.filter(isHere)) {
    const pool = await withMembers(context, rawPool);
    if (pool.ok) pools.push(pool.value);
    // A change that is under way can remove a pool between the two requests.
    else if (!saysMissing(pool.fault, rawPool.id)) return pool;
  }
  const parts = { network: network.value, listeners: listeners.value.filter(isHere), floatingIps: floatingIps.value };
  return ok(toBalancer(raw, { ...parts, pools }));
}
