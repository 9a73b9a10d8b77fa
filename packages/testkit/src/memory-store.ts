import {
  type Clock,
  Draft,
  type Entry,
  type EntryChange,
  type GuardCounts,
  type HistoryItem,
  type Kind,
  keyOf,
  LocalStore,
  type Resource,
  type SourceStatus,
  type StoreEvent,
  sameData,
  type Written,
} from "@hostwright/core";

export interface MemoryStoreOptions {
  /** For timestamps. Default: real time. */
  readonly clock?: Pick<Clock, "now">;
  /** False stands for a cluster that Flux or Argo CD writes to. Default true. */
  readonly atomicApply?: boolean;
}

export interface StoreSnapshot {
  readonly entries: readonly Entry[];
  readonly source?: SourceStatus;
  readonly counts?: Readonly<Record<string, GuardCounts>>;
}

/** A `Store` for tests. Several managers can share one, and it outlives `close`, as a cluster would. */
export class MemoryStore extends LocalStore {
  readonly atomicApply: boolean;
  /** What `isTerminating` says. With `unknown` it rejects. */
  terminating: boolean | "unknown" = false;
  /** What `isCurrent` says. */
  current = true;
  /** Asked before each write. `refused` fails it; `lost` makes it and then reports a failure. */
  mishap: (changes: readonly EntryChange[]) => "refused" | "lost" | undefined = () => undefined;
  /** How many writes were asked for, even those that changed nothing. An unchanged `saveSource` is none. */
  writes = 0;
  readonly events: (StoreEvent & { readonly key: string })[] = [];
  readonly #clock: Pick<Clock, "now">;
  #source: SourceStatus | undefined;
  readonly #history: HistoryItem[] = [];
  #notified: unknown;
  #counts: StoreSnapshot["counts"];
  #version = 0;
  #uids = 0;

  constructor({ clock = Date, atomicApply = true }: MemoryStoreOptions = {}) {
    super();
    this.#clock = clock;
    this.atomicApply = atomicApply;
  }

  protected async transact<T>(work: (draft: Draft) => T): Promise<T> {
    await undefined;
    this.writes++;
    const draft = new Draft(this.entries, this.#version, { now: this.#clock.now(), uid: () => `uid-${++this.#uids}` });
    const result = work(draft);
    const mishap = this.mishap(draft.changes);
    if (mishap !== "refused") {
      this.#version = draft.version;
      this.publish(draft.changes);
    }
    if (mishap) throw new Error("the store did not answer");
    return result;
  }

  get<K extends Kind>(kind: K, name: string): Extract<Resource, { kind: K }> | undefined {
    return this.entries.get(keyOf({ kind, metadata: { name } }))?.resource as Extract<Resource, { kind: K }>;
  }

  /** Applies one object and prunes nothing, as `kubectl apply` does. */
  async put(resource: Resource): Promise<void> {
    await this.transact((draft) => draft.put(resource));
  }

  snapshot(): StoreSnapshot {
    return { entries: [...this.entries.values()], source: this.#source, counts: this.#counts };
  }

  /** Goes back to a backup or, with none, loses everything. Versions still move forwards. */
  restore({ entries, source, counts }: StoreSnapshot = { entries: [] }): void {
    const renewed = (entry: Entry): Entry => {
      const metadata = { ...entry.resource.metadata, resourceVersion: String(++this.#version) };
      return { ...entry, resource: { ...entry.resource, metadata } };
    };
    this.#source = source;
    this.#counts = counts;
    this.publish([
      ...Array.from(this.entries.values(), (entry): EntryChange => ({ kind: "removed", entry })),
      ...entries.map((entry): EntryChange => ({ kind: "put", entry: renewed(entry) })),
    ]);
  }

  isCurrent(): boolean {
    return this.current;
  }

  async isTerminating(): Promise<boolean> {
    if (this.terminating === "unknown") throw new Error("the store did not answer");
    return this.terminating;
  }

  async readSource(): Promise<SourceStatus | undefined> {
    return this.#source;
  }

  async saveSource(status: SourceStatus): Promise<void> {
    if (sameData(this.#source, status)) return;
    this.writes++;
    this.#source = status;
  }

  async appendHistory(items: readonly HistoryItem[], keepFrom: number): Promise<Written> {
    await undefined;
    this.writes++;
    const mishap = this.mishap([]);
    if (mishap !== "refused") this.#history.push(...items);
    while (Date.parse(this.#history[0]?.at ?? "") < keepFrom) this.#history.shift();
    return mishap ? { kind: "failed", message: "the store did not answer" } : { kind: "saved" };
  }

  async readHistory(since = 0): Promise<HistoryItem[]> {
    return JSON.parse(JSON.stringify(this.#history.filter(({ at }) => Date.parse(at) >= since)));
  }

  async readNotified(): Promise<unknown> {
    return this.#notified;
  }

  async saveNotified(notified: unknown): Promise<void> {
    this.writes++;
    this.#notified = notified;
  }

  async readCounts(provider: string): Promise<GuardCounts | undefined> {
    return this.#counts?.[provider];
  }

  async saveCounts(provider: string, counts: GuardCounts): Promise<void> {
    this.writes++;
    this.#counts = { ...this.#counts, [provider]: counts };
  }

  emit(resource: Resource, event: StoreEvent): void {
    this.events.push({ ...event, key: keyOf(resource) });
  }

  async close(): Promise<void> {}
}
