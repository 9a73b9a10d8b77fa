// How the puts of a revision are sent to an API server.
import { apiVersion, appliedSpec, type Put, type Resource, sameData } from "@hostwright/core";
import { ownershipOf } from "./ownership.ts";

const rehearseAllUpTo = 200;

/** What is sent to the server. */
export function manifestFor({ wanted, live }: Put): Resource {
  const { name, labels, annotations } = wanted.metadata;
  // The server removes a field that its only owner stops sending, so `replicas` is sent until somebody scales the pool.
  const spec = live && ownershipOf(live)?.replicas ? appliedSpec({ wanted, live }) : wanted.spec;
  const resourceVersion = sameData(spec, wanted.spec) ? undefined : live?.metadata.resourceVersion;
  return { apiVersion, kind: wanted.kind, metadata: { name, labels, annotations, resourceVersion }, spec } as Resource;
}

/** Which writes get a dry run first: all of an everyday revision, and one for each set of fields in a large one. */
export function rehearsalsFor(puts: readonly Put[]): readonly Put[] {
  if (puts.length === 1 && !puts[0]?.live?.metadata.deletionTimestamp) return [];
  if (puts.length <= rehearseAllUpTo) return puts;
  return [...new Map(puts.map((put) => [shapeOf(put), put])).values()];
}

function shapeOf({ wanted, live }: Put): string {
  const fields = JSON.stringify(wanted, (_key, value: unknown) => (typeof value === "object" ? value : 0));
  return `${live ? "update" : "create"} ${wanted.kind} ${fields}`;
}
