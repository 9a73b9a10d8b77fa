import assert from "node:assert/strict";
import type { Goal, Move, PhysicalProvider, Server } from "@hostwright/core";
import { type Fault, retryDelay } from "@hostwright/errors";
import type { Rig } from "./rig.ts";
import type { RigHost } from "./rig-host.ts";

export interface PursueOptions {
  /** How many failures are waited out before the journey ends as `failed`. Default 0. */
  readonly tolerate?: number;
  /** Ends the journey as `stopped` once this many steps were accepted. */
  readonly stopAfter?: number;
  /** Sees each move, and the server that it was chosen for. */
  readonly onMove?: (move: Move, server: Server, host: RigHost) => void;
}

export interface Journey {
  readonly end: "done" | "blocked" | "failed" | "stopped";
  /** The summaries of the steps that were accepted. */
  readonly steps: readonly string[];
  readonly faults: readonly Fault[];
}

type Step = Extract<Move, { kind: "step" }>;

/** One host on its way to one goal. */
class Pursuer {
  readonly steps: string[] = [];
  readonly faults: Fault[] = [];
  lastMove: Move | undefined;
  readonly #rig: Rig;
  readonly #host: RigHost;
  readonly #goal: Goal;
  readonly #options: PursueOptions;
  readonly #startedAt: number;
  /** Undefined when the next turn needs a new listing. */
  #server: Server | undefined;

  constructor(rig: Rig, host: RigHost, goal: Goal, options: PursueOptions) {
    this.#rig = rig;
    this.#host = host;
    this.#goal = goal;
    this.#options = options;
    this.#startedAt = rig.clock.now();
  }

  async turn(): Promise<Journey["end"] | undefined> {
    this.#server ??= await this.#rig.find(this.#host);
    if (!this.#server && (this.#goal === "release" || this.#goal === "abandon")) return "done";
    this.#server ??= await this.#rig.ensure(this.#host);
    const move = this.#nextMove(this.#server);
    switch (move.kind) {
      case "done":
        return "done";
      case "blocked":
        this.faults.push(move.fault);
        return "blocked";
      case "wait":
        await this.#rig.wait(move.pollMs);
        if (move.on === "listing") this.#server = undefined;
        return undefined;
      case "step":
        if (this.steps.length === this.#options.stopAfter) return "stopped";
        if (move.after && !(await this.#waitOut(move.after))) return "failed";
        return this.#perform(move, this.#server);
    }
  }

  #nextMove(server: Server): Move {
    const host = this.#host;
    this.lastMove = (this.#rig.provider as PhysicalProvider).nextMove({
      ...this.#rig.machine(host, server),
      goal: this.#goal,
      mark: host.mark,
      startedAt: this.#startedAt,
      now: this.#rig.clock.now(),
      nodeReady: host.nodeReady,
    });
    this.#options.onMove?.(this.lastMove, server, host);
    return this.lastMove;
  }

  async #waitOut(fault: Fault): Promise<boolean> {
    if (this.faults.push(fault) > (this.#options.tolerate ?? 0)) return false;
    await this.#rig.wait(retryDelay(fault, this.faults.length));
    return true;
  }

  async #perform(move: Step, listed: Server): Promise<"failed" | undefined> {
    const rig = this.#rig;
    this.#server = undefined;
    const reading = move.destructive ? await rig.read(listed.id) : ({ kind: "present", server: listed } as const);
    if (reading.kind === "gone") return undefined;
    const task = rig.serverTask(this.#host, reading.server);
    const outcome = rig.remember(this.#host, await rig.physical.perform(task, move.step));
    if (outcome.kind === "failed") return (await this.#waitOut(outcome.fault)) ? undefined : "failed";
    if (outcome.kind === "waiting") {
      await rig.wait(outcome.retryMs);
      return undefined;
    }
    this.steps.push(move.summary);
    this.#server = outcome.server;
    if (!outcome.server) await rig.wait(1000);
    return undefined;
  }
}

export async function pursue(rig: Rig, host: RigHost, goal: Goal, options: PursueOptions): Promise<Journey> {
  assert.equal(rig.provider.kind, "physical");
  rig.newToken(host);
  const pursuer = new Pursuer(rig, host, goal, options);
  const end = await rig.repeat(
    () => `${goal} of ${host.name}, whose last move was ${JSON.stringify(pursuer.lastMove)}`,
    () => pursuer.turn(),
  );
  return { end, steps: pursuer.steps, faults: pursuer.faults };
}
