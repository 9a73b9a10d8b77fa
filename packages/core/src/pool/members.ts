import { conditionOf } from "../conditions.ts";
import type { CloudProvider } from "../contract/provider.ts";
import { digest } from "../digest.ts";
import { second } from "../duration.ts";
import { emptyRecord } from "../host/decide.ts";
import type { HostRecord } from "../host/record.ts";
import { outdatedReason } from "../host/report.ts";
import { type Host, type HostPool, poolLabel } from "../resources.ts";
import { apiVersion } from "../schema/common.ts";

/** A Host as its pool sees it. */
export interface Member {
  readonly host: Host;
  readonly name: string;
  readonly record: HostRecord;
  readonly health: "ready" | "notReady" | "unknown";
  /** Since when it has had this health. */
  readonly since: number;
  /** When it counts as available, if it is ready. */
  readonly availableAt: number;
  readonly outdated: boolean;
  readonly stalled: boolean;
  /** A person has it: pools neither count on it nor touch it. */
  readonly handsOff: boolean;
  /** Its location, or its value of the label that the pool spreads over. */
  readonly domain: string;
}

export function locationOf(host: Host, provider: CloudProvider): string | undefined {
  const location = (host.spec[provider.type] as Record<string, unknown> | undefined)?.[provider.locationField];
  return typeof location === "string" ? location : undefined;
}

export function memberOf(host: Host, pool: HostPool, provider: CloudProvider | undefined): Member {
  const { status, metadata, spec } = host;
  const record = status?.record ?? emptyRecord;
  const ready = conditionOf(status, "Ready");
  const current = status?.observedGeneration === metadata.generation;
  const serving = ready?.status === "True" && status?.phase === "Provisioned" && !record.replace && !record.reboot;
  // Conditions keep whole seconds, so the time is rounded up.
  const since = ready ? Date.parse(ready.lastTransitionTime) + second : Infinity;
  const label = pool.spec.spread?.label;
  const { minReadySeconds } = pool.spec;
  return {
    host,
    name: metadata.name,
    record,
    health: ready?.status === "Unknown" ? "unknown" : serving ? "ready" : "notReady",
    since,
    availableAt: minReadySeconds ? since + minReadySeconds * second : 0,
    outdated: current && conditionOf(status, "Drifted")?.reason === outdatedReason && !record.replace,
    stalled: conditionOf(status, "Stalled") !== undefined,
    handsOff: record.maintenance !== undefined || spec.paused === true,
    domain: (provider ? locationOf(host, provider) : label && metadata.labels?.[label]) ?? "",
  };
}

export interface Seat {
  readonly name: string;
  readonly location?: string;
  readonly adopt?: Host["spec"]["adopt"];
}

/** The Host of a cloud pool's member. It has no owner and no tracking label, so nothing else prunes it. */
export function memberHost(pool: HostPool, provider: CloudProvider, { name, location, adopt }: Seat): Host {
  const { template, spread } = pool.spec;
  const locations = spread?.locations ?? [];
  const placed = location !== undefined && locations.includes(location) ? location : locations[0];
  const block = { ...(template.spec[provider.type] as object), ...(placed && { [provider.locationField]: placed }) };
  return {
    apiVersion,
    kind: "Host",
    metadata: { name, labels: { ...template.metadata?.labels, [poolLabel]: pool.metadata.name } },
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
