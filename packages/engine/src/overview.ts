import type { Allowance, Host, HostProvider, Outlook, Purpose, Resource, Server, Standing } from "@hostwright/core";
import type { ClusterRuntime } from "./cluster-runtime.ts";
import type { Context } from "./context.ts";
import type { HostEntry } from "./host-entry.ts";
import type { PoolRuntime } from "./pool-runtime.ts";
import type { ProviderRuntime } from "./provider-runtime.ts";
import { connecting } from "./provider-sight.ts";

interface Parts {
  readonly providers: ReadonlyMap<string, ProviderRuntime>;
  readonly clusters: ReadonlyMap<string, ClusterRuntime>;
  readonly pools: ReadonlyMap<string, PoolRuntime>;
  /** Whether nothing is waiting to be decided. */
  readonly quiet: () => boolean;
}

export interface HostView {
  /** With the newest status, stored or not. */
  readonly host: Host;
  /** These three are undefined for a host that another manager has. */
  readonly standing?: Standing;
  readonly purpose?: Purpose;
  readonly server?: Server;
}

export interface AccountState {
  readonly hostProvider: HostProvider;
  readonly leads: boolean;
  /** When the newest complete listing began. Last-seen times are kept in memory only. */
  readonly listedAt?: number;
  readonly allowances: readonly Allowance[];
  readonly inFlight: number;
  readonly queued: number;
}

export type Progress =
  /** Something is being done, waited for or retried. */
  | "working"
  /** Everything is as wanted. */
  | "converged"
  /** What is left needs a person. */
  | "blocked";

/** A read-only view of the engine. */
export class Overview {
  readonly #context: Context;
  readonly #parts: Parts;

  constructor(context: Context, parts: Parts) {
    this.#context = context;
    this.#parts = parts;
  }

  /** Whether the engine has nothing to decide or perform until time passes or something changes. */
  get idle(): boolean {
    const { providers, pools, quiet } = this.#parts;
    const connected = ({ leads, sight, busy }: ProviderRuntime): boolean => !busy && (!leads || sight !== connecting);
    return quiet() && [...providers.values()].every(connected) && [...pools.values()].every(({ busy }) => !busy);
  }

  get progress(): Progress {
    const { providers, pools, quiet } = this.#parts;
    if (!quiet()) return "working";
    let blocked = false;
    for (const { standing, awaitsListing } of this.#context.catalog.entries.values()) {
      if ((standing?.tone !== "ready" && standing?.tone !== "blocked") || awaitsListing > 0) return "working";
      blocked ||= standing.tone === "blocked";
    }
    const accounts = [...providers.values()].map(({ outlook }) => outlook?.tone ?? "unknown");
    if (!this.idle || accounts.includes("unknown") || [...pools.values()].some(({ scheduled }) => scheduled))
      return "working";
    const tones = [...accounts, ...[...pools.values()].map(({ outlook }) => outlook?.tone)];
    return blocked || tones.some((tone) => tone !== "ready") ? "blocked" : "converged";
  }

  host(name: string): HostView | undefined {
    const entry = this.#context.catalog.entries.get(name);
    return entry && this.#view(entry);
  }

  hosts(): HostView[] {
    return [...this.#context.catalog.entries.values()].map((entry) => this.#view(entry));
  }

  /** The hosts of a cluster that have, or will have, a Node of this name. */
  hostsNamed(cluster: string, nodeName: string): Host[] {
    const { byNodeKey, byCluster } = this.#context.catalog;
    return [...byNodeKey.get(nodeName)]
      .filter((entry) => byCluster.get(cluster).has(entry) && (entry.status?.hostname ?? entry.name) === nodeName)
      .map(({ current }) => current);
  }

  /** Everything but Hosts, with the outlook that this engine has for it. */
  others(): { resource: Resource; outlook?: Outlook }[] {
    const { providers, clusters, pools } = this.#parts;
    return [...providers.values(), ...clusters.values(), ...pools.values()].map(({ current, outlook }) => ({
      resource: current,
      outlook,
    }));
  }

  accounts(): AccountState[] {
    const now = this.#context.clock.now();
    return [...this.#parts.providers.values()].map(({ current, leads, link, slots, queue }) => ({
      hostProvider: current,
      leads,
      listedAt: link && link.account.index.listedAt > 0 ? link.account.index.listedAt : undefined,
      allowances: link?.account.budget.allowances(now) ?? [],
      inFlight: slots.inFlight,
      queued: queue.waiting,
    }));
  }

  /** Why statuses cannot be stored, if they cannot. */
  get storeProblem(): string | undefined {
    return this.#context.writer.problem;
  }

  #view(entry: HostEntry): HostView {
    const { current, standing, purpose, status, providerName } = entry;
    const server = this.#parts.providers
      .get(providerName)
      ?.link?.account.index.servers.get(status?.serverId ?? "")?.server;
    return { host: current, standing, purpose, server };
  }
}
