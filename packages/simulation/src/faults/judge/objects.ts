import {
  minute,
  type ObjectKind,
  type ObjectResource,
  objectKinds,
  type Resource,
  type StoreChange,
} from "@hostwright/core";
import type { ObjectControls } from "@hostwright/testkit";
import { blockOf } from "../dialects.ts";
import { objectNames } from "../repository.ts";
import { type Case, inForce, isKnown } from "./case.ts";
import { isApproved, isJustRemoved, isManaged } from "./consent.ts";
import { type System, specOf } from "./systems.ts";
import type { Applied, Revision } from "./wishes.ts";

/** A network, firewall, placement group or load balancer that Hostwright has made. */
export interface Made {
  readonly kind: ObjectKind;
  readonly id: string;
  /** Since when each server has used it. */
  users: ReadonlyMap<string, number>;
  /** The state or the HostProvider has been away since the fleet last rested with it in the inventory. */
  mayBeUnknown: boolean;
}

/** A vendor may take this long from a delete request until the object is gone. */
const deleteMs = minute;

export function appliedOf(kind: ObjectKind, { objects }: Revision): Applied<ObjectResource> | undefined {
  return objects.get(objectNames[kind]);
}

/** Judges what appears and disappears at the vendor, and what is around each server. */
export class Objects {
  readonly #c: Case;
  readonly #made = new Map<string, Made>();
  /** What the account had from the start. */
  readonly #others = new Set<string>();
  readonly #unreported = new Set<string>();
  readonly #booted = new WeakSet<System>();
  readonly #deleted: (kind: ObjectKind) => void;
  #vendor: ObjectControls | undefined;
  #targeted: readonly string[] = [];

  constructor(c: Case, deleted: (kind: ObjectKind) => void) {
    this.#c = c;
    this.#deleted = deleted;
  }

  /** Histories without such objects are spared the cost of looking. */
  watch(vendor: ObjectControls): void {
    this.#vendor = vendor;
    void this.#c.world.store.subscribe((change) => this.#stored(change));
    for (const kind of objectKinds) for (const id of vendor.ids(kind)) this.#others.add(id);
  }

