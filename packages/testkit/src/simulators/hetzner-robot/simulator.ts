import { createECDH, createHash, createPrivateKey } from "node:crypto";
import { type Clock, type HttpRequest, type HttpResponse, hour, minute, type Secret } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, Simulator, SimulatorOptions, TrueServer } from "../simulator.ts";
import { RobotMachine, type Site } from "./machine.ts";
import { type RobotAccount, refusal, routes } from "./routes.ts";
import { type RobotMishap, SimulatedShell } from "./shell.ts";

const firstNumber = 100_000;
const lockoutMs = 10 * minute;
const images = { first: "Ubuntu-2404-noble", second: "Debian-1208-bookworm", broken: "Debian-1208-broken" };

/** A P-256 key, since Node can write that in a form that SSH clients read. */
function sshKeyFrom(seed: string): string {
  const curve = createECDH("prime256v1");
  const scalar = createHash("sha256").update(seed).digest();
  curve.setPrivateKey(scalar);
  const point = curve.getPublicKey();
  const [d, x, y] = [scalar, point.subarray(1, 33), point.subarray(33)].map((part) => part.toString("base64url"));
  const key = createPrivateKey({ format: "jwk", key: { kty: "EC", crv: "P-256", d, x, y } });
  return key.export({ format: "pem", type: "sec1" }).toString();
}

/** Robot's webservice with its hourly limits and its lock-out. Hand `shell` to the provider in place of SSH. */
export class HetznerRobotSimulator implements Simulator {
  readonly deeds: Deed[] = [];
  readonly shell: SimulatedShell;
  /** Every failed login so far. */
  failedLogins = 0;
  readonly #clock: Clock;
  readonly #site: Site;
  readonly #ours: RobotAccount = { machines: new Map(), keys: new Map() };
  readonly #other: RobotAccount = { machines: new Map(), keys: new Map() };
  readonly #byIp = new Map<string, RobotMachine>();
  /** For each allowance, the times of the last hour's requests. */
  readonly #requests = new Map<string, number[]>();
  readonly #seed: string;
  readonly #sshPrivateKey: string;
  #revocations = 0;
  #strikes = 0;
  #blockedUntil = 0;
  #throttledUntil = 0;

  constructor({ clock, random = Math.random, instant = false }: SimulatorOptions) {
    this.#clock = clock;
    this.#site = { agenda: new Agenda(), deeds: this.deeds, instant };
    this.#seed = random().toString(36).slice(2);
    this.#sshPrivateKey = sshKeyFrom(this.#seed);
    const machineAt = (ip: string): RobotMachine | undefined => {
      this.#catchUp();
      return this.#byIp.get(ip);
    };
    this.shell = new SimulatedShell(machineAt, () => clock.now());
  }

