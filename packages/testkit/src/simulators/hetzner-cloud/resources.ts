import type { BalancerType } from "./catalog.ts";
import type { Labels, Selection } from "./selectors.ts";

export type Collection = Managed | "ssh_keys" | "volumes" | "primary_ips" | "floating_ips";

/** Anything in a project that is not a server. */
export interface Resource {
  readonly id: number;
  readonly collection: Collection;
  readonly created: string;
  name: string;
  labels: Labels;
  /** Of a volume, a primary IP or a load balancer. Default fsn1. */
  readonly location?: string;
  protected?: boolean;
  /** No other action may start before this time. */
  lockedUntil?: number;
  /** Listings leave it out before this time. */
  listedFrom?: number;
  /** The server that has this volume, primary IP or floating IP. */
  holder?: number;
  /** A primary IP's reverse DNS, by address. */
  pointers?: Record<string, string>;
  family?: "ipv4" | "ipv6";
  autoDelete?: boolean;
  /** Set on a primary IP that was made for a server. */
  generated?: boolean;
}

export interface Subnet {
  readonly type: string;
  readonly ip_range: string;
  readonly network_zone: string;
  readonly gateway: string;
  readonly vswitch_id: number | null;
}

export interface NetworkRoute {
  readonly destination: string;
  readonly gateway: string;
}

export interface Network extends Resource {
  range: string;
  subnets: Subnet[];
  routes: NetworkRoute[];
  exposesRoutes: boolean;
  /** The addresses that are in use or promised. */
  readonly taken: Set<string>;
}

export interface Rule {
  readonly direction: string;
  readonly protocol: string;
  readonly port: string | null;
  readonly source_ips: readonly string[];
  readonly destination_ips: readonly string[];
  readonly description: string | null;
}

export interface Firewall extends Resource {
  rules: readonly Rule[];
  selections: Selection[];
  /** It still counts as in use for a moment after its last server has let go of it. */
  usedUntil: number;
}

export interface PlacementGroup extends Resource {
  readonly members: Set<number>;
}

export interface HealthCheck {
  readonly protocol: string;
  readonly port: number;
  readonly interval: number;
  readonly timeout: number;
  readonly retries: number;
  readonly http?: { readonly domain?: string | null; readonly path?: string };
}

export interface Service {
  readonly protocol: string;
  readonly listen_port: number;
  readonly destination_port: number;
  readonly proxyprotocol: boolean;
  readonly health_check: HealthCheck;
  readonly http?: object;
}

export type Target = { readonly since: number; readonly usesPrivateIp: boolean } & (
  | { readonly type: "server"; readonly id: number }
  | { readonly type: "ip"; readonly ip: string }
  | ({ readonly type: "label_selector" } & Selection)
);

export interface Balancer extends Resource {
  type: BalancerType;
  algorithm: string;
  isPublic: boolean;
  /** It has no public addresses until its create is done. */
  built: boolean;
  attachment?: { readonly network: Network; readonly ip: string };
  services: Service[];
  targets: Target[];
}

interface Kinds {
  readonly networks: Network;
  readonly firewalls: Firewall;
  readonly placement_groups: PlacementGroup;
  readonly load_balancers: Balancer;
}

/** The collections that the API can make and delete. */
export type Managed = keyof Kinds;
export type ResourceIn<Name extends Collection> = Name extends Managed ? Kinds[Name] : Resource;

export function singular(collection: Collection): string {
  return collection.slice(0, -1);
}

export function targetedServers(target: Target): readonly number[] {
  if (target.type === "ip") return [];
  return target.type === "server" ? [target.id] : target.matches;
}
