import { type AppliedKeys, hookPrefix, type Resource } from "@hostwright/core";

export const fieldManagers = {
  inventory: "hostwright-inventory",
  requests: "hostwright-requests",
  hooks: "hostwright-hooks",
  scale: "hostwright-scale",
  engine: "hostwright",
} as const;

/** What the inventory's field manager owns of an object. Unlike a label, the server's account of it is not copied. */
export interface Ownership extends AppliedKeys {
  readonly replicas: boolean;
}

interface FieldSet {
  readonly [field: string]: FieldSet | undefined;
}

interface ManagedFields {
  readonly manager?: string;
  readonly subresource?: string;
  readonly operation?: string;
  readonly time?: string;
  readonly fieldsV1?: FieldSet;
}

/** The keys of an object's hooks, by who owns them. A hook that comes from Git is in neither list. */
export interface HookOwners {
  /** Those that the hooks' field manager owns. */
  readonly kept: readonly string[];
  /** The others that were set by hand. */
  readonly exposed: readonly string[];
}

const ownerships = new WeakMap<Resource, Ownership>();
const hookOwners = new WeakMap<Resource, HookOwners>();

function keysOf(fields: FieldSet = {}): string[] {
  return Object.keys(fields).flatMap((key) => (key.startsWith("f:") ? [key.slice(2)] : []));
}

function hooksOf({ fieldsV1 }: ManagedFields): string[] {
  return keysOf(fieldsV1?.["f:metadata"]?.["f:annotations"]).filter((key) => key.startsWith(hookPrefix));
}

/** A tool that applies a hook lifts it by applying without it, which works only while nobody else owns it. */
function isByHand({ manager = "", operation, fieldsV1 }: ManagedFields): boolean {
  if (operation === "Update") return !manager.startsWith(fieldManagers.engine);
  return manager.startsWith("kubectl") && fieldsV1?.["f:spec"]?.["f:provider"] === undefined;
}

function noteHookOwners(resource: Resource, managedFields: readonly ManagedFields[]): void {
  const kept = managedFields.filter(({ manager }) => manager === fieldManagers.hooks).flatMap(hooksOf);
  const byHand = managedFields.filter(isByHand).flatMap(hooksOf);
  if (kept.length + byHand.length === 0) return;
  hookOwners.set(resource, { kept, exposed: byHand.filter((key) => !kept.includes(key)) });
}

/**
 * Whether `replicas` is there only because it was filled in for the scale subresource.
 * @param autoscales What `kubectl scale` left behind then means nothing either, and no revision could remove it.
 */
export function isReplicasFilledIn(managedFields: readonly ManagedFields[] = [], autoscales = false): boolean {
  const owners = managedFields.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.["f:replicas"]);
  return (
    owners.length > 0 &&
    owners.every(
      ({ manager, subresource }) => manager === fieldManagers.scale || (autoscales && subresource === "scale"),
    )
  );
}

/** The field manager that last wrote to the spec, unless that is one of Hostwright's own. */
export function lastChanger(managedFields: readonly ManagedFields[] = []): string | undefined {
  const [last] = managedFields
    .filter(({ manager, fieldsV1 }) => fieldsV1?.["f:spec"] && manager !== fieldManagers.scale)
    .sort((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
  return last?.manager?.startsWith(fieldManagers.engine) ? undefined : last?.manager;
}

export function noteOwnership(resource: Resource, managedFields: readonly ManagedFields[] = []): Resource {
  noteHookOwners(resource, managedFields);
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

export function hookOwnersOf(resource: Resource): HookOwners {
  return hookOwners.get(resource) ?? { kept: [], exposed: [] };
}
