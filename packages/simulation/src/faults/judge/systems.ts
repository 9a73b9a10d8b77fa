import { conditionOf, type Host, type HostSpec, hour, minute, type TemplateSpec } from "@hostwright/core";
import { type Deed, IronicSimulator, type TrueServer } from "@hostwright/testkit";
import type { Account, World } from "../../world.ts";
import { blockOf, dialects, imageOf, machineOf, siteOf } from "../dialects.ts";
import type { Cause } from "./consent.ts";
import type { HostHook } from "./host-hooks.ts";
import { inFlightMs, type Revision, type Wishes } from "./wishes.ts";

/** One install on one server, from the request that makes it to the one that destroys it. */
export interface System {
  /** A cloud server's id, or what names a physical machine. */
  readonly place: string;
  readonly bornAt: number;
  /** Somebody else installed it. */
  readonly found: boolean;
  /** The sites that were asked for when it was made. */
  readonly sites: string[];
  /** The installs that an adopting Host has said it is. */
  readonly describedAs: Set<string>;
  /** First names. A stranger's server has neither. */
  host?: string;
  pool?: string;
  server?: TrueServer;
  node?: string;
  /** People use a system once it is shown as Ready, has a pod, or has booted and is past its `provisioningTimeout`. */
  holdsData: boolean;
  hasBooted?: boolean;
  hasServed?: boolean;
  /** Its Host has said Ready. */
  wasShown?: boolean;
  vanished?: boolean;
  /** When its server was last there. */
  seenAt?: number;
  /** Whether the vendor has no mark for it, and whether the store may have no record of it. */
  markLost: boolean;
  recordLost: boolean;
  /** Somebody has asked for its mark to be taken off. */
  unmarking?: boolean;
  /** Its Host has not said Ready at some time since the mark or the record was last lost. */
  wasUnready?: boolean;
  /** Its Host has shown a maintenance that nobody has ended. */
  maintained?: boolean;
  hook?: HostHook;
  /** It has been off since before it was adopted, and so is left off. */
  adoptedOff?: boolean;
  /** When a person put it aside at the vendor. */
  asideAt?: number;
  /** The vendor shows it as broken. */
  broken?: boolean;
  /** When its present or latest illness began, and when it last was ill. */
  illness?: { readonly from: number; readonly to: number };
  /** When Hostwright cordoned or stopped it, until it serves again. */
  takenOutAt?: number;
  resetAt?: number;
  /** The autoscaler has asked for it to go, and whether that request is known to be kept. */
  chosen?: "surely" | "perhaps";
  /** Hostwright has stopped it in order to destroy it. */
  going?: { readonly at: number; readonly causes: readonly Cause[] };
}

function installOf(image: string | undefined, userData: string | undefined, site: string): string {
  return `${image} ${/^join /m.test(userData ?? "")} ${site}`;
}

/** What is really on the account's servers. */
export class Systems {
  readonly #world: World;
  readonly #account: Account;
  readonly #wishes: Wishes;
  readonly #byPlace = new Map<string, System>();
  /** The physical machines that an inventory has named, each with its Host's first name. */
  readonly #rack = new Map<string, string>();
  /** Ironic's nodes come and go, and their machines stay. */
  readonly #places = new Map<string, string>();
  #skewMs = 0;

  constructor(world: World, account: Account, wishes: Wishes) {
    this.#world = world;
    this.#account = account;
    this.#wishes = wishes;
  }

