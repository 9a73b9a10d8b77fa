import {
  type Allowance,
  type CloudObject,
  type Difference,
  type Host,
  type HostProvider,
  type HostSummary,
  momentOf,
  type ObjectPurpose,
  type ObjectResource,
  type Purpose,
  type Resource,
  type Server,
  type Summary,
  wallTime,
} from "@hostwright/core";
import { type Context, objectControllers } from "./context.ts";
import type { HostController } from "./controllers/host.ts";
import { besideHosts } from "./controllers/registry.ts";

export interface HostView {
  /** With the newest status, stored or not. */
  readonly host: Host;
  /** These three are undefined for a host that another manager has. */
  readonly summary?: HostSummary;
  readonly purpose?: Purpose;
  readonly server?: Server;
  /** What only a new install, or a reboot, would bring about. */
  readonly outdated?: readonly Difference[];
}

export interface ObjectView {
  readonly resource: ObjectResource;
  /** These three are undefined for an object that another manager has. */
  readonly summary?: Summary;
  readonly purpose?: ObjectPurpose;
  readonly object?: CloudObject;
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
  readonly #quiet: () => boolean;

  /** @param quiet Whether nothing is waiting to be decided. */
  constructor(context: Context, quiet: () => boolean) {
    this.#context = context;
    this.#quiet = quiet;
  }

  /** Whether the engine has nothing to decide or perform until time passes or something changes. */
  get idle(): boolean {
    return this.#quiet() && besideHosts(this.#context.controllers).every(({ busy }) => !busy);
  }

  get progress(): Progress {
    const { controllers } = this.#context;
    if (!this.idle) return "working";
    let blocked = false;
    for (const group of [controllers.Host.values(), besideHosts(controllers)]) {
      for (const { progress } of group) {
        if (progress === "working") return progress;
        blocked ||= progress === "blocked";
      }
    }
    return blocked ? "blocked" : "converged";
  }

  host(name: string): HostView | undefined {
    const host = this.#context.controllers.Host.get(name);
    return host && this.#view(host);
  }

  hosts(): HostView[] {
    return [...this.#context.controllers.Host.values()].map((host) => this.#view(host));
  }

  /** The hosts of a cluster that have, or will have, a Node of this name. */
  hostsNamed(cluster: string, nodeName: string): Host[] {
    const { byNodeKey, byCluster } = this.#context.catalog;
    return [...byNodeKey.get(nodeName)]
      .filter((entry) => byCluster.get(cluster).has(entry) && (entry.status?.hostname ?? entry.name) === nodeName)
      .map(({ current }) => current);
  }

  /** The networks, firewalls, placement groups and load balancers. */
  objects(): ObjectView[] {
    return objectControllers(this.#context).map(({ current, summary, purpose, found }) => ({
      resource: current,
      summary,
      purpose,
      object: found,
    }));
  }

  /** Everything but Hosts, with this engine's summary of it. */
  others(): { resource: Resource; summary?: Summary }[] {
    return besideHosts(this.#context.controllers).map(({ current, summary }) => ({ resource: current, summary }));
  }

  accounts(): AccountState[] {
    const moment = momentOf(this.#context.clock);
    return [...this.#context.controllers.HostProvider.values()].map(({ current, leads, link, slots, queue }) => ({
      hostProvider: current,
      leads,
      listedAt: link && link.account.index.listedAt > 0 ? wallTime(moment, link.account.index.listedAt) : undefined,
      allowances: link?.account.budget.allowances(moment.now) ?? [],
      inFlight: slots.inFlight,
      queued: queue.waiting,
    }));
  }

  /** Why statuses cannot be stored, if they cannot. */
  get storeProblem(): string | undefined {
    return this.#context.writer.problem;
  }

  #view({ current, summary, decided, status, providerName }: HostController): HostView {
    const { link } = this.#context.controllers.HostProvider.get(providerName) ?? {};
    const server = link?.account.index.items.get(status?.serverId ?? "")?.item;
    return { host: current, summary, purpose: decided.purpose, server, outdated: decided.outdated };
  }
}
