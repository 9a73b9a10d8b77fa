import {
  type Fleet,
  type HostPool,
  judgeDestruction,
  keyOf,
  type Providers,
  type Resource,
  sameData,
} from "@hostwright/core";
import { groupBy } from "../status/holds.ts";
import { ofKind } from "../status/stored.ts";
import { installChanges, newFields, specChanges, writtenOf } from "./fields.ts";
import { fleetOf } from "./fleet.ts";
import { type FieldChange, inOrder, type Plan, type PlanAction, type PlanItem } from "./items.ts";
import { blockChanges, changedHost, removedHost, versionOf } from "./offline-hosts.ts";

interface Revisions {
  readonly before: Fleet;
  readonly after: Fleet;
}

function sizeOf({ spec }: HostPool): number {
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

function removedPool(pool: HostPool): PlanItem[] {
  return pool.spec.deletionPolicy === "Delete"
    ? poolItem(pool, shrinking(pool), sizeOf(pool), "the pool is removed, with deletionPolicy Delete")
    : poolItem(pool, "orphan", sizeOf(pool), "the pool is removed, and its members keep running");
}

function changedPool(was: HostPool | undefined, pool: HostPool, { before, after }: Revisions): PlanItem[] {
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

function compare(was: Resource | undefined, now: Resource | undefined, revisions: Revisions): PlanItem[] {
  if (was?.kind === "Host" || now?.kind === "Host") {
    const before = versionOf(was?.kind === "Host" ? was : undefined, revisions.before);
    const after = versionOf(now?.kind === "Host" ? now : undefined, revisions.after);
    return after ? changedHost(before, after) : before ? [removedHost(before)] : [];
  }
  if (now?.kind === "HostPool") return changedPool(was?.kind === "HostPool" ? was : undefined, now, revisions);
  if (was?.kind === "HostPool") return removedPool(was);
  const resource = now ?? was;
  const reason = !was ? "it is new" : now ? "its settings change" : "it is removed";
  const changes = was && now ? specChanges(was, now) : [];
  const pinned = changes.some(({ field }) => field === "type" || field === "fleet");
  const verdict = pinned
    ? ({ action: "blocked", reason: "type and fleet cannot change while it has hosts" } as const)
    : ({ action: "record", reason } as const);
  return resource ? [{ ...verdict, kind: resource.kind, name: resource.metadata.name, changes }] : [];
}

/** A paused object, or one at a provider that only observes, changes no server. */
function withStandBy(item: PlanItem, after: Fleet): PlanItem {
  const observing = after.hostProviders.get(item.provider ?? "")?.spec.mode === "Observe";
  const paused = (item.kind === "Host" ? after.hosts : after.pools).get(item.name)?.spec.paused;
  if (!item.provider || !(observing || paused) || ["record", "drift", "orphan", "blocked"].includes(item.action))
    return item;
  const why = observing ? "its provider's mode is Observe" : "it is paused";
  return { ...item, action: "blocked", reason: `${why}; it would ${item.action}: ${item.reason}`, disks: undefined };
}

/** The guard's verdict, supposing that nothing else was destroyed in the last hour. */
function withHolds(items: readonly PlanItem[], { before, after }: Revisions): PlanItem[] {
  const running = (name: string): boolean =>
    (before.hosts.get(name)?.spec.state ?? "Provisioned") === "Provisioned" && before.hosts.has(name);
  const counted = items.filter(({ action, kind, name }) =>
    kind === "Host"
      ? ["delete", "wipe", "replace"].includes(action) && running(after.hosts.get(name)?.spec.previousName ?? name)
      : action === "delete" || action === "wipe",
  );
  const hosts = groupBy(before.hosts.values(), ({ spec }) => (spec.state === "Absent" ? "" : spec.provider));
  const cloudPools = groupBy(new Set(before.pools.values()), ({ spec }) =>
    spec.hostSelector ? "" : spec.template.spec.provider,
  );
  const held = new Set<PlanItem>();
  for (const [provider, asking] of groupBy(counted, ({ provider = "" }) => provider)) {
    const { answer } = judgeDestruction({
      record: undefined,
      maxDestroy: (after.hostProviders.get(provider) ?? before.hostProviders.get(provider))?.spec.maxDestroy,
      marked: (cloudPools.get(provider) ?? []).reduce(
        (sum, pool) => sum + sizeOf(pool),
        hosts.get(provider)?.length ?? 0,
      ),
      asking: asking.reduce((sum, { count = 1 }) => sum + count, 0),
      approved: 0,
      held: 0,
      now: 0,
    });
    if (answer === "held") for (const item of asking) held.add(item);
  }
  const hold = {
    reason: "MassChange",
    message: "More servers would be lost within an hour than maxDestroy allows.",
  } as const;
  return items.map((item) => (held.has(item) ? { ...item, held: hold } : item));
}

/** What a revision changes, supposing that the fleet is as an earlier one describes it. It asks no provider. */
export function planOffline(base: readonly Resource[], revision: readonly Resource[], providers: Providers): Plan {
  const revisions = { before: fleetOf(base, providers), after: fleetOf(revision, providers) };
  const unmatched = new Map(base.map((resource) => [keyOf(resource), resource]));
  const renamed = new Map(
    ofKind(revision, "Host", "HostPool").map((resource): [Resource, string] => [
      resource,
      keyOf({ kind: resource.kind, metadata: { name: resource.spec.previousName ?? "" } }),
    ]),
  );
  const changed = revision.flatMap((now) => {
    const key = unmatched.has(keyOf(now)) ? keyOf(now) : (renamed.get(now) ?? "");
    const was = unmatched.get(key);
    unmatched.delete(key);
    return sameData(was?.spec, now.spec) ? [] : compare(was, now, revisions);
  });
  const removed = [...unmatched.values()].flatMap((was) => compare(was, undefined, revisions));
  const items = [...changed, ...removed].map((item) => withStandBy(item, revisions.after));
  return { basis: "revision", items: inOrder(withHolds(items, revisions)), notes: [], errors: [] };
}
