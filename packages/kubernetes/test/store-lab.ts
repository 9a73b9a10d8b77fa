import { apiVersion, type Clock, closed, text } from "@hostwright/core";
import { connectUntrusted, type KubeApi } from "@hostwright/kube-watch";
import { type KubeOptions, startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { onTestFinished } from "vitest";
import { startProxy } from "../../kube-watch/test/tcp-proxy.ts";
import { crds } from "../src/crds/crds.ts";
import { rbacRules } from "../src/rbac.ts";

export const providersWith = (schema: object) => new Map([["toy", { type: "toy", kind: "cloud", schema }]]);
const providers = providersWith(closed({ image: text("The image.") }));

/** The store's tests write Hosts without a provider's block, which the shipped CRDs refuse. */
export async function installLenientCrds({ kube }: Lab): Promise<void> {
  const keep = (_key: string, value) =>
    Array.isArray(value) ? value.filter((one) => !one.message?.includes("provider's block")) : value;
  await kube.kubectl(
    ["create", "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items: crds(providers) }, keep),
  );
  await kube.kubectl(["wait", "crds", "--all", "--for=condition=Established"]);
}

export const realClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

export function host(name: string, spec = {}, metadata = {}) {
  return { apiVersion, kind: "Host", metadata: { name, ...metadata }, spec: { provider: "cloud", ...spec } };
}

export function pool(name: string, spec = {}) {
  return {
    apiVersion,
    kind: "HostPool",
    metadata: { name },
    spec: { template: { spec: { provider: "cloud" } }, ...spec },
  };
}

/** A control plane, and a manager's account that has `rbacRules` and nothing more. */
export async function startLab(options: KubeOptions = {}) {
  const kube = await startKube({ controllers: [], ...options });
  const admin = await connectUntrusted(kube.kubeconfigText);
  const { token } = await kube.serviceAccount("system", "manager");

  async function create(path: string, body: object) {
    const result = await admin.request({ method: "POST", path, body });
    if (result.kind !== "ok") throw new Error(result.message);
  }

  async function grant(scope: string, kind: string, rules: readonly object[]) {
    const path = `/apis/rbac.authorization.k8s.io/v1${scope}/${kind.toLowerCase()}`;
    const metadata = { name: "manager" };
    const subjects = [{ kind: "ServiceAccount", namespace: "system", name: "manager" }];
    await create(`${path}s`, { metadata, rules });
    await create(`${path}bindings`, { metadata, subjects, roleRef: { kind, name: "manager" } });
  }
  await grant("", "ClusterRole", rbacRules.cluster);

  async function connect(namespace: string, { server = kube.server, ...rest } = {}): Promise<KubeApi> {
    const api = await connectUntrusted(kube.login(token, { namespace, server }).kubeconfigText, rest);
    onTestFinished(() => api.close());
    return api;
  }

  let namespaces = 0;
  return {
    kube,
    admin,
    create,
    connect,
    /** The manager's connection to a new namespace. */
    async newNamespace(): Promise<KubeApi> {
      const name = `test-${namespaces++}`;
      await create("/api/v1/namespaces", { metadata: { name } });
      await grant(`/namespaces/${name}`, "Role", rbacRules.namespaced);
      const api = await connect(name);
      await eventually(
        "its rights",
        async () => (await api.request({ path: `/api/v1/namespaces/${name}` })).kind === "ok",
      );
      return api;
    },
    async proxied(namespace: string) {
      const proxy = await startProxy(kube.port);
      onTestFinished(() => proxy.close());
      return { proxy, api: await connect(namespace, { server: proxy.url }) };
    },
    async stop() {
      admin.close();
      await kube.stop();
    },
  };
}

export type Lab = Awaited<ReturnType<typeof startLab>>;
