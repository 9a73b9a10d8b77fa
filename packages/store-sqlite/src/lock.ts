import { accessSync, constants, mkdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Leases } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { type Connect, createPrivateFile, type Database, inodeOf, isBusy, loadSqlite, takeLock } from "./sqlite.ts";
import { StoreError } from "./store-error.ts";

interface Lock {
  readonly db: Database;
  readonly inode: bigint | undefined;
}

function tryLock(file: string, connect: Connect): Lock | undefined {
  createPrivateFile(file);
  const inode = inodeOf(file);
  try {
    return { db: takeLock(file, connect), inode };
  } catch (error) {
    if (isBusy(error)) return undefined;
    throw error;
  }
}

class ManagerLock implements Leases {
  readonly #file: string;
  readonly #connect: Connect;
  readonly #listeners = new Set<(name: string) => void>();
  #wanted: ReadonlySet<string> = new Set();
  #held: ReadonlySet<string> = new Set();
  #lock: Lock | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(file: string, connect: Connect) {
    this.#file = file;
    this.#connect = connect;
  }

  want(names: readonly string[]): void {
    this.#wanted = new Set(names);
    this.#compete();
  }

  holds(name: string): boolean {
    return this.#held.has(name);
  }

  subscribe(listener: (name: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.want([]);
  }

  #release(): void {
    this.#lock?.db.close();
    this.#lock = undefined;
  }

  #compete(): void {
    clearTimeout(this.#timer);
    const wants = this.#wanted.size > 0;
    if (wants) this.#timer = setTimeout(() => this.#compete(), 250);
    try {
      // A lock on a file that somebody deleted keeps nobody out.
      if (!wants || inodeOf(this.#file) !== this.#lock?.inode) this.#release();
      if (wants) this.#lock ??= tryLock(this.#file, this.#connect);
    } catch {
      // The folder has gone since it was opened, which the store reports.
      this.#release();
    }
    const before = this.#held;
    const after = this.#lock ? this.#wanted : new Set<string>();
    this.#held = after;
    for (const name of [...before, ...after]) {
      if (before.has(name) !== after.has(name)) for (const listener of this.#listeners) listener(name);
    }
  }
}

/**
 * Leases from one lock on `DIR/manager.lock`, which the system releases however the process ends. A manager holds
 * every lease that it wants, or none. If the lock is free, they are held by the time `want` returns.
 */
export async function lockManager(dir: string): Promise<Leases> {
  const file = resolve(dir, "manager.lock");
  const connect = await loadSqlite();
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    createPrivateFile(file);
    accessSync(file, constants.W_OK);
    if (statSync(file).size > 0) throw new Error("it should be an empty file; remove it");
  } catch (error) {
    throw new StoreError("unusable", `${file} cannot be locked: ${messageOf(error)}`, { cause: error });
  }
  return new ManagerLock(file, connect);
}
