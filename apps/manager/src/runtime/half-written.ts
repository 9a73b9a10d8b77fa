import {
  dataFields,
  hostSpecOf,
  keyOf,
  openingsOf,
  type Resource,
  second,
  sourceAnnotation,
  writtenText,
} from "@hostwright/core";
import type { Inventory } from "@hostwright/inventory";
import type { Loaded } from "./source.ts";

const usualStillMs = 3 * second;
/** A program that writes a file can stall for a while, so what would destroy a server or cut it off is given longer. */
const cautiousStillMs = 30 * second;

function bootDataOf(resource: Resource): (string | undefined)[] {
  return dataFields.map((field) => writtenText(hostSpecOf(resource)?.[field]));
}

/** The lists whose lost end would cut traffic off. */
function listsOf(resource: Resource): (readonly unknown[])[] {
  if (resource.kind === "HostFirewall") return [openingsOf(resource)];
  if (resource.kind !== "HostLoadBalancer") return [];
  const { pools = [], hosts = [] } = resource.spec.targets ?? {};
  return [openingsOf(resource), pools, hosts];
}

function isCutOff(whole: readonly unknown[], left: readonly unknown[]): boolean {
  return left.length < whole.length && left.every((item, index) => item === whole[index]);
}

function looksCutOff(before: Resource, after: Resource | undefined): boolean {
  if (!after) return "deletionPolicy" in before.spec && before.spec.deletionPolicy === "Delete";
  const lists = listsOf(after);
  if (listsOf(before).some((list, index) => isCutOff(list, lists[index] ?? []))) return true;
  const rest = bootDataOf(after);
  return bootDataOf(before).some((text = "", index) => {
    const left = (rest[index] ?? "").trimEnd();
    return text.trimEnd().length > left.length && text.startsWith(left);
  });
}

function fromFiles(stored: readonly Resource[]): Resource[] {
  return stored.filter(({ metadata }) => metadata.annotations?.[sourceAnnotation] && !metadata.deletionTimestamp);
}

/** How long a folder has to stay as it is before it counts. */
export function stillnessMs(inventory: Inventory, stored: readonly Resource[]): number {
  if (inventory.kind !== "loaded") return usualStillMs;
  const next = new Map(inventory.resources.map((resource) => [keyOf(resource), resource]));
  const suspect = fromFiles(stored).some((resource) => looksCutOff(resource, next.get(keyOf(resource))));
  return suspect && emptiedFiles(inventory, stored).length === 0 ? cautiousStillMs : usualStillMs;
}

/** `command > file` empties the file first, and leaves it so if the command fails. Gives a line for each such file. */
export function emptiedFiles({ blankFiles, resources }: Loaded, stored: readonly Resource[]): string[] {
  if (blankFiles.length === 0) return [];
  const kept = new Set(resources.map(keyOf));
  const lost = fromFiles(stored).filter((resource) => !kept.has(keyOf(resource)));
  return blankFiles.flatMap((file) => {
    const first = lost.find(({ metadata }) => metadata.annotations?.[sourceAnnotation] === file);
    return first
      ? `${file}:1:1: this file held ${keyOf(first)} and is now empty; to remove its objects, delete it`
      : [];
  });
}
