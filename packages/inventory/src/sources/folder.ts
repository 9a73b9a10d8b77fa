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

function inspect(path: string, absolute: string, before: DiskFile | undefined): DiskFile {
  const { ino, size, mtimeMs, ctimeMs } = statSync(absolute);
  const stamp = `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
  if (before?.stamp === stamp && before.absolute === absolute) return before;
  const settled = Date.now() - ctimeMs > settlingMs;
  const version = size > largestFile ? "too large" : fingerprint(readFileSync(absolute));
  return { path, size, version, absolute, stamp: settled ? stamp : undefined };
}

function* readFiles(wanted: readonly SourceFile[], files: ReadonlyMap<string, DiskFile>): Iterable<Content> {
  for (const file of wanted) {
    const bytes = readFileSync(files.get(file.path)?.absolute ?? "");
    if (fingerprint(bytes) !== file.version) throw new Error(`${file.path} changed while it was being read`);
    yield [file, bytes];
  }
}

/** A folder or one file. The calls are synchronous because thousands of small files take a tenth of the time so. */
export function folderSource(location: string, subPath: string): Source {
  let known = new Map<string, DiskFile>();

  async function snapshot(): Promise<Snapshot> {
    if (!existsSync(location)) throw new Error("there is no such folder or file");
    const real = realpathSync.native(location);
    const folder = statSync(real).isDirectory() ? real : dirname(real);
    const root = workTreeOf(folder) ?? folder;
    const { files: found, refused } = walk(diskTree(root), inTree(root, join(real, subPath)));
    const files = found.map(({ path, real: own }) =>
      inspect(folder === real ? path : basename(location), join(root, own), known.get(path)),
    );
    const byPath = new Map(files.map((file) => [file.path, file]));
    known = byPath;
    const revision = fingerprint(JSON.stringify([files.map(({ path, version }) => [path, version]), refused]));
    return { revision, files, refused, read: (wanted) => readFiles(wanted, byPath) };
  }

  return { description: subPath === "" ? location : join(location, subPath), snapshot };
}
