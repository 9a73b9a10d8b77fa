import { connectUntrusted } from "@hostwright/kube-watch";
import { startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { nodeRbacRules, openCluster } from "../src/index.ts";

/** A control plane, and a cluster opened by an account that has `nodeRbacRules` and nothing more. */
export async function startNodeLab() {
  const kube = await startKube({ controllers: ["disruption"] });
  const admin = await connectUntrusted(kube.kubeconfigText);
  async function call(method, path, body?) {
    const result = await admin.request({ method, path, body });
    if (result.kind !== "ok") throw new Error(result.message);
    return result.body;
  }

  const metadata = { name: "nodes" };
  const subjects = [{ kind: "ServiceAccount", namespace: "hostwright", name: "manager" }];
  const roles = Object.entries(nodeRbacRules.namespaces).map(([name, rules]) => [`namespaces/${name}/`, "Role", rules]);
  for (const [scope, kind, rules] of [["", "ClusterRole", nodeRbacRules.cluster], ...roles]) {
    const path = `/apis/rbac.authorization.k8s.io/v1/${scope}${kind.toLowerCase()}`;
    await call("POST", `${path}s`, { metadata, rules });
    await call("POST", `${path}bindings`, { metadata, subjects, roleRef: { kind, ...metadata } });
  }
  const login = await kube.serviceAccount("hostwright", "manager");
  const api = await connectUntrusted(login.kubeconfigText);
  const cluster = openCluster(api, { endpoint: new URL(kube.server).host });

  const seen = (name, wanted = (node) => node) =>
    eventually(`Node ${name}`, () => {
      const { node } = cluster.observe(name, undefined);
      return node && wanted(node) && node;
    });

  async function addNode(name, { metadata, ...rest } = {}) {
    const created = await call("POST", "/api/v1/nodes", { metadata: { name, ...metadata }, ...rest });
    return seen(name, ({ uid }) => uid === created.metadata.uid);
  }

  async function addPod(nodeName, name, { metadata, spec, phase = "Running", owner = name } = {}) {
    const pods = "/api/v1/namespaces/default/pods";
    const containers = [{ name: "main", image: "none" }];
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: owner, uid: owner, controller: true }];
    await call("POST", pods, {
      metadata: { name, ownerReferences, ...metadata },
      spec: { nodeName, containers, ...spec },
    });
    const status = { phase, conditions: [{ type: "Ready", status: "True" }] };
    await call("PATCH", `${pods}/${name}/status`, { status });
  }

  async function stop() {
    await cluster.close();
    api.close();
    admin.close();
    await kube.stop();
  }
  return { kube, login, api, cluster, call, seen, addNode, addPod, stop };
}
