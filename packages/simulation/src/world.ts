import {
  apiVersion,
  byType,
  type Condition,
  type Connection,
  conditionOf,
  type Host,
  type HostCluster,
  type HostPoolSpec,
  type HostProviderSpec,
  type HostSpec,
  type HttpRequest,
  hour,
  type Kind,
  keyOf,
  type Provider,
  type RequestName,
  type Resource,
  requestPrefix,
  second,
} from "@hostwright/core";
import type { Progress, Report } from "@hostwright/engine";
import {
  FaultInjector,
  MemoryCluster,
  MemoryLeases,
  MemorySecrets,
  MemoryStore,
  type Simulator,
  seededRandom,
  VirtualClock,
} from "@hostwright/testkit";
import { apiOf } from "./kubeadm/api.ts";
import { KubeadmCluster } from "./kubeadm/cluster.ts";
import { Kubelets } from "./kubelets.ts";
import { type Boundary, ManagerProcess, type Mishap } from "./process.ts";
import { type SimulatorOf, type Vendor, type VendorType, vendors } from "./vendors.ts";

export interface WorldOptions {
  readonly seed?: number;
  /** False makes the store behave as a cluster under Flux or Argo CD does. */
  readonly atomicApply?: boolean;
  /** Turns the vendors' delays and limits off. */
  readonly instant?: boolean;
  /** Changes a provider before a manager gets it. */
  readonly tamper?: (provider: Provider) => Provider;
}

export interface Account<S extends Simulator = Simulator> extends Vendor<S> {
  readonly name: string;
  readonly type: VendorType;
  /** Never dialled: requests go straight to the simulator. */
  readonly origin: string;
}

type Image = Parameters<Simulator["hostBlock"]>[1];

/** Real managers and providers among simulated vendors, on a virtual clock. A seed fixes the whole run. */
export class World {
  readonly clock = new VirtualClock();
  readonly store: MemoryStore;
  readonly secrets = new MemorySecrets();
  readonly cluster = new MemoryCluster();
  readonly kubelets = new Kubelets(this.cluster);
  readonly network: FaultInjector;
  readonly accounts = new Map<string, Account>();
  /** What Git holds. `commit` puts it in force. */
  readonly inventory = new Map<string, Resource>();
  readonly processes: ManagerProcess[] = [];
  readonly reports: Report[] = [];
  readonly reportedAt = new WeakMap<Report, number>();
  /** Asked at every provider call and store write. */
  mishapAt: (boundary: Boundary) => Mishap | undefined = () => undefined;
  /** Called after every request that reaches a vendor. */
  afterRequest: (request: HttpRequest) => void = () => {};
  /** Answers a pool's readiness check with why it fails, or with nothing if it passes. */
  probe: (address: string) => string | undefined = () => undefined;
  /** How far ahead the clocks of managers that start from now on are. */
  skewMs = 0;
  /** How far ahead the clock of the manager that started last is. */
  lastSkewMs = 0;
  readonly #options: WorldOptions;
  readonly #random: () => number;
  readonly #leases = new MemoryLeases(this.clock);
  readonly #machines = new Map<string, number>();
  #idleUntil = 0;
  #kubeadm: KubeadmCluster | undefined;

  constructor(options: WorldOptions = {}) {
    this.#options = options;
    this.#random = seededRandom(options.seed ?? 1);
    this.store = new MemoryStore({ clock: this.clock, atomicApply: options.atomicApply });
    this.network = new FaultInjector(async (request) => {
      const account = [...this.accounts.values()].find(({ origin }) => request.url.startsWith(`${origin}/`));
      if (!account) return { kind: "unsent", reason: "connect ECONNREFUSED" };
      const response = account.simulator.handle(request);
      this.afterRequest(request);
      return { kind: "answered", response };
    });
  }

  get manager(): ManagerProcess {
    const running = this.processes.find(({ state }) => state === "running");
    if (!running) throw new Error("no manager is running");
    return running;
  }

