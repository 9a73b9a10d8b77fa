import {
  bindingOf,
  type Cluster,
  conditionOf,
  endpointOf,
  expectedAmong,
  type Host,
  type HostCluster,
  type HostClusterStatus,
  hasFinalizer,
  inventoryLease,
  isRemoved,
  leftNodeOf,
  momentOf,
  type NamedHost,
  type NodeFacts,
  type NodeObservation,
  planCluster,
  removedFrom,
  roleOf,
  type Secret,
  sameData,
  second,
  settledState,
  systemOf,
} from "@hostwright/core";
import { describeFault, messageOf, sentence } from "@hostwright/errors";
import { ControlPlaneKeeper } from "../control-plane/keeper.ts";
import { unseenGraceMs } from "../tracked.ts";
import { Controller, specChanged } from "./controller.ts";
import type { HostController } from "./host.ts";
import { LeftNodes } from "./left-nodes.ts";

/** What hosts act on. It is stored at once, by whichever manager changes it. */
function promisesOf({ unavailable, removed, leftNodes, controlPlane }: Partial<HostClusterStatus> = {}): object {
  return { unavailable, removed, leftNodes, turn: controlPlane?.turn, foundedAt: controlPlane?.foundedAt };
}

function isMember({ pool, stored }: HostController): boolean {
  return roleOf(pool?.stored.spec.template.spec ?? stored.spec) === "ControlPlane";
}

/** A HostCluster at work: its connection, and which named hosts have their turn to be out of it. */
export class ClusterController extends Controller<HostCluster> {
  cluster: Cluster | undefined;
  /** Set with `kubeadm`. */
  controlPlane: ControlPlaneKeeper | undefined;
  /** Why it cannot be connected to until a person acts. */
  unopened: string | undefined;
  /** Whether some host is asking for a turn. */
  #asked = false;
  #room: ReadonlySet<string> = new Set();
  readonly #leftNodes: LeftNodes = new LeftNodes(this.context, this);
  #problem = "it is not connected yet";
  #opened: { secret: Secret | undefined; generation: number | undefined; endpoint?: string } | undefined;

  /** Every manager gives turns to its own hosts, by compare-and-swap. */
  mayAct(): boolean {
    return true;
  }

  /** A cluster that cannot be reached shows in the hosts that need it. */
  get progress(): Controller["progress"] {
    if (!this.controlPlane) return "converged";
    const severity = this.summary?.severity ?? "unknown";
    if (this.controlPlane.pending || severity === "unknown") return "working";
    return severity === "blocked" || severity === "stalled" ? "blocked" : "converged";
  }

  override get busy(): boolean {
    return super.busy || this.#leftNodes.busy || (this.controlPlane?.busy ?? false);
  }

  get #secretName(): string | undefined {
    const { secretRef, kubeadm } = this.stored.spec;
    return (kubeadm?.keysSecretRef ?? secretRef)?.name;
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

  hasRoomFor({ name }: HostController): boolean {
    return this.#room.has(name);
  }

