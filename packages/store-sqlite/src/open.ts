import { existsSync, mkdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "@hostwright/errors";
import { type Connect, codeOf, createPrivateFile, type Database, loadSqlite, whenFree } from "./sqlite.ts";
import { SqliteStore } from "./store.ts";
import { StoreError } from "./store-error.ts";
import { damaged, Tables } from "./tables.ts";

export interface OpenOptions {
  /**
   * `create`, the default, makes the folder and the store if need be. `existing` does not. `readOnly` writes
   * nothing at all, and shows the store as it was when it was opened.
   */
  readonly mode?: "create" | "existing" | "readOnly";
}

function load(file: string, db: Database, mode: OpenOptions["mode"]): SqliteStore | undefined {
  const tables = new Tables(db);
  // Nothing is written before the file is known to be ours.
  const exists = tables.transaction("read", () => tables.exist(file));
  if (!exists && mode !== "create") return undefined;
  if (mode !== "readOnly") db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  if (!exists) tables.transaction("write", () => tables.exist(file) || tables.create());
  return new SqliteStore(file, db, mode === "readOnly");
}

function loadOrClose(file: string, db: Database, mode: OpenOptions["mode"]): SqliteStore | undefined {
  let store: SqliteStore | undefined;
  try {
    store = load(file, db, mode);
    return store;
  } finally {
    if (!store) db.close();
  }
}

/**
 * Even a reader makes SQLite create its log, unless the file is declared immutable. With no log, no process has
 * the file open; if one starts and changes it meanwhile, it is read again.
 */
async function loadReadOnly(file: string, connect: Connect): Promise<SqliteStore | undefined> {
  const inUse = (): boolean => existsSync(`${file}-wal`);
  if (!inUse()) {
    const before = statSync(file).mtimeMs;
    const store = loadOrClose(file, connect(file, "immutable=1"), "readOnly");
    if (statSync(file).mtimeMs === before) return store;
    await store?.close();
  }
  return whenFree(() => loadOrClose(file, connect(file, "mode=ro"), "readOnly"));
}

function explained(file: string, error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  const unreadable = error instanceof SyntaxError || /^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(codeOf(error));
  if (unreadable) return damaged(file, error instanceof SyntaxError ? "a record is not JSON" : messageOf(error));
  return new StoreError("unusable", `${file} cannot be opened: ${messageOf(error)}`, { cause: error });
}

/** Opens `DIR/state.db`. It gives undefined where there is no store and none may be made, or throws `StoreError`. */
export function openSqliteStore(dir: string, options?: { readonly mode?: "create" }): Promise<SqliteStore>;
export function openSqliteStore(dir: string, options: OpenOptions): Promise<SqliteStore | undefined>;
export async function openSqliteStore(
  dir: string,
  { mode = "create" }: OpenOptions = {},
): Promise<SqliteStore | undefined> {
  const file = resolve(dir, "state.db");
  try {
    if (mode === "create") {
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      createPrivateFile(file);
    } else if (!statSync(file, { throwIfNoEntry: false })) {
      return undefined;
    }
    const connect = await loadSqlite();
    if (mode === "readOnly") return await loadReadOnly(file, connect);
    return await whenFree(() => loadOrClose(file, connect(file, "mode=rw"), mode));
  } catch (error) {
    throw explained(file, error);
  }
}
