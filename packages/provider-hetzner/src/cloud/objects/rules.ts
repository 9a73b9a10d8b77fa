import { allPorts, describeRule, type Edit, groupRules, type Rule } from "@hostwright/core";
import { maybe } from "@hostwright/provider-kit";
import * as Type from "typebox";

export const RuleBody = Type.Object({
  direction: Type.Enum(["in", "out"]),
  protocol: Type.String(),
  port: maybe(Type.String()),
  source_ips: Type.Array(Type.String()),
  destination_ips: Type.Array(Type.String()),
  description: maybe(Type.String()),
});
/** A request leaves out the side that does not apply. */
type Side = "source_ips" | "destination_ips";
export type RuleBody = Omit<Type.Static<typeof RuleBody>, Side> & Partial<Record<Side, string[]>>;

const mostRangesInRule = 100;

function side(direction: Rule["direction"]): Side {
  return direction === "in" ? "source_ips" : "destination_ips";
}

export function rulesIn(body: RuleBody): Rule[] {
  const { direction, protocol, port, description } = body;
  return (body[side(direction)] ?? []).map((cidr) => ({
    direction,
    protocol,
    ...(port && { port: port === "any" ? allPorts : port }),
    cidr,
    ...(description && { description }),
  }));
}

/** As few of Hetzner's rules as can hold these. */
export function ruleBodies(rules: readonly Rule[]): RuleBody[] {
  return groupRules(rules).flatMap(({ direction, protocol, port, description, cidrs }) =>
    Array.from({ length: Math.ceil(cidrs.length / mostRangesInRule) }, (_, n) => ({
      direction,
      protocol,
      port: port?.toString(),
      description,
      [side(direction)]: cidrs.slice(n * mostRangesInRule, (n + 1) * mostRangesInRule),
    })),
  );
}

/**
 * The whole set after the edits.
 * @param keepsShape Another tool may have written the present rules, and would take a regrouping for a change.
 */
export function editedRules(present: readonly RuleBody[], edits: readonly Edit[], keepsShape: boolean): RuleBody[] {
  const closing = new Set(edits.flatMap((edit) => (edit.kind === "closeRule" ? describeRule(edit.rule) : [])));
  const had = new Set(present.flatMap(rulesIn).map(describeRule));
  const opening = edits.flatMap((edit) =>
    edit.kind === "openRule" && !had.has(describeRule(edit.rule)) ? edit.rule : [],
  );
  const staying = (body: RuleBody): Rule[] => rulesIn(body).filter((rule) => !closing.has(describeRule(rule)));
  if (!keepsShape) return ruleBodies([...present.flatMap(staying), ...opening]);
  const kept = present.flatMap((body) => {
    const cidrs = staying(body).map(({ cidr }) => cidr);
    return cidrs.length > 0 ? { ...body, port: body.port ?? undefined, [side(body.direction)]: cidrs } : [];
  });
  return [...kept, ...ruleBodies(opening)];
}
