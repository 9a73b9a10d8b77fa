import type { Clock, HttpRequest, HttpResponse, Secret } from "@hostwright/core";
import type { Deed, Simulator, SimulatorOptions, TrueServer } from "../simulator.ts";
import { Conductor, type IronicBehaviour, type IronicStep } from "./conductor.ts";
import { Database } from "./database.ts";
import { type Drive, type IronicSettings, type Machine, type NodeRecord, Refusal, truthOf } from "./model.ts";
import { type Answer, route } from "./routes.ts";

const newestVersion = 96;
const username = "ironic";
const othersPassword = "another-ironics-password";

function macOf(n: number): string {
  return `5254${n.toString(16).padStart(8, "0")}`.replace(/..(?!$)/g, "$&:");
}

function basic(password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

function frameworkError(code: number, title: string, description: string): Answer {
  return [code, { error_message: JSON.stringify({ code, title, description }) }];
}

/** A standalone Ironic with HTTP basic authentication, before a rack that has a machine for every MAC address. */
export class IronicSimulator implements Simulator {
  readonly #clock: Clock;
  readonly #conductor: Conductor;
  readonly #database: Database;
  /** Ironic has no projects, so the other account is another, empty Ironic. */
  readonly #other: Database;
  #generation = 1;
  #throttledUntil = 0;
  #pageSize = 1000;

  constructor({ clock, random = Math.random, instant = false }: SimulatorOptions) {
    this.#clock = clock;
    this.#conductor = new Conductor(clock, instant);
    this.#database = new Database(this.#conductor, random);
    this.#other = new Database(this.#conductor, random);
    this.#conductor.onMacFound = ({ fields }, address) => {
      if (!this.#database.ports.has(address)) this.#database.addPort({ node_uuid: fields.uuid, address });
    };
  }

  get deeds(): readonly Deed[] {
    this.#conductor.catchUp();
    return this.#conductor.deeds;
  }

  handle(request: HttpRequest): HttpResponse {
    this.#conductor.catchUp();
    const throttledMs = this.#throttledUntil - this.#clock.now();
    // Ironic has no limit of its own: this is a proxy's reply.
    if (throttledMs > 0)
      return { status: 429, headers: { "retry-after": `${Math.ceil(throttledMs / 1000)}` }, body: "" };
    const [status, body] = this.#answer(request);
    const headers = {
      "x-openstack-ironic-api-minimum-version": "1.1",
      "x-openstack-ironic-api-maximum-version": `1.${this.#newestVersion()}`,
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    return { status, headers, body: JSON.stringify(body) ?? "" };
  }

  secret(origin: string, account: "ours" | "other" = "ours"): Secret {
    return { endpoint: origin, username, password: account === "ours" ? this.#password() : othersPassword };
  }

  hostBlock(n: number, image: "first" | "second" | "broken" = "first"): Record<string, unknown> {
    const { mac } = this.#database.machine(macOf(n));
    const url = `http://127.0.0.1/images/${image}.qcow2`;
    return { driver: "fake-hardware", bootMac: mac, image: { url, checksum: "5a".repeat(32) } };
  }

  /** Every node, and every machine that once had one. */
  servers(): TrueServer[] {
    this.#conductor.catchUp();
    const { nodes, rack } = this.#database;
    const servers = new Map([...nodes].map(([id, node]) => [id, truthOf(node)]));
    for (const machine of rack.values()) {
      if (!machine.node?.removed) continue;
      // A node that is enrolled again under its old uuid has no port at first, and the machine is there all the same.
      const successor = nodes.get(machine.node.fields.uuid);
      if (!successor?.machine)
        servers.set(machine.node.fields.uuid, truthOf({ ...(successor ?? machine.node), machine }));
    }
    return [...servers.values()];
  }

  leftovers(): string[] {
    return [];
  }

  setInstant(instant: boolean): void {
    this.#conductor.instant = instant;
  }

  revoke(): void {
    this.#generation++;
  }

  throttle(ms: number): void {
    this.#throttledUntil = this.#clock.now() + ms;
  }

  lagListings(): void {
    // Ironic's listings read its database.
  }

  limitPages(size: number): void {
    this.#pageSize = size;
  }

  addStranger(name: string, n: number): string {
    const instance_info = { image_source: "http://127.0.0.1/images/strangers.qcow2" };
    const node = this.#database.addNode({ name, driver: "fake-hardware", automated_clean: false, instance_info });
    this.#database.addPort({ node_uuid: node.fields.uuid, address: macOf(n) });
    Object.assign(this.#database.machine(macOf(n)), { disks: "system", image: instance_info.image_source });
    node.fields.provision_state = "active";
    this.#conductor.setPower(node, true);
    return node.fields.uuid;
  }

  /** Names and MAC addresses are unique, so the copy has neither. */
  duplicate(id: string): string {
    const { driver, extra } = this.#node(id).fields;
    return this.#database.addNode({ driver, extra: { ...extra } }).fields.uuid;
  }

  vanish(id: string): void {
    this.#database.forget(this.#node(id));
  }

  powerByHand(id: string, on: boolean): void {
    this.#conductor.setPower(this.#node(id), on);
  }

  /** Puts a running node into `rescue`, or brings it back from there or from `service failed`. */
  putAside(id: string, on: boolean): void {
    this.#conductor.rescue(this.#node(id), on);
  }

  /** A person's firmware update leaves the running node in `service failed`, in Ironic's own maintenance. */
  failService(id: string): void {
    this.#conductor.failService(this.#node(id), "the BMC refused the image");
  }

  /** A person's `rebuild` writes the image again with no cleaning, so the other disks keep their data. */
  rebuildByHand(id: string): void {
    this.#conductor.provision(this.#node(id), { target: "rebuild" });
  }

  undeployByHand(id: string): void {
    this.#conductor.provision(this.#node(id), { target: "deleted" });
  }

  setStatus(id: string, status: string | undefined): void {
    this.#node(id).shownState = status;
  }

  failNext(what: "install" | "wipe", times: number): void {
    this.#conductor.catchUp();
    this.#conductor.failures[what === "install" ? "deploy" : "clean"] = times;
  }

  /** Steers a step of the node with this uuid, name or MAC address, enrolled or not, until it is set to undefined. */
  script(key: string, step: IronicStep, behaviour: IronicBehaviour | undefined): void {
    this.#conductor.script(key, step, behaviour);
  }

  /** The machine with this MAC address, once it has had a node. */
  machineAt(mac: string): TrueServer | undefined {
    this.#conductor.catchUp();
    const node = this.#database.rack.get(mac)?.node;
    return node && truthOf(node);
  }

  /** From now on the machine's BMC takes only this password. */
  setBmcPassword(mac: string, password: string): void {
    this.#conductor.catchUp();
    this.#database.machine(mac).bmcPassword = password;
  }

  configure(settings: IronicSettings): void {
    this.#conductor.catchUp();
    Object.assign(this.#conductor.settings, settings);
  }

  /** Gives the machine these disks, each with data on it. */
  setDrives(mac: string, drives: readonly Omit<Drive, "holdsData">[]): void {
    this.#conductor.catchUp();
    this.#database.machine(mac).drives = drives.map((drive) => ({ ...drive, holdsData: true }));
  }

  drivesOf(mac: string): readonly Readonly<Drive>[] {
    this.#conductor.catchUp();
    return this.#database.machine(mac).drives;
  }

  /** What the machine's BMC has. A change to it is one by hand, which Ironic learns of only when it next asks. */
  bmcOf(mac: string): Pick<Machine, "firmware" | "bios" | "flashes"> {
    this.#conductor.catchUp();
    return this.#database.machine(mac);
  }

  /** The BMC that `driver_info` gives this address for belongs to this machine, whatever ports a node has. */
  wireBmc(address: string, mac: string): void {
    this.#database.bmcs.set(address, mac);
  }

  /** Ironic forgets every node. The machines stay as they are. */
  dropDatabase(): void {
    for (const id of [...this.#database.nodes.keys()]) this.vanish(id);
  }

  #node(id: string): NodeRecord {
    this.#conductor.catchUp();
    return this.#database.node(id);
  }

  #newestVersion(): number {
    return this.#conductor.settings.newestVersion ?? newestVersion;
  }

  #password(): string {
    return `simulated-ironic-password-${this.#generation}`;
  }

  #answer({ method, url: address, headers, body }: HttpRequest): Answer {
    const url = new URL(address);
    if (/^\/(v1\/?)?$/.test(url.pathname)) return [200, { id: "v1" }];
    const ours = headers.authorization === basic(this.#password());
    if (!ours && headers.authorization !== basic(othersPassword)) {
      return [401, { error: { message: "Incorrect username or password", code: 401 } }];
    }
    const version = headers["x-openstack-ironic-api-version"] ?? "1.1";
    if (Number(version.slice(2)) > this.#newestVersion()) {
      return frameworkError(406, "Not Acceptable", `Version ${version} was requested but is not supported.`);
    }
    const site = {
      database: ours ? this.#database : this.#other,
      conductor: this.#conductor,
      pageSize: this.#pageSize,
      version: Number(version.slice(2)),
    };
    try {
      const answer = route(site, { method, url, body: body ? JSON.parse(body) : undefined });
      return answer ?? frameworkError(404, "Not Found", "");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const message = { faultcode: "Client", faultstring: error.message, debuginfo: null };
      return [error.status, { error_message: JSON.stringify(message) }];
    }
  }
}
