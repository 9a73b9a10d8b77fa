import {
  type FirewallRule,
  type Host,
  type HostPool,
  type HostPoolSpec,
  type HostProviderSpec,
  type HostSpec,
  keyOf,
  type ObjectKind,
  type ObjectResource,
  objectKinds,
  type Resource,
} from "@hostwright/core";
import { joiningUserData } from "../kubelets.ts";
import type { Account, World } from "../world.ts";
import { type Block, blockOf, dialects, missingImage } from "./dialects.ts";
import type { Setting } from "./setting.ts";

export type ImageName = "first" | "second" | "broken" | "missing";
/** One of several things by its place, or every one of them. */
export type Which = number | "all";

export const asNode = { node: { cluster: "main" }, userData: { inline: joiningUserData } };
export const bmcPassword = "simulated-bmc";
/** The day on which the virtual clock starts. */
export const today = "2027-01-01";

/** An inventory has at most one of each kind. Placement groups are a pool's to name. */
export const objectNames: Readonly<Record<ObjectKind, string>> = {
  HostNetwork: "inner",
  HostFirewall: "wall",
  HostPlacementGroup: "",
  HostLoadBalancer: "api",
};

export function isObject(resource: Resource): resource is ObjectResource {
  return objectKinds.some((kind) => kind === resource.kind);
}

export function openTo(port: string): FirewallRule {
  return { direction: "in", protocol: "tcp", port, cidrs: ["192.0.2.0/24"] };
}

const poolOptions: Readonly<Record<Setting["pool"], Partial<HostPoolSpec>>> = {
  default: {},
  repair: { repair: { after: "5m" } },
  surge: { maxSurge: 5 },
  unavailable: { maxSurge: 0, maxUnavailable: 2 },
  readiness: { readiness: { port: 80 } },
  reuse: { reuseHosts: true },
  OnDelete: { strategy: "OnDelete" },
};

export function guardsOf({ guards }: Setting): Partial<HostProviderSpec> {
  return guards === "tight" ? { maxDestroy: 1, maxCreate: 2 } : {};
}

export function chosen<T>(things: readonly T[], which: Which): T[] {
  return which === "all" ? [...things] : things.slice(which % things.length).slice(0, 1);
}

/** The edits that people make to the inventory. */
export class Repository {
  readonly physical: boolean;
  readonly #world: World;
  readonly #account: Account;
  readonly #setting: Setting;
  #serial = 0;

  constructor(world: World, account: Account, setting: Setting) {
    this.#world = world;
    this.#account = account;
    this.#setting = setting;
    this.physical = account.provider.kind === "physical";
  }

