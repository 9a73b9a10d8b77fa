import { type Moment, waitStart } from "./contract/clock.ts";
import { type ObjectKind, type ObjectSpecs, objectKinds } from "./schema/cloud-objects.ts";
import { group } from "./schema/common.ts";
import type { HostSpec } from "./schema/host.ts";
import type { HostAddressPoolSpec } from "./schema/host-address-pool.ts";
import type { HostClusterSpec } from "./schema/host-cluster.ts";
import type { HostPoolSpec } from "./schema/host-pool.ts";
import type { HostProviderSpec } from "./schema/host-provider.ts";
import type {
  CloudObjectStatus,
  HostAddressPoolStatus,
  HostClusterStatus,
  HostPoolStatus,
  HostProviderStatus,
  HostStatus,
} from "./status.ts";

/** In the order in which they refer to one another. */
export const kinds = ["HostProvider", "HostCluster", "HostAddressPool", ...objectKinds, "HostPool", "Host"] as const;
export type Kind = (typeof kinds)[number];

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  // The rest are set by the store.
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly finalizers?: readonly string[];
  /** The field manager that last changed the spec, if that was not Hostwright. */
  readonly changedBy?: string;
}

interface ResourceOf<K extends Kind, Spec, Status> {
  readonly apiVersion: string;
  readonly kind: K;
  readonly metadata: Metadata;
  readonly spec: Spec;
  readonly status?: Status;
}

export type Host = ResourceOf<"Host", HostSpec, HostStatus>;
export type HostPool = ResourceOf<"HostPool", HostPoolSpec, HostPoolStatus>;
export type HostProvider = ResourceOf<"HostProvider", HostProviderSpec, HostProviderStatus>;
export type HostCluster = ResourceOf<"HostCluster", HostClusterSpec, HostClusterStatus>;
export type HostAddressPool = ResourceOf<"HostAddressPool", HostAddressPoolSpec, HostAddressPoolStatus>;
type ObjectOf<K extends ObjectKind> = ResourceOf<K, ObjectSpecs[K], CloudObjectStatus>;
export type HostNetwork = ObjectOf<"HostNetwork">;
export type HostFirewall = ObjectOf<"HostFirewall">;
export type HostPlacementGroup = ObjectOf<"HostPlacementGroup">;
export type HostLoadBalancer = ObjectOf<"HostLoadBalancer">;
/** What Hostwright makes at a cloud beside servers. */
export type ObjectResource = HostNetwork | HostFirewall | HostPlacementGroup | HostLoadBalancer;
export type Resource = Host | HostPool | HostProvider | HostCluster | HostAddressPool | ObjectResource;

export function isObjectResource(resource: Resource): resource is ObjectResource {
  return (objectKinds as readonly Kind[]).includes(resource.kind);
}

/** One manager serves one namespace, so a kind and a name are enough. */
export interface Ref {
  readonly kind: Kind;
  readonly metadata: { readonly name: string };
}

export function keyOf({ kind, metadata }: Ref): string {
  return `${kind}/${metadata.name}`;
}

export const finalizer = `${group}/destroy`;
/** On the Hosts and placement groups that a cloud pool made. */
export const poolLabel = `${group}/pool`;
/** On a cloud pool's members: its `previousName`. A pool of that name has them if the rename is reverted. */
export const formerPoolLabel = `${group}/former-pool`;
/** On a cloud pool's member that takes the place of another, so that `maxCreate` does not count it. */
export const successorAnnotation = `${group}/successor`;
/** On a cloud pool's member that the autoscaler asked for, so that `maxCreate` does not count it. */
export const autoscaledAnnotation = `${group}/autoscaled`;
/** On a cloud pool's member that was added during an update: the size that the pool was to have then. */
export const poolSizeAnnotation = `${group}/pool-size`;
/** With the value `true` on a member's Node or Host, a scale-down takes that member before any other. */
export const removeFirstAnnotation = `${group}/remove-first`;
/** The file that an object was read from, relative to the inventory. */
export const sourceAnnotation = `${group}/source`;
/** Blocks the drain of a host or, with the value `destroy`, only what comes after the drain. */
export const hookPrefix = `hold.${group}/`;
/** A person's one-off request. The engine notes it in the record and removes the annotation. */
export const requestPrefix = `request.${group}/`;

/**
 * `approve` takes a hold's id; `maintain` takes `on`, `off` or `end`; `forget` takes `keep` or `unmark`; `cancel` takes
 * `reboot` or `replace`. Text after a colon is ignored, and the others take any value. The same value twice in a row counts once.
 */
export const requestNames = ["approve", "retry", "forget", "maintain", "cancel", "reboot", "replace"] as const;
export type RequestName = (typeof requestNames)[number];

export function isRemoved({ metadata }: Resource): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function hasFinalizer(resource: Resource): boolean {
  return resource.metadata.finalizers?.includes(finalizer) ?? false;
}

/** Objects that are applied one at a time come in any order, so a new one's references get this long to appear. */
export function arrivingUntil({ metadata }: Resource, moment?: Moment): number {
  const created = Date.parse(metadata.creationTimestamp ?? "") || 0;
  return (moment ? waitStart(moment, created) : created) + 10_000;
}
