import { type Fleet, judgeBudget, keyOf, type Providers, type Resource, sameData } from "@hostwright/core";
import { groupBy } from "../status/holds.ts";
import { ofKind } from "../status/stored.ts";
import { specChanges } from "./fields.ts";
import { fleetOf } from "./fleet.ts";
import { inOrder, type Plan, type PlanItem } from "./items.ts";
import { changedHost, removedHost, versionOf } from "./offline-hosts.ts";
import { changedPool, type Revisions, removedPool, sizeOf } from "./offline-pools.ts";

function changedSettings(was: Resource, now: Resource): PlanItem {
  const changes = specChanges(was, now);
  const item = { kind: now.kind, name: now.metadata.name, changes };
  return changes.some(({ field }) => field === "type" || field === "fleet")
    ? { ...item, action: "blocked", reason: "type and fleet cannot change while it has hosts" }
    : { ...item, action: "record", reason: "its settings change" };
}

function recorded({ kind, metadata }: Resource, reason: string): PlanItem {
  return { action: "record", kind, name: metadata.name, reason, changes: [] };
}

function changedItems(was: Resource | undefined, now: Resource, revisions: Revisions): PlanItem[] {
  if (now.kind === "HostPool") return changedPool(was?.kind === "HostPool" ? was : undefined, now, revisions);
  if (now.kind !== "Host") return [was ? changedSettings(was, now) : recorded(now, "it is new")];
  const after = versionOf(now, revisions.after);
  return after
    ? changedHost(was?.kind === "Host" ? versionOf(was, revisions.before) : undefined, after, revisions.after)
    : [];
}

function removedItems(was: Resource, before: Fleet): PlanItem[] {
  if (was.kind === "HostPool") return removedPool(was);
  const version = was.kind === "Host" ? versionOf(was, before) : undefined;
  return [version ? removedHost(version) : recorded(was, "it is removed")];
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
    const { granted } = judgeBudget({
      budget: "destroy",
      spent: [],
      limit: (after.hostProviders.get(provider) ?? before.hostProviders.get(provider))?.spec.maxDestroy,
      marked: (cloudPools.get(provider) ?? []).reduce(
        (sum, pool) => sum + sizeOf(pool),
        hosts.get(provider)?.length ?? 0,
      ),
      requests: [],
      held: asking.reduce((sum, { count = 1 }) => sum + count, 0),
      unused: [],
      now: 0,
    });
    if (!granted) for (const item of asking) held.add(item);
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
    return sameData(was?.spec, now.spec) ? [] : changedItems(was, now, revisions);
  });
  const removed = [...unmatched.values()].flatMap((was) => removedItems(was, revisions.before));
  const items = [...changed, ...removed].map((item) => withStandBy(item, revisions.after));
  return { basis: "revision", items: inOrder(withHolds(items, revisions)), notes: [], errors: [] };
}
