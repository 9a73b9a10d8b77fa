import assert from "node:assert/strict";
import type { Connection, HttpRequest, Provider, Secret, Server } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import type { FaultInjector } from "../fault-injector.ts";
import type { PursueOptions } from "../pursue.ts";
import { seededRandom } from "../random.ts";
import { Rig, type RigOptions, simulatedOrigin } from "../rig.ts";
import type { RigHost } from "../rig-host.ts";
import type { Deed, Simulator, SimulatorOptions, TrueServer } from "../simulators/simulator.ts";
import { VirtualClock } from "../virtual-clock.ts";
import { credentialsIn, credentialsSent, leakIn, userData } from "./secrecy.ts";

export interface Candidate<Sim extends Simulator = Simulator> {
  /** It is handed the simulator for what does not go over HTTP, such as a shell. */
  provider(simulator: Sim): Provider;
  simulator(options: SimulatorOptions): Sim;
  /** The HostProvider's block. */
  readonly settings?: object;
  /** The secrets that the simulator's host blocks refer to. */
  secrets?(simulator: Sim): Readonly<Record<string, Secret>>;
}

/** Stands around every call of a session. */
export type Around = (method: string, call: () => Promise<unknown>) => Promise<unknown>;

export type SimulatedRig = Rig & { readonly faults: FaultInjector };

export interface Case {
  readonly name: string;
  /** Default: every provider. It may depend only on what the provider declares. */
  readonly applies?: (provider: Provider) => boolean;
  /** `another` gives a new world, which begins as this one did. */
  run(world: World, another: () => Promise<World>): Promise<void>;
}

export const isCloud = (provider: Provider): boolean => provider.kind === "cloud";
export const isPhysical = (provider: Provider): boolean => provider.kind === "physical";
export const creates = (provider: Provider): boolean => provider.kind === "cloud" || provider.enrols;
export const isWrite = ({ method }: HttpRequest): boolean => method !== "GET";
export const always = { times: Number.POSITIVE_INFINITY };
export const minute = 60_000;

/** One simulator and the provider before it. Whatever a case does, the world watches for leaks and dirty disks. */
export class World {
  readonly clock = new VirtualClock();
  readonly simulator: Simulator;
  readonly provider: Provider;
  /** Connected to our account. */
  rig!: SimulatedRig;
  around: Around = (_method, call) => call();
  readonly #candidate: Candidate;
  readonly #rigs: SimulatedRig[] = [];
  readonly #secrets: Secret[] = [];
  readonly #shown = new Set<string>();

  private constructor(candidate: Candidate) {
    this.#candidate = candidate;
    this.simulator = candidate.simulator({ clock: this.clock, random: seededRandom(1) });
    this.provider = candidate.provider(this.simulator);
  }

  static async open(candidate: Candidate): Promise<World> {
    const world = new World(candidate);
    world.rig = await world.connect();
    return world;
  }

  /** A new session that remembers nothing, as after a restart. */
  async connect(options: Partial<Pick<RigOptions, "secret" | "gate">> = {}): Promise<SimulatedRig> {
    const { clock, simulator } = this;
    const candidate = this.#candidate;
    const secret = options.secret ?? simulator.secret(simulatedOrigin);
    const rig = await Rig.simulate(this.#watched(), simulator, {
      ...options,
      secret,
      clock,
      settings: candidate.settings,
      secrets: () => candidate.secrets?.(simulator) ?? {},
    });
    this.#secrets.push(secret);
    this.#rigs.push(rig);
    return rig;
  }

  #watched(): Provider {
    const watch = (session: object): object =>
      new Proxy(session, {
        get: (_session, method: string) => {
          const member: unknown = Reflect.get(session, method);
          if (method === "objects" && member) {
            return Object.fromEntries(Object.entries(member).map(([kind, calls]) => [kind, watch(calls)]));
          }
          if (typeof member !== "function") return member;
          return (...args: unknown[]) => this.around(method, async () => this.#note(await member.apply(session, args)));
        },
      });
    const connect = async (connection: Connection): Promise<unknown> => {
      const result = await this.provider.connect(connection);
      return result.ok ? ok(watch(result.value)) : this.#note(result);
    };
    return Object.create(this.provider, { connect: { value: connect } });
  }

  #note<T>(value: T): T {
    this.#shown.add(JSON.stringify(value) ?? "");
    return value;
  }

  host(n: number, image: "first" | "second" | "broken" = "first"): RigHost {
    const host = this.rig.host(`web-${n}`, this.simulator.hostBlock(n, image));
    host.bootData = { userData };
    return host;
  }

  /** For every pursuit: a machine is called clean or installed only when it is. */
  watching(options: PursueOptions = {}): PursueOptions {
    const onMove: PursueOptions["onMove"] = (move, server, host) => {
      this.#note(move.kind === "step" ? { ...move, step: undefined } : move);
      if (this.#note(this.rig.assess(host, server)).content !== "clean") return;
      assert.equal(this.truthOf(server.id).disks, "clean", `${server.status} is assessed as clean, and is not`);
    };
    return { ...options, onMove };
  }

  /** The nth host, with its system running. */
  async running(n = 1): Promise<{ host: RigHost; server: Server }> {
    const host = this.host(n);
    return { host, server: await this.rig.provision(host, this.watching()) };
  }

  /** Several hosts whose servers are listed, in the order of their making. */
  async fleet(size: number): Promise<string[]> {
    const ids: string[] = [];
    for (let n = 1; n <= size; n++) ids.push((await this.rig.ensure(this.host(n))).id);
    await this.rig.wait(30 * minute);
    return ids;
  }

  truthOf(id: string): TrueServer {
    return this.simulator.servers().find((server) => server.id === id) ?? assert.fail(`there is no server ${id}`);
  }

  /** What was done to servers while `work` ran. */
  async deedsDuring(work: () => Promise<unknown>): Promise<Deed["kind"][]> {
    const before = this.simulator.deeds.length;
    await work();
    return this.simulator.deeds.slice(before).map(({ kind }) => kind);
  }

  /** The secret values that sessions were given or have sent. */
  credentials(): string[] {
    const given = [...this.#secrets, ...Object.values(this.#candidate.secrets?.(this.simulator) ?? {})];
    const sent = this.#rigs.flatMap(({ faults }) => faults.requests.flatMap(credentialsSent));
    return [...new Set([...given.flatMap(credentialsIn), ...sent])];
  }

  async close(): Promise<void> {
    for (const rig of this.#rigs) await rig.close();
    const credentials = this.credentials();
    for (const text of this.#shown) {
      const leak = leakIn(text, credentials);
      assert.equal(leak, undefined, `${leak} shows in ${text.slice(0, 500)}`);
    }
  }
}
