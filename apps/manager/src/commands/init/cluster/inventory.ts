import { hetznerCloudSite, openStackSite } from "./clouds.ts";
import { podNetworkFile, podSubnet } from "./pod-network.ts";
import { rackSite } from "./rack.ts";
import { header, indented, type Site } from "./site.ts";
import { userDataFile, userDataKey } from "./user-data.ts";

export const keysName = "main-keys";

/** By the provider's type. Each takes the HostProvider's name. */
export const sites: ReadonlyMap<string, (provider: string) => Site> = new Map([
  ["hetznerCloud", hetznerCloudSite],
  ["openstack", openStackSite],
  ["ironic", rackSite],
]);

function clusterFile({ endpoint }: Site): string {
  return `${header("HostCluster", "main")}
spec:
  endpoint: ${endpoint}
  kubeadm:
    version: v1.34.3 # raise it, by one minor version at most, to upgrade the whole cluster
    keysSecretRef: { name: ${keysName} }
    manifests: [{ configMapRef: { name: pod-network } }]
    clusterConfiguration:
      networking: { podSubnet: ${podSubnet} }
`;
}

function poolFile(site: Site, provider: string, role: "control-plane" | "workers"): string {
  const { spec, template } = site.pool(role);
  const [replicas, node] = role === "workers" ? [2, ""] : [3, ", role: ControlPlane"];
  return `${header("HostPool", role)}
spec:
  replicas: ${replicas}
  repair: { after: 10m }
  ${spec}
  template:
    spec:
      provider: ${provider}
      node: { cluster: main, join: kubeadm${node} }
      userData: { configMapRef: { name: node, key: ${userDataKey(site, role)} } }
${indented(template, 6)}
`;
}

/** All of a cluster's inventory but the HostProvider, by file name. */
export function clusterInventory(site: Site, provider: string): Record<string, string> {
  return {
    "cluster.yaml": clusterFile(site),
    "control-plane.yaml": poolFile(site, provider, "control-plane"),
    "workers.yaml": poolFile(site, provider, "workers"),
    ...site.files,
    "user-data.yaml": userDataFile(site),
    "pod-network.yaml": podNetworkFile,
  };
}
