import { posix } from "node:path";
import { sameData } from "@hostwright/core";
import { dig, type Path, textAt } from "../data.ts";
import { type Complaint, type Origin, type Spot, spotOf } from "../entry.ts";
import { scan } from "../yaml/read.ts";
import type { Kustomization } from "./survey.ts";
import { nameOf, valueAt, type Written, type WrittenFile } from "./written.ts";

export const originAnnotation = "config.kubernetes.io/origin";

interface Patch {
  /** An object to merge, or a list of JSON Patch operations. */
  readonly value: unknown;
  /** The kind and the name that it is for, as far as it says. */
  readonly kind: string | undefined;
  readonly name: string;
  spot(path: Path, onKey?: boolean): Spot;
}

const longestComplaint = 600;

function patchOf(value: unknown, entry: unknown, spot: Patch["spot"]): Patch {
  const target = dig(entry, "target");
  if (target) return { value, kind: textAt(target, "kind"), name: textAt(target, "name") ?? "", spot };
  return { value, kind: textAt(value, "kind"), name: nameOf(value), spot };
}

/** Where in the patch the field is given this value. */
function setAt({ value: patch }: Patch, path: Path, value: unknown): Path | undefined {
  if (!Array.isArray(patch)) return sameData(valueAt(patch, path), value) ? path : undefined;
  for (const [index, operation] of patch.entries()) {
    const pointer = (textAt(operation, "path") ?? "").split("/").slice(1);
    const steps = pointer.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (steps.length === 0 || !steps.every((step, depth) => step === "-" || step === String(path[depth]))) continue;
    const inner = ["value", ...path.slice(steps.length)];
    if (sameData(valueAt(operation, inner), value)) return [index, ...inner];
  }
  return undefined;
}

function pathOf(wanted: unknown, value: unknown): Path | undefined {
  if (typeof value !== "object" || value === null) return value === wanted ? [] : undefined;
  for (const [key, inner] of Object.entries(value)) {
    const rest = pathOf(wanted, inner);
    if (rest) return [Array.isArray(value) ? Number(key) : key, ...rest];
  }
  return undefined;
}

/** Leads from what Kustomize printed back to the files that people wrote. */
export class Tracer {
  readonly #kustomizations: readonly Kustomization[];
  readonly #top: Origin;
  readonly #files: ReadonlyMap<string, WrittenFile>;
  #patches: Patch[] | undefined;

  /** @param kustomizations With bases before what builds on them. */
  constructor(top: Kustomization, kustomizations: readonly Kustomization[], files: ReadonlyMap<string, WrittenFile>) {
    this.#top = top.origin;
    this.#kustomizations = kustomizations;
    this.#files = files;
  }

