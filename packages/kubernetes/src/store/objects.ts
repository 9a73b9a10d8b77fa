import { type HostPool, type Kind, kinds, type Ref, type Resource, sameData, type Written } from "@hostwright/core";
import {
  hasStatus,
  type KubeApi,
  type KubeFailure,
  type KubeRequest,
  type KubeResult,
  listEach,
} from "@hostwright/kube-watch";
import { unobserved } from "../crds/status.ts";
import { collectionPath } from "../paths.ts";
import { isReplicasFilledIn, lastChanger, noteOwnership } from "./ownership.ts";

/** Where the store's objects are. */
export interface Place {
  readonly api: KubeApi;
  readonly namespace: string;
}

export function objectPath({ namespace }: Place, { kind, metadata }: Ref): string {
  return `${collectionPath(namespace, kind)}/${encodeURIComponent(metadata.name)}`;
}

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration";

const withoutScale = new WeakSet<object>();

function specOf(sent: Resource, managedFields: [] | undefined): Resource["spec"] {
  if (sent.kind !== "HostPool" || !isReplicasFilledIn(managedFields, sent.spec?.autoscaling !== undefined))
    return sent.spec ?? {};
  const { replicas: _filledIn, ...written } = sent.spec;
  return written;
}

/** An object as the server sent it, without the bookkeeping that would triple the memory it takes. */
export function toResource(sent: Resource): Resource {
  const { managedFields, ...kept } = sent.metadata as Resource["metadata"] & { managedFields?: [] };
  const { [lastApplied]: copy, ...annotations } = kept.annotations ?? {};
  const changedBy = lastChanger(managedFields);
  const metadata = { ...kept, ...(copy !== undefined && { annotations }), ...(changedBy && { changedBy }) };
  const status = sameData(sent.status, { observedGeneration: unobserved }) ? {} : { status: sent.status };
  const resource = {
    apiVersion: sent.apiVersion,
    kind: sent.kind,
    metadata,
    spec: specOf(sent, managedFields),
    ...status,
  };
  if (sent.kind === "HostPool" && sent.spec?.replicas === undefined) withoutScale.add(resource);
  return noteOwnership(resource as Resource, managedFields);
}

/** Whether the server has no `replicas` for this pool, not even one that was filled in. */
export function lacksScale(resource: Resource): resource is HostPool {
  return withoutScale.has(resource);
}

/** A missing object's 404 names it. That of a missing CRD does not. */
function lacksCrd(failure: KubeFailure): boolean {
  return failure.kind === "refused" && failure.status === 404 && !failure.details?.name;
}

export function explain(failure: KubeFailure): string {
  return lacksCrd(failure)
    ? "Hostwright's CRDs are not installed in this cluster, or are an earlier release's. Run: hostwright crds | kubectl apply --server-side -f -"
    : failure.message;
}

export function cannotRead({ api, namespace }: Place, kind: Kind, failure: KubeFailure): Error {
  return new Error(`cannot read ${kind}s in namespace ${namespace} of ${api.server}: ${explain(failure)}`);
}

export async function listResources(place: Place): Promise<Resource[]> {
  const lists = kinds.map(async (kind) => {
    const resources: Resource[] = [];
    const request: KubeRequest = { path: collectionPath(place.namespace, kind) };
    const listed = await listEach<Resource>(place.api, request, (item) => resources.push(toResource(item)));
    if (listed.kind !== "ok") throw cannotRead(place, kind, listed);
    return resources;
  });
  return (await Promise.all(lists)).flat();
}

export function toWritten(result: KubeResult<unknown>): Written {
  if (result.kind === "ok") return { kind: "saved" };
  const gone = result.kind === "refused" && result.status === 404 && result.details?.kind !== "namespaces";
  if (hasStatus(result, 409) || (gone && !lacksCrd(result))) return { kind: "stale" };
  return { kind: "failed", message: explain(result) };
}
