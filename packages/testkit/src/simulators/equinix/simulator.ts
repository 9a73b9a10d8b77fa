import { type HttpRequest, type HttpResponse, type Secret, second } from "@hostwright/core";
import type { Deed, Simulator, SimulatorOptions, TrueServer } from "../simulator.ts";
import { basePath, deviceBody } from "./bodies.ts";
import { addDevice } from "./create.ts";
import { brokenSystem, type Device, Metal, type Project, Refusal, refuse, truthOf } from "./metal.ts";
import { type Answer, forbid, routes } from "./routes.ts";

type Account = "ours" | "other";

const systemNames = { first: "ubuntu_24_04", second: "debian_12", broken: brokenSystem };
const place = { plan: "c3.small.x86", metro: "da" };

function parseBody(body: string | undefined): object {
  try {
    return Object(JSON.parse(body || "{}"));
  } catch {
    return refuse(400, "The request body is not JSON");
  }
}

/** Equinix Metal's API, for two projects with a key each. The controls act on ours. */
export class EquinixSimulator implements Simulator {
  readonly #metal: Metal;
  readonly #revoked = new Set<string | undefined>();
  #throttledUntil = 0;
  #largestPage = 100;
  #requests = 0;

  constructor({ clock, random = Math.random, instant = false }: SimulatorOptions) {
    this.#metal = new Metal(clock, instant, random);
  }

  get deeds(): readonly Deed[] {
    return this.#metal.deeds;
  }

  /** How many requests have arrived. */
  get requests(): number {
    return this.#requests;
  }

  handle(request: HttpRequest): HttpResponse {
    this.#catchUp();
    this.#requests++;
    const [status, body] = this.#answer(request);
    const throttledMs = this.#throttledUntil - this.#metal.clock.now();
    const headers = {
      "x-request-id": this.#requests.toString(16).padStart(32, "0"),
      ...(body && { "content-type": "application/json" }),
      ...(status === 429 && { "retry-after": String(Math.ceil(throttledMs / second)) }),
    };
    return { status, headers, body: body ? JSON.stringify(body) : "" };
  }

  secret(origin: string, account: Account = "ours"): Secret {
    return { token: this.#token(account), projectId: this.#metal.projects[account].id, endpoint: origin + basePath };
  }

  hostBlock(_n: number, image: keyof typeof systemNames = "first"): Record<string, unknown> {
    return { ...place, operatingSystem: systemNames[image] };
  }

  servers(): TrueServer[] {
    this.#catchUp();
    const devices = Object.values(this.#metal.projects).flatMap((project) => [...project.devices.values()]);
    return devices.filter(({ state }) => state !== "deleted").map(truthOf);
  }

  /** Nothing is made beside a device. */
  leftovers(): string[] {
    return [];
  }

  /** The old key gets 403 for the project and for its devices, just as a withdrawn device does. */
  setInstant(instant: boolean): void {
    this.#metal.instant = instant;
  }

  revoke(): void {
    this.#revoked.add(this.#token("ours"));
  }

  throttle(ms: number): void {
    this.#throttledUntil = this.#metal.clock.now() + ms;
  }

  lagListings(ms: number): void {
    this.#metal.listingLagMs = ms;
  }

  limitPages(size: number): void {
    this.#largestPage = size;
  }

  addStranger(name: string): string {
    return this.#addRunning(name, []);
  }

  duplicate(id: string): string {
    const { hostname, tags } = this.#device(id).settings;
    return this.#addRunning(hostname, [...tags]);
  }

  vanish(id: string): void {
    this.#metal.remove(this.#device(id));
  }

  powerByHand(id: string, on: boolean): void {
    this.#device(id).state = on ? "active" : "inactive";
  }

  setStatus(id: string, status: string | undefined): void {
    this.#device(id).shownState = status;
  }

  /** A failed device leaves the project and answers 403, or stays as `failed` on reserved hardware. */
  failNext(what: "install" | "wipe", times: number): void {
    if (what === "install") this.#metal.failingInstalls = times;
  }

  /** Equinix takes the device back: it leaves the project and answers 403 by id. */
  withdraw(id: string): void {
    this.#metal.withdraw(this.#device(id));
  }

  addReservation(plan: string = place.plan, metro: string = place.metro): string {
    const id = this.#metal.newId();
    this.#metal.projects.ours.reservations.push({ id, plan, metro, provisionable: true });
    return id;
  }

  addSshKey(label: string): string {
    const id = this.#metal.newId();
    this.#metal.projects.ours.sshKeys.push({ id, label });
    return id;
  }

  setStock(plan: string, metro: string, available: boolean): void {
    this.#metal.soldOut[available ? "delete" : "add"](`${plan} in ${metro}`);
  }

  lock(id: string, locked: boolean): void {
    this.#device(id).settings.locked = locked;
  }

  tagByHand(id: string, tag: string): void {
    this.#device(id).settings.tags.push(tag);
  }

  /** The device as the API shows it. */
  show(id: string): object {
    return deviceBody(this.#metal, this.#device(id));
  }

  #token(account: Account): string {
    return `simulated-${account}-${account === "ours" ? this.#revoked.size : 0}-`.padEnd(32, "x");
  }

  #catchUp(): void {
    this.#metal.agenda.runUntil(this.#metal.clock.now());
  }

  #device(id: string): Device {
    this.#catchUp();
    return this.#metal.projects.ours.devices.get(id) ?? refuse(404, `there is no device ${id}`);
  }

  #addRunning(hostname: string, tags: string[]): string {
    const request = { ...place, hostname, tags, operating_system: systemNames.first };
    return Object.assign(addDevice(this.#metal, this.#metal.projects.ours, request), {
      state: "active",
      disks: "system",
    }).id;
  }

  #admit(token: string | undefined, collection: string | undefined): Project {
    if (this.#metal.clock.now() < this.#throttledUntil) refuse(429, "Too many requests");
    if (this.#revoked.has(token)) forbid(collection === "devices" ? "device" : "project");
    const account = (["ours", "other"] as const).find((name) => token === this.#token(name));
    return this.#metal.projects[account ?? refuse(401, "Invalid authentication token")];
  }

  #answer({ method, url, headers, body }: HttpRequest): Answer {
    try {
      const { pathname, searchParams: query } = new URL(url);
      const [, collection, id = "", rest] = /^\/metal\/v1\/([-\w]+)(?:\/([^/]+)(.*))?$/.exec(pathname) ?? [];
      const project = this.#admit(headers["x-auth-token"], collection);
      const route = routes.get(`${method} /${collection}${id ? `/{id}${rest}` : ""}`) ?? refuse(404, "Not found");
      return route({ metal: this.#metal, project, query, largestPage: this.#largestPage, id, body: parseBody(body) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return [error.status, error.status === 401 ? { error: error.message } : { errors: [error.message] }];
    }
  }
}
