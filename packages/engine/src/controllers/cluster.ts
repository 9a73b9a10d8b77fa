import {
  type Cluster,
  type HostCluster,
  hasFinalizer,
  inventoryLease,
  type NamedHost,
  type NodeFacts,
  type NodeObservation,
  planCluster,
  type Secret,
  sameData,
  systemOf,
} from "@hostwright/core";
import { describeFault, messageOf } from "@hostwright/errors";
import { unseenGraceMs } from "../tracked.ts";
import { Controller, specChanged } from "./controller.ts";
import type { HostController } from "./host.ts";

/** A HostCluster at work: its connection, and which named hosts have their turn to be out of it. */
export class ClusterController extends Controller<HostCluster> {
  cluster: Cluster | undefined;
  /** Whether some host is asking for a turn. */
  #asked = false;
  #problem = "it is not connected yet";
  #opened: { secret: Secret | undefined; generation: number | undefined } | undefined;

  /** Every manager gives turns to its own hosts, by compare-and-swap. */
  mayAct(): boolean {
    return true;
  }

  /** A cluster that cannot be reached shows in the hosts that need it. */
  get progress(): "converged" {
    return "converged";
  }

  get #hosts(): ReadonlySet<HostController> {
    return this.context.catalog.byCluster.get(this.name);
  }

  /** Whether most of the Nodes that have joined are down. */
  get unwell(): boolean {
    const joined = [...this.#hosts].filter(({ record }) => systemOf(record.state)?.node?.joined);
    const down = joined.filter((host) => this.#isDown(host)).length;
    return down > 1 && down > joined.length / 2;
  }

  observe(name: string, providerID: string | undefined): NodeObservation {
    return this.cluster?.observe(name, providerID) ?? { kind: "unknown", reason: this.#problem };
  }

  changed(was: HostCluster | undefined): void {
    const { catalog, reviewSoon, reconnectSoon, wake } = this.context;
    catalog.clusters.set(this.name, this.stored);
    reviewSoon(this);
    if (specChanged(was, this.stored)) reconnectSoon();
    if (was) wake([...this.#hosts].filter(({ decided }) => decided.needsTurn));
    else this.#wakeDependants();
  }

  gone(): void {
    this.context.catalog.clusters.delete(this.name);
    this.#wakeDependants();
  }

  #wakeDependants(): void {
    const { controllers, reviewSoon, wake } = this.context;
    wake(this.#hosts);
    for (const pool of controllers.HostPool.values()) reviewSoon(pool);
  }

  override usesSecret(name: string): boolean {
    return this.stored.spec.secretRef?.name === name;
  }

  override reconnect(): void {
    const { secrets, openCluster } = this.context;
    const { spec, metadata } = this.stored;
    const secret = spec.secretRef && secrets.get(spec.secretRef.name);
    if (this.#opened && this.#opened.secret === secret && this.#opened.generation === metadata.generation) return;
    void this.#disconnect();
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

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.#disconnect()]);
  }

  async #disconnect(): Promise<void> {
    const { cluster } = this;
    this.cluster = undefined;
    this.#opened = undefined;
    await cluster?.close();
  }

  review(): void {
    const { leases, clock, catalog } = this.context;
    const leads = leases.holds(inventoryLease);
    const pools = [...catalog.pools.values()].filter(({ spec }) => spec.template.spec.node?.cluster === this.name);
    this.keepFinalizer(pools.some(hasFinalizer) || [...this.#hosts].some(({ stored }) => hasFinalizer(stored)), leads);

    const hosts = [...this.#hosts].filter((host) => !host.pool).map((host) => this.#named(host));
    this.#asked = hosts.some(({ needsTurn }) => needsTurn);
    const cluster = this.stored;
    const { summary, status } = planCluster({
      cluster,
      hosts,
      sight: this.observe("", undefined),
      leads,
      now: clock.now(),
    });
    this.summarize(summary);
    const moved = !sameData(status.unavailable, cluster.status?.unavailable);
    const graceMs = cluster.status?.conditions ? unseenGraceMs : 5000;
    if (leads || moved) this.report(status, moved || summary.severity === "ready" ? 0 : graceMs);
    else this.discard();
  }

  /** Whether a decision about this host can change who has a turn. */
  concerns({ decided, name, pool }: HostController): boolean {
    return !pool && (decided.needsTurn || this.#asked || (this.stored.status?.unavailable?.includes(name) ?? false));
  }

  /** A host that is meant to be off, or that a person has let go of, is not missed. */
  #isDown({ status, stored, record }: HostController): boolean {
    const system = systemOf(record.state);
    // A lost record may have said that it had its turn and is not back.
    const missed = system?.node?.joined || (system?.origin === "recovered" && stored.spec.node !== undefined);
    if (!missed || record.state.kind === "Released") return false;
    if (stored.spec.powered === false && status?.power === "off") return false;
    const seen = this.observe(system?.node?.name ?? status?.hostname ?? stored.metadata.name, status?.providerID);
    return seen.kind !== "present" || !seen.node.ready;
  }

  #named(host: HostController): NamedHost {
    const { name, decided, record } = host;
    const down = this.#isDown(host);
    if (record.state.kind === "Released") return { name, down, availability: "off" };
    return host.mayAct()
      ? { name, down, availability: decided.availability, needsTurn: decided.needsTurn }
      : { name, down };
  }

  #connected(cluster: Cluster): void {
    this.cluster = cluster;
    cluster.subscribe((node) => this.cluster === cluster && this.#nodeChanged(node));
    this.#nodeChanged();
  }

  #unreachable(problem: string): void {
    this.#problem = problem;
    this.#nodeChanged();
  }

  #nodeChanged(node?: NodeFacts): void {
    const { catalog, wake, reviewSoon } = this.context;
    wake(node ? [...catalog.byNodeKey.get(node.name), ...catalog.byNodeKey.get(node.providerID ?? "")] : this.#hosts);
    if (!node || this.#asked) reviewSoon(this);
  }
}
