import { describeFault, retryPolicies, sentence } from "@hostwright/errors";
import type { Change, Goal, Move, PhysicalProvider, ServiceGoal } from "../contract/provider.ts";
import { disruptionHappening } from "../history/happenings.ts";
import type { Happening } from "../history/item.ts";
import { act, awaitRetry, awaitSlot } from "../host/act.ts";
import type { ServerContext } from "../host/context.ts";
import { freshMark, presentMark } from "../host/marks.ts";
import { noteFailure } from "../host/retry.ts";
import { machineOf } from "../host/server-diff.ts";
import { systemOf } from "../host/state.ts";
import { type Attempt, blocked, type HostSummary, restingPhase, type Step, wait, working } from "../host/step.ts";
import { planJoinToken } from "../host/supplies.ts";
import { marksByName } from "../host/wanted.ts";
import type { HostPhase } from "../reasons.ts";
import { isGivenUp } from "./data-risk.ts";
import { freshReadMs, type Review } from "./disruption.ts";
import { permissionToTouch } from "./permission.ts";
import { lastGates } from "./pipeline.ts";
import { stoppedByFailure } from "./service-turn.ts";

export type DisruptiveRequest =
  | { readonly kind: "delete" | "rebuild" | "powerOff" }
  | { readonly kind: "reboot"; readonly resumed: boolean }
  | { readonly kind: "resize"; readonly changes: readonly Change[] }
  /** A step that a physical provider chose. */
  | { readonly kind: "step"; readonly step: unknown };

/** The engine sends a disruptive request only inside one of these, and only this file can make one. */
class ClearedAction {
  readonly kind = "cleared";
  readonly #request: DisruptiveRequest;

  constructor(request: DisruptiveRequest) {
    this.#request = request;
  }

  get request(): DisruptiveRequest {
    return this.#request;
  }
}

export type { ClearedAction };

type Effects = Omit<Attempt, "action">;

/** The last gate. The whole decision, the check of the mark included, is made again on a server that was just read. */
function onFreshRead(
  context: ServerContext,
  summary: HostSummary,
  attempt: Attempt,
  lastChecks: () => Step | undefined,
): Step {
  const { server, readAt } = context.found;
  const waiting = awaitRetry(context, summary, attempt) ?? lastChecks();
  if (waiting) return waiting;
  if (context.now - readAt <= freshReadMs) return act(context, summary, { ...attempt, writeFirst: true });
  const read = act(context, summary, { action: { kind: "read", id: server.id }, besideFailure: true });
  // An obstacle stays in view while the request that met it is prepared again.
  const { obstacle } = context;
  const shown = obstacle?.action === "cleared" && read.kind === "act";
  return shown ? { ...read, summary: { ...summary, message: sentence(obstacle.message) } } : read;
}

function firstHappening(review: Review | undefined): Happening | undefined {
  return review && review.disruption.sentAt === undefined ? disruptionHappening(review) : undefined;
}

/** Sends a request once every gate has passed at this very moment. */
export function send(review: Review, summary: HostSummary, request: DisruptiveRequest, effects: Effects): Step {
  const attempt = { ...effects, action: new ClearedAction(request), happening: firstHappening(review) };
  return onFreshRead(review.context, summary, attempt, () => lastGates(review));
}

const phases: Readonly<Record<Goal, HostPhase>> = {
  verify: "Enrolling",
  inspect: "Inspecting",
  adopt: "Adopting",
  install: "Provisioning",
  wipe: "Wiping",
  release: "Deleting",
  abandon: "Deleting",
};

export interface Pursuing {
  readonly goal: Goal | ServiceGoal;
  readonly since: number;
  /** Needed while the machine may hold anything. Without it, only one whose disks were given up is disrupted. */
  readonly review?: Review;
  /** What each step, or each one that is destructive, does to the record. */
  readonly onStep?: Effects;
  readonly onDestructiveStep?: Effects;
}

