import {
  describeEntry,
  finalizerChange,
  type Happening,
  type HistoryItem,
  isRemoved,
  mayHaveHadEffect,
  type Outcome,
  type Resource,
  type Summary,
  sameData,
  second,
  type Written,
} from "@hostwright/core";
import { type Context, reportState } from "../context.ts";
import { Tracked, unseenGraceMs } from "../tracked.ts";

/** How long to wait before a finalizer is looked at again, by what became of the last write. */
const restMs = { saved: 0, stale: 100, failed: second };

/** A ConfigMap's content is part of a spec, and changes without the generation. */
export function specChanged(was: Resource | undefined, now: Resource): boolean {
  const { generation, deletionTimestamp } = now.metadata;
  if (was?.metadata.generation !== generation || was?.metadata.deletionTimestamp !== deletionTimestamp) return true;
  return !sameData(was?.spec, now.spec);
}

/**
 * One stored object at work. A kind's controller hands what it sees to that kind's pure decision in core, and carries
 * out the answer. The engine makes one for each object, and calls only what is declared here.
 */
export abstract class Controller<R extends Resource = Resource> extends Tracked<R> {
  /** Of the last decision. Undefined until this engine has made one. */
  summary: Summary | undefined;
  /** The object is gone, or the engine has stopped. */
  closed = false;
  protected readonly context: Context;
  /** The history says that this is under way, and no request of it has had an effect yet. */
  #announced: { readonly key: string; readonly item: HistoryItem; readonly stored: boolean } | undefined;
  #writesFinalizer = false;
  #unseenSince: number | undefined;

  constructor(stored: R, context: Context) {
    super(stored, context.writer);
    this.context = context;
  }

  /** Whether it has work under way, so that the engine is not idle. */
  get busy(): boolean {
    return this.#writesFinalizer;
  }

  /** What it has to say about the engine's progress as a whole, if anything. */
  abstract get progress(): "working" | "converged" | "blocked";

  /** The store has a new version. `was` is undefined for a new object. */
  abstract changed(was: R | undefined, foreignStatus: boolean): void;

  /** Decides, and begins whatever follows. */
  abstract review(): void;

  /** The object has left the store. It wakes whatever depended on it. */
  abstract gone(): void;

  /** Follows its lease, its secret and its spec. */
  reconnect(): void {}

  usesSecret(_name: string): boolean {
    return false;
  }

  /** Begins work that is queued. */
  pump(): void {}

  /** Resolves when no action is under way. */
  async drain(): Promise<void> {}

  /** Ends its timers and connections. */
  async close(): Promise<void> {
    this.closed = true;
    this.discard();
  }

  /**
   * Stores the history's entry for a request. It comes before the record says that the request may have been sent,
   * since a successor repeats such a request with no new entry. One that only had to wait needs no second entry.
   */
  async announce(happening: Happening): Promise<Written> {
    const { history } = this.context;
    if (this.#announced?.key === happening.key && this.#announced.stored) return { kind: "saved" };
    this.callOffUnless(happening.key);
    const item = history.itemOf(this.current, happening);
    const written = await history.record(item);
    // A write whose answer was lost may have gone through, so it is taken back like any other.
    this.#announced = { key: happening.key, item, stored: written.kind === "saved" };
    return written;
  }

  /** Takes in what became of the request that was announced. */
  answered(outcome: Outcome): void {
    if (!this.#announced) return;
    if (mayHaveHadEffect(outcome)) {
      const message = describeEntry(this.#announced.item);
      this.context.store.emit(this.stored, { type: "Normal", reason: "Disrupted", message });
      this.#announced = undefined;
    } else if (outcome.kind === "failed") this.callOffUnless(undefined);
  }

  /** Takes back in the history what was announced and has had no effect. */
  callOffUnless(stillWanted: string | undefined): void {
    if (!this.#announced || this.#announced.key === stillWanted) return;
    this.context.history.cancel(this.#announced.item);
    this.#announced = undefined;
  }

  protected summarize(summary: Summary): void {
    reportState(this.context, this.stored, this.summary, summary);
    this.summary = summary;
  }

  /** An account that cannot be seen for a moment, as at each start, leaves no trace in the status before this time. */
  protected showsAt({ severity }: Summary): number | undefined {
    const now = this.context.clock.now();
    const current = this.stored.status?.observedGeneration === this.stored.metadata.generation;
    this.#unseenSince = severity === "unknown" && current ? (this.#unseenSince ?? now) : undefined;
    const at = (this.#unseenSince ?? -Infinity) + unseenGraceMs;
    return now < at ? at : undefined;
  }

  /** @param leads Whether this engine holds the lease. Letting go in a terminating namespace needs none. */
  protected keepFinalizer(needed: boolean, leads: boolean): void {
    const { store, clock, removal, reviewSoon } = this.context;
    const retained = isRemoved(this.stored) && removal() === "retain";
    const present = finalizerChange(this.stored, needed && !retained);
    if (this.#writesFinalizer || present === undefined || !(leads || retained)) return;
    this.#writesFinalizer = true;
    void store.setFinalizer(this.stored, present).then(({ kind }) => {
      clock.after(restMs[kind], () => {
        this.#writesFinalizer = false;
        if (!this.closed) reviewSoon(this);
      });
    });
  }
}
