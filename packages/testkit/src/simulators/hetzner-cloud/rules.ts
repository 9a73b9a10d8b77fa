import { canonicalCidr } from "./ranges.ts";
import { invalid } from "./refusal.ts";
import type { Rule } from "./resources.ts";

function isPortRange(port: unknown): boolean {
  const [, low, high = low] = (typeof port === "string" && /^(\d+)(?:-(\d+))?$/.exec(port)) || [];
  return port === "any" || (1 <= Number(low) && Number(low) <= Number(high) && Number(high) <= 65_535);
}

function checkedRule(request: Partial<Rule>, index: number): Rule {
  const field = (name: string): string => `rules[${index}].${name}`;
  const { direction = "", protocol = "", port = null, description = null } = request;
  if (direction !== "in" && direction !== "out") invalid(field("direction"), "must be in or out");
  if (!["tcp", "udp", "icmp", "esp", "gre"].includes(protocol)) invalid(field("protocol"), "unknown protocol");
  const hasPorts = protocol === "tcp" || protocol === "udp";
  if (hasPorts ? !isPortRange(port) : port !== null)
    invalid(field("port"), "tcp and udp need a port, and no other takes one");
  if ((description?.length ?? 0) > 255) invalid(field("description"), "Longer than maximum length 255.");
  const blocks = (name: "source_ips" | "destination_ips", used: boolean): string[] => {
    const given = request[name] ?? [];
    if (given.length > 0 !== used)
      invalid(field(name), `is ${used ? "required" : "not allowed"} for direction ${direction}`);
    if (given.length > 100) invalid(field(name), "at most 100 blocks are allowed");
    return given.map((cidr) => canonicalCidr(field(name), cidr));
  };
  return {
    direction,
    protocol,
    port,
    source_ips: blocks("source_ips", direction === "in"),
    destination_ips: blocks("destination_ips", direction === "out"),
    description,
  };
}

/** The rules as Hetzner stores and shows them. */
export function checkedRules(requests: readonly Partial<Rule>[]): Rule[] {
  if (requests.length > 50) invalid("rules", "at most 50 rules are allowed");
  const rules = requests.map(checkedRule);
  const effective = rules.flatMap((rule) => [...rule.source_ips, ...rule.destination_ips]);
  if (effective.length > 500) invalid("rules", "at most 500 effective rules are allowed");
  return rules;
}
