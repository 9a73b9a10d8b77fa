import assert from "node:assert/strict";
import {
  type Assessment,
  type Change,
  type Clock,
  type CloudSession,
  type CreateTask,
  digest,
  type Gate,
  type Goal,
  type HostSpec,
  type Machine,
  type Mark,
  mintToken,
  type Outcome,
  type PhysicalProvider,
  type PhysicalSession,
  type Provider,
  type Reading,
  type Secret,
  type Server,
  type ServerTask,
  sameMark,
  type Task,
  type Transport,
} from "@hostwright/core";
import { describeFault, ok, type Result, retryDelay, retryPolicies } from "@hostwright/errors";
import { FaultInjector } from "./fault-injector.ts";
import { openGate } from "./gate.ts";
import { transportTo } from "./loopback.ts";
import { type Journey, type PursueOptions, pursue } from "./pursue.ts";
import { RigHost } from "./rig-host.ts";
import type { Simulator } from "./simulators/simulator.ts";
import { VirtualClock } from "./virtual-clock.ts";

export interface RigOptions {
  readonly secret: Secret;
  /** Default: real time. */
  readonly clock?: Clock;
  /** Default: the real network. */
  readonly transport?: Transport;
  readonly gate?: Gate;
  readonly settings?: object;
  /** The secrets that hosts' blocks refer to. A function is asked anew each time. */
  readonly secrets?: Task["secrets"] | (() => Task["secrets"]);
  /** Default "test". */
  readonly fleet?: string;
  /** How long one wait may last. Default: six hours of virtual time, or two minutes of real time. */
  readonly patienceMs?: number;
}

/** Nothing can listen on port 0, so a provider that ignores its transport reaches nobody. */
export const simulatedOrigin = "http://127.0.0.1:0";

const requestTimeoutMs = 30_000;
const listingLagMs = 60_000;
const pollMs = 20_000;
const longestRealWaitMs = 200;

const realClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** The value of a result that a test expects to be good. */
export function unwrap<T>(result: Result<T>): T {
  return result.ok ? result.value : assert.fail(`${result.fault.class}: ${describeFault(result.fault)}`);
}

/** Drives a provider's session by hand, in the engine's order. What it cannot achieve is an assertion error. */
export class Rig {
  readonly provider: Provider;
  readonly session: CloudSession | PhysicalSession;
  readonly clock: Clock;
  readonly #options: RigOptions;
  #tokens = 0;

  private constructor(provider: Provider, session: CloudSession | PhysicalSession, clock: Clock, options: RigOptions) {
    this.provider = provider;
    this.session = session;
    this.clock = clock;
    this.#options = options;
  }

  static async connect(provider: Provider, options: RigOptions): Promise<Rig> {
    const { secret, settings, transport, clock = realClock, gate = openGate } = options;
    const connected = await provider.connect({ secret, settings, clock, gate, transport, requestTimeoutMs });
    return new Rig(provider, unwrap<CloudSession | PhysicalSession>(connected), clock, options);
  }

  /** Connects to a simulator through a fault injector. `options.clock` is the simulator's. */
  static async simulate(
    provider: Provider,
    simulator: Simulator,
    options: Partial<Omit<RigOptions, "transport">> & { readonly clock: Clock },
  ): Promise<Rig & { readonly faults: FaultInjector }> {
    const faults = new FaultInjector(transportTo(simulator));
    const secret = options.secret ?? simulator.secret(simulatedOrigin);
    return Object.assign(await Rig.connect(provider, { ...options, secret, transport: faults.send }), { faults });
  }

  get fleet(): string {
    return this.#options.fleet ?? "test";
  }

  get cloud(): CloudSession {
    assert.equal(this.provider.kind, "cloud");
    return this.session as CloudSession;
  }

  get physical(): PhysicalSession {
    assert.equal(this.provider.kind, "physical");
    return this.session as PhysicalSession;
  }

  host(name: string, block: object, common: Partial<HostSpec> = {}): RigHost {
    return new RigHost(this.provider, this.fleet, name, block, common);
  }

