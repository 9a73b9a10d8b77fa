import { randomBytes } from "node:crypto";
import {
  type Clock,
  inventoryLease,
  type Leases,
  longestSince,
  type Moment,
  momentOf,
  wallTime,
} from "@hostwright/core";
import { hasStatus, type KubeApi, type KubeResult } from "@hostwright/kube-watch";
import { Listeners } from "../listeners.ts";
import type { OpenOptions } from "../options.ts";
import { nextHandOver } from "./balance.ts";
import { claimed, type Lease, replicaPrefix, wantsAnnotation } from "./lease.ts";
import { LeaseTable } from "./table.ts";

export interface LeaseOptions extends OpenOptions {
  /** Such as the pod's name. A random suffix is added, so that two processes are never taken for one. */
  readonly identity: string;
  readonly clock: Clock;
  /** How long a silent holder keeps its Lease. It stops acting after two thirds of that. Default 15 s. */
  readonly durationMs?: number;
}

class KubernetesLeases implements Leases {
  readonly table: LeaseTable;
  readonly #options: LeaseOptions;
  readonly #clock: Clock;
  readonly #durationMs: number;
  readonly #me: string;
  readonly #presence: string;
  readonly #listeners = new Listeners<string>();
  /** When the last renewal that succeeded was sent. Nobody can have seen it, and begun to count, before that. */
  readonly #renewedAt = new Map<string, Moment>();
  /** Leases that wait for the next tick, or for news, after a failure. */
  readonly #resting = new Set<string>();
  readonly #writes = new Map<string, Promise<void>>();
  readonly #announced = new Set<string>();
  #wanted: ReadonlySet<string> = new Set();
  #cancelTick: () => void;
  #closed = false;
  /** What has been reported since the last write that succeeded. */
  readonly #reported = new Set<string>();

  constructor(api: KubeApi, options: LeaseOptions) {
    const { namespace = api.namespace, identity, clock, durationMs = 15_000 } = options;
    const suffix = randomBytes(6).toString("hex");
    this.#options = options;
    this.#clock = clock;
    this.#durationMs = durationMs;
    this.#me = `${identity}_${suffix}`;
    this.#presence = replicaPrefix + suffix;
    this.table = new LeaseTable(api, {
      namespace,
      clock,
      timeoutMs: durationMs / 3,
      onChange: (name) => {
        this.#resting.delete(name);
        this.#step(name);
      },
      onProblem: (message) => this.#report(message),
    });
    this.#cancelTick = this.#scheduleTick();
  }

