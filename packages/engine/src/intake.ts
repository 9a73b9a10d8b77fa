import {
  amend,
  type Host,
  type HostCluster,
  type HostPool,
  type HostProvider,
  hasFinalizer,
  poolLabel,
  type Resource,
  recordFormat,
  type StoreChange,
  sameData,
  type TemplateSpec,
} from "@hostwright/core";
import { Accounts } from "./accounts.ts";
import type { Catalog } from "./catalog.ts";
import { ClusterRuntime } from "./cluster-runtime.ts";
import type { Context } from "./context.ts";
import { HostEntry } from "./host-entry.ts";
import { mayAct } from "./host-reconciler.ts";
import type { HostWorker } from "./host-worker.ts";
import { PoolRuntime } from "./pool-runtime.ts";
import { ProviderRuntime } from "./provider-runtime.ts";

interface Parts {
  readonly providers: Map<string, ProviderRuntime>;
  readonly clusters: Map<string, ClusterRuntime>;
  readonly pools: Map<string, PoolRuntime>;
  readonly worker: HostWorker;
  decided(entry: HostEntry): void;
  noteRemoval(): void;
  reviewPools(provider: string): void;
  /** Providers or clusters have to be connected anew. */
  rewire(): void;
  /** Stops the engine from acting, for good. */
  halt(): void;
  /** Another manager has changed a host of its own. */
  changedElsewhere(host: Host): void;
}

function specChanged(was: Resource | undefined, now: Resource): boolean {
  const { generation, deletionTimestamp } = now.metadata;
  return was?.metadata.generation !== generation || was?.metadata.deletionTimestamp !== deletionTimestamp;
}

function bequeath(predecessor: HostEntry, heir: HostEntry): void {
  if (heir.record.bound || !predecessor.record.bound) return;
  const sanctions = {
    requests: undefined,
    hold: undefined,
    doom: undefined,
    approved: undefined,
    permitted: undefined,
  };
  const record = amend(predecessor.record, { ...sanctions, formerName: predecessor.name });
  heir.inheritance = { ...predecessor.status, observedGeneration: -1, conditions: undefined, record };
}

/** Takes the store's changes in: keeps the catalog and the runtimes in step, and wakes whatever a change concerns. */
export class Intake {
  readonly #context: Context;
  readonly #catalog: Catalog;
  readonly #parts: Parts;
  readonly #accounts: Accounts;
  /** Hosts that the revision being taken in has removed, by name and previous name, in case a renamed one follows. */
  readonly #departed = new Map<string, HostEntry>();

  constructor(context: Context, parts: Parts) {
    this.#context = context;
    this.#catalog = context.catalog;
    this.#parts = parts;
    this.#accounts = new Accounts(context.clock);
  }

  take({ kind, resource }: StoreChange): void {
    const status: { format?: number; record?: { format: number } } | undefined = resource.status;
    const format = status?.record?.format ?? status?.format ?? recordFormat;
    if (format > recordFormat) {
      const error = new Error(`its status has format ${format}, from a later Hostwright; this one stops acting`);
      this.#context.report?.({ kind: "defect", about: resource, error });
      this.#parts.halt();
    }
    const gone = kind === "removed";
    if (resource.kind === "Host") this.#takeHost(resource, gone);
    else if (resource.kind === "HostPool") this.#takePool(resource, gone);
    else if (resource.kind === "HostProvider") this.#takeProvider(resource, gone);
    else this.#takeCluster(resource, gone);
  }

