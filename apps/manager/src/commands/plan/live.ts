import {
  differences,
  emptyRecord,
  type Fleet,
  fleetOf,
  type Host,
  keyOf,
  type Resource,
  recordOf,
  sameData,
} from "@hostwright/core";
import { type DryCase, type DryPorts, dryRun, type Rehearsal, resourcesOf } from "../../runtime/dry-run.ts";
import { groupBy } from "../../view/groups.ts";
import { someOf } from "../status/holds.ts";
import { ofKind } from "../status/stored.ts";
import { clusterItems } from "./cluster-items.ts";
import { policyChanges } from "./fields.ts";
import { selects } from "./fleet.ts";
import { about, type Decided, decided, hostItems } from "./host-items.ts";
import { inOrder, type Plan, type PlanItem } from "./items.ts";
import { objectItems, retainedItems } from "./object-items.ts";
import { type DecidedPool, isRolled, poolItems } from "./pool-items.ts";
import { verifySpecs } from "./verify.ts";

export interface LiveCase extends Pick<DryCase, "inCluster" | "timeoutMs"> {
  /** Undefined where there is no state. */
  readonly stored: readonly Resource[] | undefined;
  /** Stands in for the last applied revision where there is no state. */
  readonly base?: readonly Resource[];
  readonly revision: readonly Resource[];
}

/** A HostProvider whose account cannot be used, so that nothing is known of its hosts. */
export interface BlindAccount {
  readonly provider: string;
  readonly reason: string;
}

/** A plan whose `errors` leave out the blind accounts. */
export interface RehearsedPlan extends Plan {
  readonly blind: readonly BlindAccount[];
  /** The objects as the dry run left them. */
  readonly resources: readonly Resource[];
}

function serverKey(provider: string, serverId: string | undefined): string {
  return `${provider}/${serverId}`;
}

/** The servers whose Hosts this revision lets go of. A renamed or adopting Host keeps its server. */
function orphanItems(before: readonly Resource[], after: Fleet): PlanItem[] {
  const kept = new Set([...after.hosts.values()].map(({ spec, status }) => serverKey(spec.provider, status?.serverId)));
  const listed = new Set<string>();
  const listedInFull = new Set<string>();
  for (const [name, { status }] of after.hostProviders) {
    for (const { serverId } of status?.orphans ?? []) listed.add(serverKey(name, serverId));
    if (status?.orphanCount === (status?.orphans?.length ?? 0)) listedInFull.add(name);
  }
  const isOrphaned = ({ metadata, spec, status }: Host): boolean => {
    const key = serverKey(spec.provider, status?.serverId);
    if (after.hosts.has(metadata.name) || status?.serverId === undefined || kept.has(key)) return false;
    return listedInFull.has(spec.provider) ? listed.has(key) : status.phase !== "Vanished";
  };
  return ofKind(before, "Host")
    .filter(isOrphaned)
    .map((host) => ({
      ...about(host),
      action: "orphan",
      reason: "it is removed, and its server keeps running",
      changes: [],
    }));
}

function orphanMarkItems({ hostProviders }: Fleet): PlanItem[] {
  const reason = "it is an orphan whose mark still says Delete, which becomes Retain";
  return [...hostProviders].flatMap(([provider, { spec, status }]) => {
    const due = spec.mode === "Observe" ? [] : (status?.orphans ?? []).filter(({ markedDelete }) => markedDelete);
    return due.map(
      ({ host: name, serverId }): PlanItem => ({
        action: "update",
        kind: "Host",
        name,
        provider,
        serverId,
        reason,
        changes: [],
      }),
    );
  });
}

