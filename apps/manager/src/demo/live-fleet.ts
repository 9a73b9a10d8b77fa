import { hour, minute } from "@hostwright/core";
import { kubeletRequest, memoryRequests } from "@hostwright/csr-approver";
import { type Account, joiningUserData, World } from "@hostwright/simulation";
import type { IronicSimulator, OpenStackSimulator } from "@hostwright/testkit";
import { Certificates } from "../runtime/certificates.ts";
import type { Sights } from "../web/fleet-view.ts";
import { tomorrow } from "./stage.ts";

const asNode = { node: { cluster: "main" }, userData: { inline: joiningUserData } };
const turnMs = 4 * minute;

/** A mixed fleet in which something is always going on, and something is always wrong. */
export class LiveFleet {
  readonly #world = new World();
  readonly #newMachines = { overwriteUntil: tomorrow(this.#world.clock) };
  readonly #cloud: Account = this.#world.addAccount("hetznerCloud", {}, "cloud");
  readonly #rack: Account<IronicSimulator> = this.#world.addAccount("ironic", this.#newMachines, "rack");
  readonly #nova: Account<OpenStackSimulator> = this.#world.addAccount("openstack", {}, "nova");
  readonly #requests = memoryRequests();
  #turns = 0;
  #nextTurnAt = 0;

  async start(): Promise<Sights> {
    const world = this.#world;
    const { clock, store, cluster } = world;
    this.#writeInventory();
    await world.sync(20 * minute);
    this.#causeLastingTrouble();
    await world.sync(2 * minute);

    const { engine } = world.manager;
    const certificates = new Certificates({ engine: () => engine, store, clock, log: { info() {}, warn() {} } });
    const hostCluster = store.get("HostCluster", "main");
    if (hostCluster) await certificates.serve(hostCluster, this.#requests, cluster);
    return {
      overview: engine.overview,
      certificates,
      store,
      now: () => clock.now(),
      source: () => ({ source: "the demo's simulated fleet", revision: `turn-${this.#turns}` }),
    };
  }

  async pass(ms: number): Promise<void> {
    const world = this.#world;
    if (world.clock.now() >= this.#nextTurnAt) {
      this.#nextTurnAt = world.clock.now() + turnMs;
      await this.#takeTurn(this.#turns++);
    }
    await world.pass(ms);
    // It may run for days.
    for (const record of [world.reports, world.network.requests, world.store.events, world.cluster.calls])
      record.length = 0;
  }

  #writeInventory(): void {
    const world = this.#world;
    const metal = world.addAccount("equinix", {}, "metal");
    const robot = world.addAccount("hetznerRobot", {}, "robot");
    world.addCluster();
    this.#writeWeb("first");
    for (const n of [1, 2, 3]) {
      world.writeHost(metal, `control-${n}`, asNode);
      world.writeHost(this.#nova, `build-${n}`);
    }
    for (const n of [1, 2, 3, 4, 5, 6])
      world.writeHost(this.#rack, `metal-${n}`, { state: "Available" }, { labels: { rack: n % 2 ? "a" : "b" } });
    world.writePool(this.#rack, "storage", { replicas: 4, spread: { label: "rack" } }, { template: asNode });
    world.writeHost(robot, "db-1", this.#newMachines);
    // Nothing says that this one may be overwritten, so it waits for a person.
    world.writeHost(robot, "db-2");
    world.writeHost(this.#cloud, "bastion");
    world.writeHost(this.#cloud, "old-bastion");
  }

  #writeWeb(image: "first" | "second"): void {
    this.#world.writePool(this.#cloud, "web", { replicas: 8, minReadySeconds: 30 }, { image, template: asNode });
  }

  /** An orphan, some drift, a drain that is held, and a machine that cannot be wiped. */
  #causeLastingTrouble(): void {
    const world = this.#world;
    world.erase("Host", "old-bastion");
    world.writeHost(this.#cloud, "bastion", {}, { image: "second" });
    world.cluster.block("control-3", "pods", "Draining control-3: pod db/pg-0 is held by disruption budget db/pg.");
    world.edit("Host", "control-3", { powered: false });
    this.#rack.simulator.script("metal-7", "clean", "fail");
    world.writeHost(this.#rack, "metal-7", { state: "Available" });
  }

  /** A rolling update, an outage, a Node that is unwell, and a certificate request that has to wait. */
  async #takeTurn(turn: number): Promise<void> {
    const world = this.#world;
    if (turn % 4 === 0) this.#writeWeb(turn % 8 === 0 ? "second" : "first");
    this.#nova.simulator.breakService("nova", turn % 4 === 1 ? 503 : undefined);
    world.kubelets.unwell[turn % 4 === 2 ? "add" : "delete"]("control-2");
    if (turn % (hour / turnMs) === 0) {
      const request = kubeletRequest({ nodeName: "control-1", addresses: ["10.20.0.7"], createdAt: world.clock.now() });
      this.#requests.file(await request);
    }
    await world.commit();
  }
}
