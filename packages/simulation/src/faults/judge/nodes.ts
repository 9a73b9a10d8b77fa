import { hookPrefix, minute, type NodeFacts } from "@hostwright/core";
import type { Pod } from "@hostwright/testkit";
import type { Availability } from "./availability.ts";
import { type Case, inForce, isKnown } from "./case.ts";
import { causesToDestroy, isApproved, mayDrain } from "./consent.ts";
import { type System, specOf } from "./systems.ts";
import { inFlightMs } from "./wishes.ts";

export const foreignProviderID = "aws:///eu-west-1a/i-0abc";
const etcdHook = `${hookPrefix}etcd`;

/** What happens to pods, hooks and Nodes. */
export class Nodes {
  readonly #c: Case;
  readonly #availability: Availability;
  /** The cluster as it was before the calls that are yet to be judged. */
  #nodes = new Map<string, NodeFacts>();
  #pods: Pod[] = [];
  /** When each pod, hook or label of it was first seen. */
  #seenAt = new Map<string, number>();
  #callsRead = 0;
  #unreachableAt = -Infinity;
  /** The Nodes, by uid, whose etcd hook has been lifted. */
  readonly #leftEtcd = new Set<string>();

  constructor(c: Case, availability: Availability) {
    this.#c = c;
    this.#availability = availability;
  }

  get hasNews(): boolean {
    return this.#callsRead < this.#c.world.cluster.calls.length;
  }

  refresh(): void {
    const { cluster, clock } = this.#c.world;
    for (const { method, target } of cluster.calls.slice(this.#callsRead)) this.#judgeCall(method, target);
    this.#callsRead = cluster.calls.length;
    const present: string[] = [];
    for (const { name, uid, hooks, controlPlane } of cluster.nodes()) {
      if (this.#nodes.get(name)?.hooks[etcdHook] !== undefined && !(etcdHook in hooks)) this.#leftEtcd.add(uid);
      present.push(...Object.keys(hooks).map((hook) => `${name} ${hook}`));
      if (controlPlane) present.push(`${name} control plane`);
    }
    this.#nodes = new Map(cluster.nodes().map((node) => [node.name, node]));
    this.#pods = [...cluster.pods.values()];
    // A hook or a label that is set while the cluster cannot be reached is news only once it can.
    const reachable = cluster.observe("", undefined).kind !== "unknown";
    if (!reachable) this.#unreachableAt = clock.now();
    const seen = [...cluster.pods.keys(), ...present.filter((key) => reachable || this.#seenAt.has(key))];
    this.#seenAt = new Map(seen.map((key) => [key, this.#seenAt.get(key) ?? clock.now()]));
  }

  /** A running system is stopped or destroyed, or its Node is deleted. */
  goDown(system: System): void {
    const c = this.#c;
    const node = this.#nodes.get(system.node ?? "");
    if (!node || isApproved(c, system.host, "NodeNotFound")) return;
    const hook = Object.keys(node.hooks).find((name) => this.#knows(`${node.name} ${name}`));
    if (hook) c.find("hooks", `${system.host} goes down while its Node has ${hook}`);
    const pod = this.#pods.find((each) => each.node === node.name && this.#knows(each.name));
    if (pod && !(this.#isForced(system) && this.#hasWaited(system)))
      c.find("pods", `${system.host} goes down under pod ${pod.name}`);
  }

  destroy({ node: name = "", host }: System): void {
    const node = this.#nodes.get(name);
    if (!node || !this.#knows(`${name} control plane`) || this.#leftEtcd.has(node.uid)) return;
    if (isApproved(this.#c, host, "EtcdMember", "NodeNotFound")) return;
    this.#c.find("etcd", `${host} is destroyed, and nobody has said that it has left etcd`);
  }

  #isForced(system: System): boolean {
    return inForce(this.#c).some((revision) => specOf(system, revision)?.node?.drain?.force);
  }

  /** A forced drain gives pods ten minutes, in part of which the cluster may not have answered. */
  #hasWaited({ takenOutAt = Infinity }: System): boolean {
    const { clock, lastSkewMs } = this.#c.world;
    const beganBy = clock.now() + Math.abs(lastSkewMs) - 10 * minute + inFlightMs;
    return takenOutAt <= beganBy || this.#unreachableAt > clock.now() - 10 * minute;
  }

  #knows(key: string): boolean {
    return isKnown(this.#c, this.#seenAt.get(key));
  }

  #drain(system: System, name: string): void {
    if (system.takenOutAt === undefined && !mayDrain(this.#c, system))
      this.#c.find("pods", `Node ${name} is drained, which nobody asked for`);
    const hooks = Object.entries(this.#nodes.get(name)?.hooks ?? {});
    const [hook] = hooks.find(([key, value]) => value !== "destroy" && this.#knows(`${name} ${key}`)) ?? [];
    if (hook && !system.going) this.#c.find("hooks", `Node ${name} is drained while it has ${hook}`);
    const lost = this.#pods.find((pod) => pod.bare && pod.node === name && !this.#c.world.cluster.pods.has(pod.name));
    if (lost && !this.#isForced(system)) this.#c.find("pods", `pod ${lost.name} has no controller, and is evicted`);
    this.#availability.takeOut(system);
  }

  #judgeCall(method: string, name: string): void {
    const { systems, world, find } = this.#c;
    if (this.#nodes.get(name)?.providerID === foreignProviderID)
      find("ownership", `${method} of another's Node ${name}`);
    const system = systems.all.find(({ node, vanished }) => node === name && !vanished);
    if (!system?.server) return;
    if (method === "drain") this.#drain(system, name);
    if (method === "deleteNode" && world.kubelets.nodeOn(system.server) === name && !system.going) {
      if (causesToDestroy(this.#c, system).length === 0) find("pods", `Node ${name} is deleted while it runs`);
      this.goDown(system);
      this.destroy(system);
    }
    const rebooting = world.clock.now() - (system.resetAt ?? 0) < world.kubelets.rebootMs;
    if (method === "uncordon" && rebooting)
      find("pods", `Node ${name} is uncordoned before it is back from its reboot`);
  }
}