function oldOrphanNotes(after: Fleet, items: readonly PlanItem[]): string[] {
  const fresh = groupBy(
    items.filter(({ action, kind }) => action === "orphan" && kind === "Host"),
    ({ provider = "" }) => provider,
  );
  return [...after.hostProviders].flatMap(([name, { status }]) => {
    const planned = new Set(fresh.get(name)?.map(({ serverId }) => serverId));
    const count = (status?.orphanCount ?? 0) - planned.size;
    const names = (status?.orphans ?? []).filter(({ serverId }) => !planned.has(serverId)).map(({ host }) => host);
    return count > 0 ? [`Orphans at ${name} that keep running (${count}): ${someOf(names, 10)}.`] : [];
  });
}

function policyItems(before: readonly Resource[], revision: readonly Resource[]): PlanItem[] {
  const earlier = new Map(before.map((resource) => [keyOf(resource), resource]));
  return revision.flatMap((resource): PlanItem[] => {
    const was = earlier.get(keyOf(resource));
    const changes = was && !sameData(was.spec, resource.spec) ? policyChanges(was, resource) : [];
    const { kind, metadata } = resource;
    return changes.length > 0
      ? [{ action: "record", kind, name: metadata.name, reason: "a policy changes", changes }]
      : [];
  });
}

function relabelItems(before: readonly Resource[], after: Fleet): PlanItem[] {
  const pools = ofKind(before, "HostPool");
  return ofKind(before, "Host").flatMap((was): PlanItem[] => {
    const { metadata, spec } = was;
    const host = after.hosts.get(metadata.name);
    if (!host || spec.state !== "Available" || sameData(metadata.labels, host.metadata.labels)) return [];
    const left = pools.find((pool) => selects(pool, was) && !selects(pool, { ...was, metadata: host.metadata }));
    const reason = `it no longer matches pool ${left?.metadata.name}; as a member it keeps running, and leaves when it is next replaced`;
    const changes = differences(metadata.labels ?? {}, host.metadata.labels ?? {});
    return left ? [{ ...about(host), action: "record", reason, changes }] : [];
  });
}

/** Its hosts are listed with what they would do once they have an address. */
function addressItems({ others }: Rehearsal): PlanItem[] {
  return others.flatMap(({ resource: { kind, metadata }, summary }): PlanItem[] =>
    kind === "HostAddressPool" && summary?.severity === "blocked"
      ? [{ action: "blocked", kind, name: metadata.name, reason: `${summary.reason}: ${summary.message}`, changes: [] }]
      : [],
  );
}

/** One kind's listing may fail in an account whose servers can be listed. A pool that spreads needs its groups'. */
function unseenObjects({ objects, others }: Rehearsal, blind: ReadonlySet<string>): string[] {
  const unseen = [
    ...objects.filter(
      ({ resource, purpose, summary }) =>
        !purpose &&
        !blind.has(resource.spec.provider) &&
        (summary?.unseen || (summary?.severity !== "ready" && summary?.severity !== "blocked")),
    ),
    ...others.filter(
      ({ resource, summary }) =>
        resource.kind === "HostPool" && summary?.unseen && !blind.has(resource.spec.template.spec.provider),
    ),
  ];
  return [...groupBy(unseen, ({ summary }) => summary?.message ?? "")].map(([message, alike]) => {
    const names = alike.map(({ resource }) => `${resource.kind} ${resource.metadata.name}`);
    return `Nothing is known of ${someOf(names, 5)}. ${message}`;
  });
}

export function describeBlind({ provider, reason }: BlindAccount): string {
  return `Nothing is known of the hosts at ${provider}. ${reason}`;
}

