import { Address6 } from "ip-address";
import type { ServerBody } from "./server-body.ts";

/** A reverse DNS entry that somebody has set, in a form that fits another server's addresses. */
export interface Pointer {
  /** The second half of an IPv6 address, such as `0-0-0-1`. Empty for the IPv4 address. */
  readonly suffix: string;
  readonly name: string;
}

function groupsOf(ipv6: string): string[] {
  return new Address6(ipv6).parsedAddress.map((group) => Number.parseInt(group, 16).toString(16));
}

export function pointersOf({ ipv4, ipv6 }: ServerBody["public_net"]): Pointer[] {
  const all = [
    ...(ipv4?.dns_ptr ? [{ suffix: "", name: ipv4.dns_ptr }] : []),
    ...(ipv6?.dns_ptr ?? []).map(({ ip, dns_ptr }) => ({ suffix: groupsOf(ip).slice(4).join("-"), name: dns_ptr })),
  ];
  return all
    .map(({ suffix, name }) => ({ suffix, name: name.toLowerCase().replace(/\.$/, "") }))
    .filter(({ name }) => !name.endsWith(".clients.your-server.de"));
}

export function addressIn(network: string, suffix: string): string {
  const groups = [...groupsOf(network).slice(0, 4), ...suffix.split("-")];
  return new Address6(groups.join(":")).correctForm();
}
