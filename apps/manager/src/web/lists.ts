import {
  addressCount,
  conditionOf,
  type HostAddressPool,
  isObjectResource,
  type ObjectResource,
  type Resource,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { allAddresses, mainAddress } from "../view/addresses.ts";
import { argumentOf, wordOf } from "../view/names.ts";
import { counted } from "../view/words.ts";
import type { ObjectRow, OrphanRow } from "./model.ts";
import { type Judged, type Listed, rowOf } from "./rows.ts";
import type { Searchable } from "./search.ts";

export type Described = ObjectResource | HostAddressPool;

export function isDescribed(resource: Resource): resource is Described {
  return isObjectResource(resource) || resource.kind === "HostAddressPool";
}

export function labelsOf({ metadata }: Resource): string[] {
  return Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`);
}

export function listedHost(view: HostView): Listed & Searchable {
  const { host } = view;
  const row = rowOf(view);
  return {
    host,
    row,
    addresses: () => allAddresses(host.status),
    words() {
      const { serverId, providerID, hostname, location } = host.status ?? {};
      const { name, provider, pool, phase, reason, message } = row;
      return [
        name,
        provider,
        pool,
        phase,
        reason,
        message,
        serverId,
        providerID,
        hostname,
        location,
        ...labelsOf(host),
      ];
    },
  };
}

function extentOf(resource: Described): string | undefined {
  if (resource.kind === "HostFirewall") return counted(resource.spec.rules.length, "rule");
  if (resource.kind === "HostAddressPool") {
    const [given, all] = [resource.status?.allocated ?? 0, addressCount(resource)];
    return `${given.toLocaleString("en")} of ${all.toLocaleString("en")} given out`;
  }
  const targets = resource.status?.targets;
  const healthy = targets?.filter(({ health }) => health === "healthy").length;
  return targets && `${healthy} of ${counted(targets.length, "target")} healthy`;
}

function addressesOf(resource: Described): string[] {
  if (resource.kind === "HostAddressPool")
    return [...resource.spec.ranges, ...(resource.status?.allocations ?? []).map(({ address }) => address)];
  return resource.kind === "HostNetwork" ? [resource.spec.cidr] : allAddresses(resource.status);
}

export function listedObjects(others: readonly Judged[]): (Searchable & { readonly row: ObjectRow })[] {
  return others.flatMap(({ resource, verdict }) => {
    if (!isDescribed(resource)) return [];
    const atCloud = isObjectResource(resource) ? resource : undefined;
    const row: ObjectRow = {
      ...verdict,
      id: argumentOf(resource),
      name: resource.metadata.name,
      kind: wordOf(resource.kind),
      provider: atCloud?.spec.provider,
      address: mainAddress(atCloud?.status) ?? addressesOf(resource)[0],
      extent: extentOf(resource),
      held: atCloud?.status?.hold !== undefined,
      drifted: conditionOf(resource.status, "Drifted") !== undefined,
    };
    return {
      row,
      addresses: () => addressesOf(resource),
      words: () => [row.id, row.provider, row.reason, row.message, atCloud?.status?.id, ...labelsOf(resource)],
    };
  });
}

export function listedOrphans(others: readonly Judged[]): (Searchable & { readonly row: OrphanRow })[] {
  return others.flatMap(({ resource }) => {
    if (resource.kind !== "HostProvider") return [];
    const provider = resource.metadata.name;
    return (resource.status?.orphans ?? []).map(({ host: name, pool, serverId }) => ({
      row: { name, provider, pool, serverId },
      addresses: () => [],
      words: () => [name, provider, pool, serverId],
    }));
  });
}
