import type { Problem } from "./contract/provider.ts";
import { asDataSource, dataFields, hostSpecOf, type Unpacked, unpack } from "./data-source.ts";
import type { Resource } from "./resources.ts";
import type { HostSpec } from "./schema/host.ts";

export interface ConfigMap {
  readonly data?: Readonly<Record<string, unknown>>;
  readonly binaryData?: Readonly<Record<string, unknown>>;
}

export interface Resolved {
  /** A reference that could not be followed is still in it. */
  readonly resource: Resource;
  readonly problems: readonly (Problem & { readonly name: string })[];
}

function readKey({ data, binaryData }: ConfigMap, key: string): Unpacked {
  const value = data?.[key] ?? binaryData?.[key];
  if (typeof value !== "string") {
    const keys = Object.keys({ ...data, ...binaryData }).join(", ") || "none";
    return { kind: "invalid", message: value === undefined ? `is missing; it has ${keys}` : "is not text; quote it" };
  }
  const read = unpack(Buffer.from(value, value === data?.[key] ? "utf8" : "base64"));
  // This is what a program that fails to write the file leaves.
  return read.kind === "text" && read.text.trim() === "" ? { kind: "invalid", message: "is empty" } : read;
}

export function configMapsNamedBy(resource: Resource): string[] {
  const spec = hostSpecOf(resource);
  return dataFields.flatMap((field) => spec?.[field]?.configMapRef?.name ?? []);
}

/**
 * Puts each ConfigMap's content in the place of the reference to it. So the content counts as if it were written
 * there, in hashes and in plans, and the ConfigMap's name counts for nothing.
 */
export function withConfigMaps(resource: Resource, find: (name: string) => ConfigMap | undefined): Resolved {
  const problems: Resolved["problems"][number][] = [];
  const written = hostSpecOf(resource);
  let spec = written;
  for (const field of dataFields) {
    const { configMapRef, ...others } = written?.[field] ?? {};
    if (!spec || !configMapRef || Object.keys(others).length > 0) continue;
    const { name, key = "value" } = configMapRef;
    const at = [...(resource.kind === "HostPool" ? ["spec", "template"] : []), "spec", field, "configMapRef"];
    const found = find(name);
    const read = found && readKey(found, key);
    if (!read) problems.push({ name, path: [...at, "name"], message: `there is no ConfigMap named "${name}"` });
    else if (read.kind === "invalid")
      problems.push({ name, path: at, message: `the key "${key}" of ConfigMap "${name}" ${read.message}` });
    else spec = { ...spec, [field]: asDataSource(read.text, field === "userData" ? read.gzipped : undefined) };
  }
  if (spec === written) return { resource, problems };
  const whole =
    resource.kind === "HostPool" ? { ...resource.spec, template: { ...resource.spec.template, spec } } : spec;
  return { resource: { ...resource, spec: whole } as Resource, problems };
}

/** The references that are left when a spec reaches the engine. Without them, what is to be installed is unknown. */
export function unreadConfigMaps(spec: HostSpec, under: Problem["path"]): Problem[] {
  return dataFields.flatMap((field) => {
    const { name, key = "value" } = spec[field]?.configMapRef ?? {};
    const message = `ConfigMap "${name}" is missing, cannot be read, or has no text or gzip under the key "${key}"`;
    return name === undefined ? [] : [{ path: [...under, field, "configMapRef"], message }];
  });
}