  /** The document that a built object was made from. One that a generator made has none. */
  sourceOf(built: unknown): Written | undefined {
    const [, path = ""] =
      /^path: ['"]?(.*?)['"]?$/m.exec(textAt(built, "metadata", "annotations", originAnnotation) ?? "") ?? [];
    const own = this.#files.get(posix.normalize(path));
    const kind = textAt(built, "kind") ?? "";
    // The annotation names a file as Kustomize reached it, which through a link is not the file's own name.
    const candidates = own?.objects.get(kind) ?? (path ? this.#inputs("resource", kind) : []);
    const name = nameOf(built);
    let best = candidates[0];
    let longest = 0;
    for (const candidate of candidates) {
      // A prefix or a suffix leaves the written name inside the built one.
      const written = nameOf(candidate.value);
      if (written.length > longest && name.includes(written)) [best, longest] = [candidate, written.length];
    }
    return best;
  }

  originOf(built: unknown): Origin {
    const source = this.sourceOf(built);
    if (!source) return this.#generatorOf(built);
    return { ...source.origin, patchOf: (path, onKey) => this.#patchSpot(built, source, path, onKey) };
  }

  /** Places a complaint of Kustomize's at the document or the field that it speaks of. */
  complaint(words: string): Complaint {
    // Each level of the build wraps the cause in a line of its own about a folder that is not a file.
    const cause = words.replace(
      /accumulating (resources|components): (accumulation err='.*?must resolve to a file': )?/g,
      "",
    );
    // It quotes a patch whole, which may be one for a Secret.
    const shown = cause.replace(/ with config: `.*`/, "").replace(/\[patch: ".*"\]/, "this patch");
    const message = `kustomize: ${shown.length > longestComplaint ? `…${shown.slice(-longestComplaint)}` : shown}`;
    return { ...(this.#spotOfObject(cause) ?? this.#spotOfField(cause) ?? spotOf(this.#top, [])), message };
  }

  #spotOfObject(words: string): Spot | undefined {
    const [, kind = "", name] = /\b([A-Z]\w*)\.[\w.[\]-]+\/([\w.-]+)\.[\w[\]-]+/.exec(words) ?? [];
    const at = ["metadata", "name"];
    if (/patch/i.test(words))
      return this.#allPatches()
        .find((one) => one.kind === kind && one.name === name)
        ?.spot(at);
    const last = this.#inputs("resource", kind).findLast(({ value }) => nameOf(value) === name);
    return last && spotOf(last.origin, at);
  }

  #spotOfField(words: string): Spot | undefined {
    const [, unknown = ""] = /unknown field "(.*?)"/.exec(words) ?? [];
    const holder = this.#kustomizations.find(({ fields }) => Object.hasOwn(fields, unknown));
    if (holder) return spotOf(holder.origin, [unknown], true);
    const [, pointer] = /(?:missing (?:path|key)|does not apply)[^/]*?(\/[^\s":]+)/.exec(words) ?? [];
    for (const patch of pointer ? this.#allPatches() : []) {
      const index = Array.isArray(patch.value) ? patch.value.findIndex((one) => textAt(one, "path") === pointer) : -1;
      if (index >= 0) return patch.spot([index, "path"]);
    }
    for (const { origin, inputs, inlinePatches, fields } of this.#kustomizations) {
      const isQuoted = (text: unknown): boolean => words.includes(JSON.stringify(String(text).trim()).slice(1, -1));
      const named = [...inlinePatches, ...inputs].find(({ at }) => isQuoted(valueAt(fields, at)));
      if (named) return spotOf(origin, named.at);
    }
    return undefined;
  }

  #inputs(role: string, kind: string): Written[] {
    return this.#kustomizations
      .flatMap(({ inputs }) => inputs.filter((input) => input.role === role))
      .flatMap(({ path }) => this.#files.get(path)?.objects.get(kind) ?? []);
  }

  #generatorOf(built: unknown): Origin {
    for (const { origin, fields } of this.#kustomizations) {
      const generators = Array.isArray(fields.secretGenerator) ? fields.secretGenerator : [];
      const index = generators.findIndex((one) => nameOf(built).includes(textAt(one, "name") ?? "/"));
      if (index >= 0 && textAt(built, "kind") === "Secret") return { ...origin, base: ["secretGenerator", index] };
    }
    return this.#top;
  }

  #patchSpot(built: unknown, source: Written, path: Path, onKey: boolean | undefined): Spot | undefined {
    const value = valueAt(built, path);
    if (sameData(valueAt(source.value, path), value)) return undefined;
    const alike = this.#allPatches().filter(({ kind }) => kind === undefined || kind === textAt(built, "kind"));
    const named = alike.filter(({ name }) => nameOf(built).includes(name));
    for (const patch of [...named, ...alike]) {
      // A field that is missing was removed by a JSON Patch, if by any.
      const at = value === undefined && !Array.isArray(patch.value) ? undefined : setAt(patch, path, value);
      if (at) return patch.spot(at, onKey);
    }
    // A namespace or a label comes from a kustomization's own fields.
    for (const { origin, fields } of typeof value === "string" ? this.#kustomizations.toReversed() : []) {
      const at = pathOf(value, fields);
      if (at && /^(namespace|labels|common(Labels|Annotations))$/.test(String(at[0]))) return spotOf(origin, at, onKey);
    }
    return undefined;
  }

  /** The last to be applied comes first. They are gathered only when there is an error to place. */
  #allPatches(): Patch[] {
    this.#patches ??= this.#kustomizations.flatMap((one) => this.#patchesOf(one)).reverse();
    return this.#patches;
  }

  #patchesOf({ origin, fields, inputs, inlinePatches }: Kustomization): Patch[] {
    const entryOf = (at: Path): unknown => valueAt(fields, at.slice(0, 2));
    const inFiles = inputs
      .filter(({ role }) => role === "patch")
      .flatMap(({ path, at }) =>
        (this.#files.get(path)?.documents ?? []).map((document) =>
          patchOf(document.value, entryOf(at), (inner, onKey) => spotOf(document.origin, inner, onKey)),
        ),
      );
    const inline = inlinePatches.flatMap(({ at, text }) =>
      [...scan(Buffer.from(text))].flatMap((found) =>
        found.kind === "value" ? patchOf(found.value, entryOf(at), () => spotOf(origin, at)) : [],
      ),
    );
    return [...inFiles, ...inline];
  }
}
