import { setTimeout } from "node:timers/promises";
import { inventoryLease, second } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import type { KubeApi } from "@hostwright/kube-watch";
import { claimed, LeaseTable } from "@hostwright/kubernetes";

const prefix = "move-state: ";
/** The longest term that a Lease can have, some 68 years. */
const forEverMs = (2 ** 31 - 1) * second;

/**
 * Keeps every manager from acting on a namespace, by holding its Leases for ever under a name that says why. Flux
 * and Argo CD do not apply Leases, so it holds whatever they do to the objects, and it outlasts the process.
 */
export class Fence {
  readonly #table: LeaseTable;
  readonly #place: string;

  static async open(api: KubeApi): Promise<Fence> {
    const fence = new Fence(api);
    const failure = await fence.#table.watch.started;
    if (!failure) return fence;
    fence.close();
    throw new Error(`cannot read the Leases in ${fence.#place}: ${failure.message}`);
  }

  private constructor(api: KubeApi) {
    const ignore = (): void => {};
    const { namespace, server } = api;
    this.#place = `namespace ${namespace} at ${server}`;
    this.#table = new LeaseTable(api, {
      namespace,
      clock: systemClock,
      timeoutMs: 30 * second,
      onChange: ignore,
      onProblem: ignore,
    });
  }

  /** Why it is up, if it is. */
  get reason(): string | undefined {
    const holder = this.#table.sightings.get(inventoryLease)?.holder;
    return holder?.startsWith(prefix) ? holder.slice(prefix.length) : undefined;
  }

  /** The error for whoever finds it up. */
  refusal(): Error {
    const advice = this.reason?.startsWith("moved")
      ? "Work with that store, or see docs/migrating.md for how to use this namespace again."
      : "Run the same `hostwright move-state` again to finish.";
    return new Error(`${this.#place} is out of use: its state is ${this.reason}. ${advice}`);
  }

  /** Takes the inventory's Lease and these. It throws if a manager is running, and waits out one that was killed. */
  async raise(reason: string, names: readonly string[] = []): Promise<void> {
    await this.#awaitFree();
    for (const name of new Set([inventoryLease, ...names])) await this.#write(name, prefix + reason, forEverMs);
  }

  /** The inventory's Lease goes last, as it is what tells a second run that there is something to finish. */
  async lower(): Promise<void> {
    const held = [...this.#table.sightings].filter(
      ([name, { holder }]) => name !== inventoryLease && holder.startsWith(prefix),
    );
    for (const name of [...held.map(([name]) => name), inventoryLease]) await this.#write(name, "", second);
  }

  close(): void {
    this.#table.watch.stop();
  }

  #managers(): { holder: string; renewed: boolean }[] {
    return [...this.#table.sightings.values()].filter(
      ({ holder, lease, expiresAt }) => lease && holder && !holder.startsWith(prefix) && systemClock.now() < expiresAt,
    );
  }

  async #awaitFree(): Promise<void> {
    for (let managers = this.#managers(); managers.length > 0; managers = this.#managers()) {
      const running = managers.find(({ renewed }) => renewed);
      if (running) throw new Error(`the manager ${running.holder} is working on ${this.#place}. Stop it first.`);
      await setTimeout(100);
    }
  }

  async #write(name: string, holder: string, durationMs: number): Promise<void> {
    await this.#awaitFree();
    const lease = claimed(name, this.#table.sightings.get(name)?.lease, { holder, durationMs, now: Date.now() });
    const result = await this.#table.write(lease);
    if (result.kind !== "ok")
      throw new Error(`cannot write the Lease for ${name} in ${this.#place}: ${result.message}`);
  }
}

/** Throws if this namespace's state has moved away, or is on its way. */
export async function refuseIfFenced(api: KubeApi): Promise<void> {
  const fence = await Fence.open(api);
  fence.close();
  if (fence.reason !== undefined) throw fence.refusal();
}
