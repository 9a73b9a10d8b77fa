import {
  addressCount,
  boundProvider,
  conditionOf,
  type Host,
  type HostAddressPool,
  type HostCluster,
  type HostPool,
  holderOf,
  inventoryLease,
  isObjectResource,
  type Leases,
  type ObjectResource,
  providerLease,
  type Resource,
  type SourceStatus,
  type Store,
  type Summary,
  second,
} from "@hostwright/core";
import type { AccountState } from "@hostwright/engine";
import type { Certificates } from "../runtime/certificates.ts";
import { readinessOf } from "../view/readiness.ts";
import { type FleetOverview, wantedReplicas } from "./observed.ts";

export interface Measured {
  readonly overview: FleetOverview;
  readonly leases: Pick<Leases, "holds">;
  readonly store: Pick<Store, "isCurrent">;
  /** The outcome of the last look at the source, if this manager is the one that follows it. */
  readonly source: () => SourceStatus | undefined;
  readonly certificates: Pick<Certificates, "waiting" | "onVerdict">;
  readonly now: () => number;
}

/** Each gauge's help and labels, by its name after `hostwright_`. No label names a host. */
export const gauges = {
  hosts: ["Hosts, by phase and the status of their Ready condition.", "provider", "phase", "ready"],
  hosts_stalled: ["Hosts that have failed and are being retried, or that need a person.", "provider"],
  hosts_drifted: ["Hosts whose server differs from the inventory in a way that needs a new server.", "provider"],
  hosts_held: ["Hosts that wait for hostwright approve.", "provider"],
  hosts_in_flight: ["Hosts that take one of the provider's maxInFlight.", "provider"],
  hosts_queued: ["Hosts with an action that waits for a worker.", "provider"],
  orphans: ["Servers with this fleet's mark and no Host.", "provider"],
  provider_ready: ["1 if the account can be listed and acted on.", "provider", "type"],
  listing_age_seconds: ["Time since the newest complete listing began.", "provider"],
  budget_remaining_requests: ["Requests left of the account's hourly allowance.", "provider", "bucket"],
  budget_hourly_requests: ["The account's hourly allowance.", "provider", "bucket"],
  pool_replicas: ["A pool's members: wanted, current, ready and updated.", "pool", "state"],
  objects: [
    "Networks, firewalls, placement groups and load balancers, by the status of their Ready condition.",
    "provider",
    "kind",
    "ready",
  ],
  objects_stalled: ["Those that have failed and are being retried, or that need a person.", "provider", "kind"],
  objects_drifted: ["Those that differ from the inventory in a way that would take a new one.", "provider", "kind"],
  objects_held: ["Those that wait for hostwright approve.", "provider", "kind"],
  balancer_targets: ["A load balancer's targets: healthy, unhealthy and unknown.", "balancer", "health"],
  address_pool_addresses: ["An address pool's addresses: total and allocated.", "pool", "state"],
  address_pool_exhausted: ["1 if a host waits because all of the pool's addresses are given out.", "pool"],
  cluster_ready: ["1 if the cluster's Nodes can be seen.", "cluster"],
  cluster_stalled: ["1 if a cluster that Hostwright builds needs a person.", "cluster"],
  cluster_quorum: ["1 if its etcd answers with a quorum and has no alarm.", "cluster"],
  cluster_members: ["The members of its etcd as last seen: healthy and unhealthy.", "cluster", "health"],
  cluster_versions: ["1 for each version that its members or its workers run.", "cluster", "role", "version"],
  cluster_certificates_remaining_seconds: [
    "Time until the first of its members' or its authorities' certificates ends.",
    "cluster",
    "of",
  ],
  csrs_waiting: ["Kubelet certificate requests that wait for their host's facts.", "cluster"],
  source_healthy: ["1 if the newest revision is in force, 0 if it is unreadable or invalid."],
  lease_held: ["1 if this manager holds the lease.", "lease"],
  store_healthy: ["1 if the view of the store is current and the last write to it succeeded."],
} as const;

export type GaugeName = keyof typeof gauges;

/** Adds to a series. The labels' values come in the order of `gauges`. */
export type Add = (name: GaugeName, value: number | boolean, ...labels: string[]) => void;

function isReady({ status }: Resource): boolean {
  return conditionOf(status, "Ready")?.status === "True";
}

function measureHost(host: Host, add: Add): void {
  const { status } = host;
  const provider = boundProvider(host);
  const ready = conditionOf(status, "Ready")?.status ?? "Unknown";
  add("hosts", 1, provider, status?.phase ?? "Pending", ready.toLowerCase());
  if (conditionOf(status, "Stalled")) add("hosts_stalled", 1, provider);
  if (conditionOf(status, "Drifted")) add("hosts_drifted", 1, provider);
  if (status?.hold) add("hosts_held", 1, provider);
}

function measureAccount({ hostProvider, listedAt, allowances, ...account }: AccountState, now: number, add: Add): void {
  const { name } = hostProvider.metadata;
  for (const gauge of ["hosts_stalled", "hosts_drifted", "hosts_held"] as const) add(gauge, 0, name);
  add("hosts_in_flight", account.inFlight, name);
  add("hosts_queued", account.queued, name);
  add("orphans", hostProvider.status?.orphanCount ?? 0, name);
  add("provider_ready", isReady(hostProvider), name, hostProvider.spec.type);
  if (listedAt !== undefined) add("listing_age_seconds", (now - listedAt) / second, name);
  for (const { bucket, perHour, remaining } of allowances) {
    add("budget_remaining_requests", Math.max(0, remaining), name, bucket || "all");
    add("budget_hourly_requests", perHour, name, bucket || "all");
  }
}

