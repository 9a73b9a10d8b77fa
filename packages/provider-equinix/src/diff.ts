import { type Change, type Machine, sameData } from "@hostwright/core";
import type { EquinixShape } from "./devices.ts";
import { isOwnTag, withHostTags } from "./tags.ts";

export function diff({ host: { spec }, server: { details } }: Machine<EquinixShape>): Change[] {
  const changes = (["alwaysPxe", "billingCycle", "description"] as const)
    .filter((field) => spec[field] !== undefined && spec[field] !== details[field])
    .map((field): Change => ({ field, from: details[field], to: spec[field], effect: "inPlace" }));
  const tags = withHostTags(details.tags, spec.tags);
  if (sameData(tags, details.tags)) return changes;
  const [from, to] = [details.tags, tags].map((side) => side.filter((tag) => !isOwnTag(tag)));
  return [...changes, { field: "tags", from, to, effect: "inPlace" }];
}