  get all(): System[] {
    return [...this.#byPlace.values()];
  }

  membersOf(pool: string): System[] {
    return this.all.filter((system) => system.pool === pool);
  }

  /** With its mark and its record lost, nothing says any more that a machine is a member. */
  isUnclaimed({ markLost, recordLost, host }: System): boolean {
    return markLost && recordLost && !this.statusOf(host)?.pool;
  }

  on(serverId: string): System | undefined {
    return this.#byPlace.get(this.#placeOf(serverId));
  }

  /** The first name of the Host that a server belongs to, whatever is on its disks. */
  hostOn(serverId: string): string | undefined {
    return this.#rack.get(this.#placeOf(serverId)) ?? this.on(serverId)?.host;
  }

  /** Takes note of a system that somebody else installed. */
  find(place: string): System {
    const origin = { place, bornAt: -Infinity, found: true, sites: [], describedAs: new Set<string>() };
    const system = { ...origin, holdsData: true, markLost: true, recordLost: true };
    this.#byPlace.set(place, system);
    return system;
  }

  committed({ hosts, provider }: Revision): void {
    for (const [name, { spec }] of hosts) {
      const machine = machineOf(this.#account.type, spec);
      if (machine && !this.#rack.has(machine)) this.find(machine).host = name;
      if (machine) this.#rack.set(machine, name);
      const adopted = this.#byPlace.get(String(spec.adopt?.serverId));
      if (adopted) adopted.host = name;
    }
    for (const system of this.all) {
      const host = hosts.get(system.host ?? "");
      // A Host that takes its server with it keeps its record until then.
      system.recordLost ||= host?.removed === true && !(provider && host.spec.deletionPolicy === "Delete");
    }
  }

  begin({ at, serverId, server, kind }: Deed, previous: System | undefined): System {
    const place = this.#placeOf(serverId);
    const host = this.#rack.get(place) ?? this.#wishes.firstName(server.mark?.host ?? "");
    // Robot has no mark until the install has written one.
    const named = server.mark?.pool ?? this.statusOf(host)?.pool;
    const pool = named && this.#wishes.firstName(named);
    const asked = this.#wishes.since(at - inFlightMs).flatMap((revision) => specOf({ host, pool }, revision) ?? []);
    const sites = [...new Set(asked.map((spec) => siteOf(this.#account.type, spec)))];
    const system: System = {
      ...{ place, host, pool, bornAt: at, found: false, describedAs: new Set() },
      ...{ holdsData: false, markLost: false, recordLost: false },
      sites: kind === "install" && previous?.sites.length ? previous.sites : sites,
    };
    this.#byPlace.set(place, system);
    return system;
  }

  end(system: System): void {
    this.#byPlace.delete(system.place);
  }

  /** As stored, under its present name. */
  hostOf(host: string | undefined): Host | undefined {
    return this.#world.host(this.#wishes.current.hosts.get(host ?? "")?.metadata.name ?? host ?? "");
  }

  statusOf(host: string | undefined): Host["status"] {
    return this.hostOf(host)?.status;
  }

  /** Whether its installed system runs. */
  isUp({ server, vanished }: System): boolean {
    return !vanished && server?.disks === "system" && server.powered && !server.systemDown;
  }

  isWell(system: System): boolean {
    const { server } = system;
    if (!server || !this.isUp(system) || system.broken) return false;
    if (!system.node && !/^join /m.test(server.userData ?? "")) return true;
    return this.#world.cluster.node(this.#world.kubelets.nodeOn(server) ?? "")?.ready === true;
  }

  /** A system that was made or adopted in the middle of a change may be both outdated and up to date. */
  isOutdated(system: System, spec: HostSpec | TemplateSpec): boolean {
    if (system.pool && this.hasOtherSize(system, spec)) return true;
    return this.#installsOf(system).some((install) => install !== this.#installOf(spec));
  }

  isUpToDate(system: System, spec: HostSpec | TemplateSpec): boolean {
    return this.#installsOf(system).includes(this.#installOf(spec)) && !this.hasOtherSize(system, spec);
  }

  /** A named host is stopped to change that, and keeps its disks. */
  hasOtherSize({ server }: System, spec: HostSpec | TemplateSpec): boolean {
    const { type } = this.#account;
    const [field = "", other] = dialects[type].size ?? [];
    return other !== undefined && (blockOf(type, spec)[field] === other) !== (server?.size === other);
  }

  refresh(): void {
    const now = this.#world.clock.now();
    const { simulator, provider } = this.#account;
    const servers = new Map(simulator.servers().map((server) => [this.#placeOf(server.id), server]));
    // `repair.after` is time on the managers' clock, so a jump forward makes an illness as much longer.
    const jumpMs = Math.max(0, this.#world.lastSkewMs - this.#skewMs);
    this.#skewMs = this.#world.lastSkewMs;
    for (const system of this.#byPlace.values()) {
      if (jumpMs > 0) system.illness &&= { ...system.illness, from: system.illness.from - jumpMs };
      system.server = servers.get(system.place) ?? system.server;
      system.vanished = provider.kind === "cloud" && !servers.has(system.place);
      if (!system.vanished) system.seenAt = now;
      system.recordLost ||= system.vanished && this.#isWrittenOff(system);
      this.#followLosses(system, servers.has(system.place));
      this.#followWishes(system);
      this.#follow(system, now);
    }
  }

  /** Every Host has its record and its mark, and knows which servers have gone. */
  rest(): void {
    for (const system of this.all) {
      const ready = conditionOf(this.statusOf(system.host), "Ready")?.status === "True";
      if (system.vanished) this.end(system);
      if (ready && this.statusOf(system.host)?.phase === "Provisioned") {
        Object.assign(system, { markLost: false, recordLost: false, going: undefined });
      }
    }
  }

  /** The inventory asked for the end of this server, and its Host no longer shows it. */
  #isWrittenOff({ host = "", server }: System): boolean {
    const wish = this.#wishes.current.hosts.get(host);
    const unwanted = wish?.removed === true || wish?.spec.state === "Absent";
    return unwanted && this.statusOf(host)?.serverId !== server?.id;
  }

  /** A Host that has become Ready again, on a server with a mark, has both its record and its mark back. */
  #followLosses(system: System, isThere: boolean): void {
    const { server, host = "" } = system;
    if (system.unmarking && !server?.mark)
      Object.assign(system, { markLost: true, recordLost: true, pool: undefined, unmarking: false });
    if (!system.markLost && !system.recordLost) return;
    if (system.markLost && system.recordLost) system.hook &&= { at: system.hook.at };
    const status = this.statusOf(host);
    const ready = conditionOf(status, "Ready")?.status === "True" && status?.phase === "Provisioned";
    const listed = this.#wishes.current.hosts.get(host)?.removed !== true;
    if (ready && system.wasUnready && server?.mark && listed)
      Object.assign(system, { markLost: false, recordLost: false });
    // A record that was never lost puts the mark back, also for a Host that is held and so never says Ready.
    if (!system.recordLost && isThere && server?.mark && status?.phase === "Provisioned") system.markLost = false;
    system.wasUnready = !ready;
  }

  #followWishes(system: System): void {
    const inMaintenance = this.#wishes.of(system.host ?? "").maintenance !== undefined;
    system.maintained = inMaintenance && (system.maintained || this.statusOf(system.host)?.phase === "Maintenance");
    const spec = this.#wishes.current.hosts.get(system.host ?? "")?.spec;
    const unhashed = system.markLost || this.#account.type === "hetznerRobot";
    if (spec?.adopt && unhashed && system.recordLost) system.describedAs.add(this.#installOf(spec));
    system.adoptedOff = !system.server?.powered && (system.adoptedOff || (!!spec?.adopt && system.markLost));
    // A pool takes in an adopted machine that matches it.
    const claim = spec?.adopt && system.markLost && this.statusOf(system.host)?.pool;
    if (claim) system.pool = this.#wishes.firstName(claim);
  }

  #follow(system: System, now: number): void {
    const { server } = system;
    const { cluster, kubelets } = this.#world;
    if (server?.disks !== "system" || system.vanished) return;
    system.node = kubelets.nodeOn(server) ?? system.node;
    const ready = conditionOf(this.statusOf(system.host), "Ready");
    const shown = ready?.status === "True" && Date.parse(ready.lastTransitionTime) > system.bornAt;
    const timeout = this.#account.provider.kind === "cloud" ? 20 * minute : hour;
    system.wasShown ||= shown;
    system.hasBooted ||= !server.systemDown;
    system.holdsData ||=
      (shown && this.isUp(system)) ||
      (system.hasBooted && now > system.bornAt + timeout) ||
      cluster.podsOn(system.node ?? "").length > 0;
    if (this.isWell(system)) system.hasServed = true;
    else if (system.hasServed || system.holdsData) {
      const from = system.illness && now - system.illness.to < minute ? system.illness.from : now;
      system.illness = { from, to: now };
    }
  }

  #installsOf({ server, sites, describedAs }: System): string[] {
    return [...sites.map((site) => installOf(server?.image, server?.userData, site)), ...describedAs];
  }

  #installOf(spec: HostSpec | TemplateSpec): string {
    const { type } = this.#account;
    return installOf(imageOf(type, spec), spec.userData?.inline, siteOf(type, spec));
  }

  #placeOf(serverId: string): string {
    const { simulator } = this.#account;
    if (simulator instanceof IronicSimulator && !this.#places.has(serverId)) {
      for (const mac of this.#rack.keys()) this.#places.set(simulator.machineAt(mac)?.id ?? "", mac);
    }
    return this.#places.get(serverId) ?? serverId;
  }
}

/** What a revision says that a system should be: its pool's template, or its own Host. */
export function specOf(
  { host, pool }: Pick<System, "host" | "pool">,
  { hosts, pools }: Revision,
): HostSpec | TemplateSpec | undefined {
  return pool ? pools.get(pool)?.spec.template.spec : hosts.get(host ?? "")?.spec;
}
