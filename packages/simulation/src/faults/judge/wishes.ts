import {
  type Host,
  type HostClusterSpec,
  type HostPool,
  type HostProviderSpec,
  type ObjectResource,
  type Resource,
  sameData,
  second,
} from "@hostwright/core";
import { isObject } from "../repository.ts";

/** A request that is on its way cannot be called back, so news takes this long to bind a manager. */
export const inFlightMs = 5 * second;

/** An object as it was last applied. */
export type Applied<R> = R & { readonly removed: boolean };

/** An inventory. Hosts and pools are keyed by their first name, which a rename does not change. */
export interface Revision {
  readonly at: number;
  readonly provider?: HostProviderSpec;
  readonly cluster?: HostClusterSpec;
  readonly hosts: ReadonlyMap<string, Applied<Host>>;
  readonly pools: ReadonlyMap<string, Applied<HostPool>>;
  readonly objects: ReadonlyMap<string, Applied<ObjectResource>>;
}

export interface Approval {
  readonly reason: string;
  /** The Host's `state` when it was given. */
  readonly state: string | undefined;
}

/** What people have asked for one host, beside the inventory. Numbers are the times of asking, unless they say otherwise. */
export interface Requests {
  replace?: number;
  /** How many reboots were asked for and have not happened. */
  reboots: number;
  maintenance?: number;
  powerOff?: boolean;
  /** It was asked to be replaced with its whole pool, which makes that a roll. */
  withPool?: boolean;
  /** The roll that it was last asked to be part of. */
  roll?: string;
  forgotten?: number;
  /** A `retry` has ended a `forget`. */
  recalled?: number;
  /** How many images its machine had been sent when a person last put it back in service at the vendor. */
  flashesSeen?: number;
  approvals: Approval[];
}

/** Whether a commit removes something that is not to be destroyed, and so ends Hostwright's care for it. */
export function letsGo(before: Revision, after: Revision): boolean {
  const kept = (["hosts", "pools"] as const).some((kind) =>
    [...after[kind]].some(
      ([name, { removed, spec }]) => removed && !before[kind].get(name)?.removed && spec.deletionPolicy !== "Delete",
    ),
  );
  return kept || !after.provider || !after.cluster;
}

/** All that people have asked for. */
export class Wishes {
  /** Since the fleet was last at rest, oldest first. */
  #revisions: Revision[] = [{ at: 0, hosts: new Map(), pools: new Map(), objects: new Map() }];
  readonly #firstNames = new Map<string, string>();
  readonly #requests = new Map<string, Requests>();

  get current(): Revision {
    return this.#revisions.at(-1) as Revision;
  }

  /** The revisions that were in force at some time since then. */
  since(time: number): Revision[] {
    return this.#revisions.filter((_, index) => (this.#revisions[index + 1]?.at ?? Infinity) >= time);
  }

  firstName(name: string): string {
    return this.#firstNames.get(name) ?? name;
  }

  of(host: string): Requests {
    const requests = this.#requests.get(host) ?? { approvals: [], reboots: 0 };
    this.#requests.set(host, requests);
    return requests;
  }

  get requests(): ReadonlyMap<string, Requests> {
    return this.#requests;
  }

  commit(resources: readonly Resource[], at: number): void {
    const before = this.current;
    const hosts = resources.filter((resource) => resource.kind === "Host");
    const pools = resources.filter((resource) => resource.kind === "HostPool");
    const revision = {
      at,
      provider: resources.find((resource) => resource.kind === "HostProvider")?.spec,
      cluster: resources.find((resource) => resource.kind === "HostCluster")?.spec,
      hosts: this.#applied(before.hosts, hosts),
      pools: this.#applied(before.pools, pools),
      objects: this.#applied(before.objects, resources.filter(isObject)),
    };
    this.#revisions.push(revision);
    // Changing a forgotten Host, or putting it back, asks for it to be managed.
    for (const [name, { removed, spec }] of revision.hosts) {
      const was = before.hosts.get(name);
      const requests = this.of(name);
      // The manual says that a forget ends a maintenance.
      if (!removed && (was?.removed || !sameData(was?.spec, spec)) && requests.forgotten !== undefined)
        Object.assign(requests, { forgotten: undefined, maintenance: undefined });
    }
    for (const [name, { removed }] of revision.objects) if (!removed) this.of(name).forgotten = undefined;
  }

  /** Gives an autoscaled pool a size, as if a revision had. */
  resize(name: string, replicas: number, at: number): void {
    const { current } = this;
    const pool = current.pools.get(name);
    if (!pool || pool.spec.replicas === replicas) return;
    const pools = new Map(current.pools).set(name, { ...pool, spec: { ...pool.spec, replicas } });
    this.#revisions.push({ ...current, at, pools });
  }

  /** Requests live in the store and in the mark. With both lost, nothing is left of those that were made before. */
  dropBefore(host: string, time: number): void {
    const requests = this.of(host);
    for (const request of ["forgotten", "maintenance"] as const) {
      if ((requests[request] ?? Infinity) < time) requests[request] = undefined;
    }
  }

  /** A roll stops at a host that is not back, and one that a person takes into maintenance meanwhile is not. */
  waitsInRoll(host: string): boolean {
    const { roll } = this.of(host);
    return (
      roll !== undefined && [...this.#requests.values()].some((it) => it.roll === roll && it.maintenance !== undefined)
    );
  }

  /** Every one-off request and approval has had its effect, unless it waits for its host to be managed again. */
  rest(): void {
    this.#revisions = [this.current];
    for (const [host, requests] of this.#requests) {
      requests.approvals = [];
      requests.withPool &&= requests.maintenance !== undefined;
      const waits = requests.maintenance ?? requests.forgotten;
      if (waits === undefined && !this.waitsInRoll(host))
        Object.assign(requests, { replace: undefined, reboots: 0, roll: undefined });
    }
  }

  #applied<R extends Host | HostPool | ObjectResource>(
    before: ReadonlyMap<string, Applied<R>>,
    now: R[],
  ): Map<string, Applied<R>> {
    const applied = new Map([...before].map(([name, resource]) => [name, { ...resource, removed: true }]));
    for (const resource of now) {
      const { metadata, spec } = resource;
      if (typeof spec.previousName === "string") this.#firstNames.set(metadata.name, this.firstName(spec.previousName));
      applied.set(this.firstName(metadata.name), { ...resource, removed: false });
    }
    return applied;
  }
}