  get hosts(): Host[] {
    const hosts = [...this.#world.inventory.values()].filter((resource) => resource.kind === "Host");
    return hosts.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  }

  /** The Hosts that are not there for a pool to claim. */
  get named(): Host[] {
    return this.hosts.filter(({ metadata }) => !metadata.labels?.role);
  }

  get pool(): HostPool | undefined {
    return [...this.#world.inventory.values()].find((resource) => resource.kind === "HostPool");
  }

  get objects(): ObjectResource[] {
    return [...this.#world.inventory.values()].filter(isObject);
  }

  get hasProvider(): boolean {
    return this.#world.inventory.has(`HostProvider/${this.#account.name}`);
  }

  get hasCluster(): boolean {
    return this.#world.inventory.has("HostCluster/main");
  }

  /** Whether every reference can be followed. Hostwright's own loader refuses a revision where one cannot. */
  get isWhole(): boolean {
    const specs = [...this.hosts.map(({ spec }) => spec), ...(this.pool ? [this.pool.spec.template.spec] : [])];
    if (this.objects.length > 0 && !this.hasProvider) return false;
    return specs.every(({ node }) => this.hasProvider && (!node || this.hasCluster));
  }

  newName(prefix: string): string {
    return `${prefix}-${++this.#serial}`;
  }

  addHost(name: string, spec: Partial<HostSpec> = {}, labels?: Record<string, string>): void {
    const { deletionPolicy, updatePolicy, overwrite } = this.#setting;
    const usable = this.physical && overwrite === "Host" && { overwriteUntil: today };
    const own = labels ? {} : { ...this.#install, updatePolicy };
    const bmc = this.#account.type === "ironic" && { ironic: { bmcSecretRef: { name: `${name}-bmc` } } };
    const address = `bmc-${this.#world.machineOf(name)}.invalid`;
    if (bmc) this.#world.secrets.set(`${name}-bmc`, { address, username: "admin", password: bmcPassword });
    this.#world.writeHost(this.#account, name, { ...usable, ...own, deletionPolicy, ...bmc, ...spec }, { labels });
  }

  addMachine(): void {
    const name = this.newName("metal");
    const addresses = [`192.0.2.${this.#world.machineOf(name)}`];
    this.addHost(name, { state: "Available", addresses }, { role: "worker" });
  }

  addPool(replicas: number): void {
    this.#world.writePool(this.#account, "workers", { replicas, ...this.#poolPolicies }, { template: this.#install });
  }

  /** Where a pool was written elsewhere, its machines get the label that tells them from named Hosts here. */
  labelMachines(): void {
    for (const { metadata, spec } of this.pool ? this.hosts : []) {
      const addresses = [`192.0.2.${this.#world.machineOf(metadata.name)}`];
      this.#world.write("Host", metadata.name, { ...spec, addresses }, { role: "worker" });
    }
  }

  /** Gives an inventory that was written elsewhere the setting's policies. */
  applySetting(): void {
    const { deletionPolicy, updatePolicy } = this.#setting;
    this.#world.edit("HostProvider", this.#account.name, guardsOf(this.#setting));
    if (this.pool) this.edit(this.pool, this.#poolPolicies);
    for (const host of this.hosts) this.edit(host, { deletionPolicy, ...(!this.pool && { updatePolicy }) });
  }

  get #poolPolicies(): Partial<HostPoolSpec> {
    const { deletionPolicy, pool, spread } = this.#setting;
    const options = pool === "reuse" && !this.physical ? {} : poolOptions[pool];
    const selector = this.physical && { hostSelector: { matchLabels: { role: "worker" } } };
    return { deletionPolicy, ...options, ...selector, ...(spread && { spread: { hosts: true } }) };
  }

  /** Writes the network, the firewall and the load balancer, where the inventory lacks them. */
  addObjects(): void {
    const { name: provider, type, simulator } = this.#account;
    const specs = {
      HostNetwork: { cidr: "10.7.0.0/16" },
      HostFirewall: { rules: [openTo("22")] },
      HostLoadBalancer: { ports: [{ port: 6443 }] },
    };
    for (const [kind, spec] of Object.entries(specs) as [ObjectKind, object][]) {
      if (this.objects.some((it) => it.kind === kind)) continue;
      const network = this.#setting.objects === "unused" ? undefined : objectNames.HostNetwork;
      const block = simulator.objects?.block(kind, network) ?? {};
      const own = Object.keys(block).length > 0 && { [type]: block };
      this.#world.write(kind, objectNames[kind], {
        provider,
        deletionPolicy: this.#setting.objectPolicy,
        ...spec,
        ...own,
      });
    }
  }

  /** Whoever adds, renames or removes a Host or a pool keeps the load balancer's list in step. */
  retarget(): void {
    const balancer = this.objects.find(({ kind }) => kind === "HostLoadBalancer");
    if (!balancer || this.#setting.objects !== "balanced") return;
    const names = (all: readonly Resource[]): string[] => all.map(({ metadata }) => metadata.name);
    this.edit(balancer, { targets: { hosts: names(this.named), pools: names(this.pool ? [this.pool] : []) } });
  }

  /** What a new Host or template says of its system and of what is around it. */
  get #install(): Partial<HostSpec> {
    const { nodes, objects, addressPool } = this.#setting;
    const { type, simulator } = this.#account;
    const named = (["HostNetwork", "HostFirewall"] as const).map((kind) =>
      simulator.objects?.naming(kind, objectNames[kind]),
    );
    const inline = `${nodes ? joiningUserData : "#!/bin/sh\n"}ip @@hostwright.address.storage@@\n`;
    return {
      ...(nodes && asNode),
      ...((objects === "inside" || objects === "balanced") && { [type]: Object.assign({}, ...named) }),
      ...(addressPool && { addressPools: ["storage"], userData: { inline } }),
    };
  }

  edit({ kind, metadata }: Resource, changes: object): void {
    this.#world.edit(kind, metadata.name, changes);
  }

  /** Changes what is installed: a Host's own fields, or a pool's template. */
  editInstall(resource: Host | HostPool, changes: Partial<HostSpec>, block: Block = {}): void {
    const { type } = this.#account;
    const spec = resource.kind === "Host" ? resource.spec : resource.spec.template.spec;
    const edited = { ...spec, ...changes, [type]: { ...blockOf(type, spec), ...block } };
    this.edit(resource, resource.kind === "Host" ? edited : { template: { spec: edited } });
  }

  imageBlock(image: ImageName): Block {
    const field = dialects[this.#account.type].imageField;
    if (image === "missing" && !this.physical) return { [field]: missingImage };
    return { [field]: this.#account.simulator.hostBlock(1, image === "missing" ? "broken" : image)[field] };
  }

  erase(resource: Resource): void {
    this.#world.inventory.delete(keyOf(resource));
  }

  rename(resource: Host | HostPool): void {
    const { name, labels } = resource.metadata;
    this.erase(resource);
    this.#world.write(resource.kind, this.newName(name), { ...resource.spec, previousName: name }, labels);
  }

  checkOut(revision: ReadonlyMap<string, Resource>): void {
    this.#world.inventory.clear();
    for (const [key, resource] of revision) this.#world.inventory.set(key, resource);
  }
}
