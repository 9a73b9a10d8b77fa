import type { CloudObject } from "../contract/cloud-object.ts";
import type { CloudProvider } from "../contract/provider.ts";
import { bindingOf } from "../host/state.ts";
import { poolOfMark } from "../host/wanted.ts";
import { isOurs } from "../mark.ts";
import { keyOfUse } from "../objects/uses.ts";
import { type Host, isRemoved, poolLabel } from "../resources.ts";
import { apiVersion } from "../schema/common.ts";
import type { PoolAction, PoolInput } from "./input.ts";
import type { Member } from "./members.ts";

function groupNamedBy(host: Host, provider: CloudProvider): string | undefined {
  const name = (host.spec[provider.type] as Record<string, unknown> | undefined)?.[
    provider.placementGroups?.field ?? ""
  ];
  return typeof name === "string" ? name : undefined;
}

/** The placement groups of a pool with `spread.hosts`, and who has a seat in each. */
export class Groups {
  readonly #input: PoolInput;
  readonly #provider: CloudProvider;
  /** The servers in each group, and by their names the members that will have one there. */
  readonly #seats = new Map<string, Set<string>>();
  readonly #byServer = new Map<string, string>();
  /** Names that are another's at the provider. */
  readonly #foreign = new Set<string>();
  /** The groups that carry the pool's mark, or that a member is in or is meant for. */
  readonly #own = new Set<string>();

  constructor(input: PoolInput, provider: CloudProvider, listed: readonly CloudObject[], members: readonly Member[]) {
    this.#input = input;
    this.#provider = provider;
    const { pool, fleet } = input;
    const fleetName = fleet.hostProviders.get(pool.spec.template.spec.provider)?.spec.fleet ?? "";
    for (const { name, mark, usedBy } of listed) {
      if (!isOurs(mark, fleetName)) {
        this.#foreign.add(name);
        continue;
      }
      if (poolOfMark(mark, fleet)?.metadata.name === pool.metadata.name) this.#own.add(mark.host);
      for (const { serverId = "" } of usedBy) {
        this.#byServer.set(serverId, mark.host);
        if (this.#isThere(serverId)) this.#seatsOf(mark.host).add(serverId);
      }
    }
    const listedAt = input.groups?.kind === "known" ? input.groups.view.listedAt : -Infinity;
    for (const member of members) {
      const serverId = bindingOf(member.record.state)?.serverId;
      const name = this.holding(serverId) ?? groupNamedBy(member.host, provider);
      if (name === undefined) continue;
      this.#own.add(name);
      // A member from before `spread.hosts` is replaced, and never takes the seat.
      // Only a listing that is newer than the member can tell that it is one.
      const outside = member.outdated && !this.holding(serverId) && listedAt > member.since;
      if (!outside) this.#seatsOf(name).add(serverId ?? member.name);
    }
  }

  /** A group goes on listing a deleted server for a moment. */
  #isThere(serverId: string): boolean {
    const { account } = this.#input;
    return account.kind !== "known" || !account.view.gone.has(serverId);
  }

  #seatsOf(name: string): Set<string> {
    const seats = this.#seats.get(name) ?? new Set();
    this.#seats.set(name, seats);
    return seats;
  }

  #size(): number {
    return this.#provider.placementGroups?.size ?? Infinity;
  }

  /** The group that the provider shows this server in. */
  holding(serverId: string | undefined): string | undefined {
    return this.#byServer.get(serverId ?? "");
  }

  /** The first group with room. The pool's next name is used only when all that it has are full. */
  vacant(): string {
    const hasRoom = (name: string): boolean => this.#seatsOf(name).size < this.#size() && !this.#foreign.has(name);
    const used = [...this.#own].sort((a, b) => a.localeCompare(b, "en", { numeric: true })).find(hasRoom);
    let name = used;
    for (let n = 1; name === undefined; n++) {
      const candidate = `${this.#input.pool.metadata.name}-${n}`;
      if (hasRoom(candidate)) name = candidate;
    }
    this.#own.add(name);
    return name;
  }

  seat(member: string): string {
    const name = this.vacant();
    this.#seatsOf(name).add(member);
    return name;
  }

  /** The group that a member's Host should name. One that has no server yet leaves a group that is too full. */
  of({ host, name, record: { state } }: Member): string {
    const named = groupNamedBy(host, this.#provider);
    const held = this.holding(bindingOf(state)?.serverId);
    if (held !== undefined || named === undefined) return held ?? this.vacant();
    const unsent = state.kind === "Unbound" || (state.kind === "Creating" && !state.sent);
    if (!unsent || this.#seatsOf(named).size <= this.#size()) return named;
    this.#seatsOf(named).delete(name);
    return this.seat(name);
  }

  /** Stores the groups that have no object. Each then makes, finds or deletes its own at the provider. */
  missing(): PoolAction[] {
    const { pool, fleet } = this.#input;
    const labels = { [poolLabel]: pool.metadata.name };
    const spec = { provider: pool.spec.template.spec.provider };
    const hostProvider = fleet.hostProviders.get(spec.provider);
    if (!hostProvider || isRemoved(hostProvider)) return [];
    return [...this.#own]
      .filter((name) => !fleet.objects.has(keyOfUse({ kind: "HostPlacementGroup", name })))
      .map((name) => ({
        kind: "group",
        group: { apiVersion, kind: "HostPlacementGroup", metadata: { name, labels }, spec },
      }));
  }
}
