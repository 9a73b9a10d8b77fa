import type { Finding, References } from "../checks.ts";
import type { HostCluster, HostPool } from "../resources.ts";
import type { HostSpec } from "../schema/host.ts";
import { apiPortOf, balancerOf } from "./endpoint.ts";
import { roleOf } from "./view.ts";

function at(path: string, message: string): Finding {
  return { path: path.split("."), message };
}

/** What Hostwright sets itself, or relies on. */
const fixedSettings = {
  clusterConfiguration: {
    apiVersion: "Hostwright sets this",
    kind: "Hostwright sets this",
    kubernetesVersion: "give the version in kubeadm.version",
    controlPlaneEndpoint: "give the address in spec.endpoint",
    certificatesDir: "the keys are put in /etc/kubernetes/pki",
  },
  kubeletConfiguration: { apiVersion: "Hostwright sets this", kind: "Hostwright sets this" },
};

function* checkKubeadm({ spec }: HostCluster): Iterable<Finding> {
  const { kubeadm, secretRef, endpoint } = spec;
  if (!kubeadm) return;
  if (secretRef) yield at("spec.secretRef", "with kubeadm, the manager signs its own certificates; remove this");
  if (!endpoint) yield at("spec.kubeadm", "a cluster that Hostwright builds needs spec.endpoint");
  for (const block of ["clusterConfiguration", "kubeletConfiguration"] as const) {
    for (const [field, message] of Object.entries(fixedSettings[block]))
      if (kubeadm[block]?.[field] !== undefined) yield at(`spec.kubeadm.${block}.${field}`, message);
  }
  if ((kubeadm.clusterConfiguration?.etcd as { external?: unknown } | undefined)?.external !== undefined)
    yield at("spec.kubeadm.clusterConfiguration.etcd.external", "etcd runs on the members");
  for (const [index, source] of (kubeadm.manifests ?? []).entries()) {
    if (Object.keys(source).length !== 1)
      yield {
        path: ["spec", "kubeadm", "manifests", index],
        message: "give one of inline, configMapRef and secretRef",
      };
  }
}

export function* checkCluster(cluster: HostCluster, { objects }: References): Iterable<Finding> {
  const { endpoint } = cluster.spec;
  yield* checkKubeadm(cluster);
  if (!endpoint) return;
  const { address, loadBalancer: name } = endpoint;
  if ((address === undefined) === (name === undefined))
    yield at("spec.endpoint", "give one of address and loadBalancer");
  if (name === undefined) return;
  const balancer = balancerOf(cluster, objects);
  const path = "spec.endpoint.loadBalancer";
  if (!balancer)
    yield { ...at(path, `there is no HostLoadBalancer named "${name}"`), missing: { kind: "HostLoadBalancer", name } };
  else if (apiPortOf(balancer) === undefined)
    yield at(path, `no port of "${name}" leads to the API servers' port 6443`);
}

export function* checkRole(spec: HostSpec, { clusters }: References): Iterable<Finding> {
  const { node } = spec;
  if (!node || roleOf(spec) !== "ControlPlane") return;
  if (node.join !== "kubeadm") yield at("node.role", "a member of the control plane needs `join: kubeadm`");
  const cluster = clusters.get(node.cluster);
  if (cluster && !cluster.spec.kubeadm)
    yield at("node.role", `HostCluster "${node.cluster}" has no \`kubeadm\`, so Hostwright cannot add members to it`);
}

export function* checkMemberPool({ spec }: HostPool): Iterable<Finding> {
  if (roleOf(spec.template.spec) !== "ControlPlane") return;
  if ((spec.replicas ?? 0) % 2 === 0) {
    const message = "a control plane needs an odd number of replicas, such as 3: an even one survives no more failures";
    yield at(spec.replicas === undefined ? "spec" : "spec.replicas", message);
  }
  for (const field of ["maxSurge", "maxUnavailable"] as const)
    if ((spec[field] ?? 0) > 1)
      yield at(`spec.${field}`, "members of a control plane change one at a time; use 0 or 1");
}
