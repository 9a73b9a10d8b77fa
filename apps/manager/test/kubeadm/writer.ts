import { setTimeout as sleep } from "node:timers/promises";
import { connectUntrusted, listCollection } from "@hostwright/kube-watch";

const path = "/api/v1/namespaces/default/configmaps";

/** Writes through the endpoint five times a second, and remembers what the cluster acknowledged. */
export async function startWriter(kubeconfig) {
  const api = await connectUntrusted(kubeconfig);
  const acknowledged = [];
  let writing = true;

  async function write() {
    for (let number = 0; writing; number++) {
      const name = `write-${number}`;
      const result = await api.request({ method: "POST", path, body: { metadata: { name } }, timeoutMs: 3000 });
      if (result.kind === "ok") acknowledged.push({ name, at: Date.now() });
      await sleep(200);
    }
  }

  const written = write();
  async function stop() {
    writing = false;
    await written;
  }
  return {
    countBetween: (from, to) => acknowledged.filter(({ at }) => from < at && at < to).length,
    async close() {
      await stop();
      api.close();
    },
    async finish() {
      await stop();
      const listed = await listCollection(api, { path });
      if (listed.kind !== "ok") throw new Error(listed.message);
      const stored = new Set(listed.body.map(({ metadata }) => metadata.name));
      return {
        count: acknowledged.length,
        lost: acknowledged.filter(({ name }) => !stored.has(name)),
        longestPauseMs: Math.max(...acknowledged.slice(1).map(({ at }, index) => at - acknowledged[index].at)),
      };
    },
  };
}
