import type { Address } from "../cli/flags.ts";
import type { Logger } from "../runtime/log.ts";
import type { Assembly } from "../runtime/manager.ts";
import type { Poller } from "../runtime/poller.ts";
import { healthApp, type Stage } from "./health.ts";
import { listen } from "./listen.ts";
import { Listeners, type Port } from "./listeners.ts";
import { Metrics } from "./metrics.ts";

export interface ServeFlags {
  readonly metricsAddress?: Address;
}

const host = "127.0.0.1";
const metricsPort: Port = { what: "health and metrics", flag: "--metrics-address", usual: { host, port: 9464 } };

/** All that a running manager serves over HTTP. */
export class Served {
  stage: Stage = "starting";
  readonly metrics = new Metrics();
  readonly #flags: ServeFlags;
  readonly #listeners: Listeners;

  constructor(flags: ServeFlags, log: Logger) {
    this.#flags = flags;
    this.#listeners = new Listeners(log);
  }

  /** Needs nothing else, so that probes are answered however slow the store or the source is. */
  openHealth(): Promise<void> {
    const app = healthApp(() => this.stage, this.metrics);
    return this.#listeners.open(metricsPort, this.#flags.metricsAddress, (address) => listen(address, () => app));
  }

  async attach({ engine, leases, state }: Assembly, poller: Poller | undefined): Promise<void> {
    const { overview } = engine;
    this.metrics.watch({ overview, leases, store: state.store, source: () => poller?.last, now: Date.now });
  }

  close(): Promise<void> {
    return this.#listeners.close();
  }
}
