import type { Rule } from "../contract/cloud-object.ts";
import { canonicalCidr } from "../ip.ts";
import type { FirewallRule } from "../schema/cloud-objects.ts";

export const allPorts = "1-65535";

function portOf({ protocol, port = allPorts }: Pick<FirewallRule | Rule, "protocol" | "port">): string | undefined {
  return protocol === "tcp" || protocol === "udp" ? `${port}`.replace(/^(\d+)-\1$/, "$1") : undefined;
}

/** Tells a rule from any other, however it is spelt. It reads as a plan shows it, such as "in tcp 22 from ::/0". */
export function describeRule(rule: Rule): string {
  const { direction, protocol, cidr } = rule;
  const words = [direction, protocol, portOf(rule), direction === "in" ? "from" : "to", canonicalCidr(cidr)];
  return words.filter((word) => word !== undefined).join(" ");
}

/** A spec's rules with one range each, and none twice. */
export function rulesOf(written: readonly FirewallRule[]): Rule[] {
  const rules = written.flatMap((rule) => {
    const { direction, protocol, description } = rule;
    return rule.cidrs.map((cidr) => ({
      direction,
      protocol,
      port: portOf(rule),
      cidr: canonicalCidr(cidr),
      description,
    }));
  });
  return [...new Map(rules.map((rule) => [describeRule(rule), rule])).values()];
}

/** The reverse of `rulesOf`: rules that differ only in their range become one. */
export function groupRules(rules: readonly Rule[]): FirewallRule[] {
  const groups = new Map<string, FirewallRule>();
  for (const { cidr, ...rest } of rules) {
    const key = JSON.stringify([rest.direction, rest.protocol, rest.port, rest.description]);
    groups.set(key, { ...(rest as FirewallRule), cidrs: [...(groups.get(key)?.cidrs ?? []), cidr] });
  }
  return [...groups.values()];
}
