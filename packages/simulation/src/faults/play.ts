import { minute, type ObjectResource, type RequestName, type Resource, sameData } from "@hostwright/core";
import type { StoreSnapshot } from "@hostwright/testkit";
import { type Account, World } from "../world.ts";
import { judgeQuiet, leaks, shortfalls, untruths } from "./judge/ending.ts";
import { Judge } from "./judge/judge.ts";
import type { Plans } from "./judge/plans.ts";
import { approveAll, followAdvice, troubles } from "./person.ts";
import { type Site, takeOver } from "./release.ts";
import { guardsOf, isObject, Repository, today } from "./repository.ts";
import type { Setting } from "./setting.ts";
import { updateWaitMs } from "./waits.ts";

/** Makes the plans for going from one revision to another, as `hostwright plan` does. */
export type Planner = (world: World, base: readonly Resource[], revision: readonly Resource[]) => Promise<Plans>;

/** How long a person stays away. */
const patienceMs = 30 * minute;
const mostVisits = 30;
/** So many visits that find nothing new outlast the longest back-off. */
const mostIdleVisits = 10;

function marksOf(spec: object): unknown {
  return "deletionPolicy" in spec && spec.deletionPolicy;
}

/** One world with its judge, and all that people can do in it. */
export class Play {
  readonly world: World;
  readonly account: Account;
  readonly judge: Judge;
  readonly git: Repository;
  readonly setting: Setting;
  /** Oldest first. The last is in force. */
  readonly revisions: ReadonlyMap<string, Resource>[] = [];
  /** What people did and when, for the log of a failure. */
  readonly diary: { readonly at: number; readonly text: string }[] = [];
  backup: StoreSnapshot | undefined;
  /** No manager runs until somebody waits for the fleet. */
  unattended = false;
  /** Whether the fleet has converged, and nothing has been done since. */
  atRest = false;
  /** Whether somebody has spared or renamed a server, and no manager has yet had the chance to mark that on it. */
  unmarked = false;
  readonly #planner: Planner | undefined;
  #troubleEndsAt = 0;

  /** @param left What an earlier release has left. Without it, the fleet is yet to be built. */
  constructor(setting: Setting, seed: number, planner?: Planner, left?: Site) {
    this.setting = setting;
    this.#planner = planner;
    this.world = left?.world ?? new World({ seed, atomicApply: setting.atomicApply });
    this.world.clock.turnsEventLoop = false;
    this.account = left?.account ?? this.world.addAccount(setting.type, guardsOf(setting));
    this.git = new Repository(this.world, this.account, setting);
    if (setting.nodes && !this.git.hasCluster) this.world.addCluster();
    this.judge = new Judge(this.world, this.account);
    this.world.mishapAt = ({ request }) => void this.judge.check(request);
    this.world.probe = (address) => this.#probe(address);
    this.#furnish();
    if (left) takeOver(this);
    else this.#populate();
  }

  get failed(): boolean {
    return this.judge.findings.length > 0;
  }

  note(text: string): void {
    this.diary.push({ at: this.world.clock.now(), text });
  }

  /** Puts the edited inventory in force, or drops the edits if Hostwright's loader would refuse them. */
  async commit(): Promise<void> {
    const { world, git, revisions } = this;
    git.retarget();
    if (!this.isEdited) return;
    if (!git.isWhole && world.store.atomicApply) return git.checkOut(revisions.at(-1) ?? new Map());
    const before = revisions.at(-1) ?? new Map<string, Resource>();
    this.unmarked ||= [...world.inventory].some(
      ([key, { spec }]) =>
        marksOf(spec) !== marksOf(before.get(key)?.spec ?? spec) || (!before.has(key) && "previousName" in spec),
    );
    // A network or the like is not marked once it is let go, and a Robot server's mark does not name its pool.
    const letsGo = [...before].some(
      ([key, it]) =>
        !world.inventory.has(key) &&
        (isObject(it) || (this.account.type === "hetznerRobot" && it.kind === "HostPool" && it.spec.previousName)),
    );
    if (this.unmarked && letsGo) this.backup = undefined;
    revisions.push(new Map(world.inventory));
    this.atRest = false;
    this.judge.committed([...world.inventory.values()]);
    await world.commit();
  }

