import {
  type Cluster,
  type DrainProgress,
  digest,
  type JoinDetails,
  type NodeFacts,
  type NodeObservation,
  type NodeSettings,
  sameData,
} from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { Listeners } from "./listeners.ts";

export interface IssuedToken {
  readonly token: string;
  readonly host: string;
  readonly expiresAt: number;
}

export interface ClusterCall {
  readonly method: "configure" | "drain" | "uncordon" | "deleteNode" | "issueToken" | "revokeToken";
  /** The Node's name, or the token's id. */
  readonly target: string;
}

const unreachable = "the cluster is unreachable";

/** A `Cluster` whose Nodes come, go and fail when a test says so. It outlives `close`. */
export class MemoryCluster implements Cluster {
  /** By id. */
  readonly tokens = new Map<string, IssuedToken>();
  /** Every call that reached the cluster, oldest first. */
  readonly calls: ClusterCall[] = [];
  readonly #nodes = new Map<string, NodeFacts>();
  readonly #namesByProviderID = new Map<string, string>();
  readonly #obstacles = new Map<string, DrainProgress>();
  readonly #listeners = new Listeners<[NodeFacts?]>();
  #reachable = true;
  #serial = 0;

  node(name: string): NodeFacts | undefined {
    return this.#nodes.get(name);
  }

  nodes(): NodeFacts[] {
    return [...this.#nodes.values()];
  }

  /** A kubelet registers, by default as Ready. A Node of that name gives way to one with a new uid. */
  addNode(name: string, facts: Partial<Omit<NodeFacts, "name">> = {}): NodeFacts {
    this.removeNode(name);
    const managed = { labels: {}, annotations: {}, taints: [] };
    const uid = `node-${++this.#serial}`;
    return this.#put({ name, uid, ready: true, cordonedByUs: false, managed, hooks: {}, ...facts });
  }

  /** Changes a Node as its kubelet or a person would. */
  editNode(name: string, facts: Partial<Omit<NodeFacts, "name" | "uid">>): NodeFacts {
    const node = this.#nodes.get(name);
    if (!node) throw new Error(`there is no Node named ${name}`);
    return this.#put({ ...node, ...facts });
  }

  setReady(name: string, ready: boolean): void {
    this.editNode(name, { ready, message: ready ? undefined : "Kubelet stopped posting node status." });
  }

  removeNode(name: string): void {
    const node = this.#nodes.get(name);
    if (!node) return;
    this.#nodes.delete(name);
    this.#obstacles.delete(name);
    if (this.#reachable) this.#listeners.call(node);
  }

  /** Pods that will not be evicted, or volumes that will not detach, until `unblock`. */
  block(name: string, kind: "pods" | "volumes" = "pods", message = `${kind} of ${name} are in the way`): void {
    this.#obstacles.set(name, { kind, message });
  }

  unblock(name: string): void {
    this.#obstacles.delete(name);
  }

  setReachable(reachable: boolean): void {
    this.#reachable = reachable;
    this.#listeners.call();
  }

  #put(node: NodeFacts): NodeFacts {
    if (sameData(this.#nodes.get(node.name), node)) return node;
    this.#nodes.set(node.name, node);
    if (node.providerID) this.#namesByProviderID.set(node.providerID, node.name);
    if (this.#reachable) this.#listeners.call(node);
    return node;
  }

  observe(name: string, providerID: string | undefined): NodeObservation {
    if (!this.#reachable) return { kind: "unknown", reason: unreachable };
    const byID = this.#nodes.get(this.#namesByProviderID.get(providerID ?? "") ?? "");
    const node = byID && byID.providerID === providerID ? byID : this.#nodes.get(name);
    return node ? { kind: "present", node } : { kind: "absent" };
  }

  subscribe(listener: (node?: NodeFacts) => void): () => void {
    return this.#listeners.add(listener);
  }

  async #call<T>(method: ClusterCall["method"], target: string, work: () => T): Promise<Result<T>> {
    // Like a request, it takes effect later than it is made.
    await undefined;
    if (!this.#reachable) return fail(fault("Transient", method, unreachable));
    this.calls.push({ method, target });
    return ok(work());
  }

  /** Does nothing to a Node that has gone, or to its successor. */
  #onNode(method: ClusterCall["method"], seen: NodeFacts, work: (node: NodeFacts) => void): Promise<Result<void>> {
    return this.#call(method, seen.name, () => {
      const node = this.#nodes.get(seen.name);
      if (node?.uid === seen.uid) work(node);
    });
  }

  configure(seen: NodeFacts, providerID: string, managed: NodeSettings): Promise<Result<void>> {
    return this.#onNode("configure", seen, (node) => {
      this.#put({ ...node, providerID: node.providerID || providerID, managed });
    });
  }

  async drain(seen: NodeFacts): Promise<Result<DrainProgress>> {
    const cordoned = await this.#onNode("drain", seen, (node) => this.#put({ ...node, cordonedByUs: true }));
    return cordoned.ok ? ok(this.#obstacles.get(seen.name) ?? { kind: "drained" }) : cordoned;
  }

  uncordon(seen: NodeFacts): Promise<Result<void>> {
    return this.#onNode("uncordon", seen, (node) => this.#put({ ...node, cordonedByUs: false }));
  }

  deleteNode(seen: NodeFacts): Promise<Result<void>> {
    return this.#onNode("deleteNode", seen, ({ name }) => this.removeNode(name));
  }

  issueToken(id: string, host: string, expiresAt: number): Promise<Result<JoinDetails>> {
    return this.#call("issueToken", id, () => {
      const token = this.tokens.get(id)?.token ?? `${id}.${digest(id, ++this.#serial).slice(0, 16)}`;
      this.tokens.set(id, { token, host, expiresAt });
      const caCert = "-----BEGIN CERTIFICATE-----\nbWVtb3J5\n-----END CERTIFICATE-----\n";
      return { token, server: "https://127.0.0.1:6443", caCert, caCertHash: `sha256:${"0".repeat(64)}` };
    });
  }

  revokeToken(id: string): Promise<Result<void>> {
    return this.#call("revokeToken", id, () => void this.tokens.delete(id));
  }

  async close(): Promise<void> {}
}
