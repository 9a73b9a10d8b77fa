import type { Clock, Cluster, Fence, NodeFacts } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import type { OpenOptions } from "../options.ts";
import { Arrivals } from "./arrivals.ts";
import { discover, type JoinOptions } from "./discovery.ts";
import { drainRound } from "./drain.ts";
import { failed, isConflict, isMissing } from "./failure.ts";
import { type Node, type NodePatch, nodePath } from "./node.ts";
import { cordonPatch, settingsPatch, uncordonPatch } from "./settings.ts";
import { issueToken, revokeToken } from "./tokens.ts";
import { NodeView } from "./view.ts";

export interface ClusterOptions extends Pick<OpenOptions, "onProblem">, JoinOptions {
  readonly clock?: Pick<Clock, "now">;
}

type Plan = (node: Node) => Result<NodePatch | undefined>;

/** The kubelet and several controllers write to a young Node, so losing a race is routine. */
const mostRaces = 5;

function done(result: Result<unknown>): Result<void> {
  return result.ok ? ok(undefined) : result;
}

/** Returns at once: Nodes are `unknown` until they have been listed. Closing it leaves `api` open. */
export function openCluster(api: KubeApi, { clock = Date, onProblem, ...join }: ClusterOptions = {}): Cluster {
  const view = new NodeView(api, onProblem);
  /** By the Node's uid. */
  const drains = new Map<string, Arrivals>();

  function arrivalsOn({ uid }: NodeFacts, now: number): Arrivals {
    for (const [other, arrivals] of drains) if (arrivals.hasLapsed(now)) drains.delete(other);
    const arrivals = drains.get(uid) ?? new Arrivals(now);
    drains.set(uid, arrivals);
    return arrivals;
  }

  /** Compare-and-swap. Gives the Node as it then is, or nothing if it is gone or its name is a successor's. */
  async function change(
    verb: string,
    node: NodeFacts,
    plan: Plan,
    fence?: Fence,
    race = 1,
  ): Promise<Result<Node | undefined>> {
    const path = nodePath(node.name);
    const operation = `${verb} Node ${node.name}`;
    const read = await api.request<Node>({ path });
    if (read.kind !== "ok") return isMissing(read) ? ok(undefined) : failed(operation, read);
    if (read.body.metadata.uid !== node.uid) return ok(undefined);
    const patch = plan(read.body);
    if (!patch.ok) return patch;
    if (!patch.value) return ok(read.body);
    const metadata = { ...patch.value.metadata, resourceVersion: read.body.metadata.resourceVersion };
    const written = await api.request<Node>({ method: "PATCH", path, body: { ...patch.value, metadata }, fence });
    if (isMissing(written)) return ok(undefined);
    if (isConflict(written) && race < mostRaces) return change(verb, node, plan, fence, race + 1);
    if (written.kind !== "ok") return failed(operation, written);
    view.wrote(written.body);
    return ok(written.body);
  }

  return {
    observe: (name, providerID) => view.observe(name, providerID),
    nodes: () => view.nodes(),
    subscribe: (listener) => view.listeners.add(listener),
    configure: (node, providerID, settings, fence) =>
      change("configure", node, (present) => settingsPatch(present, providerID, settings), fence).then(done),
    async drain(node, { force = false, fence } = {}) {
      const cordon: Plan = (present) => {
        // Pods that came while the Node was open came rightly.
        if (!present.spec?.unschedulable) drains.delete(node.uid);
        return ok(cordonPatch(present));
      };
      const cordoned = await change("cordon", node, cordon, fence);
      if (!cordoned.ok) return cordoned;
      if (!cordoned.value) return ok({ kind: "drained" });
      const now = clock.now();
      return drainRound(api, cordoned.value, { now, force, fence, arrivals: arrivalsOn(node, now) });
    },
    uncordon: (node, fence) => change("uncordon", node, (present) => ok(uncordonPatch(present)), fence).then(done),
    async deleteNode({ name, uid }, fence) {
      const result = await api.request({
        method: "DELETE",
        path: nodePath(name),
        body: { preconditions: { uid } },
        fence,
      });
      if (result.kind === "ok" || isMissing(result) || isConflict(result)) return ok(undefined);
      return failed(`delete Node ${name}`, result);
    },
    issueToken: (id, host, expiresAt) => issueToken(api, id, host, expiresAt, join),
    checkJoin: () => discover(api, join).then(done),
    revokeToken: (id) => revokeToken(api, id),
    close: async () => view.stop(),
  };
}
