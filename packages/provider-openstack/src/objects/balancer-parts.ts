import type { CloudObject, ObjectSubject } from "@hostwright/core";
import type { FloatingIp } from "../floating-ips.ts";
import type { NetworkRef } from "./calls.ts";
import type { BalancerBlock } from "./schema.ts";

interface Part {
  readonly id: string;
  readonly provisioning_status: string;
}

export interface Member extends Part {
  readonly name: string;
  readonly address: string;
  readonly protocol_port: number;
  readonly monitor_port: number | null;
  readonly subnet_id: string | null;
  readonly operating_status: string;
}

export interface Monitor extends Part {
  readonly name: string;
  readonly type: string;
  readonly url_path: string | null;
}

export interface Pool extends Part {
  readonly name: string;
  readonly protocol: string;
  readonly description: string;
  readonly monitor?: Monitor;
  readonly members: readonly Member[];
}

export interface Listener extends Part {
  readonly protocol: string;
  readonly protocol_port: number;
  readonly description: string;
  readonly default_pool_id: string | null;
}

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
