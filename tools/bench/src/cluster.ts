import { apiVersion, conditionOf, type Host, type HostProvider, type Secret } from "@hostwright/core";
import {
  connectUntrusted,
  type KubeApi,
  type KubeObject,
  type KubeRequest,
  watchCollection,
} from "@hostwright/kube-watch";
import { type Kube, startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { anyPorts, hostwright, type Measured } from "./command.ts";
import type { Account } from "./fleet.ts";
import { inParallel, seconds } from "./row.ts";

export interface Cluster {
  readonly kube: Kube;
  readonly api: KubeApi;
  stop(): Promise<void>;
}

export async function startCluster(audit = false): Promise<Cluster> {
  const kube = await startKube({ controllers: [], audit });
  const crds = hostwright(["crds"]);
  await crds.seconds();
  await kube.kubectl(["apply", "--server-side", "-f", "-"], crds.output);
  await kube.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const api = await connectUntrusted(kube.kubeconfigText);
  return { kube, api, stop: () => Promise.resolve(api.close()).then(() => kube.stop()) };
}

async function send(api: KubeApi, request: KubeRequest): Promise<void> {
  const result = await api.request(request);
  if (result.kind !== "ok") throw new Error(`${request.path}: ${JSON.stringify(result)}`);
}

/** A namespace with a running manager whose provider is Ready, and a watch on its Hosts. */
export class Namespace {
  readonly user: string;
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #phases = new Map<string, string | undefined>();
  #changed = (): void => {};
  #stopWatch = (): void => {};

  constructor(cluster: Cluster, name: string) {
    this.#cluster = cluster;
    this.#name = name;
    this.user = `system:serviceaccount:${name}:manager`;
  }

  get #path(): string {
    return `/apis/${apiVersion}/namespaces/${this.#name}`;
  }

  /** Makes the namespace with the accounts' secrets, and gives the manager's kubeconfig. */
  async prepare(accounts: readonly Pick<Account, "provider" | "secret">[]): Promise<string> {
    const { kube, api } = this.#cluster;
    const name = this.#name;
    const login = await kube.serviceAccount(name, "manager");
    await kube.kubectl([
      "create",
      "clusterrolebinding",
      name,
      "--clusterrole=cluster-admin",
      `--serviceaccount=${name}:manager`,
    ]);
    for (const { provider, secret } of accounts) {
      const body = { metadata: provider.metadata, stringData: secret };
      await send(api, { method: "POST", path: `/api/v1/namespaces/${name}/secrets`, body });
    }
    return login.kubeconfig;
  }

  async startManager(provider: HostProvider, secret: Secret): Promise<Measured> {
    const { api } = this.#cluster;
    const kubeconfig = await this.prepare([{ provider, secret }]);
    await send(api, { method: "POST", path: `${this.#path}/hostproviders`, body: provider });
    const manager = hostwright(["run", "--kubernetes", "-n", this.#name, ...anyPorts], kubeconfig);
    await eventually("the provider", () => manager.output.includes('"Listed"'));
    const watch = watchCollection<Host & KubeObject>(api, {
      path: `${this.#path}/hosts`,
      onPut: ({ metadata, status }) => {
        if (conditionOf(status, "Ready")?.status === "True") this.#phases.set(metadata.name, status?.phase);
        this.#changed();
      },
      onRemove: () => {},
    });
    this.#stopWatch = (): void => watch.stop();
    return manager;
  }

  /** From the first object applied until the watch has seen all of them Ready. */
  provision(hosts: readonly Host[]): Promise<number> {
    return this.#time(hosts, "Provisioned", (body) => ({ method: "POST", path: `${this.#path}/hosts`, body }));
  }

  destroy(hosts: readonly Host[]): Promise<number> {
    const body = { spec: { state: "Absent" } };
    return this.#time(hosts, "Absent", ({ metadata }) => ({
      method: "PATCH",
      path: `${this.#path}/hosts/${metadata.name}`,
      body,
    }));
  }

  close(): void {
    this.#stopWatch();
  }

  #time(hosts: readonly Host[], phase: string, request: (host: Host) => KubeRequest): Promise<number> {
    const reached = new Promise<void>((resolve) => {
      this.#changed = (): void => {
        if (this.#phases.size === hosts.length && [...this.#phases.values()].every((each) => each === phase)) resolve();
      };
    });
    return seconds(() =>
      Promise.all([inParallel(hosts, 8, (host) => send(this.#cluster.api, request(host))), reached]),
    );
  }
}
