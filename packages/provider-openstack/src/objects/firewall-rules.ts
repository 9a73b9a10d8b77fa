import { allPorts, canonicalCidr, type Rule } from "@hostwright/core";
import { maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";

export const RawRule = Type.Object({
  id: Type.String(),
  security_group_id: Type.String(),
  direction: Type.Enum(["ingress", "egress"]),
  ethertype: Type.Enum(["IPv4", "IPv6"]),
  protocol: nullable(Type.String()),
  port_range_min: nullable(Type.Integer()),
  port_range_max: nullable(Type.Integer()),
  remote_ip_prefix: nullable(Type.String()),
  normalized_cidr: maybe(Type.String()),
  remote_group_id: nullable(Type.String()),
  remote_address_group_id: maybe(Type.String()),
  description: maybe(Type.String()),
});
export type RawRule = Type.Static<typeof RawRule>;

const anywhere = { IPv4: "0.0.0.0/0", IPv6: "::/0" };
const anyProtocol = "any";

/** Neutron keeps a protocol as it was written, which may be by number. */
const protocols: Readonly<Record<string, string>> = {
  0: anyProtocol,
  ip: anyProtocol,
  1: "icmp",
  6: "tcp",
  17: "udp",
  47: "gre",
  50: "esp",
};
const icmpOverIpv6 = ["58", "ipv6-icmp", "icmpv6"];

/** The rules with which every group starts. */
export const allOutgoing: readonly Rule[] = Object.values(anywhere).map((cidr) => ({
  direction: "out",
  protocol: anyProtocol,
  cidr,
}));

export function isAllOutgoing({ direction, protocol, cidr }: Rule): boolean {
  return direction === "out" && protocol === anyProtocol && cidr.endsWith("/0");
}

function peerOf(raw: RawRule): string {
  if (raw.remote_group_id) return `${raw.ethertype} of security group ${raw.remote_group_id}`;
  if (raw.remote_address_group_id) return `${raw.ethertype} of address group ${raw.remote_address_group_id}`;
  return canonicalCidr(raw.normalized_cidr ?? raw.remote_ip_prefix ?? anywhere[raw.ethertype]);
}

export function fromNeutron(raw: RawRule): Rule {
  const { port_range_min: min, port_range_max: max } = raw;
  const written = raw.protocol ?? anyProtocol;
  const protocol =
    raw.ethertype === "IPv6" && icmpOverIpv6.includes(written) ? "icmp" : (protocols[written] ?? written);
  const common = {
    direction: raw.direction === "ingress" ? "in" : "out",
    cidr: peerOf(raw),
    ...(raw.description && { description: raw.description }),
  } as const;
  const range = min === null ? undefined : min === max ? `${min}` : `${min}-${max}`;
  if (protocol === "tcp" || protocol === "udp") return { ...common, protocol, port: range ?? allPorts };
  if (range === undefined) return { ...common, protocol };
  // Such a rule lets less through than the whole protocol, and must not pass for it.
  const limit = protocol === "icmp" ? `type ${min}${max === null ? "" : ` code ${max}`}` : range;
  return { ...common, protocol: `${protocol} ${limit}` };
}

export function toNeutron({ direction, protocol, port, cidr, description }: Rule): object {
  const isIpv6 = cidr.includes(":");
  const [min, max = min] = port === undefined || port === allPorts ? [] : port.split("-").map(Number);
  return {
    direction: direction === "in" ? "ingress" : "egress",
    ethertype: isIpv6 ? "IPv6" : "IPv4",
    protocol: protocol === anyProtocol ? undefined : protocol === "icmp" && isIpv6 ? "ipv6-icmp" : protocol,
    port_range_min: min,
    port_range_max: max,
    remote_ip_prefix: cidr,
    description,
  };
}
