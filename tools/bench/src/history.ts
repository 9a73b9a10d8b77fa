import { digest, type HistoryItem, minute, type Store } from "@hostwright/core";
import { openKubernetesStore } from "@hostwright/kubernetes";
import { Sandbox } from "@hostwright/lab/process";
import { openSqliteStore } from "@hostwright/store-sqlite";
import { startCluster } from "./cluster.ts";
import { hostwright } from "./command.ts";
import { count, median, type Row, round } from "./row.ts";

const entries = 100_000;

/** One entry a minute, of which every fifth is a destruction. */
async function fill(store: Store): Promise<void> {
  const items = count(entries).map((n): HistoryItem => {
    const destroys = n % 5 === 0 || undefined;
    return {
      at: new Date(Date.now() - (entries - n) * minute).toISOString(),
      kind: "Host",
      name: `workers-${digest("name", n).slice(0, 5)}`,
      action: destroys ? "delete" : "create",
      serverId: `${50_000_000 + n}`,
      reason: destroys ? "its pool is being updated" : "it did not exist",
      revision: digest("revision", Math.floor(n / 20)).padEnd(40, "0"),
      actor: "An Author <author@example.com>",
      via: "commit",
      destroys,
      id: digest("id", n).slice(0, 12),
    };
  });
  const written = await store.appendHistory(items, 0);
  await store.close();
  if (written.kind !== "saved") throw new Error(JSON.stringify(written));
}

async function timed(where: string, flags: readonly string[], kubeconfig?: string): Promise<Row> {
  const typical = async (...args: string[]): Promise<number> => {
    const times: number[] = [];
    for (const _run of count(3)) times.push(await hostwright(["history", ...args, ...flags], kubeconfig).seconds());
    return median(times);
  };
  const [value, json, destroyed] = [await typical(), await typical("-o", "json"), await typical("--destroyed")];
  const detail = `as JSON ${round(json)} s, --destroyed ${round(destroyed)} s`;
  return { measure: `history, 100,000 entries, ${where}`, value, unit: "s", limit: 1, detail };
}

export async function* historyRows(): AsyncIterable<Row> {
  const sandbox = new Sandbox("bench");
  const cluster = await startCluster();
  try {
    await fill(await openSqliteStore(sandbox.dir));
    yield await timed("embedded store", ["--state", sandbox.dir]);
    await fill(openKubernetesStore(cluster.api, { namespace: "default" }));
    yield await timed("API server", ["--kubernetes", "--namespace", "default"], cluster.kube.kubeconfig);
  } finally {
    await Promise.all([sandbox.stop(), cluster.stop()]);
  }
}
