import { posix } from "node:path";
import { fileProblem, type InventoryProblem, quote } from "../problem.ts";

export type EntryKind = "file" | "folder" | "submodule" | "special";
export type Target = { readonly kind: EntryKind; readonly path: string } | { readonly kind: "outside" | "missing" };

/** A repository, on disk or in a commit. Paths start at its root, which is "". */
export interface Tree {
  list(folder: string): readonly { readonly name: string; readonly kind: EntryKind | "link" }[];
  /** Follows every link on the way. */
  resolve(path: string): Target;
}

export interface Walked {
  /** `path` is the name in the inventory, and `real` is the file's own path in the tree. */
  readonly files: { readonly path: string; readonly real: string }[];
  readonly refused: InventoryProblem[];
}

const yamlName = /\.[yY][aA]?[mM][lL]$|^Kustomization$/;
/** Emacs's locks, and the resource forks that macOS leaves in archives. */
const litter = /^\.[#_]/;

const refusals = {
  outside: "this link leaves the repository",
  missing: "this link leads nowhere",
  submodule: "this is a Git submodule, which is not read; copy its files in, or choose a path without it",
  special: "this is not a regular file",
} as const;

export function childOf(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

function isPassedOver(name: string, kind: EntryKind | "link"): boolean {
  if (kind === "file" || kind === "special") return !yamlName.test(name) || litter.test(name);
  if (kind === "link" && yamlName.test(name)) return litter.test(name);
  return name.startsWith(".") || name === "node_modules";
}

/** Finds the YAML files under `start`, which may also name one file. Each is found once, however many links it has. */
export function walk(tree: Tree, start: string): Walked {
  const walked: Walked = { files: [], refused: [] };
  const seen = new Set<string>();
  const links: { path: string; link: string }[] = [];

  function visit(path: string, target: Target): void {
    if ("path" in target) {
      if (seen.has(target.path)) return;
      seen.add(target.path);
    }
    if (target.kind === "file") walked.files.push({ path, real: target.path });
    else if (target.kind === "folder") enter(path, target.path);
    else walked.refused.push(fileProblem(path, refusals[target.kind]));
  }

  function enter(path: string, real: string): void {
    for (const { name, kind } of tree.list(real).toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      if (isPassedOver(name, kind)) continue;
      if (kind === "link") links.push({ path: childOf(path, name), link: childOf(real, name) });
      else visit(childOf(path, name), { kind, path: childOf(real, name) });
    }
  }

  const first = tree.resolve(start);
  if (first.kind === "missing") throw new Error(`the path ${quote(start)} does not exist`);
  if (first.kind === "outside") throw new Error(`the path ${quote(start)} leaves the repository`);
  if (first.kind === "submodule") throw new Error(`the path ${quote(start)} is in a Git submodule, which is not read`);
  visit(first.kind === "folder" ? "" : posix.basename(start), first);

  // Links come last, so that a file keeps its own name. The list grows as linked folders are entered.
  for (const { path, link } of links) {
    const target = tree.resolve(link);
    // A broken link without an extension may have led to a folder of hosts.
    const kind = target.kind === "missing" && posix.extname(path) !== "" ? "file" : target.kind;
    if (kind === "outside" || kind === "missing" || !isPassedOver(posix.basename(path), kind)) visit(path, target);
  }
  return walked;
}
