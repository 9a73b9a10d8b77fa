import type { ObjectIds, ObjectKind, Use } from "@hostwright/core";
import type { HetznerCloudSpec, Reference } from "./schema.ts";

/** The collections whose members a block may name by their name in the inventory. */
const kinds = new Map<string, ObjectKind>([
  ["networks", "HostNetwork"],
  ["firewalls", "HostFirewall"],
  ["placement_groups", "HostPlacementGroup"],
]);

/** The id of the inventory's object of this name. It wins over whatever has the name at Hetzner. */
export function boundId(ids: ObjectIds | undefined, collection: string, reference: Reference): number | undefined {
  const kind = kinds.get(collection);
  const known = kind && ids?.[kind];
  return known && typeof reference === "string" && Object.hasOwn(known, reference)
    ? Number(known[reference])
    : undefined;
}

export function usesOf(collection: string, reference: Reference | undefined, path: Use["path"]): Use[] {
  const kind = kinds.get(collection);
  return kind && typeof reference === "string" ? [{ kind, name: reference, path }] : [];
}

export function uses(spec: HetznerCloudSpec): Use[] {
  return [
    ...(["networks", "firewalls"] as const).flatMap((field) =>
      (spec[field] ?? []).flatMap((reference, index) => usesOf(field, reference, [field, index])),
    ),
    ...usesOf("placement_groups", spec.placementGroup, ["placementGroup"]),
  ];
}
