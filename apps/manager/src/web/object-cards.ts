import { addressCount, conditionOf, isObjectResource, type ObjectResource } from "@hostwright/core";
import type { Judged } from "./concerns.ts";
import type { AddressPoolCard, ObjectCard, ObjectCards } from "./model.ts";
import { tones } from "./rows.ts";

const shown = 20;
const targetsShown = 10;

function detailOf(resource: ObjectResource): string | undefined {
  if (resource.kind === "HostNetwork") return resource.spec.cidr;
  if (resource.kind === "HostLoadBalancer") return resource.status?.addresses?.map(({ address }) => address).join(", ");
  if (resource.kind === "HostPlacementGroup") return undefined;
  return `${resource.spec.rules.length} ${resource.spec.rules.length === 1 ? "rule" : "rules"}`;
}

function targetsOf({ status }: ObjectResource): ObjectCard["targets"] {
  const { targets } = status ?? {};
  const ailing = (targets ?? []).filter(({ health }) => health !== "healthy");
  return (
    targets && {
      count: targets.length,
      healthy: targets.length - ailing.length,
      ailing: ailing.slice(0, targetsShown).map(({ host, address, serverId, health }) => ({
        host,
        name: host ?? address ?? `server ${serverId}`,
        health,
      })),
    }
  );
}

/** The troubled ones come first, since a large pool has a group for each ten members. */
export function objectCards(others: readonly Judged[], kind: ObjectResource["kind"]): ObjectCards {
  const all = others.flatMap(({ resource, verdict }): ObjectCard[] => {
    if (!isObjectResource(resource) || resource.kind !== kind) return [];
    const { metadata, spec, status } = resource;
    const drifted = conditionOf(status, "Drifted") !== undefined;
    const { name } = metadata;
    return [
      { ...verdict, name, provider: spec.provider, detail: detailOf(resource), drifted, targets: targetsOf(resource) },
    ];
  });
  all.sort((a, b) => tones.indexOf(a.tone) - tones.indexOf(b.tone));
  return { count: all.length, first: all.slice(0, shown) };
}

export function addressPoolCards(others: readonly Judged[]): AddressPoolCard[] {
  return others.flatMap(({ resource, verdict }) =>
    resource.kind === "HostAddressPool"
      ? {
          ...verdict,
          name: resource.metadata.name,
          allocated: resource.status?.allocated ?? 0,
          size: addressCount(resource),
        }
      : [],
  );
}
