import type { HttpRequest, HttpResponse, Secret } from "@hostwright/core";
import type { Deed, ObjectControls, Simulator, SimulatorOptions, TrueServer } from "../simulator.ts";
import { addressOf } from "./addresses.ts";
import { serverBody } from "./bodies.ts";
import { Budget } from "./budget.ts";
import { brokenImage, type Image, images } from "./catalog.ts";
import { Cloud, truthOf } from "./cloud.ts";
import { CloudConsole, type Extras } from "./console.ts";
import { addMachine, resourceOf } from "./create.ts";
import { objectControls } from "./object-controls.ts";
import type { ActionError, Machine } from "./project.ts";
import { notFound, Refusal, refuse } from "./refusal.ts";
import type { Collection } from "./resources.ts";
import { dispatch } from "./routes.ts";
import type { Answer } from "./visit.ts";

type Account = "ours" | "other";

const imageNames = { first: "ubuntu-24.04", second: "debian-12", broken: brokenImage };
const plainFailure = { code: "action_failed", message: "Action failed" };

function parseBody(body: string | undefined): object {
  try {
    return Object(JSON.parse(body || "{}"));
  } catch {
    return refuse(400, "json_error", "invalid JSON");
  }
}

/** Hetzner Cloud's API, for two projects. The controls act on ours. */
export class HetznerCloudSimulator implements Simulator {
  /** Shows and changes networks, firewalls, placement groups and load balancers, as a person or another tool would. */
  readonly console: CloudConsole;
  readonly objects: ObjectControls;
  readonly #cloud: Cloud;
  readonly #budgets: Record<Account, Budget>;
  #generation = 1;
  #readOnly = false;
  #throttledUntil = 0;
  #largestPage = 50;
  #requests = 0;

