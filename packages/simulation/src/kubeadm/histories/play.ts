import {
  type Host,
  type HostCluster,
  inventoryLease,
  minute,
  providerLease,
  type RequestName,
  sameData,
  second,
} from "@hostwright/core";
import type { Simulator, StoreSnapshot } from "@hostwright/testkit";
import type { ManagerProcess } from "../../process.ts";
import { World } from "../../world.ts";
import type { KubeadmCluster } from "../cluster.ts";
import type { Member } from "../etcd.ts";
import { clusterSpec, firstWishes, manifestSecret, type Wishes, writeInventory } from "./inventory.ts";
import { ClusterJudge } from "./judge.ts";
import { followAdvice, troubles } from "./person.ts";
import type { Setting } from "./setting.ts";

/** How long a person stays away. */
const patienceMs = 10 * minute;
const mostVisits = 150;
/** So many visits that find nothing new outlast a physical host's deadline, and a maintenance window. */
const mostIdleVisits = 14;

/** One world with a cluster that Hostwright builds, its judge, and all that people can do in it. */
export class ClusterPlay {
  readonly world: World;
  readonly kubeadm: KubeadmCluster;
  readonly judge: ClusterJudge;
  readonly setting: Setting;
  /** Oldest first. The last is in force. */
  readonly revisions: Wishes[] = [];
  readonly diary: { readonly at: number; readonly text: string }[] = [];
  /** The ids of members whose etcd nobody can start again. */
  readonly beyondRepair = new Set<string>();
  backup: StoreSnapshot | undefined;
  stateLostAt = -Infinity;
  forgottenAt = -Infinity;
  /** No manager is started before then. */
  closedUntil = 0;
  /** For each manager, which leases it asks for and which process it is now. */
  readonly #posts: { readonly competesFor: (lease: string) => boolean; process?: ManagerProcess }[];
  #troubleEndsAt = 0;

  constructor(setting: Setting, seed: number) {
    const world = new World({ seed, atomicApply: setting.atomicApply });
    world.clock.turnsEventLoop = false;
    world.addAccount(setting.type, {}, "first");
    if (setting.second !== "none") world.addAccount(setting.second, {}, "second");
    for (const { simulator } of world.accounts.values()) simulator.lagListings(setting.lagMs);
    world.secrets.set("manifest", { value: manifestSecret });
    const isFirsts = (lease: string): boolean => lease === inventoryLease || lease === providerLease("first");
    const split = setting.managers === 2 && setting.second !== "none";
    this.#posts = split
      ? [{ competesFor: isFirsts }, { competesFor: (lease) => !isFirsts(lease) }]
      : [{ competesFor: () => true }];
    this.world = world;
    this.setting = setting;
    this.revisions.push(firstWishes(setting));
    this.kubeadm = world.addKubeadmCluster(clusterSpec(this.wishes) as HostCluster["spec"]);
    this.judge = new ClusterJudge(this);
  }

  get failed(): boolean {
    return this.judge.findings.length > 0;
  }

  get wishes(): Wishes {
    return this.revisions.at(-1) as Wishes;
  }

  note(text: string): void {
    this.diary.push({ at: this.world.clock.now(), text });
  }

  async commit(changes: Partial<Wishes> = {}): Promise<void> {
    const wishes = { ...this.wishes, ...changes };
    if (!sameData(wishes, this.wishes)) this.revisions.push(wishes);
    writeInventory(this.world, this.setting, wishes);
    await this.world.commit();
  }

  async request(host: string, request: RequestName, word = ""): Promise<void> {
    this.note(`${request} ${host} ${word}`);
    if (request === "forget") this.forgottenAt = this.world.clock.now();
    await this.world.request("Host", host, request, word);
  }

  /** The Host whose server this member is on. */
  hostOf(member: Member): Host | undefined {
    const id = this.kubeadm.machines.find(member.userData)?.id;
    return this.world.hosts().find(({ status }) => id && status?.serverId === id && status.hostname === member.name);
  }

  /** Does something by hand to a member's server, if it is still there. */
  atVendor({ userData }: Member, act: (simulator: Simulator, serverId: string) => void): void {
    for (const { simulator } of this.world.accounts.values()) {
      const server = simulator.servers().find((it) => it.userData === userData && it.disks === "system");
      if (server) act(simulator, server.id);
    }
    this.kubeadm.machines.refresh(this.kubeadm.now);
    this.kubeadm.look();
  }

  /** Something goes wrong for a while, as the history goes on. */
  lasting(ms: number, end: () => void): void {
    this.#troubleEndsAt = Math.max(this.#troubleEndsAt, this.world.clock.now() + ms);
    this.world.clock.after(ms, end);
  }

  /** Lets time pass, and starts a manager for each that has died or is frozen. Says whether the condition came true. */
  async pass(ms: number, condition: () => boolean = () => false): Promise<boolean> {
    const { world } = this;
    const end = world.clock.now() + ms;
    const isVacant = ({ process }: { process?: ManagerProcess }): boolean =>
      process?.state !== "running" && world.clock.now() >= this.closedUntil;
    const stops = (): boolean => this.#posts.some(isVacant) || this.failed || condition();
    for (;;) {
      for (const post of this.#posts.filter(isVacant)) post.process = await world.start(false, 0, post.competesFor);
      const stopped = await world.clock.advance(end - world.clock.now(), stops);
      this.judge.look();
      if (!stopped || !this.#posts.some(isVacant)) return stopped;
    }
  }

  /** Waits for the fleet, and does what its messages advise until it has converged. */
  async settle(): Promise<void> {
    await this.pass(Math.max(0, this.#troubleEndsAt - this.world.clock.now()));
    let before: unknown;
    for (let visit = 0, idle = 0; visit < mostVisits && idle < mostIdleVisits && !this.failed; visit++) {
      if (await this.#converges()) return;
      const now = troubles(this).map((text) => text.split(":")[0]);
      idle = sameData(now, before) ? idle + 1 : 0;
      before = now;
      await followAdvice(this);
    }
    const lacks = [...troubles(this), ...this.judge.shortfalls()];
    if (!this.failed) this.judge.find("convergence", ["the cluster does not converge:", ...lacks].join("\n    "));
  }

  /** Once nothing more goes wrong, the cluster has to converge, keep no secret about and fall quiet. */
  async finish(): Promise<void> {
    this.kubeadm.slips.length = 0;
    await this.settle();
    this.world.mishapAt = () => undefined;
    await this.settle();
    if (!this.failed) await this.judge.rest();
    this.judge.finish();
  }

  /** What a server's vendor shows may be a listing's interval old, so one good look is not enough. */
  async #converges(): Promise<boolean> {
    const end = this.world.clock.now() + patienceMs;
    for (let good = 0; !this.failed && (good > 0 || this.world.clock.now() < end); ) {
      await this.pass(40 * second);
      good = troubles(this).length + this.judge.shortfalls().length === 0 ? good + 1 : 0;
      if (good === 3) return true;
    }
    return false;
  }
}
