import { type CloudObject, type ObjectProvider, type ObjectSession, type Problem, rulesOf } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { failed, fitting, maybe } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Account } from "../account.ts";
import { Id } from "../client.ts";
import { Calls, commonOf, objectFields, serverUser } from "./calls.ts";
import { editedRules, RuleBody, ruleBodies, rulesIn } from "./rules.ts";

interface FirewallShape {
  readonly kind: "HostFirewall";
  readonly block: object;
  readonly details: undefined;
}

const FirewallBody = Type.Object({
  ...objectFields,
  rules: Type.Array(RuleBody),
  applied_to: Type.Array(
    Type.Object({
      server: maybe(Type.Object({ id: Id })),
      label_selector: maybe(Type.Object({ selector: Type.String() })),
    }),
  ),
});
type FirewallBody = Type.Static<typeof FirewallBody>;

const [mostRules, mostRanges] = [50, 500];

function toFirewall(body: FirewallBody): CloudObject<undefined> {
  return {
    ...commonOf(body),
    usedBy: body.applied_to.map(({ server, label_selector }) =>
      server ? serverUser(server.id) : { what: `the label selector "${label_selector?.selector}"` },
    ),
    rules: body.rules.flatMap(rulesIn),
    details: undefined,
  };
}

export const firewall: ObjectProvider<FirewallShape> = {
  check(spec): Problem[] {
    const ranges = rulesOf(spec.rules);
    const rules = ruleBodies(ranges);
    const message = `Hetzner Cloud takes ${mostRules} rules with ${mostRanges} ranges in all, and these are ${rules.length} with ${ranges.length}`;
    return rules.length > mostRules || ranges.length > mostRanges ? [{ path: ["rules"], message }] : [];
  },
  // A firewall is its rules, and core compares those.
  diff: () => [],
};

export function firewallSession(account: Account): ObjectSession<FirewallShape> {
  const calls = new Calls(account, "firewalls", fitting(FirewallBody), toFirewall);
  return {
    ...calls.common,
    create: (task) => calls.create(task, { rules: ruleBodies(rulesOf(task.subject.spec.rules)) }),
    // One request makes all edits, so there is no state between the old rules and the new.
    async update(task, edits) {
      const body = await calls.fresh(task);
      if (!body.ok) return failed(body.fault);
      const rules = editedRules(body.value.rules, edits, task.subject.adopted);
      return calls.act(task.object, "set firewall rules", "set_rules", { rules });
    },
    describe: async () => ok({ spec: {} }),
  };
}
