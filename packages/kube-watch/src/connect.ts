import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { delimiter, dirname, join, resolve } from "node:path";
import { proxyFor } from "@hostwright/proxy";
import { KubeApi, type KubeApiOptions } from "./api.ts";
import {
  type Fields,
  fileFields,
  type Kubeconfig,
  mergeKubeconfigs,
  parseKubeconfig,
  selectTarget,
  type Target,
} from "./kubeconfig.ts";
import type { KubeConfig as Library } from "./libraries.ts";

export interface ConnectOptions extends KubeApiOptions {
  /** Default: the kubeconfig's current context. */
  readonly context?: string;
  /** Where KUBECONFIG, HOME, KUBERNETES_SERVICE_HOST and the proxy variables are read. Default `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

const longestUntrusted = 2 ** 20;

const forbidden: Readonly<Record<string, string>> = {
  exec: "runs a program",
  "auth-provider": "may run a program",
  "proxy-url": "sends requests elsewhere",
  "insecure-skip-tls-verify": "turns off TLS verification",
  ...Object.fromEntries(fileFields.map((field) => [field, "names a local file"])),
};

/** As in client-go, the environment's proxy applies unless the kubeconfig names one, and in a pod as well. */
function open(config: Library, { env, ...options }: ConnectOptions): KubeApi {
  config.clusters = config.clusters.map((it) => ({ ...it, proxyUrl: it.proxyUrl || proxyFor(it.server, env)?.href }));
  return new KubeApi(config, options);
}

async function connect({ cluster, user, namespace }: Target, options: ConnectOptions): Promise<KubeApi> {
  const { KubeConfig } = await import("./libraries.ts");
  // KubeConfig knows `tokenFile` only as an auth provider, and takes plain HTTP only with verification off.
  const tokenFile = user.tokenFile ? { "auth-provider": { config: { tokenFile: user.tokenFile } } } : {};
  const plain = String(cluster.server).startsWith("http:") ? { "insecure-skip-tls-verify": true } : {};
  const name = "selected";
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name, cluster: { ...cluster, ...plain } }],
      users: [{ name, user: { ...user, ...tokenFile } }],
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
      "current-context": name,
    }),
  );
  return open(config, options);
}

function withAbsolutePaths(fields: Fields, folder: string): Fields {
  const paths = fileFields.filter((key) => fields[key]).map((key) => [key, resolve(folder, String(fields[key]))]);
  const exec = fields.exec as { command?: string } | undefined;
  const plugin = exec?.command?.includes("/") && { exec: { ...exec, command: resolve(folder, exec.command) } };
  return { ...fields, ...Object.fromEntries(paths), ...plugin };
}

async function readKubeconfig(file: string): Promise<Kubeconfig> {
  const config = await parseKubeconfig(await readFile(file, "utf8"), file);
  const anchored = (entries: ReadonlyMap<string, Fields>): Map<string, Fields> =>
    new Map([...entries].map(([name, fields]) => [name, withAbsolutePaths(fields, dirname(file))]));
  return { ...config, clusters: anchored(config.clusters), users: anchored(config.users) };
}

/**
 * Finds the cluster as kubectl does: the files in KUBECONFIG, or else ~/.kube/config, or else the pod's service
 * account. With none of them it rejects, where kubectl would try localhost:8080.
 */
export async function connectDefault(options: ConnectOptions = {}): Promise<KubeApi> {
  const { context, env = process.env } = options;
  const home = env.HOME ?? env.USERPROFILE;
  const files = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : home ? [join(home, ".kube", "config")] : [];
  const config = mergeKubeconfigs(await Promise.all(files.filter((file) => existsSync(file)).map(readKubeconfig)));
  if (context || config.contexts.size > 0 || config.currentContext)
    return connect(selectTarget(config, `the kubeconfig (${files.join(", ")})`, context || undefined), options);
  // A KUBECONFIG that leads nowhere is a mistake, and no reason to act on the cluster that we happen to run in.
  if (env.KUBECONFIG) throw new Error(`no Kubernetes cluster is configured in KUBECONFIG (${env.KUBECONFIG})`);
  if (!env.KUBERNETES_SERVICE_HOST)
    throw new Error("no Kubernetes cluster is configured: set KUBECONFIG, write ~/.kube/config, or run in a pod");
  const { KubeConfig } = await import("./libraries.ts");
  const inCluster = new KubeConfig();
  inCluster.loadFromCluster();
  return open(inCluster, options);
}

/** For a kubeconfig that somebody else wrote, such as one from a Secret. It rejects without quoting the text. */
export async function connectUntrusted(kubeconfigText: string, options: KubeApiOptions = {}): Promise<KubeApi> {
  const label = "the kubeconfig";
  if (kubeconfigText.length > longestUntrusted) throw new Error(`${label} is longer than 1 MiB`);
  const target = selectTarget(await parseKubeconfig(kubeconfigText, label), label);
  for (const [field, reason] of Object.entries(forbidden))
    if (target.cluster[field] || target.user[field])
      throw new Error(
        `${label} may not use ${field}, which ${reason}. Embed the CA and a token or client certificate.`,
      );
  return connect(target, options);
}