  observe(name: string, providerID: string | undefined): NodeObservation {
    return this.cluster?.observe(name, providerID) ?? { kind: "unknown", reason: this.#problem };
  }

  changed(was: HostCluster | undefined): void {
    const { catalog, reviewSoon, reconnectSoon, wake } = this.context;
    catalog.clusters.set(this.name, this.stored);
    reviewSoon(this);
    if (specChanged(was, this.stored)) {
      reconnectSoon();
      this.#followKubeadm();
      this.#wakeDependants();
      return;
    }
    // What was seen before a member had the turn may be from before the last one went down.
    if (!sameData(was?.status?.controlPlane?.turn, this.stored.status?.controlPlane?.turn))
      this.controlPlane?.outdate();
    if (was?.status?.controlPlane?.foundedAt !== this.stored.status?.controlPlane?.foundedAt) wake(this.#hosts);
    if (!sameData(was?.status?.leftNodes, this.stored.status?.leftNodes)) wake(this.#hosts);
    wake([...this.#hosts].filter(({ decided }) => decided.needsTurn || decided.needsMemberTurn));
  }

  #followKubeadm(): void {
    const { kubeadm } = this.stored.spec;
    if (!kubeadm) this.controlPlane?.stop();
    this.controlPlane = kubeadm && (this.controlPlane ?? new ControlPlaneKeeper(this, kubeadm, this.context));
    if (kubeadm) this.controlPlane?.respecify(kubeadm);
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
    const manifests = this.stored.spec.kubeadm?.manifests ?? [];
    return this.#secretName === name || manifests.some(({ secretRef }) => secretRef?.name === name);
  }

  override reconnect(): void {
    const { secrets, openCluster, catalog } = this.context;
    const { spec, metadata } = this.stored;
    const name = this.#secretName;
    const secret = name === undefined ? undefined : secrets.get(name);
    const endpoint = endpointOf(this.stored, catalog.objects);
    const opened = { secret, generation: metadata.generation, endpoint };
    const was = this.#opened;
    if (was && was.secret === secret && was.generation === opened.generation && was.endpoint === endpoint) return;
    void this.#disconnect();
    this.#opened = opened;
    const advice = spec.kubeadm ? `. \`hostwright keys ${name}\` makes it` : "";
    if (name !== undefined && !secret) this.#unreachable(`${secrets.locate(name)} does not exist yet${advice}`);
    else if (!openCluster) this.#unreachable("this manager was built without Kubernetes");
    else if (spec.endpoint && !endpoint) this.#unreachable("its load balancer has no address yet", false);
    else {
      this.#unreachable("it is not connected yet", false);
      const addressed = endpoint ? { ...this.stored, spec: { ...spec, endpoint: { address: endpoint } } } : this.stored;
      openCluster(addressed, secret).then(
        (result) => {
          if (this.#opened !== opened) return result.ok ? result.value.close() : undefined;
          return result.ok ? this.#connected(result.value) : this.#unreachable(describeFault(result.fault));
        },
        (error: unknown) => this.#unreachable(messageOf(error)),
      );
    }
  }

  override async close(): Promise<void> {
    this.controlPlane?.stop();
    this.#leftNodes.stop();
    await Promise.all([super.close(), this.#disconnect()]);
  }

  async #disconnect(): Promise<void> {
    const { cluster } = this;
    this.cluster = undefined;
    this.#opened = undefined;
    await cluster?.close();
  }

  review(): void {
    const { leases, clock, catalog, wake } = this.context;
    const leads = leases.holds(inventoryLease);
    const pools = [...catalog.pools.values()].filter(({ spec }) => spec.template.spec.node?.cluster === this.name);
    this.keepFinalizer(pools.some(hasFinalizer) || [...this.#hosts].some(({ stored }) => hasFinalizer(stored)), leads);

    const named = [...this.#hosts].filter((host) => !host.pool);
    const objects = named.map(({ current }) => current);
    const removed = removedFrom(this.stored, objects);
    const isExpected = expectedAmong(objects, removed, (host) => this.#isNode(host));
    const hosts = named.map((host) => this.#named(host, isExpected(host.current) && this.#isDown(host)));
    this.#asked = hosts.some(({ needsTurn }) => needsTurn);
    const cluster = this.stored;
    if (this.#opened && this.#opened.endpoint !== endpointOf(cluster, catalog.objects)) this.reconnect();
    const { summary, status, room } = planCluster({
      cluster,
      controlPlane: this.controlPlane?.review(),
      hosts,
      removed,
      leftNodes: this.#leftNodes.review(),
      sight: this.observe("", undefined),
      leads,
      ...momentOf(clock),
    });
    this.summarize(summary);
    const admitted = named.filter(({ name }) => room.has(name) && !this.#room.has(name));
    this.#room = room;
    if (admitted.length > 0) wake(admitted);
    const moved = !sameData(promisesOf(status), promisesOf(cluster.status));
    const unseenMs = cluster.status?.conditions ? unseenGraceMs : 5000;
    const graceMs = summary.severity === "unknown" ? unseenMs : summary.severity === "working" ? 2 * second : 0;
    if (leads || moved) this.report(status, moved ? 0 : graceMs);
    else this.discard();
  }

  /** Whether a decision about this host can change who has a turn, or what the cluster remembers of it. */
  concerns(host: HostController): boolean {
    const { decided, name, pool } = host;
    const hasTurn = this.stored.status?.controlPlane?.turn?.host === name;
    if (
      this.controlPlane &&
      (isMember(host) || hasTurn || decided.needsMemberTurn || this.controlPlane.view.departing.includes(name))
    )
      return true;
    if (leftNodeOf(host.current, host.record)) return true;
    const { unavailable = [], removed = [] } = this.stored.status ?? {};
    const listed = unavailable.includes(name) || removed.includes(name) || this.#room.has(name);
    return !pool && (decided.needsTurn || this.#asked || listed || isRemoved(host.stored));
  }

  #isNode({ status, metadata }: Host): boolean {
    const seen = this.observe(status?.hostname ?? metadata.name, status?.providerID);
    return seen.kind === "present" && seen.node.providerID === status?.providerID;
  }

  /** A host that is meant to be off, or that a person has let go of, is not missed. */
  #isDown({ status, stored, record, decided }: HostController): boolean {
    const system = systemOf(record.state);
    if (record.state.kind === "Released") return false;
    // A Node says Ready for a while after a service has begun, and between its restarts.
    const settled = settledState(record.state);
    if (settled.kind === "InService" && settled.outage?.cause === "Service") return true;
    if (stored.spec.powered === false && status?.power === "off") return false;
    // A Node may go on saying Ready on a server that its provider reports as failed.
    if (decided.serverFailed ?? conditionOf(status, "Ready")?.reason === "ServerFailed") return true;
    const seen = this.observe(system?.node?.name ?? status?.hostname ?? stored.metadata.name, status?.providerID);
    // A Node is still closed for a moment after a turn that was lost or forgotten, and from one service to the next.
    return seen.kind !== "present" || !seen.node.ready || seen.node.cordonedByUs;
  }

  #named(host: HostController, down: boolean): NamedHost {
    const { name, decided, record } = host;
    if (record.state.kind === "Released") return { name, down, availability: "off" };
    const formerNames = [bindingOf(record.state)?.formerName, host.stored.spec.previousName].flatMap((it) => it ?? []);
    return host.mayAct()
      ? { name, formerNames, down, availability: decided.availability, needsTurn: decided.needsTurn }
      : { name, formerNames, down };
  }

  #connected(cluster: Cluster): void {
    this.cluster = cluster;
    this.controlPlane?.outdate();
    cluster.subscribe((node) => this.cluster === cluster && this.#nodeChanged(node));
    this.#nodeChanged();
  }

  #unreachable(problem: string, needsPerson = true): void {
    this.unopened = needsPerson ? sentence(problem) : undefined;
    this.#problem = problem;
    this.#nodeChanged();
  }

  #nodeChanged(node?: NodeFacts): void {
    const { catalog, wake, reviewSoon } = this.context;
    const keys = [node?.name ?? "", node?.providerID ?? ""];
    const hosts = node ? keys.flatMap((key) => [...catalog.byNodeKey.get(key)]) : [...this.#hosts];
    wake(hosts);
    if (!node || this.#asked || this.stored.status?.leftNodes) reviewSoon(this);
    if (!node || node.controlPlane || hosts.some(isMember)) this.controlPlane?.askSoon();
  }
}
