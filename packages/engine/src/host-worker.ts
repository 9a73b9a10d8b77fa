import {
  type Action,
  type Attempt,
  amend,
  type ClusterAction,
  conclude,
  type Decision,
  type HostRecord,
  type Outcome,
  type ProviderAction,
  type RecordPatch,
  sameData,
  second,
  type Written,
} from "@hostwright/core";
import { fault, messageOf } from "@hostwright/errors";
import { withheld } from "./account.ts";
import type { Context } from "./context.ts";
import type { HostEntry } from "./host-entry.ts";
import { type HostReconciler, mayAct, type Surroundings } from "./host-reconciler.ts";
import type { Link } from "./link.ts";
import { performAtProvider, performInCluster, taskOf } from "./perform.ts";

type Acting = Decision & { readonly attempt: Attempt };

interface Result {
  readonly outcome: Outcome;
  readonly patch?: RecordPatch;
}

const storeActions: readonly Action["kind"][] = ["finalizer", "clearRequests"];
const harmless: readonly Action["kind"][] = [...storeActions, "read", "verify"];

/** That these were accepted is stored at once, so that a successor does not send them again. */
const notRepeated: readonly Action["kind"][] = ["delete", "rebuild", "unmark"];

export function isErrand(action: Action): boolean {
  return "cluster" in action || storeActions.includes(action.kind);
}

/** Whether the engine carries this out. A dry run stops at the first action that would change anything. */
export function isPerformed({ dryRun }: Context, decision: Decision | undefined): decision is Acting {
  return decision?.attempt !== undefined && (!dryRun || harmless.includes(decision.attempt.action.kind));
}

function waiting(message: string, retryMs: number): Outcome {
  return { kind: "waiting", message, retryMs };
}

function afterWrite(written: Written): Outcome {
  if (written.kind === "saved") return { kind: "accepted" };
  return written.kind === "stale"
    ? waiting("The object changed meanwhile.", 20)
    : waiting(`The store: ${written.message}`, second);
}

/** Without what only describes progress, which need not be stored before an action. */
function essentials(record: HostRecord | undefined): HostRecord | undefined {
  return record && { ...record, wait: undefined, history: undefined, hiccup: undefined };
}

/** Carries out a host's actions, one at a time. */
export class HostWorker {
  readonly #context: Context;
  readonly #around: Surroundings;
  readonly #reconciler: HostReconciler;

  constructor(context: Context, around: Surroundings, reconciler: HostReconciler) {
    this.#context = context;
    this.#around = around;
    this.#reconciler = reconciler;
  }

  /**
   * Decides afresh, since the host may have waited in the queue, and stays with it after a read, so that the read
   * is still fresh for what follows.
   */
  async work(entry: HostEntry, errand: boolean): Promise<void> {
    for (let again = true; again && this.#context.acting(); ) {
      const decision = this.#reconciler.decide(entry);
      if (!isPerformed(this.#context, decision) || isErrand(decision.attempt.action) !== errand) break;
      entry.busy = true;
      const outcome = await this.#attempt(entry, decision);
      entry.busy = false;
      again = outcome.kind === "accepted" && decision.attempt.action.kind === "read";
    }
    this.#context.wake([entry]);
  }

  async #attempt(entry: HostEntry, decision: Acting): Promise<Outcome> {
    const { attempt } = decision;
    const { epoch } = entry;
    const link = this.#around.providers.get(entry.providerName)?.link;
    const refusal = await this.#begin(entry, decision);
    const { outcome, patch } = refusal
      ? { outcome: refusal, patch: undefined }
      : await this.#performSafely(entry, decision, link);
    const now = this.#context.clock.now();
    entry.obstacle =
      outcome.kind === "waiting"
        ? { action: attempt.action.kind, message: outcome.message, until: now + outcome.retryMs }
        : undefined;
    this.#context.report?.({
      kind: "action",
      provider: entry.providerName,
      action: attempt.action.kind,
      outcome: outcome.kind,
    });
    if (refusal || entry.removed || entry.epoch !== epoch) return outcome;

    const given = { ...this.#reconciler.circumstances(entry), record: amend(entry.record, patch) };
    const { record, event } = conclude(given, decision, attempt, outcome);
    this.#reconciler.takeEvents(entry, event ? [event] : []);
    const urgent =
      outcome.memory !== undefined || (outcome.kind === "accepted" && notRepeated.includes(attempt.action.kind));
    entry.report({ observedGeneration: -1, ...entry.status, record }, urgent ? 0 : 10 * second);
    return outcome;
  }

