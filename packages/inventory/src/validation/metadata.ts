import { poolLabel, requestPrefix, sourceAnnotation } from "@hostwright/core";
import { dig, type Fields, isFields } from "../data.ts";
import type { FieldProblem } from "./explain.ts";

const setByServer = new Set([
  "creationTimestamp",
  "deletionGracePeriodSeconds",
  "deletionTimestamp",
  "finalizers",
  "generateName",
  "generation",
  "managedFields",
  "ownerReferences",
  "resourceVersion",
  "selfLink",
  "uid",
]);
const setByTools = new Set(["kubectl.kubernetes.io/last-applied-configuration", sourceAnnotation]);
const annotationKibibytes = 256;

function without(fields: Fields, keys: ReadonlySet<string>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.has(key)));
}

/** The document without what `kubectl get -o yaml` adds to it. */
export function asWritten({ status: _status, ...document }: Fields): Fields {
  if (!isFields(document.metadata)) return document;
  const metadata = without(document.metadata, setByServer);
  if (isFields(metadata.annotations)) metadata.annotations = without(metadata.annotations, setByTools);
  return { ...document, metadata };
}

/** What the schema of `metadata` cannot say. */
export function* checkMetadata(metadata: unknown): Iterable<FieldProblem> {
  if (dig(metadata, "labels", poolLabel) !== undefined) {
    const message = "only a pool sets this label; leave a pool's members out of the inventory";
    yield { path: ["metadata", "labels", poolLabel], onKey: true, message };
  }
  const annotations = dig(metadata, "annotations");
  if (!isFields(annotations)) return;
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations)) {
    bytes += key.length + (typeof value === "string" ? Buffer.byteLength(value) : 0);
    if (!key.startsWith(requestPrefix)) continue;
    const message = "a request is made once, with the hostwright command or kubectl annotate, and not in a file";
    yield { path: ["metadata", "annotations", key], onKey: true, message };
  }
  if (bytes > annotationKibibytes * 1024) {
    yield { path: ["metadata", "annotations"], message: `use at most ${annotationKibibytes} KiB in all` };
  }
}
