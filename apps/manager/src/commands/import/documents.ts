import { apiVersion, type Kind, type Provider, type Resource } from "@hostwright/core";
import { yamlOf } from "../../cli/yaml.ts";

/** What `init` calls a HostProvider of this type, and its secret. */
export function usualName({ type }: Pick<Provider, "type">): string {
  return type.replace(/(?<=[a-z0-9])[A-Z]/g, "-$&").toLowerCase();
}

/** Fields that are undefined are left out. */
export function resourceOf<K extends Kind>(
  kind: K,
  metadata: Resource["metadata"],
  spec: object,
): Extract<Resource, { kind: K }> {
  return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, spec }));
}

/** Each begins with `---`, so that it can be added to a file. */
export function documentOf(resource: Resource): string {
  return `---\n${yamlOf(resource)}`;
}