function measurePool(pool: HostPool, add: Add): void {
  const { metadata, status } = pool;
  add("pool_replicas", wantedReplicas(pool), metadata.name, "wanted");
  add("pool_replicas", status?.replicas ?? 0, metadata.name, "current");
  add("pool_replicas", status?.readyReplicas ?? 0, metadata.name, "ready");
  add("pool_replicas", status?.updatedReplicas ?? 0, metadata.name, "updated");
}

function measureObject(object: ObjectResource, add: Add): void {
  const { kind, metadata, status } = object;
  const provider = holderOf(object);
  add("objects", 1, provider, kind, (conditionOf(status, "Ready")?.status ?? "Unknown").toLowerCase());
  add("objects_stalled", conditionOf(status, "Stalled") !== undefined, provider, kind);
  add("objects_drifted", conditionOf(status, "Drifted") !== undefined, provider, kind);
  add("objects_held", status?.hold !== undefined, provider, kind);
  if (kind !== "HostLoadBalancer") return;
  for (const health of ["healthy", "unhealthy", "unknown"])
    add("balancer_targets", status?.targets?.filter((it) => it.health === health).length ?? 0, metadata.name, health);
}

function measureAddresses(pool: HostAddressPool, add: Add): void {
  const { metadata, status } = pool;
  add("address_pool_addresses", addressCount(pool), metadata.name, "total");
  add("address_pool_addresses", status?.allocated ?? 0, metadata.name, "allocated");
  const exhausted = Object.values(status?.waits ?? {}).some(({ reason }) => reason === "Exhausted");
  add("address_pool_exhausted", exhausted, metadata.name);
}

/** A control plane that is being upgraded, or that lacks a member, is not Ready and can still be seen. */
function canBeSeen(cluster: HostCluster, summary: Summary | undefined): boolean {
  const { reason, severity } = summary ?? { ...readinessOf(cluster), severity: isReady(cluster) ? "ready" : "unknown" };
  return severity !== "unknown" && reason !== "Unreachable" && reason !== "Credentials";
}

function measureControlPlane({ metadata: { name }, status }: HostCluster, now: number, add: Add): void {
  const {
    quorum,
    members = [],
    workerVersions = [],
    certificatesExpireAt,
    authoritiesExpireAt,
  } = status?.controlPlane ?? {};
  add("cluster_stalled", conditionOf(status, "Stalled") !== undefined, name);
  if (quorum !== undefined) add("cluster_quorum", quorum, name);
  add("cluster_members", members.filter(({ healthy }) => healthy).length, name, "healthy");
  add("cluster_members", members.filter(({ healthy }) => !healthy).length, name, "unhealthy");
  for (const version of new Set(members.flatMap(({ version }) => version ?? [])))
    add("cluster_versions", 1, name, "member", version);
  for (const version of workerVersions) add("cluster_versions", 1, name, "worker", version);
  for (const [of, end] of Object.entries({ members: certificatesExpireAt, authorities: authoritiesExpireAt }))
    if (end) add("cluster_certificates_remaining_seconds", (Date.parse(end) - now) / second, name, of);
}

function measureLed(resource: Resource, leads: (provider?: string) => boolean, add: Add): void {
  if (resource.kind === "HostPool" && leads(resource.spec.template.spec.provider)) measurePool(resource, add);
  if (isObjectResource(resource) && leads(holderOf(resource))) measureObject(resource, add);
  // An address pool has no provider, so the manager that has the inventory reports it.
  if (resource.kind === "HostAddressPool" && leads()) measureAddresses(resource, add);
}

/** A replica reports only what it leads, so that a sum over replicas counts everything once. */
export function measure({ overview, leases, store, source, certificates, now }: Measured, add: Add): void {
  const accounts = overview.accounts();
  const leading = new Map(accounts.map(({ hostProvider, leads }) => [hostProvider.metadata.name, leads]));
  const leadsInventory = leases.holds(inventoryLease);
  const leads = (provider = ""): boolean => leading.get(provider) ?? leadsInventory;

  for (const { host } of overview.hosts()) if (leads(boundProvider(host))) measureHost(host, add);
  for (const account of accounts) if (account.leads) measureAccount(account, now(), add);
  for (const { resource, summary } of overview.others()) {
    measureLed(resource, leads, add);
    if (resource.kind !== "HostCluster") continue;
    add("cluster_ready", canBeSeen(resource, summary), resource.metadata.name);
    if (leadsInventory && resource.spec.kubeadm) measureControlPlane(resource, now(), add);
    add("csrs_waiting", 0, resource.metadata.name);
  }
  for (const { cluster } of certificates.waiting()) add("csrs_waiting", 1, cluster);

  const followed = source();
  if (followed) add("source_healthy", !followed.problems?.length);
  for (const lease of [inventoryLease, ...[...leading.keys()].map(providerLease)])
    add("lease_held", leases.holds(lease), lease);
  add("store_healthy", store.isCurrent() && overview.storeProblem === undefined);
}