  #noteRemoval(was: Resource | undefined, now: Resource, gone: boolean): void {
    const retiredMember = gone && now.metadata.labels?.[poolLabel] !== undefined;
    if ((gone || now.metadata.deletionTimestamp) && !was?.metadata.deletionTimestamp && !retiredMember)
      this.#parts.noteRemoval();
  }

  #reviewOwners({ provider, node }: TemplateSpec): void {
    for (const owner of [this.#parts.providers.get(provider), this.#parts.clusters.get(node?.cluster ?? "")])
      if (owner) this.#context.reviewSoon(owner);
  }

  #takeHost(host: Host, gone: boolean): void {
    const { wake, writer } = this.#context;
    const { name, uid } = host.metadata;
    let entry = this.#catalog.entries.get(name);
    const was = entry?.stored;
    this.#noteRemoval(was, host, gone);
    if (entry && (gone || was?.metadata.uid !== uid)) {
      this.#dropHost(entry);
      entry = undefined;
    }
    const countsForOwners = gone || !was || hasFinalizer(was) !== hasFinalizer(host);
    if (countsForOwners) this.#reviewOwners(host.spec);
    if (gone) this.#parts.reviewPools(host.spec.provider);
    if (gone) return;

    const tracked: HostEntry =
      entry ?? new HostEntry(host, writer, () => !tracked.removed && mayAct(this.#context, tracked));
    const { epoch } = tracked;
    tracked.receive(host);
    this.#catalog.hosts.set(name, host);
    const changed = !entry || specChanged(was, host) || !sameData(was?.metadata.labels, host.metadata.labels);
    if (changed) this.#fileHost(tracked);
    else if (epoch !== tracked.epoch) this.#catalog.refile(tracked);
    const ownWrite =
      !changed &&
      !countsForOwners &&
      epoch === tracked.epoch &&
      sameData(was?.metadata.annotations, host.metadata.annotations);
    if (ownWrite) return;
    wake([tracked]);
    if (!mayAct(this.#context, tracked)) this.#parts.changedElsewhere(host);
  }

  #fileHost(entry: HostEntry): void {
    const { previousName = "" } = entry.stored.spec;
    const predecessor = this.#departed.get(previousName) ?? this.#departed.get(`was ${entry.name}`);
    if (predecessor) bequeath(predecessor, entry);
    entry.obstacle = undefined;
    this.#context.wake([
      ...this.#catalog.file(entry),
      this.#catalog.entries.get(previousName) ?? entry,
      this.#catalog.successorOf(entry.name) ?? entry,
    ]);
  }

  #dropHost(entry: HostEntry): void {
    const successor = this.#catalog.heirOf(entry);
    if (successor) bequeath(entry, successor);
    else if (entry.record.bound) {
      if (this.#departed.size === 0) this.#context.clock.after(0, () => this.#departed.clear());
      this.#departed.set(entry.name, entry).set(`was ${entry.stored.spec.previousName ?? ""}`, entry);
    }
    if (entry.record.drain && entry.record.ran && !successor) {
      const message = "It was let go during a drain, so its Node may still be cordoned.";
      this.#context.report?.({
        kind: "event",
        about: entry.stored,
        event: { type: "Warning", reason: "LeftCordoned", message },
      });
    }
    entry.removed = true;
    entry.alarm?.set();
    this.#context.wake([...this.#catalog.unfile(entry), ...(successor ? [successor] : [])]);
    this.#parts.decided(entry);
  }

  #takePool(pool: HostPool, gone: boolean): void {
    const { name } = pool.metadata;
    const was = this.#parts.pools.get(name);
    this.#noteRemoval(was?.stored, pool, gone);
    const changed = gone || specChanged(was?.stored, pool);
    const replaced = gone || was?.stored.metadata.uid !== pool.metadata.uid;
    const before = was?.stored;
    const members = changed && was ? this.#catalog.membersOf(was.stored) : [];
    if (replaced) {
      was?.stop();
      was?.discard();
      this.#parts.pools.delete(name);
    } else was?.receive(pool);
    if (replaced && !gone) this.#parts.pools.set(name, new PoolRuntime(pool, this.#context, this.#parts));
    this.#catalog.filePools([...this.#parts.pools.values()].map(({ stored }) => stored));
    this.#parts.reviewPools(pool.spec.template.spec.provider);
    if (changed || hasFinalizer(pool) !== (before !== undefined && hasFinalizer(before)))
      this.#reviewOwners(pool.spec.template.spec);
    if (changed || replaced) this.#context.wake([...members, ...this.#catalog.membersOf(pool)]);
  }

  #takeProvider(hostProvider: HostProvider, gone: boolean): void {
    const { name, uid } = hostProvider.metadata;
    const was = this.#parts.providers.get(name);
    this.#noteRemoval(was?.stored, hostProvider, gone);
    const replaced = gone || was?.stored.metadata.uid !== uid;
    const changed = replaced || specChanged(was?.stored, hostProvider);
    if (replaced) {
      void was?.disconnect();
      was?.discard();
      this.#parts.providers.delete(name);
      this.#catalog.hostProviders.delete(name);
    }
    if (!gone) {
      const runtime: ProviderRuntime =
        this.#parts.providers.get(name) ??
        new ProviderRuntime(hostProvider, this.#context, this.#accounts, (entry, lane) =>
          this.#parts.worker.work(entry, lane === runtime.errands),
        );
      runtime.receive(hostProvider);
      this.#parts.providers.set(name, runtime);
      this.#catalog.hostProviders.set(name, hostProvider);
      this.#context.reviewSoon(runtime);
    }
    if (!changed) return;
    this.#parts.rewire();
    for (const entry of [...this.#catalog.byProvider.get(name)]) this.#fileHost(entry);
    this.#parts.reviewPools(name);
  }

  #takeCluster(cluster: HostCluster, gone: boolean): void {
    const { name, uid } = cluster.metadata;
    const was = this.#parts.clusters.get(name);
    this.#noteRemoval(was?.stored, cluster, gone);
    const replaced = gone || was?.stored.metadata.uid !== uid;
    if (replaced || specChanged(was?.stored, cluster)) this.#parts.rewire();
    if (replaced) {
      void was?.disconnect();
      was?.discard();
      this.#parts.clusters.delete(name);
      this.#catalog.clusters.delete(name);
      for (const pool of this.#parts.pools.values()) this.#context.reviewSoon(pool);
    }
    if (!gone) {
      const runtime = this.#parts.clusters.get(name) ?? new ClusterRuntime(cluster, this.#context);
      runtime.receive(cluster);
      this.#parts.clusters.set(name, runtime);
      this.#catalog.clusters.set(name, cluster);
      this.#context.reviewSoon(runtime);
    }
    this.#context.wake([...this.#catalog.byCluster.get(name)].filter(({ needs }) => replaced || needs === "leave"));
  }
}
