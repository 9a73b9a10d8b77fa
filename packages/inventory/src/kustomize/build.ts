import { dig, type Fields, isFields, listAt, textAt } from "../data.ts";
import { type Complaint, complaintOf, type ParsedFile } from "../entry.ts";
import { FileReader } from "../parse-file.ts";
import type { Pause } from "../pause.ts";
import type { Variables } from "../programs.ts";
import { type FoundSecret, secretIn } from "../secrets/found.ts";
import type { Snapshot, SourceFile } from "../sources/source.ts";
import { isBlank } from "../sources/text.ts";
import { isOurs } from "../validation/ownership.ts";
import type { Validator } from "../validation/validator.ts";
import { scan } from "../yaml/read.ts";
import { runKustomize } from "./program.ts";
import { holdsDocuments, type Kustomization, type Kustomizations, withBases } from "./survey.ts";
import { originAnnotation, Tracer } from "./trace.ts";
import { checkResource, checkTransformer, nameOf, readWritten, type WrittenFile } from "./written.ts";

export interface BuildCase {
  readonly top: Kustomization;
  readonly kustomizations: Kustomizations;
  /** The YAML files under the chosen folder. */
  readonly own: readonly SourceFile[];
  readonly read: Snapshot["read"];
  readonly validator: Validator;
  readonly env: Variables;
  readonly pause: Pause;
  readonly signal: AbortSignal | undefined;
}

export interface Build {
  /** What Kustomize printed, read as one file. It is empty if nothing could be built. */
  readonly output: ParsedFile;
  /** The Secrets as they are written, in the build or not. */
  readonly writtenSecrets: readonly FoundSecret[];
  readonly blankFiles: readonly string[];
}

type Files = ReadonlyMap<string, WrittenFile>;

function* checkInputs({ origin, inputs }: Kustomization, files: Files): Iterable<Complaint> {
  for (const { role, at, path } of inputs) {
    const documents = files.get(path)?.documents ?? [];
    const objects = documents.filter(({ value }) => role === "resource" || (role === "patch" && isFields(value)));
    for (const object of objects) yield* checkResource(object);
    if (role === "transformer") for (const document of documents) yield* checkTransformer(document);
    // Kustomize may pass over it, and give the base unpatched.
    if (role === "patch" && documents.length + (files.get(path)?.complaints.length ?? 0) === 0)
      yield complaintOf(origin, { path: at, message: "this patch is empty; fill it in, or remove it here" });
  }
}

function* checkLeftOut(file: WrittenFile | undefined): Iterable<Complaint> {
  const first = file?.documents.find(({ value }) => [value, ...listAt(value), ...listAt(value, "items")].some(isOurs));
  if (!first) return;
  const what = `${textAt(first.value, "kind") ?? "object"} ${nameOf(first.value)}`.trim();
  const message = `the build leaves out this ${what}; list the file in a kustomization's resources or patches, or delete it`;
  yield complaintOf(first.origin, { path: [], message });
}

function withoutOrigin(built: unknown): unknown {
  const annotations = dig(built, "metadata", "annotations");
  if (!isFields(built) || !isFields(annotations)) return built;
  const { [originAnnotation]: _origin, ...rest } = annotations;
  return { ...built, metadata: { ...(built.metadata as Fields), annotations: rest } };
}

/** Checks all that can be known from the files, runs Kustomize, and reads what it prints. */
export async function build(buildCase: BuildCase): Promise<Build> {
  const { top, kustomizations, own, pause } = buildCase;
  const parts = withBases(top, kustomizations);
  const inputs = parts.flatMap((one) => one.inputs);
  const named = new Set([...inputs.map(({ path }) => path), ...parts.map(({ origin }) => origin.file)]);
  const used = kustomizations.files.filter(({ path }) => named.has(path));
  // A file can have another name under the folder, through a link, so it is known by its content.
  const versions = new Set(used.map(({ version }) => version));
  const unused = own.filter(({ version }) => !versions.has(version));
  const yaml = new Set([...inputs.filter(({ role }) => role !== "data"), ...unused].map(({ path }) => path));

  const contents = new Map<string, Buffer>();
  const files = new Map<string, WrittenFile>();
  for await (const [{ path }, bytes] of buildCase.read([...used, ...unused])) {
    contents.set(path, bytes);
    if (yaml.has(path)) files.set(path, await readWritten(path, bytes, pause));
  }
  const reader = new FileReader(top.origin.file, buildCase.validator);
  const { complaints } = reader.parsed;
  const faults = [
    ...parts.flatMap((one) => [...one.complaints, ...checkInputs(one, files)]),
    ...[...files.values()].flatMap((file) => file.complaints),
  ];
  for (const fault of faults) complaints.push(fault);
  // A misspelt name in a kustomization is one mistake, and not also a file that is left out.
  if (parts.every((one) => one.complaints.length === 0))
    for (const { path } of unused) complaints.push(...checkLeftOut(files.get(path)));
  if (faults.length === 0) {
    const output = await runKustomize({ ...buildCase, kustomizations: parts, contents });
    const tracer = new Tracer(top, parts, files);
    if (output.kind === "refused") complaints.push(tracer.complaint(output.message));
    for (const found of output.kind === "built" ? scan(output.bytes) : []) {
      if (found.kind === "flawed") throw new Error(`kustomize printed what cannot be read: ${found.flaw.message}`);
      reader.take(withoutOrigin(found.value), tracer.originOf(found.value));
      await pause();
    }
  }
  const written = [...files.values()].flatMap((file) => file.objects.get("Secret") ?? []);
  return {
    output: reader.parsed,
    writtenSecrets: written.flatMap(({ value, origin }) => secretIn(value, origin) ?? []),
    blankFiles: inputs
      .filter((one) => holdsDocuments(one) && isBlank(contents.get(one.path) ?? Buffer.alloc(0)))
      .map(({ path }) => path),
  };
}
