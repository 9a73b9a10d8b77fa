import type { ObjectIds, Use } from "../contract/cloud-object.ts";
import type { Provider, Providers } from "../contract/provider.ts";
import { type HostProvider, keyOf, type ObjectResource, type Resource } from "../resources.ts";
import { objectRecordOf } from "./record.ts";

/** What is needed to follow a name in a block to an object. */
export interface ObjectReferences {
  readonly providers: Providers;
  readonly hostProviders: ReadonlyMap<string, HostProvider>;
  /** The networks, firewalls, placement groups and load balancers, by `keyOf`. */
  readonly objects: ReadonlyMap<string, ObjectResource>;
}

type Spec = { readonly provider: string; readonly [providerType: string]: unknown };

export function providerOf(spec: Spec, references: Omit<ObjectReferences, "objects">): Provider | undefined {
  return references.providers.get(references.hostProviders.get(spec.provider)?.spec.type ?? "");
}

export function keyOfUse({ kind, name }: Omit<Use, "path">): string {
  return keyOf({ kind, metadata: { name } });
}

/** The names in a Host's or a template's block that may be objects of the inventory. Paths start at the spec. */
export function usesOfHost(spec: Spec, references: ObjectReferences): Use[] {
  const provider = providerOf(spec, references);
  const block = provider && (spec[provider.type] as object | undefined);
  const uses = provider?.kind === "cloud" && block ? provider.uses?.(block) : undefined;
  return (uses ?? []).map((use) => ({ ...use, path: [provider?.type ?? "", ...use.path] }));
}

export function usesOf(resource: Resource, references: ObjectReferences): Use[] {
  if (resource.kind === "Host") return usesOfHost(resource.spec, references);
  if (resource.kind === "HostPool") return usesOfHost(resource.spec.template.spec, references);
  if (resource.kind !== "HostLoadBalancer") return [];
  const provider = providerOf(resource.spec, references);
  if (provider?.kind !== "cloud") return [];
  const uses = provider.objects?.[resource.kind]?.uses?.(resource.spec[provider.type] ?? {}) ?? [];
  return uses.map((use) => ({ ...use, path: [provider.type, ...use.path] }));
}

/** An object of that name at another provider is another thing. */
export function objectsFor(uses: readonly Use[], provider: string, { objects }: ObjectReferences): ObjectResource[] {
  return uses.flatMap((use) => objects.get(keyOfUse(use)) ?? []).filter(({ spec }) => spec.provider === provider);
}

export function isUsable(resource: ObjectResource): boolean {
  const { state } = objectRecordOf(resource);
  return state.kind === "Present" && state.usable === true;
}

export function idsOf(used: readonly ObjectResource[]): ObjectIds {
  const ids: { -readonly [Kind in keyof ObjectIds]: Record<string, string> } = {};
  for (const { kind, metadata, status } of used) {
    if (status?.id !== undefined) ids[kind] = { ...ids[kind], [metadata.name]: status.id };
  }
  return ids;
}
