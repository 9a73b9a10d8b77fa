import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isGzip, type Secret, secretFrom } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { codeOf } from "./sqlite.ts";

/** As in Kubernetes. */
const largestSecretBytes = 1024 * 1024;

/** Both are missing where there is no such folder. */
export interface Folder {
  readonly secret?: Secret;
  readonly problem?: string;
}

/** One path segment that is not hidden, which leaves out Kubernetes' `..data` and editors' swap and backup files. */
export function isName(name: string): boolean {
  return /^[-\w][-.\w]*$/.test(name);
}

function readKeys(dir: string): Secret {
  const entries: [string, Buffer][] = [];
  let bytes = 0;
  for (const key of readdirSync(dir).filter(isName)) {
    const stats = statSync(join(dir, key), { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    bytes += stats.size;
    if (bytes > largestSecretBytes) throw new Error(`with ${key}, it is larger than 1 MiB`);
    const content = readFileSync(join(dir, key));
    if (!isUtf8(content) && !isGzip(content)) throw new Error(`${key} is not UTF-8 text or gzip`);
    entries.push([key, content]);
  }
  return secretFrom(entries);
}

export function readFolder(dir: string): Folder {
  try {
    return { secret: readKeys(dir) };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return {};
    return {
      problem: codeOf(error) === "ENOTDIR" ? "it should be a folder with a file for each key" : messageOf(error),
    };
  }
}