/** What could not be seen is never taken for unchanged. */
function blindSpots(rehearsal: Rehearsal): Pick<RehearsedPlan, "blind" | "errors" | "notes"> {
  const { hosts, others } = rehearsal;
  const unready = others.filter(({ summary }) => summary?.severity === "unknown" || summary?.severity === "blocked");
  const accounts = unready.filter(({ resource }) => resource.kind === "HostProvider");
  const blind = new Set(accounts.map(({ resource }) => resource.metadata.name));
  const unseen = hosts.filter(
    ({ host, purpose, summary }) =>
      !purpose &&
      summary?.severity !== "ready" &&
      summary?.severity !== "blocked" &&
      summary?.reason !== "Renaming" &&
      !blind.has(host.spec.provider),
  );
  const names = someOf(
    unseen.map(({ host }) => host.metadata.name),
    5,
  );
  const { transientError, failure } = unseen[0] ? recordOf(unseen[0].host) : emptyRecord;
  const cause = (transientError ?? failure)?.fault.message ?? unseen[0]?.summary?.message ?? "";
  return {
    blind: accounts.map(({ resource, summary }) => ({
      provider: resource.metadata.name,
      reason: summary?.message ?? "",
    })),
    errors: [
      ...(unseen.length > 0 ? [`Nothing is known of ${names}. ${cause}`] : []),
      ...unseenObjects(rehearsal, blind),
    ],
    notes: unready
      .filter(({ resource, summary }) => resource.kind === "HostCluster" && summary?.severity === "unknown")
      .map(
        ({ resource, summary }) =>
          `Changes to the Nodes of ${resource.metadata.name} are left out: ${summary?.message}.`,
      ),
  };
}

function poolsOf({ others }: Rehearsal, hosts: readonly Decided[]): DecidedPool[] {
  const members = groupBy(hosts, ({ host }) => host.status?.pool ?? "");
  return others.flatMap(({ resource: pool, summary }) =>
    pool.kind === "HostPool" ? [{ pool, summary, members: members.get(pool.metadata.name) ?? [] }] : [],
  );
}

export async function rehearsePlan(
  ports: DryPorts,
  { stored, base, revision, ...rest }: LiveCase,
): Promise<RehearsedPlan> {
  const before = stored ?? (base ? resourcesOf(await dryRun(ports, { ...rest, stored: [], revision: base })) : []);
  const rehearsal = await dryRun(ports, { ...rest, stored: before, revision });
  const resources = resourcesOf(rehearsal);
  const after = fleetOf(resources, ports.providers);
  const hosts = rehearsal.hosts
    .filter(({ summary }) => !summary?.unseen)
    .map((view) => decided(view, after, ports.clock.now()));
  const pools = poolsOf(rehearsal, hosts);
  const pooled = new Set(pools.flatMap(({ members }) => members));
  const ofHosts = [...hosts.filter((host) => !pooled.has(host)).flatMap(hostItems), ...pools.flatMap(poolItems)];
  const items = inOrder([
    ...ofHosts,
    ...rehearsal.objects
      .filter(({ summary }) => !summary?.unseen)
      .flatMap((view) => objectItems(view, { fleet: after, hosts, items: ofHosts })),
    ...retainedItems(before, after),
    ...addressItems(rehearsal),
    ...clusterItems(rehearsal, before, hosts),
    ...orphanItems(before, after),
    ...orphanMarkItems(after),
    ...policyItems(before, revision),
    ...relabelItems(before, after),
  ]);

  const installed = [
    ...hosts.filter(({ purpose }) => ["create", "recreate", "replace"].includes(purpose?.verb ?? "")),
    ...pools.flatMap((pool) =>
      pool.members.filter((member) => isRolled(pool, member) && member.purpose?.verb !== "replace"),
    ),
  ];
  const refused = await verifySpecs(ports, installed);
  const { blind, errors, notes } = blindSpots(rehearsal);
  return {
    basis: stored ? "state" : "providers",
    items,
    notes: [...notes, ...oldOrphanNotes(after, items)],
    errors: [...errors, ...refused],
    blind,
    resources,
  };
}

/** What the engine would do to reach a revision, by its own decisions on live observations. */
export async function planLive(ports: DryPorts, liveCase: LiveCase): Promise<Plan> {
  const { basis, items, notes, errors, blind } = await rehearsePlan(ports, liveCase);
  return { basis, items, notes, errors: [...blind.map(describeBlind), ...errors] };
}
