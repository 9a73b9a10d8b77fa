import type { Kind, Ref } from "@hostwright/core";

/** web-2 comes before web-10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** What a command line calls a kind, such as "loadbalancer". */
export function wordOf(kind: Kind): string {
  return (kind.slice("Host".length) || kind).toLowerCase();
}

/** Such as "loadbalancer/api". */
export function argumentOf({ kind, metadata }: Ref): string {
  return `${wordOf(kind)}/${metadata.name}`;
}
