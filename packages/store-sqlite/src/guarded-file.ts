import { type BigIntStats, statSync } from "node:fs";
import { type Database, inodeOf } from "./sqlite.ts";
import { StoreError } from "./store-error.ts";
import type { Tables } from "./tables.ts";
import { damaged, troubleOf, whyUnwritable } from "./trouble.ts";

/** Hears once why the disk has begun to refuse the store, and then undefined once it takes writes again. */
export type DiskListener = (problem: string | undefined) => void;

function stampOf(stats: BigIntStats | undefined): string {
  return `${stats?.size} ${stats?.mtimeNs}`;
}

/** The transactions on an open store, and the watch on what can befall its files meanwhile. */
export class GuardedFile {
  readonly #file: string;
  readonly #db: Database;
  readonly #tables: Tables;
  readonly #onDisk: DiskListener | undefined;
  readonly #inodes: ReadonlyMap<string, bigint | undefined>;
  readonly #id: string | undefined;
  readonly #lost = new AbortController();
  #stamp: string;
  #overwritten = false;
  /** SQLite's count of changed rows when the disk last refused, for as long as that lasts. */
  #refusedAt: unknown;

  constructor(file: string, db: Database, tables: Tables, onDisk?: DiskListener) {
    this.#file = file;
    this.#db = db;
    this.#tables = tables;
    this.#onDisk = onDisk;
    this.#id = tables.transaction("read", () => tables.fact<string>("id"));
    const inodes = [file, `${file}-wal`].map((path) => [path, inodeOf(path)] as const);
    this.#inodes = new Map(inodes.filter(([, inode]) => inode !== undefined));
    this.#stamp = stampOf(this.#stat());
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  lose(cause: StoreError): void {
    this.#lost.abort(cause);
  }

  /** Throws unless the files are still those that were opened, with all up to `version` in them. */
  check(version: number): void {
    this.lost.throwIfAborted();
    this.#explaining(() => {
      // Writes to a file that was unlinked would succeed, and be lost.
      for (const [path, inode] of this.#inodes) if (inodeOf(path) !== inode) throw this.#replaced(path);
      const stats = this.#stat();
      if (stampOf(stats) === this.#stamp) return;
      // Another process has folded the log in, or something was copied over the file. SQLite's cache would hide that.
      if (stats?.size === 0n) throw damaged(this.#file, "it is empty");
      this.#db.exec("PRAGMA shrink_memory");
      const tables = this.#tables;
      tables.transaction("read", () => {
        tables.check(this.#file);
        if (tables.fact("id") === this.#id && (tables.fact<number>("version") ?? 0) >= version) return;
        this.#overwritten = true;
        throw this.#replaced(this.#file);
      });
      this.#stamp = stampOf(stats);
    });
  }

  transaction<T>(access: "read" | "write", version: number, work: () => T): T {
    this.check(version);
    const result = this.#explaining(() => this.#tables.transaction(access, work));
    if (access === "read") return result;
    this.#stamp = stampOf(this.#stat());
    // A small write can fit where the next does not, so one that succeeds is not proof enough.
    if (this.#refusedAt !== undefined && this.#tables.rowsChanged() !== this.#refusedAt && !whyUnwritable(this.#file)) {
      this.#refusedAt = undefined;
      this.#onDisk?.(undefined);
    }
    return result;
  }

  /** Moves the log into the main file, so that no log is left to be applied to a file that is put in its place. */
  foldLog(): void {
    if (this.#overwritten || this.#refusedAt !== undefined) return;
    try {
      // Emptying an empty log would still touch its file, and nothing is written at rest.
      if (statSync(`${this.#file}-wal`).size === 0) return;
      this.#db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      this.#stamp = stampOf(this.#stat());
    } catch {
      // The log keeps all that it has, and the next write reports the cause.
    }
  }

  #stat(): BigIntStats | undefined {
    return statSync(this.#file, { bigint: true, throwIfNoEntry: false });
  }

  #replaced(path: string): StoreError {
    const advice = "Start Hostwright again: what the folder now lacks is rebuilt from the servers' marks.";
    return new StoreError("replaced", `${path} was removed or replaced while in use. ${advice}`);
  }

  #explaining<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const trouble = troubleOf(this.#file, error);
      if (!trouble) throw error;
      if (trouble.reason === "unusable") {
        if (this.#refusedAt === undefined) this.#onDisk?.(trouble.message);
        this.#refusedAt = this.#tables.rowsChanged();
      } else {
        this.#overwritten ||= trouble.reason === "damaged";
        this.lose(trouble);
      }
      throw trouble;
    }
  }
}