  /** Begins a new attempt for this host. */
  newToken(host: RigHost): void {
    host.token = mintToken(this.clock.now(), digest(host.name, this.#tokens++), host.token);
  }

  task(host: RigHost): Task {
    const names = this.provider.secretsOf?.(host.subject.spec) ?? [];
    const { secrets: all = {} } = this.#options;
    const secrets = Object.entries(typeof all === "function" ? all() : all).filter(([name]) => names.includes(name));
    const bootData: Task["bootData"] = async () => ok(host.bootData);
    return { host: host.subject, mark: host.mark, secrets: Object.fromEntries(secrets), bootData };
  }

  serverTask(host: RigHost, server: Server): ServerTask {
    return { ...this.task(host), server, memory: host.memory };
  }

  machine(host: RigHost, server: Server): Machine {
    return { host: host.subject, server, memory: host.memory, secretsDigest: digest("rig", this.task(host).secrets) };
  }

  diff(host: RigHost, server: Server): Change[] {
    return this.provider.diff(this.machine(host, server));
  }

  assess(host: RigHost, server: Server): Assessment {
    assert.equal(this.provider.kind, "physical");
    return (this.provider as PhysicalProvider).assess(this.machine(host, server));
  }

  /** The server's own mark or, for a vendor without labels, what `assess` makes of it. */
  markOf(host: RigHost, server: Server): Mark | undefined {
    return (this.provider.kind === "physical" ? this.assess(host, server).mark : undefined) ?? server.mark;
  }

  /** Lets time pass. Real waits are cut short, since whoever waits asks again. */
  async wait(ms: number): Promise<void> {
    if (this.clock instanceof VirtualClock) await this.clock.advance(ms);
    else await new Promise<void>((resolve) => this.clock.after(Math.min(ms, longestRealWaitMs), resolve));
  }

  /** Repeats `attempt` until it gives a value. An attempt does its own waiting. */
  async repeat<T>(what: () => string, attempt: () => Promise<T | undefined>): Promise<T> {
    const patienceMs = this.#options.patienceMs ?? (this.clock instanceof VirtualClock ? 6 * 3_600_000 : 120_000);
    const end = this.clock.now() + patienceMs;
    // The count ends a loop in which no time passes.
    for (let turn = 0; turn < 20_000 && this.clock.now() <= end; turn++) {
      const value = await attempt();
      if (value !== undefined) return value;
    }
    return assert.fail(`gave up waiting for ${what()}`);
  }

  /** Waits out a few faults of the classes that pass by themselves. */
  async patiently<T>(ask: () => Promise<Result<T>>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const result = await ask();
      if (result.ok || !retryPolicies[result.fault.class].passes || attempt === 4) return unwrap(result);
      await this.wait(retryDelay(result.fault, attempt));
    }
  }

  async list(): Promise<readonly Server[]> {
    return (await this.patiently(() => this.session.list())).servers;
  }

  read(id: string): Promise<Reading> {
    return this.patiently(() => this.session.read(id));
  }

  /** The host's server in a new listing, by its recorded id, its mark or `locate`. The id is recorded. */
  async find(host: RigHost): Promise<Server | undefined> {
    const servers = await this.list();
    const located = this.provider.kind === "physical" ? this.provider.locate?.(host.subject.spec) : undefined;
    const { fleet } = host.mark;
    const server =
      servers.find(({ id }) => id === host.serverId) ??
      servers.find(({ id, mark }) => id === located || (mark?.fleet === fleet && mark.host === host.name));
    host.serverId = server?.id ?? host.serverId;
    return server;
  }

  /** Lists until the host's server passes the test. Default: until it is settled. */
  until(host: RigHost, test: (server: Server) => boolean = ({ state }) => state === "settled"): Promise<Server> {
    let server: Server | undefined;
    return this.repeat(
      () => `${host.name}, which is ${server ? `${server.state} (${server.status})` : "not listed"}`,
      async () => {
        server = await this.find(host);
        if (server && test(server)) return server;
        await this.wait(pollMs);
        return undefined;
      },
    );
  }

  /** Stores an outcome's memory as the engine does: through JSON. */
  remember(host: RigHost, outcome: Outcome): Outcome {
    if (outcome.memory !== undefined) host.memory = JSON.parse(JSON.stringify(outcome.memory));
    return outcome;
  }

  /** One call of `create`, with a new token. */
  async create(
    host: RigHost,
    choices: Partial<Pick<CreateTask, "placement" | "deadline" | "handover">> = {},
  ): Promise<Outcome> {
    assert.ok(this.session.create, `${this.provider.type} has no create`);
    this.newToken(host);
    const task = { ...this.task(host), placement: 0, deadline: this.clock.now() + requestTimeoutMs, ...choices };
    const outcome = this.remember(host, await this.session.create(task));
    if (outcome.kind === "accepted") host.serverId = outcome.server?.id;
    return outcome;
  }

  /** Repeats a call, with the newest server, until it is accepted. Faults that pass are waited out. */
  act(host: RigHost, call: (task: ServerTask) => Promise<Outcome>): Promise<Outcome> {
    return this.#insist(host, async () => call(this.serverTask(host, await this.until(host, () => true))));
  }

  #insist(host: RigHost, call: () => Promise<Outcome>): Promise<Outcome> {
    let last: Outcome | undefined;
    let failures = 0;
    return this.repeat(
      () => `a call for ${host.name}, which gave ${JSON.stringify(last)}`,
      async () => {
        last = this.remember(host, await call());
        if (last.kind === "accepted") return last;
        if (last.kind === "failed" && (!retryPolicies[last.fault.class].passes || ++failures === 4)) {
          unwrap({ ok: false, fault: last.fault });
        }
        await this.wait(last.kind === "waiting" ? last.retryMs : retryDelay(last.fault, failures));
        return undefined;
      },
    );
  }

