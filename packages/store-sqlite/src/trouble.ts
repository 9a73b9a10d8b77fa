import { rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "@hostwright/errors";
import { codeOf } from "./sqlite.ts";
import { StoreError } from "./store-error.ts";

const probeBytes = 256 * 1024;

const causes: Readonly<Record<string, string>> = {
  SQLITE_FULL: "the disk is full",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EROFS: "the file system is read-only",
};

export function damaged(file: string, cause: string): StoreError {
  const advice =
    "Restore the whole folder from a backup, or move it aside: bindings are rebuilt from the servers' marks.";
  return new StoreError("damaged", `${file} is damaged or is no Hostwright store (${cause}). ${advice}`);
}

/** SQLite calls most of the system's refusals "disk I/O error", so a write beside the file asks for the real one. */
export function whyUnwritable(file: string): string | undefined {
  const probe = `${file}.probe`;
  try {
    writeFileSync(probe, Buffer.alloc(probeBytes), { mode: 0o600 });
    return undefined;
  } catch (error) {
    return causes[codeOf(error)] ?? messageOf(error);
  } finally {
    try {
      rmSync(probe, { force: true });
    } catch {
      // It could not be made either.
    }
  }
}

/** What an error of SQLite or of the system says about the file or its disk, if anything. */
export function troubleOf(file: string, error: unknown): StoreError | undefined {
  if (error instanceof StoreError) return error;
  const code = codeOf(error);
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return damaged(file, messageOf(error));
  const cause = /^SQLITE_(IOERR|CANTOPEN)/.test(code) ? (whyUnwritable(file) ?? messageOf(error)) : causes[code];
  if (cause === undefined) return undefined;
  return new StoreError("unusable", `${dirname(file)} cannot be written: ${cause}`, { cause: error });
}