  /** Rule 2: the intent is stored first. Returns why the action cannot begin, if it cannot. */
  async #begin(entry: HostEntry, decision: Acting): Promise<Outcome | undefined> {
    const { before, writeFirst } = decision.attempt;
    const { record, epoch } = entry;
    if (writeFirst && !this.#context.store.isCurrent()) return waiting("The view of the store is out of date.", second);
    if (before) this.#reconciler.store(entry, decision, amend(record, before));
    const stored =
      !writeFirst ||
      sameData(essentials(entry.record), essentials(entry.stored.status?.record)) ||
      (await entry.save());
    if (stored && entry.epoch === epoch && !entry.removed && mayAct(this.#context, entry)) return undefined;
    if (before && entry.epoch === epoch) {
      const undo = Object.fromEntries(Object.keys(before).map((field) => [field, record[field as keyof HostRecord]]));
      this.#reconciler.store(entry, decision, amend(entry.record, undo));
    }
    const { problem } = this.#context.writer;
    return afterWrite(problem === undefined ? { kind: "stale" } : { kind: "failed", message: problem });
  }

  async #performSafely(entry: HostEntry, decision: Acting, link: Link | undefined): Promise<Result> {
    const { action } = decision.attempt;
    const { store } = this.#context;
    try {
      if (action.kind === "finalizer")
        return { outcome: afterWrite(await store.setFinalizer(entry.stored, action.present)) };
      if (action.kind === "clearRequests") {
        const removals = Object.fromEntries(action.annotations.map((key) => [key, null]));
        return { outcome: afterWrite(await store.annotate(entry.stored, removals)) };
      }
      if ("cluster" in action) return await this.#inCluster(decision, action);
      return {
        outcome: link
          ? await this.#atProvider(entry, decision, action, link)
          : waiting("The account is not connected.", second),
      };
    } catch (error) {
      this.#context.report?.({ kind: "defect", about: entry.stored, error });
      if (link) this.#awaitListing(entry, link, 0);
      return { outcome: { kind: "failed", fault: fault("OutcomeUnknown", action.kind, messageOf(error)) } };
    }
  }

  async #inCluster({ turn }: Acting, action: ClusterAction): Promise<Result> {
    const cluster = this.#around.clusters.get(action.cluster)?.cluster;
    return cluster && turn
      ? performInCluster(cluster, action, turn)
      : { outcome: waiting("The cluster is not connected.", second) };
  }

  async #atProvider(entry: HostEntry, decision: Acting, action: ProviderAction, link: Link): Promise<Outcome> {
    const outcome =
      action.kind === "read"
        ? await this.#read(entry, action.id, link)
        : await this.#change(entry, decision, action, link);
    if (outcome.kind === "accepted" || outcome.kind === "waiting") return outcome;
    const cause = outcome.fault;
    if (cause.code === withheld)
      return { ...waiting(cause.message, cause.retryAfterMs ?? second), memory: outcome.memory };
    link.account.takeFault(cause);
    // The failure may come of a view that is out of date, or may have changed the server.
    if (!harmless.includes(action.kind) && !["RateLimited", "Capacity", "Quota"].includes(cause.class))
      this.#awaitListing(entry, link, 250);
    return outcome;
  }

  async #read(entry: HostEntry, id: string, link: Link): Promise<Outcome> {
    const session = await link.session;
    const reading = session.ok ? await session.value.read(id) : session;
    if (!reading.ok) return { kind: "failed", fault: reading.fault };
    const { account } = link;
    const now = this.#context.clock.now();
    if (reading.value.kind === "present")
      account.index.tell(reading.value.server, account.listingsBegun, { readAt: now });
    else if (!account.index.confirmGone(id, reading.value.fault, now)) this.#awaitListing(entry, link, second);
    return { kind: "accepted" };
  }

  async #change(entry: HostEntry, { turn, attempt }: Acting, action: ProviderAction, link: Link): Promise<Outcome> {
    const session = await link.session;
    if (!session.ok) return { kind: "failed", fault: session.fault };
    if (!turn) throw new Error(`${action.kind} was decided without an observation`);
    const cluster = this.#around.clusters.get(turn.wanted.spec.node?.cluster ?? "")?.cluster;
    const outcome = await performAtProvider(session.value, action, taskOf(turn, attempt, entry.record, cluster), turn);
    if (outcome.kind !== "accepted" || action.kind === "verify" || action.kind === "sweep") return outcome;
    const { account } = link;
    if (outcome.server) {
      const expectedUntil = action.kind === "create" ? this.#context.clock.now() + link.listingLagMs : undefined;
      account.index.tell(outcome.server, account.listingsBegun, { expectedUntil });
    } else this.#awaitListing(entry, link, attempt.settleMs ?? 250);
    return outcome;
  }

  #awaitListing(entry: HostEntry, { account }: Link, afterMs: number): void {
    entry.awaitsListing = account.listingsBegun + 1;
    account.wantListing(this.#context.clock.now() + afterMs);
  }
}
