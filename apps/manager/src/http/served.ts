import { inventoryLease, type SourceStatus, type Store, second } from "@hostwright/core";
import type { Address } from "../cli/flags.ts";
import type { Logger } from "../runtime/log.ts";
import type { Assembly } from "../runtime/manager.ts";
import type { Poller } from "../runtime/poller.ts";
import { serveWebPage } from "../web/serve.ts";
import { healthHandler, type Stage } from "./health.ts";
import { listen, onDemand } from "./listen.ts";
import { Listeners, type Port } from "./listeners.ts";
import { Metrics } from "./metrics.ts";

export interface ServeFlags {
  readonly metricsAddress?: Address;
  readonly webAddress?: Address | "off";
  readonly webhookSecret?: string;
  readonly webhookAddress?: Address;
  readonly autoscalerSecret?: string;
  readonly autoscalerAddress?: Address;
}

const host = "127.0.0.1";
const metricsPort: Port = { what: "health and metrics", flag: "--metrics-address", usual: { host, port: 9464 } };
const webPort: Port = { what: "the web page", flag: "--web-address", usual: { host, port: 9465 } };
const webhookPort: Port = { what: "the push webhook", flag: "--webhook-address", usual: { host, port: 9466 } };
const autoscalerPort: Port = { what: "cluster-autoscaler", flag: "--autoscaler-address", usual: { host, port: 9467 } };

export function checkServeFlags(flags: ServeFlags, hasSource: boolean): void {
  const { webhookSecret, webhookAddress, autoscalerSecret, autoscalerAddress } = flags;
  if (autoscalerAddress && autoscalerSecret === undefined)
    throw new Error("--autoscaler-address needs --autoscaler-secret: it can delete servers, so it takes mutual TLS");
  if (webhookAddress && webhookSecret === undefined)
    throw new Error("--webhook-address needs --webhook-secret: the webhook is off until it has a secret");
  if (webhookSecret !== undefined && !hasSource)
    throw new Error("--webhook-secret needs a source to fetch; with Flux or Argo CD, send the webhook to them");
}

/** All that a running manager serves over HTTP. Each part has a port of its own, so that it can be exposed alone. */
export class Served {
  stage: Stage = "starting";
  readonly metrics = new Metrics();
  readonly #flags: ServeFlags;
  readonly #log: Logger;
  readonly #listeners: Listeners;
  readonly #autoscaler: Listeners;

  constructor(flags: ServeFlags, log: Logger) {
    this.#flags = flags;
    this.#log = log;
    this.#listeners = new Listeners(log);
    this.#autoscaler = new Listeners(log);
  }

  /** Needs nothing else, so that probes are answered however slow the store or the source is. */
  openHealth(): Promise<void> {
    const handler = healthHandler(() => this.stage, this.metrics);
    return this.#listeners.open(metricsPort, this.#flags.metricsAddress, (address) => listen(address, () => handler));
  }

  async attach(assembly: Assembly, poller: Poller | undefined): Promise<void> {
    const { engine, leases, state, certificates } = assembly;
    const followed = (): SourceStatus | undefined => (leases.holds(inventoryLease) ? poller?.last : undefined);
    const observed = { overview: engine.overview, certificates, store: state.store, now: Date.now };
    this.metrics.watch({ ...observed, leases, source: followed });
    if (poller) await this.#openWebhook(assembly, poller);

    const { webAddress } = this.#flags;
    if (webAddress === "off") return;
    const stored = storedSource(state.store);
    await this.#listeners.open(webPort, webAddress, (address) =>
      serveWebPage({ ...observed, address, source: () => followed() ?? stored() }),
    );
  }

  /** For an engine that has read the store. Before that it would answer that there are no pools. */
  async openAutoscaler(assembly: Assembly): Promise<void> {
    const { autoscalerSecret: secretName, autoscalerAddress } = this.#flags;
    if (secretName === undefined) return;
    const { openAutoscaler } = await import("../runtime/autoscaler.ts");
    await this.#autoscaler.open(autoscalerPort, autoscalerAddress, (address) =>
      openAutoscaler(assembly, { address, secretName, log: this.#log }),
    );
  }

  /** It writes to the store, so it ends before the engine does. */
  closeAutoscaler(): Promise<void> {
    return this.#autoscaler.close();
  }

  close(): Promise<void> {
    return this.#listeners.close();
  }

  async #openWebhook({ secrets }: Assembly, poller: Poller): Promise<void> {
    const { webhookSecret: secretName, webhookAddress } = this.#flags;
    if (secretName === undefined) return;
    const { webhookApp } = await import("./webhook.ts");
    const app = webhookApp({ secrets, secretName, log: this.#log, nudge: () => poller.nudge() });
    await this.#listeners.open(webhookPort, webhookAddress, (address) => listen(address, () => onDemand(() => app)));
  }
}

/** What another manager wrote of the source. An open page asks every second, which is too often for an API server. */
function storedSource(store: Store): () => SourceStatus | undefined {
  let status: SourceStatus | undefined;
  let readAt = -Infinity;
  return () => {
    if (performance.now() - readAt > 10 * second) {
      readAt = performance.now();
      // The page does not wait for the store, and says by itself when the store is in trouble.
      store.readSource().then(
        (read) => {
          status = read;
        },
        () => undefined,
      );
    }
    return status;
  };
}
