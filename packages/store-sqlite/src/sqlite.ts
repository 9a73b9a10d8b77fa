import { statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type Libsql from "libsql";

export type Database = Libsql.Database;
export type Connect = (file: string, parameters: "mode=rw" | "mode=ro" | "immutable=1") => Database;

const patienceMs = 10_000;

/** Loaded late, so that commands which need no store start faster. */
export async function loadSqlite(): Promise<Connect> {
  const { default: Database } = await import("libsql");
  return (file, parameters) => new Database(`${pathToFileURL(file).href}?${parameters}`);
}

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code);
}

export function isBusy(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_BUSY");
}

/** Repeats `work` while another process is in its way. SQLite's own waiting would block the event loop. */
export async function whenFree<T>(work: () => T): Promise<T> {
  for (const end = performance.now() + patienceMs; ; await sleep(1 + Math.random() * 10)) {
    try {
      return work();
    } catch (error) {
      if (!isBusy(error) || performance.now() > end) throw error;
    }
  }
}

/**
 * SQLite would let everybody read it, and gives its side files the same mode. A file that exists is not even
 * opened, since closing it would drop this process's locks on it.
 */
export function createPrivateFile(file: string): void {
  try {
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/**
 * Node has no file locks, so this borrows SQLite's: a transaction on an empty database, which lasts until that is
 * closed. It throws SQLite's "busy" if the lock is taken.
 */
export function takeLock(file: string, connect: Connect): Database {
  createPrivateFile(file);
  const db = connect(file, "mode=rw");
  try {
    db.exec("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE");
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** It changes when the file is removed or replaced. */
export function inodeOf(file: string): bigint | undefined {
  return statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
}
