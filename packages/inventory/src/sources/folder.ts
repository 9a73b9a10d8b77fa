import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, relative, sep } from "node:path";
import { type Commit, minute } from "@hostwright/core";
import { readCommit, showCommit } from "../git/commit.ts";
import { gitEnvironment } from "../git/environment.ts";
import { findKustomizations } from "../kustomize/find.ts";
import { largestFile } from "../limits.ts";
import { run, type Variables } from "../programs.ts";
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
  readonly #before: ReadonlyMap<string, DiskFile>;

  constructor(before: ReadonlyMap<string, DiskFile>) {
    this.#before = before;
  }

  add(path: string, absolute: string): DiskFile {
    const file = this.files.get(path) ?? this.#look(path, absolute, this.#before.get(path));
    this.files.set(path, file);
    return file;
  }

  #look(path: string, absolute: string, before: DiskFile | undefined): DiskFile {
    const { ino, size, mtimeMs, ctimeMs } = statSync(absolute);
    const stamp = `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
    if (before?.stamp === stamp && before.absolute === absolute) return before;
    const settled = Date.now() - ctimeMs > settlingMs;
    const bytes = size > largestFile ? undefined : readFileSync(absolute);
    const version = bytes ? fingerprint(bytes) : "too large";
    if (bytes && size <= this.#room) {
      this.#room -= size;
      this.#kept.set(path, bytes);
    }
    return { path, size, version, absolute, stamp: settled ? stamp : undefined };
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

/** Where Git cannot tell, as in a container that has the checkout mounted, it gives nothing. */
async function askGit(workTree: string, args: readonly string[], env: Variables): Promise<string | undefined> {
  const options = {
    cwd: workTree,
    env: gitEnvironment(env, { config: { "core.fsmonitor": "false" } }),
    timeoutMs: minute,
  };
  return run("git", args, options).then(String, () => undefined);
}

async function trackedIn(workTree: string, files: readonly DiskFile[], env: Variables): Promise<Set<string>> {
  const known = new Set((await askGit(workTree, ["ls-files", "-z"], env))?.split("\0"));
  return new Set(files.filter(({ absolute }) => known.has(inTree(workTree, absolute))).map(({ path }) => path));
}

async function commitIn(workTree: string, files: readonly DiskFile[], env: Variables): Promise<Commit | undefined> {
  const [head, edits, tracked] = await Promise.all([
    askGit(workTree, showCommit("HEAD"), env),
    askGit(workTree, ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"], env),
    trackedIn(workTree, files, env),
  ]);
  return head !== undefined && edits === "" && tracked.size === files.length ? readCommit(head) : undefined;
}

/** A folder or one file. The calls are synchronous, which is far quicker for thousands of small files. */
export function folderSource(location: string, subPath: string, env: Variables = process.env): Source {
  let known = new Map<string, DiskFile>();

  async function snapshot(): Promise<Snapshot> {
    if (!existsSync(location)) throw new Error("there is no such folder or file");
    const real = realpathSync.native(location);
    const stats = statSync(real);
    // This is what a failed command leaves of a file that its output was sent to.
    if (stats.isFile() && stats.size === 0) throw new Error("it is empty");
    const folder = stats.isDirectory() ? real : dirname(real);
    const workTree = workTreeOf(folder);
    const root = workTree ?? folder;
    const start = join(real, subPath);
    const { files: found, refused } = walk(diskTree(root), inTree(root, start));
    if (found.length + refused.length === 0) throw new Error("it has no YAML file");
    const survey = new Survey(known);
    const files = found.map(({ path, real: own }) =>
      survey.add(folder === real ? path : basename(location), `${root}/${own}`),
    );

    // An overlay that is named directly, outside any repository, has its bases beside it and not in it.
    const reach = workTree === undefined && subPath === "" ? parse(root).root : root;
    const kustomizations = await findKustomizations(files, {
      tree: diskTree(reach),
      start: inTree(reach, start),
      fileAt: (path, own) => survey.add(path, join(reach, own)),
      read: (wanted) => survey.read(wanted),
    });
    known = survey.files;
    const versions = [...known.values()].map(({ path, version }) => [path, version]);
    const revision = fingerprint(JSON.stringify([versions, refused, ...(kustomizations ? [kustomizations.all] : [])]));
    const tracked = async (paths: readonly string[]): Promise<Set<string>> =>
      workTree
        ? trackedIn(
            workTree,
            paths.flatMap((path) => survey.files.get(path) ?? []),
            env,
          )
        : new Set();
    const commit = async (): Promise<Commit | undefined> =>
      workTree ? commitIn(workTree, [...survey.files.values()], env) : undefined;
    return { revision, files, refused, kustomizations, tracked, commit, read: (wanted) => survey.read(wanted) };
  }

  return { description: subPath === "" ? location : join(location, subPath), mutable: true, env, snapshot };
}
