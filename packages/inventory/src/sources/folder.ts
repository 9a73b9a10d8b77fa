import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { largestFile } from "../limits.ts";
import { type Content, fingerprint, type Snapshot, type Source, type SourceFile } from "./source.ts";
import { type EntryKind, type Target, type Tree, walk } from "./walk.ts";

/** Timestamps are coarse, so a file this young could change again and keep them. */
const settlingMs = 2000;

interface DiskFile extends SourceFile {
  readonly absolute: string;
  /** Left out while the file is too young for its timestamps to be trusted. */
  readonly stamp: string | undefined;
}

function kindOf(entry: Dirent | Stats): EntryKind {
  if (entry.isDirectory()) return "folder";
  return entry.isFile() ? "file" : "special";
}

function inTree(root: string, absolute: string): string {
  return relative(root, absolute).split(sep).join("/");
}

function resolveUnder(root: string, path: string): Target {
  let real: string;
  try {
    real = realpathSync.native(join(root, path));
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? ""))
      return { kind: "missing" };
    throw error;
  }
  const inside = inTree(root, real);
  if (inside.split("/")[0] === ".." || isAbsolute(inside)) return { kind: "outside" };
  return { kind: kindOf(statSync(real)), path: inside };
}

function diskTree(root: string): Tree {
  return {
    list: (folder) =>
      readdirSync(join(root, folder), { withFileTypes: true }).map((entry) => ({
        name: entry.name,
        kind: entry.isSymbolicLink() ? "link" : kindOf(entry),
      })),
    resolve: (path) => resolveUnder(root, path),
  };
}

/** Links may reach as far in a checkout as they may when the same commit is read through its URL. */
function workTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : workTreeOf(dirname(folder));
}

/** One look at the files of a folder. */
class Survey {
  readonly files = new Map<string, DiskFile>();
  /** What was read for a digest is about to be parsed, so it is kept while there is room. */
  readonly #kept = new Map<string, Buffer>();
  #room = largestFile;

  add(path: string, absolute: string, before: DiskFile | undefined): void {
    const { ino, size, mtimeMs, ctimeMs } = statSync(absolute);
    const stamp = `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
    if (before?.stamp === stamp && before.absolute === absolute) {
      this.files.set(path, before);
      return;
    }
    const settled = Date.now() - ctimeMs > settlingMs;
    const bytes = size > largestFile ? undefined : readFileSync(absolute);
    const version = bytes ? fingerprint(bytes) : "too large";
    this.files.set(path, { path, size, version, absolute, stamp: settled ? stamp : undefined });
    if (!bytes || size > this.#room) return;
    this.#room -= size;
    this.#kept.set(path, bytes);
  }

  *read(wanted: readonly SourceFile[]): Iterable<Content> {
    for (const file of wanted) yield [file, this.#kept.get(file.path) ?? this.#readAgain(file)];
  }

  #readAgain({ path, version }: SourceFile): Buffer {
    const bytes = readFileSync(this.files.get(path)?.absolute ?? "");
    if (fingerprint(bytes) !== version) throw new Error(`${path} changed while it was being read`);
    return bytes;
  }
}

/** A folder or one file. The calls are synchronous, which is far quicker for thousands of small files. */
export function folderSource(location: string, subPath: string): Source {
  let known = new Map<string, DiskFile>();

  async function snapshot(): Promise<Snapshot> {
    if (!existsSync(location)) throw new Error("there is no such folder or file");
    const real = realpathSync.native(location);
    const stats = statSync(real);
    // This is what a failed command leaves of a file that its output was sent to.
    if (stats.isFile() && stats.size === 0) throw new Error("it is empty");
    const folder = stats.isDirectory() ? real : dirname(real);
    const root = workTreeOf(folder) ?? folder;
    const { files: found, refused } = walk(diskTree(root), inTree(root, join(real, subPath)));
    const survey = new Survey();
    for (const { path, real: own } of found) {
      survey.add(folder === real ? path : basename(location), `${root}/${own}`, known.get(path));
    }
    known = survey.files;
    const files = [...known.values()];
    const revision = fingerprint(JSON.stringify([files.map(({ path, version }) => [path, version]), refused]));
    return { revision, files, refused, read: (wanted) => survey.read(wanted) };
  }

  return { description: subPath === "" ? location : join(location, subPath), snapshot };
}
