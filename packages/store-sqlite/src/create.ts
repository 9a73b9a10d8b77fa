import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Connect, createPrivateFile, takeLock } from "./sqlite.ts";
import { Tables } from "./tables.ts";

function writeDraft(draft: string, connect: Connect): void {
  createPrivateFile(draft);
  const db = connect(draft, "mode=rw");
  try {
    db.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
    new Tables(db).create();
  } finally {
    db.close();
  }
}

function syncFolder(dir: string): void {
  const descriptor = openSync(dir, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Makes an empty store unless there is a file. It appears whole or not at all, so that a file without tables is
 * always a damaged one. While another process is at the same work, this throws SQLite's "busy".
 */
export function createUnlessThere(file: string, connect: Connect): void {
  if (existsSync(file)) return;
  const [lockFile, draft] = [`${file}.lock`, `${file}.new`];
  try {
    const lock = takeLock(lockFile, connect);
    try {
      if (!existsSync(file)) {
        // SQLite would apply the log of a store that was deleted to the new one.
        for (const leftover of [draft, `${file}-wal`, `${file}-shm`]) rmSync(leftover, { force: true });
        writeDraft(draft, connect);
        renameSync(draft, file);
        syncFolder(dirname(file));
      }
      rmSync(lockFile, { force: true });
    } finally {
      lock.close();
    }
  } catch (error) {
    // Another process may have finished, and removed the lock, just as this one reached for it.
    if (!existsSync(file)) throw error;
  }
}
