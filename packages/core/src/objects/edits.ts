import type { Edit, ObjectChange, Rule } from "../contract/cloud-object.ts";
import { describeDifference } from "../diff.ts";
import type { ObjectResource } from "../resources.ts";
import type { FoundContext } from "./context.ts";
import { describeRule, rulesOf } from "./rules.ts";
import { type Targeting, targeting } from "./targets.ts";

/** How an object differs from its spec. */
export interface ObjectDiff {
  /** In the order in which they are made. */
  readonly edits: readonly Edit[];
  /** What is only ever reported. */
  readonly drift: readonly ObjectChange[];
  /** What the record's `declared` should be. */
  readonly declared?: readonly string[];
  readonly targeting?: Targeting;
}

function portName(port: number): string {
  return `port ${port}`;
}

/** The rules and ports that a spec asks for, in words. */
export function openingsOf(resource: ObjectResource): string[] {
  if (resource.kind === "HostFirewall") return rulesOf(resource.spec.rules).map(describeRule);
  return resource.kind === "HostLoadBalancer" ? resource.spec.ports.map(({ port }) => portName(port)) : [];
}

function openRules(resource: ObjectResource, seen: readonly Rule[]): Edit[] {
  if (resource.kind !== "HostFirewall") return [];
  const present = new Set(seen.map(describeRule));
  return rulesOf(resource.spec.rules)
    .filter((rule) => !present.has(describeRule(rule)))
    .map((rule) => ({ kind: "openRule", rule }));
}

export function diffObject(context: FoundContext): ObjectDiff {
  const { resource, record, wanted, found } = context;
  const { object } = found;
  const { rules = [], ports = [] } = object;
  const targets = resource.kind === "HostLoadBalancer" ? targeting(context, resource) : undefined;
  const ofTargets = (kind: Edit["kind"]): Edit[] => targets?.edits.filter((edit) => edit.kind === kind) ?? [];
  // Whatever else is so, a host that is about to go down is taken out.
  if (wanted.problem || wanted.removing)
    return { edits: ofTargets("removeTarget"), drift: [], declared: record.declared, targeting: targets };

  const { adopted } = wanted.subject;
  const asked = new Set(openingsOf(resource));
  const present = new Set([...rules.map(describeRule), ...ports.map(portName)]);
  const declared = new Set([...asked, ...(record.declared ?? []).filter((it) => present.has(it))]);
  const isSurplus = (opening: string): boolean => !asked.has(opening) && (!adopted || declared.has(opening));
  const changes = wanted.kindProvider.diff(wanted.subject, object);
  const inPlace = changes.filter(({ effect }) => effect === "inPlace");
  return {
    edits: [
      ...ofTargets("removeTarget"),
      ...openRules(resource, rules),
      ...rules.filter((rule) => isSurplus(describeRule(rule))).map((rule): Edit => ({ kind: "closeRule", rule })),
      ...ports.filter((port) => isSurplus(portName(port))).map((port): Edit => ({ kind: "closePort", port })),
      ...inPlace.map((change): Edit => ({ kind: "change", change })),
      ...ofTargets("addTarget"),
    ],
    drift: changes.filter(({ effect }) => effect === "drift"),
    declared: adopted && declared.size > 0 ? [...declared].sort() : undefined,
    targeting: targets,
  };
}

/** As a plan and a status show it. */
export function describeEdit(edit: Edit): string {
  switch (edit.kind) {
    case "change":
      return describeDifference(edit.change);
    case "openRule":
      return `opens ${describeRule(edit.rule)}`;
    case "closeRule":
      return `closes ${describeRule(edit.rule)}`;
    case "closePort":
      return `closes ${portName(edit.port)}`;
    case "addTarget":
      return `adds the target ${edit.target.host}`;
    case "removeTarget":
      return `removes the target ${edit.target.address ?? `server ${edit.target.serverId}`}`;
  }
}
