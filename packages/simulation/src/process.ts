import type {
  Clock,
  Cluster,
  Exchange,
  HttpRequest,
  Leases,
  Providers,
  Secrets,
  Store,
  Transport,
  Written,
} from "@hostwright/core";
import { Engine, type Report } from "@hostwright/engine";
import { ok } from "@hostwright/errors";
import type { Contender } from "@hostwright/testkit";

/** A point at which a manager meets the outside. */
export interface Boundary {
  readonly kind: "provider" | "ssh" | "cluster" | "store";
  readonly label: string;
  readonly request?: HttpRequest;
}

export type Mishap = "crash before" | "crash after" | "fail" | "lose reply" | "answer stale";

export interface Surroundings {
  readonly clock: Clock;
  readonly store: Store;
  readonly secrets: Secrets;
  readonly cluster: Cluster;
  readonly network: Transport;
  readonly entropy: () => string;
  providers(process: ManagerProcess): Providers;
  mishapAt(boundary: Boundary): Mishap | undefined;
  probe(address: string): string | undefined;
  report(report: Report): void;
}

/** How a call goes wrong, in the terms of its own interface. */
interface Spoilers<T> {
  readonly fail?: T;
  readonly lost?: T;
  readonly stale?: T;
}

const latencyMs = { provider: 20, ssh: 50, cluster: 5, store: 2 };
const storeWrites = ["saveStatus", "setFinalizer", "annotate", "putMember", "remove", "appendHistory"] as const;
const clusterCalls = ["configure", "drain", "uncordon", "deleteNode", "issueToken", "revokeToken"] as const;
const unanswered = {
  ok: false,
  fault: { class: "Transient", operation: "reach cluster", message: "no answer" },
} as const;

/** A real engine in a simulated process, which can be killed or frozen between any two steps. */
export class ManagerProcess {
  readonly engine: Engine;
  state: "running" | "frozen" | "dead" = "running";
  readonly #around: Surroundings;
  readonly #leases: Contender;
  readonly #backlog: (() => void)[] = [];
  readonly #lastAnswers = new Map<string, Exchange>();

  constructor(around: Surroundings, leases: Contender, dryRun = false) {
    this.#around = around;
    this.#leases = leases;
    const { clock, entropy, secrets } = around;
    this.engine = new Engine({
      providers: around.providers(this),
      entropy,
      dryRun,
      clock: { now: () => clock.now(), after: (ms, callback) => this.#after(ms, callback) },
      store: this.#store(),
      secrets: {
        get: (name) => secrets.get(name),
        locate: (name) => secrets.locate(name),
        subscribe: (listener) => secrets.subscribe(this.#heard(listener)),
      },
      leases: this.#ownLeases(),
      transport: (request) => this.#send(request),
      openCluster: async () => ok(this.#cluster()),
      probe: async (address) => around.probe(address),
      report: (report) => around.report(report),
    });
  }

  /** Its leases run out by themselves, as after SIGKILL. */
  kill(): void {
    this.freeze();
    this.state = "dead";
    this.#backlog.length = 0;
  }

  freeze(): void {
    if (this.state === "running") this.state = "frozen";
    this.#leases.disconnect();
  }

  thaw(): void {
    if (this.state !== "frozen") return;
    this.state = "running";
    for (const callback of this.#backlog.splice(0)) callback();
    this.#leases.reconnect();
  }

  async stop(): Promise<void> {
    await this.engine.stop();
    await this.#leases.close();
    this.state = "dead";
  }

  /** Makes a call to the outside, which takes time and may go wrong. */
  async cross<T>(boundary: Boundary, call: () => Promise<T>, spoilers: Spoilers<T> = {}): Promise<T> {
    const mishap = this.#around.mishapAt(boundary);
    if (mishap === "crash before") this.kill();
    // What has been sent arrives, whatever becomes of its sender.
    if (this.state !== "running") await this.#travel(boundary);
    else await new Promise<void>((resolve) => this.#around.clock.after(latencyMs[boundary.kind] / 2, resolve));
    if (mishap === "fail" && spoilers.fail) return spoilers.fail;
    if (mishap === "answer stale" && spoilers.stale) return spoilers.stale;
    const result = await call();
    if (mishap === "crash after") this.kill();
    await this.#travel(boundary);
    return mishap === "lose reply" && spoilers.lost ? spoilers.lost : result;
  }

  /** The same object, with every method call crossing a boundary. */
  remote<T extends object>(
    kind: Boundary["kind"],
    target: T,
    methods?: readonly (keyof T)[],
    spoilers?: Spoilers<unknown>,
  ): T {
    return new Proxy(target, {
      get: (_target, name) => {
        const member: unknown = Reflect.get(target, name);
        if (typeof member !== "function") return member;
        if (name === "subscribe") return (listener: () => void) => member.call(target, this.#heard(listener));
        if (methods && !methods.includes(name as keyof T)) return member.bind(target);
        return (...args: unknown[]) =>
          this.cross({ kind, label: String(name) }, async () => member.apply(target, args), spoilers);
      },
    });
  }

  #travel({ kind }: Boundary): Promise<void> {
    return new Promise((resolve) => this.#after(latencyMs[kind] / 2, resolve));
  }

  #heard<Args extends unknown[]>(listener: (...args: Args) => void): (...args: Args) => void {
    return (...args) => {
      if (this.state === "running") listener(...args);
      else if (this.state === "frozen") this.#backlog.push(() => listener(...args));
    };
  }

  #after(ms: number, callback: () => void): () => void {
    let cancelled = false;
    const cancel = this.#around.clock.after(
      ms,
      this.#heard(() => cancelled || callback()),
    );
    return () => {
      cancelled = true;
      cancel();
    };
  }

  async #send(request: HttpRequest): Promise<Exchange> {
    const { method, url } = request;
    const boundary = { kind: "provider", label: `${method} ${new URL(url).pathname}`, request } as const;
    const fail: Exchange = {
      kind: "answered",
      response: { status: 502, headers: { "content-type": "text/html" }, body: "<h1>Bad Gateway</h1>" },
    };
    const spoilers = {
      fail,
      lost: { kind: "unanswered", reason: "socket hang up" },
      stale: this.#lastAnswers.get(url),
    } as const;
    const exchange = await this.cross(
      boundary,
      () => this.#around.network(request),
      method === "GET" ? spoilers : { ...spoilers, stale: undefined },
    );
    if (method === "GET") this.#lastAnswers.set(url, exchange);
    return exchange;
  }

  #store(): Store {
    const failed: Written = { kind: "failed", message: "the store did not answer" };
    return this.remote("store", this.#around.store, storeWrites, {
      fail: failed,
      lost: failed,
      stale: { kind: "stale" },
    });
  }

  #cluster(): Cluster {
    const { cluster } = this.#around;
    const spoilers = { fail: unanswered, lost: unanswered };
    const remote = this.remote("cluster", cluster, clusterCalls, spoilers);
    const controlPlane = cluster.controlPlane && this.remote("cluster", cluster.controlPlane, undefined, spoilers);
    return controlPlane ? Object.create(remote, { controlPlane: { value: controlPlane } }) : remote;
  }

  #ownLeases(): Leases {
    return { ...this.#leases, subscribe: (listener) => this.#leases.subscribe(this.#heard(listener)) };
  }
}
