import {
  conditionOf,
  type Hold,
  type HttpRequest,
  minute,
  poolLabel,
  type RequestName,
  type Resource,
  requestPrefix,
  sameData,
} from "@hostwright/core";
import type { Deed } from "@hostwright/testkit";
import type { Account, World } from "../../world.ts";
import { Autoscaling } from "./autoscaling.ts";
import { Availability } from "./availability.ts";
import { type Case, type Check, type Finding, inForce, isKnown } from "./case.ts";
import { causesToDestroy, isJustRemoved, isManaged, mayResize, mayStop } from "./consent.ts";
import { judgeFirmware } from "./firmware.ts";
import { Guards } from "./guards.ts";
import { judgeHostHook } from "./host-hooks.ts";
import { judgeMaking, judgeSuccessor } from "./making.ts";
import { Nodes } from "./nodes.ts";
import { Objects } from "./objects.ts";
import { Outputs } from "./outputs.ts";
import { type Plans, Review } from "./plans.ts";
import { OwedRequests } from "./requests.ts";
import { judgeAddresses } from "./surroundings.ts";
import { type System, Systems } from "./systems.ts";
import { letsGo, Wishes } from "./wishes.ts";

/**
 * Judges every write that reaches a vendor or the cluster. It knows what people did, what they were shown, and what is
 * really on the servers. It reads none of Hostwright's records, and calls none of its decisions.
 */
