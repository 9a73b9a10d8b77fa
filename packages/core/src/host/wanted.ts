import { checkHost, type Finding, providerOf, type Surroundings } from "../checks.ts";
import type { Provider, Subject } from "../contract/provider.ts";
import { durationMs, hour, minute, second } from "../duration.ts";
import { type Host, type HostPool, type HostProvider, poolLabel } from "../resources.ts";
import type { HostSpec, HostState } from "../schema/host.ts";
import { claimedSpec, subjectOf } from "../subject.ts";
import type { HostRecord } from "./record.ts";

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

/** Whether the host is only to be looked at. */
export function standsBy({ spec, hostProvider }: Wanted): boolean {
  return spec.paused === true || hostProvider.spec.mode === "Observe";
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

/** Undefined while the Host's provider does not exist. */
export function want(host: Host, record: HostRecord, fleet: Fleet): Wanted | undefined {
  const hostProvider = fleet.hostProviders.get(host.spec.provider);
  const provider = providerOf(host.spec, fleet);
  if (!hostProvider || !provider) return undefined;

  const { name, deletionTimestamp } = host.metadata;
  const poolName = membership(host, record);
  const pool = poolName === undefined ? undefined : fleet.pools.get(poolName);
  const spec = pool && provider.kind === "physical" ? claimedSpec(host.spec, pool, provider.type) : host.spec;
  const subject = subjectOf(name, spec, provider, hostProvider.spec.fleet);
  const removing = deletionTimestamp !== undefined;
  const retiredState = provider.kind === "cloud" ? "Absent" : "Available";
  const ownState = poolName !== undefined && record.retire ? retiredState : (spec.state ?? "Provisioned");
  return {
    provider,
    hostProvider,
    spec,
    subject: record.hostname ? { ...subject, hostname: record.hostname } : subject,
    state: removing ? "Absent" : ownState,
    pool: pool?.metadata.name ?? poolName,
    poolRemoved: poolName !== undefined && !pool,
    removing,
    findings: checkHost(name, spec, fleet),
  };
}
