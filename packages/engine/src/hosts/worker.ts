import {
  type Action,
  type Attempt,
  amend,
  conclude,
  type Decision,
  type Outcome,
  onlyLooks,
  type Performed,
  sameData,
  second,
  transitionBetween,
} from "@hostwright/core";
import type { Context } from "../context.ts";
import { specChanged } from "../controllers/controller.ts";
import type { HostController } from "../controllers/host.ts";
import { decisionFence } from "../fences.ts";
import { decide, inputOf, progressDelayMs, reportStatus, reportTransition, takeEvents } from "./decider.ts";
import { waiting } from "./outcomes.ts";
import { afterWrite, nameOf, perform } from "./perform.ts";

/** `local` work is on Nodes, on servers' ports and in the store. No pause of the account delays it. */
export type Lane = "provider" | "local";

type Acting = Decision & { readonly attempt: Attempt };

function isInStore({ kind }: Action): boolean {
  return kind === "finalizer" || kind === "clearRequests";
}

function isDisruptive({ kind }: Action): boolean {
  return kind === "cleared" || kind === "drain" || kind === "removeMember";
}

/** Where the decision's action is carried out, if it is. A dry run stops at the first that would change anything. */
export function laneOf({ dryRun }: Context, decision: Decision | undefined): Lane | undefined {
  if (!decision?.attempt) return undefined;
  const { action } = decision.attempt;
  if (dryRun && !isInStore(action) && (!onlyLooks(decision.attempt) || action.kind === "probe")) return undefined;
  return "cluster" in action || isInStore(action) || action.kind === "probe" ? "local" : "provider";
}

/** Without what only describes progress, which need not be stored before an action. */
function essentials(record: object | undefined): object | undefined {
  return record && { ...record, wait: undefined, history: undefined, transientError: undefined };
}

/** The intent is stored first. Returns why the action cannot begin, if it cannot. */
async function begin(context: Context, host: HostController, decision: Acting): Promise<Outcome | undefined> {
  const { before, writeFirst, happening } = decision.attempt;
  const { record, epoch, stored } = host;
  if (writeFirst && !context.store.isCurrent()) return waiting("The view of the store is out of date.", second);
  const fence = decisionFence(context.clock, () => host.mayAct());
  const withheld = isDisruptive(decision.attempt.action) && context.disruptionsWait();
  if (withheld) return waiting(withheld, second);
  const told = happening && (await host.announce(happening));
  if (told && (told.kind !== "saved" || host.epoch !== epoch))
    return afterWrite(told.kind === "saved" ? { kind: "stale" } : told);
  if (before) reportStatus(context, host, decision, amend(record, before));
  const saved =
    !writeFirst || sameData(essentials(host.record), essentials(host.stored.status?.record)) || (await host.save());
  // What was decided for one version of the Host is not done to another.
  const unchanged = host.epoch === epoch && !specChanged(stored, host.stored);
  if (saved && unchanged && !fence()) return undefined;
  if (before && host.epoch === epoch) reportStatus(context, host, decision, record);
  const { problem } = context.writer;
  return afterWrite(problem === undefined ? { kind: "stale" } : { kind: "failed", message: problem });
}

/** That these were accepted is stored at once, so that a successor does not send them again. */
function isUrgent({ action }: Attempt, { outcome }: Performed): boolean {
  return (
    outcome.memory !== undefined ||
    (outcome.kind === "accepted" && ["delete", "rebuild", "unmark"].includes(nameOf(action)))
  );
}

function noteCheck(host: HostController, { kind, key }: NonNullable<Attempt["check"]>, at: number | undefined): void {
  const last = host.checks[kind];
  const repeats = last?.key === key ? (last.repeats ?? 0) + 1 : 0;
  host.checks = { ...host.checks, [kind]: at === undefined ? undefined : { key, at, repeats } };
}

async function carryOut(context: Context, host: HostController, decision: Acting): Promise<Outcome> {
  const { attempt } = decision;
  const { action, check } = attempt;
  const { epoch } = host;
  const startedAt = context.clock.now();
  const refusal = await begin(context, host, decision);
  const performed = refusal ? { outcome: refusal } : await perform(context, host, decision);
  const { outcome } = performed;
  if (outcome.kind === "waiting") {
    host.obstacle = { action: action.kind, message: outcome.message, until: context.clock.now() + outcome.retryMs };
  } else if (host.obstacle?.action === action.kind) host.obstacle = undefined;
  if (check) noteCheck(host, check, outcome.kind === "accepted" ? startedAt : undefined);
  context.report?.({ kind: "action", provider: host.providerName, action: nameOf(action), outcome: outcome.kind });
  if (attempt.happening && !refusal) host.answered(outcome);
  if (refusal || host.closed || host.epoch !== epoch) return outcome;

  const concluded = conclude(inputOf(context, host), decision, attempt, performed);
  reportTransition(context, host, transitionBetween(decision.record, host.record));
  reportTransition(context, host, transitionBetween(host.record, concluded.record));
  takeEvents(context, host, concluded.event ? [concluded.event] : []);
  host.keep(concluded.record, isUrgent(attempt, performed) ? 0 : progressDelayMs);
  return outcome;
}

/**
 * Carries out a host's actions, one at a time. It decides afresh, since the host may have waited in a queue. A worker
 * of the provider's lane stays with the host through its last checks, so that they are still fresh for what follows.
 */
export async function work(context: Context, host: HostController, lane: Lane): Promise<void> {
  if (host.isLeftBehind) {
    if ((await context.store.remove(host.stored)).kind !== "saved")
      context.clock.after(second, () => context.wake([host]));
    return;
  }
  for (let again = true; again && context.acting(); ) {
    const decision = decide(context, host);
    const wanted = laneOf(context, decision);
    const attempt = decision?.attempt;
    if (!attempt || !wanted || (wanted !== lane && !(lane === "provider" && attempt.check))) break;
    host.acting = true;
    const outcome = await carryOut(context, host, { ...decision, attempt });
    host.acting = false;
    again =
      outcome.kind === "accepted" &&
      lane === "provider" &&
      (attempt.action.kind === "read" || attempt.check !== undefined);
  }
  context.wake([host]);
}
