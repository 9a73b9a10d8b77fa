import { type CloudObject, describeRule, type ObjectChange, type ObjectSubject, type Rule } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { fitting } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { isLoadBalancersGroup, Port } from "../ports.ts";
import { api, post, readAll, remove } from "./calls.ts";
import { allOutgoing, fromNeutron, isAllOutgoing, RawRule, toNeutron } from "./firewall-rules.ts";
import { basics, type Kind, Raw } from "./kind.ts";
import { portFields, userOf } from "./users.ts";

const RawGroup = Type.Object({ ...Raw.properties, security_group_rules: Type.Array(RawRule) });
type RawGroup = Type.Static<typeof RawGroup>;

export interface FirewallShape {
  readonly kind: "HostFirewall";
  readonly block: object;
  readonly details: {
    readonly description: string;
    readonly rules: readonly { readonly id: string; readonly rule: Rule }[];
  };
}

type Subject = ObjectSubject<FirewallShape>;
type Firewall = CloudObject<FirewallShape["details"]>;

function toFirewall(raw: RawGroup): Firewall {
  const held = raw.security_group_rules.map((rule) => ({ id: rule.id, rule: fromNeutron(rule) }));
  const rules = [...new Map(held.map(({ rule }) => [describeRule(rule), rule])).entries()]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, rule]) => rule);
  const limitsOutgoing = rules.some((rule) => rule.direction === "out" && !isAllOutgoing(rule));
  return {
    ...basics(raw),
    state: "settled",
    ...(isLoadBalancersGroup(raw.name) && { ownedBy: "the cloud controller" }),
    ...(raw.name === "default" && { protection: "it is the project's default group" }),
    usedBy: [],
    rules: limitsOutgoing ? rules : rules.filter((rule) => !isAllOutgoing(rule)),
    details: { description: raw.description ?? "", rules: held },
  };
}

function wantsAllOutgoing({ spec }: Subject): boolean {
  return spec.rules.every(({ direction }) => direction === "in");
}

function lacking(rules: readonly Rule[], { details }: Firewall): Rule[] {
  const present = new Set(details.rules.map(({ rule }) => describeRule(rule)));
  return rules.filter((rule) => !present.has(describeRule(rule)));
}

/** Neutron lets out only what a rule names, so a firewall with no `out` rule needs two that name everything. */
export function firewallDiff(subject: Subject, firewall: Firewall): ObjectChange[] {
  const closed = lacking(allOutgoing, firewall).length;
  const [open, limited] = ["all passes", "only what the rules name"];
  const change = { field: "outgoing traffic", effect: subject.adopted ? "drift" : "inPlace" } as const;
  if (wantsAllOutgoing(subject)) return closed > 0 ? [{ ...change, from: limited, to: open }] : [];
  return closed < allOutgoing.length ? [{ ...change, from: open, to: limited }] : [];
}

export const firewalls: Kind<FirewallShape, RawGroup> = {
  collection: api.groups,
  read: fitting(RawGroup),
  fromListing: toFirewall,

  async inspect(context, raw) {
    const [ports, naming] = await Promise.all([
      readAll(context, api.ports, fitting(Port), { security_groups: raw.id, fields: portFields }),
      readAll(context, api.rules, fitting(RawRule), { remote_group_id: raw.id }),
    ]);
    if (!ports.ok) return ports;
    if (!naming.ok) return naming;
    // Neutron would delete other groups' rules that name this one, and say nothing.
    const peers = new Set(naming.value.map((rule) => rule.security_group_id).filter((id) => id !== raw.id));
    const usedBy = [
      ...ports.value.map(userOf),
      ...[...peers].map((id) => ({ what: `a rule of security group ${id}` })),
    ];
    return ok({ ...toFirewall(raw), usedBy });
  },

  blueprint: async () => ok({}),

  /** Rules open before others close, so that what both the old and the new set allow is never cut off. */
  async update(_context, { subject, object }, edits) {
    const edited = (kind: string): Rule[] =>
      edits.flatMap((edit) => ("rule" in edit && edit.kind === kind ? [edit.rule] : []));
    const allOut = subject.adopted ? [] : allOutgoing;
    const open = wantsAllOutgoing(subject);
    const opening = lacking([...edited("openRule"), ...(open ? allOut : [])], object);
    const closing = [...edited("closeRule").filter((rule) => !isAllOutgoing(rule)), ...(open ? [] : allOut)];
    const closed = new Set(closing.map(describeRule));
    return ok([
      ...opening.map((rule) => post(api.rules, { ...toNeutron(rule), security_group_id: object.id })),
      ...object.details.rules
        .filter(({ rule }) => closed.has(describeRule(rule)))
        .map(({ id }) => remove(api.rules, id)),
    ]);
  },

  teardown: ({ object }) => [remove(api.groups, object.id)],
  describe: () => ({ spec: {} }),
};
