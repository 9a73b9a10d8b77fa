import type { DrainProgress } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type KubeApi, listCollection } from "@hostwright/kube-watch";
import { failed } from "./failure.ts";
import { type Node, readiness } from "./node.ts";
import { evict, type Fate, fateOf, type Pod, podName } from "./pods.ts";
import { attachedVolumes } from "./volumes.ts";

const mostNamed = 5;

function listing(items: readonly string[], separator: string): string {
  const more = items.length > mostNamed ? [`and ${items.length - mostNamed} more`] : [];
  return [...items.slice(0, mostNamed), ...more].join(separator);
}

/** Says of each pod why it is still there: first those that are held, since they are what a person can act on. */
async function evictAll(api: KubeApi, pods: readonly Pod[], terminating: readonly Pod[]): Promise<Result<string[]>> {
  const held: string[] = [];
  const leaving = terminating.map(podName);
  const rounds = await Promise.all(pods.map(async (pod) => ({ name: podName(pod), hold: await evict(api, pod) })));
  for (const { name, hold } of rounds) {
    if (!hold.ok) return hold;
    if (hold.value) held.push(`pod ${name} ${hold.value}`);
    else leaving.push(name);
  }
  return ok([...held.sort(), ...leaving.sort().map((name) => `pod ${name} is terminating`)]);
}

/** One round on a Node that is cordoned. The message changes only when what is left does. */
export async function drainRound(api: KubeApi, node: Node, now: number): Promise<Result<DrainProgress>> {
  const { name } = node.metadata;
  const query = { fieldSelector: `spec.nodeName=${name}` };
  const pods = await listCollection<Pod>(api, { path: "/api/v1/pods", query });
  if (pods.kind !== "ok") return failed(`list the pods of Node ${name}`, pods);
  const unreachable = readiness(node)?.status === "Unknown";
  const whose = (fate: Fate): Pod[] => pods.body.filter((pod) => fateOf(pod, unreachable, now) === fate);

  const left = await evictAll(api, whose("evict"), whose("terminating"));
  if (!left.ok) return left;
  if (left.value.length > 0) return ok({ kind: "pods", message: `Draining ${name}: ${listing(left.value, "; ")}.` });

  const volumes = await attachedVolumes(api, node, whose("stays"));
  if (!volumes.ok) return volumes;
  if (volumes.value.length === 0) return ok({ kind: "drained" });
  return ok({
    kind: "volumes",
    message: `Waiting for volumes to detach from ${name}: ${listing(volumes.value, ", ")}.`,
  });
}
