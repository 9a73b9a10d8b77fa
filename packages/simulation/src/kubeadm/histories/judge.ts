import { conditionOf, type HoldReason, hour, minute, type Resource, roleOf } from "@hostwright/core";
import { readBootScript } from "../boot-script.ts";
import type { Offence } from "../cluster.ts";
import type { Member } from "../etcd.ts";
import { isRemoved, manifestSecret } from "./inventory.ts";
import type { ClusterPlay } from "./play.ts";

type Check = Offence["kind"] | "keys" | "tokens" | "secrecy" | "order" | "convergence" | "rest" | "defect";

/** Which hold a person has to approve before an offence is theirs. */
const holdFor: Partial<Record<Offence["kind"], HoldReason>> = { quorum: "EtcdMember", founding: "SecondFounding" };

/** Holds what Hostwright does and says to what really happens in the model. */
export class ClusterJudge {
  readonly findings: { readonly check: Check; readonly at: number; readonly message: string }[] = [];
  readonly #play: ClusterPlay;
  readonly #approvals = new Set<string>();
  readonly #statuses = new Set<unknown>();
  readonly #secrets = new Set([manifestSecret]);
  #offencesRead = 0;

  constructor(play: ClusterPlay) {
    this.#play = play;
    void play.world.store.subscribe(({ kind, resource }) => kind === "put" && this.#stored(resource));
  }

  find(check: Check, message: string, at = this.#play.world.clock.now()): void {
    this.findings.push({ check, at, message });
  }

  /** An approval is for one offence against one Node. */
  approved(node: string, reason: HoldReason): void {
    this.#approvals.add(`${reason} ${node}`);
  }

  look(): void {
    const { world, kubeadm } = this.#play;
    for (const { kind, message, node, at } of kubeadm.offences.slice(this.#offencesRead))
      if (!this.#approvals.delete(`${holdFor[kind]} ${node}`)) this.find(kind, message, at);
    this.#offencesRead = kubeadm.offences.length;
    // A HostCluster that is written after this one has gone, with all its members, is another cluster.
    if (!world.store.get("HostCluster", "main") && this.#standing().length === 0) kubeadm.founders.length = 0;
  }

  /** How the cluster itself differs from the inventory. */
  shortfalls(): string[] {
    const play = this.#play;
    const { world, kubeadm, wishes } = play;
    const { etcd } = kubeadm;
    const kept = etcd.voters.filter((it) => /^(Provisioned|Maintenance)$/.test(play.hostOf(it)?.status?.phase ?? ""));
    // A pool's removal does not reach a machine whose record was lost, or that was let go at the time.
    const mayBeLeft = Math.max(play.stateLostAt, play.forgottenAt) > 0;
    if (isRemoved(wishes)) return mayBeLeft ? [] : kept.map(({ name }) => `${name} is still there`);
    const wanted = wishes.named.length + (wishes.pool?.replicas ?? 0);
    const ours = world.hosts().flatMap(({ status }) => world.cluster.node(status?.hostname ?? "") ?? []);
    const workers = ours.filter(({ controlPlane }) => !controlPlane);
    return [
      kept.length !== wanted && `etcd has ${kept.length} members with a Host, not ${wanted}`,
      workers.length !== wishes.workers && `there are ${workers.length} workers, not ${wishes.workers}`,
      kubeadm.addons !== wishes.version && `the add-ons are ${kubeadm.addons}`,
      !kubeadm.manifests.includes(manifestSecret) && "the manifests are not applied",
      ...etcd.members.map((it) => (it.learner || !etcd.isUp(it)) && `${it.name} is in etcd and does not vote`),
      ...ours.map(({ name, version }) => version !== wishes.version && `${name} runs ${version}`),
    ].filter((text) => text !== false);
  }

  async rest(): Promise<void> {
    const play = this.#play;
    const { world, kubeadm } = play;
    const writes = (): string => {
      const deeds = [...world.accounts.values()].map(({ simulator }) => simulator.deeds.length);
      return `${world.store.writes} to the store, ${deeds} at the vendors, ${world.cluster.calls.length + kubeadm.writes} to the cluster`;
    };
    const before = writes();
    await play.pass(5 * minute);
    if (writes() !== before) this.find("rest", `writes go on at rest: ${before}, then ${writes()}`);
    // A token whose record is lost, or whose host is let go, is not revoked. It has to expire.
    const longest = Math.max(kubeadm.now, Math.max(play.stateLostAt, play.forgottenAt) + 1.5 * hour);
    for (const { host, expiresAt } of kubeadm.answers ? world.cluster.tokens.values() : [])
      if (expiresAt > longest) this.find("tokens", `the token of ${host} can still be used`);
  }

  finish(): void {
    const { world } = this.#play;
    this.look();
    const reports = world.reports.map((report) => ({ ...report, about: undefined }));
    const output = JSON.stringify([[...this.#statuses], world.store.events, reports]);
    for (const secret of [...this.#secrets, world.cluster.controlPlane?.keyFiles["ca.key"] ?? ""])
      if (output.includes(secret)) this.find("secrecy", `"${secret}" is in a status, an event or the log`);
    for (const report of world.reports)
      if (report.kind === "defect") this.find("defect", `${(report.error as Error).stack}`);
  }

  #standing(): Member[] {
    const { etcd, machines } = this.#play.kubeadm;
    return etcd.members.filter(({ userData }) => machines.find(userData));
  }

  /** A status that a backup brings back has been judged in its day. */
  #stored(resource: Resource): void {
    const { world, kubeadm } = this.#play;
    if (this.#statuses.has(resource.status)) return;
    this.#statuses.add(resource.status);
    for (const { token } of world.cluster.tokens.values()) this.#secrets.add(token.slice(7));
    if (kubeadm.offer) this.#secrets.add(kubeadm.offer.key);
    if (resource.kind !== "HostPool" || roleOf(resource.spec.template.spec) !== "ControlPlane") return;
    if (conditionOf(resource.status, "Ready")?.status !== "True") return;
    const { name } = resource.metadata;
    for (const { provider, simulator } of world.accounts.values()) {
      for (const { id, mark, userData } of provider.kind === "cloud" ? simulator.servers() : [])
        if (mark?.pool === name && !mark.aside && readBootScript(userData)?.holdsKeys)
          this.find("keys", `pool ${name} is Ready, and server ${id} has the keys`);
    }
  }
}
