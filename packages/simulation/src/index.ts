export { apiOf, podsAfterMs } from "./kubeadm/api.ts";
export { installingUserData } from "./kubeadm/boot-script.ts";
export { KubeadmCluster } from "./kubeadm/cluster.ts";
export { joiningUserData, Kubelets } from "./kubelets.ts";
export type { Boundary, ManagerProcess, Mishap } from "./process.ts";
export { type Vendor, type VendorType, vendors, vendorTypes } from "./vendors.ts";
export { type Account, World, type WorldOptions } from "./world.ts";
