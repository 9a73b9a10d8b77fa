import { append, type Fields, isFields, listAt, type Path, textAt } from "../data.ts";
import { type Complaint, complaintOf, type Origin } from "../entry.ts";
import type { Pause } from "../pause.ts";
import { isOurs } from "../validation/ownership.ts";
import { scan } from "../yaml/read.ts";
import { noPlugins } from "./references.ts";

/** A document as it is in its file, before any patch. */
export interface Written {
  readonly origin: Origin;
  readonly value: unknown;
}

export interface WrittenFile {
  readonly documents: readonly Written[];
  /** By kind. */
  readonly objects: ReadonlyMap<string, readonly Written[]>;
  readonly complaints: readonly Complaint[];
}

/** Kustomize's own transformers that read no further file. */
const plainTransformer = /^(Annotations|ImageTag|Label|Namespace|Prefix|PrefixSuffix|ReplicaCount|Suffix)Transformer$/;

function unwrapped(value: unknown, origin: Origin): Written[] {
  if (textAt(value, "kind") !== "List") return value === null ? [] : [{ origin, value }];
  return listAt(value, "items").flatMap((item, index) =>
    unwrapped(item, { ...origin, base: [...origin.base, "items", index] }),
  );
}

export async function readWritten(file: string, bytes: Buffer, pause: Pause): Promise<WrittenFile> {
  const documents: Written[] = [];
  const complaints: Complaint[] = [];
  for (const found of scan(bytes)) {
    const own = found.kind === "value" ? unwrapped(found.value, { file, span: found.span, base: [] }) : [];
    const oddities = found.kind === "value" && own.some(({ value }) => isOurs(value)) ? found.oddities : [];
    for (const { offset, message } of found.kind === "flawed" ? [found.flaw] : oddities)
      complaints.push({ file, place: offset, message });
    for (const document of own) documents.push(document);
    await pause();
  }
  const objects = new Map<string, Written[]>();
  for (const document of documents) append(objects, textAt(document.value, "kind") ?? "", document);
  return { documents, objects, complaints };
}

export function nameOf(value: unknown): string {
  return textAt(value, "metadata", "name") ?? "";
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(
    (inner, step) => (isFields(inner) || Array.isArray(inner) ? (inner as Fields)[step] : undefined),
    value,
  );
}

/** Kustomize's own words for these name no line, and quote the document, which may be a Secret. */
export function* checkResource({ origin, value }: Written): Iterable<Complaint> {
  const kind = textAt(value, "kind");
  if (!isFields(value)) yield complaintOf(origin, { path: [], message: "a resource is a map of fields" });
  else if (kind === undefined) yield complaintOf(origin, { path: ["kind"], message: "this field is required" });
  else if (!kind.endsWith("List") && listAt(value, "items").length > 0 && nameOf(value) === "")
    yield complaintOf(origin, { path: ["kind"], message: "this has items and no name, so it needs `kind: List`" });
  else if (!kind.endsWith("List") && valueAt(value, ["metadata", "name"]) === undefined)
    yield complaintOf(origin, { path: ["metadata", "name"], message: "this field is required" });
}

export function* checkTransformer({ origin, value }: Written): Iterable<Complaint> {
  if (textAt(value, "apiVersion") !== "builtin")
    yield complaintOf(origin, { path: ["apiVersion"], message: noPlugins });
  else if (!plainTransformer.test(textAt(value, "kind") ?? "")) {
    const message = "this transformer can read other files; use the kustomization's own field for it";
    yield complaintOf(origin, { path: ["kind"], message });
  }
}
