import { holds, rangeOf, toAddress } from "./ranges.ts";
import { limitExceeded, refuse } from "./refusal.ts";
import type { Network, Resource, Subnet } from "./resources.ts";

const mostAttached = 100;

/** Addresses come from the ranges for benchmarks and documentation, so that none is anybody's. */
export function addressOf({ id, family }: Pick<Resource, "id" | "family">): string {
  if (family === "ipv4") return `198.${18 + ((id >> 16) & 1)}.${(id >> 8) & 255}.${id & 255}`;
  return `2001:db8:${(id >> 12).toString(16)}:${(1 + (id & 0xfff)).toString(16)}::/64`;
}

/** What a server or a load balancer asks for when it joins a network. */
export interface Wish {
  readonly ip?: string;
  readonly ip_range?: string;
}

function isFree({ taken }: Network, subnet: Subnet, ip: string): boolean {
  const range = rangeOf(subnet.ip_range);
  const reserved = [toAddress(range.first), toAddress(range.last), subnet.gateway];
  return holds(range, ip) && !reserved.includes(ip) && !taken.has(ip);
}

/** The private address that it would get. */
export function freeAddress(network: Network, zone: string, { ip, ip_range }: Wish = {}): string {
  const subnets = network.subnets.filter(
    (subnet) =>
      subnet.type !== "vswitch" && subnet.network_zone === zone && (ip_range ?? subnet.ip_range) === subnet.ip_range,
  );
  if (network.taken.size >= mostAttached) limitExceeded("network_attached_resources_limit");
  if (ip !== undefined && subnets.length > 0) {
    return subnets.some((subnet) => isFree(network, subnet, ip))
      ? ip
      : refuse(422, "ip_not_available", "IP not available");
  }
  for (const subnet of subnets) {
    const { first, last } = rangeOf(subnet.ip_range);
    for (let n = first + 1; n < last; n++) {
      const next = toAddress(n);
      if (next !== subnet.gateway && !network.taken.has(next)) return next;
    }
  }
  return refuse(422, "no_subnet_available", "no subnet or IP is available in the network zone");
}

export function takeAddress(network: Network, zone: string, wish?: Wish): string {
  const ip = freeAddress(network, zone, wish);
  network.taken.add(ip);
  return ip;
}
