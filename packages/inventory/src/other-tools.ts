import { posix } from "node:path";
import { listAt, textAt } from "./data.ts";

/** Patches look like objects of ours but are only parts of them. */
export function patchesNamedBy(file: string, document: unknown): string[] {
  if (!/^kustomization\.ya?ml$/.test(posix.basename(file))) return [];
  return ["patches", "patchesStrategicMerge", "patchesJson6902"]
    .flatMap((field) => listAt(document, field))
    .flatMap((patch) => textAt(patch) ?? textAt(patch, "path") ?? [])
    .map((path) => posix.join(posix.dirname(file), path));
}

/** Helm's templates are not YAML until Helm has filled them in. */
export function isHelmTemplate(file: string, allFiles: ReadonlySet<string>): boolean {
  return [...file.matchAll(/(?<=^|\/)templates\//g)].some(({ index }) =>
    allFiles.has(`${file.slice(0, index)}Chart.yaml`),
  );
}
