import { type Clock, decodeMark, second } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, TrueServer } from "../simulator.ts";
import { type Image, images, type Location, locationsOf, named, type ServerType, serverTypes } from "./catalog.ts";
import { type Action, type ActionError, type Machine, Project } from "./project.ts";
import { invalid, refuse } from "./refusal.ts";
import {
  type Collection,
  type Managed,
  type Network,
  type PlacementGroup,
  type Resource,
  singular,
} from "./resources.ts";
import type { Labels } from "./selectors.ts";

const markPrefix = "hostwright.dev/";

export type Health = "healthy" | "unhealthy" | "unknown";

/** Something that a request did to a network, a firewall, a placement group or a load balancer. */
export interface ResourceChange {
  readonly at: number;
  /** "create", "update", "delete", or an action's verb such as "set_rules". */
  readonly verb: string;
  readonly collection: Collection;
  readonly id: number;
  /** These are as they were just before. */
  readonly name: string;
  readonly labels: Labels;
  /** The ids of the servers and load balancers that used it. */
  readonly users: readonly number[];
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

export function truthOf({ id, name, labels, status, disks, type, image, userData }: Machine): TrueServer {
  const powered = status === "running" || status === "stopping";
  return {
    id: String(id),
    name,
    mark: decodeMark(labels, markPrefix),
    powered,
    disks,
    size: type.name,
    image: image.description,
    userData,
  };
}

/** The state behind the API, and the passing of time in it. */
export class Cloud {
  readonly clock: Clock;
  instant: boolean;
  readonly agenda = new Agenda();
  readonly projects = { ours: new Project(), other: new Project() };
  readonly deeds: Deed[] = [];
  readonly changes: ResourceChange[] = [];
  /** What health checks find in spite of a target's state, by a server's id or an address. */
  readonly health = new Map<string, Health>();
  /** The public addresses of the owner's dedicated servers. */
  readonly dedicatedIps = new Set<string>();
  readonly limits: Record<Managed, number> = { networks: 50, firewalls: 50, placement_groups: 50, load_balancers: 20 };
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
  /** Set while a person acts. What they do takes no time, waits for no lock and is not recorded. */
  byHand = false;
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
    return this.instant || this.byHand ? from : from + seconds * second;
  }

  record(kind: Deed["kind"], machine: Machine): void {
    if (this.byHand) return;
    this.deeds.push({ at: this.clock.now(), kind, serverId: String(machine.id), server: truthOf(machine) });
  }

  recordChange(verb: string, { collection, id, name, labels }: Resource, users: readonly number[]): void {
    if (!this.byHand) this.changes.push({ at: this.clock.now(), verb, collection, id, name, labels, users });
  }

  newResource(collection: Collection, name: string, labels: Labels = {}): Resource {
    return { id: this.newId(), collection, name, labels, created: new Date(this.clock.now()).toISOString() };
  }

  isBusy({ lockedUntil = 0 }: Machine | Resource): boolean {
    return !this.byHand && lockedUntil > this.clock.now();
  }

  requireIdle(machine: Machine): void {
    if (this.isBusy(machine)) refuse(423, "locked", "server is locked by another action");
  }

  /** Selectors take a few seconds to notice a new server or a changed label. */
  matchLater(project: Project): void {
    for (const selection of project.selections()) {
      this.agenda.add(this.after(5), () => {
        selection.matches = project.matching(selection.selector);
      });
    }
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

  #addAction(project: Project, resources: Action["resources"], command: string, from: number): Action {
    const action: Action = {
      id: this.newId(),
      command,
      started: new Date(from).toISOString(),
      resources,
      status: "running",
      progress: 0,
      finished: null,
      error: null,
    };
    project.actions.set(action.id, action);
    return action;
  }

  /** What a person does in the console is an action too. */
  noteAction(machine: Machine, command: string): void {
    const action = this.#addAction(machine.project, [{ id: machine.id, type: "server" }], command, this.clock.now());
    Object.assign(action, { status: "success", progress: 100, finished: action.started });
  }

  /** Starts an action once the subject's earlier ones are over. */
  #run(
    project: Project,
    subject: Machine | Resource,
    resources: Action["resources"],
    plan: ActionPlan,
    begin?: () => void,
  ): Action {
    const { lockedUntil = 0 } = subject;
    const from = this.byHand ? this.clock.now() : Math.max(this.clock.now(), lockedUntil);
    const end = this.after(plan.seconds, from);
    const error = plan.error ?? (this.byHand ? null : this.doomed.get(plan.command)?.shift()) ?? null;
    const action = this.#addAction(project, resources, plan.command, from);
    if (!this.byHand) subject.lockedUntil = end;
    if (begin) this.agenda.add(from, begin);
    this.agenda.add(end, () => {
      Object.assign(action, { status: error ? "error" : "success", progress: 100, error });
      action.finished = new Date(end).toISOString();
      if (error) plan.fail?.();
      else plan.succeed();
    });
    return action;
  }

  start(machine: Machine, plan: ActionPlan): Action {
    let before = machine.status;
    const begin = (): void => {
      before = machine.status;
      machine.status = plan.status ?? before;
    };
    const ending = (end?: () => void) => (): void => {
      machine.status = before;
      end?.();
    };
    const whole = { ...plan, succeed: ending(plan.succeed), fail: ending(plan.fail) };
    return this.#run(machine.project, machine, [{ id: machine.id, type: "server" }], whole, begin);
  }

  startOn(project: Project, resource: Resource, plan: ActionPlan, ...also: Action["resources"]): Action {
    return this.#run(project, resource, [{ id: resource.id, type: singular(resource.collection) }, ...also], plan);
  }

  place(machine: Machine, group: PlacementGroup | undefined): void {
    machine.placementGroup?.members.delete(machine.id);
    machine.placementGroup = group;
    group?.members.add(machine.id);
  }

  leave(machine: Machine, network: Network): void {
    network.taken.delete(machine.networks.get(network) ?? "");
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
    for (const ip of project.all("floating_ips")) if (ip.holder === machine.id) ip.holder = undefined;
    for (const balancer of project.all("load_balancers")) {
      balancer.targets = balancer.targets.filter((target) => target.type !== "server" || target.id !== machine.id);
    }
    for (const selection of project.selections())
      selection.matches = selection.matches.filter((id) => id !== machine.id);
    for (const firewall of machine.firewalls) firewall.usedUntil = this.after(5);
    for (const network of machine.networks.keys()) this.leave(machine, network);
    for (const held of [...machine.volumes, ...Object.values(machine.primaryIps)]) {
      held.holder = undefined;
      if (held.autoDelete) project.delete(held);
    }
  }
}
