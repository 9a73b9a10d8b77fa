import type { Cluster, HostCluster, Secret } from "@hostwright/core";
import { fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import type { App } from "../cli/app.ts";
import type { StateFlags } from "../cli/flags.ts";
import { connectOwnCluster } from "./state.ts";

async function connectTo(app: App, flags: StateFlags, secret: Secret | undefined): Promise<KubeApi> {
  if (!secret) {
    // With the embedded store, whatever kubeconfig happens to be current is not the manager's own cluster.
    const named = flags.kubernetes || flags.context !== undefined || app.terminal.env.KUBERNETES_SERVICE_HOST;
    if (!named)
      throw new Error("it has no secretRef, and the manager runs in no cluster; add a secretRef, or pass --context");
    return connectOwnCluster(app, flags);
  }
  if (secret.kubeconfig === undefined) throw new Error('its secret has no key "kubeconfig"');
  const { connectUntrusted } = await import("@hostwright/kube-watch");
  return connectUntrusted(secret.kubeconfig);
}

/** More to run on a cluster's connection. It returns how to stop. */
export type Companion = (
  hostCluster: HostCluster,
  api: KubeApi,
  cluster: Cluster,
) => Promise<() => void | Promise<void>>;

export function clusterOpener(app: App, flags: StateFlags, companion?: Companion) {
  return async (hostCluster: HostCluster, secret: Secret | undefined): Promise<Result<Cluster>> => {
    try {
      const api = await connectTo(app, flags, secret);
      const { openCluster } = await import("@hostwright/kubernetes");
      const cluster = openCluster(api);
      const stopCompanion = await companion?.(hostCluster, api, cluster);
      const closeCluster = cluster.close.bind(cluster);
      cluster.close = async (): Promise<void> => {
        await stopCompanion?.();
        await closeCluster();
        api.close();
      };
      return ok(cluster);
    } catch (error) {
      return fail(fault("Credentials", "connect", messageOf(error)));
    }
  };
}
