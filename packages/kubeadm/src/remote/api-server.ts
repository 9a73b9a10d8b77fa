import type { ApiServerAnswer } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type Access, askingMs } from "./access.ts";
import { send, systemPath } from "./kube.ts";

interface Pod {
  readonly metadata: { readonly name: string; readonly annotations?: Readonly<Record<string, string>> };
  readonly status?: { readonly conditions?: readonly { readonly type: string; readonly status: string }[] };
}

const addressAnnotation = "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint";

function isReady(pod: Pod | undefined): boolean {
  return pod?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

function portOf(pod: Pod | undefined): number {
  return Number(/:(\d+)$/.exec(pod?.metadata.annotations?.[addressAnnotation] ?? "")?.[1] ?? 6443);
}

export async function askApiServer(access: Access, node: string): Promise<Result<ApiServerAnswer>> {
  const operation = `ask the API server on ${node}`;
  const began = performance.now();
  const listed = await send<{ items: readonly Pod[] }>(access.api, operation, {
    path: `${systemPath}/pods`,
    query: { labelSelector: "tier=control-plane", fieldSelector: `spec.nodeName=${node}` },
    timeoutMs: askingMs,
    urgent: true,
  });
  if (!listed.ok) return listed;
  const podOf = (component: string): Pod | undefined =>
    listed.value.items.find(({ metadata }) => metadata.name === `${component}-${node}`);
  const server = {
    pod: `kube-apiserver-${node}`,
    port: portOf(podOf("kube-apiserver")),
    servername: "kubernetes",
    login: access.administrator,
    timeoutMs: Math.floor((askingMs - (performance.now() - began)) / 100) * 100,
  };
  return access.tunnels.visit(operation, server, async ({ call, certificate }) => {
    const version = await call("/version");
    if (version.status !== 200 || !certificate) throw new Error(`/version gave HTTP ${version.status}`);
    // Its pod goes on reading Ready when it has lost its etcd, since the kubelet reports through it.
    const serves = (await call("/readyz")).status === 200;
    const others = ["kube-controller-manager", "kube-scheduler"].filter((component) => !isReady(podOf(component)));
    return ok({
      version: String(JSON.parse(version.body).gitVersion),
      validFrom: Date.parse(certificate.validFrom),
      validUntil: Date.parse(certificate.validTo),
      unready: [...(serves ? [] : ["kube-apiserver"]), ...others],
    });
  });
}