  of(kind: ObjectKind): Made[] {
    return [...this.#made.values()].filter((it) => it.kind === kind);
  }

  vanish({ kind, id }: Made): void {
    this.#vendor?.vanish(kind, id);
    this.#made.delete(id);
  }

  setMayBeUnknown(): void {
    for (const made of this.#made.values()) made.mayBeUnknown = true;
  }

  rest(): void {
    const { current } = this.#c.wishes;
    for (const made of this.#made.values()) made.mayBeUnknown &&= appliedOf(made.kind, current)?.removed !== false;
  }

  refresh(): void {
    const vendor = this.#vendor;
    if (!vendor) return;
    const now = this.#c.world.clock.now();
    for (const kind of objectKinds) {
      const ids = vendor.ids(kind).filter((id) => !this.#others.has(id));
      for (const made of this.of(kind)) if (!ids.includes(made.id)) this.#delete(made);
      for (const id of ids) {
        const made = this.#made.get(id) ?? this.#create(kind, id);
        made.users = new Map(vendor.users(kind, id).map((user) => [user, made.users.get(user) ?? now]));
      }
    }
    this.#targeted = vendor.targeted();
  }

  /** What its Host names has to be on a server by the time that it runs. */
  boot(system: System): void {
    if (!this.#vendor || system.found || this.#booted.has(system) || !this.#c.systems.isUp(system)) return;
    this.#booted.add(system);
    const asked = this.#c.wishes.since(system.bornAt - minute);
    for (const kind of ["HostNetwork", "HostFirewall", "HostPlacementGroup"] as const) {
      const wanted = asked.every((revision) =>
        kind === "HostPlacementGroup"
          ? revision.pools.get(system.pool ?? "")?.spec.spread?.hosts
          : this.#names(specOf(system, revision), kind),
      );
      const has = this.of(kind).some(({ users }) => users.has(system.place));
      if (wanted && !has) this.#c.find("first boot", `${system.host} runs without its ${kind}`);
    }
  }

  /** Call it before `refresh` has seen the server go. */
  goDown({ place, host }: System): void {
    const managed = this.#c.wishes
      .since(0)
      .every((revision) => appliedOf("HostLoadBalancer", revision)?.removed === false);
    if (managed && this.#targeted.includes(place)) this.#c.find("traffic", `${host} goes down while it is a target`);
  }

  /** A version that left the store before any manager had reported on it might as well never have been applied. */
  #stored({ kind: change, resource: { kind, metadata, status } }: StoreChange): void {
    const unreported = this.#unreported.delete(kind);
    if (!metadata.deletionTimestamp && status?.observedGeneration !== metadata.generation) this.#unreported.add(kind);
    if (change === "removed" && unreported)
      for (const made of this.#made.values()) made.mayBeUnknown ||= made.kind === kind;
  }

  #names(spec: Parameters<typeof blockOf>[1] | undefined, kind: ObjectKind): boolean {
    return JSON.stringify(spec ? blockOf(this.#c.account.type, spec) : {}).includes(`"${objectNames[kind]}"`);
  }

  #isNamed(kind: ObjectKind, { hosts, pools, objects }: Revision): boolean {
    const users: Applied<Resource>[] = [
      ...[...hosts.values()].filter(({ spec }) => spec.state !== "Absent"),
      ...pools.values(),
      ...objects.values(),
    ];
    return users.some(
      (it) => !it.removed && this.#names((it.kind === "HostPool" ? it.spec.template.spec : it.spec) as never, kind),
    );
  }

  #create(kind: ObjectKind, id: string): Made {
    const c = this.#c;
    if (kind !== "HostPlacementGroup" && this.of(kind).length > 0) c.find("creation", `a second ${kind} is made`);
    const asks = (revision: Revision): boolean =>
      kind === "HostPlacementGroup"
        ? [...revision.pools.values()].some(({ removed }) => !removed)
        : appliedOf(kind, revision)?.removed === false;
    if (!inForce(c).some((revision) => revision.provider?.mode !== "Observe" && asks(revision))) {
      c.find("creation", `a ${kind} is made that no inventory asks for`);
    }
    const made = { kind, id, users: new Map(), mayBeUnknown: false };
    this.#made.set(id, made);
    return made;
  }

  #delete({ kind, id, users }: Made): void {
    const c = this.#c;
    const name = objectNames[kind];
    const now = c.world.clock.now();
    this.#made.delete(id);
    const [user] = [...users].filter(([, since]) => isKnown(c, since)).map(([server]) => server);
    const mayStrand = kind === "HostLoadBalancer" && isApproved(c, name, "InUse");
    if (user && !mayStrand) c.find("in use", `a ${kind} is deleted while server ${user} uses it`);
    // An empty placement group is nothing that anybody could miss.
    if (kind === "HostPlacementGroup") return;
    this.#deleted(kind);
    const revisions = c.wishes.since(now - deleteMs);
    const givenUp = (revision: Revision): boolean => {
      const applied = appliedOf(kind, revision);
      const deletes = applied?.spec.deletionPolicy === "Delete" && !isKnown(c, c.wishes.of(name).forgotten);
      return (
        isManaged(undefined, revision) && applied?.removed === true && (deletes || isApproved(c, name, "Retained"))
      );
    };
    if (!revisions.some(givenUp)) c.find("data", `the ${kind} is deleted, and nobody gave it up`);
    if (revisions.every((it) => this.#isNamed(kind, it))) c.find("in use", `the ${kind} is deleted while it is named`);
    if (isJustRemoved(c, (revision) => appliedOf(kind, revision))) {
      c.find("data", `the ${kind} is deleted before removals have stopped`);
    }
  }
}
