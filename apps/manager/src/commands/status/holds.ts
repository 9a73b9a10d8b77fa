import {
  type Hold,
  type Host,
  type HostProvider,
  type ObjectResource,
  objectKinds,
  type Resource,
} from "@hostwright/core";
import { type Paint, printable } from "../../cli/style.ts";
import { buildHoldOf } from "../../runtime/first-build.ts";
import { groupBy } from "../../view/groups.ts";
import { ofKind } from "./stored.ts";

export interface Held {
  readonly resource: Host | HostProvider | ObjectResource;
  readonly hold: Hold;
}

export function holdsOf(resources: readonly Resource[]): Held[] {
  return ofKind(resources, "Host", "HostProvider", ...objectKinds).flatMap((resource) => {
    const hold = resource.status?.hold ?? buildHoldOf(resource);
    return hold ? [{ resource, hold }] : [];
  });
}

/** The first `most` names, and a count of the rest. */
export function someOf(names: readonly string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

function labelOf({ resource }: Held): string {
  const { name } = resource.metadata;
  if (resource.kind !== "Host") return `${resource.kind} ${name}`;
  const serverId = resource.status?.serverId;
  return serverId === undefined ? name : `${name} (server ${serverId})`;
}

/** Each message once, under those that it holds. */
export function holdLines(holds: readonly Held[], paint: Paint, most = Infinity): string[] {
  const groups = [...groupBy(holds, ({ hold }) => `${hold.reason}: ${hold.message}`)];
  const lines = groups
    .slice(0, most)
    .flatMap(([message, alike]) => [
      `  ${paint("bold", printable(someOf(alike.map(labelOf), most)))}`,
      `    ${printable(message)}`,
    ]);
  const unshown = groups.slice(most).flatMap(([, alike]) => alike).length;
  return unshown > 0 ? [...lines, `  and ${unshown} more`] : lines;
}
