import {
  type Answer,
  autoscalerName,
  type GroupInput,
  type Host,
  type HostPool,
  type Instance,
  instancesOf,
  isForgotten,
  isMeant,
  type NodeGroup,
  type NodeGroups,
  type NodeHost,
  type NodeRef,
  nodeGroupOf,
  parseStandIn,
  type Refusal,
  type ScaleRequest,
  scalePool,
  withNode,
} from "@hostwright/core";
import { type Context, emit } from "./context.ts";

const staleView: Refusal = { kind: "unavailable", message: "this manager's view of the store is not current" };
/** How long the write that won takes to reach this manager. */
const raceMs = 25;

function answer<T>(value: T): Answer<T> {
  return { kind: "ok", value };
}

/** Answers one cluster's autoscaler. It needs no lease: it reads what is stored, and writes by compare-and-swap. */
export class ClusterPools implements NodeGroups {
  readonly #context: Context;
  readonly #cluster: string;
  /** The autoscaler removes many Nodes at once, each by a request. In a row they lose no races to one another. */
  #writing: Promise<unknown> = Promise.resolve();

  constructor(context: Context, cluster: string) {
    this.#context = context;
    this.#cluster = cluster;
  }

  list(): Answer<NodeGroup[]> {
    const { store, controllers } = this.#context;
    if (!store.isCurrent()) return staleView;
    return answer([...controllers.HostPool.values()].flatMap(({ stored }) => this.#group(stored) ?? []));
  }

  get(name: string): Answer<NodeGroup> {
    const found = this.#find(name);
    return found.kind === "ok" ? answer(found.value.group) : found;
  }

  groupOf(node: NodeRef): Answer<NodeGroup | undefined> {
    const { store, controllers, catalog } = this.#context;
    if (!store.isCurrent()) return staleView;
    const standIn = parseStandIn(node.providerID);
    if (standIn?.pool) return answer(this.#group(controllers.HostPool.get(standIn.pool)?.stored));
    const member = [
      controllers.Host.get(standIn?.host ?? ""),
      ...catalog.byNodeKey.get(node.providerID),
      ...catalog.byNodeKey.get(node.name),
    ].find((host) => host?.pool && !isForgotten(host.record) && isMeant(this.#withNode(host.current), node));
    return answer(this.#group(member?.pool?.stored));
  }

  instances(name: string): Answer<Instance[]> {
    const input = this.#input(name);
    return input.kind === "ok" ? answer(instancesOf(input.value)) : input;
  }

  scale(name: string, request: ScaleRequest, withinMs: number): Promise<Answer<void>> {
    const deadline = this.#context.clock.now() + withinMs;
    const scaled = this.#writing.then(() => this.#scale(name, request, deadline));
    this.#writing = scaled.catch(() => undefined);
    return scaled;
  }

  async #scale(name: string, request: ScaleRequest, deadline: number): Promise<Answer<void>> {
    const { store, clock } = this.#context;
    while (clock.now() < deadline) {
      const input = this.#input(name);
      if (input.kind !== "ok") return input;
      const { change, refusal } = scalePool(input.value, request);
      if (!change) return refusal ?? answer(undefined);
      const { pool } = input.value;
      const written = await store.saveStatus(pool, change.status);
      if (written.kind === "failed") return { kind: "uncertain", message: written.message };
      if (written.kind === "saved") {
        const message = `${change.message} ${autoscalerName} asked for it.`;
        emit(this.#context, pool, { type: "Normal", reason: "Scaling", message });
        return refusal ?? answer(undefined);
      }
      await new Promise<void>((resolve) => clock.after(raceMs, resolve));
    }
    return { kind: "unavailable", message: `pool ${name} could not be written in time, and is as it was` };
  }

  #group(pool: HostPool | undefined): NodeGroup | undefined {
    return pool && nodeGroupOf(pool, this.#cluster, this.#context.catalog);
  }

  #find(name: string): Answer<Pick<GroupInput, "pool" | "group">> {
    const { store, controllers } = this.#context;
    if (!store.isCurrent()) return staleView;
    const pool = controllers.HostPool.get(name)?.stored;
    const group = this.#group(pool);
    if (pool && group) return answer({ pool, group });
    return { kind: "notFound", message: `no pool named "${name}" autoscales in cluster ${this.#cluster}` };
  }

  #input(name: string): Answer<GroupInput> {
    const { controllers, catalog, clock } = this.#context;
    const found = this.#find(name);
    if (found.kind !== "ok") return found;
    // Without the Nodes, every member would look as if it had never registered.
    const sight = controllers.HostCluster.get(this.#cluster)?.observe("", undefined);
    if (sight?.kind === "unknown")
      return { kind: "unavailable", message: `cluster ${this.#cluster} cannot be seen: ${sight.reason}` };
    const members = catalog.membersOf(found.value.pool).map(({ current }) => this.#withNode(current));
    return answer({ ...found.value, members, now: clock.now() });
  }

  #withNode(host: Host): NodeHost {
    const cluster = this.#context.controllers.HostCluster.get(this.#cluster);
    return withNode(host, (name, providerID) => cluster?.observe(name, providerID) ?? { kind: "absent" });
  }
}
