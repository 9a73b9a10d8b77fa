import { type Clock, decodeMark, second } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, TrueServer } from "../simulator.ts";
import type { Image, Location, ServerType } from "./catalog.ts";
import { refuse } from "./refusal.ts";

const markPrefix = "hostwright.dev/";

export type Collection = "ssh_keys" | "networks" | "firewalls" | "placement_groups" | "volumes" | "primary_ips";

/** Anything in a project that is not a server. */
export interface Resource {
  readonly id: number;
  readonly name: string;
  readonly collection: Collection;
  /** The server that has this volume or primary IP. */
  holder?: number;
  /** The servers in this placement group. */
  readonly members: Set<number>;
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
  labels: Record<string, string>;
  status: string;
  shownStatus?: string;
  listed: boolean;
  disks: TrueServer["disks"];
  userData?: string;
  protected: boolean;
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
  /** The SSH keys' names and ids. */
  readonly sshKeys = new Set<string | number>();
  readonly actions = new Map<number, Action>();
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
  return { id: String(id), name, mark: decodeMark(labels, markPrefix), powered, disks, image: image.name, userData };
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
    return resource;
  }

  requireIdle(machine: Machine): void {
    if (machine.lockedUntil > this.clock.now()) refuse(423, "locked", "server is locked by another action");
  }

  requireStock(type: ServerType, location: Location): void {
    if (!this.soldOut.has(`${type.name} in ${location.name}`)) return;
    refuse(412, "resource_unavailable", "error during placement");
  }

  /** Starts an action once the server's earlier ones are over. */
  start(machine: Machine, plan: ActionPlan): Action {
    const from = Math.max(this.clock.now(), machine.lockedUntil);
    const end = this.after(plan.seconds, from);
    const error = plan.error ?? this.doomed.get(plan.command)?.shift() ?? null;
    const action: Action = {
      id: this.newId(),
      command: plan.command,
      started: new Date(from).toISOString(),
      resources: [{ id: machine.id, type: "server" }],
      status: "running",
      progress: 0,
      finished: null,
      error: null,
    };
    machine.project.actions.set(action.id, action);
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

  /** Volumes are detached. A primary IP goes with the server if its `auto_delete` is on. */
  remove(machine: Machine): void {
    const { project } = machine;
    if (!project.machines.delete(machine.id)) return;
    project.names.delete(machine.name);
    this.place(machine, undefined);
    project.listing = undefined;
    for (const network of machine.networks.keys()) this.leave(machine, network);
    for (const held of [...machine.volumes, ...Object.values(machine.primaryIps)]) {
      held.holder = undefined;
      if (held.autoDelete) project.resources.delete(held.id);
    }
  }
}
