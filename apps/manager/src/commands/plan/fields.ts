import { differences, digest, type Effect, installFields, type Resource, type Wanted } from "@hostwright/core";
import type { FieldChange } from "./items.ts";

type Fields = Readonly<Record<string, unknown>>;

/** A Host's spec or a pool's template, as its provider sees it. */
type Written = Pick<Wanted, "provider" | "spec" | "subject">;

export function installChanges(before: Written | undefined, after: Written): FieldChange[] {
  return differences(before ? installFields(before, "") : {}, installFields(after, ""));
}

/** What a new server is made with. */
export function newFields(written: Written): FieldChange[] {
  const { provider, subject } = written;
  const table: Readonly<Record<string, Effect>> = provider.fields;
  const resizable = Object.entries(subject.spec).filter(([field]) => table[field] === "reboot");
  return [...differences({}, Object.fromEntries(resizable)), ...installChanges(undefined, written)];
}

function isMap(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function flatten(value: unknown, path: string): [string, unknown][] {
  if (/(^|\.)(user|network)Data\.(inline|gzipBase64)$|^kubeadm\.manifests$/.test(path))
    return [[path, `inline:${digest("", value).slice(0, 12)}`]];
  if (!isMap(value) || Object.keys(value).length === 0) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(inner, path ? `${path}.${key}` : key));
}

/** Every field of the spec that differs, by its path. Inline boot data and manifests are there as a digest. */
export function specChanges(before: Resource | undefined, after: Resource | undefined): FieldChange[] {
  const fieldsOf = (resource: Resource | undefined): Fields =>
    Object.fromEntries(Object.entries(resource?.spec ?? {}).flatMap(([key, value]) => flatten(value, key)));
  return differences(fieldsOf(before), fieldsOf(after));
}

const settings = new Set([
  "deletionPolicy",
  "updatePolicy",
  "onVanished",
  "paused",
  "overwriteUntil",
  "strategy",
  "windows",
  "maxAge",
  "mode",
  "maxDestroy",
  "maxCreate",
  "autoscaling.min",
  "autoscaling.max",
]);

/** The changes that decide what may be destroyed later, which a reviewer should see though no server changes now. */
export function policyChanges(before: Resource, after: Resource): FieldChange[] {
  return specChanges(before, after).filter(({ field }) => settings.has(field));
}
