import { type Autoscaling as Bounds, sameData } from "@hostwright/core";
import type { Case } from "./case.ts";
import { keptMembers } from "./consent.ts";
import type { System } from "./systems.ts";

/** The name under which every history's pool begins. */
const pool = "workers";

/**
 * The size of a pool that autoscales, which no revision holds. The other checks read it as the pool's `replicas`. After
 * a lost answer or lost state it is known only within a range, until the fleet is at rest again.
 */
export class Autoscaling {
  readonly #c: Case;
  #bounds: Bounds | undefined;
  #least = 0;
  #most = 0;
  /** The pool has had `min: 0` since it was last at rest, so all its growth is the autoscaler's. */
  #fromZero = false;

  constructor(c: Case) {
    this.#c = c;
  }

  /** Undefined while it is not known exactly. */
  get size(): number | undefined {
    return this.#bounds && this.#least === this.#most ? this.#bounded(this.#least) : undefined;
  }

  follow(): void {
    const { wishes, world } = this.#c;
    const applied = wishes.current.pools.get(pool);
    const bounds = applied?.removed ? undefined : applied?.spec.autoscaling;
    if (!sameData(bounds, this.#bounds)) {
      this.#bounds = bounds;
      this.doubt();
    }
    if (!applied || !bounds) return;
    const shown = world.store.get("HostPool", applied.metadata.name)?.status?.autoscaling?.target ?? 0;
    const likeliest = Math.max(this.#least, Math.min(this.#most, shown));
    for (const size of [this.#least, this.#most, likeliest])
      wishes.resize(pool, this.#bounded(size), world.clock.now());
    this.#judgeHolds();
  }

  /** The autoscaler asks for a change of size, and for these systems to go. Either may take effect at once. */
  asks(by: number, chosen: readonly System[]): (outcome: "done" | "refused" | "unknown") => void {
    const [least, most] = [Math.max(this.#least, this.#bounds?.min ?? 0), Math.max(this.#most, this.#bounds?.min ?? 0)];
    const fresh = chosen.filter((system) => system.chosen !== "surely");
    const before = fresh.map((system) => system.chosen);
    for (const system of fresh) system.chosen = "perhaps";
    [this.#least, this.#most] = [least + Math.min(0, by), most + Math.max(0, by)];
    this.follow();
    return (outcome) => {
      if (outcome === "unknown") return;
      for (const [index, system] of fresh.entries()) system.chosen = outcome === "done" ? "surely" : before[index];
      // A member that an update was about to remove, or has added, may go without lowering the size.
      const inDoubt = by < 0 && outcome === "done" && !this.#isWhole(least, chosen);
      const done = outcome === "done" ? by : 0;
      [this.#least, this.#most] = [least + done, inDoubt ? most : most + done];
      this.follow();
    };
  }

  /** A request that has not reached a member is lost with the state. The members that serve are kept in any case. */
  doubt(): void {
    const { systems, wishes } = this.#c;
    const spec = wishes.current.pools.get(pool)?.spec;
    const serving = keptMembers(this.#c, pool).filter((it) => !it.chosen && !it.vanished && it.hasServed);
    const changing =
      serving.some((it) => wishes.of(it.host ?? "").replace) ||
      wishes.since(0).some(({ pools }) => {
        const template = pools.get(pool)?.spec.template.spec;
        return template && systems.membersOf(pool).some((it) => systems.isOutdated(it, template));
      });
    const beyondMax = Math.min(...wishes.since(0).map(({ pools }) => this.#mostOf(pools.get(pool)?.spec)));
    this.#least = Math.min(beyondMax, Math.max(0, serving.length - (changing ? (spec?.maxSurge ?? 1) : 0)));
    this.#most = Infinity;
    this.#fromZero = false;
    for (const system of systems.all) system.chosen &&= "perhaps";
  }

  rest(): void {
    const { systems, find } = this.#c;
    for (const system of systems.membersOf(pool)) {
      if (system.chosen === "surely") find("requests", `the autoscaler removed ${system.host}, which is still there`);
      system.chosen = undefined;
    }
    this.#least = keptMembers(this.#c, pool).length;
    this.#most = this.#least;
    this.#fromZero = this.#bounds?.min === 0;
  }

  /** What the pool may have been told to shrink to by a revision since the last rest. */
  #mostOf(spec: { readonly autoscaling?: Bounds; readonly replicas?: number } | undefined): number {
    return spec?.autoscaling?.max ?? spec?.replicas ?? 0;
  }

  #bounded(size: number): number {
    return Math.max(this.#bounds?.min ?? 0, Math.min(this.#bounds?.max ?? 0, size));
  }

  /** Whether the pool had just this many members, all up to date and none about to be replaced. */
  #isWhole(size: number, chosen: readonly System[]): boolean {
    const { systems, wishes } = this.#c;
    const template = wishes.current.pools.get(pool)?.spec.template.spec;
    const members = new Set([...keptMembers(this.#c, pool), ...chosen]);
    const isSettled = (it: System): boolean =>
      template !== undefined && !systems.isOutdated(it, template) && !wishes.of(it.host ?? "").replace;
    return members.size === size && [...members].every(isSettled);
  }

  #judgeHolds(): void {
    const { systems, world, find } = this.#c;
    for (const { chosen, host } of systems.membersOf(pool)) {
      if (chosen === "surely" && systems.statusOf(host)?.hold?.reason === "MassChange" && this.size !== undefined)
        find("maxDestroy", `the autoscaler's removal of ${host} waits for approval`);
    }
    const held =
      this.#fromZero && world.hosts().find(({ status }) => status?.pool && status.hold?.reason === "MassCreate");
    if (held) find("maxCreate", `the autoscaler's new member ${held.metadata.name} waits for approval`);
  }
}
