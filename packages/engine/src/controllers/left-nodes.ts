import {
  faultEvent,
  hour,
  inventoryLease,
  type LeftNode,
  leftNodeOf,
  mayHaveNode,
  minute,
  type NodeFacts,
  planLeftNodes,
  second,
} from "@hostwright/core";
import { Alarm } from "../alarm.ts";
import { type Context, emit } from "../context.ts";
import { decisionFence } from "../fences.ts";
import type { ClusterController } from "./cluster.ts";

/** Kubernetes calls a silent Node Ready for a while. One that stays so for this long has a machine again. */
const aliveAfterMs = 10 * minute;

/** Deletes the Nodes of hosts that went while their cluster could not be reached. */
export class LeftNodes {
  busy = false;
  readonly #context: Context;
  readonly #owner: ClusterController;
  readonly #alarm: Alarm;
  /** By uid, the Nodes that are Ready, and when they count as alive. */
  #aliveAt = new Map<string, number>();
  /** By uid. A deletion may be refused, or a finalizer may keep the Node. */
  readonly #tried = new Map<string, { readonly attempts: number; readonly retryAt: number }>();

  constructor(context: Context, owner: ClusterController) {
    this.#context = context;
    this.#owner = owner;
    this.#alarm = new Alarm(context.clock, () => context.reviewSoon(owner));
  }

  /** Begins a deletion that is due, and gives the Nodes that the cluster's status has to keep. */
  review(): readonly LeftNode[] {
    const { catalog, clock, leases, dryRun } = this.#context;
    const { name, stored } = this.#owner;
    const now = clock.now();
    const hosts = [...catalog.byCluster.get(name)];
    const aliveAt = new Map<string, number>();
    const isAlive = ({ uid, ready }: NodeFacts): boolean => {
      if (ready) aliveAt.set(uid, this.#aliveAt.get(uid) ?? now + aliveAfterMs);
      return now >= (aliveAt.get(uid) ?? Infinity);
    };
    const { kept, toDelete } = planLeftNodes({
      cluster: stored,
      leaving: hosts.flatMap((host) => {
        const left = host.mayAct() ? leftNodeOf(host.current, host.record) : undefined;
        return left?.cluster === name ? left.node : [];
      }),
      findNode: (node) => this.#owner.observe(node, undefined),
      isInUse: (node) => isAlive(node) || hosts.some(({ current, record }) => mayHaveNode(current, record, node)),
    });
    this.#aliveAt = aliveAt;
    if (kept.length === 0) this.#tried.clear();

    const retryAt = ({ uid }: NodeFacts): number => this.#tried.get(uid)?.retryAt ?? now;
    const later = [...aliveAt.values(), ...toDelete.map(retryAt)].filter((at) => at > now);
    this.#alarm.set(later.length > 0 ? Math.min(...later) : undefined);
    const next = toDelete.find((node) => retryAt(node) <= now);
    if (next && !this.busy && !dryRun && leases.holds(inventoryLease)) void this.#delete(next);
    return kept;
  }

  stop(): void {
    this.#alarm.set();
  }

  async #delete(node: NodeFacts): Promise<void> {
    const { clock, leases, reviewSoon } = this.#context;
    this.busy = true;
    const fence = decisionFence(clock, () => leases.holds(inventoryLease));
    const result = await this.#owner.cluster?.deleteNode(node, fence);
    this.busy = false;
    const attempts = (this.#tried.get(node.uid)?.attempts ?? 0) + 1;
    this.#tried.set(node.uid, { attempts, retryAt: clock.now() + Math.min(2 ** attempts * second, hour) });
    if (this.#owner.closed) return;
    if (result?.ok === false) emit(this.#context, this.#owner.stored, faultEvent(result.fault));
    reviewSoon(this.#owner);
  }
}
