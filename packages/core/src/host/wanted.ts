import { checkHost, type Finding, providerOf, type Surroundings } from "../checks.ts";
import type { Provider, Subject } from "../contract/provider.ts";
import { durationMs, hour, minute, second } from "../duration.ts";
import { type Host, type HostPool, type HostProvider, poolLabel } from "../resources.ts";
import type { HostSpec, HostState } from "../schema/host.ts";
import { claimedSpec, subjectOf } from "../subject.ts";
import { clusterOnRecord, type HostRecord } from "./record.ts";

export interface Fleet extends Surroundings {
  readonly hosts: ReadonlyMap<string, Host>;
  /** By name, and by previous name. */
  readonly pools: ReadonlyMap<string, HostPool>;
}

/** A Host with its pool's template, its pool's orders and the defaults applied. */
export interface Wanted {
  readonly provider: Provider;
  readonly hostProvider: HostProvider;
  readonly spec: HostSpec;
  readonly subject: Subject;
  readonly state: HostState;
  /** The pool's present name. */
  readonly pool?: string;
  /** The pool that claimed it is gone, and left it running. */
  readonly poolRemoved: boolean;
  /** The Host is paused, or its pool is and has an order for it that has not been begun. */
  readonly paused: boolean;
  /** The object is being removed, and its server goes with it. */
  readonly removing: boolean;
  readonly findings: readonly Finding[];
}

export interface Timing {
  readonly listingLagMs: number;
  readonly requestTimeoutMs: number;
}

export function timingOf({ spec }: HostProvider, provider: Provider): Timing {
  return {
    listingLagMs: durationMs(spec.listingLag, provider.consistentListing ? 0 : minute),
    requestTimeoutMs: durationMs(spec.requestTimeout, 30 * second),
  };
}

/** The server that `adopt` names, or "" where it names none. */
export function adopteeOf({ spec: { adopt } }: Pick<Wanted, "spec">): string | undefined {
  return adopt && (adopt.serverId?.toString() ?? "");
}

/** Whether the host is only to be looked at. */
export function standsBy({ paused, hostProvider }: Wanted): boolean {
  return paused || hostProvider.spec.mode === "Observe";
}

export function provisioningTimeoutMs({ spec, provider }: Pick<Wanted, "spec" | "provider">): number {
  return durationMs(spec.provisioningTimeout, provider.kind === "cloud" ? 20 * minute : hour);
}

/** The name of the pool that a Host belongs to, as it was when the Host joined or was last renamed with it. */
export function membership(host: Host, record: HostRecord | undefined): string | undefined {
  return host.metadata.labels?.[poolLabel] ?? (host.spec.state === "Available" ? record?.claim : undefined);
}

/** Deleting a cloud member destroys its server only as the way to ask an OnDelete pool for a new one. */
export function destroysOnRemoval(host: Host, fleet: Fleet): boolean {
  const label = host.metadata.labels?.[poolLabel];
  if (label === undefined) return host.spec.deletionPolicy === "Delete";
  const pool = fleet.pools.get(label);
  return pool?.spec.strategy === "OnDelete" && !pool.metadata.deletionTimestamp;
}

function hasWaitingOrder({ retire, replace, ran, intent }: HostRecord): boolean {
  const order = retire ?? replace;
  return order !== undefined && order.reason !== "request" && ran === true && !intent;
}

/** A host on its way out is drained where its Node is, even if its `node` went in the same commit, or with its pool. */
function withRecord(written: HostSpec, state: HostState, record: HostRecord, fleet: Fleet): HostSpec {
  const spec = record.formerName ? { ...written, previousName: record.formerName } : written;
  const cluster = state === "Provisioned" ? undefined : clusterOnRecord(record);
  if (cluster === undefined || cluster === spec.node?.cluster || !fleet.clusters.has(cluster)) return spec;
  return { ...spec, node: { cluster, drain: spec.node?.drain } };
}

/** Undefined while the Host's provider does not exist. */
export function want(host: Host, record: HostRecord, fleet: Fleet): Wanted | undefined {
  const hostProvider = fleet.hostProviders.get(host.spec.provider);
  const provider = providerOf(host.spec, fleet);
  if (!hostProvider || !provider) return undefined;

  const { name, deletionTimestamp } = host.metadata;
  const poolName = membership(host, record);
  const pool = poolName === undefined ? undefined : fleet.pools.get(poolName);
  const written = pool && provider.kind === "physical" ? claimedSpec(host.spec, pool, provider.type) : host.spec;
  const removing = deletionTimestamp !== undefined;
  const retiredState = provider.kind === "cloud" ? "Absent" : "Available";
  const ownState = poolName !== undefined && record.retire ? retiredState : (written.state ?? "Provisioned");
  const state = removing ? "Absent" : ownState;
  const spec = withRecord(written, state, record, fleet);
  const subject = subjectOf(name, spec, provider, hostProvider.spec.fleet);
  return {
    provider,
    hostProvider,
    spec,
    subject: record.hostname ? { ...subject, hostname: record.hostname } : subject,
    state,
    pool: pool?.metadata.name ?? poolName,
    poolRemoved: poolName !== undefined && !pool,
    paused: spec.paused === true || (pool?.spec.paused === true && hasWaitingOrder(record)),
    removing,
    findings: checkHost(name, written, fleet),
  };
}
