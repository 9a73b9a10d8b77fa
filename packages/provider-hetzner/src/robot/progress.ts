import { type Mark, second } from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import type { Phase, RescueGoal, RobotMemory, RobotTask, Run } from "./shape.ts";

export type Tracked = RobotMemory & { readonly run: Run };

/** All that a sighting is judged against. */
export interface Situation extends Pick<RobotTask, "host" | "server" | "mark"> {
  readonly memory: Tracked;
  readonly now: number;
}

/** What follows from a sighting. With neither `waiting` nor `fault`, the run goes on at once. */
export interface Progress {
  readonly memory: RobotMemory;
  /** The name to give the server before the memory counts. */
  readonly rename?: string;
  readonly waiting?: string;
  readonly fault?: Fault;
}

export const pollMs = 10 * second;

/** A reboot or a job does not end because the token or the goal changes. */
const underWay: readonly Phase[] = ["entering", "ready", "working"];
const booting: readonly Phase[] = ["written", "leaving", "booting"];

export function situationOf(task: RobotTask, goal: RescueGoal, now: number): Situation {
  const token = task.mark.token ?? "";
  const last = task.memory?.run;
  const goesOn =
    last &&
    ((last.goal === goal && (last.token === token || booting.includes(last.phase))) || underWay.includes(last.phase));
  const run: Run = goesOn ? { ...last, goal, token, fault: undefined } : { goal, token, phase: "outside", since: now };
  return { host: task.host, server: task.server, mark: task.mark, memory: { ...task.memory, run }, now };
}

/** The memory in another phase. Staying in a phase keeps its start, so that a mere poll changes nothing. */
export function inPhase({ memory, now }: Situation, phase: Phase, more: Partial<Run> = {}): Tracked {
  const { goal, token } = memory.run;
  const run = memory.run.phase === phase ? memory.run : { goal, token, phase, since: now };
  return { ...memory, run: { ...run, lostAt: undefined, ...more } };
}

export function isLater(found: Mark, than: string | undefined): boolean {
  return (found.token ?? "") > (than ?? "");
}

/** The mark for an install that was found on the machine: its hash says what is really there. */
export function takenOver(wanted: Mark, found: Mark): Mark {
  return { ...wanted, hash: found.hash, token: isLater(found, wanted.token) ? found.token : wanted.token };
}

export function trusts({ host }: Situation, pinned: readonly (string | undefined)[], hostKey: string): boolean {
  const keys = pinned.filter((key) => key !== undefined);
  return keys.length === 0 || keys.includes(hostKey) || hostKey === host.spec.ssh?.acceptHostKey;
}

export function changedHostKey(system: string, hostKey: string): Fault {
  return {
    class: "Conflict",
    operation: "verify SSH host key",
    message: `the host key of the ${system} has changed, so nothing is sent to it; if you know why, set ssh.acceptHostKey to ${hostKey}`,
  };
}

/** The situation after a sighting, if the step that was asked for is still the right one. */
export function stillIn(phase: Phase, at: Situation, progress: Progress): Situation | undefined {
  const { run } = progress.memory;
  const diverted = progress.fault ?? progress.waiting ?? progress.rename ?? run?.fault;
  return run?.phase === phase && !diverted ? { ...at, memory: { ...progress.memory, run } } : undefined;
}
