import type { Agent, RequestOptions } from "node:https";

export interface Cluster {
  readonly server: string;
  readonly caFile?: string;
  readonly caData?: string;
  readonly proxyUrl?: string;
}

/** What is used of client-node's KubeConfig. Its own declarations do not compile under `strict`, so none is exposed. */
export interface KubeConfig {
  readonly currentContext: string;
  getCurrentCluster(): Cluster | null;
  getContextObject(name: string): { readonly namespace?: string } | null;
  applyToHTTPSOptions(options: RequestOptions): Promise<void>;
  loadFromOptions(options: object): void;
}

export interface Credential {
  readonly agent: Agent;
  readonly headers: Readonly<Record<string, string>>;
  /** The CA, client certificate and key that the agent's connections use. */
  readonly tls: string;
}

const maxAgeMs = 30_000;
const minAgeMs = 1000;
const idleConnectionMs = 30_000;

export function closeIdleConnections(agent: Agent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

/**
 * KubeConfig reads files and makes a new agent, so a new TLS connection, each time it is asked. This asks it twice a
 * minute, and keeps the connections until the certificates change.
 */
export class Credentials {
  #config: KubeConfig;
  #reading: Promise<Credential> | undefined;
  #readAt = Number.NEGATIVE_INFINITY;
  #renewedAt = Number.NEGATIVE_INFINITY;
  #last: Credential | undefined;

  constructor(config: KubeConfig) {
    this.#config = config;
  }

  get(): Promise<Credential> {
    if (this.#reading && performance.now() - this.#readAt < maxAgeMs) return this.#reading;
    this.#readAt = performance.now();
    this.#reading = this.#read();
    this.#reading.catch(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  /** After a 401: reads token files and runs plugins again, even if their last answer has not expired. */
  renew(): Promise<Credential> {
    if (performance.now() - this.#renewedAt < minAgeMs) return this.get();
    this.#renewedAt = performance.now();
    const uncached = new (this.#config.constructor as new () => KubeConfig)();
    uncached.loadFromOptions(this.#config);
    this.#config = uncached;
    this.#reading = undefined;
    return this.get();
  }

  close(): void {
    this.#last?.agent.destroy();
  }

  async #read(): Promise<Credential> {
    const headers: Record<string, string> = {};
    const options: RequestOptions = { headers };
    await this.#config.applyToHTTPSOptions(options).catch((error: unknown) => {
      // A parser's message quotes its input, which is a credential.
      throw error instanceof SyntaxError ? new Error("the credential plugin did not print JSON") : error;
    });
    if (options.auth) headers.Authorization = `Basic ${Buffer.from(options.auth).toString("base64")}`;
    if (headers.Authorization) headers.Authorization = headers.Authorization.trimEnd();
    const tls = [options.ca, options.cert, options.key].join();
    this.#last = {
      headers,
      tls,
      agent: this.#last?.tls === tls ? this.#last.agent : this.#adopt(options.agent as Agent),
    };
    return this.#last;
  }

  #adopt(agent: Agent): Agent {
    if (this.#last) closeIdleConnections(this.#last.agent);
    agent.options.timeout = idleConnectionMs;
    return Object.assign(agent, { keepAlive: true });
  }
}
