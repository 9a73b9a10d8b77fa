import { apiVersion, group, type Kind } from "@hostwright/core";

export const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const sourceConfigMap = "hostwright-source";

export function pluralOf(kind: Kind): string {
  return `${kind.toLowerCase()}s`;
}

export function crdNameOf(kind: Kind): string {
  return `${pluralOf(kind)}.${group}`;
}

export function namespacePath(namespace: string, api = "/api/v1"): string {
  return `${api}/namespaces/${encodeURIComponent(namespace)}`;
}

export function collectionPath(namespace: string, kind: Kind): string {
  return `${namespacePath(namespace, `/apis/${apiVersion}`)}/${pluralOf(kind)}`;
}
