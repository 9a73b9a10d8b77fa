import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Kube, startKube } from "../kube.ts";
import { gateway } from "./rack.ts";

function kubeadmConfiguration(kube: Kube, kubernetesVersion: string): object[] {
  const apiVersion = "kubeadm.k8s.io/v1beta4";
  return [
    {
      apiVersion,
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: gateway, bindPort: kube.port },
      nodeRegistration: { name: "control", criSocket: `unix://${kube.dir}/none.sock` },
    },
    // Without a version, kubeadm asks the internet for one.
    { apiVersion, kind: "ClusterConfiguration", kubernetesVersion },
    {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      serverTLSBootstrap: true,
      resolvConf: "",
    },
  ];
}

/** A control plane that the rack's machines can join with kubeadm. It runs no pod. */
export async function startControlPlane(): Promise<Kube> {
  const kube = await startKube({ address: gateway, controllers: ["bootstrapsigner", "csrapproving", "csrsigning"] });
  const { gitVersion } = JSON.parse(await kube.kubectl(["get", "--raw", "/version"]));
  const file = join(kube.dir, "kubeadm.yaml");
  const documents = kubeadmConfiguration(kube, gitVersion.replace(/[-+].*/, "")).map((part) => JSON.stringify(part));
  writeFileSync(file, documents.join("\n---\n"));
  for (const phase of [["upload-config", "all"], ["bootstrap-token"]]) {
    const args = ["init", "phase", ...phase, "--config", file, "--kubeconfig", kube.kubeconfig];
    await promisify(execFile)(join(kube.bin, "kubeadm"), args);
  }
  return kube;
}