  #catchUp(): number {
    const now = this.#clock.now();
    this.#site.agenda.runUntil(now);
    return now;
  }

  #login(account: "ours" | "other"): { username: string; password: string } {
    return {
      username: `#ws+${account}`,
      password: `${this.#seed}-${account}-${account === "ours" ? this.#revocations : 0}`,
    };
  }

  #authenticate({ headers }: HttpRequest, now: number): RobotAccount | undefined {
    if (now < this.#blockedUntil) return undefined;
    const given = Buffer.from(headers.authorization?.replace(/^Basic /, "") ?? "", "base64").toString();
    for (const account of ["ours", "other"] as const) {
      const { username, password } = this.#login(account);
      if (given === `${username}:${password}`) return account === "ours" ? this.#ours : this.#other;
    }
    this.failedLogins++;
    this.#strikes = (this.#strikes + 1) % 3;
    if (this.#strikes === 0) this.#blockedUntil = now + lockoutMs;
    return undefined;
  }

  #lastHour(allowance: string): number[] {
    const since = this.#clock.now() - hour;
    const times = (this.#requests.get(allowance) ?? []).filter((at) => at > since);
    this.#requests.set(allowance, times);
    return times;
  }

  handle(request: HttpRequest): HttpResponse {
    const now = this.#catchUp();
    const account = this.#authenticate(request, now);
    if (!account) return refusal(401, "UNAUTHORIZED", "Unable to authenticate");
    const [, resource, id, ...rest] = new URL(request.url).pathname.split("/");
    const route = routes.get(`${request.method} /${[resource, ...(id === undefined ? [] : ["*"]), ...rest].join("/")}`);
    if (!route) return refusal(404, "NOT_FOUND", "Not Found");
    const spent = this.#site.instant ? [] : this.#lastHour(route.allowance);
    if (now < this.#throttledUntil || spent.length >= route.perHour) {
      return refusal(403, "RATE_LIMIT_EXCEEDED", "Rate limit exceeded", { max_request: route.perHour, interval: 3600 });
    }
    spent.push(now);
    const isForm = request.headers["content-type"] === "application/x-www-form-urlencoded";
    const form = new URLSearchParams(isForm ? request.body : "");
    return route.answer({ account, id: decodeURIComponent(id ?? ""), form, now });
  }

  /** The requests of the last hour, for each allowance. */
  usage(): Record<string, number> {
    return Object.fromEntries([...this.#requests.keys()].map((name) => [name, this.#lastHour(name).length]));
  }

  secret(origin: string, account: "ours" | "other" = "ours"): Secret {
    return { ...this.#login(account), sshPrivateKey: this.#sshPrivateKey, endpoint: origin };
  }

  /** The nth machine, which is put in the rack if need be. Its fields are the controls for Robot's own faults. */
  machine(n: number): RobotMachine {
    this.#catchUp();
    const known = this.#ours.machines.get(`${firstNumber + n}`);
    if (known) return known;
    // On loopback, so that a provider that was given no `shell` reaches no other host.
    const machine = new RobotMachine(this.#site, firstNumber + n, `127.77.${n >> 7}.${(n & 127) + 1}`);
    this.#ours.machines.set(`${machine.number}`, machine);
    this.#byIp.set(machine.ip, machine);
    return machine;
  }

  #byId(id: string): RobotMachine {
    if (!this.#ours.machines.has(id)) throw new Error(`there is no server ${id}`);
    return this.machine(Number(id) - firstNumber);
  }

  hostBlock(n: number, image: keyof typeof images = "first"): Record<string, unknown> {
    const { number, ip, disks } = this.machine(n);
    return {
      serverNumber: number,
      ip,
      image: { url: `/root/.oldroot/nfs/images/${images[image]}-amd64-base.tar.zst` },
      rootDevices: disks.slice(0, 2).map(({ wwn }) => ({ wwn })),
      // Not 22, where this computer's own SSH server may listen on every loopback address.
      ssh: { port: 1, rescuePort: 1 },
    };
  }

  servers(): TrueServer[] {
    this.#catchUp();
    return [...this.#ours.machines.values()].map((machine) => machine.truth());
  }

  /** The account's one SSH key belongs to no server. */
  keyNames(): string[] {
    return [...this.#ours.keys.values()].map(({ name }) => name);
  }

  leftovers(): string[] {
    return [];
  }

  setInstant(instant: boolean): void {
    this.#site.instant = instant;
  }

  revoke(): void {
    this.#revocations++;
  }

  throttle(ms: number): void {
    this.#throttledUntil = this.#clock.now() + ms;
  }

  /** Robot's listing neither lags nor has pages, and without labels no two servers can share a mark. */
  lagListings(): void {}

  limitPages(): void {}

  duplicate(): undefined {
    return undefined;
  }

  addStranger(name: string, n: number): string {
    const machine = this.machine(n);
    Object.assign(machine, { name, powered: true, system: machine.installed });
    return `${machine.number}`;
  }

  vanish(id: string): void {
    this.#byId(id).listed = false;
  }

  powerByHand(id: string, on: boolean): void {
    this.#byId(id).setPower(on, this.#clock.now());
  }

  setStatus(id: string, status: string | undefined): void {
    this.#byId(id).status = status ?? "ready";
  }

  failNext(what: RobotMishap, times: number): void {
    this.shell.mishaps.set(what, times);
  }
}
