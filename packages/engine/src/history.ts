import {
  type Happening,
  type HistoryItem,
  historyItem,
  hour,
  pastTense,
  poolLabel,
  type Resource,
  second,
  type Written,
  wallNow,
} from "@hostwright/core";
import { Alarm } from "./alarm.ts";
import type { Context } from "./context.ts";

/** Entries that nothing waits for are gathered for this long, so that a burst is one write. */
const gatherMs = second / 4;

const defaultHistoryMs = 90 * 24 * hour;

/** Writes the history. One write at a time takes all that has come meanwhile. */
export class Historian {
  readonly #context: () => Context;
  #alarm: Alarm | undefined;
  #queued: HistoryItem[] = [];
  #writing: Promise<Written> = Promise.resolve({ kind: "saved" });
  #next: Promise<Written> | undefined;

  constructor(context: () => Context) {
    this.#context = context;
  }

  itemOf(about: Resource, happening: Happening): HistoryItem {
    const { catalog, clock } = this.#context();
    const pool = about.metadata.labels?.[poolLabel] ?? (about.kind === "Host" ? about.status?.pool : undefined);
    return historyItem(about, catalog.pools.get(pool ?? ""), happening, wallNow(clock));
  }

  /** Stores the entry soon. */
  note(item: HistoryItem): void {
    if (this.#context().dryRun) return;
    this.#queued.push(item);
    this.#flushIn(gatherMs);
  }

  /** Says that what an entry announced was not done after all. */
  cancel({ at, kind, name, serverId, action, id }: HistoryItem): void {
    this.note({ at, kind, name, serverId, id, action: "cancel", reason: `it was not ${pastTense(action)} after all` });
  }

  /** Stores the entry now. If that fails it is not tried again, since what it tells of is not done. */
  async record(item: HistoryItem): Promise<Written> {
    this.#queued.push(item);
    const written = await this.flush();
    this.#queued = this.#queued.filter((it) => it !== item);
    return written;
  }

  flush(): Promise<Written> {
    this.#alarm?.set();
    this.#next ??= this.#writing.then(() => {
      this.#next = undefined;
      this.#writing = this.#write();
      return this.#writing;
    });
    return this.#next;
  }

  async stop(): Promise<void> {
    await this.flush();
    this.#alarm?.set();
  }

  #flushIn(delayMs: number): void {
    const { clock } = this.#context();
    this.#alarm ??= new Alarm(clock, () => void this.flush());
    this.#alarm.noLaterThan(clock.now() + delayMs);
  }

  async #write(): Promise<Written> {
    const { store, report, clock, historyMs = defaultHistoryMs } = this.#context();
    const items = this.#queued.splice(0);
    if (items.length === 0) return { kind: "saved" };
    const written = await store.appendHistory(items, wallNow(clock) - historyMs);
    if (written.kind === "saved") report?.({ kind: "history", items });
    else {
      this.#queued = [...items, ...this.#queued];
      this.#flushIn(5 * second);
    }
    return written;
  }
}
