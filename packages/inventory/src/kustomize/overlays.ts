import { posix } from "node:path";
import { group } from "@hostwright/core";
import { childOf } from "../sources/walk.ts";
import { holdsDocuments, type Kustomization, type Kustomizations, withBases } from "./survey.ts";

export interface Overlays {
  /** The folders that can be chosen, relative to the inventory. */
  readonly folders: readonly string[];
  /** The overlays that another builds on. One may be an environment too, or only a layer that several share. */
  readonly layers: readonly string[];
  /** Whether a file lies in the folder of any kustomization that is part of one. */
  covers(path: string): boolean;
}

/**
 * The kustomizations that touch Hostwright's objects, and that no other builds on.
 * @param isOurs Whether a file has a document of Hostwright's.
 */
export function overlaysOf(kustomizations: Kustomizations, isOurs: (path: string) => boolean): Overlays {
  const touches = ({ inputs, fields }: Kustomization): boolean =>
    inputs.some((input) => holdsDocuments(input) && isOurs(input.path)) || patchesOurs(fields);
  const ours = kustomizations.all.filter((one) => withBases(one, kustomizations).some(touches));
  const bases = new Set(ours.flatMap((one) => one.bases.map(({ folder }) => folder)));
  const folderOf = ({ origin }: Kustomization): string => posix.dirname(origin.file);
  const leaves = ours.filter(({ folder, fields }) => !bases.has(folder) && fields.kind !== "Component");
  const isOverlay = ({ folder, bases: own, fields }: Kustomization): boolean =>
    fields.kind !== "Component" && own.some((base) => !base.folder.startsWith(childOf(folder, "")));
  const layers = ours.filter((one) => bases.has(one.folder) && isOverlay(one)).map(folderOf);
  return {
    layers: layers.filter((folder) => !folder.startsWith("..")),
    // Kustomizations that only name each other have no leaf, and must not pass for none at all.
    folders: (leaves.length > 0 ? leaves : ours).map(folderOf).sort(),
    covers: (path) => ours.map(folderOf).some((folder) => folder === "." || path.startsWith(`${folder}/`)),
  };
}

/** An overlay whose base is refused may show what it is for only in its inline patches. */
function patchesOurs({ patches, patchesStrategicMerge }: Kustomization["fields"]): boolean {
  return JSON.stringify([patches, patchesStrategicMerge]).includes(`apiVersion: ${group}/`);
}
