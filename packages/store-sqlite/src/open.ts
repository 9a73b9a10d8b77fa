import { existsSync, mkdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "@hostwright/errors";
import { createUnlessThere } from "./create.ts";
import type { DiskListener } from "./guarded-file.ts";
import { type Connect, codeOf, type Database, loadSqlite, whenFree } from "./sqlite.ts";
import { SqliteStore } from "./store.ts";
import { StoreError } from "./store-error.ts";
import { Tables } from "./tables.ts";
import { damaged, troubleOf } from "./trouble.ts";

export interface OpenOptions {
  /**
   * `create`, the default, makes the folder and the store if need be. `existing` does not. `readOnly` writes
   * nothing at all, and shows the store as it was when it was opened.
   */
  readonly mode?: "create" | "existing" | "readOnly";
  readonly onDisk?: DiskListener;
}

function load(file: string, db: Database, { mode, onDisk }: OpenOptions): SqliteStore {
  try {
    const tables = new Tables(db);
    // Nothing is written before the file is known to be ours.
    tables.transaction("read", () => tables.check(file));
    if (mode !== "readOnly") db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
    return new SqliteStore(file, db, mode === "readOnly", onDisk);
  } catch (error) {
    db.close();
    throw error;
  }
}

/**
 * Even a reader makes SQLite create its log, unless the file is declared immutable. With no log, no process has
 * the file open; if one starts and changes it meanwhile, it is read again.
 */
async function loadReadOnly(file: string, connect: Connect): Promise<SqliteStore> {
  const inUse = (): boolean => existsSync(`${file}-wal`);
  if (!inUse()) {
    const before = statSync(file).mtimeMs;
    const store = load(file, connect(file, "immutable=1"), { mode: "readOnly" });
    if (statSync(file).mtimeMs === before) return store;
    await store.close();
  }
  return whenFree(() => load(file, connect(file, "mode=ro"), { mode: "readOnly" }));
}

function explained(file: string, error: unknown): StoreError {
  if (error instanceof SyntaxError) return damaged(file, "a record is not JSON");
  if (codeOf(error).startsWith("SQLITE_ERROR")) return damaged(file, messageOf(error));
  return (
    troubleOf(file, error) ??
    new StoreError("unusable", `${file} cannot be opened: ${messageOf(error)}`, { cause: error })
  );
}

/** Opens `DIR/state.db`. It gives undefined where there is no store and none may be made, or throws `StoreError`. */
export function openSqliteStore(dir: string, options?: OpenOptions & { mode?: "create" }): Promise<SqliteStore>;
export function openSqliteStore(dir: string, options: OpenOptions): Promise<SqliteStore | undefined>;
export async function openSqliteStore(
  dir: string,
  { mode = "create", onDisk }: OpenOptions = {},
): Promise<SqliteStore | undefined> {
  const file = resolve(dir, "state.db");
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found && mode !== "create") return undefined;
    // SQLite would take it for a new database, and delete its log.
    if (found?.size === 0) throw damaged(file, "it is empty");
    const connect = await loadSqlite();
    if (mode === "readOnly") return await loadReadOnly(file, connect);
    if (!found) {
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      await whenFree(() => createUnlessThere(file, connect));
    }
    return await whenFree(() => load(file, connect(file, "mode=rw"), { mode, onDisk }));
  } catch (error) {
    throw explained(file, error);
  }
}
