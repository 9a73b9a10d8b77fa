import { randomUUID } from "node:crypto";
import {
  Draft,
  type EntryChange,
  type GuardCounts,
  type HistoryItem,
  LocalStore,
  type Resource,
  type SourceStatus,
  type StoreChange,
  sameData,
  type Written,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { type DiskListener, GuardedFile } from "./guarded-file.ts";
import { type Database, isBusy, whenFree } from "./sqlite.ts";
import { StoreError } from "./store-error.ts";
import { Tables } from "./tables.ts";

const pollMs = 250;
const quietPollsBeforeFolding = 2;

interface Queued {
  /** Returns what tells the caller, once the transaction is durable. */
  work(draft: Draft): () => void;
  reject(error: unknown): void;
}

/** What other processes have done. */
interface News {
  readonly version: number;
  readonly changes: readonly EntryChange[];
  readonly source: SourceStatus | undefined;
  readonly retired: string | undefined;
}

function retirement(file: string, reason: string): StoreError {
  return new StoreError("retired", `${file} is no longer in use: ${reason}`);
}

/** Every object is held in memory, and brought up to date at the start of each transaction. */
export class SqliteStore extends LocalStore {
  readonly atomicApply = true;
  readonly #file: string;
  readonly #db: Database;
  readonly #tables: Tables;
  readonly #guarded: GuardedFile;
  readonly #readOnly: boolean;
  #version = 0;
  #source: SourceStatus | undefined;
  #retired: string | undefined;
  #queue: Queued[] = [];
  #flushed = Promise.resolve();
  #poll: NodeJS.Timeout | undefined;
  #polledVersion: unknown;
  /** How many polls have passed since the last write, until the log has been folded in. */
  #quietPolls: number | undefined;
  #current = true;
  #closed = false;

  constructor(file: string, db: Database, readOnly: boolean, onDisk?: DiskListener) {
    super();
    this.#file = file;
    this.#db = db;
    this.#tables = new Tables(db);
    this.#guarded = new GuardedFile(file, db, this.#tables, onDisk);
    this.#readOnly = readOnly;
    this.#take(this.#tables.transaction("read", () => this.#readNews()));
    this.#refuseIfRetired();
  }

  /** Aborts, with a `StoreError`, once the store has been removed, replaced, damaged or retired. */
  get lost(): AbortSignal {
    return this.#guarded.lost;
  }

  #transaction<T>(access: "read" | "write", work: () => T): T {
    return this.#readOnly
      ? this.#tables.transaction(access, work)
      : this.#guarded.transaction(access, this.#version, work);
  }

  #readNews(): News {
    const version = this.#tables.fact<number>("version") ?? 0;
    const changes = version === this.#version ? [] : this.#tables.changesSince(this.#version, this.entries);
    return { version, changes, source: this.#tables.fact("source"), retired: this.#tables.fact("retired") };
  }

  #take({ version, changes, source, retired }: News): void {
    this.#version = version;
    this.#source = source;
    this.#retired = retired;
    if (retired !== undefined) this.#guarded.lose(retirement(this.#file, retired));
    this.publish(changes);
  }

  #refuseIfRetired(): void {
    if (this.#retired === undefined) return;
    throw retirement(this.#file, this.#retired);
  }

  async #catchUp(): Promise<void> {
    if (this.#readOnly || this.#retired !== undefined) return;
    await whenFree(() => {
      if (!this.#closed) this.#take(this.#transaction("read", () => this.#readNews()));
    });
  }

  #pollOnce(): void {
    let news: News | undefined;
    try {
      this.#guarded.check(this.#version);
      if (this.#quietPolls !== undefined && ++this.#quietPolls >= quietPollsBeforeFolding) {
        this.#quietPolls = undefined;
        this.#guarded.foldLog();
      }
      const dataVersion = this.#tables.dataVersion();
      if (this.#current && dataVersion === this.#polledVersion) return;
      news = this.#transaction("read", () => this.#readNews());
      this.#polledVersion = dataVersion;
      this.#current = true;
    } catch (error) {
      // The next write meets the same error, and reports it.
      if (!isBusy(error)) this.#current = false;
    }
    if (news) this.#take(news);
  }

  /** Writes that are asked for in one turn of the event loop share a transaction, and so one wait for the disk. */
  protected transact<T>(work: (draft: Draft) => T): Promise<T> {
    if (this.#readOnly || this.#closed) {
      return Promise.reject(new Error(`${this.#file} is ${this.#closed ? "closed" : "open for reading only"}`));
    }
    return new Promise((resolve, reject) => {
      const queued: Queued = { work: (draft) => resolve.bind(undefined, work(draft)), reject };
      if (this.#queue.push(queued) === 1) this.#flushed = this.#flushed.then(() => this.#flush());
    });
  }

  async #flush(): Promise<void> {
    await new Promise(setImmediate);
    const batch = this.#queue;
    this.#queue = [];
    try {
      await whenFree(() => this.#commit(batch));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  #commit(batch: readonly Queued[]): void {
    const { draft, answers } = this.#transaction("write", () => {
      this.#take(this.#readNews());
      this.#refuseIfRetired();
      const draft = new Draft(this.entries, this.#version, { now: Date.now(), uid: randomUUID });
      const answers = batch.map(({ work }) => work(draft));
      this.#tables.save(draft.changes, this.entries);
      if (draft.changes.length > 0) this.#tables.setFact("version", draft.version);
      return { draft, answers };
    });
    this.#version = draft.version;
    this.#quietPolls = 0;
    this.publish(draft.changes);
    for (const answer of answers) answer();
  }

  override async list(): Promise<Resource[]> {
    await this.#catchUp();
    return super.list();
  }

  override async subscribe(listener: (change: StoreChange) => void): Promise<() => void> {
    await this.#catchUp();
    if (!this.#readOnly && !this.#closed) this.#poll ??= setInterval(() => this.#pollOnce(), pollMs);
    return super.subscribe(listener);
  }

  isCurrent(): boolean {
    return this.#current && !this.#closed && !this.lost.aborted && this.#retired === undefined;
  }

  async isTerminating(): Promise<boolean> {
    await this.#catchUp();
    this.#refuseIfRetired();
    return false;
  }

  async readSource(): Promise<SourceStatus | undefined> {
    await this.#catchUp();
    return this.#source;
  }

  saveSource(status: SourceStatus): Promise<void> {
    return this.transact(() => {
      if (!sameData(this.#tables.fact("source"), status)) this.#tables.setFact("source", status);
    });
  }

  appendHistory(items: readonly HistoryItem[], keepFrom: number): Promise<Written> {
    return this.transact(() => this.#tables.appendHistory(items, keepFrom)).then(
      () => ({ kind: "saved" }),
      (error) => ({ kind: "failed", message: messageOf(error) }),
    );
  }

  readHistory(since = 0): Promise<HistoryItem[]> {
    return whenFree(() => this.#transaction("read", () => this.#tables.history(since)));
  }

  readNotified(): Promise<unknown> {
    return whenFree(() => this.#transaction("read", () => this.#tables.fact("notified")));
  }

  saveNotified(notified: unknown): Promise<void> {
    return this.transact(() => this.#tables.setFact("notified", notified));
  }

  readCounts(provider: string): Promise<GuardCounts | undefined> {
    return whenFree(() => this.#transaction("read", () => this.#tables.fact(`counts/${provider}`)));
  }

  saveCounts(provider: string, counts: GuardCounts): Promise<void> {
    return this.transact(() => this.#tables.setFact(`counts/${provider}`, counts));
  }

  emit(): void {}

  /**
   * Ends this store's service for every process: writes fail and opening is refused, both with `reason`, which
   * says where the state went. Until it is closed, this handle can still `list` the final state.
   */
  async retire(reason: string): Promise<void> {
    await this.transact(() => this.#tables.setFact("retired", reason));
    this.#retired = reason;
  }

  /** What it finds shows in `lost`. */
  async #lookOnce(): Promise<void> {
    await whenFree(() => this.#guarded.check(this.#version)).catch(() => undefined);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    clearInterval(this.#poll);
    await this.#flushed;
    // libsql really closes only when its statements are collected, so the log is folded in here.
    if (!this.#readOnly) {
      await this.#lookOnce();
      this.#guarded.foldLog();
    }
    this.#db.close();
  }
}
