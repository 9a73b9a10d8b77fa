import { fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import { isMapping, readYaml } from "./yaml.ts";

export interface ManifestObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

export interface Manifest {
  readonly object: ManifestObject;
  /** Its file's place in the list. */
  readonly file: number;
}

/** These become parts of a path, so `..` and the like must not pass. */
const groupVersion = /^([a-z0-9][-.a-z0-9]*\/)?[a-z0-9]+$/;
const isSegment = (value: unknown): boolean => typeof value === "string" && !/^\.{0,2}$|[/%]/.test(value);

function lackOf({ apiVersion, kind, metadata }: Readonly<Record<string, unknown>>): string | undefined {
  if (typeof apiVersion !== "string" || !groupVersion.test(apiVersion)) return "apiVersion";
  if (!isSegment(kind)) return "kind";
  if (!isMapping(metadata) || !isSegment(metadata.name)) return "metadata.name";
  return metadata.namespace && !isSegment(metadata.namespace) ? "metadata.namespace" : undefined;
}

function objectsOf(document: unknown, where: string): ManifestObject[] {
  if (!isMapping(document)) throw new Error(`${where} is not an object`);
  if (String(document.kind).endsWith("List") && Array.isArray(document.items))
    return document.items.flatMap((item, index) => objectsOf(item, `${where}, item ${index + 1},`));
  const lack = lackOf(document);
  if (lack) throw new Error(`${where} has no valid ${lack}`);
  return [document as unknown as ManifestObject];
}

/** Every object of these files, in order, or the first thing that is wrong with one. */
export function manifestObjects(files: readonly string[]): Result<Manifest[]> {
  const manifests: Manifest[] = [];
  for (const [file, text] of files.entries()) {
    try {
      const objects = readYaml(text).flatMap((document, index) => objectsOf(document, `document ${index + 1}`));
      manifests.push(...objects.map((object) => ({ object, file })));
    } catch (error) {
      return fail(fault("InvalidSpec", `read file ${file + 1} of the manifests`, messageOf(error)));
    }
  }
  return ok(manifests);
}

/** What is wrong with a file, as far as that can be told without a cluster. */
export function manifestProblem(text: string): string | undefined {
  const read = manifestObjects([text]);
  return read.ok ? undefined : read.fault.message;
}
