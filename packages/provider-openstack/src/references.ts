import type { ObjectIds, ObjectKind, Subject, Use } from "@hostwright/core";
import type { OpenStackSpec } from "./schema.ts";
import type { OpenStackShape } from "./servers.ts";

/** The id of the inventory's object of this name. Any other name is the cloud's to resolve. */
export function idOrName(ids: ObjectIds | undefined, kind: ObjectKind, name: string): string {
  return Object.entries(ids?.[kind] ?? {}).find(([key]) => key === name)?.[1] ?? name;
}

export function uses({ networks = [], securityGroups = [], serverGroup }: Partial<OpenStackSpec>): Use[] {
  return [
    ...networks.map((name, at): Use => ({ kind: "HostNetwork", name, path: ["networks", at] })),
    ...securityGroups.map((name, at): Use => ({ kind: "HostFirewall", name, path: ["securityGroups", at] })),
    ...(serverGroup === undefined
      ? []
      : [{ kind: "HostPlacementGroup", name: serverGroup, path: ["serverGroup"] } as const]),
  ];
}

/** A Host's block with the inventory's objects named by id, so that no namesake is taken for one. */
export function withIds({ spec, ids }: Subject<OpenStackShape>): OpenStackSpec {
  const { networks, securityGroups, serverGroup } = spec;
  return {
    ...spec,
    networks: networks?.map((name) => idOrName(ids, "HostNetwork", name)),
    securityGroups: securityGroups?.map((name) => idOrName(ids, "HostFirewall", name)),
    serverGroup: serverGroup && idOrName(ids, "HostPlacementGroup", serverGroup),
  };
}