  want(names: readonly string[]): void {
    if (this.#closed) return;
    this.#wanted = new Set(names);
    this.#stepAll();
  }

  holds(name: string): boolean {
    return this.#wanted.has(name) && this.#age(name) < (this.#durationMs * 2) / 3;
  }

  subscribe(listener: (name: string) => void): () => void {
    return this.#listeners.add(listener);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#wanted = new Set();
    this.#cancelTick();
    this.#resting.clear();
    this.#stepAll();
    while (this.#writes.size > 0) await Promise.all(this.#writes.values());
    this.table.watch.stop();
  }

  #age(name: string): number {
    const renewedAt = this.#renewedAt.get(name);
    return renewedAt ? longestSince(this.#clock, renewedAt) : Infinity;
  }

  #scheduleTick(): () => void {
    return this.#clock.after(this.#durationMs / 15, () => {
      this.#cancelTick = this.#scheduleTick();
      this.#resting.clear();
      this.#balance();
      this.#stepAll();
    });
  }

  #stepAll(): void {
    for (const name of new Set([...this.#wanted, this.#presence, ...this.table.sightings.keys()])) this.#step(name);
  }

  #step(name: string): void {
    const seen = this.table.sightings.get(name);
    const mine = seen?.holder === this.#me;
    if (!mine || !seen.lease) this.#renewedAt.delete(name);
    this.#announce(name);
    if (this.#writes.has(name) || this.#resting.has(name)) return;
    const free = !seen?.holder || this.#clock.now() >= seen.expiresAt;
    const wanted = name === this.#presence ? this.#wanted.size > 0 : this.#wanted.has(name);
    if (!wanted) this.#tidy(name, seen?.lease, { mine, free });
    else if (mine ? this.#age(name) >= this.#durationMs / 5 : free) this.#begin(name, this.#claim(name, this.#me));
  }

  /** Gives up a Lease that we do not want, and clears away what dead replicas left. */
  #tidy(name: string, lease: Lease | undefined, { mine, free }: { mine: boolean; free: boolean }): void {
    if (!lease) {
      if (free) this.table.sightings.delete(name);
    } else if (name.startsWith(replicaPrefix)) {
      if (mine || free) this.#begin(name, this.table.remove(lease));
    } else if (mine) this.#begin(name, this.#claim(name, ""));
  }

  #announce(name: string): void {
    const held = this.holds(name);
    if (held === this.#announced.has(name)) return;
    if (held) this.#announced.add(name);
    else this.#announced.delete(name);
    this.#listeners.tell(name);
  }

  /** The Lease goes straight to its new holder. Set free, it would be taken back at once. */
  #balance(): void {
    const live = [...this.table.sightings].filter(([, { lease, expiresAt }]) => lease && this.#clock.now() < expiresAt);
    const accounts = live.filter(([name]) => name !== inventoryLease && !name.startsWith(replicaPrefix));
    // A replica that has missed two renewals may be dead, and would leave the account idle for a whole term.
    const lately = this.#clock.now() + this.#durationMs / 2;
    const others = live
      .filter(([name, { renewed, expiresAt }]) => name.startsWith(replicaPrefix) && renewed && expiresAt > lately)
      .map(([, { holder, lease }]) => ({
        holder,
        wants: lease?.metadata.annotations?.[wantsAnnotation]?.split(",") ?? [],
      }));
    const move = nextHandOver(this.#me, new Map(accounts.map(([name, { holder }]) => [name, holder])), others);
    if (move && this.#writes.size === 0) this.#begin(move.name, this.#claim(move.name, move.to));
  }

  async #claim(name: string, holder: string): Promise<KubeResult<unknown>> {
    if (holder !== this.#me) this.#renewedAt.delete(name);
    const sentAt = momentOf(this.#clock);
    const wants = name === this.#presence ? [...this.#wanted].join(",") : undefined;
    const lease = claimed(name, this.table.sightings.get(name)?.lease, {
      holder,
      durationMs: this.#durationMs,
      now: wallTime(sentAt),
      wants,
    });
    const result = await this.table.write(lease);
    // If it lapsed meanwhile, subscribers hear of the loss before they hear of the win.
    this.#announce(name);
    if (result.kind === "ok" && holder === this.#me) this.#renewedAt.set(name, sentAt);
    return result;
  }

  #begin(name: string, write: Promise<KubeResult<unknown>>): void {
    const seen = this.table.sightings.get(name);
    const settled = write.then((result) => {
      this.#writes.delete(name);
      if (result.kind === "ok") this.#reported.clear();
      else if (this.table.sightings.get(name) === seen) this.#resting.add(name);
      if (result.kind !== "ok" && !hasStatus(result, 409) && !name.startsWith(replicaPrefix))
        this.#report(`cannot write the Lease for ${name}: ${result.message}`);
      this.#step(name);
    });
    this.#writes.set(name, settled);
    this.#announce(name);
  }

  #report(message: string): void {
    if (!this.#reported.has(message)) this.#options.onProblem?.(message);
    this.#reported.add(message);
  }
}

/** One Lease for each name. It rejects if the Leases cannot be read. */
export async function openKubernetesLeases(api: KubeApi, options: LeaseOptions): Promise<Leases> {
  const leases = new KubernetesLeases(api, options);
  const failure = await leases.table.watch.started;
  if (!failure) return leases;
  await leases.close();
  throw new Error(`cannot read the Leases in namespace ${options.namespace ?? api.namespace}: ${failure.message}`);
}
