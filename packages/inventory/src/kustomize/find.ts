import type { SourceFile } from "../sources/source.ts";
import type { Kustomizations, Reach } from "./survey.ts";

export const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** A source without a kustomization loads none of the code for them. */
export async function findKustomizations(
  files: readonly SourceFile[],
  reach: Reach,
): Promise<Kustomizations | undefined> {
  const found = files.filter(({ path }) => kustomizationNames.includes(path.slice(path.lastIndexOf("/") + 1)));
  if (found.length === 0) return undefined;
  return (await import("./survey.ts")).survey(found, reach);
}
