import {
  type Cluster,
  commonStatus,
  grantLeave,
  type HostCluster,
  hasFinalizer,
  inventoryLease,
  type NodeFacts,
  type NodeObservation,
  type Outlook,
  providerLease,
  recordFormat,
  type Secret,
  sameData,
} from "@hostwright/core";
import { describeFault, messageOf } from "@hostwright/errors";
import { type Context, reportState } from "./context.ts";
import { FinalizerKeeper } from "./finalizers.ts";
import type { HostEntry } from "./host-entry.ts";
import { Tracked, unseenGraceMs } from "./tracked.ts";

/** A HostCluster at work: its connection, and which named hosts have leave to be out of it. */
export class ClusterRuntime extends Tracked<HostCluster> {
  cluster: Cluster | undefined;
  outlook: Outlook | undefined;
  readonly #context: Context;
  readonly #finalizer: FinalizerKeeper;
  /** Whether some host is waiting for leave. */
  #asked = false;
  #problem = "it is not connected yet";
  #opened: { secret: Secret | undefined; generation: number | undefined } | undefined;

  constructor(stored: HostCluster, context: Context) {
    // Every manager grants leave to its own hosts, by compare-and-swap.
    super(stored, context.writer, () => true);
    this.#context = context;
    this.#finalizer = new FinalizerKeeper(context, this);
  }

  get #hosts(): ReadonlySet<HostEntry> {
    return this.#context.catalog.byCluster.get(this.name);
  }

  /** Whether most of the Nodes that have joined are down. */
  get unwell(): boolean {
    const joined = [...this.#hosts].filter(({ record }) => record.node?.joined);
    const down = joined.filter((entry) => !this.#isUp(entry)).length;
    return down > 1 && down > joined.length / 2;
  }

  observe(name: string, providerID: string | undefined): NodeObservation {
    return this.cluster?.observe(name, providerID) ?? { kind: "unknown", reason: this.#problem };
  }

  reconnect(): void {
    const { secrets, openCluster } = this.#context;
    const { spec, metadata } = this.stored;
    const secret = spec.secretRef && secrets.get(spec.secretRef.name);
    if (this.#opened && this.#opened.secret === secret && this.#opened.generation === metadata.generation) return;
    void this.disconnect();
    const opened = { secret, generation: metadata.generation };
    this.#opened = opened;
    if (spec.secretRef && !secret) this.#unreachable(`${secrets.locate(spec.secretRef.name)} does not exist yet`);
    else if (!openCluster) this.#unreachable("this manager was built without Kubernetes");
    else {
      this.#unreachable("it is not connected yet");
      openCluster(this.stored, secret).then(
        (result) => {
          if (this.#opened !== opened) return result.ok ? result.value.close() : undefined;
          return result.ok ? this.#connected(result.value) : this.#unreachable(describeFault(result.fault));
        },
        (error: unknown) => this.#unreachable(messageOf(error)),
      );
    }
  }

  async disconnect(): Promise<void> {
    const { cluster } = this;
    this.cluster = undefined;
    this.#opened = undefined;
    await cluster?.close();
  }

  review(): void {
    const { leases, clock, catalog } = this.#context;
    const leads = leases.holds(inventoryLease);
    const pools = [...catalog.pools.values()].filter(({ spec }) => spec.template.spec.node?.cluster === this.name);
    this.#finalizer.keep(
      pools.some(hasFinalizer) || [...this.#hosts].some(({ stored }) => hasFinalizer(stored)),
      leads,
    );

    const seen = this.observe("", undefined);
    const outlook: Outlook =
      seen.kind === "unknown"
        ? { tone: "unknown", reason: "Unreachable", message: seen.reason }
        : { tone: "ready", reason: "Watched", message: "Its Nodes are watched." };
    reportState(this.#context, this.stored, this.outlook, outlook);
    this.outlook = outlook;

    const { status } = this.stored;
    const unavailable = this.#leave();
    const moved = !sameData(unavailable, status?.unavailable ?? []);
    if (!leads && !moved) return;
    const common = leads ? commonStatus(this.stored, outlook, clock.now()) : undefined;
    const delayMs = moved || outlook.tone === "ready" ? 0 : status?.conditions ? unseenGraceMs : 5000;
    this.report(
      {
        observedGeneration: -1,
        ...status,
        ...common,
        format: recordFormat,
        unavailable: unavailable.length > 0 ? unavailable : undefined,
      },
      delayMs,
    );
  }

  /** Whether a decision about this host can change who has leave. */
  concerns(entry: HostEntry): boolean {
    return entry.needs === "leave" || (this.stored.status?.unavailable?.includes(entry.name) ?? false) || this.#asked;
  }

  #isUp({ status, name }: HostEntry): boolean {
    const seen = this.observe(status?.hostname ?? name, status?.providerID);
    return seen.kind === "present" && seen.node.ready;
  }

  #leave(): string[] {
    const { catalog, leases } = this.#context;
    const isBack = (name: string): boolean => {
      const entry = catalog.entries.get(name);
      if (!entry) return true;
      return leases.holds(providerLease(entry.providerName)) && entry.standing?.tone === "ready" && !entry.record.drain;
    };
    const named = [...this.#hosts].filter(({ filedPool }) => filedPool === undefined);
    const asking = named.filter(({ needs }) => needs === "leave").map(({ name }) => name);
    this.#asked = asking.length > 0;
    const down = named.filter((entry) => entry.record.node?.joined && !this.#isUp(entry));
    return grantLeave({
      maxUnavailable: this.stored.spec.maxUnavailable ?? 1,
      out: (this.stored.status?.unavailable ?? []).filter((name) => !isBack(name)),
      down: new Set(down.map(({ name }) => name)),
      asking: asking.sort(),
    });
  }

  #connected(cluster: Cluster): void {
    this.cluster = cluster;
    cluster.subscribe((node) => this.cluster === cluster && this.#changed(node));
    this.#changed();
  }

  #unreachable(problem: string): void {
    this.#problem = problem;
    this.#changed();
  }

  #changed(node?: NodeFacts): void {
    const { catalog, wake, reviewSoon } = this.#context;
    wake(node ? [...catalog.byNodeKey.get(node.name), ...catalog.byNodeKey.get(node.providerID ?? "")] : this.#hosts);
    if (!node || this.#asked) reviewSoon(this);
  }
}
