import type { Problem } from "./contract/provider.ts";
import { asDataSource, dataFields, hostSpecOf, type Unpacked, unpack } from "./data-source.ts";
import type { HostCluster, Resource } from "./resources.ts";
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
  const manifests = resource.kind === "HostCluster" ? resource.spec.kubeadm?.manifests : undefined;
  return (manifests ?? dataFields.map((field) => spec?.[field])).flatMap((source) => source?.configMapRef?.name ?? []);
}

type Finder = (name: string) => ConfigMap | undefined;
type Followed = Extract<Unpacked, { kind: "text" }> | Resolved["problems"][number];

function follow(name: string, key: string, at: Problem["path"], find: Finder): Followed {
  const found = find(name);
  if (!found) return { name, path: [...at, "name"], message: `there is no ConfigMap named "${name}"` };
  const read = readKey(found, key);
  return read.kind === "text"
    ? read
    : { name, path: at, message: `the key "${key}" of ConfigMap "${name}" ${read.message}` };
}

function withManifests(cluster: HostCluster, find: Finder): Resolved {
  const { kubeadm } = cluster.spec;
  const problems: Resolved["problems"][number][] = [];
  if (!kubeadm?.manifests?.some(({ configMapRef }) => configMapRef)) return { resource: cluster, problems };
  const manifests = kubeadm.manifests.map((source, index) => {
    const { configMapRef, ...others } = source;
    if (!configMapRef || Object.keys(others).length > 0) return source;
    const { name, key } = configMapRef;
    const all = Object.keys({ ...find(name)?.data, ...find(name)?.binaryData }).sort();
    const keys = key === undefined && all.length > 0 ? all : [key ?? "value"];
    const files = keys.map((it) => follow(name, it, ["spec", "kubeadm", "manifests", index, "configMapRef"], find));
    const texts = files.flatMap((file) => ("text" in file ? [file.text] : []));
    problems.push(...files.flatMap((file) => ("text" in file ? [] : [file])));
    return texts.length === files.length ? { inline: texts.join("\n---\n") } : source;
  });
  return { resource: { ...cluster, spec: { ...cluster.spec, kubeadm: { ...kubeadm, manifests } } }, problems };
}

/**
 * Puts each ConfigMap's content in the place of the reference to it. So the content counts as if it were written
 * there, in hashes and in plans, and the ConfigMap's name counts for nothing.
 */
export function withConfigMaps(resource: Resource, find: Finder): Resolved {
  if (resource.kind === "HostCluster") return withManifests(resource, find);
  const problems: Resolved["problems"][number][] = [];
  const written = hostSpecOf(resource);
  let spec = written;
  for (const field of dataFields) {
    const { configMapRef, ...others } = written?.[field] ?? {};
    if (!spec || !configMapRef || Object.keys(others).length > 0) continue;
    const { name, key = "value" } = configMapRef;
    const at = [...(resource.kind === "HostPool" ? ["spec", "template"] : []), "spec", field, "configMapRef"];
    const read = follow(name, key, at, find);
    if ("text" in read)
      spec = { ...spec, [field]: asDataSource(read.text, field === "userData" ? read.gzipped : undefined) };
    else problems.push(read);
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
