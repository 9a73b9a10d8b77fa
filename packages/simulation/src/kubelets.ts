import type { MemoryCluster, TrueServer } from "@hostwright/testkit";

/** User data that makes a simulated server join the cluster. */
export const joiningUserData = "#!/bin/sh\njoin @@hostwright.hostname@@ @@hostwright.join.token@@\n";

/** What runs on simulated servers: each joins with the token in its user data, and its Node follows its power. */
export class Kubelets {
  /** Nodes that say NotReady although their server runs. */
  readonly unwell = new Set<string>();
  readonly #cluster: MemoryCluster;
  readonly #joined = new Set<string>();
  /** The user data that each server's present system joined with. */
  readonly #booted = new Map<string, string>();

  constructor(cluster: MemoryCluster) {
    this.#cluster = cluster;
  }

  beat(servers: readonly TrueServer[], now: number): void {
    const alive = new Set(servers.map((server) => this.#run(server, now)));
    for (const { name, ready } of this.#cluster.nodes()) {
      const well = alive.has(name) && !this.unwell.has(name);
      if (this.#joined.has(name) && ready !== well) this.#cluster.setReady(name, well);
    }
  }

  /** The name of the Node that this server keeps alive, if any. */
  #run({ id, powered, disks, userData = "" }: TrueServer, now: number): string | undefined {
    if (disks !== "system") this.#booted.delete(id);
    const [, name, token] = /^join (\S+) (\S+)$/m.exec(userData) ?? [];
    if (!name || !token || !powered || disks !== "system") return undefined;
    if (this.#booted.get(id) === userData) return name;
    const issued = this.#cluster.tokens.get(token.slice(0, 6));
    if (issued?.token !== token || issued.expiresAt < now) return undefined;
    this.#booted.set(id, userData);
    this.#joined.add(name);
    this.unwell.delete(name);
    if (!this.#cluster.node(name)) this.#cluster.addNode(name);
    return name;
  }
}
