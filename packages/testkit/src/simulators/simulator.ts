import type { Clock, HttpRequest, HttpResponse, Mark, ObjectKind, Rule, Secret } from "@hostwright/core";

export interface SimulatorOptions {
  /** Simulators set no timers: each request first works out what the time since the last one has changed. */
  readonly clock: Clock;
  /** In [0, 1). It makes ids, so that a seeded run repeats exactly. */
  readonly random?: () => number;
  /** Turns the vendor's delays and request limits off, for benchmarks and demonstrations. */
  readonly instant?: boolean;
}

/** What is really there, whatever the API shows. */
export interface TrueServer {
  readonly id: string;
  readonly name: string;
  readonly mark?: Mark;
  readonly powered: boolean;
  /** It has power, and its installed system is not up: it boots, hangs or runs a rescue system. */
  readonly systemDown?: boolean;
  /** Its next boot is into a rescue system. */
  readonly bootsRescue?: boolean;
  /** `system`: a finished install, ours or a stranger's. `partial`: one that is under way or failed, or a failed wipe. */
  readonly disks: "system" | "partial" | "clean";
  /** The name of its type, where that can change. */
  readonly size?: string;
  readonly image?: string;
  readonly userData?: string;
}

/** Something that a request did to a server. */
export interface Deed {
  readonly at: number;
  readonly kind: "create" | "delete" | "install" | "wipe" | "reset" | "power" | "edit";
  readonly serverId: string;
  /** As it was just before; for `create`, just after. */
  readonly server: TrueServer;
}

/** The controls for networks, firewalls, placement groups and load balancers. What they do takes effect at once. */
export interface ObjectControls {
  /** A valid block for the kind, which suits any `cidr`. A load balancer's names `network`, if that is given. */
  block(kind: ObjectKind, network?: string): object;
  /** The fields of a Host's block that name this one. */
  naming(kind: "HostNetwork" | "HostFirewall", name: string): object;
  /** What is really there in our account, whatever the API shows. */
  ids(kind: ObjectKind): string[];
  /** The ids of the servers that use one. A load balancer's are its targets. */
  users(kind: ObjectKind, id: string): string[];
  /** The port or range of each of a firewall's rules for incoming TCP. */
  openPorts(id: string): string[];
  /** Adds somebody else's, and returns its id. A network has a subnet, a load balancer a port, a firewall no rule. */
  addStranger(kind: ObjectKind, name: string): string;
  /** Deletes one by hand, with all its parts. */
  vanish(kind: ObjectKind, id: string): void;
  /** Adds a rule to a firewall by hand. */
  openRule(id: string, rule: Rule): void;
  /** The ids of the servers, or else the addresses, that load balancers send traffic to. */
  targeted(): string[];
  /** What every load balancer's checks of this server find from now on. */
  setHealth(serverId: string, health: "healthy" | "unhealthy"): void;
}

/** A vendor's API, written from the vendor's documents, with the controls that tests need. */
export interface Simulator {
  handle(request: HttpRequest): HttpResponse;
  /** The provider's secret for this simulator at `origin`: for our account, or a valid one for another project. */
  secret(origin: string, account?: "ours" | "other"): Secret;
  /** A valid block for the nth host. A physical simulator puts that machine in the rack, off and with used disks. */
  hostBlock(n: number, image?: "first" | "second" | "broken"): Record<string, unknown>;
  servers(): TrueServer[];
  readonly deeds: readonly Deed[];
  /** Anything made beside a server, or as a part of an object, that has outlived it. */
  leftovers(): string[];
  /** Needed if the provider declares `objects`. */
  readonly objects?: ObjectControls;

  /** The present credential stops working. `secret` gives a new one for the same account from then on. */
  revoke(): void;
  /** Every request gets the vendor's throttling reply for this long. */
  throttle(ms: number): void;
  /** New servers stay out of listings for this long. Vendors with consistent listings ignore it. */
  lagListings(ms: number): void;
  /** Changes the option `instant`, for what begins from now on. */
  setInstant?(instant: boolean): void;
  /** Caps the page size, where the vendor pages. */
  limitPages(size: number): void;
  /** Adds somebody else's running server, for a physical vendor on the nth machine. Returns its id. */
  addStranger(name: string, n: number): string;
  /** Adds a second server with the same mark. Returns its id, or undefined where the vendor has no labels. */
  duplicate(id: string): string | undefined;
  /** Deletes a cloud server by hand, or drops the vendor's record of a physical one, which keeps running. */
  vanish(id: string): void;
  powerByHand(id: string, on: boolean): void;
  /** A person puts the server aside at the vendor, as with rescue mode or a lock, or takes that back. */
  putAside?(id: string, on: boolean): void;
  /** The server shows a status that no document lists, until this is called with undefined. */
  setStatus(id: string, status: string | undefined): void;
  /** The next creates, installs or wipes are accepted and then fail, in the vendor's way. */
  failNext(what: "install" | "wipe", times: number): void;
}
