import { conditionOf, type HostPoolSpec, minute, second } from "@hostwright/core";
import { type Case, inForce, isKnown } from "./case.ts";
import { isApproved } from "./consent.ts";
import type { System } from "./systems.ts";
import { judgeBeginning } from "./windows.ts";
import { inFlightMs, type Revision } from "./wishes.ts";

/** The limits of pools and of the cluster on how many servers are out at once. */
export class Availability {
  readonly #c: Case;
  /** The named hosts whose system Hostwright has destroyed, until its successor serves, and since when each is out. */
  readonly #replaced = new Map<string, number>();

  /** The members that are out with room for a stop, and have not yet had the room that their destruction needs. */
  readonly #unreplaced = new Set<System>();

  constructor(c: Case) {
    this.#c = c;
  }

  /** Hostwright cordons or stops a system. Taking one that does not serve costs nothing. */
  takeOut(system: System): void {
    const first = system.takenOutAt === undefined;
    if (!first) return;
    judgeBeginning(this.#c, system);
    // The simulated vendors put a server aside by booting a rescue system.
    const serves = this.#c.systems.isWell(system) && !this.#isCordonedByOthers(system) && !system.asideAt;
    // That hold asks a person to drain the Node by hand, so they have taken it out.
    if (serves && !isApproved(this.#c, system.host, "NodeNotFound")) this.#check(system, "stop");
    if (serves && system.pool && this.#breach(system, "destroy")) this.#unreplaced.add(system);
    system.takenOutAt = this.#c.world.clock.now();
  }

  destroy(system: System): void {
    const serves = this.#c.systems.isWell(system) && system.takenOutAt === undefined;
    if (system.pool && (serves || this.#unreplaced.has(system))) this.#check(system, "destroy");
    if (system.host && system.node && !system.pool)
      this.#replaced.set(system.host, system.takenOutAt ?? this.#c.world.clock.now());
  }

  refresh(): void {
    const { world, systems } = this.#c;
    for (const system of this.#unreplaced) {
      // One that has broken meanwhile would not have come back from its stop.
      if (system.takenOutAt === undefined || system.broken || !this.#breach(system, "destroy"))
        this.#unreplaced.delete(system);
    }
    for (const system of systems.all) {
      const justReset = world.clock.now() - (system.resetAt ?? 0) < (system.node ? 15 * second : second);
      if (justReset || !systems.isWell(system) || world.cluster.node(system.node ?? "")?.cordonedByUs) continue;
      system.takenOutAt = undefined;
      this.#replaced.delete(system.host ?? "");
    }
  }

  rest(): void {
    this.#replaced.clear();
  }

  #isCordonedByOthers({ node }: System): boolean {
    return this.#c.world.cluster.node(node ?? "")?.cordonedByOthers === true;
  }

  /** A server that fails by itself counts as out once its Node or its own status has said so for a minute. */
  #isOut(system: System): boolean {
    if (system.takenOutAt !== undefined || !system.hasServed) return true;
    if (this.#c.systems.isWell(system)) return false;
    const { cluster, clock } = this.#c.world;
    const seen = cluster.observe(system.node ?? "", undefined);
    if (seen.kind === "present" && !seen.node.ready && clock.now() - (system.illness?.from ?? Infinity) > minute)
      return true;
    const ready = conditionOf(this.#c.systems.statusOf(system.host), "Ready");
    return ready?.status === "False" && clock.now() - Date.parse(ready.lastTransitionTime) > minute;
  }

  #check(system: System, act: "stop" | "destroy"): void {
    const breach = this.#breach(system, act);
    if (breach) this.#c.find("availability", `${system.host} is taken out, ${breach}`);
  }

  #breach(system: System, act: "stop" | "destroy"): string | undefined {
    const breaches = inForce(this.#c).map((revision) =>
      system.pool ? this.#poolBreach(system, system.pool, act, revision) : this.#clusterBreach(system, revision),
    );
    return breaches.every(Boolean) ? breaches.at(-1) : undefined;
  }

  #roomOf({ maxUnavailable = 0, maxSurge }: HostPoolSpec, act: "stop" | "destroy"): number {
    const surges = act === "destroy" && this.#c.account.provider.kind === "cloud" && maxSurge !== 0;
    return surges ? maxUnavailable : Math.max(1, maxUnavailable);
  }

  #poolBreach(system: System, name: string, act: "stop" | "destroy", { pools }: Revision): string | undefined {
    const pool = pools.get(name);
    if (!pool || pool.removed || this.#c.systems.isUnclaimed(system)) return undefined;
    // Requests overtake one another. A reboot that has only just arrived is judged as the later of the two, by its own room.
    const overtook = ({ resetAt, takenOutAt, going }: System): boolean =>
      act === "destroy" &&
      !going &&
      resetAt !== undefined &&
      takenOutAt !== undefined &&
      !isKnown(this.#c, takenOutAt) &&
      !isKnown(this.#c, resetAt);
    const left = this.#c.systems.membersOf(name).filter((it) => it !== system && (!this.#isOut(it) || overtook(it)));
    const least = (pool.spec.replicas ?? 0) - this.#roomOf(pool.spec, act);
    return left.length < least ? `which leaves its pool ${left.length} members where it needs ${least}` : undefined;
  }

  #clusterBreach(system: System, { cluster, hosts }: Revision): string | undefined {
    if (!cluster || !system.node) return undefined;
    const down = this.#c.systems.all.filter((other) => other.node && !other.pool && this.#isOut(other));
    // Once a Host is gone, only its cluster's status tells that it was ever a Node. Without that, it is put back as a new one.
    const replaced = [...this.#replaced].flatMap(([name, since]) => {
      const revisions = this.#c.wishes.since(since - inFlightMs);
      const statusLost = this.#c.stateLostAt >= since || revisions.some((it) => !it.cluster);
      return statusLost && revisions.some((it) => it.hosts.get(name)?.removed) ? [] : name;
    });
    const out = [...new Set([...down.map(({ host }) => host ?? ""), ...replaced])].filter((name) => {
      const host = hosts.get(name);
      const { maintenance, forgotten } = this.#c.wishes.of(name);
      // A server that was off when it was adopted is left off, unless its Host says otherwise.
      const adoptedOff = down.some((it) => it.host === name && it.adoptedOff);
      const { state = "Provisioned", powered = !adoptedOff, node } = host?.spec ?? {};
      const wantedBack = host?.removed === false && state === "Provisioned" && powered && node;
      return name !== system.host && wantedBack && maintenance === undefined && forgotten === undefined;
    });
    return out.length >= (cluster.maxUnavailable ?? 1) ? `while the cluster lacks ${out.join(" and ")}` : undefined;
  }
}
