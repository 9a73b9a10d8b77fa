import { setTimeout as sleep } from "node:timers/promises";
import { connectUntrusted } from "@hostwright/kube-watch";

export const isMember = ({ name }) => name.startsWith("control-plane");
export const isReady = ({ status }) => status.conditions?.some((it) => it.type === "Ready" && it.status === "True");

const isEvictable = ({ metadata }) => metadata.ownerReferences?.[0].kind === "ReplicaSet";

/**
 * Sees for itself when the cluster is at work: a server's arrival lasts from its create until it serves, and a drain
 * while a cordoned Node has pods. Any other time is the manager's.
 */
export async function watchSteps({ cloud, say }, kubeconfig) {
  const api = await connectUntrusted(kubeconfig);
  const list = async (path) => (await api.request({ path, timeoutMs: 2000 })).body?.items;
  const drains = new Map();
  let watching = true;

  async function look(server, node) {
    const cordoned = node.spec.unschedulable && !server.broken;
    if (server.servingAt && !cordoned) return;
    const pods = await list(`/api/v1/pods?fieldSelector=spec.nodeName=${server.name}`);
    if (!pods) return;
    if (cordoned && pods.some(isEvictable))
      drains.set(server, { name: `drain ${server.name}`, from: Date.now(), ...drains.get(server), to: Date.now() });
    const parts = pods.filter((pod) => pod.metadata.labels.tier === "control-plane" && isReady(pod));
    const serves = isReady(node) && (!isMember(server) || (parts.length === 4 && server.isServed));
    if (server.servingAt || !server.installedAt || !serves) return;
    server.servingAt = Date.now();
    say(`${server.name} serves`);
  }

  async function watch() {
    for (; watching; await sleep(250)) {
      for (const node of (await list("/api/v1/nodes")) ?? []) {
        const server = cloud.running().find(({ name }) => name === node.metadata.name);
        if (server) await look(server, node);
      }
    }
  }

  const watched = watch();
  return {
    /** Those that began after this time. A delete is a step that takes none. */
    since(time) {
      const ofServers = cloud.all().flatMap(({ name, createdAt, servingAt, deletedAt }) => [
        { name: `make ${name}`, from: createdAt, to: servingAt ?? createdAt },
        { name: `delete ${name}`, from: deletedAt, to: deletedAt },
      ]);
      return [...ofServers, ...drains.values()].filter(({ from }) => from >= time);
    },
    async close() {
      watching = false;
      await watched;
      api.close();
    },
  };
}