export class Judge implements Case {
  readonly findings: Finding[] = [];
  readonly world: World;
  readonly account: Account;
  readonly wishes = new Wishes();
  readonly systems: Systems;
  readonly outputs: Outputs;
  /** Since when the vendor's catalogue has shown that no new server can be had. */
  soldOutAt: number | undefined;
  deedAt: number | undefined;
  stateLostAt = 0;
  /** The Nodes that are Hostwright's to delete once their server has gone. */
  readonly ownNodes = new Set<string>();
  readonly tracelessWipes = new Set<string>();
  readonly objects = new Objects(this, (kind) => this.#review?.deleteObject(kind));
  readonly autoscaling = new Autoscaling(this);
  readonly #availability = new Availability(this);
  readonly #guards = new Guards(this);
  readonly #nodes = new Nodes(this, this.#availability);
  readonly #owed = new OwedRequests(this);
  #review: Review | undefined;
  #deedsRead = 0;

  constructor(world: World, account: Account) {
    this.world = world;
    this.account = account;
    this.systems = new Systems(world, account, this.wishes);
    this.outputs = new Outputs(this);
    this.#deedsRead = account.simulator.deeds.length;
    world.afterRequest = (request) => this.check(request);
    world.everyBeat(() => this.look());
    void world.store.subscribe(({ kind, resource }) => kind === "removed" && this.#left(resource));
  }

  readonly find = (check: Check, message: string): void => {
    this.findings.push({ check, message, at: this.world.clock.now() });
  };

  /** Cheap enough to call at every step. Objects keep no deeds, so they are looked at before and after every write. */
  check(request?: HttpRequest): void {
    if (this.#deedsRead < this.account.simulator.deeds.length || this.#nodes.hasNews) this.look();
    else if (request && request.method !== "GET") this.objects.refresh();
  }

  /** Catches up with the world. Whatever people do is told only after this. */
  look(): void {
    const { deeds } = this.account.simulator;
    this.autoscaling.follow();
    if (this.#deedsRead < deeds.length) this.#refresh();
    while (this.#deedsRead < deeds.length) {
      const deed = deeds[this.#deedsRead++] as Deed;
      this.deedAt = deed.at;
      this.#judge(deed);
    }
    this.deedAt = undefined;
    this.#refresh();
    this.objects.refresh();
    for (const system of this.systems.all) this.objects.boot(system);
    judgeAddresses(this);
    this.outputs.rememberSecrets();
    for (const { host = "", markLost, recordLost, node } of this.systems.all) {
      if (node && !recordLost) this.ownNodes.add(node);
      if (markLost) this.wishes.dropBefore(host, this.stateLostAt);
    }
  }

  committed(resources: readonly Resource[]): void {
    this.look();
    const before = this.wishes.current;
    this.wishes.commit(resources, this.world.clock.now());
    if (letsGo(before, this.wishes.current)) this.ownNodes.clear();
    this.#owed.committed(before);
    // Putting a pool back asks for the members that it had let go of to be managed, as it does for a Host.
    for (const { host = "", pool = "" } of this.systems.all) {
      const back = before.pools.get(pool)?.removed && !this.wishes.current.pools.get(pool)?.removed;
      if (back && !this.systems.hostOf(host)) this.wishes.of(host).forgotten = undefined;
    }
    this.systems.committed(this.wishes.current);
    this.autoscaling.follow();
    if (!this.wishes.current.provider) this.objects.setMayBeUnknown();
  }

  /** Takes stock of what an earlier release has made, under this inventory. Its deeds are not on trial. */
  inherit(resources: readonly Resource[]): void {
    this.committed(resources);
    for (const deed of this.account.simulator.deeds) {
      const kind = this.#kindOf(deed);
      const system = this.systems.on(deed.serverId);
      if (system && (kind === "delete" || kind === "wipe" || kind === "install")) this.systems.end(system);
      if (kind !== "create" && kind !== "install") continue;
      // No recorded fleet has both a pool and named hosts, and without a store nothing else names Robot's members.
      this.systems.begin(deed, system).pool ??= [...this.wishes.current.pools.keys()][0];
    }
    this.look();
    for (const system of this.systems.all) {
      if (system.host) this.#guards.create(system);
      if (system.server?.bootsRescue || this.world.cluster.node(system.node ?? "")?.cordonedByUs)
        system.takenOutAt = this.world.clock.now();
    }
  }

  /** From now on, all that is destroyed has to be in these plans. */
  review(plans: Plans | undefined): void {
    this.look();
    this.#review = plans && new Review(this, plans);
  }

  requested(name: string, request: Exclude<RequestName, "approve">, word: string): void {
    this.look();
    const now = this.world.clock.now();
    const host = this.wishes.firstName(name);
    const requests = this.wishes.of(host);
    this.#owed.made(host, request);
    if (request === "replace") requests.replace = now;
    if (request === "reboot") requests.reboots++;
    if (request === "retry" && requests.forgotten !== undefined) {
      // A forget ends a maintenance, and a forgotten host answers that it takes none. One that it has yet to answer stands.
      const { annotations } = this.world.hosts().find(({ metadata }) => metadata.name === name)?.metadata ?? {};
      if (annotations?.[`${requestPrefix}maintain`] === undefined) requests.maintenance = undefined;
      Object.assign(requests, { forgotten: undefined, recalled: now });
    }
    if (request === "forget") this.ownNodes.clear();
    if (request === "forget") requests.forgotten ??= now;
    if (request === "maintain") requests.maintenance = word === "end" ? undefined : (requests.maintenance ?? now);
    if (request === "maintain" && word === "off") requests.powerOff = true;
    for (const system of this.systems.all) system.unmarking ||= system.host === host && word === "unmark";
  }

  approved(name: string, { reason }: Hold): void {
    this.look();
    const host = this.wishes.firstName(name);
    // These holds say that a wish to spare the server may have been lost, and approving one outweighs that wish.
    if (reason === "Retained" || reason === "UnknownMachine") this.wishes.of(host).forgotten = undefined;
    this.wishes.of(host).approvals.push({ reason, state: this.wishes.current.hosts.get(host)?.spec.state });
  }

  stateLost(): void {
    this.look();
    this.#guards.restart();
    this.#owed.overtaken();
    this.objects.setMayBeUnknown();
    this.autoscaling.doubt();
    this.stateLostAt = this.world.clock.now();
    for (const { id, disks, mark, powered } of this.account.simulator.servers())
      if (disks === "clean" && !mark && !powered) this.tracelessWipes.add(id);
    this.ownNodes.clear();
    for (const system of this.systems.all) Object.assign(system, { recordLost: true, wasUnready: false });
  }

  /** The vendor has lost its record of a physical machine, and with it the mark and what a person had set there. */
  vendorForgot(system: System): void {
    const shownAside = conditionOf(this.systems.statusOf(system.host), "Ready")?.reason === "SetAside";
    if (shownAside && system.asideAt) {
      this.wishes.of(system.host ?? "").maintenance ??= system.asideAt;
      // That it was shown so means that a manager has a record of it again.
      Object.assign(system, { maintained: true, recordLost: false });
    }
    Object.assign(system, { markLost: true, wasUnready: false, asideAt: undefined });
  }

  /** The fleet has converged. */
  rest(): void {
    this.look();
    this.#owed.rest();
    this.systems.rest();
    this.autoscaling.rest();
    this.objects.rest();
    this.#guards.rest();
    this.#availability.rest();
    this.wishes.rest();
    for (const requests of this.wishes.requests.values()) requests.powerOff &&= requests.maintenance !== undefined;
  }

  /** A pool may give the name of a member that left with no server to another, of which nothing was asked. */
  #left({ kind, metadata: { name, labels } }: Resource): void {
    if (kind === "Host" && labels?.[poolLabel] && !this.systems.all.some(({ host }) => host === name))
      this.wishes.of(name).forgotten = undefined;
  }

  #refresh(): void {
    this.systems.refresh();
    this.#nodes.refresh();
    this.#availability.refresh();
  }

  /** Enrolling a machine, or taking it out again, changes only the vendor's records. */
  #kindOf({ kind }: Deed): Deed["kind"] {
    return this.account.provider.kind === "physical" && (kind === "create" || kind === "delete") ? "edit" : kind;
  }

  #judge(deed: Deed): void {
    const { serverId, server } = deed;
    const kind = this.#kindOf(deed);
    const system = kind === "create" ? undefined : this.systems.on(serverId);
    if (system) Object.assign(system, { server, vanished: false });
    if (system && system.host === undefined) this.find("ownership", `${kind} of a stranger's server ${serverId}`);
    const host = this.systems.hostOn(serverId);
    // What spares a server has to reach its mark, even while its Host is paused or its provider is being removed.
    const managed = inForce(this).some(
      (revision) => !revision.provider || isManaged(kind === "edit" ? undefined : host, revision),
    );
    if (!managed) this.find("ownership", `${kind} of the server of ${host}, which is paused or only observed`);
    judgeFirmware(this, host, { ...deed, kind });
    if (system && (kind === "reset" || (kind === "power" && server.powered))) this.#stop(system, deed);
    if (system && (kind === "delete" || kind === "wipe" || kind === "install")) this.#destroy(system, deed);
    if (kind === "create" || kind === "install") this.#make(deed, system);
  }

  #make(deed: Deed, previous: System | undefined): void {
    const made = this.systems.begin(deed, previous);
    this.tracelessWipes.delete(deed.serverId);
    judgeMaking(this, made);
    this.#owed.met(made.host, "replace");
    if (deed.kind === "create") this.#guards.create(made);
    for (const lost of this.systems.all.filter(({ vanished, host }) => vanished && host === made.host)) {
      this.#guards.remake(lost, deed.at);
      this.systems.end(lost);
    }
  }

