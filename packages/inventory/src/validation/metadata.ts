import { poolLabel, requestPrefix, sourceAnnotation } from "@hostwright/core";
import { dig, type Fields, isFields } from "../data.ts";
import type { FieldProblem } from "./explain.ts";

const reported = new Set(["status"]);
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

function without(fields: Fields, keys: ReadonlySet<string>): Fields {
  if (!Object.keys(fields).some((key) => keys.has(key))) return fields;
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.has(key)));
}

/** The same object if nothing changes: most documents need no copy, and copies are a large part of a load's time. */
function edited(fields: Fields, key: string, edit: (inner: Fields) => Fields): Fields {
  const inner = fields[key];
  const result = isFields(inner) ? edit(inner) : inner;
  return result === inner ? fields : { ...fields, [key]: result };
}

/** The document without what `kubectl get -o yaml` adds to it. */
export function asWritten(document: Fields): Fields {
  return edited(without(document, reported), "metadata", (metadata) =>
    edited(without(metadata, setByServer), "annotations", (annotations) => without(annotations, setByTools)),
  );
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
