import { type NodeFacts, type NodeObservation, sameData } from "@hostwright/core";
import { type KubeApi, type Watch, watchCollection } from "@hostwright/kube-watch";
import { Listeners } from "../listeners.ts";
import { type Node, nodesPath } from "./node.ts";
import { factsOf } from "./settings.ts";

/** The watch takes in whole Nodes, and holds only their identity and `facts`. */
type Held = Node & { readonly facts?: NodeFacts };

function shrink(node: Node): Held {
  const { name, uid, resourceVersion } = node.metadata;
  return { metadata: { name, uid, resourceVersion }, facts: factsOf(node) };
}

/** A cluster's Nodes in memory. */
export class NodeView {
  readonly listeners = new Listeners<NodeFacts | undefined>();
  readonly #watch: Watch<Held>;
  readonly #namesByProviderID = new Map<string, Set<string>>();
  #toldProblem: string | undefined;

  constructor(api: KubeApi, onProblem?: (message: string) => void) {
    this.#watch = watchCollection<Held>(api, {
      path: nodesPath,
      shrink,
      onPut: (node, previous) => this.#changed(previous?.facts, node.facts),
      onRemove: (node) => this.#changed(node.facts, undefined),
      onCurrent: (current) => {
        if (current) this.#toldProblem = undefined;
        this.listeners.tell(undefined);
      },
      onProblem: ({ message }) => {
        if (message === this.#toldProblem) return;
        this.#toldProblem = message;
        onProblem?.(`cannot watch Nodes: ${message}`);
        // If the view was current until now, `onCurrent` follows.
        if (!this.#watch.isCurrent()) this.listeners.tell(undefined);
      },
    });
  }

  observe(name: string, providerID: string | undefined): NodeObservation {
    if (!this.#watch.isCurrent()) {
      const problem = this.#watch.problem()?.message;
      return { kind: "unknown", reason: problem ? `cannot watch Nodes: ${problem}` : "its Nodes are being listed" };
    }
    const carriers = this.#namesByProviderID.get(providerID ?? "");
    const [found = name] = carriers && !carriers.has(name) ? [...carriers].sort() : [];
    const node = this.#watch.get(found)?.facts;
    return node ? { kind: "present", node } : { kind: "absent" };
  }

  nodes(): NodeFacts[] | undefined {
    return this.#watch.isCurrent() ? [...this.#watch.values()].flatMap(({ facts }) => facts ?? []) : undefined;
  }

  wrote(node: Node): void {
    this.#watch.wrote(node);
  }

  stop(): void {
    this.#watch.stop();
  }

  #changed(before: NodeFacts | undefined, after: NodeFacts | undefined): void {
    if (sameData(before, after)) return;
    const index = this.#namesByProviderID;
    if (before?.providerID) {
      const names = index.get(before.providerID);
      if (names?.delete(before.name) && names.size === 0) index.delete(before.providerID);
    }
    if (after?.providerID) index.set(after.providerID, (index.get(after.providerID) ?? new Set()).add(after.name));
    if (this.#watch.isCurrent()) this.listeners.tell(after ?? before);
  }
}
