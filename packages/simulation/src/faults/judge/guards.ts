import { hour, minute } from "@hostwright/core";
import { type Case, inForce } from "./case.ts";
import { type Cause, isApproved, keptMembers } from "./consent.ts";
import type { System } from "./systems.ts";
import { inFlightMs, type Revision } from "./wishes.ts";

/** The time between allowing a destruction and the vendor's beginning it, which the hour is shortened by. */
const slackMs = { cloud: inFlightMs, physical: 5 * minute };
/** A create may have to wait for a slot, or for stock, after it was allowed. */
const windowMs = 55 * minute;

/** `maxDestroy` and `maxCreate`, for named hosts and pools alike. */
export class Guards {
  readonly #c: Case;
  #destroyed: { readonly at: number; readonly host?: string }[] = [];
  #added: number[] = [];
  #restartedAt = -Infinity;
  /** The most servers that each pool or named host has had. */
  readonly #peaks = new Map<string, number>();
  /** The members that another has been exchanged for, and under which revision. A later roll may be back to them. */
  readonly #exchanged = new WeakMap<System, Revision>();
  /** The provider is getting its first servers. */
  #founding = true;

  constructor(c: Case) {
    this.#c = c;
  }

  /** The counts go with the provider's status. */
  restart(): void {
    this.#destroyed = [];
    this.#added = [];
    this.#restartedAt = this.#c.world.clock.now();
  }

  rest(): void {
    const ours = this.#c.systems.all.filter(({ host }) => host !== undefined);
    const quiet = this.#c.world.clock.now() - this.#c.wishes.current.at > 10 * minute;
    this.#founding = ours.length === 0 || (this.#founding && !quiet && !this.#c.world.store.atomicApply);
  }

  destroy(system: System, causes: readonly Cause[], at: number): void {
    if (causes.includes("overwritable") || causes.includes("approved") || system.chosen) return;
    // A destruction is counted when it begins, so one that is only finished after a restart was among the old counts.
    if (at < this.#restartedAt || isApproved(this.#c, system.host, "MassChange")) return;
    const withPool = causes.includes("requested") && this.#c.wishes.of(system.host ?? "").withPool;
    if ((causes.includes("outdated") || withPool) && this.#isExchanged(system)) return;
    this.#count(system, at, at);
  }

  /** A server that has vanished is made anew. It was found gone at some time between the two. */
  remake(system: System, at: number): void {
    if (!system.wasShown || system.recordLost || isApproved(this.#c, system.host, "MassChange", "Vanished")) return;
    this.#count(system, system.seenAt ?? at, at);
  }

  #count({ host }: System, earliest: number, latest: number): void {
    const since = latest - hour + slackMs[this.#c.account.provider.kind];
    this.#destroyed = [...this.#destroyed, { at: earliest, host }].filter(({ at }) => at > since);
    const byDefault = Math.max(3, Math.floor((this.#c.systems.all.length + this.#destroyed.length) / 10));
    const limit = Math.max(...this.#c.wishes.since(0).map(({ provider }) => provider?.maxDestroy ?? byDefault));
    if (this.#destroyed.length <= limit) return;
    const names = this.#destroyed.map(({ host }) => host).join(", ");
    this.#c.find("maxDestroy", `${names} are destroyed within an hour with no approval, and the limit is ${limit}`);
  }

  create(system: System): void {
    const { systems, wishes } = this.#c;
    // With the state and every server lost, nothing tells the next ones from a provider's first.
    const earlier = systems.all.filter((other) => other !== system && other.host);
    this.#founding ||= earlier.length > 0 && earlier.every(({ vanished, recordLost }) => vanished && recordLost);
    const owner = system.pool ?? system.host ?? "";
    const asked = wishes.current.pools.get(owner)?.spec.replicas ?? 1;
    const size = Math.min(asked, system.pool ? keptMembers(this.#c, system.pool).length : 1);
    if (size <= (this.#peaks.get(owner) ?? 0)) return;
    this.#peaks.set(owner, size);
    if (inForce(this.#c).some(({ pools }) => size > (pools.get(owner)?.spec.autoscaling?.min ?? Infinity))) return;
    this.#founding ||= systems.all.every(
      (other) => other === system || !other.host || other.vanished || this.#isGivenAway(other),
    );
    if (this.#founding || isApproved(this.#c, system.host, "MassCreate")) return;
    this.#added = [...this.#added.filter((at) => at > system.bornAt - windowMs), system.bornAt];
    const byDefault = Math.max(20, systems.all.length - this.#added.length);
    const limit = Math.max(...wishes.since(0).map(({ provider }) => provider?.maxCreate ?? byDefault));
    if (this.#added.length <= limit) return;
    this.#c.find("maxCreate", `${this.#added.length} servers are added within an hour, and the limit is ${limit}`);
  }

  /** A server that a person has had forgotten and unmarked is no longer one of the provider's. */
  #isGivenAway({ host = "", server }: System): boolean {
    return this.#c.wishes.of(host).forgotten !== undefined && !server?.mark;
  }

  /** A roll does not count where a member that has passed a check takes the old one's place. */
  #isExchanged(system: System): boolean {
    const { systems, wishes } = this.#c;
    return inForce(this.#c).some(({ pools }) => {
      const spec = pools.get(system.pool ?? "")?.spec;
      if (!system.pool || !spec || !(spec.template.spec.node || spec.readiness)) return false;
      const others = keptMembers(this.#c, system.pool).filter((member) => member !== system && member.hasServed);
      const proven = others.filter((member) => systems.isUpToDate(member, spec.template.spec));
      const successor = proven.find((member) => this.#exchanged.get(member) !== wishes.current);
      if (successor) this.#exchanged.set(successor, wishes.current);
      return successor !== undefined || (proven.length > 0 && others.length < (spec.replicas ?? 0));
    });
  }
}