  /** Opens an account at a simulated vendor, with its secret and its HostProvider. */
  addAccount<T extends VendorType>(
    type: T,
    spec: Partial<HostProviderSpec> = {},
    name: string = type.toLowerCase(),
  ): Account<SimulatorOf<T>> {
    const vendor = vendors[type]({ clock: this.clock, random: this.#random, instant: this.#options.instant });
    const account = { ...vendor, name, type, origin: `http://127.0.0.1:${1 + this.accounts.size}` };
    this.accounts.set(name, account);
    this.secrets.set(name, account.simulator.secret(account.origin));
    this.write("HostProvider", name, { type, fleet: "prod", secretRef: { name }, ...spec });
    return account as Account<SimulatorOf<T>>;
  }

  addCluster(spec: HostCluster["spec"] = {}): void {
    this.write("HostCluster", "main", spec);
    this.everyBeat(() => {
      const simulators = [...this.accounts.values()].map(({ simulator }) => simulator);
      this.kubelets.beat(simulators, this.clock.now());
    });
  }

  /** The cluster `main` with `kubeadm`, and the secret of its keys. */
  addKubeadmCluster(spec: HostCluster["spec"]): KubeadmCluster {
    const { clock, cluster, kubelets, secrets } = this;
    const simulators = (): Simulator[] => [...this.accounts.values()].map(({ simulator }) => simulator);
    const kubeadm = new KubeadmCluster({ clock, cluster, kubelets, simulators, random: this.#random });
    const keys = spec.kubeadm?.keysSecretRef.name ?? "";
    secrets.set(keys, { origin: "new" });
    cluster.controlPlane = apiOf(kubeadm, () => secrets.get(keys)?.origin === "new");
    this.#kubeadm = kubeadm;
    this.addCluster(spec);
    this.everyBeat(() => kubeadm.look());
    return kubeadm;
  }

  /** Calls back now, and then every ten seconds. */
  everyBeat(callback: () => void): void {
    callback();
    const slowMs = Math.min(this.#idleUntil - this.clock.now(), 24 * hour);
    this.clock.after(Math.max(10 * second, slowMs), () => this.everyBeat(callback));
  }

  /** The number of the machine that a host of this name stands on. */
  machineOf(name: string): number {
    const number = this.#machines.get(name) ?? this.#machines.size + 1;
    this.#machines.set(name, number);
    return number;
  }

  writeHost(
    account: Account,
    name: string,
    spec: Partial<HostSpec> = {},
    { image, labels }: { image?: Image; labels?: Record<string, string> } = {},
  ): void {
    const block = { ...account.simulator.hostBlock(this.machineOf(name), image), ...(spec[account.type] as object) };
    this.write("Host", name, { provider: account.name, ...spec, [account.type]: block }, labels);
  }

  writePool(
    account: Account,
    name: string,
    spec: Partial<HostPoolSpec>,
    { image, template }: { image?: Image; template?: Partial<HostSpec> } = {},
  ): void {
    const { provider, simulator, type } = account;
    const physical = provider.kind === "physical";
    const fields = Object.entries(simulator.hostBlock(1, image)).filter(
      ([field]) => !physical || provider.poolFields.includes(field),
    );
    const block = { ...Object.fromEntries(fields), ...(template?.[type] as object) };
    this.write("HostPool", name, {
      ...(physical && { hostSelector: {} }),
      ...spec,
      template: { spec: { provider: account.name, ...template, [type]: block } },
    });
  }

  write(kind: Kind, name: string, spec: object, labels?: Record<string, string>): void {
    const resource = JSON.parse(JSON.stringify({ apiVersion, kind, metadata: { name, labels }, spec })) as Resource;
    this.inventory.set(keyOf(resource), resource);
  }

  edit(kind: Kind, name: string, changes: object): void {
    const resource = this.inventory.get(`${kind}/${name}`);
    if (!resource) throw new Error(`the inventory has no ${kind} ${name}`);
    this.write(kind, name, { ...resource.spec, ...changes }, resource.metadata.labels);
  }

  erase(kind: Kind, name: string): void {
    this.inventory.delete(`${kind}/${name}`);
  }

  async commit(): Promise<void> {
    const apply = (): Promise<unknown> => this.store.apply([...this.inventory.values()]);
    await (this.processes.find(({ state }) => state === "running")?.engine.whileApplying(apply) ?? apply());
  }

  /** What `hostwright approve`, `retry` and the like do. */
  async request(kind: Kind, name: string, request: RequestName, word = ""): Promise<void> {
    await this.store.annotate(
      { kind, metadata: { name } },
      { [requestPrefix + request]: `${word}:${this.#entropy()}` },
    );
  }

  /**
   * @param skewMs How far this manager's clock is ahead.
   * @param competesFor Which leases it asks for, so that managers can be made to share the providers.
   */
  async start(dryRun = false, skewMs = this.skewMs, competesFor = (_lease: string) => true): Promise<ManagerProcess> {
    const { clock, store, secrets, cluster } = this;
    this.lastSkewMs = skewMs;
    const leases = this.#leases.join();
    const want = leases.want.bind(leases);
    leases.want = (names) => want(names.filter(competesFor));
    const process = new ManagerProcess(
      {
        clock: { now: () => clock.now() + skewMs, after: (ms, callback) => clock.after(ms, callback) },
        store,
        secrets,
        cluster,
        network: this.network.send,
        entropy: () => this.#entropy(),
        providers: (owner) => byType([...this.accounts.values()].map((account) => this.#providerFor(account, owner))),
        mishapAt: (boundary) => {
          this.#kubeadm?.look();
          return this.mishapAt(boundary);
        },
        probe: (address) => this.probe(address),
        report: (report) => {
          if (report.kind === "request" || report.kind === "history") return;
          this.reports.push(report);
          this.reportedAt.set(report, clock.now());
        },
      },
      leases,
      dryRun,
    );
    this.processes.push(process);
    await process.engine.start();
    return process;
  }

  async stop(process = this.manager): Promise<void> {
    void process.stop();
    await this.clock.advance(hour, () => process.state === "dead");
  }

  async pass(ms: number): Promise<void> {
    await this.clock.advance(ms);
  }

  /** Lets weeks pass quickly, for when no manager runs and the servers are at rest. */
  async idle(ms: number): Promise<void> {
    this.#idleUntil = this.clock.now() + ms;
    await this.pass(ms);
  }

  /** Lets time pass until the condition holds, and starts a new manager whenever none is left. Says whether it did. */
  async until(condition: () => boolean, withinMs = 2 * hour): Promise<boolean> {
    const end = this.clock.now() + withinMs;
    const leaderless = (): boolean => !this.processes.some(({ state }) => state === "running");
    for (;;) {
      if (leaderless()) await this.start();
      const stopped = await this.clock.advance(end - this.clock.now(), () => leaderless() || condition());
      if (!stopped || !leaderless()) return stopped;
    }
  }

  /** Commits, and lets time pass until the manager has converged or needs a person. */
  async sync(withinMs = 2 * hour): Promise<Progress> {
    await this.commit();
    const end = this.clock.now() + withinMs;
    const working = (): boolean => this.manager.engine.overview.progress === "working";
    do {
      await this.until(() => !working(), end - this.clock.now());
      // Statuses are stored a moment after they are decided.
      await this.until(() => false, second);
    } while (working() && this.clock.now() < end);
    return this.manager.engine.overview.progress;
  }

  /** As stored. */
  host(name: string): Host | undefined {
    return this.store.get("Host", name);
  }

  hosts(): Host[] {
    return this.store.snapshot().entries.flatMap(({ resource }) => (resource.kind === "Host" ? [resource] : []));
  }

  condition(kind: Kind, name: string, type: Condition["type"] = "Ready"): Condition | undefined {
    return conditionOf(this.store.get(kind, name)?.status, type);
  }

  #providerFor({ provider, overShell }: Account, owner: ManagerProcess): Provider {
    const own = overShell?.((shell) => owner.remote("ssh", shell)) ?? provider;
    const connect = (connection: Connection): Promise<unknown> =>
      this.clock.standStillFor<unknown>(own.connect(connection));
    const patient = { ...own, connect } as Provider;
    return this.#options.tamper?.(patient) ?? patient;
  }

  #entropy(): string {
    const word = (): string =>
      Math.floor(this.#random() * 2 ** 32)
        .toString(16)
        .padStart(8, "0");
    return word() + word();
  }
}
