import {
  byType,
  type Connection,
  isObjectResource,
  type KubeadmSpec,
  keyOf,
  type Provider,
  type Resource,
  type Secret,
  type Store,
  second,
  secretsAskedFor,
  type TemplateSpec,
  writtenText,
} from "@hostwright/core";
import { Engine, type Ports, systemEntropy } from "@hostwright/engine";
import { ok } from "@hostwright/errors";
import type { IronicSpec } from "@hostwright/provider-ironic";
import { apiOf, KubeadmCluster, Kubelets, type Vendor, type VendorType, vendorTypes } from "@hostwright/simulation";
import { type Deed, MemoryCluster, MemorySecrets, type Simulator, VirtualClock } from "@hostwright/testkit";
import { stocked } from "./stock.ts";

function specsOf(resources: readonly Resource[]): TemplateSpec[] {
  return resources.flatMap((it) =>
    it.kind === "Host" ? it.spec : it.kind === "HostPool" ? it.spec.template.spec : [],
  );
}

function isSimulated(type: string): type is VendorType {
  return (vendorTypes as string[]).includes(type);
}

/** Never dialled. */
function originOf(type: VendorType): string {
  return `http://127.0.0.1:${1 + vendorTypes.indexOf(type)}`;
}

/**
 * Simulated vendors, clusters and secrets that match an inventory, on a virtual clock. Requests are handed to the
 * simulators in memory, so whatever the inventory names, nothing is dialled.
 */
export class Site {
  readonly clock = new VirtualClock(Date.now());
  readonly secrets = new MemorySecrets();
  /** How many requests the vendors have had. */
  requests = 0;
  readonly #vendors = new Map<VendorType, Vendor>();
  readonly #clusters = new Map<string, MemoryCluster>();
  /** For each cluster that Hostwright builds: lets its servers run their scripts. */
  readonly #built = new Map<string, () => void>();

  constructor(resources: readonly Resource[]) {
    const specs = specsOf(resources);
    for (const { kind, metadata, spec } of resources) {
      if (kind === "HostProvider") this.#openAccount(spec.type, spec.secretRef.name, resources);
      if (kind !== "HostCluster") continue;
      this.#clusters.set(metadata.name, new MemoryCluster());
      if (spec.secretRef) this.#supply(spec.secretRef.name, { kubeconfig: "" });
      if (spec.kubeadm) this.#prepareToBuild(metadata.name, spec.kubeadm);
    }
    for (const spec of specs) this.#supplyHost(spec);
  }

  get titles(): string[] {
    return [...this.#vendors.values()].map(({ provider }) => provider.title);
  }

  get deeds(): Deed[] {
    return [...this.#vendors.values()].flatMap(({ simulator }) => simulator.deeds);
  }

  engineOn(store: Store, ports: Pick<Ports, "leases" | "report">): Engine {
    const { clock, secrets } = this;
    return new Engine({
      ...ports,
      providers: byType([...this.#vendors.values()].map(({ provider }) => this.#patient(provider))),
      store: this.#timeless(store),
      secrets,
      clock,
      entropy: systemEntropy,
      openCluster: async ({ metadata }) => ok(this.#clusters.get(metadata.name) ?? new MemoryCluster()),
      transport: async (request) => {
        this.requests++;
        const [, vendor] = [...this.#vendors].find(([type]) => request.url.startsWith(`${originOf(type)}/`)) ?? [];
        await new Promise<void>((resolve) => clock.after(second / 50, resolve));
        if (!vendor) return { kind: "unsent", reason: "the demo has no network" };
        return { kind: "answered", response: vendor.simulator.handle(request) };
      },
    });
  }

  /** A server that is up with a system on it simply gets its Node, unless it has a cluster to found or to join. */
  registerNodes({ overview }: Engine): void {
    for (const beat of this.#built.values()) beat();
    const others = [...this.#clusters].filter(([name]) => !this.#built.has(name));
    if (others.length === 0) return;
    for (const { simulator } of this.#vendors.values()) {
      for (const { mark, powered, disks } of simulator.servers()) {
        const name = powered && disks === "system" && overview.host(mark?.host ?? "")?.host.status?.hostname;
        if (!name) continue;
        for (const [clusterName, cluster] of others)
          if (!cluster.node(name) && overview.hostsNamed(clusterName, name).length > 0) cluster.addNode(name);
      }
    }
  }

  #prepareToBuild(name: string, { keysSecretRef, manifests = [] }: KubeadmSpec): void {
    const cluster = new MemoryCluster();
    const simulators = (): Simulator[] => [...this.#vendors.values()].map(({ simulator }) => simulator);
    const kubelets = new Kubelets(cluster);
    const kubeadm = new KubeadmCluster({ clock: this.clock, cluster, kubelets, simulators });
    const { runsScript } = kubelets;
    kubelets.runsScript = (server) => (server.mark?.cluster === name ? runsScript?.(server) : undefined);
    cluster.controlPlane = apiOf(kubeadm, () => true);
    this.#clusters.set(name, cluster);
    this.#built.set(name, () => {
      kubelets.beat(simulators(), this.clock.now());
      kubeadm.look();
    });
    this.#supply(keysSecretRef.name, {});
    for (const { secretRef } of manifests)
      if (secretRef) this.#supply(secretRef.name, { [secretRef.key ?? "value"]: "" });
  }

  #openAccount(type: string, secretName: string, resources: readonly Resource[]): void {
    if (!isSimulated(type)) throw new Error(`the demo has no simulator for the provider type "${type}"`);
    const made = new Set(resources.filter(isObjectResource).map(keyOf));
    const blocks = specsOf(resources).flatMap((spec) => (spec[type] as object | undefined) ?? []);
    const vendor = this.#vendors.get(type) ?? stocked[type]({ clock: this.clock }, blocks, made);
    this.#vendors.set(type, vendor);
    this.#supply(secretName, vendor.simulator.secret(originOf(type)));
  }

  #supplyHost(spec: TemplateSpec): void {
    for (const source of [spec.userData, spec.networkData]) {
      const { name, key = "value" } = source?.secretRef ?? {};
      if (name) this.#supply(name, { [key]: source === spec.userData ? "#cloud-config\n" : "{}" });
      for (const asked of secretsAskedFor(writtenText(source))) this.#supply(asked.name, { [asked.key]: "simulated" });
    }
    const { name, addressOf } = (spec.ironic as Partial<IronicSpec> | undefined)?.bmcSecretRef ?? {};
    // Two Hosts at one address would be a Conflict.
    const key = addressOf ? `address.${addressOf}` : "address";
    if (name) this.#supply(name, { [key]: `${key}.${name}.invalid`, username: "demo", password: "simulated" });
  }

  #supply(name: string, secret: Secret): void {
    this.secrets.set(name, { ...this.secrets.get(name), ...secret });
  }

  /** Connecting loads modules, which takes real time. */
  #patient(provider: Provider): Provider {
    const connect = (connection: Connection): Promise<unknown> =>
      this.clock.standStillFor<unknown>(provider.connect(connection));
    return { ...provider, connect } as Provider;
  }

  /** So does writing to a real disk. */
  #timeless(store: Store): Store {
    return new Proxy(store, {
      get: (_store, name) => {
        const member: unknown = Reflect.get(store, name);
        if (typeof member !== "function") return member;
        return (...args: unknown[]) => {
          const result: unknown = member.apply(store, args);
          return result instanceof Promise ? this.clock.standStillFor(result) : result;
        };
      },
    });
  }
}
