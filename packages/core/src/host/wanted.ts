import { allocationOf } from "../addresses/given.ts";
import { checkHost, type Finding, type References } from "../checks.ts";
import { unreadConfigMaps } from "../config-maps.ts";
import { widestSkewMs } from "../contract/clock.ts";
import type { Provider, Subject } from "../contract/provider.ts";
import { durationMs, hour, minute, second } from "../duration.ts";
import type { Mark } from "../mark.ts";
import { idsOf, objectsFor, providerOf, usesOfHost } from "../objects/uses.ts";
import {
  formerPoolLabel,
  type Host,
  type HostAddressPool,
  type HostPool,
  type HostProvider,
  isRemoved,
  type ObjectResource,
  poolLabel,
  requestPrefix,
} from "../resources.ts";
import type { HostSpec, WantedState } from "../schema/host.ts";
import type { ReadinessCheck } from "../schema/host-pool.ts";
import { claimedSpec, subjectOf } from "../subject.ts";
import type { HostRecord, Removal } from "./record.ts";
import { bindingOf, hasServed, systemOf } from "./state.ts";

/** The stored objects. Its pools are filed as `indexPools` does. */
export type Fleet = References;

/** Pools by each name that their members may carry: their own, their previous one, and that of a reverted rename. */
export function indexPools(all: readonly HostPool[]): Map<string, HostPool> {
  const pools = new Map(all.map((pool) => [pool.metadata.name, pool]));
  for (const pool of all.filter(isRemoved)) {
    const { previousName } = pool.spec;
    // A pool that is renamed a second time may still give its first name.
    const sibling = all.find((it) => previousName && it.spec.previousName === previousName && !isRemoved(it));
    const reverted = sibling ?? pools.get(previousName ?? "");
    if (reverted && !isRemoved(reverted)) pools.set(pool.metadata.name, reverted);
  }
  for (const pool of all) if (pool.spec.previousName && !isRemoved(pool)) pools.set(pool.spec.previousName, pool);
  return pools;
}

export function poolOfMark({ pool, formerPool }: Mark, { pools }: Pick<Fleet, "pools">): HostPool | undefined {
  return pool === undefined ? undefined : (pools.get(pool) ?? pools.get(formerPool ?? ""));
}

/** The name under which a Host belongs to a pool. A physical host that is made Absent is a member until it is wiped. */
export function membership(host: Host, { member }: HostRecord, { pools }: Pick<Fleet, "pools">): string | undefined {
  const claimable = host.spec.state === "Available" || host.spec.state === "Absent";
  const name = host.metadata.labels?.[poolLabel] ?? (claimable ? member?.claim : undefined);
  const former = host.metadata.labels?.[formerPoolLabel] ?? member?.formerPool;
  return name !== undefined && !pools.has(name) && pools.has(former ?? "") ? former : name;
}