  /** The host's server, which is created or enrolled if there is none. */
  async ensure(host: RigHost): Promise<Server> {
    await this.#insist(host, async () => {
      if (await this.find(host)) return { kind: "accepted" };
      const outcome = await this.create(host);
      if (outcome.kind === "failed") await this.wait(listingLagMs);
      return outcome;
    });
    return this.until(host, () => true);
  }

  /** Follows `nextMove` towards a goal, with a new token, and tells how it went. */
  pursue(host: RigHost, goal: Goal, options: PursueOptions = {}): Promise<Journey> {
    return pursue(this, host, goal, options);
  }

  /** Like `pursue`, but the goal must be reached. */
  async reach(host: RigHost, goal: Goal, options: PursueOptions = {}): Promise<Journey> {
    const journey = await this.pursue(host, goal, options);
    const story = [...journey.steps, ...journey.faults.map(describeFault)].join("; ");
    assert.equal(journey.end, "done", `${goal} of ${host.name} ended as ${journey.end}: ${story}`);
    return journey;
  }

  /** From nothing to a running system that matches the host. */
  async provision(host: RigHost, options: PursueOptions = {}): Promise<Server> {
    const server = await this.ensure(host);
    if (this.provider.kind === "physical") {
      if (this.assess(host, server).content === "unknown") await this.reach(host, "verify", options);
      await this.reach(host, "install", options);
    }
    return this.converge(host);
  }

  /** The mark, then `diff` and `update`, then power, until a settled server needs nothing. */
  converge(host: RigHost): Promise<Server> {
    let need = "";
    return this.repeat(
      () => `${host.name} to converge; it still needs ${need}`,
      async () => {
        const server = await this.until(host);
        const next = this.#nextNeed(host, server);
        if (!next) return server;
        need = next.need;
        await this.act(host, next.call);
        await this.wait(pollMs);
        return undefined;
      },
    );
  }

  #nextNeed(host: RigHost, server: Server): { need: string; call(task: ServerTask): Promise<Outcome> } | undefined {
    const { session } = this;
    if (!sameMark(this.markOf(host, server), host.mark))
      return { need: "its mark", call: (task) => session.mark(task) };
    const changes = this.diff(host, server).filter(({ effect }) => effect !== "drift");
    if (changes.length > 0) return { need: JSON.stringify(changes), call: (task) => session.update(task, changes) };
    const on = host.common.powered ?? true;
    if (server.power !== (on ? "off" : "on")) return undefined;
    return { need: "a change of power", call: (task) => session.power(task, on) };
  }

  /** Deletes and sweeps a cloud server, or wipes and releases a physical one. */
  async destroy(host: RigHost, options: PursueOptions = {}): Promise<void> {
    if (this.provider.kind === "physical") {
      await this.reach(host, "wipe", options);
      await this.reach(host, "release", options);
      return;
    }
    const { cloud } = this;
    const id = host.serverId ?? assert.fail(`${host.name} has no server`);
    await this.#insist(host, async () => {
      const reading = await this.read(id);
      if (reading.kind === "gone") return (await cloud.sweep?.(this.task(host))) ?? { kind: "accepted" };
      const outcome = await cloud.delete(this.serverTask(host, reading.server));
      return outcome.kind === "accepted" ? { kind: "waiting", message: "deleting", retryMs: 60_000 } : outcome;
    });
  }

  close(): Promise<void> {
    return this.session.close();
  }
}
