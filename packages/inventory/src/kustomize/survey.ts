import { posix } from "node:path";
import { type Fields, isFields, type Path } from "../data.ts";
import { type Complaint, complaintOf, type Origin } from "../entry.ts";
import { largestFile, tooLarge } from "../limits.ts";
import { quote } from "../problem.ts";
import type { Snapshot, SourceFile } from "../sources/source.ts";
import { childOf, type Target, type Tree } from "../sources/walk.ts";
import { scan } from "../yaml/read.ts";
import { kustomizationNames } from "./find.ts";
import { type Reference, type Role, referencesOf } from "./references.ts";

/** All of the repository, since an overlay's bases lie outside the inventory's folder. */
export interface Reach {
  readonly tree: Tree;
  /** The inventory's folder in the tree. */
  readonly start: string;
  /** @param path Its name relative to the inventory. */
  fileAt(path: string, real: string): SourceFile;
  readonly read: Snapshot["read"];
}

export interface Input {
  readonly role: Role;
  /** The field of the kustomization that names it. */
  readonly at: Path;
  /** Where Kustomize looks for it in the tree. */
  readonly place: string;
  /** Its name relative to the inventory. */
  readonly path: string;
}

export interface Kustomization {
  /** In the tree. */
  readonly folder: string;
  readonly origin: Origin;
  readonly fields: Fields;
  /** Its bases and components. `place` differs from `folder` where a link leads there. */
  readonly bases: { readonly place: string; readonly folder: string }[];
  readonly inputs: Input[];
  readonly inlinePatches: { readonly at: Path; readonly text: string }[];
  readonly complaints: Complaint[];
}

export interface Kustomizations {
  /** The inventory's folder in the tree. */
  readonly start: string;
  /** Those under the inventory's folder, and all that they draw on. */
  readonly all: readonly Kustomization[];
  /** The kustomizations' own files and their inputs, wherever they lie. */
  readonly files: readonly SourceFile[];
}

const unusable: Readonly<Record<Exclude<Target["kind"], "file" | "folder">, string>> = {
  outside: "is outside the repository",
  missing: "does not exist",
  submodule: "is in a Git submodule, which is not read; copy its files in",
  special: "is not a regular file",
};

function parse(folder: string, file: string, bytes: Buffer): Kustomization {
  const documents = [...scan(bytes)];
  const flaws = documents.flatMap((found) => (found.kind === "flawed" ? [found.flaw] : found.oddities));
  const [first, second] = documents.filter((found) => found.kind === "value").filter(({ value }) => value !== null);
  if (second) flaws.push({ offset: second.span.start, message: "a kustomization has one document" });
  const fields = isFields(first?.value) ? first.value : undefined;
  if (!fields && flaws.length === 0) flaws.push({ offset: 0, message: "this kustomization has no fields" });
  return {
    folder,
    origin: { file, span: first?.span ?? { start: 0, end: 0 }, base: [] },
    fields: fields ?? {},
    bases: [],
    inputs: [],
    inlinePatches: [],
    complaints: flaws.map(({ offset, message }) => ({ file, place: offset, message })),
  };
}

class Surveyor {
  readonly files = new Map<string, SourceFile>();
  /** The kustomizations that are still to be read, with the folder of each. */
  readonly waiting = new Map<SourceFile, string>();
  readonly #entered = new Set<string>();
  readonly #reach: Reach;
  readonly #start: string;

  constructor(reach: Reach, start: string) {
    this.#reach = reach;
    this.#start = start;
  }

