import { group, kinds } from "@hostwright/core";
import { crdNameOf, historyKind, pluralOf, sourceConfigMap } from "./paths.ts";

interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly verbs: readonly string[];
}

const plurals = kinds.map(pluralOf);

/** All that the store, the leases and the secrets need: rules for a Role and for a ClusterRole. */
export const rbacRules: { readonly namespaced: readonly Rule[]; readonly cluster: readonly Rule[] } = {
  namespaced: [
    { apiGroups: [group], resources: plurals, verbs: ["list", "watch", "create", "patch", "delete"] },
    { apiGroups: [group], resources: plurals.map((plural) => `${plural}/status`), verbs: ["patch"] },
    {
      apiGroups: [group],
      resources: [pluralOf(historyKind)],
      verbs: ["get", "list", "create", "patch", "deletecollection"],
    },
    { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    { apiGroups: [""], resources: ["secrets", "configmaps"], verbs: ["list", "watch"] },
    { apiGroups: [""], resources: ["configmaps"], resourceNames: [sourceConfigMap], verbs: ["get", "create", "patch"] },
    {
      apiGroups: ["coordination.k8s.io"],
      resources: ["leases"],
      verbs: ["get", "list", "watch", "create", "update", "delete"],
    },
    // A Role reaches only the Namespace that it is in.
    { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
  ],
  cluster: [
    {
      apiGroups: ["apiextensions.k8s.io"],
      resources: ["customresourcedefinitions"],
      resourceNames: kinds.map(crdNameOf),
      verbs: ["get"],
    },
  ],
};
