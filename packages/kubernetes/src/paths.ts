import { apiVersion, group, type Kind } from "@hostwright/core";

export const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const sourceConfigMap = "hostwright-source";

/** The pages of the history. The inventory has none, and the engine does not watch them. */
export const historyKind = "HostHistory";
type AnyKind = Kind | typeof historyKind;

export function pluralOf(kind: AnyKind): string {
  return kind === historyKind ? "hosthistories" : `${kind.toLowerCase()}s`;
}

export function crdNameOf(kind: AnyKind): string {
  return `${pluralOf(kind)}.${group}`;
}

export function namespacePath(namespace: string, api = "/api/v1"): string {
  return `${api}/namespaces/${encodeURIComponent(namespace)}`;
}

export function collectionPath(namespace: string, kind: AnyKind): string {
  return `${namespacePath(namespace, `/apis/${apiVersion}`)}/${pluralOf(kind)}`;
}
