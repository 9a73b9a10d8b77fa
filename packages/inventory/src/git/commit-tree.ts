import { append } from "../data.ts";
import { childOf, type EntryKind, type Target, type Tree } from "../sources/walk.ts";
import type { Blob, Repository } from "./repository.ts";

interface Entry extends Blob {
  readonly name: string;
  readonly kind: EntryKind | "link";
}

export interface CommitTree extends Tree {
  readonly entries: ReadonlyMap<string, Entry>;
}

const kindsByMode: Readonly<Record<string, Entry["kind"]>> = {
  "040000": "folder",
  120000: "link",
  160000: "submodule",
};
// As on Linux.
const mostLinksFollowed = 40;
const longestLink = 4096;

/** Last step first, to be used as a stack. */
function stepsOf(path: string): string[] {
  return path
    .split("/")
    .filter((name) => name !== "" && name !== ".")
    .reverse();
}

function resolve(path: string, entries: CommitTree["entries"], links: ReadonlyMap<string, string>): Target {
  const ahead = stepsOf(path);
  const behind: string[] = [];
  let followed = 0;
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    if (name === "..") {
      if (behind.pop() === undefined) return { kind: "outside" };
      continue;
    }
    const here = childOf(behind.join("/"), name);
    const entry = entries.get(here);
    if (!entry) return { kind: "missing" };
    if (entry.kind === "submodule") return { kind: "submodule", path: here };
    if (entry.kind !== "link") {
      behind.push(name);
      continue;
    }
    const target = links.get(entry.version);
    if (target === undefined || ++followed > mostLinksFollowed) return { kind: "missing" };
    if (target.startsWith("/")) return { kind: "outside" };
    ahead.push(...stepsOf(target));
  }
  const real = behind.join("/");
  return { kind: entries.get(real)?.kind === "file" ? "file" : "folder", path: real };
}

/** All of a commit, since a link may lead anywhere in it. Nothing is checked out. */
export async function readTree(repository: Repository, commit: string): Promise<CommitTree> {
  const listing = await repository.git(["ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit]);
  const entries = new Map<string, Entry>();
  const folders = new Map<string, Entry[]>();
  for (const [, mode = "", version = "", size, path = ""] of listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)) {
    const slash = path.lastIndexOf("/");
    const entry = { name: path.slice(slash + 1), kind: kindsByMode[mode] ?? "file", version, size: Number(size) };
    entries.set(path, entry);
    append(folders, path.slice(0, Math.max(slash, 0)), entry);
  }
  const links = new Map<string, string>();
  const linkEntries = [...entries.values()].filter(({ kind, size }) => kind === "link" && size <= longestLink);
  for await (const [{ version }, target] of repository.read(linkEntries)) links.set(version, target.toString());
  return { entries, list: (folder) => folders.get(folder) ?? [], resolve: (path) => resolve(path, entries, links) };
}
