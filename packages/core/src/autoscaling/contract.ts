import type { NodeTemplate } from "./template.ts";

/** A pool with `autoscaling`. */
export interface NodeGroup {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** The wanted size, not the present one. */
  readonly target: number;
  /** Why its size cannot change now. */
  readonly frozen?: string;
  /** Undefined where the autoscaler's own limit will do. */
  readonly provisioningTimeoutMs?: number;
  readonly template?: NodeTemplate;
}

/** A Node or, under its id as both name and providerID, an instance that has none. */
export interface NodeRef {
  readonly name: string;
  readonly providerID: string;
}

export interface Instance {
  /** Its Node's providerID, once it has a server. */
  readonly id: string;
  readonly state: "running" | "creating" | "deleting";
  readonly error?: { readonly code: string; readonly message: string; readonly outOfResources: boolean };
}

export type ScaleRequest =
  | { readonly kind: "increase"; readonly delta: number }
  /** Takes back members that have no server yet. `delta` is negative. */
  | { readonly kind: "decrease"; readonly delta: number }
  | { readonly kind: "delete"; readonly nodes: readonly NodeRef[] };

export interface Refusal {
  /** `unavailable` passes by itself. After `uncertain`, the change may or may not be stored. */
  readonly kind: "invalid" | "notFound" | "refused" | "unavailable" | "uncertain";
  readonly message: string;
}

export type Answer<T> = { readonly kind: "ok"; readonly value: T } | Refusal;

/** What one cluster's autoscaler may see and do. */
export interface NodeGroups {
  list(): Answer<NodeGroup[]>;
  get(name: string): Answer<NodeGroup>;
  /** Undefined for a Node of no such pool. */
  groupOf(node: NodeRef): Answer<NodeGroup | undefined>;
  instances(name: string): Answer<Instance[]>;
  /** Resolves once the change is stored. No write begins after `withinMs`, by when the caller has given up. */
  scale(name: string, request: ScaleRequest, withinMs: number): Promise<Answer<void>>;
}
