import {
  conditionOf,
  describeRule,
  type HostAddressPool,
  isRemoved,
  type ObjectResource,
  objectRecordOf,
  poolLabel,
  rulesOf,
  sourceAnnotation,
} from "@hostwright/core";
import { allAddresses } from "../view/addresses.ts";
import { adviceForAddressPool, adviceForObject } from "../view/advice.ts";
import { faultRows } from "../view/faults.ts";
import { argumentOf, byName } from "../view/names.ts";
import type { Row } from "../view/rows.ts";
import { sectionsFrom, timelineOf } from "./facts.ts";
import type { Sights } from "./fleet-view.ts";
import { isDescribed } from "./lists.ts";
import type { Detail, Target, Verdict } from "./model.ts";
import { verdictOf } from "./rows.ts";

type Particulars = Omit<Detail, keyof Verdict>;

const allocationsShown = 500;

function ownFacts(resource: ObjectResource): Row[] {
  if (resource.kind === "HostNetwork") return [["Range", resource.spec.cidr]];
  if (resource.kind === "HostFirewall") return [["Rules", rulesOf(resource.spec.rules).map(describeRule).join("\n")]];
  if (resource.kind === "HostPlacementGroup") return [["Made by pool", resource.metadata.labels?.[poolLabel]]];
  const { ports, targets } = resource.spec;
  return [
    ["Ports", ports.map(({ port, targetPort = port }) => `${port} to ${targetPort}`).join("\n")],
    ["Target pools", targets?.pools?.join(", ")],
    ["Target hosts", targets?.hosts?.join(", ")],
  ];
}

/** A host that is about to go down is shown too, so that its absence does not look like a fault. */
function targetsOf({ status }: ObjectResource): Target[] {
  const { targets = [], withdrawn = [] } = status ?? {};
  const present = targets.map(
    ({ host, address, serverId, health }): Target => ({
      host,
      where: address ?? `server ${serverId}`,
      health,
    }),
  );
  const out = withdrawn
    .filter((name) => !targets.some(({ host }) => host === name))
    .map((host): Target => ({ host, where: "", health: "withdrawn" }));
  return [...present, ...out].sort((a, b) => byName(a.host ?? a.where, b.host ?? b.where));
}

function ofObject(resource: ObjectResource, { overview, now }: Sights): Particulars {
  const { kind, metadata, spec, status } = resource;
  const record = objectRecordOf(resource);
  const retry = record.failure ?? record.urgentFailure;
  const account = overview.accounts().find(({ hostProvider }) => hostProvider.metadata.name === spec.provider);
  return {
    subtitle: `${kind} on ${spec.provider}`,
    drift: conditionOf(status, "Drifted")?.message,
    advice: adviceForObject(resource, account?.hostProvider),
    targets: kind === "HostLoadBalancer" ? targetsOf(resource) : undefined,
    sections: sectionsFrom({
      "Last fault": retry ? faultRows(retry, now()) : [],
      "At the provider": [
        ["Id", status?.id],
        ["Addresses", allAddresses(status).join("\n")],
      ],
      Wanted: [
        ["State", isRemoved(resource) && "Removed from the inventory"],
        ["Paused", spec.paused && "yes"],
        ...ownFacts(resource),
        ["Deletion policy", kind !== "HostPlacementGroup" && (spec.deletionPolicy ?? "Retain")],
        ["File", metadata.annotations?.[sourceAnnotation]],
      ],
    }),
    timeline: timelineOf(record),
  };
}

function ofAddressPool(pool: HostAddressPool): Particulars {
  const { kind, metadata, spec, status } = pool;
  const { allocations = [], waits = {} } = status ?? {};
  const more = allocations.length - allocationsShown;
  return {
    subtitle: kind,
    advice: adviceForAddressPool(pool),
    sections: sectionsFrom({
      Waiting: Object.entries(waits).map(([provider, { message }]): Row => [provider, message]),
      Wanted: [
        ["Ranges", spec.ranges.join("\n")],
        ["Prefix", spec.prefix],
        ["Gateway", spec.gateway],
        ["File", metadata.annotations?.[sourceAnnotation]],
      ],
      "Given out": [
        ...allocations.slice(0, allocationsShown).map(({ address, host }): Row => [address, host]),
        ["More", more > 0 && `${more}, which hostwright explain ${argumentOf(pool)} lists`],
      ],
    }),
    timeline: [],
  };
}

/** @param id Such as "loadbalancer/api". */
export function objectDetail(sights: Sights, id: string): Detail | undefined {
  const { resource, summary } = sights.overview.others().find((other) => argumentOf(other.resource) === id) ?? {};
  if (!resource || !isDescribed(resource)) return undefined;
  const particulars = resource.kind === "HostAddressPool" ? ofAddressPool(resource) : ofObject(resource, sights);
  return { ...verdictOf(resource, summary), ...particulars };
}
