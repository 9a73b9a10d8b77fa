import { second } from "@hostwright/core";
import type { Deed, Simulator, TrueServer } from "@hostwright/testkit";

/** A system that is told to stop goes on serving for this long. */
const shutdownMs = 15 * second;

/** The vendors' servers, told apart by their user data. */
export class Machines {
  readonly #simulators: () => Simulator[];
  readonly #deedsRead = new Map<Simulator, number>();
  /** For each system that was last told to stop: when, and until when it is down. */
  readonly #outages = new Map<string, { readonly toldAt: number; readonly backAt: number }>();
  #servers: TrueServer[] = [];
  #readAt = -Infinity;

  constructor(simulators: () => Simulator[]) {
    this.#simulators = simulators;
  }

  /** Gives what requests have done since the last look. Reading every server is slow, so it is done once a second. */
  look(now: number): Deed[] {
    const deeds: Deed[] = [];
    for (const simulator of this.#simulators()) {
      deeds.push(...simulator.deeds.slice(this.#deedsRead.get(simulator)));
      this.#deedsRead.set(simulator, simulator.deeds.length);
    }
    if (deeds.length > 0 || now >= this.#readAt + second) this.refresh(now);
    return deeds;
  }

  refresh(now: number): void {
    this.#readAt = now;
    this.#servers = this.#simulators().flatMap((simulator) => simulator.servers());
  }

  /** The server on whose disks this system is. */
  find(userData: string): TrueServer | undefined {
    return this.#servers.find((server) => server.userData === userData && server.disks === "system");
  }

  stop(userData: string, toldAt: number, backAt: number): void {
    this.#outages.set(userData, { toldAt, backAt });
  }

  /** Whether it has been told to stop, and is not back. */
  isStopped(userData: string, now: number): boolean {
    return now < (this.#outages.get(userData)?.backAt ?? -Infinity);
  }

  runs(userData: string, now: number): boolean {
    if (this.isStopped(userData, now)) return now < (this.#outages.get(userData)?.toldAt ?? now) + shutdownMs;
    const server = this.find(userData);
    return server?.powered === true && !server.systemDown;
  }
}
