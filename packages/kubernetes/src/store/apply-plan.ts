import { apiVersion, keyOf, poolLabel, type Resource, sameData } from "@hostwright/core";
import { ownershipOf } from "./ownership.ts";

export interface Put {
  readonly wanted: Resource;
  readonly live: Resource | undefined;
}

export interface ApplyPlan {
  readonly puts: readonly Put[];
  readonly prunes: readonly Resource[];
  readonly problems: readonly string[];
}

type Strings = Readonly<Record<string, string>>;

const rehearseAllUpTo = 200;

function isMember(live: Resource): boolean {
  return live.metadata.labels?.[poolLabel] !== undefined && !ownershipOf(live)?.labels.includes(poolLabel);
}

/** The inventory's spec, with the live `replicas` where the inventory has none. */
export function specFor(wanted: Resource, live: Resource | undefined): Resource["spec"] {
  if (wanted.kind !== "HostPool" || live?.kind !== "HostPool") return wanted.spec;
  return { ...wanted.spec, replicas: wanted.spec.replicas ?? live.spec.replicas };
}

function inStep(wanted: Strings = {}, live: Strings = {}, owned: readonly string[]): boolean {
  return owned.length === Object.keys(wanted).length && owned.every((key) => wanted[key] === live[key]);
}

function isUnchanged({ wanted, live }: Put): boolean {
  const owned = live && ownershipOf(live);
  if (!owned || live.metadata.deletionTimestamp) return false;
  return (
    sameData(specFor(wanted, live), live.spec) &&
    inStep(wanted.metadata.labels, live.metadata.labels, owned.labels) &&
    inStep(wanted.metadata.annotations, live.metadata.annotations, owned.annotations)
  );
}

export function planApply(revision: readonly Resource[], stored: readonly Resource[]): ApplyPlan {
  const unlisted = new Map(stored.map((resource) => [keyOf(resource), resource]));
  const puts: Put[] = [];
  const problems: string[] = [];
  for (const wanted of revision) {
    const key = keyOf(wanted);
    const live = unlisted.get(key);
    unlisted.delete(key);
    if (live && isMember(live))
      problems.push(`${key}: a member of the pool ${live.metadata.labels?.[poolLabel]} has this name`);
    else if (!isUnchanged({ wanted, live })) puts.push({ wanted, live });
  }
  const prunable = (live: Resource): boolean =>
    ownershipOf(live) !== undefined && !isMember(live) && !live.metadata.deletionTimestamp;
  return { puts, prunes: [...unlisted.values()].filter(prunable), problems };
}

/** What is sent to the server. */
export function manifestFor({ wanted, live }: Put): Resource {
  const { name, labels, annotations } = wanted.metadata;
  // The server removes a field that its only owner stops sending, so `replicas` is sent until somebody scales the pool.
  const spec = live && ownershipOf(live)?.replicas ? specFor(wanted, live) : wanted.spec;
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
