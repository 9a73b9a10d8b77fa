import { type Clock, decodeMark } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, SimulatorOptions, TrueServer } from "../simulator.ts";
import { Refusal } from "./api.ts";
import { Balancing } from "./balancing.ts";
import { type FixedIp, type Network, Networking, type Port, type SecurityGroup } from "./networking.ts";
import { type Range, rangeOf } from "./ranges.ts";

export interface Named {
  readonly id: string;
  readonly name: string;
}

export interface Flavor extends Named {
  readonly vcpus: number;
  readonly ram: number;
  readonly disk: number;
}

export interface Image extends Named {
  /** Another project owns it, and has made it a community image. */
  readonly foreign?: boolean;
  readonly min_ram?: number;
  readonly min_disk?: number;
}

export interface ServerGroup extends Named {
  readonly project: string;
  readonly policy: string;
}

export interface Blueprint {
  readonly project: string;
  readonly name: string;
  readonly flavor: Flavor;
  readonly image: Named;
  readonly networks: readonly Network[];
  readonly groups: readonly Named[];
  readonly zone: string;
  readonly serverGroup?: ServerGroup;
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
  rescued?: boolean;
  cellDown?: boolean;
  ports: Port[];
}

export const ourProject = "0a1b2c3d4e5f60718293a4b5c6d7e8f9";
export const otherProject = "f9e8d7c6b5a4938271605f4e3d2c1b0a";
const operator = "00000000000000000000000000000001";
export const zones = ["nova", "annex"];

const delaysMs = { build: 25_000, delete: 5000, power: 8000, balancer: 60_000, balancerChange: 3000 };

