import { type Clock, decodeMark, second } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, TrueServer } from "../simulator.ts";
import { type Image, images, type Location, locationsOf, named, type ServerType, serverTypes } from "./catalog.ts";
import { invalid, refuse } from "./refusal.ts";

const markPrefix = "hostwright.dev/";

export const collections = [
  "ssh_keys",
  "networks",
  "firewalls",
  "placement_groups",
  "volumes",
  "primary_ips",
  "floating_ips",
  "load_balancers",
] as const;
export type Collection = (typeof collections)[number];

/** Anything in a project that is not a server. */
export interface Resource {
  readonly id: number;
  readonly name: string;
  readonly collection: Collection;
  /** Of a volume or a primary IP; a network has its zone. Default fsn1. */
  readonly location?: string;
  readonly labels?: Readonly<Record<string, string>>;
  /** The server that has this volume, primary IP or floating IP. */
  holder?: number;
  /** The servers in this placement group, or those that this load balancer targets one by one. */
  readonly members: Set<number>;
  /** Whether this load balancer reaches its targets by their private addresses. */
  readonly usesPrivateIps?: boolean;
  /** A primary IP's reverse DNS, by address. */
  pointers?: Record<string, string>;
  family?: "ipv4" | "ipv6";
  autoDelete?: boolean;
  /** Set on a primary IP that was made for a server. */
  generated?: boolean;
}

export interface Machine {
  readonly id: number;
  readonly project: Project;
  readonly location: Location;
  readonly created: string;
  readonly diskGB: number;
  name: string;
  type: ServerType;
  image: Image;
  /** An image that has since been deleted. */
  lostImage?: Image;
  labels: Record<string, string>;
  status: string;
  shownStatus?: string;
  listed: boolean;
  disks: TrueServer["disks"];
  userData?: string;
  protected: boolean;
  backups?: boolean;
  rescueEnabled?: boolean;
  ignoresShutdown: boolean;
  /** No other action may start before this time. */
  lockedUntil: number;
  /** The server's address in each network. */
  readonly networks: Map<Resource, string>;
  readonly firewalls: Set<Resource>;
  readonly volumes: Set<Resource>;
  readonly primaryIps: { ipv4?: Resource; ipv6?: Resource };
  placementGroup?: Resource;
}

export class Project {
  readonly machines = new Map<number, Machine>();
  readonly names = new Set<string>();
  readonly resources = new Map<number, Resource>();
  /** The floating IPs and load balancers among them. */
  readonly carriers: Resource[] = [];
  /** The SSH keys' names and ids. */
  readonly sshKeys = new Set<string | number>();
  readonly actions = new Map<number, Action>();
  /** Its snapshots and backups. */
  images: Image[] = [];
  /** Each private address that is in use, as "network/address". */
  readonly privateIps = new Set<string>();
  /** Kept between the pages of a listing. Whatever changes the list clears it. */
  listing: Machine[] | undefined;
}

export interface ActionError {
  readonly code: string;
  readonly message: string;
}

export interface Action {
  readonly id: number;
  readonly command: string;
  readonly started: string;
  readonly resources: readonly { readonly id: number; readonly type: string }[];
  status: "running" | "success" | "error";
  progress: number;
  finished: string | null;
  error: ActionError | null;
}

export interface ActionPlan {
  readonly command: string;
  readonly seconds: number;
  /** The server's status meanwhile. */
  readonly status?: string;
  readonly error?: ActionError;
  succeed(): void;
  fail?(): void;
}

export function truthOf({ id, name, labels, status, disks, image, userData }: Machine): TrueServer {
  const powered = status === "running" || status === "stopping";
  return {
    id: String(id),
    name,
    mark: decodeMark(labels, markPrefix),
    powered,
    disks,
    image: image.description,
    userData,
  };
}

/** The state behind the API, and the passing of time in it. */
export class Cloud {
  readonly clock: Clock;
  readonly instant: boolean;
  readonly agenda = new Agenda();
  readonly projects = { ours: new Project(), other: new Project() };
  readonly deeds: Deed[] = [];
  /** Each as "cx23 in fsn1". */
  readonly soldOut = new Set<string>();
  /** Likewise: the types that can no longer be ordered in one location. */
  readonly retired = new Set<string>();
  /** The names of the types and images that have left the catalog. Servers still run them. */
  readonly withdrawn = new Set<string | null>();
  /** How the next actions of a command end. "install" stands for both creates and rebuilds. */
  readonly doomed = new Map<string, ActionError[]>();
  serverLimit = Infinity;
  listingLagMs = 0;
  #lastId: number;

  constructor(clock: Clock, instant: boolean, random: () => number) {
    this.clock = clock;
    this.instant = instant;
    this.#lastId = 1_000_000 + Math.floor(random() * 1_000_000);
  }

