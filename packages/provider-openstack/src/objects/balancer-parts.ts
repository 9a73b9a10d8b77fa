import type { CloudObject, ObjectSubject } from "@hostwright/core";
import { maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { FloatingIp } from "../floating-ips.ts";
import type { NetworkRef } from "./calls.ts";
import type { BalancerBlock } from "./schema.ts";

const Part = Type.Object({ id: Type.String(), provisioning_status: Type.String() });
type Part = Type.Static<typeof Part>;

/** A listener or a pool says whose it is. */
const child = { loadbalancers: Type.Array(Type.Object({ id: Type.String() })) };

export const Member = Type.Object({
  ...Part.properties,
  name: Type.String(),
  address: Type.String(),
  protocol_port: Type.Integer(),
  monitor_port: nullable(Type.Integer()),
  subnet_id: nullable(Type.String()),
  operating_status: Type.String(),
});
export type Member = Type.Static<typeof Member>;

export const Monitor = Type.Object({
  ...Part.properties,
  name: Type.String(),
  type: Type.String(),
  url_path: nullable(Type.String()),
});
export type Monitor = Type.Static<typeof Monitor>;

export const RawPool = Type.Object({
  ...Part.properties,
  ...child,
  name: Type.String(),
  protocol: Type.String(),
  description: Type.String(),
  healthmonitor_id: maybe(Type.String()),
});
export type RawPool = Type.Static<typeof RawPool>;

export interface Pool extends Omit<RawPool, "loadbalancers" | "healthmonitor_id"> {
  readonly monitor?: Monitor;
  readonly members: readonly Member[];
}

export const Listener = Type.Object({
  ...Part.properties,
  ...child,
  protocol: Type.String(),
  protocol_port: Type.Integer(),
  description: Type.String(),
  default_pool_id: nullable(Type.String()),
});
export type Listener = Type.Static<typeof Listener>;

export interface BalancerIp extends FloatingIp {
  readonly network: NetworkRef;
  /** It carries the balancer's mark. */
  readonly ours: boolean;
}

export interface BalancerShape {
  readonly kind: "HostLoadBalancer";
  readonly block: BalancerBlock;
  readonly details: {
    readonly description: string;
    readonly network: NetworkRef;
    readonly subnetId: string;
    readonly portId: string;
    readonly address: string;
    readonly driver: string;
    readonly flavorID?: string;
    readonly availabilityZone?: string;
    readonly listeners: readonly Listener[];
    readonly pools: readonly Pool[];
    /** The one on its port, and any other that has its mark. */
    readonly floatingIps: readonly BalancerIp[];
  };
}

export type Subject = ObjectSubject<BalancerShape>;
export type Balancer = CloudObject<BalancerShape["details"]>;
type Details = Balancer["details"];

/** It ends the description of each pool whose members follow the inventory, and starts those members' names. */
export const sign = "[hostwright]";

export function isSigned({ description }: Pool): boolean {
  return description.includes(sign);
}

export function isOurMember({ name }: Member): boolean {
  return name.startsWith(sign);
}

export function hasFailed({ provisioning_status }: Part): boolean {
  return provisioning_status === "ERROR";
}

/** UDP and SCTP listeners can share a number with one of the others. */
export function listenerOn({ listeners }: Pick<Details, "listeners">, port: number): Listener | undefined {
  return listeners.find((it) => it.protocol_port === port && it.protocol !== "UDP" && it.protocol !== "SCTP");
}

export function poolOf({ pools }: Pick<Details, "pools">, listener: Listener | undefined): Pool | undefined {
  return pools.find(({ id }) => id === listener?.default_pool_id);
}

export function listenersOf({ listeners }: Pick<Details, "listeners">, pool: Pool): Listener[] {
  return listeners.filter(({ default_pool_id }) => default_pool_id === pool.id);
}

export function attachedIp({ floatingIps, portId }: Details): BalancerIp | undefined {
  return floatingIps.find(({ port_id }) => port_id === portId);
}
