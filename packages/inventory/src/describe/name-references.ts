import { group, kinds, type Providers, specSchema } from "@hostwright/core";
import type { Schema } from "../validation/document-schema.ts";

/** The paths of the fields that hold another object's name, by that object's kind. */
const targets: Readonly<Record<string, RegExp>> = {
  Secret: /secretRef\/name$/i,
  ConfigMap: /configMapRef\/name$/i,
  HostProvider: /spec\/provider$/,
  HostCluster: /spec\/node\/cluster$/,
};

function pathsIn(schema: Schema, path: string): string[] {
  // Kustomize steps into each item of a list by itself.
  const { properties } = schema.items ?? schema;
  if (!properties) return [path];
  return Object.entries(properties).flatMap(([field, inner]) => pathsIn(inner, `${path}/${field}`));
}

/** A file for a kustomization's `configurations`, with which a renamed object takes the references to it along. */
export function nameReferences(providers: Providers): string {
  const fields = kinds.flatMap((kind) =>
    pathsIn(specSchema(kind, providers) as Schema, "spec").map((path) => ({ kind, path })),
  );
  const lines = Object.entries(targets).flatMap(([target, pattern]) => {
    const referrers = fields.filter(({ path }) => pattern.test(path));
    if (referrers.length === 0) return [];
    return [
      `  - kind: ${target}`,
      target.startsWith("Host") ? `    group: ${group}` : "    version: v1",
      "    fieldSpecs:",
      ...referrers.map(({ kind, path }) => `      - { group: ${group}, kind: ${kind}, path: ${path} }`),
    ];
  });
  return ["# Made by `hostwright schema --kustomize`.", "nameReference:", ...lines, ""].join("\n");
}
