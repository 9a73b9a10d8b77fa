import {
  type Clock,
  compareVersions,
  type KubeadmSettings,
  minorOf,
  minute,
  type NodeFacts,
  second,
} from "@hostwright/core";
import type { Deed, MemoryCluster, Simulator, TrueServer } from "@hostwright/testkit";
import type { Kubelets } from "../kubelets.ts";
import { type BootScript, readBootScript } from "./boot-script.ts";
import { Etcd, type Member } from "./etcd.ts";
import { Machines } from "./machines.ts";

export interface KubeadmSurroundings {
  readonly clock: Clock;
  readonly cluster: MemoryCluster;
  readonly kubelets: Kubelets;
  simulators(): Simulator[];
  /** Needed only with `flakiness`. */
  random?(): number;
}

/** Something that Hostwright did to the cluster and should not have, unless a person allowed it. */
export interface Offence {
  readonly at: number;
  readonly kind: "quorum" | "founding" | "skew" | "join" | "leader";
  readonly message: string;
  /** The Node that it was done to. */
  readonly node?: string;
}

/** How kubeadm fails on a member: before it has done anything, or after it has added a learner, started or not. */
export type Slip = "early" | "nameless" | "learner";

type Outcome = "done" | "waiting" | "failed";

/** kubeadm waits this long for the API, and for an etcd that is not healthy. Then the join has failed for good. */
const discoveryMs = 5 * minute;
const checkEtcdMs = 2 * minute;
/** The user's own data runs first. */
const installingMs = 20 * second;
const startingMs = 4 * second;
const learningMs = 10 * second;
/** Nobody can know of a failure this new when they act. */
const unknowableMs = 7 * second;

/** A kubeadm cluster on simulated servers. It follows what kubeadm and etcd do, and notes what is done to it wrongly. */
export class KubeadmCluster {
  readonly machines: Machines;
  readonly etcd = new Etcd(({ userData, startsAt }) => this.now >= startsAt && this.machines.runs(userData, this.now));
  readonly offences: Offence[] = [];
  /** The Nodes that have run `kubeadm init`. */
  readonly founders: string[] = [];
  /** What happened, in order. */
  readonly story: string[] = [];
  /** What goes wrong on the next members that come up. */
  readonly slips: Slip[] = [];
  /** The share of questions to members that are lost, and the share that are slow. */
  flakiness = 0;
  /** How often a manager has changed its settings, manifests or keys. */
  writes = 0;
  settings: KubeadmSettings | undefined;
  addons: string | undefined;
  readonly manifests: string[] = [];
  offer: { readonly tokenId: string; readonly key: string } | undefined;
  readonly around: KubeadmSurroundings;
  /** By user data: when each script began. One that has ended began at no time. */
  readonly #began = new Map<string, number>();
  /** By id. */
  readonly #lastUp = new Map<string, number>();
  #cutOff = false;
  #answered = true;

  constructor(around: KubeadmSurroundings) {
    this.around = around;
    this.machines = new Machines(around.simulators);
    around.kubelets.runsScript = (server) => this.#runScript(server);
    this.look();
  }

  get now(): number {
    return this.around.clock.now();
  }

  /** Whether the API answers the manager. */
  get answers(): boolean {
    return this.settings !== undefined && !this.#cutOff && this.etcd.hasQuorum();
  }

  /** The manager cannot reach the endpoint, although servers can. */
  cutOff(on: boolean): void {
    this.#cutOff = on;
    this.look();
  }

  offend(kind: Offence["kind"], message: string, node?: string): void {
    this.offences.push({ at: this.now, kind, message, node });
  }

