import { setTimeout as sleep } from "node:timers/promises";
import { connectUntrusted } from "@hostwright/kube-watch";

export const isMember = ({ name }) => name.startsWith("control-plane");
export const isReady = ({ status }) => status.conditions?.some((it) => it.type === "Ready" && it.status === "True");

const isEvictable = ({ metadata }) => metadata.ownerReferences?.[0].kind === "ReplicaSet";

/** A new member's pods can read Ready for a moment before their probes have run, and then not for ten seconds. */
const settlingMs = 15_000;

/**
 * Sees for itself when the cluster is at work: a server's arrival lasts from its create until it serves, and a drain
 * while a cordoned Node has pods. Any other time is the manager's.
 */
export async function watchSteps({ cloud, say }, kubeconfig) {
  const api = await connectUntrusted(kubeconfig);
  const list = async (path) => (await api.request({ path, timeoutMs: 2000 })).body?.items;
  const others = new Map();
  let watching = true;

  function seenAtWork(name, { id }) {
    others.set(name + id, { name, from: Date.now(), ...others.get(name + id), to: Date.now() });
  }

  async function look(server, node) {
    const cordoned = node.spec.unschedulable && !server.broken;
    if (Date.now() > server.servingAt + settlingMs && !cordoned) return;
    const pods = await list(`/api/v1/pods?fieldSelector=spec.nodeName=${server.name}`);
    if (!pods) return;
    if (cordoned && pods.some(isEvictable)) seenAtWork(`drain ${server.name}`, server);
    const parts = pods.filter((pod) => pod.metadata.labels.tier === "control-plane" && isReady(pod));
    const serves = isReady(node) && (!isMember(server) || (parts.length === 4 && server.isServed));
    if (server.servingAt && !serves && !cordoned) seenAtWork(`settle ${server.name}`, server);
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
      return [...ofServers, ...others.values()].filter(({ from }) => from >= time);
    },
    async close() {
      watching = false;
      await watched;
      api.close();
    },
  };
}