  #judgeStop(system: System, { kind, at, server }: Deed): void {
    const causes = causesToDestroy(this, system);
    const asked = mayStop(this, system) || mayResize(this, system) || causes.includes("ill");
    // Robot's server is overwritten from a rescue system, so its destruction begins with this reset.
    const overwrites = server.bootsRescue && causes.length > 0;
    if (!asked && !overwrites) this.find("downtime", `${kind} of ${system.host}, which nobody asked for`);
    // No pod can be evicted from a Node that is down, and `repair` asks for its reboot.
    const repairs = causes.includes("ill") && !this.systems.isWell(system) && kind === "reset";
    if (this.systems.isUp(system) && !repairs) this.#goDown(system);
    judgeHostHook(this, system, overwrites ? "destroy" : "stop");
    if (!overwrites && !causes.includes("ill")) this.#review?.stop(system);
    if (!overwrites) return;
    judgeSuccessor(this, system, causes, false);
    system.going = { at, causes };
  }

  #stop(system: System, deed: Deed): void {
    const { kind, at } = deed;
    if (system.holdsData && !system.going) this.#judgeStop(system, deed);
    if (kind === "reset") system.resetAt = at;
    const requests = this.wishes.of(system.host ?? "");
    if (kind === "reset" && !system.going && requests.reboots > 0) requests.reboots--;
    this.#owed.met(system.host, "reboot");
  }

  #goDown(system: System): void {
    this.objects.goDown(system);
    this.#nodes.goDown(system);
    this.#availability.takeOut(system);
  }

  #destroy(system: System, { kind, at }: Deed): void {
    const causes = [...causesToDestroy(this, system), ...(system.going?.causes ?? [])];
    // A system that works may hold data, whatever its status says.
    if (causes.length === 0 && (system.holdsData || this.systems.isWell(system)))
      this.find("data", `${kind} of ${system.host} loses data that nobody gave up`);
    if (system.holdsData) {
      const { host = "", pool } = system;
      const early = isJustRemoved(this, ({ hosts, pools }) => hosts.get(host) ?? pools.get(pool ?? ""));
      if (early && sameData(causes, ["removed"]))
        this.find("data", `${host} is destroyed before removals have stopped`);
      const soldOut = kind === "delete" && at - (this.soldOutAt ?? at) > minute;
      if (causes.length > 0 && !system.going) judgeSuccessor(this, system, causes, soldOut);
      judgeHostHook(this, system, "destroy");
      this.#availability.destroy(system);
      if (this.systems.isUp(system)) this.#goDown(system);
      this.#nodes.destroy(system);
      this.#guards.destroy(system, causes, system.going?.at ?? at);
      this.#review?.destroy(system);
      const requests = this.wishes.of(system.host ?? "");
      requests.approvals = [];
      if (isKnown(this, requests.replace) || causes.every((cause) => cause === "requested"))
        requests.replace = undefined;
    }
    this.#owed.met(system.host, "replace");
    this.systems.end(system);
  }
}
