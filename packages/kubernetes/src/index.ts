export { type Crd, crds } from "./crds/crds.ts";
export { installCrds } from "./crds/install.ts";
export { type LeaseOptions, openKubernetesLeases } from "./leases/leases.ts";
export { type ClusterOptions, openCluster } from "./nodes/cluster.ts";
export { nodeRbacRules } from "./nodes/rbac.ts";
export type { OpenOptions } from "./options.ts";
export { rbacRules } from "./rbac.ts";
export { openKubernetesSecrets } from "./secrets.ts";
export { openKubernetesStore } from "./store/store.ts";
