import { group, kinds, type Provider, type Providers, specSchema, type Use } from "@hostwright/core";
import type { Schema } from "../validation/document-schema.ts";

/** The paths of the fields that hold another object's name, by that object's kind. */
const targets: Readonly<Record<string, RegExp>> = {
  Secret: /secretRef\/name$/i,
  ConfigMap: /configMapRef\/name$/i,
  HostProvider: /spec\/provider$/,
  HostCluster: /spec\/node\/cluster$/,
  HostAddressPool: /spec\/addressPools$/,
  HostLoadBalancer: /^spec\/endpoint\/loadBalancer$/,
  HostPool: /^spec\/targets\/pools$/,
  Host: /^spec\/targets\/hosts$/,
};

function pathsIn(schema: Schema, path: string): string[] {
  // Kustomize steps into each item of a list by itself.
  const { properties } = schema.items ?? schema;
  if (!properties) return [path];
  return Object.entries(properties).flatMap(([field, inner]) => pathsIn(inner, `${path}/${field}`));
}

/** A block with a name in every field, so that a provider's `uses` tells all the fields that it follows. */
function filled({ items, properties }: Schema): unknown {
  if (items) return [filled(items)];
  if (!properties) return "name";
  return Object.fromEntries(Object.entries(properties).map(([field, inner]) => [field, filled(inner)]));
}

function usesAt(provider: Provider): (readonly [kind: string, path: string])[] {
  if (provider.kind !== "cloud") return [];
  const under = (spec: string, uses: readonly Use[] = []): (readonly [string, string])[] =>
    uses
      .filter(({ kind }) => kind !== "HostPlacementGroup")
      .map(({ kind, path }) => [kind, [spec, provider.type, ...path.filter((it) => typeof it === "string")].join("/")]);
  const ofHosts = provider.uses?.(filled(provider.schema as Schema) as object);
  const ofObjects = Object.values(provider.objects ?? {}).flatMap(
    ({ schema, uses }) => (schema && uses?.(filled(schema as Schema) as object)) ?? [],
  );
  return [...under("spec", ofHosts), ...under("spec/template/spec", ofHosts), ...under("spec", ofObjects)];
}

/** A file for a kustomization's `configurations`, with which a renamed object takes the references to it along. */
export function nameReferences(providers: Providers): string {
  const paths = kinds.flatMap((kind) => pathsIn(specSchema(kind, providers) as Schema, "spec"));
  const references = [
    ...Object.entries(targets).flatMap(([kind, pattern]) =>
      paths.filter((path) => pattern.test(path)).map((path) => [kind, path] as const),
    ),
    ...[...providers.values()].flatMap(usesAt),
  ];
  const entries = [...new Set(references.map(([kind]) => kind))].map((target) => {
    const own = new Set(references.flatMap(([kind, path]) => (kind === target ? path : [])));
    const fields = [...own].map((path) => `\n      { group: ${group}, path: ${path} }`);
    const api = target.startsWith("Host") ? `group: ${group}` : "version: v1";
    return `  - { kind: ${target}, ${api}, fieldSpecs: [${fields.join(",")} ] }`;
  });
  return ["# Made by `hostwright schema --kustomize`.", "nameReference:", ...entries, ""].join("\n");
}
