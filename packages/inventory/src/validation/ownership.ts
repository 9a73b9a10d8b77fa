import { group, kinds } from "@hostwright/core";
import { distance } from "fastest-levenshtein";
import { isFields, textAt } from "../data.ts";

const [product = group] = group.split(".");

function resemblesGroup(apiVersion: string): boolean {
  const [written = ""] = apiVersion.slice(0, 300).toLowerCase().split("/");
  return written.includes(product) || distance(written.split(".")[0] ?? "", product) <= 3;
}

/**
 * Whether a document is meant for Hostwright, slips included: one that is wrongly passed over drops a host without
 * a word. A `Host` of a clearly different group, such as Emissary's, belongs to that tool.
 */
export function isOurs(document: unknown): boolean {
  if (!isFields(document)) return false;
  const apiVersion = textAt(document, "apiVersion");
  if (apiVersion !== undefined && resemblesGroup(apiVersion)) return true;
  if (apiVersion?.includes("/")) return false;
  if (kinds.some((kind) => kind === document.kind)) return true;
  // The key `apiVersion` itself may be misspelt.
  return Object.values(document).some((value) => typeof value === "string" && value.startsWith(`${group}/v`));
}
