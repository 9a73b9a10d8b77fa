import {
  type Cluster,
  type ControlPlaneApi,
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

export interface Pod {
  readonly name: string;
  readonly node: string;
  /** No controller would make it again, so only a forced drain evicts it. */
  readonly bare?: boolean;
  /** The disruption budget that it is under. */
  readonly budget?: string;
}

const unreachable = "the cluster is unreachable";

/** A `Cluster` whose Nodes come, go and fail when a test says so. It outlives `close`. */
export class MemoryCluster implements Cluster {
  controlPlane: ControlPlaneApi | undefined;
  /** By id. */
  readonly tokens = new Map<string, IssuedToken>();
  /** Every call that reached the cluster, oldest first. */
  readonly calls: ClusterCall[] = [];
  /** By name. A drain evicts them, and they go with their Node. */
  readonly pods = new Map<string, Pod>();
  /** The disruption budgets that allow no eviction at present. */
  readonly spentBudgets = new Set<string>();
  readonly #nodes = new Map<string, NodeFacts>();
  readonly #namesByProviderID = new Map<string, string>();
  readonly #obstacles = new Map<string, DrainProgress>();
  readonly #lifted = new Set<string>();
  readonly #listeners = new Listeners<[NodeFacts?]>();
  #reachable = true;
  #serial = 0;
  #podSerial = 0;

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
    this.#lifted.delete(name);
    for (const pod of this.podsOn(name)) this.pods.delete(pod.name);
    if (this.#reachable) this.#listeners.call(node);
  }

  podsOn(name: string): Pod[] {
    return [...this.pods.values()].filter(({ node }) => node === name);
  }

  /** `kubectl uncordon`. It leaves Hostwright's annotation, so `cordonedByUs` stays as it is. */
  liftCordon(name: string): void {
    if (this.editNode(name, { cordonedByOthers: undefined }).cordonedByUs) this.#lifted.add(name);
  }

  isCordoned(name: string): boolean {
    const node = this.#nodes.get(name);
    return node?.cordonedByOthers === true || (node?.cordonedByUs === true && !this.#lifted.has(name));
  }

  /** Places a pod as the scheduler would: only on a Node that is Ready and not cordoned. Says whether it did. */
  schedule(name: string, pod: Omit<Pod, "name" | "node"> = {}): boolean {
    if (!this.#nodes.get(name)?.ready || this.isCordoned(name)) return false;
    const podName = `default/app-${++this.#podSerial}`;
    this.pods.set(podName, { ...pod, name: podName, node: name });
    return true;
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

  drain(seen: NodeFacts, { force = false }: { readonly force?: boolean } = {}): Promise<Result<DrainProgress>> {
    return this.#call("drain", seen.name, (): DrainProgress => {
      const node = this.#nodes.get(seen.name);
      if (node?.uid !== seen.uid) return { kind: "drained" };
      this.#lifted.delete(node.name);
      if (!node.cordonedByOthers) this.#put({ ...node, cordonedByUs: true });
      const held = this.podsOn(node.name).flatMap((pod) => this.#evict(pod, force) ?? []);
      if (held.length > 0) return { kind: "pods", message: `Draining ${node.name}: ${held.join("; ")}.` };
      return this.#obstacles.get(node.name) ?? { kind: "drained" };
    });
  }

  /** Returns why the pod stays, if it does. */
  #evict({ name, bare, budget }: Pod, force: boolean): string | undefined {
    if (bare && !force) return `pod ${name} has no controller`;
    if (budget && this.spentBudgets.has(budget)) return `pod ${name} is held by disruption budget ${budget}`;
    this.pods.delete(name);
    return undefined;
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
