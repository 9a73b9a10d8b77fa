import { inventoryLease, sameData, second } from "@hostwright/core";
import { leaseFence } from "@hostwright/engine";
import { messageOf } from "@hostwright/errors";
import type { Inventory } from "@hostwright/inventory";
import type { Followed, Follower } from "./follower.ts";
import type { Logger } from "./log.ts";
import type { Assembly } from "./manager.ts";
import { pause } from "./signals.ts";

/** How long a manager that has a stored revision waits at its start for a newer one. */
const headStartMs = 2 * second;

/** Follows the source for as long as the manager runs. Only the holder of the inventory's lease applies it. */
export class Poller {
  /** The outcome of the last round. */
  last: Followed | undefined;
  readonly #assembly: Assembly;
  readonly #follower: Follower;
  readonly #log: Logger;
  #nudged = new AbortController();
  #firstRound: Promise<void> | undefined;
  #refusal: string | undefined;

  constructor(assembly: Assembly, follower: Follower, log: Logger) {
    this.#assembly = assembly;
    this.#follower = follower;
    this.#log = log;
  }

  /** Fetches now, or straight after the fetch under way. */
  nudge(): void {
    this.#nudged.abort();
  }

  /** Begins the first round, and resolves when the engine should act: after it, or soon if a revision is stored. */
  async start(signal: AbortSignal): Promise<void> {
    const resumed = await this.#follower.resume().catch(() => false);
    const answered = new AbortController();
    // The store may be an old backup, so what its revision would destroy waits for the source's answer.
    this.#firstRound = this.#assembly.engine
      .withoutDisrupting(() => this.pollOnce(signal))
      .finally(() => answered.abort());
    await (resumed ? pause(headStartMs, answered.signal) : this.#firstRound);
    if (answered.signal.aborted) return;
    const message =
      "The source has not answered yet. The stored revision is in force, but stops and destroys nothing until it does, or fails.";
    this.#log.info({ reason: "WaitingForSource" }, message);
  }

  async pollOnce(signal: AbortSignal): Promise<void> {
    const { leases, engine } = this.#assembly;
    if (signal.aborted) return;
    try {
      if (!leases.holds(inventoryLease)) return await this.#follower.standBy(signal);
      const inventory = await this.#loadStill(signal);
      if (signal.aborted || !leases.holds(inventoryLease)) return;
      this.#tell(
        await this.#follower.apply(
          inventory,
          engine,
          leaseFence(() => leases.holds(inventoryLease)),
        ),
      );
      this.#refusal = undefined;
    } catch (error) {
      const refusal = messageOf(error);
      const told = refusal === this.#refusal || refusal === this.#assembly.diskProblem();
      if (!told && !signal.aborted)
        this.#log.warn({ reason: "StoreRefused" }, `The inventory could not be applied: ${refusal}`);
      this.#refusal = refusal;
    }
  }

  async poll(intervalMs: number, signal: AbortSignal): Promise<void> {
    const unsubscribe = this.#assembly.leases.subscribe((name) => name === inventoryLease && this.nudge());
    signal.addEventListener("abort", () => this.nudge());
    await this.#firstRound;
    if (!this.last) this.nudge();
    while (!signal.aborted) {
      await pause(intervalMs, this.#nudged.signal);
      this.#nudged = new AbortController();
      await this.pollOnce(signal);
    }
    unsubscribe();
  }

  async #loadStill(signal: AbortSignal): Promise<Inventory> {
    for (let told = false; ; ) {
      const inventory = await this.#follower.load(signal);
      const waitMs = await this.#follower.msUntilStill(inventory, performance.now());
      if (waitMs === 0 || signal.aborted) return inventory;
      if (!told && waitMs > 5 * second) {
        const message = `The folder has lost objects or text. It counts once it has been still for ${Math.ceil(waitMs / second)}s.`;
        this.#log.info({ reason: "WaitingForStillness" }, message);
        told = true;
      }
      await pause(Math.min(waitMs, second), signal);
    }
  }

  #tell(followed: Followed): void {
    const { revision, problems, changes } = followed;
    const told = sameData(problems, this.last?.problems) || sameData(problems, [this.#assembly.diskProblem()]);
    if (problems && !told) {
      const kept = revision ? `Revision ${revision} stays in force` : "Nothing is in force yet";
      this.#log.warn(
        { reason: followed.held ? "FirstBuild" : "BadRevision", revision },
        `${kept}: ${problems.slice(0, 20).join("; ")}`,
      );
    } else if (!problems && (changes > 0 || revision !== this.last?.revision || this.last?.problems)) {
      this.#log.info({ reason: "Applied", revision, changes }, `Revision ${revision} is in force.`);
    }
    if (!sameData(problems, this.last?.problems)) this.#assembly.notifier?.wake();
    this.last = followed;
  }
}
