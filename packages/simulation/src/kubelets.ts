import { type NodeFacts, second } from "@hostwright/core";
import type { MemoryCluster, Simulator, TrueServer } from "@hostwright/testkit";

/** User data that makes a simulated server join the cluster. */
export const joiningUserData = "#!/bin/sh\njoin @@hostwright.hostname@@ @@hostwright.join.token@@\n";

/** The kubelet of one installed system. */
interface Kubelet {
  readonly node: string;
  /** What it registers with, beside its name. */
  readonly facts: Partial<NodeFacts>;
  /** Missing while it is down. */
  bootID?: string;
  /** A reset keeps it down until then. */
  downUntil: number;
  heardAt: number;
}

/** How long Kubernetes goes on calling a silent Node Ready. */
const graceMs = 40 * second;
/** How long a system that is told to reboot goes on reporting. */
const shutdownMs = 30 * second;

/** A join token names one install, and outlasts a vendor's record of the server. */
function systemOf({ id, userData }: TrueServer): string {
  return userData && /^join |zz-kubeadm-join/m.test(userData) ? userData : id;
}

/** What runs on simulated servers: each joins with the token in its user data, and its Node follows its boots. */
export class Kubelets {
  /** Nodes that say NotReady although their server runs. */
  readonly unwell = new Set<string>();
  /** Nodes that another system's kubelet keeps. Ours cannot register under such a name. */
  readonly taken = new Set<string>();
  /** How long a server takes from a reset to its kubelet's next report. */
  rebootMs = 90 * second;
  /** Runs user data of another kind than `joiningUserData`, and gives the Node that it registers. */
  runsScript?: (server: TrueServer) => (Partial<NodeFacts> & { readonly name: string }) | undefined;
  readonly #cluster: MemoryCluster;
  readonly #bySystem = new Map<string, Kubelet>();
  /** For each Node, the kubelet that last reported as it. */
  readonly #byNode = new Map<string, Kubelet>();
  readonly #deedsRead = new Map<Simulator, number>();
  #boots = 0;
  #installs = 0;

  constructor(cluster: MemoryCluster) {
    this.#cluster = cluster;
  }

  /** Starts a kubelet on a server that another tool has set up. */
  enlist(server: TrueServer, node: string, facts: Partial<NodeFacts> = {}): void {
    this.#bySystem.set(systemOf(server), {
      node,
      facts: { machineID: `machine-${++this.#installs}`, ...facts },
      downUntil: 0,
      heardAt: 0,
    });
  }

  /** The name of the Node whose pods run on this server at present. */
  nodeOn(server: TrueServer): string | undefined {
    const kubelet = this.#bySystem.get(systemOf(server));
    return kubelet?.bootID && server.powered && !server.systemDown ? kubelet.node : undefined;
  }

  beat(simulators: readonly Simulator[], now: number): void {
    const installed = simulators.flatMap((simulator) => simulator.servers()).filter(({ disks }) => disks === "system");
    for (const simulator of simulators) this.#readDeeds(simulator);
    const systems = new Set(installed.map(systemOf));
    for (const system of this.#bySystem.keys()) if (!systems.has(system)) this.#bySystem.delete(system);
    for (const server of installed) this.#run(server, now);
    for (const [name, { heardAt }] of this.#byNode) {
      const node = this.#cluster.node(name);
      if (!node || this.taken.has(name)) continue;
      const well = now - heardAt < graceMs && !this.unwell.has(name);
      if (node.ready !== well) this.#cluster.setReady(name, well);
      if (heardAt === now && this.#cluster.podsOn(name).length === 0) this.#cluster.schedule(name);
    }
  }

  /** A reset shows in no server's power, and may fall between two beats. */
  #readDeeds(simulator: Simulator): void {
    const { deeds } = simulator;
    for (const { kind, at, server } of deeds.slice(this.#deedsRead.get(simulator))) {
      const kubelet = this.#bySystem.get(systemOf(server));
      if (kubelet && kind === "reset")
        Object.assign(kubelet, { bootID: undefined, downUntil: at + this.rebootMs, heardAt: at + shutdownMs });
    }
    this.#deedsRead.set(simulator, deeds.length);
  }

  #run(server: TrueServer, now: number): void {
    const up = server.powered && !server.systemDown;
    const kubelet = this.#bySystem.get(systemOf(server)) ?? (up ? this.#join(server, now) : undefined);
    if (!kubelet) return;
    if (!up || now < kubelet.downUntil || this.taken.has(kubelet.node)) {
      kubelet.bootID = undefined;
      return;
    }
    kubelet.heardAt = now;
    if (kubelet.bootID) return;
    // A kubelet registers only when it starts, so a Node that is deleted under it stays away until the next boot.
    const bootID = `boot-${++this.#boots}`;
    kubelet.bootID = bootID;
    this.#byNode.set(kubelet.node, kubelet);
    const { machineID, version } = kubelet.facts;
    if (this.#cluster.node(kubelet.node))
      this.#cluster.editNode(kubelet.node, { bootID, machineID, ...(version && { version }) });
    else this.#cluster.addNode(kubelet.node, { ...kubelet.facts, bootID });
  }

  #join(server: TrueServer, now: number): Kubelet | undefined {
    const registered = this.runsScript?.(server);
    if (registered) {
      this.enlist(server, registered.name, registered);
      return this.#bySystem.get(systemOf(server));
    }
    const [, node, token] = /^join (\S+) (\S+)$/m.exec(server.userData ?? "") ?? [];
    const issued = this.#cluster.tokens.get(token?.slice(0, 6) ?? "");
    if (!node || !issued || issued.token !== token || issued.expiresAt < now) return undefined;
    this.unwell.delete(node);
    this.enlist(server, node);
    return this.#bySystem.get(systemOf(server));
  }
}