  /** Gives the reason if the folder cannot be built. */
  enter(folder: string): string | undefined {
    if (this.#entered.has(folder)) return undefined;
    const places = kustomizationNames.map((name) => childOf(folder, name));
    const [place, other] = places.filter((one) => this.#reach.tree.resolve(one).kind !== "missing");
    if (place === undefined) return "is a folder without a kustomization.yaml";
    if (other !== undefined) return `has both ${posix.basename(place)} and ${posix.basename(other)}`;
    const file = this.#take(folder, place);
    if (typeof file === "string") return `has a kustomization that ${file}`;
    this.#entered.add(folder);
    this.waiting.set(file, folder);
    return undefined;
  }

  follow(kustomization: Kustomization): void {
    for (const reference of referencesOf(kustomization.fields)) {
      const message = this.#follow(kustomization, reference);
      if (message) kustomization.complaints.push(complaintOf(kustomization.origin, { path: reference.at, message }));
    }
  }

  #follow({ folder, bases, inputs, inlinePatches }: Kustomization, reference: Reference): string | undefined {
    if (reference.kind === "refused") return reference.message;
    if (reference.kind === "inlinePatch") return void inlinePatches.push(reference);
    const { at, role, target } = reference;
    const place = posix.join(folder, target, ".");
    const found = this.#resolve(place);
    if (found.kind === "folder" && (role === "resource" || role === "component")) {
      const why = this.enter(found.path);
      return why ? `${quote(target)} ${why}` : void bases.push({ place, folder: found.path });
    }
    const file = this.#take(folder, place);
    if (typeof file === "string") return `${quote(target)} ${file}`;
    return void inputs.push({ role, at, place, path: file.path });
  }

  #resolve(place: string): Target {
    return place.split("/")[0] === ".." ? { kind: "outside" } : this.#reach.tree.resolve(place);
  }

  /** Gives the file, or the reason why the kustomization in `folder` may not read it. */
  #take(folder: string, place: string): SourceFile | string {
    const found = this.#resolve(place);
    if (found.kind === "folder") return "is a folder, and a file is needed";
    if (found.kind !== "file") return unusable[found.kind];
    if (![place, found.path].every((one) => one.startsWith(childOf(folder, ""))))
      return "is outside this kustomization's folder; name a folder that has a kustomization of its own";
    const file = this.#reach.fileAt(posix.relative(`/${this.#start}`, `/${place}`), found.path);
    if (file.size > largestFile) return `is ${tooLarge}`;
    this.files.set(file.path, file);
    return file;
  }
}

/** Reads the kustomizations, and finds every file that they name. Kustomize is later shown these and no others. */
export async function survey(found: readonly SourceFile[], reach: Reach): Promise<Kustomizations> {
  const top = reach.tree.resolve(reach.start);
  if (top.kind !== "folder") throw new Error("it is a kustomization; name its folder, so that it is built");
  const surveyor = new Surveyor(reach, top.path);
  for (const { path } of found) {
    const folder = reach.tree.resolve(posix.join(top.path, posix.dirname(path)));
    const why = folder.kind === "folder" ? surveyor.enter(folder.path) : undefined;
    if (why) throw new Error(`the folder ${quote(posix.dirname(path))} ${why}`);
  }
  const all: Kustomization[] = [];
  while (surveyor.waiting.size > 0) {
    const wave = new Map(surveyor.waiting);
    surveyor.waiting.clear();
    for await (const [file, bytes] of reach.read([...wave.keys()])) {
      const kustomization = parse(wave.get(file) ?? "", file.path, bytes);
      surveyor.follow(kustomization);
      all.push(kustomization);
    }
  }
  return { start: top.path, all, files: [...surveyor.files.values()] };
}

/** A kustomization with all that it draws on. Bases come before what builds on them. */
export function withBases(top: Kustomization, { all }: Kustomizations): Kustomization[] {
  const seen = new Set<string>();
  const visit = (folder: string): Kustomization[] => {
    const own = seen.has(folder) ? undefined : all.find((one) => one.folder === folder);
    seen.add(folder);
    return own ? [...own.bases.flatMap((base) => visit(base.folder)), own] : [];
  };
  return visit(top.folder);
}

export function holdsDocuments({ role }: Input): boolean {
  return role === "resource" || role === "patch";
}