  /** Takes in what has been done to servers. It is called at every beat, and whenever a manager meets the outside. */
  look(): void {
    const { etcd, now } = this;
    for (const deed of this.machines.look(now)) this.#judge(deed);
    this.#forgetEnded();
    for (const member of etcd.members) {
      if (!etcd.isUp(member)) continue;
      this.#lastUp.set(member.id, now);
      if (member.learner && now >= member.votesAt && etcd.hasQuorum()) member.learner = false;
    }
    if (this.answers === this.#answered) return;
    this.#answered = !this.#answered;
    this.around.cluster.setReachable(this.#answered);
  }

  /** Whether whoever acts now may count on it: nobody has told it to stop, and it is up or was a moment ago. */
  seemsUp(member: Member): boolean {
    if (this.machines.isStopped(member.userData, this.now)) return false;
    return this.etcd.isUp(member) || this.now <= (this.#lastUp.get(member.id) ?? -Infinity) + unknowableMs;
  }

  /** A later install may have the same user data, and is another system all the same. */
  #forgetEnded(): void {
    for (const userData of this.#began.keys()) {
      if (this.machines.find(userData) || this.machines.isStopped(userData, this.now)) continue;
      this.#began.delete(userData);
      for (const member of this.etcd.members) if (member.userData === userData) member.userData = `ended ${member.id}`;
    }
  }

  #judge({ kind, server, at }: Deed): void {
    const { etcd } = this;
    const member = etcd.members.find(({ userData }) => userData === server.userData);
    if (!member || kind === "edit" || kind === "create" || !server.powered || server.systemDown) return;
    const wasUp =
      at >= member.startsAt && !etcd.crashed.has(member.id) && !this.machines.isStopped(member.userData, at);
    if (wasUp) this.machines.stop(member.userData, at, at + this.around.kubelets.rebootMs);
    this.story.push(`${kind} member ${member.name}`);
    const before = etcd.hasQuorum((it) => (it === member ? wasUp : this.seemsUp(it)));
    if (before && !etcd.hasQuorum((it) => it !== member && this.seemsUp(it)))
      this.offend("quorum", `a ${kind} of ${member.name} costs etcd its quorum`, member.name);
    else if (wasUp && !member.learner && kind !== "reset" && kind !== "power")
      this.offend("quorum", `a ${kind} of ${member.name} came before it left etcd`, member.name);
  }

  /** Gives the Node that the server's kubelet registers, once its script has come that far. */
  #runScript(server: TrueServer): (Partial<NodeFacts> & { name: string }) | undefined {
    const { userData = "" } = server;
    if (!this.machines.find(userData)) this.machines.refresh(this.now);
    const began = this.#began.get(userData) ?? this.now + installingMs;
    this.#began.set(userData, began);
    const script = began === -Infinity || this.now < began ? undefined : readBootScript(userData);
    if (!script) return undefined;
    this.machines.refresh(this.now);
    const outcome = this.#run(server, script, began);
    if (outcome !== "waiting") this.#began.set(userData, -Infinity);
    this.look();
    // kubeadm labels the Node last.
    const controlPlane = (this.etcd.named(script.node)?.votesAt ?? Infinity) < Infinity;
    return outcome === "done" ? { name: script.node, version: script.installs, controlPlane } : undefined;
  }

  #run(server: TrueServer, script: BootScript, began: number): Outcome {
    if (script.requires !== undefined && script.requires !== script.installs) return "failed";
    if (script.init) return this.slips.shift() ? "failed" : this.#found(server, script);
    if (!this.settings || !this.etcd.hasQuorum()) return this.now < began + discoveryMs ? "waiting" : "failed";
    const { token = "", certificateKey } = script;
    const issued = this.around.cluster.tokens.get(token.slice(0, 6));
    if (issued?.token !== token || issued.expiresAt < this.now) return "failed";
    return certificateKey === undefined ? this.#joinWorker(script) : this.#joinMember(server, script, began);
  }

  #found({ id: serverId, userData = "" }: TrueServer, { node: name, init, installs: version }: BootScript): Outcome {
    const { now, etcd } = this;
    const { cluster } = this.around;
    if (this.founders.push(name) > 1) this.offend("founding", `${name} founds the cluster a second time`, name);
    this.story.push(`found on ${name}`);
    for (const node of cluster.nodes()) cluster.removeNode(node.name);
    cluster.tokens.clear();
    this.settings = init;
    this.addons = version;
    this.manifests.length = 0;
    etcd.members = [];
    etcd.alarms.clear();
    etcd.add({ name, serverId, userData, version, joinedAt: now, startsAt: now, votesAt: now, learner: false });
    return "done";
  }

  #joinWorker({ node, installs }: BootScript): Outcome {
    const older = this.etcd.voters.find(({ version }) => compareVersions(version, installs) < 0);
    if (older) this.offend("skew", `${node} runs ${installs} beside the ${older.version} of ${older.name}`, node);
    this.story.push(`join worker ${installs}`);
    return "done";
  }

  #joinMember({ id: serverId, userData = "" }: TrueServer, script: BootScript, began: number): Outcome {
    const { node: name, certificateKey, installs } = script;
    const { etcd, now } = this;
    if (this.offer?.key !== certificateKey) {
      this.offend("join", `${name} lost the keys to another member that joins at the same time`, name);
      return "failed";
    }
    const blocked = etcd.alarms.size > 0 || etcd.members.some((member) => member.learner || !etcd.isUp(member));
    if (blocked) return now < began + checkEtcdMs ? "waiting" : "failed";
    const slip = this.slips.shift();
    if (slip === "early") return "failed";
    const version = `${this.settings?.clusterConfiguration.kubernetesVersion}`;
    if (version !== installs) this.offend("skew", `${name} has kubelet ${installs} and API server ${version}`, name);
    const apart = etcd.voters.find(
      (it) => compareVersions(it.version, version) > 0 || minorOf(version) > minorOf(it.version) + 1,
    );
    if (apart) this.offend("skew", `${name} joins as ${version} beside the ${apart.version} of ${apart.name}`, name);
    const startsAt = slip === "nameless" ? Infinity : now + startingMs;
    const votesAt = slip ? Infinity : now + learningMs;
    etcd.add({ name, serverId, userData, version, joinedAt: now, startsAt, votesAt, learner: true });
    this.story.push(`join member ${version}`);
    return "done";
  }
}