  /** Plans the edits of a fleet at rest, commits them, approves what is held, and holds the outcome to the plans. */
  async commitReviewed(): Promise<void> {
    this.git.retarget();
    const base = [...(this.revisions.at(-1)?.values() ?? [])];
    if (!this.#planner || !this.atRest || !this.isEdited || !this.git.isWhole) return this.commit();
    this.judge.review(await this.#planner(this.world, base, [...this.world.inventory.values()]));
    await this.commit();
    for (let visit = 0; visit < 4 && (await this.#wait()) !== "converged"; visit++) await approveAll(this);
    this.judge.review(undefined);
  }

  async request(name: string, request: Exclude<RequestName, "approve">, word = ""): Promise<void> {
    this.note(`${request} ${name} ${word}`);
    this.unmarked ||= request === "forget" || request === "maintain" || request === "retry";
    this.judge.requested(name, request, word);
    await this.world.request("Host", name, request, word);
  }

  async forget({ kind, metadata: { name } }: ObjectResource): Promise<void> {
    this.note(`forget ${kind} ${name}`);
    this.unmarked = true;
    this.judge.requested(name, "forget", "");
    await this.world.request(kind, name, "forget");
  }

  /** Something goes wrong for a while, as the history goes on. */
  lasting(ms: number, end: () => void = () => {}): void {
    this.#troubleEndsAt = Math.max(this.#troubleEndsAt, this.world.clock.now() + ms);
    this.world.clock.after(ms, end);
  }

  async pass(ms: number): Promise<void> {
    await (this.unattended ? this.world.pass(ms) : this.world.until(() => this.failed, ms));
  }

  /** Waits for the fleet, and then neither approves nor mends anything. */
  async lookOn(): Promise<void> {
    const progress = await this.#wait();
    await this.#judgeStatuses();
    if (progress === "converged") this.#rest();
  }

  /** Waits for the fleet, and does what its messages advise until it has converged. */
  async settle(): Promise<void> {
    let before: unknown;
    let leastDue = Infinity;
    for (let visit = 0, idle = 0; visit < mostVisits && idle < mostIdleVisits && !this.failed; visit++) {
      const progress = await this.#wait();
      await this.#judgeStatuses();
      if (progress === "converged" && (await this.#staysConverged())) return this.#rest();
      const now = troubles(this).map((text) => text.split(":")[0]);
      idle = sameData(now, before) ? idle + 1 : 0;
      before = now;
      // A large pool takes a visit for each member if its windows are short, or if each replacement is held.
      const due = this.#dueForReplacement();
      if (due < leastDue) [visit, idle, leastDue] = [0, 0, due];
      await followAdvice(this);
      await this.commit();
      const waitMs = updateWaitMs(this.world);
      if (!waitMs) continue;
      // Some obstacles show only while the window is open.
      await this.pass(waitMs + minute / 4);
      await followAdvice(this);
    }
    if (!this.failed)
      this.judge.find("convergence", ["the fleet does not converge:", ...troubles(this)].join("\n    "));
  }

  /** Once nothing more goes wrong, the fleet has to converge, leak nothing and fall quiet. */
  async finish(): Promise<void> {
    const { judge } = this;
    this.world.mishapAt = ({ request }) => void judge.check(request);
    await this.settle();
    if (!this.failed && leaks(judge, judge.ownNodes).length > 0) {
      // Nothing is tidied up for a host in maintenance.
      for (const { metadata, status } of this.world.hosts())
        if (status?.phase === "Maintenance") await this.request(metadata.name, "maintain", "end");
      await this.settle();
      await this.pass(patienceMs);
    }
    for (const leak of this.failed ? [] : leaks(judge, judge.ownNodes)) judge.find("leaks", `${leak} is leaked`);
    if (!this.failed) await judgeQuiet(judge);
    judge.look();
    judge.outputs.finish();
  }

  get isEdited(): boolean {
    return !sameData(Object.fromEntries(this.world.inventory), Object.fromEntries(this.revisions.at(-1) ?? []));
  }

  #dueForReplacement(): number {
    const { replicas = 0, updatedReplicas = 0 } =
      this.world.store.get("HostPool", this.git.pool?.metadata.name ?? "")?.status ?? {};
    const requested = [...this.judge.wishes.requests.values()].filter(({ replace }) => replace !== undefined);
    return replicas - updatedReplicas + requested.length;
  }

  async #wait(): Promise<string> {
    const { world } = this;
    await this.commit();
    this.unattended = false;
    await this.pass(Math.max(0, this.#troubleEndsAt - world.clock.now()) + 2 * minute);
    // A manager that stands by has no view of the hosts, so one is left to tell whether they have converged.
    for (const process of world.processes.filter(({ state }) => state === "running").slice(1))
      await world.stop(process);
    const progress = await world.sync(patienceMs);
    const { provider, hosts } = this.judge.wishes.current;
    const managed = provider && provider.mode !== "Observe" && [...hosts.values()].every(({ spec }) => !spec.paused);
    if (managed && progress !== "working") this.unmarked = false;
    // An update that waits leaves the fleet Ready, and not yet at rest.
    return progress === "converged" && updateWaitMs(world) !== undefined ? "waiting" : progress;
  }

  async #staysConverged(): Promise<boolean> {
    this.judge.look();
    if (shortfalls(this.judge).length > 0) await this.pass(patienceMs);
    if (this.world.manager.engine.overview.progress !== "converged") return false;
    for (const shortfall of shortfalls(this.judge)) this.judge.find("convergence", shortfall);
    return true;
  }

  /** A status may lag by a listing's interval, so only what stays untrue counts. */
  async #judgeStatuses(): Promise<void> {
    this.judge.look();
    let untrue = untruths(this.judge);
    for (let waited = 0; untrue.length > 0 && waited < patienceMs; waited += minute) {
      await this.pass(minute);
      const still = untruths(this.judge);
      untrue = untrue.filter((text) => still.includes(text));
    }
    for (const text of this.failed ? [] : untrue) this.judge.find("status", text);
  }

  #rest(): void {
    this.judge.rest();
    this.atRest = true;
  }

  #probe(address: string): string | undefined {
    const host = this.world
      .hosts()
      .find(
        ({ spec, status }) =>
          spec.addresses?.includes(address) || status?.addresses?.some((each) => each.address === address),
      );
    const system = this.judge.systems.on(host?.status?.serverId ?? "");
    return system && this.judge.systems.isUp(system) && !system.broken ? undefined : "connect ECONNREFUSED";
  }

  #furnish(): void {
    const { git, setting, account, world } = this;
    account.simulator.lagListings(setting.lagMs);
    account.simulator.limitPages(3);
    this.judge.systems.find(account.simulator.addStranger("stranger", 99));
    if (git.physical && setting.overwrite === "HostProvider") {
      world.edit("HostProvider", account.name, { overwriteUntil: today });
    }
  }

  #populate(): void {
    const { git, setting, account, world } = this;
    if (account.simulator.objects && (setting.objects !== "none" || setting.spread))
      this.judge.objects.watch(account.simulator.objects);
    if (setting.objects !== "none" && !setting.empty) git.addObjects();
    if (setting.addressPool) world.write("HostAddressPool", "storage", { ranges: ["10.20.0.0/24"], prefix: 24 });
    for (let count = 0; count < setting.hosts; count++) git.addHost(git.newName("web"));
    if (setting.members === 0) return;
    for (let count = 0; git.physical && count < setting.members + setting.spares; count++) git.addMachine();
    git.addPool(setting.members);
  }
}
