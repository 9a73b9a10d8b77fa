import type { DrainProgress, Fence } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type KubeApi, listCollection } from "@hostwright/kube-watch";
import type { Arrivals } from "./arrivals.ts";
import { failed } from "./failure.ts";
import { type Node, readiness } from "./node.ts";
import { controllerOf, evict, type Fate, fateOf, isNodeCritical, type Pod, podName } from "./pods.ts";
import { attachedVolumes } from "./volumes.ts";

const mostNamed = 5;

function listing(items: readonly string[], separator: string): string {
  const more = items.length > mostNamed ? [`and ${items.length - mostNamed} more`] : [];
  return [...items.slice(0, mostNamed), ...more].join(separator);
}

export interface Round {
  readonly now: number;
  /** Whether a pod that no controller would make again may be evicted. */
  readonly force: boolean;
  readonly arrivals: Arrivals;
  readonly fence?: Fence;
}

/** What keeps a pod on the Node. One that is `passed over` goes down with it. */
type Outcome = { readonly held: string } | "leaving" | "passed over";

async function remove(api: KubeApi, pod: Pod, { force, arrivals, fence }: Round): Promise<Result<Outcome>> {
  if (pod.metadata.deletionTimestamp) return ok("leaving");
  if (!force && !controllerOf(pod)) {
    return ok({ held: "has no controller to make it again (delete it, or set node.drain.force)" });
  }
  // Its disruption budget still has a say.
  const passOver = arrivals.keepsComing(pod);
  const held = await evict(api, pod, passOver, fence);
  if (!held.ok) return held;
  if (held.value) return ok({ held: passOver ? `comes back in spite of the cordon, and ${held.value}` : held.value });
  return ok(passOver ? "passed over" : "leaving");
}

/** Says of each pod why it is still there: first those that are held, since they are what a person can act on. */
async function removeAll(api: KubeApi, pods: readonly Pod[], round: Round): Promise<Result<string[]>> {
  const held: string[] = [];
  const leaving: string[] = [];
  const results = await Promise.all(pods.map(async (pod) => [podName(pod), await remove(api, pod, round)] as const));
  for (const [name, result] of results) {
    if (!result.ok) return result;
    if (result.value === "leaving") leaving.push(`pod ${name} is terminating`);
    else if (result.value !== "passed over") held.push(`pod ${name} ${result.value.held}`);
  }
  return ok([...held.sort(), ...leaving.sort()]);
}

async function removeInOrder(api: KubeApi, pods: readonly Pod[], round: Round): Promise<Result<string[]>> {
  const ordinary = pods.filter((pod) => !isNodeCritical(pod));
  const left = await removeAll(api, ordinary, round);
  return left.ok && left.value.length === 0 ? removeAll(api, pods.filter(isNodeCritical), round) : left;
}

/** One round on a Node that is cordoned. The message changes only when what is left does. */
export async function drainRound(api: KubeApi, node: Node, round: Round): Promise<Result<DrainProgress>> {
  const { name } = node.metadata;
  const query = { fieldSelector: `spec.nodeName=${name}` };
  const pods = await listCollection<Pod>(api, { path: "/api/v1/pods", query });
  if (pods.kind !== "ok") return failed(`list the pods of Node ${name}`, pods);
  round.arrivals.noteRound(pods.body, round.now);
  const unreachable = readiness(node)?.status === "Unknown";
  const whose = (fate: Fate): Pod[] => pods.body.filter((pod) => fateOf(pod, unreachable, round.now) === fate);

  const left = await removeInOrder(api, whose("goes"), round);
  if (!left.ok) return left;
  if (left.value.length > 0) return ok({ kind: "pods", message: `Draining ${name}: ${listing(left.value, "; ")}.` });

  // Those that were to go and are still here have been passed over.
  const volumes = await attachedVolumes(api, node, [...whose("stays"), ...whose("goes")]);
  if (!volumes.ok) return volumes;
  if (volumes.value.length === 0) return ok({ kind: "drained" });
  return ok({
    kind: "volumes",
    message: `Waiting for volumes to detach from ${name}: ${listing(volumes.value, ", ")}.`,
  });
}
