import { sameData } from "./digest.ts";
import { keyOf, poolLabel, type Resource } from "./resources.ts";

/** The keys that earlier revisions set on an object, and that a later one may therefore remove. */
export interface AppliedKeys {
  readonly labels: readonly string[];
  readonly annotations: readonly string[];
}

export interface Put {
  readonly wanted: Resource;
  readonly live: Resource | undefined;
}

export interface RevisionPlan {
  readonly puts: readonly Put[];
  readonly prunes: readonly Resource[];
  /** If there are any, nothing may be written. */
  readonly problems: readonly string[];
}

type Strings = Readonly<Record<string, string>>;

/** The inventory's spec, with the live `replicas` where neither the inventory nor an autoscaler gives the size. */
export function appliedSpec({ wanted, live }: Put): Resource["spec"] {
  if (wanted.kind !== "HostPool" || live?.kind !== "HostPool" || wanted.spec.autoscaling) return wanted.spec;
  return { ...wanted.spec, replicas: wanted.spec.replicas ?? live.spec.replicas };
}

/** A live object's labels or annotations after a put: other people's stay. */
export function appliedStrings(wanted: Strings = {}, live: Strings = {}, applied: readonly string[] = []): Strings {
  return { ...Object.fromEntries(Object.entries(live).filter(([key]) => !applied.includes(key))), ...wanted };
}

function inStep(wanted: Strings = {}, live: Strings = {}, applied: readonly string[]): boolean {
  return (
    applied.length === Object.keys(wanted).length &&
    applied.every((key) => Object.hasOwn(wanted, key) && wanted[key] === live[key])
  );
}

function isUnchanged(wanted: Resource, live: Resource, applied: AppliedKeys | undefined): boolean {
  if (!applied || live.metadata.deletionTimestamp) return false;
  return (
    sameData(appliedSpec({ wanted, live }), live.spec) &&
    inStep(wanted.metadata.labels, live.metadata.labels, applied.labels) &&
    inStep(wanted.metadata.annotations, live.metadata.annotations, applied.annotations)
  );
}

/**
 * What any store has to write and to prune in order to hold a revision.
 * @param appliedOf Gives undefined for an object that no revision has written.
 */
export function planRevision(
  revision: readonly Resource[],
  stored: readonly Resource[],
  appliedOf: (live: Resource) => AppliedKeys | undefined,
): RevisionPlan {
  const poolOf = (live: Resource): string | undefined =>
    appliedOf(live)?.labels.includes(poolLabel) ? undefined : live.metadata.labels?.[poolLabel];
  const unlisted = new Map(stored.map((resource) => [keyOf(resource), resource]));
  const puts: Put[] = [];
  const problems: string[] = [];
  for (const wanted of revision) {
    const key = keyOf(wanted);
    const live = unlisted.get(key);
    unlisted.delete(key);
    const pool = live && poolOf(live);
    if (pool !== undefined) problems.push(`${key}: a member of the pool ${pool} has this name`);
    else if (!live || !isUnchanged(wanted, live, appliedOf(live))) puts.push({ wanted, live });
  }
  const prunable = (live: Resource): boolean =>
    appliedOf(live) !== undefined && poolOf(live) === undefined && !live.metadata.deletionTimestamp;
  return { puts, prunes: [...unlisted.values()].filter(prunable), problems };
}
