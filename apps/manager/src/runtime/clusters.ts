import type { ControlPlaneApi, HostCluster, Secret } from "@hostwright/core";
import type { Ports } from "@hostwright/engine";
import { fail, fault, messageOf, ok } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import type { App } from "../cli/app.ts";
import type { StateFlags } from "../cli/flags.ts";
import type { Certificates } from "./certificates.ts";
import { connectOwnCluster } from "./state.ts";

interface Connection {
  readonly api: KubeApi;
  readonly controlPlane?: ControlPlaneApi;
  close?(): void;
}

async function connectTo(app: App, flags: StateFlags, secret: Secret | undefined): Promise<KubeApi> {
  if (!secret) {
    // With the embedded store, whatever kubeconfig happens to be current is not the manager's own cluster.
    const named = flags.kubernetes || flags.context !== undefined || app.terminal.env.KUBERNETES_SERVICE_HOST;
    if (!named)
      throw new Error("it has no secretRef, and the manager runs in no cluster; add a secretRef, or use --kubernetes");
    return connectOwnCluster(app, flags);
  }
  if (secret.kubeconfig === undefined) throw new Error('its secret has no key "kubeconfig"');
  const { connectUntrusted } = await import("@hostwright/kube-watch");
  return connectUntrusted(secret.kubeconfig);
}

async function connectWithKeys({ spec }: HostCluster, keys: Secret | undefined): Promise<Connection> {
  const address = spec.endpoint?.address;
  if (address === undefined) throw new Error("its endpoint has no address yet");
  const { openControlPlane } = await import("@hostwright/kubeadm");
  const opened = openControlPlane(address, keys ?? {});
  if (opened.ok) return opened.value;
  throw new Error(`in the secret ${spec.kubeadm?.keysSecretRef.name}, ${opened.fault.message}`);
}

/** The state may be kept in this very cluster, over connections that end at the member which is about to go. */
function sparingStore(controlPlane: ControlPlaneApi, storeApi: KubeApi | undefined): ControlPlaneApi {
  return {
    ...controlPlane,
    removeMember: (node, id, fence) => controlPlane.removeMember(node, id, fence).finally(() => storeApi?.reconnect()),
  };
}

/** What a manager has, and a dry run such as `plan` does not. */
interface Writing {
  readonly certificates?: Certificates;
  readonly storeApi?: KubeApi;
}

export function clusterOpener(
  app: App,
  flags: StateFlags,
  { certificates, storeApi }: Writing = {},
): Ports["openCluster"] {
  return async (hostCluster, secret) => {
    try {
      const { openCluster } = await import("@hostwright/kubernetes");
      const connection: Connection = hostCluster.spec.kubeadm
        ? await connectWithKeys(hostCluster, secret)
        : { api: await connectTo(app, flags, secret) };
      const { api, controlPlane } = connection;
      const cluster = openCluster(api, {
        endpoint: hostCluster.spec.endpoint?.address,
        serviceHost: app.terminal.env.KUBERNETES_SERVICE_HOST,
      });
      const stopApprover = await certificates?.serveCluster(hostCluster, api, cluster);
      const close = async (): Promise<void> => {
        await stopApprover?.();
        await cluster.close();
        connection.close?.();
        api.close();
      };
      return ok({ ...cluster, controlPlane: controlPlane && sparingStore(controlPlane, storeApi), close });
    } catch (error) {
      return fail(fault("Credentials", "connect", messageOf(error)));
    }
  };
}
