import type { SourceStatus, Store } from "@hostwright/core";
import { type FleetOverview, wantedReplicas } from "../http/observed.ts";
import { controlPlaneRows, memberRow } from "../view/control-plane.ts";
import { concernsOf } from "./concerns.ts";
import { factsFrom } from "./facts.ts";
import { listedHost, listedObjects, listedOrphans } from "./lists.ts";
import type { Certificate, FleetView, HostRow, PoolCard, ProviderCard, Tally } from "./model.ts";
import { inOrder, type Judged, type Listed, pageOf, verdictOf } from "./rows.ts";
import { hintFor, matching, parseQuery } from "./search.ts";

/** All that the page shows comes from these. */
export interface Sights {
  readonly overview: FleetOverview;
  /** Undefined where no source is followed, or none has been read yet. */
  readonly source: () => SourceStatus | undefined;
  readonly certificates?: { waiting(): readonly Certificate[] };
  readonly store: Pick<Store, "isCurrent" | "readHistory">;
  readonly now: () => number;
}

const certificatesShown = 10;

function emptyTally(): Tally {
  return { blocked: 0, stalled: 0, unknown: 0, working: 0, ready: 0 };
}

function tallies(hosts: readonly Listed[], keyOf: (row: HostRow) => string | undefined): (key: string) => Tally {
  const byKey = new Map<string | undefined, Tally>();
  for (const { row } of hosts) {
    const tally = byKey.get(keyOf(row)) ?? emptyTally();
    tally[row.tone]++;
    byKey.set(keyOf(row), tally);
  }
  return (key) => byKey.get(key) ?? emptyTally();
}

function phasesOf(hosts: readonly Listed[]): FleetView["phases"] {
  const counts = new Map<string, number>();
  for (const { row } of hosts) counts.set(row.phase, (counts.get(row.phase) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => (a < b ? -1 : 1));
}

function providerCards(overview: FleetOverview, others: readonly Judged[], hosts: readonly Listed[]): ProviderCard[] {
  const tallyOf = tallies(hosts, ({ provider }) => provider);
  const accounts = new Map(overview.accounts().map((account) => [account.hostProvider.metadata.name, account]));
  return others.flatMap(({ resource: { kind, metadata, spec }, verdict }) => {
    if (kind !== "HostProvider") return [];
    const { name } = metadata;
    const { leads = false, listedAt, allowances: budgets = [] } = accounts.get(name) ?? {};
    return { ...verdict, name, type: spec.type, hosts: tallyOf(name), leads, listedAt, budgets };
  });
}

function poolCards(others: readonly Judged[], hosts: readonly Listed[]): PoolCard[] {
  const tallyOf = tallies(hosts, ({ pool }) => pool);
  return others.flatMap(({ resource, verdict }) => {
    if (resource.kind !== "HostPool") return [];
    const { name } = resource.metadata;
    const { replicas: members = 0, readyReplicas: ready = 0, updatedReplicas: updated = 0 } = resource.status ?? {};
    return { ...verdict, name, hosts: tallyOf(name), wanted: wantedReplicas(resource), members, ready, updated };
  });
}

function clusterCards(others: readonly Judged[]): FleetView["clusters"] {
  return others.flatMap(({ resource, verdict }) => {
    if (resource.kind !== "HostCluster") return [];
    const members = resource.status?.controlPlane?.members ?? [];
    const facts = factsFrom([
      ...controlPlaneRows(resource),
      ...members.map((it) => memberRow({ ...it, certificatesExpireAt: undefined })),
    ]);
    return { ...verdict, name: resource.metadata.name, facts };
  });
}

function orphanCount(others: readonly Judged[]): number {
  const counts = others.map(({ resource }) => (resource.kind === "HostProvider" && resource.status?.orphanCount) || 0);
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Its size does not depend on the number of hosts. */
export function fleetView({ overview, now, ...sights }: Sights, query: string, page: number): FleetView {
  const hosts = overview.hosts().map(listedHost);
  const others = overview
    .others()
    .map(({ resource, summary }) => ({ resource, verdict: verdictOf(resource, summary) }))
    .sort((a, b) => (a.resource.metadata.name < b.resource.metadata.name ? -1 : 1));
  const source = sights.source();
  const outOfDate = sights.store.isCurrent() ? undefined : "It cannot be read, so this page may be out of date.";
  const waiting = (sights.certificates?.waiting() ?? []).toSorted((a, b) => a.since - b.since);
  const terms = parseQuery(query);
  const exact = terms.map(({ text }) => text);
  const phaseTerms = terms.filter(({ field }) => field === "phase");
  const inAnyPhase = matching(
    hosts,
    terms.filter((term) => !phaseTerms.includes(term)),
  );
  const orphans = listedOrphans(others);
  return {
    now: now(),
    source: source && { location: source.source, revision: source.revision, healthy: !source.problems?.length },
    hosts: tallies(hosts, () => "all")("all"),
    phases: phasesOf(inAnyPhase),
    concerns: concernsOf({ hosts, others, source, storeProblem: outOfDate ?? overview.storeProblem }),
    providers: providerCards(overview, others, hosts),
    pools: poolCards(others, hosts),
    clusters: clusterCards(others),
    certificates: { count: waiting.length, oldest: waiting.slice(0, certificatesShown) },
    hint: hintFor(terms),
    found: pageOf(inOrder(matching(inAnyPhase, phaseTerms), exact), page, ({ row }) => row),
    objects: pageOf(inOrder(matching(listedObjects(others), terms), exact), page, ({ row }) => row),
    orphans: pageOf(matching(orphans, terms), page, ({ row }) => row),
    unnamedOrphans: orphanCount(others) - orphans.length,
  };
}
