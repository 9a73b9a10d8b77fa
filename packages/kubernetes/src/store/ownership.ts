import type { Resource } from "@hostwright/core";

export const fieldManagers = {
  inventory: "hostwright-inventory",
  requests: "hostwright-requests",
  engine: "hostwright",
} as const;

/** What the inventory's field manager owns of an object. Unlike a label, the server's account of it is not copied. */
export interface Ownership {
  readonly labels: readonly string[];
  readonly annotations: readonly string[];
  readonly replicas: boolean;
}

interface FieldSet {
  readonly [field: string]: FieldSet | undefined;
}

interface ManagedFields {
  readonly manager?: string;
  readonly operation?: string;
  readonly fieldsV1?: FieldSet;
}

const ownerships = new WeakMap<Resource, Ownership>();

function keysOf(fields: FieldSet = {}): string[] {
  return Object.keys(fields).flatMap((key) => (key.startsWith("f:") ? [key.slice(2)] : []));
}

export function noteOwnership(resource: Resource, managedFields: readonly ManagedFields[] = []): Resource {
  const ours = managedFields.find(
    ({ manager, operation }) => manager === fieldManagers.inventory && operation === "Apply",
  );
  if (!ours) return resource;
  const { "f:metadata": metadata, "f:spec": spec } = ours.fieldsV1 ?? {};
  ownerships.set(resource, {
    labels: keysOf(metadata?.["f:labels"]),
    annotations: keysOf(metadata?.["f:annotations"]),
    replicas: spec?.["f:replicas"] !== undefined,
  });
  return resource;
}

/** Undefined for an object that `apply` has never written. */
export function ownershipOf(resource: Resource): Ownership | undefined {
  return ownerships.get(resource);
}
