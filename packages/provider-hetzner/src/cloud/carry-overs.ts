import { type Labels, markPrefix } from "./labels.ts";
import type { Pointer } from "./pointers.ts";

/*
 * A create request cannot ask for these. So it notes each in a label of the new server, where it outlasts a lost
 * reply and a lost state, until it has been done.
 */
export type CarryOver =
  | { readonly kind: "backups" }
  | { readonly kind: "floating-ip" | "public-target" | "private-target"; readonly id: number }
  | ({ readonly kind: "pointer" } & Pointer);

const prefix = `carry-over.${markPrefix}`;

/** A label's value is too short for a DNS name, and the prefix of its key is not. */
function keyOf(item: CarryOver): string {
  if (item.kind === "pointer") return `${item.name}.${prefix}pointer${item.suffix && `.${item.suffix}`}`;
  return item.kind === "backups" ? prefix + item.kind : `${prefix}${item.kind}.${item.id}`;
}

function fitsLabel({ name }: Pointer): boolean {
  return /^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/.test(name) && name.length + prefix.length <= 253;
}

export function carryOverLabels(items: readonly CarryOver[]): Labels {
  return Object.fromEntries(
    items.filter((item) => item.kind !== "pointer" || fitsLabel(item)).map((item) => [keyOf(item), ""]),
  );
}

function itemOf(key: string): CarryOver | undefined {
  const [before = "", after] = key.split(prefix);
  const [kind, detail = ""] = after?.split(".") ?? [];
  if (kind === "backups") return { kind };
  if (kind === "pointer") return { kind, suffix: detail, name: before.slice(0, -1) };
  const numbered = kind === "floating-ip" || kind === "public-target" || kind === "private-target";
  return numbered ? { kind, id: Number(detail) } : undefined;
}

export function carryOversIn(labels: Labels): { readonly key: string; readonly item: CarryOver }[] {
  return Object.keys(labels).flatMap((key) => {
    const item = key.includes(prefix) && itemOf(key);
    return item ? [{ key, item }] : [];
  });
}