  constructor({ clock, random = Math.random, instant = false }: SimulatorOptions) {
    this.#cloud = new Cloud(clock, instant, random);
    this.console = new CloudConsole(this.#cloud);
    this.objects = objectControls(this.console, () => {
      this.#catchUp();
      return this.#cloud.projects.ours;
    });
    this.#budgets = { ours: new Budget(clock), other: new Budget(clock) };
  }

  get deeds(): readonly Deed[] {
    return this.#cloud.deeds;
  }

  /** How many requests have arrived. */
  get requests(): number {
    return this.#requests;
  }

  handle(request: HttpRequest): HttpResponse {
    this.#catchUp();
    this.#requests++;
    const account = (["ours", "other"] as const).find(
      (name) => request.headers.authorization === `Bearer ${this.#token(name)}`,
    );
    const [status, body] = this.#answer(request, account);
    const headers = {
      "content-type": "application/json",
      "x-correlation-id": this.#requests.toString(16).padStart(16, "0"),
      ...(account && !this.#cloud.instant && this.#budgets[account].headers()),
    };
    return { status, headers, body: body ? JSON.stringify(body) : "" };
  }

  secret(origin: string, account: Account = "ours"): Secret {
    return { token: this.#token(account), endpoint: `${origin}/v1` };
  }

  hostBlock(_n: number, image: keyof typeof imageNames = "first"): Record<string, unknown> {
    return { serverType: "cx23", image: imageNames[image], location: "fsn1" };
  }

  servers(): TrueServer[] {
    this.#catchUp();
    return Object.values(this.#cloud.projects).flatMap(({ machines }) => [...machines.values()].map(truthOf));
  }

  leftovers(): string[] {
    this.#catchUp();
    const resources = [...this.#cloud.projects.ours.resources.values()];
    return resources.filter(({ generated, holder }) => generated && holder === undefined).map(({ name }) => name);
  }

  setInstant(instant: boolean): void {
    this.#cloud.instant = instant;
  }

  revoke(): void {
    this.#generation++;
  }

  throttle(ms: number): void {
    this.#throttledUntil = this.#cloud.clock.now() + ms;
  }

  lagListings(ms: number): void {
    this.#cloud.listingLagMs = ms;
  }

  limitPages(size: number): void {
    this.#largestPage = size;
  }

  addStranger(name: string): string {
    return this.#addRunning(name, {});
  }

  /** Names are unique in a project, so the copy has another. */
  duplicate(id: string): string {
    const { name, labels } = this.#machine(id);
    return this.#addRunning(`${name.slice(0, 40)}-copy-${this.#cloud.newId()}`, { ...labels });
  }

  vanish(id: string): void {
    this.#cloud.remove(this.#machine(id));
  }

  powerByHand(id: string, on: boolean): void {
    const machine = this.#machine(id);
    machine.status = on ? "running" : "off";
    this.#cloud.noteAction(machine, on ? "start_server" : "stop_server");
  }

  /** Enables rescue mode. */
  putAside(id: string, on: boolean): void {
    this.#machine(id).rescueEnabled = on;
  }

  setStatus(id: string, status: string | undefined): void {
    this.#machine(id).shownStatus = status;
  }

  /** A cloud server is never wiped. */
  failNext(what: "install" | "wipe", times: number): void {
    if (what === "install") this.#cloud.doomed.set(what, Array(times).fill(plainFailure));
  }

  /** The next action of this command, such as "start_server", is accepted and then fails. */
  failAction(command: string, error: ActionError = plainFailure): void {
    this.#cloud.doomed.set(command, [...(this.#cloud.doomed.get(command) ?? []), error]);
  }

  /** Adds something for servers to refer to, and returns its id. */
  add(collection: Collection, name: string, more?: Extras): number {
    return this.console.add(collection, name, more);
  }

  addPrimaryIp(name: string, family: "ipv4" | "ipv6", autoDelete: boolean, location?: string): number {
    return this.add("primary_ips", name, { family, autoDelete, location });
  }

  /** Adds a snapshot or, with `bound_to`, a server's backup, and returns its id. */
  addImage(fields: Partial<Pick<Image, "status" | "disk_size" | "bound_to">> = {}): number {
    const id = this.#cloud.newId();
    const type = fields.bound_to ? "backup" : "snapshot";
    this.#cloud.projects.ours.images.push({
      ...(images[0] as Image),
      id,
      name: null,
      description: type,
      type,
      ...fields,
    });
    return id;
  }

  /** Gives a server a floating IP, a firewall or a place in a load balancer or a placement group. */
  attachByHand(id: string, resourceId: number): void {
    this.console.attach(this.#machine(id), resourceId);
  }

  /** Something that no listing shows takes a private address. */
  occupyAddress(network: number, ip: string): void {
    resourceOf(this.#cloud.projects.ours, "networks", network).taken.add(ip);
  }

  enableBackups(id: string): void {
    this.#machine(id).backups = true;
  }

  /** Sets the reverse DNS of the server's IPv4 address and of its first IPv6 address. */
  setReverseDns(id: string, name: string): void {
    for (const held of Object.values(this.#machine(id).primaryIps)) {
      held.pointers = { [addressOf(held).replace("/64", "1")]: name };
    }
  }

  retire(serverType: string, location: string): void {
    this.#cloud.retired.add(`${serverType} in ${location}`);
  }

  /** A server type or a system image leaves the catalog. */
  withdraw(name: string): void {
    this.#cloud.withdrawn.add(name);
  }

  /** Whether something that was added is still in the project. */
  has(id: number): boolean {
    this.#catchUp();
    return this.#cloud.projects.ours.resources.has(id);
  }

  /** The server as the API shows it. */
  show(id: string): object {
    return serverBody(this.#cloud, this.#machine(id));
  }

  setStock(serverType: string, location: string, available: boolean): void {
    this.#cloud.soldOut[available ? "delete" : "add"](`${serverType} in ${location}`);
  }

  limitServers(count: number): void {
    this.#cloud.serverLimit = count;
  }

  makeReadOnly(readOnly: boolean): void {
    this.#readOnly = readOnly;
  }

  /** Another tool spends some of the project's requests. */
  spendRequests(count: number): void {
    this.#budgets.ours.spend(Math.min(count, this.#budgets.ours.remaining));
  }

  protect(id: string, on: boolean): void {
    this.#machine(id).protected = on;
  }

  labelByHand(id: string, labels: Record<string, string>): void {
    Object.assign(this.#machine(id).labels, labels);
    this.#cloud.matchLater(this.#cloud.projects.ours);
  }

  removeLabelsByHand(id: string): void {
    const { labels } = this.#machine(id);
    for (const key of Object.keys(labels)) delete labels[key];
    this.#cloud.matchLater(this.#cloud.projects.ours);
  }

  ignoreShutdown(id: string): void {
    this.#machine(id).ignoresShutdown = true;
  }

  /** As when the snapshot that a server was made from is deleted. */
  loseImage(id: string): void {
    const machine = this.#machine(id);
    machine.lostImage = machine.image;
  }

  #token(account: Account): string {
    return `simulated-${account}-${account === "ours" ? this.#generation : 1}-`.padEnd(64, "x");
  }

  #catchUp(): void {
    this.#cloud.agenda.runUntil(this.#cloud.clock.now());
  }

  #machine(id: string): Machine {
    this.#catchUp();
    return this.#cloud.projects.ours.machines.get(Number(id)) ?? notFound(`server ${id}`);
  }

  #addRunning(name: string, labels: Record<string, string>): string {
    this.#catchUp();
    const request = { name, labels, server_type: "cx23", image: imageNames.first };
    const machine = addMachine(this.#cloud, this.#cloud.projects.ours, request);
    Object.assign(machine, { status: "running", disks: "system" });
    return String(machine.id);
  }

  #admit(method: string, account: Account): void {
    const { clock, instant } = this.#cloud;
    if (clock.now() < this.#throttledUntil || !(instant || this.#budgets[account].spend(1))) {
      refuse(429, "rate_limit_exceeded", "limit of 3600 requests per hour reached");
    }
    if (this.#readOnly && method !== "GET") refuse(401, "token_readonly", "the token is read-only");
  }

  #answer({ method, url, body }: HttpRequest, account: Account | undefined): Answer {
    try {
      if (!account) refuse(401, "unauthorized", "unable to authenticate");
      this.#admit(method, account);
      const [cloud, project] = [this.#cloud, this.#cloud.projects[account]];
      return dispatch(method, new URL(url), { cloud, project, largestPage: this.#largestPage, body: parseBody(body) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return [error.status, { error: { code: error.code, message: error.message, details: error.details } }];
    }
  }
}
