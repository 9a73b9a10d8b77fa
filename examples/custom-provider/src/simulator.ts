import { decodeMark, type HttpRequest, type HttpResponse, type Secret } from "@hostwright/core";
import type { Deed, Simulator, SimulatorOptions, TrueServer } from "@hostwright/testkit";
import { type AcmeMachine, tagPrefix } from "./api.ts";

type Order = Pick<AcmeMachine, "name" | "size" | "image" | "region"> & Partial<AcmeMachine> & { userData?: string };

interface Machine {
  readonly id: string;
  readonly project: string;
  readonly listedAt: number;
  readonly readyAt: number;
  readonly broken: boolean;
  order: Order;
  powered: boolean;
  oddStatus?: string;
}

const images = { first: "debian-12", second: "debian-13", broken: "corrupt" };
const otherToken = "acme-token-of-another-project";

function reply(status: number, body: object): HttpResponse {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
}

function refuse(status: number, code: string, message: string): HttpResponse {
  return reply(status, { error: { code, message } });
}

export class AcmeSimulator implements Simulator {
  readonly deeds: Deed[] = [];
  readonly #options: SimulatorOptions;
  readonly #machines = new Map<string, Machine>();
  #token = "acme-token-1";
  #serial = 0;
  #throttledUntil = 0;
  #lagMs = 0;
  #pageSize = 100;
  #failures = 0;

  constructor(options: SimulatorOptions) {
    this.#options = options;
  }

  get #now(): number {
    return this.#options.clock.now();
  }

  handle({ method, url, headers, body }: HttpRequest): HttpResponse {
    const token = headers.authorization?.replace("Bearer ", "");
    if (token !== this.#token && token !== otherToken) return refuse(401, "unauthorized", "The token is not valid.");
    if (this.#now < this.#throttledUntil) return refuse(429, "slow_down", "Too many requests.");
    const project = token === otherToken ? "other" : "ours";
    const { pathname, searchParams } = new URL(url);
    const [, collection, id, verb = method] = pathname.split("/");
    if (collection !== "machines") return refuse(404, "no_such_path", "There is no such path.");
    const json = JSON.parse(body ?? "{}");
    if (!id)
      return method === "GET" ? this.#list(project, searchParams.get("after") ?? "") : this.#create(project, json);
    const machine = this.#machines.get(id);
    if (machine?.project !== project) return refuse(404, "no_such_machine", "There is no such machine.");
    return this.#act(machine, verb, json);
  }

  #list(project: string, after: string): HttpResponse {
    const rest = [...this.#machines.values()].filter(
      (machine) => machine.project === project && machine.id > after && machine.listedAt <= this.#now,
    );
    const machines = rest.slice(0, this.#pageSize).map((machine) => this.#show(machine));
    return reply(200, { project, machines, next: rest.length > machines.length ? machines.at(-1)?.id : undefined });
  }

  #create(project: string, order: Order): HttpResponse {
    if (!Object.values(images).includes(order.image))
      return refuse(422, "invalid", `There is no image ${order.image}.`);
    if (order.size === "huge") return refuse(409, "sold_out", `No huge machine is free in ${order.region}.`);
    const machine = this.#add(order, {
      project,
      listedAt: this.#now + this.#lagMs,
      readyAt: this.#now + (this.#options.instant ? 0 : 30_000),
      broken: order.image === images.broken || this.#failures > 0,
    });
    this.#failures = Math.max(0, this.#failures - 1);
    this.#log("create", machine);
    return reply(201, this.#show(machine));
  }

  #act(machine: Machine, verb: string, edit: Partial<Order>): HttpResponse {
    if (verb === "DELETE") {
      this.#log("delete", machine);
      this.#machines.delete(machine.id);
    } else if (verb === "PATCH") {
      this.#log("edit", machine);
      const tags = Object.entries({ ...machine.order.tags, ...edit.tags }).filter(([, value]) => value !== null);
      machine.order = { ...machine.order, ...edit, tags: Object.fromEntries(tags) };
    } else if (verb !== "GET") {
      if (this.#now < machine.readyAt) return refuse(409, "busy", "The machine is starting.");
      this.#log(verb === "restart" ? "reset" : "power", machine);
      machine.powered = verb !== "stop";
    }
    return reply(200, this.#show(machine));
  }

  #add(order: Order, facts: Partial<Machine> = {}): Machine {
    const id = `m-${String(++this.#serial).padStart(6, "0")}`;
    const machine = { id, project: "ours", listedAt: 0, readyAt: 0, broken: false, order, powered: true, ...facts };
    this.#machines.set(id, machine);
    return machine;
  }

  #get(id: string): Machine {
    const machine = this.#machines.get(id);
    if (!machine) throw new Error(`there is no machine ${id}`);
    return machine;
  }

  #status({ oddStatus, readyAt, broken, powered }: Machine): string {
    if (oddStatus) return oddStatus;
    if (this.#now < readyAt) return "starting";
    if (broken) return "broken";
    return powered ? "running" : "stopped";
  }

  #show(machine: Machine): AcmeMachine {
    const { userData: _hidden, ...order } = machine.order;
    const ip = `2001:db8::${Number(machine.id.slice(2)).toString(16)}`;
    return { backups: false, tags: {}, ...order, id: machine.id, status: this.#status(machine), ip };
  }

  #truth({ id, order, powered, readyAt, broken }: Machine): TrueServer {
    const { name, image, userData, tags = {} } = order;
    const disks = broken || this.#now < readyAt ? "partial" : "system";
    return { id, name, mark: decodeMark(tags, tagPrefix), powered, disks, image, userData };
  }

  #log(kind: Deed["kind"], machine: Machine): void {
    this.deeds.push({ at: this.#now, kind, serverId: machine.id, server: this.#truth(machine) });
  }

  secret(origin: string, account: "ours" | "other" = "ours"): Secret {
    return { endpoint: origin, token: account === "ours" ? this.#token : otherToken };
  }

  hostBlock(_n: number, image: keyof typeof images = "first"): Record<string, unknown> {
    return { size: "small", image: images[image], region: "north" };
  }

  servers(): TrueServer[] {
    return Array.from(this.#machines.values(), (machine) => this.#truth(machine));
  }

  /** Acme makes nothing beside a machine. */
  leftovers(): string[] {
    return [];
  }

  revoke(): void {
    this.#token = `acme-token-${++this.#serial}-renewed`;
  }

  throttle(ms: number): void {
    this.#throttledUntil = this.#now + ms;
  }

  lagListings(ms: number): void {
    this.#lagMs = ms;
  }

  limitPages(size: number): void {
    this.#pageSize = size;
  }

  addStranger(name: string): string {
    return this.#add({ name, size: "small", image: images.first, region: "north", tags: { team: "data" } }).id;
  }

  duplicate(id: string): string {
    return this.#add(this.#get(id).order).id;
  }

  vanish(id: string): void {
    this.#machines.delete(id);
  }

  powerByHand(id: string, on: boolean): void {
    this.#get(id).powered = on;
  }

  setStatus(id: string, status: string | undefined): void {
    this.#get(id).oddStatus = status;
  }

  failNext(what: "install" | "wipe", times: number): void {
    if (what === "install") this.#failures = times;
  }
}