  newId(): number {
    return ++this.#lastId;
  }

  /** The time at which something that takes this long is done. */
  after(seconds: number, from = this.clock.now()): number {
    return this.instant ? from : from + seconds * second;
  }

  record(kind: Deed["kind"], machine: Machine): void {
    this.deeds.push({ at: this.clock.now(), kind, serverId: String(machine.id), server: truthOf(machine) });
  }

  addResource(project: Project, fields: Omit<Resource, "id" | "members">): Resource {
    const resource = { ...fields, id: this.newId(), members: new Set<number>() };
    project.resources.set(resource.id, resource);
    if (resource.collection === "ssh_keys") project.sshKeys.add(resource.id).add(resource.name);
    if (resource.collection === "floating_ips" || resource.collection === "load_balancers") {
      project.carriers.push(resource);
    }
    return resource;
  }

  requireIdle(machine: Machine): void {
    if (machine.lockedUntil > this.clock.now()) refuse(423, "locked", "server is locked by another action");
  }

  serverTypes(): ServerType[] {
    return serverTypes.filter(({ name }) => !this.withdrawn.has(name));
  }

  images(project: Project): Image[] {
    return [...images.filter(({ name }) => !this.withdrawn.has(name)), ...project.images];
  }

  typeFor(wanted: unknown): ServerType {
    return named(this.serverTypes(), wanted) ?? invalid("server_type", "unknown server type");
  }

  imageFor(project: Project, { architecture }: ServerType, diskGB: number, wanted: unknown): Image {
    const fitting = this.images(project).filter((image) => image.architecture === architecture);
    const image = named(fitting, wanted) ?? invalid("image", "unknown image");
    if (image.status !== "available") invalid("image", "image is not available");
    if (image.disk_size > diskGB) invalid("image", "image disk is bigger than server type disk");
    return image;
  }

  requireStock(type: ServerType, location: Location): void {
    if (!locationsOf(type).includes(location) || this.retired.has(`${type.name} in ${location.name}`)) {
      refuse(422, "invalid_input", "unsupported location for server type");
    }
    if (!this.soldOut.has(`${type.name} in ${location.name}`)) return;
    refuse(412, "resource_unavailable", "error during placement");
  }

  #addAction(machine: Machine, command: string, from: number): Action {
    const action: Action = {
      id: this.newId(),
      command,
      started: new Date(from).toISOString(),
      resources: [{ id: machine.id, type: "server" }],
      status: "running",
      progress: 0,
      finished: null,
      error: null,
    };
    machine.project.actions.set(action.id, action);
    return action;
  }

  /** What a person does in the console is an action too. */
  noteAction(machine: Machine, command: string): void {
    const action = this.#addAction(machine, command, this.clock.now());
    Object.assign(action, { status: "success", progress: 100, finished: action.started });
  }

  /** Starts an action once the server's earlier ones are over. */
  start(machine: Machine, plan: ActionPlan): Action {
    const from = Math.max(this.clock.now(), machine.lockedUntil);
    const end = this.after(plan.seconds, from);
    const error = plan.error ?? this.doomed.get(plan.command)?.shift() ?? null;
    const action = this.#addAction(machine, plan.command, from);
    machine.lockedUntil = end;
    let before = machine.status;
    this.agenda.add(from, () => {
      before = machine.status;
      machine.status = plan.status ?? before;
    });
    this.agenda.add(end, () => {
      Object.assign(action, { status: error ? "error" : "success", progress: 100, error });
      action.finished = new Date(end).toISOString();
      machine.status = before;
      if (error) plan.fail?.();
      else plan.succeed();
    });
    return action;
  }

  place(machine: Machine, group: Resource | undefined): void {
    machine.placementGroup?.members.delete(machine.id);
    machine.placementGroup = group;
    group?.members.add(machine.id);
  }

  leave(machine: Machine, network: Resource): void {
    machine.project.privateIps.delete(`${network.id}/${machine.networks.get(network)}`);
    machine.networks.delete(network);
  }

  /** Its backups go with it, and so does a primary IP whose `auto_delete` is on. All else is detached. */
  remove(machine: Machine): void {
    const { project } = machine;
    if (!project.machines.delete(machine.id)) return;
    project.names.delete(machine.name);
    this.place(machine, undefined);
    project.listing = undefined;
    project.images = project.images.filter(({ bound_to }) => bound_to !== machine.id);
    for (const resource of project.carriers) {
      resource.members.delete(machine.id);
      if (resource.holder === machine.id) resource.holder = undefined;
    }
    for (const network of machine.networks.keys()) this.leave(machine, network);
    for (const held of [...machine.volumes, ...Object.values(machine.primaryIps)]) {
      held.holder = undefined;
      if (held.autoDelete) project.resources.delete(held.id);
    }
  }
}
