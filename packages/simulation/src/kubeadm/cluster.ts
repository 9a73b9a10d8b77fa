import { type Clock, compareVersions, type KubeadmSettings, minute, type NodeFacts, second } from "@hostwright/core";
import type { Deed, MemoryCluster, Simulator, TrueServer } from "@hostwright/testkit";
import type { Kubelets } from "../kubelets.ts";
import { type BootScript, readBootScript } from "./boot-script.ts";
import { Etcd, type Member } from "./etcd.ts";

export interface KubeadmSurroundings {
  readonly clock: Clock;
  readonly cluster: MemoryCluster;
  readonly kubelets: Kubelets;
  simulators(): Simulator[];
}

/** Something that Hostwright did to the cluster and should not have, unless a person allowed it. */
export interface Offence {
  readonly at: number;
  readonly kind: "quorum" | "founding" | "skew" | "join" | "leader";
  readonly message: string;
  /** The Node that it was done to. */
  readonly node?: string;
}

/** kubeadm waits this long for the API, and for an etcd that is not healthy. Then the join has failed for good. */
const discoveryMs = 5 * minute;
const checkEtcdMs = 2 * minute;
const learningMs = 10 * second;
/** Nobody can know of a failure this new when they act. */
const unknowableMs = 7 * second;

/** A kubeadm cluster on simulated servers. It follows what kubeadm and etcd do, and notes what is done to it wrongly. */
export class KubeadmCluster {
  readonly etcd = new Etcd((member) => this.#runs(member));
  readonly offences: Offence[] = [];
  /** The Nodes that have run `kubeadm init`. */
  readonly founders: string[] = [];
  /** What happened, in order. */
  readonly story: string[] = [];
  settings: KubeadmSettings | undefined;
  addons: string | undefined;
  readonly manifests: string[] = [];
  offer: { readonly tokenId: string; readonly key: string } | undefined;
  readonly #around: KubeadmSurroundings;
  /** By user data: when each script began. One that has failed began at no time. */
  readonly #began = new Map<string, number>();
  readonly #deedsRead = new Map<Simulator, number>();
  /** By id. */
  readonly #lastUp = new Map<string, number>();
  readonly #resetAt = new Map<string, number>();
  #cutOff = false;
  #answered = true;

  constructor(around: KubeadmSurroundings) {
    this.#around = around;
    around.kubelets.runsScript = (server) => this.#runScript(server);
    this.look();
  }

  get now(): number {
    return this.#around.clock.now();
  }

  /** Whether the API answers the manager. */
  get answers(): boolean {
    return this.settings !== undefined && this.etcd.hasQuorum() && !this.#cutOff;
  }

  /** The manager cannot reach the endpoint, although servers can. */
  cutOff(on: boolean): void {
    this.#cutOff = on;
    this.look();
  }

  servers(): TrueServer[] {
    return this.#around.simulators().flatMap((simulator) => simulator.servers());
  }

  offend(kind: Offence["kind"], message: string, node?: string): void {
    this.offences.push({ at: this.now, kind, message, node });
  }

  /** Takes in what has been done to servers. It is called at every beat, and whenever a manager meets the outside. */
  look(): void {
    for (const simulator of this.#around.simulators()) {
      for (const deed of simulator.deeds.slice(this.#deedsRead.get(simulator))) this.#judge(deed);
      this.#deedsRead.set(simulator, simulator.deeds.length);
    }
    for (const member of this.etcd.members) {
      if (!this.etcd.isUp(member)) continue;
      this.#lastUp.set(member.id, this.now);
      if (member.learner && this.now >= member.joinedAt + learningMs && this.etcd.hasQuorum()) member.learner = false;
    }
    if (this.answers === this.#answered) return;
    this.#answered = this.answers;
    this.#around.cluster.setReachable(this.answers);
  }

  /** Whether it is up, or went down too lately for anybody to know. */
  seemsUp(member: Member): boolean {
    const ours = this.now < (this.#resetAt.get(member.id) ?? -Infinity) + this.#around.kubelets.rebootMs;
    return this.etcd.isUp(member) || (!ours && this.now <= (this.#lastUp.get(member.id) ?? -Infinity) + unknowableMs);
  }

  #runs({ id, serverId, userData }: Member): boolean {
    if (this.now < (this.#resetAt.get(id) ?? -Infinity) + this.#around.kubelets.rebootMs) return false;
    const server = this.servers().find((it) => it.id === serverId);
    return server?.userData === userData && server.powered && !server.systemDown && server.disks === "system";
  }

  #judge({ kind, server, at }: Deed): void {
    const member = this.etcd.members.find(({ userData }) => userData === server.userData);
    if (!member || kind === "edit" || kind === "create" || !server.powered || server.systemDown) return;
    const wasUp =
      !this.etcd.crashed.has(member.id) &&
      at >= (this.#resetAt.get(member.id) ?? -Infinity) + this.#around.kubelets.rebootMs;
    this.#resetAt.set(member.id, at);
    this.story.push(`${kind} member ${member.name}`);
    const before = this.etcd.hasQuorum((it) => (it === member ? wasUp : this.seemsUp(it)));
    if (before && !this.etcd.hasQuorum((it) => it !== member && this.seemsUp(it)))
      this.offend("quorum", `a ${kind} of ${member.name} costs etcd its quorum`, member.name);
    else if (wasUp && !member.learner && kind !== "reset" && kind !== "power")
      this.offend("quorum", `a ${kind} of ${member.name} came before it left etcd`, member.name);
  }

  /** Gives the Node that the server's kubelet registers, once its script has come that far. */
  #runScript(server: TrueServer): (Partial<NodeFacts> & { name: string }) | undefined {
    const { userData = "" } = server;
    const script = readBootScript(userData);
    const began = this.#began.get(userData) ?? this.now;
    if (!script || began === -Infinity) return undefined;
    const wrongVersion = script.requires !== undefined && script.requires !== script.installs;
    const outcome = wrongVersion
      ? "failed"
      : script.init
        ? this.#found(server, script)
        : this.#join(server, script, began);
    this.#began.set(userData, outcome === "waiting" ? began : -Infinity);
    this.look();
    const controlPlane = script.init !== undefined || script.certificateKey !== undefined;
    return outcome === "done" ? { name: script.node, version: script.installs, controlPlane } : undefined;
  }

  #found(server: TrueServer, { node, init, installs }: BootScript): "done" {
    const { cluster } = this.#around;
    if (this.founders.push(node) > 1) this.offend("founding", `${node} founds the cluster a second time`, node);
    this.story.push(`found on ${node}`);
    for (const { name } of cluster.nodes()) cluster.removeNode(name);
    this.settings = init;
    this.addons = installs;
    this.manifests.length = 0;
    this.etcd.members = [];
    this.#add(server, node).learner = false;
    return "done";
  }

  #add({ id: serverId, userData = "" }: TrueServer, name: string): Member {
    const version = `${this.settings?.clusterConfiguration.kubernetesVersion}`;
    return this.etcd.add({ name, serverId, userData, version, joinedAt: this.now, learner: true });
  }

  #join(server: TrueServer, script: BootScript, began: number): "done" | "waiting" | "failed" {
    const { node, token = "", certificateKey, installs } = script;
    const { etcd, now } = this;
    if (!this.settings || !etcd.hasQuorum()) return now < began + discoveryMs ? "waiting" : "failed";
    const issued = this.#around.cluster.tokens.get(token.slice(0, 6));
    if (issued?.token !== token || issued.expiresAt < now) return "failed";
    if (certificateKey === undefined) {
      const older = etcd.voters.find(({ version }) => compareVersions(version, installs) < 0);
      if (older) this.offend("skew", `${node} runs ${installs} beside the ${older.version} of ${older.name}`, node);
      this.story.push(`join worker ${installs}`);
      return "done";
    }
    if (this.offer?.key !== certificateKey) {
      this.offend("join", `${node} lost the keys to another member that joins at the same time`, node);
      return "failed";
    }
    const blocked = etcd.alarms.size > 0 || etcd.members.some((member) => member.learner || !etcd.isUp(member));
    if (blocked) return now < began + checkEtcdMs ? "waiting" : "failed";
    const { version } = this.#add(server, node);
    if (version !== installs) this.offend("skew", `${node} has kubelet ${installs} and API server ${version}`, node);
    this.story.push(`join member ${version}`);
    return "done";
  }
}
