import { conditionOf } from "../conditions.ts";
import { type Moment, waitStart, wallTime } from "../contract/clock.ts";
import type { CloudProvider } from "../contract/provider.ts";
import { digest } from "../digest.ts";
import { hasBegun, isIrrevocable } from "../disruption/disruption.ts";
import { second } from "../duration.ts";
import { recordOf } from "../host/migrate.ts";
import { type HostRecord, type Membership, maintenanceOf } from "../host/record.ts";
import { type HostState, hasServed, type Order, type System, settledState, systemOf } from "../host/state.ts";
import { matchesSelector } from "../labels.ts";
import {
  autoscaledAnnotation,
  formerPoolLabel,
  type Host,
  type HostPool,
  isRemoved,
  poolLabel,
  poolSizeAnnotation,
  removeFirstAnnotation,
  successorAnnotation,
} from "../resources.ts";
import { apiVersion } from "../schema/common.ts";
import { expiryOf } from "./age.ts";
import type { DecidedHost } from "./input.ts";

/** A Host as its pool sees it. */
export interface Member extends DecidedHost {
  readonly name: string;
  readonly record: HostRecord;
  readonly system?: System;
  /** It has a system that has come into service. */
  readonly served: boolean;
  /** Whether the pool can count on it. One that is about to be replaced or rebooted cannot be. */
  readonly health: "ready" | "notReady" | "unknown";
  /** Since when its `Ready` condition has been as it is. */
  readonly since: number;
  /** When it counts as available, if it is ready. */
  readonly availableAt: number;
  readonly outdated: boolean;
  /** It is outdated only because it is past the pool's `maxAge`. */
  readonly aged: boolean;
  /** It differs from the very template that it was made from. */
  readonly bornOutdated: boolean;
  /** A person has asked for it to be replaced, and the pool has yet to see to that. */
  readonly requested: boolean;
  /** That request is for the whole pool. */
  readonly queued: boolean;
  readonly leave?: Order;
  readonly leaving: boolean;
  readonly stalled: boolean;
  /** Hostwright has stopped it, or is about to, and nothing says that it will not be back. */
  readonly returning: boolean;
  /** A person has it: pools neither count on it nor touch it. */
  readonly handsOff: boolean;
  /** Whether the pool's `hostSelector`, if it has one, matches it. */
  readonly selected: boolean;
  /** Its location, or its value of the label that the pool spreads over. */
  readonly domain: string;
}

export function locationOf(host: Host, provider: CloudProvider): string | undefined {
  const location = (host.spec[provider.type] as Record<string, unknown> | undefined)?.[provider.locationField];
  return typeof location === "string" ? location : undefined;
}

/** The record tells of a request that is being sent before the next decision does. */
function isTakenOut(state: HostState): boolean {
  const restarting = state.kind === "InService" && state.outage !== undefined && state.outage.cause !== "InPlaceChange";
  return restarting || (state.kind === "Disrupting" && hasBegun(state.disruption));
}

/** A member that is under repair was unwell before it was stopped. */
function isReturning(state: HostState, { host, cordoned = false }: DecidedHost): boolean {
  const { reboot, repairBeganAt } = systemOf(state) ?? {};
  if (repairBeganAt !== undefined || conditionOf(host.status, "Stalled")) return false;
  return isTakenOut(state) || reboot !== undefined || cordoned;
}

/** @param system Undefined for one that is being replaced already. */
function duesOf(
  system: System | undefined,
  drifted: boolean,
  expired: boolean,
): Pick<Member, "outdated" | "aged" | "requested" | "queued"> {
  const aged = system !== undefined && expired && !drifted;
  const queued = system?.queued?.verb === "replace";
  return { outdated: drifted || aged, aged, requested: queued || system?.replace !== undefined, queued };
}