function markFor(context: ServerContext, goal: Pursuing["goal"]): ReturnType<typeof presentMark> {
  const installs = goal === "install" || (goal === "adopt" && !systemOf(context.record.state)?.installed);
  return installs ? freshMark(context) : presentMark(context);
}

/** The provider's next move towards a goal. Asking changes nothing. */
export function nextMove(
  context: ServerContext,
  provider: PhysicalProvider,
  goal: Pursuing["goal"],
  since: number,
): Move {
  const { node, now } = context;
  const nodeReady = node.kind === "present" && node.node.ready;
  const pursuit = { ...machineOf(context), mark: markFor(context, goal), startedAt: since, now, nodeReady };
  if (!isServiceGoal(goal)) return provider.nextMove({ ...pursuit, goal });
  return provider.nextServiceMove?.({ ...pursuit, goal }) ?? { kind: "done" };
}

function isServiceGoal(goal: Pursuing["goal"]): goal is ServiceGoal {
  return goal === "survey" || goal === "service";
}

function clearance(context: ServerContext, { goal, review }: Pursuing, summary: HostSummary): Step | undefined {
  if (review) return lastGates(review);
  if (!isGivenUp(context) || goal === "verify" || goal === "adopt" || goal === "survey") {
    throw new Error(`a destructive step to ${goal} a machine that may hold data did not come through the pipeline`);
  }
  return permissionToTouch(context, summary.phase);
}

/** How work towards a goal shows. `inFlight` says whether it takes one of the provider's `maxInFlight`. */
function progressOf(context: ServerContext, goal: Pursuing["goal"], looks: boolean): HostSummary {
  if (isServiceGoal(goal)) return working(restingPhase(context), "Servicing", "");
  const phase = looks ? restingPhase(context) : phases[goal];
  return { ...working(phase, phase, ""), inFlight: !looks && phase !== "Adopting" && phase !== "Deleting" };
}

function isReadOnly({ wanted }: ServerContext, move: Move & { kind: "step" }, looks: boolean): boolean {
  return move.readOnly ?? (looks && marksByName(wanted) && !move.destructive);
}

/** Works towards a goal on a physical machine, and returns undefined once it is reached. */
export function pursue(context: ServerContext, provider: PhysicalProvider, pursuing: Pursuing): Step | undefined {
  const { record, now } = context;
  const { goal, since, review, onStep, onDestructiveStep } = pursuing;
  const move = nextMove(context, provider, goal, since);
  if (move.kind === "done") return undefined;
  const looks = goal === "verify" && context.found.content === "installed";
  const progress = progressOf(context, goal, looks);
  const { phase, inFlight: paced } = progress;
  const summaryOf = (message: string): HostSummary => ({ ...progress, message: sentence(message) });
  if (move.kind === "blocked") {
    const { fault } = move;
    return blocked(phase, fault.class, `${sentence(describeFault(fault))} ${retryPolicies[fault.class].advice}`);
  }
  if (move.kind === "wait") {
    return wait(summaryOf(move.message), { [move.on === "listing" ? "listingAt" : "until"]: now + move.pollMs });
  }
  if (move.after && record.failure?.retryAt === undefined) return noteFailure(context, move.after);

  const summary = summaryOf(move.summary);
  const effects = { ...onStep, ...(move.destructive && onDestructiveStep) };
  const readOnly = isReadOnly(context, move, looks);
  const attempt: Attempt = {
    ...effects,
    action: new ClearedAction({ kind: "step", step: move.step }),
    happening: effects.before && firstHappening(review),
    mark: markFor(context, goal),
    before: { ...effects.before, ...(goal === "install" && planJoinToken(context)) },
    writeFirst: goal !== "verify" && !readOnly,
    readOnly,
    settleMs: 50,
  };
  const waiting =
    stoppedByFailure(context, phase, move.keys) ??
    awaitRetry(context, summary, attempt) ??
    (paced ? awaitSlot(context, review?.phase ?? phase) : undefined);
  if (waiting || !move.destructive) return waiting ?? act(context, summary, attempt);
  return onFreshRead(context, summary, attempt, () => clearance(context, pursuing, summary));
}