/** A Host with its pool's template, its pool's orders and the defaults applied. */
export interface Wanted {
  readonly provider: Provider;
  readonly hostProvider: HostProvider;
  readonly spec: HostSpec;
  readonly subject: Subject;
  /** The name that its system has, or will have. */
  readonly nodeName: string;
  readonly state: WantedState;
  /** The pool's present name. */
  readonly pool?: string;
  readonly readiness?: ReadinessCheck;
  /** The pool that claimed it is gone, and left it running. */
  readonly poolRemoved: boolean;
  /** It is a member on its way out of its pool. */
  readonly leaving: boolean;
  /** The Host is paused, or its pool is and has an order for it that has not been carried out. */
  readonly paused: boolean;
  /** The object is being removed, and its server goes with it. */
  readonly removing: boolean;
  readonly removal: Removal;
  /** The inventory's networks, firewalls and placement group that its block names. */
  readonly objects: readonly ObjectResource[];
  /** For each of its address pools, the address that it has been given. */
  readonly addresses: readonly { readonly pool: HostAddressPool; readonly address?: string; readonly used?: boolean }[];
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

/**
 * A listing that begins after this time shows whatever a create request made. A request older than `widestSkewMs` is
 * taken at its word.
 */
export function createCertainAt(sentAt: number, tookOverAt: number | undefined, timing: Timing): number {
  const sentBy = Math.max(sentAt, Math.min(tookOverAt ?? sentAt, sentAt + widestSkewMs));
  return sentBy + timing.requestTimeoutMs + timing.listingLagMs;
}

/** The server that `adopt` names, or "" where it names none. */
export function adopteeOf({ spec: { adopt } }: Pick<Wanted, "spec">): string | undefined {
  return adopt && (adopt.serverId?.toString() ?? "");
}

/** Whether the Host has an `adopt` that is not used up. */
export function asksToAdopt(wanted: Wanted, record: HostRecord): boolean {
  return wanted.spec.adopt !== undefined && record.adopted !== adopteeOf(wanted);
}

/** Whether the host is only to be looked at. */
export function standsBy(wanted: Wanted): boolean {
  return wanted.paused || isObserving(wanted);
}

export function isObserving({ hostProvider }: Wanted): boolean {
  return hostProvider.spec.mode === "Observe";
}

export function marksByName({ provider }: Pick<Wanted, "provider">): boolean {
  return provider.kind === "physical" && provider.marksByName === true;
}

export function provisioningTimeoutMs({ spec, provider }: Pick<Wanted, "spec" | "provider">): number {
  return durationMs(spec.provisioningTimeout, provider.kind === "cloud" ? 20 * minute : hour);
}

/** Deleting a cloud member destroys its server only as the way to ask an OnDelete pool for a new one. */
export function destroysOnRemoval(host: Host, fleet: Fleet): boolean {
  const label = host.metadata.labels?.[poolLabel];
  if (label === undefined) return host.spec.deletionPolicy === "Delete";
  const pool = fleet.pools.get(label);
  return pool?.spec.strategy === "OnDelete" && !isRemoved(pool);
}

export function isForgottenPool({ metadata }: HostPool): boolean {
  return metadata.annotations?.[`${requestPrefix}forget`] !== undefined;
}

/** The pool that a mark names, if it is in the inventory and the record's pool is not. Then the record is a backup. */
export function laterPool(mark: Mark | undefined, { pool }: Wanted, { pools }: Fleet): string | undefined {
  const isListed = (name = ""): boolean => pools.has(name) && !isRemoved(pools.get(name) as HostPool);
  return pool !== undefined && !isListed(pool) && isListed(mark?.pool) ? mark?.pool : undefined;
}

function removalOf(host: Host, pool: HostPool | undefined): Removal {
  const withPool = pool?.spec.deletionPolicy === "Delete" && !(isRemoved(pool) && isForgottenPool(pool));
  if (host.spec.deletionPolicy === "Delete") return withPool ? "both" : "host";
  return withPool ? "pool" : "none";
}

function hasWaitingOrder({ member, state }: HostRecord): boolean {
  const order = member?.leave ?? systemOf(state)?.replace;
  return order !== undefined && order.cause !== "Request" && hasServed(state);
}

function stateOf(host: Host, written: HostSpec, provider: Provider, toldToLeave: boolean): WantedState {
  if (isRemoved(host) || host.spec.state === "Absent") return "Absent";
  if (toldToLeave) return provider.kind === "cloud" ? "Absent" : "Available";
  return written.state ?? "Provisioned";
}

/** What goes needs no boot data or address, so a ConfigMap or an address pool may be pruned along with it. */
function findingsOf(host: Host, written: HostSpec, pool: HostPool | undefined, fleet: Fleet): Finding[] {
  const findings = checkHost(host.metadata.name, written, fleet);
  const goes = isRemoved(host) || host.spec.state === "Absent" || (pool !== undefined && isRemoved(pool));
  if (goes) return findings.filter(({ missing }) => missing?.kind !== "HostAddressPool");
  const installs = (written.state ?? "Provisioned") === "Provisioned";
  return installs ? [...findings, ...unreadConfigMaps(written, ["spec"])] : findings;
}

function dependenciesOf(
  name: string,
  spec: HostSpec,
  fleet: Fleet,
): Pick<Wanted, "objects" | "addresses"> & Pick<Subject, "ids"> {
  const objects = fleet.objects.size > 0 ? objectsFor(usesOfHost(spec, fleet), spec.provider, fleet) : [];
  const pools = (spec.addressPools ?? []).flatMap((it) => fleet.addressPools.get(it) ?? []);
  const addresses = pools.map((pool) => ({ pool, ...allocationOf(pool, spec.provider, name) }));
  return { objects, addresses, ids: objects.length > 0 ? idsOf(objects) : undefined };
}

/** Undefined while the Host's provider does not exist. */
export function want(host: Host, record: HostRecord, fleet: Fleet, findings?: readonly Finding[]): Wanted | undefined {
  const hostProvider = fleet.hostProviders.get(host.spec.provider);
  const provider = providerOf(host.spec, fleet);
  if (!hostProvider || !provider) return undefined;

  const { name } = host.metadata;
  const poolName = membership(host, record, fleet);
  const pool = poolName === undefined ? undefined : fleet.pools.get(poolName);
  const written = pool && provider.kind === "physical" ? claimedSpec(host.spec, pool, provider.type) : host.spec;
  const toldToLeave = poolName !== undefined && record.member?.leave !== undefined;
  const state = stateOf(host, written, provider, toldToLeave);
  const formerName = bindingOf(record.state)?.formerName;
  const spec = formerName ? { ...written, previousName: formerName } : written;
  const { objects, addresses, ids } = dependenciesOf(name, spec, fleet);
  const subject = { ...subjectOf(name, spec, provider, hostProvider.spec.fleet), ids };
  const nodeName = systemOf(record.state)?.hostname ?? subject.hostname;
  // Where the server's name is only its mark, a new `hostname` renames the server, and the system keeps its own.
  const renames = marksByName({ provider }) && spec.hostname !== undefined;
  return {
    provider,
    hostProvider,
    spec,
    subject: renames || nodeName === subject.hostname ? subject : { ...subject, hostname: nodeName },
    nodeName,
    state,
    pool: pool?.metadata.name ?? poolName,
    readiness: pool?.spec.readiness,
    poolRemoved: poolName !== undefined && !pool,
    leaving: toldToLeave || (poolName !== undefined && state === "Absent"),
    paused: spec.paused === true || (pool?.spec.paused === true && hasWaitingOrder(record)),
    removing: isRemoved(host),
    removal: removalOf(host, pool),
    objects,
    addresses,
    findings: findings ?? findingsOf(host, written, pool, fleet),
  };
}
