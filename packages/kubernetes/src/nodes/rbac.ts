import type { rbacRules } from "../rbac.ts";
import { clusterInfo } from "./discovery.ts";
import { tokenNamespace } from "./tokens.ts";

type Rules = (typeof rbacRules)["cluster"];

const certificates = ["certificates.k8s.io"];

/**
 * All that Hostwright needs in a cluster that hosts join: rules for a ClusterRole, and for a Role in each namespace.
 * The Roles serve bootstrap tokens only, and can be left out where no host asks for one.
 */
export const nodeRbacRules: { readonly cluster: Rules; readonly namespaces: Readonly<Record<string, Rules>> } = {
  cluster: [
    { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch", "patch", "delete"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
    { apiGroups: [""], resources: ["pods/eviction"], verbs: ["create"] },
    { apiGroups: [""], resources: ["persistentvolumeclaims", "persistentvolumes"], verbs: ["get"] },
    { apiGroups: ["storage.k8s.io"], resources: ["volumeattachments"], verbs: ["list"] },
    { apiGroups: certificates, resources: ["certificatesigningrequests"], verbs: ["list", "watch"] },
    { apiGroups: certificates, resources: ["certificatesigningrequests/approval"], verbs: ["update"] },
    {
      apiGroups: certificates,
      resources: ["signers"],
      resourceNames: ["kubernetes.io/kubelet-serving", "kubernetes.io/kube-apiserver-client-kubelet"],
      verbs: ["approve"],
    },
  ],
  namespaces: {
    // RBAC cannot match names by prefix, so this reaches every Secret there whose name is known.
    [tokenNamespace]: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get", "create", "patch", "delete"] }],
    [clusterInfo.namespace]: [
      { apiGroups: [""], resources: ["configmaps"], resourceNames: [clusterInfo.name], verbs: ["get"] },
    ],
  },
};
