import { type Clock, decodeMark } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, SimulatorOptions, TrueServer } from "../simulator.ts";

export interface Named {
  readonly id: string;
  readonly name: string;
}

export interface Flavor extends Named {
  readonly vcpus: number;
  readonly ram: number;
  readonly disk: number;
}

/** An image or a security group. */
export interface Shareable extends Named {
  /** Another project owns it, and has made it a community image or has shared the group. */
  readonly foreign?: boolean;
  readonly min_ram?: number;
  readonly min_disk?: number;
}

export interface Port {
  readonly id: string;
  readonly network: Named;
  readonly server: Instance;
  readonly address: string;
  groups: readonly Named[];
  floatingIp?: FloatingIp;
}

export interface FloatingIp {
  readonly id: string;
  readonly project: string;
  readonly network: string;
  readonly address: string;
  description: string;
  port?: Port;
}

export interface Blueprint {
  readonly project: string;
  readonly name: string;
  readonly flavor: Flavor;
  readonly image: Named;
  readonly networks: readonly Named[];
  readonly groups: readonly Named[];
  readonly zone: string;
  readonly keyName?: string;
  readonly userData?: string;
  readonly bootVolume?: { readonly outlivesServer: boolean };
  metadata: Record<string, string>;
}

export interface Instance extends Blueprint {
  readonly id: string;
  /** Its place in the order of creation. */
  readonly position: number;
  readonly listedFrom: number;
  vmState: "building" | "active" | "stopped" | "error" | "soft-delete" | "deleted";
  task?: string;
  launchedAt?: number;
  fault?: string;
  locked?: boolean;
  shownStatus?: string;
  cellDown?: boolean;
  ports: Port[];
}

export const ourProject = "0a1b2c3d4e5f60718293a4b5c6d7e8f9";
export const otherProject = "f9e8d7c6b5a4938271605f4e3d2c1b0a";
export const zones = ["nova", "annex"];

const delaysMs = { build: 25_000, delete: 5000, power: 8000 };

/** The state of one region, and what happens in it as time passes. */
export class Cloud {
  readonly clock: Clock;
  readonly agenda = new Agenda();
  readonly deeds: Deed[] = [];
  /** Every server that there has been, since a deleted one still works as a paging marker. */
  readonly history: Instance[] = [];
  readonly instances = new Map<string, Instance>();
  readonly ports = new Map<string, Port>();
  readonly floatingIps = new Map<string, FloatingIp>();
  readonly strayVolumes: string[] = [];
  readonly flavors: Flavor[] = Object.entries({ small: 1, large: 2, huge: 10_000_000 }).map(([name, disk], index) => ({
    id: `${index + 1}`,
    name,
    vcpus: index + 1,
    ram: 64,
    disk,
  }));
  readonly images: Shareable[];
  readonly networks: Named[];
  readonly securityGroups: Shareable[];
  readonly serverGroups: Named[] = [];
  readonly keyPairs = new Set<string>();
  /** Each is a flavor's name, or `flavor/zone`. */
  readonly soldOut = new Set(["huge"]);
  /** The `fault` texts of the next builds. */
  readonly comingFaults: string[] = [];
  readonly settings = {
    pageSize: 1000,
    listingLagMs: 0,
    newestMinor: 93,
    softDelete: false,
    legacyUrl: false,
    keepsFloatingIps: false,
  };
  readonly quota = { instances: Infinity, cores: Infinity, floatingIps: Infinity };
  readonly #random: () => number;
  readonly #instant: boolean;
  #addresses = 0;

  constructor({ clock, random = Math.random, instant = false }: SimulatorOptions) {
    this.clock = clock;
    this.#random = random;
    this.#instant = instant;
    this.images = ["first", "second", "broken", "ubuntu-24.04"].map((name) => this.named(name));
    this.networks = ["private", "public"].map((name) => this.named(name));
    this.securityGroups = [this.named("default")];
  }

  uuid(): string {
    return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(this.#random() * 16).toString(16));
  }

  named(name: string): Named {
    return { id: this.uuid(), name };
  }

  nextAddress(firstOctets: readonly [number, number]): string {
    const n = this.#addresses++;
    return [firstOctets[0], firstOctets[1] + Math.floor(n / 62_500), Math.floor(n / 250) % 250, (n % 250) + 2].join(
      ".",
    );
  }

  live(project: string): Instance[] {
    return this.history.filter((server) => server.project === project && !isGone(server));
  }

  log(kind: Deed["kind"], server: Instance): void {
    this.deeds.push({ at: this.clock.now(), kind, serverId: server.id, server: truthOf(server) });
  }

  /** A later task, such as a delete, takes the place of one that is under way. */
  begin(server: Instance, task: string, takes: keyof typeof delaysMs, finish: () => void): void {
    server.task = task;
    this.agenda.add(this.clock.now() + (this.#instant ? 0 : delaysMs[takes]), () => {
      if (server.task !== task) return;
      server.task = undefined;
      finish();
    });
  }

  add(blueprint: Blueprint, listedFrom = 0): Instance {
    const position = this.history.length;
    const server: Instance = { ...blueprint, id: this.uuid(), position, listedFrom, vmState: "building", ports: [] };
    this.history.push(server);
    this.instances.set(server.id, server);
    return server;
  }

  launch(server: Instance): Instance {
    server.vmState = "active";
    server.launchedAt = this.clock.now();
    server.ports = server.networks.map((network) => ({
      id: this.uuid(),
      network,
      server,
      address: this.nextAddress([10, 0]),
      groups: server.groups,
    }));
    for (const port of server.ports) this.ports.set(port.id, port);
    return server;
  }

  #faultOf({ id, flavor, zone, image }: Instance): string | undefined {
    if (this.soldOut.has(flavor.name) || this.soldOut.has(`${flavor.name}/${zone}`)) return "No valid host was found. ";
    if (image.name === "broken") return `Build of instance ${id} aborted: the image does not boot`;
    return this.comingFaults.shift();
  }

  build(blueprint: Blueprint): Instance {
    const server = this.add(blueprint, this.clock.now() + this.settings.listingLagMs);
    const fault = this.#faultOf(server);
    this.log("create", server);
    this.begin(server, "spawning", "build", () => {
      if (fault === undefined) this.launch(server);
      else Object.assign(server, { vmState: "error", fault });
    });
    return server;
  }

  attach(ip: FloatingIp, port: Port | undefined): void {
    if (ip.port) ip.port.floatingIp = undefined;
    ip.port = port;
    if (port) port.floatingIp = ip;
  }

  /** Nova removes the ports that it made. Their floating IPs come loose and stay allocated. */
  destroy(server: Instance): void {
    for (const port of server.ports.splice(0)) {
      if (port.floatingIp) this.attach(port.floatingIp, undefined);
      this.ports.delete(port.id);
    }
    if (server.bootVolume?.outlivesServer) this.strayVolumes.push(server.id);
    server.vmState = "deleted";
    server.task = undefined;
  }
}

export function isGone({ vmState }: Instance): boolean {
  return vmState === "deleted" || vmState === "soft-delete";
}

export function truthOf(server: Instance): TrueServer {
  return {
    id: server.id,
    name: server.name,
    mark: decodeMark(server.metadata, "hostwright:"),
    powered: server.vmState === "active",
    disks: server.launchedAt === undefined ? "partial" : "system",
    image: server.image.name,
    userData: server.userData,
  };
}