/** The state of one region, and what happens in it as time passes. */
export class Cloud {
  readonly clock: Clock;
  readonly agenda = new Agenda();
  readonly deeds: Deed[] = [];
  /** Every server that there has been, since a deleted one still works as a paging marker. */
  readonly history: Instance[] = [];
  readonly instances = new Map<string, Instance>();
  readonly net = new Networking();
  readonly balancing: Balancing = new Balancing(this);
  readonly strayVolumes: string[] = [];
  readonly flavors: Flavor[] = Object.entries({ small: 1, large: 2, huge: 10_000_000 }).map(([name, disk], index) => ({
    id: `${index + 1}`,
    name,
    vcpus: index + 1,
    ram: 64,
    disk,
  }));
  readonly images: Image[];
  readonly inside: Network;
  readonly outside: Network;
  readonly serverGroups: ServerGroup[] = [];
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
    hypervisors: Infinity,
    /** Whether Neutron has routers and floating IPs. */
    routing: true,
    /** The first is the default. With none, the catalog has no Octavia. */
    balancerProviders: ["amphora"],
    /** Those whose users have Octavia's role. */
    balancerProjects: [ourProject],
  };
  readonly quota = {
    instances: Infinity,
    cores: Infinity,
    floatingIps: Infinity,
    networks: Infinity,
    subnets: Infinity,
    routers: Infinity,
    securityGroups: Infinity,
    securityGroupRules: Infinity,
    loadBalancers: Infinity,
    serverGroups: Infinity,
    serverGroupMembers: 10,
  };
  readonly #random: () => number;
  instant: boolean;

  constructor({ clock, random = Math.random, instant = false }: SimulatorOptions) {
    this.clock = clock;
    this.#random = random;
    this.instant = instant;
    this.images = ["first", "second", "broken", "ubuntu-24.04"].map((name) => this.named(name));
    const { net } = this;
    this.inside = this.addNetwork(operator, "private", "10.0.0.0/8", { shared: true });
    this.outside = this.addNetwork(operator, "public", "198.18.0.0/15", { "router:external": true });
    const router = { ...net.owned(operator), routes: [], gateway: this.outside };
    net.routers.set(router.id, router);
    for (const subnet of net.subnetsOf(this.inside)) net.addInterface(router, subnet);
    net.addGroup(net.owned(ourProject, this.named("default")));
    net.addGroup(net.owned(otherProject, { name: "default" }));
  }

  uuid(): string {
    return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(this.#random() * 16).toString(16));
  }

  named(name: string): Named {
    return { id: this.uuid(), name };
  }

  addNetwork(project: string, name: string, cidr: string, more: Partial<Network> = {}): Network {
    const network = this.net.addNetwork({ ...this.net.owned(project, this.named(name)), ...more });
    this.net.addSubnet({ ...this.net.owned(project), network, range: rangeOf(cidr) as Range });
    return network;
  }

  defaultGroup(project: string): SecurityGroup {
    const groups = [...this.net.groups.values()];
    return groups.find((group) => group.project_id === project && group.name === "default") as SecurityGroup;
  }

  /** A port gets an address of each family that the network has. */
  addressesOn(network: Network): FixedIp[] {
    const subnets = this.net.subnetsOf(network);
    const chosen = [4, 6].flatMap((version) => subnets.find(({ range }) => range.version === version) ?? []);
    return chosen.map((subnet) => this.net.takeFreeAddress(subnet));
  }

  membersOf(group: ServerGroup): Instance[] {
    return this.live(group.project).filter(({ serverGroup }) => serverGroup === group);
  }

  live(project: string): Instance[] {
    return this.history.filter((server) => server.project === project && !isGone(server));
  }

  log(kind: Deed["kind"], server: Instance): void {
    this.deeds.push({ at: this.clock.now(), kind, serverId: server.id, server: truthOf(server) });
  }

  later(takes: keyof typeof delaysMs, happen: (at: number) => void): void {
    this.agenda.add(this.clock.now() + (this.instant ? 0 : delaysMs[takes]), happen);
  }

  /** A later task, such as a delete, takes the place of one that is under way. */
  begin(server: Instance, task: string, takes: keyof typeof delaysMs, finish: () => void): void {
    server.task = task;
    this.later(takes, () => {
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
    const { net } = this;
    for (const network of server.networks) {
      const device = { server, device_id: server.id, device_owner: `compute:${server.zone}` };
      const fields = { network, groups: server.groups, fixedIps: this.addressesOn(network), ...device };
      server.ports.push(net.addPort({ ...net.owned(server.project, { id: this.uuid() }), ...fields }));
    }
    server.vmState = "active";
    server.launchedAt = this.clock.now();
    return server;
  }

  /** Until Nova has made its ports, nothing keeps a server's networks and groups from being deleted or filled up. */
  #tryLaunch(server: Instance): string | undefined {
    const { networks, groups } = this.net;
    const aborted = `Build of instance ${server.id} aborted: Failed to allocate the network(s)`;
    const lost = server.networks.some(({ id }) => !networks.has(id)) || server.groups.some(({ id }) => !groups.has(id));
    if (lost) return `${aborted}, not rescheduling.`;
    try {
      this.launch(server);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return `${aborted} with error No fixed IP addresses available for network, not rescheduling.`;
    }
  }

  #isCrowded({ serverGroup: group }: Instance): boolean {
    if (group?.policy !== "anti-affinity") return false;
    return this.membersOf(group).filter(({ vmState }) => vmState !== "error").length > this.settings.hypervisors;
  }

  #faultOf(server: Instance): string | undefined {
    const { id, flavor, zone, image } = server;
    if (this.#isCrowded(server)) return "No valid host was found. There are not enough hosts available.";
    if (this.soldOut.has(flavor.name) || this.soldOut.has(`${flavor.name}/${zone}`)) return "No valid host was found. ";
    if (image.name === "broken") return `Build of instance ${id} aborted: the image does not boot`;
    return this.comingFaults.shift();
  }

  build(blueprint: Blueprint): Instance {
    const server = this.add(blueprint, this.clock.now() + this.settings.listingLagMs);
    const fault = this.#faultOf(server);
    this.log("create", server);
    this.begin(server, "spawning", "build", () => {
      const reason = fault ?? this.#tryLaunch(server);
      if (reason !== undefined) Object.assign(server, { vmState: "error", fault: reason });
    });
    return server;
  }

  /** Nova removes the ports that it made. Their floating IPs come loose and stay allocated. */
  destroy(server: Instance): void {
    for (const port of server.ports.splice(0)) this.net.removePort(port);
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
