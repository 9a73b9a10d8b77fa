import type { Fleet, HostPool } from "@hostwright/core";
import { installChanges, newFields, specChanges, writtenOf } from "./fields.ts";
import type { FieldChange, PlanAction, PlanItem } from "./items.ts";
import { blockChanges } from "./offline-hosts.ts";

export interface Revisions {
  readonly before: Fleet;
  readonly after: Fleet;
}

export function sizeOf({ spec }: HostPool): number {
  return spec.replicas ?? Math.max(1, spec.adopt?.length ?? 0);
}

function poolItem(
  pool: HostPool,
  action: PlanAction,
  count: number,
  reason: string,
  changes: FieldChange[] = [],
): PlanItem[] {
  const { provider } = pool.spec.template.spec;
  const item = { action, kind: "HostPool", name: pool.metadata.name, provider, reason, changes } as const;
  if (action === "record" || action === "blocked") return changes.length > 0 ? [item] : [];
  return count > 0 ? [{ ...item, count }] : [];
}

function shrinking({ spec }: HostPool): PlanAction {
  return spec.hostSelector ? "wipe" : "delete";
}

export function removedPool(pool: HostPool): PlanItem[] {
  return pool.spec.deletionPolicy === "Delete"
    ? poolItem(pool, shrinking(pool), sizeOf(pool), "the pool is removed, with deletionPolicy Delete")
    : poolItem(pool, "orphan", sizeOf(pool), "the pool is removed, and its members keep running");
}

export function changedPool(was: HostPool | undefined, pool: HostPool, { before, after }: Revisions): PlanItem[] {
  const template = writtenOf(pool.metadata.name, pool.spec.template.spec, after);
  const earlier = was && writtenOf(pool.metadata.name, was.spec.template.spec, before);
  if (!template) return [];
  const known = new Set(was?.spec.adopt?.map(({ serverId }) => `${serverId}`));
  const adopted = pool.spec.adopt?.filter(({ serverId }) => !known.has(`${serverId}`)).length ?? 0;
  const adoptions = poolItem(pool, "adopt", adopted, "they are taken over as they are");
  if (!was || !earlier)
    return [...adoptions, ...poolItem(pool, "create", sizeOf(pool) - adopted, "the pool is new", newFields(template))];

  const all = specChanges(was, pool);
  const moved = all.filter(({ field }) => field === "template.spec.provider");
  if (moved.length > 0) return poolItem(pool, "blocked", 0, "this cannot change while the pool has members", moved);
  const [from, to] = [sizeOf(was), pool.spec.replicas ?? sizeOf(was)];
  const kept = Math.min(from, to);
  const scaling = all.filter(({ field }) => field === "replicas");
  const locations = all.filter(({ field, from, to }) => field === "spread.locations" && losesSome(from, to));
  const outdated = [...installChanges(earlier, template), ...blockChanges(earlier, template, "reboot"), ...locations];
  const inPlace = all.filter(({ field }) => field.startsWith("template.") || field === "previousName");
  const rolls = pool.spec.strategy !== "OnDelete";
  const members =
    outdated.length > 0
      ? poolItem(
          pool,
          rolls ? "replace" : "drift",
          kept,
          rolls ? "the pool's rolling update replaces them" : "the pool's strategy is OnDelete",
          outdated,
        )
      : poolItem(pool, "update", inPlace.length > 0 ? kept : 0, "they can change in place", inPlace);
  const listed = new Set([...scaling, ...locations, ...inPlace]);
  return [
    ...adoptions,
    ...members,
    ...poolItem(pool, "create", to - from - adopted, "the pool is scaled up", scaling),
    ...poolItem(pool, shrinking(pool), from + adopted - to, "the pool is scaled down", scaling),
    ...poolItem(
      pool,
      "record",
      0,
      "no server changes for this",
      all.filter((change) => !listed.has(change)),
    ),
  ];
}

function losesSome(from: unknown, to: unknown): boolean {
  return Array.isArray(from) && from.some((location) => !Array.isArray(to) || !to.includes(location));
}