export function memberOf(
  decided: DecidedHost,
  pool: HostPool,
  provider: CloudProvider | undefined,
  moment: Moment,
): Member {
  const { host, needsTurn } = decided;
  const { status, metadata, spec } = host;
  const { minReadySeconds, hostSelector, spread } = pool.spec;
  const record = recordOf(host);
  const availability = isTakenOut(record.state) ? "out" : decided.availability;
  const system = systemOf(record.state);
  const ready = conditionOf(status, "Ready");
  const drift = status?.observedGeneration === metadata.generation ? conditionOf(status, "Drifted")?.reason : undefined;
  const replacing = system?.replace !== undefined && !system.replace.unscheduled;
  const reliable = availability === "serving" && !replacing && !system?.reboot && drift !== "BornOutdated";
  // Conditions keep whole seconds, so the time is rounded up.
  const since = ready ? waitStart(moment, Date.parse(ready.lastTransitionTime)) + second : Infinity;
  const readySince = ready?.status === "True" ? since : Infinity;
  return {
    host,
    availability,
    needsTurn,
    scaleDown: metadata.annotations?.[removeFirstAnnotation] === "true" ? "marked" : decided.scaleDown,
    name: metadata.name,
    record,
    system,
    served: hasServed(record.state),
    health: availability === "unknown" ? "unknown" : reliable ? "ready" : "notReady",
    since,
    availableAt: minReadySeconds && record.state.kind !== "Disrupting" ? readySince + minReadySeconds * second : 0,
    ...duesOf(
      replacing ? undefined : system,
      drift === "Outdated" && !replacing,
      expiryOf(pool.spec, system) <= wallTime(moment),
    ),
    bornOutdated: drift === "BornOutdated",
    leave: record.member?.leave,
    leaving: record.member?.leave !== undefined || isRemoved(host) || spec.state === "Absent",
    stalled: conditionOf(status, "Stalled") !== undefined,
    returning: isReturning(record.state, decided),
    handsOff: maintenanceOf(record) !== undefined || spec.paused === true || ready?.reason === "SetAside",
    selected: !hostSelector || matchesSelector(hostSelector, metadata.labels),
    domain: (provider ? locationOf(host, provider) : spread?.label && metadata.labels?.[spread.label]) ?? "",
  };
}

/** Whether it has a system that no request has been sent against, so that an order can still be taken back. */
export function isRecallable({ served, record: { state } }: Member): boolean {
  return served && (state.kind !== "Disrupting" || !isIrrevocable(state.disruption));
}

/** Whether its cloud server is being built, and no request has been sent against that. */
export function isStillBuilt({ record: { state } }: Member): boolean {
  if (state.kind === "Disrupting" && isIrrevocable(state.disruption)) return false;
  const settled = settledState(state);
  return settled.kind === "Installing" && settled.created !== undefined;
}

/** Whether the autoscaler asked for its present system. */
export function isAutoscaled({ metadata }: Host, { member }: HostRecord): boolean {
  return member?.autoscaled ?? metadata.annotations?.[autoscaledAnnotation] !== undefined;
}

export interface Seat extends Pick<Membership, "autoscaled" | "poolSize"> {
  readonly name: string;
  readonly location?: string;
  /** Its placement group, in a pool with `spread.hosts`. */
  readonly group?: string;
  readonly adopt?: Host["spec"]["adopt"];
  /** It takes the place of another member. */
  readonly succeeds?: boolean;
}

/** The Host of a cloud pool's member. It has no owner and no tracking label, so nothing else prunes it. */
export function memberHost(
  pool: HostPool,
  provider: CloudProvider,
  { name, location, group, adopt, succeeds, autoscaled, poolSize }: Seat,
): Host {
  const { template, spread, previousName } = pool.spec;
  const locations = spread?.locations ?? [];
  const placed = location !== undefined && locations.includes(location) ? location : locations[0];
  const block = {
    ...(template.spec[provider.type] as object),
    ...(placed && { [provider.locationField]: placed }),
    ...(group && provider.placementGroups && { [provider.placementGroups.field]: group }),
  };
  const annotations = {
    ...(succeeds && { [successorAnnotation]: "true" }),
    ...(autoscaled && { [autoscaledAnnotation]: "true" }),
    ...(poolSize && { [poolSizeAnnotation]: `${poolSize}` }),
  };
  return {
    apiVersion,
    kind: "Host",
    metadata: {
      name,
      labels: {
        ...template.metadata?.labels,
        [poolLabel]: pool.metadata.name,
        ...(previousName && { [formerPoolLabel]: previousName }),
      },
      ...(Object.keys(annotations).length > 0 && { annotations }),
    },
    spec: { ...template.spec, [provider.type]: block, ...(adopt && { adopt }) },
  };
}

/** Names follow from the pool and its generation, so a create that is repeated makes no second member. */
export function* freeNames({ metadata }: HostPool, taken: (name: string) => boolean): Generator<string, never> {
  const given = new Set<string>();
  for (let index = 0; ; index++) {
    const name = `${metadata.name}-${digest(metadata.uid ?? "", [metadata.generation, index]).slice(0, 5)}`;
    if (taken(name) || given.has(name)) continue;
    given.add(name);
    yield name;
  }
}
