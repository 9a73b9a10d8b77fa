import { autoscalerName } from "../autoscaling/target.ts";
import { digest, sameData } from "../digest.ts";
import {
  autoscaledAnnotation,
  hasFinalizer,
  isRemoved,
  keyOf,
  poolLabel,
  type Resource,
  sourceAnnotation,
} from "../resources.ts";
import { appliedSpec } from "../revision.ts";
import { group } from "../schema/common.ts";
import type { Happening, HistoryItem } from "./item.ts";

/** The revision that last changed or removed an object and, after a space, its author. */
export const changeAnnotation = `${group}/change`;
/** Where other tools leave a revision. */
const revisionAnnotation = "org.opencontainers.image.revision";

export interface Commit {
  readonly revision: string;
  readonly author?: string;
}

const longestName = 200;

export function changeOf({ revision, author }: Commit): string {
  return author ? `${revision} ${author.slice(0, longestName)}` : revision;
}

/** The revision's objects, each saying which revision last changed it. One that is unchanged needs no write for that. */
export function withChanges(revision: readonly Resource[], stored: readonly Resource[], commit: Commit): Resource[] {
  const byKey = new Map(stored.map((resource) => [keyOf(resource), resource]));
  return revision.map((wanted) => {
    const live = byKey.get(keyOf(wanted));
    const labelled = Object.entries(wanted.metadata.labels ?? {}).every(
      ([key, value]) => live?.metadata.labels?.[key] === value,
    );
    const same = live && !isRemoved(live) && labelled && sameData(appliedSpec({ wanted, live }), live.spec);
    const change = same ? live.metadata.annotations?.[changeAnnotation] : changeOf(commit);
    if (change === undefined) return wanted;
    return {
      ...wanted,
      metadata: { ...wanted.metadata, annotations: { ...wanted.metadata.annotations, [changeAnnotation]: change } },
    };
  });
}

/** The stored objects that this revision removes, and whose removal may destroy something. */
export function removedBy(revision: readonly Resource[], stored: readonly Resource[]): Resource[] {
  const kept = new Set(revision.map(keyOf));
  const fromInventory = ({ metadata }: Resource): boolean => metadata.annotations?.[sourceAnnotation] !== undefined;
  return stored.filter(
    (live) => hasFinalizer(live) && !isRemoved(live) && fromInventory(live) && !kept.has(keyOf(live)),
  );
}

type Provenance = Pick<HistoryItem, "revision" | "actor" | "via">;

function provenanceOf({ metadata: { annotations = {}, changedBy } }: Resource): Provenance {
  if (changedBy !== undefined)
    return { revision: annotations[revisionAnnotation], actor: changedBy, via: "fieldManager" };
  const [, revision, actor] = /^(\S+)(?: (.+))?$/.exec(annotations[changeAnnotation] ?? "") ?? [];
  return { revision, actor, via: actor === undefined ? undefined : "commit" };
}

/** A request's value is `WORD:NONCE:WHO` when a command sent it. */
export function requesterOf(value: string | undefined): string | undefined {
  return value?.split(":").slice(2).join(":").slice(0, longestName) || undefined;
}

function actorOf(askedBy: Happening["askedBy"], { actor, via }: Provenance): Provenance {
  if (askedBy === "hostwright") return { actor: askedBy };
  if (askedBy === "autoscaler") return { actor: autoscalerName };
  if (typeof askedBy !== "object") return { actor, via };
  const requester = requesterOf(askedBy.request);
  return { actor: requester, via: requester === undefined ? undefined : "command" };
}

/** @param pool The pool that the object is a member of, if it is. */
export function historyItem(
  about: Resource,
  pool: Resource | undefined,
  happening: Happening,
  now: number,
): HistoryItem {
  const { action, key, serverId, reason, destroys, approval } = happening;
  const autoscaled = action === "create" && about.metadata.annotations?.[autoscaledAnnotation] !== undefined;
  const askedBy = autoscaled ? "autoscaler" : happening.askedBy;
  // A cloud pool's member is a copy of its template, so every change of it is the pool's.
  const copied = about.metadata.labels?.[poolLabel] !== undefined;
  const changed =
    askedBy === "unknown" || askedBy === "autoscaler"
      ? {}
      : provenanceOf(((askedBy === "pool" || copied) && pool) || about);
  return {
    at: new Date(now).toISOString(),
    kind: about.kind,
    name: about.metadata.name,
    action,
    serverId,
    reason: reason.slice(0, 500),
    revision: changed.revision,
    ...actorOf(askedBy, changed),
    approvedBy: approval === undefined ? undefined : (requesterOf(approval) ?? "somebody who set the annotation"),
    destroys: destroys || undefined,
    // A server is deleted once, however many managers set out to.
    id: digest("", [keyOf(about), action, action === "delete" ? serverId : key]).slice(0, 12),
  };
}
