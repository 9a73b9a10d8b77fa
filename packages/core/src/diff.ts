import type { Effect, Provider, Subject } from "./contract/provider.ts";
import type { Aliases } from "./contract/session.ts";
import { writtenText } from "./data-source.ts";
import { digest, sameData } from "./digest.ts";
import { roleOf } from "./kubeadm/view.ts";
import type { DataSource, HostSpec } from "./schema/host.ts";
import { hostnameOf } from "./subject.ts";

/** A field whose wanted value differs from the server's. */
export interface Difference {
  readonly field: string;
  readonly from?: unknown;
  readonly to?: unknown;
  readonly effect: "inPlace" | "reboot" | "service" | "rebuild" | "replace" | "drift";
}

type Fields = Readonly<Record<string, unknown>>;

/** A Host's spec, as its provider sees it. */
export interface Described {
  readonly provider: Provider;
  readonly spec: HostSpec;
  readonly subject: Subject;
}

/** What a system was installed from. */
export interface Installed {
  /** As in the mark: `v2.SALT.DIGEST` of the canonical fields. Version 1 is `SALT.DIGEST` of the fields as written. */
  readonly hash: string;
  /** What the hash covers. It is unknown if the record was rebuilt from the mark after the spec had changed. */
  readonly fields?: Fields;
  /** A digest of the fields that the provider was last asked for other spellings of. */
  readonly compared?: string;
  /** A salted digest of boot data that came from secrets. */
  readonly secretData?: string;
}

const hashVersion = "v2";

/** Stands in the mark for the hash while it is not known whether a rebuild has happened. */
export const rebuildingHash = "rebuilding";

export function fieldsWith({ provider, subject }: Described, ...effects: Effect[]): Fields {
  return pick(provider, subject.spec, effects);
}

export function identityFields(host: Described): Fields {
  return fieldsWith(host, "identity");
}

function effectOf(provider: Provider, field: string): Effect | undefined {
  return (provider.fields as Readonly<Record<string, Effect>>)[field];
}

function pick(provider: Provider, block: object, effects: readonly Effect[]): Fields {
  const picked: Record<string, unknown> = {};
  for (const field in block)
    if (effects.includes(effectOf(provider, field) ?? "none")) picked[field] = (block as Fields)[field];
  return picked;
}

/** The fields of both that have a value. Every decision comes here, and V8 is slow to add fields to a spread. */
function defined(...parts: readonly [Fields, Fields]): Fields {
  const fields: Record<string, unknown> = {};
  for (const part of parts) for (const field in part) if (part[field] !== undefined) fields[field] = part[field];
  return fields;
}

/** Only the `vars` that boot data can use count. What a secret uses is not written in the inventory, so all do. */
function usedVars({ vars = {}, userData, networkData }: HostSpec): Fields | undefined {
  const uses = (source: DataSource | undefined, key: string): boolean =>
    source?.secretRef !== undefined || (writtenText(source)?.includes(`@@hostwright.vars.${key}`) ?? false);
  const used = Object.entries(vars).filter(([key]) => uses(userData, key) || uses(networkData, key));
  return used.length > 0 ? Object.fromEntries(used) : undefined;
}

/** The install-time fields as written. Inline boot data is there as a digest: a status is no place for it. */
function writtenFields(host: Described, salt: string): Fields {
  const { spec } = host;
  const data = (source: DataSource | undefined): unknown => {
    const text = writtenText(source);
    return text === undefined ? source?.secretRef : `inline:${digest(salt, text).slice(0, 12)}`;
  };
  return defined(fieldsWith(host, "rebuild", "replace"), {
    userData: data(spec.userData),
    networkData: data(spec.networkData),
    vars: usedVars(spec),
    addressPools: spec.addressPools?.length ? spec.addressPools.toSorted() : undefined,
    hostname: spec.hostname,
    "node.join":
      spec.node?.join && `${spec.node.join} ${spec.node.cluster}${roleOf(spec) === "Worker" ? "" : " as a member"}`,
  });
}

function withoutDefaultKey(data: unknown): unknown {
  const { name, key } = (data ?? {}) as { name?: string; key?: string };
  return key === "value" ? { name } : data;
}

/** One spelling for fields that give the same system. It drops those that a later release lets change in place. */
function canonicalFields({ provider, subject }: Described, fields: Fields): Fields {
  const { userData, networkData, vars, addressPools, hostname, "node.join": join, ...own } = fields;
  const block = Object.assign(pick(provider, subject.spec, ["identity", "inPlace", "reboot", "none"]), own);
  const renames = provider.kind === "physical" && provider.marksByName;
  return defined(pick(provider, provider.canonical?.(block) ?? block, ["rebuild", "replace"]), {
    userData: withoutDefaultKey(userData),
    networkData: withoutDefaultKey(networkData),
    vars,
    addressPools,
    hostname: renames ? undefined : hostname,
    "node.join": join,
  });
}

export function installFields(host: Described, salt: string): Fields {
  return canonicalFields(host, writtenFields(host, salt));
}

/** A hash carries its own salt, so it stays valid when the server gets another token. */
export function saltOf(hash: string): string {
  return hash.split(".").at(-2) ?? "";
}

export function saltFrom(token: string): string {
  return token.slice(-8);
}

function hashOf(fields: Fields, salt: string): string {
  return `${hashVersion}.${salt}.${digest(salt, fields)}`;
}

export function installHash(host: Described, salt: string): string {
  return hashOf(installFields(host, salt), salt);
}

function isCanonical(hash: string): boolean {
  return hash.startsWith(`${hashVersion}.`);
}

function covers(hash: string, fields: Fields): boolean {
  return hash.endsWith(`.${digest(saltOf(hash), fields)}`);
}

export function differences(from: Fields, to: Fields): Omit<Difference, "effect">[] {
  return [...new Set([...Object.keys(from), ...Object.keys(to)])]
    .filter((field) => !sameData(from[field], to[field]))
    .map((field) => ({ field, from: from[field], to: to[field] }));
}

/** Whether the Host, however it says so, asks for the name that the system has. */
function keepsName({ subject, spec, provider }: Described, runningName: string): boolean {
  const hostname = hostnameOf(subject.name, spec, provider);
  return hostname.kind === "text" && hostname.text === runningName;
}

/** Whether the hash is of these fields, with the host name written in any of the ways that mean the same. */
function matchesHash(host: Described, hash: string, fields: Fields, runningName: string): boolean {
  const names = keepsName(host, runningName) ? [undefined, runningName] : [];
  const spellings = [fields, ...names.map((hostname) => ({ ...fields, hostname }))];
  const asWritten = isCanonical(hash) ? [] : spellings;
  return [...spellings.map((it) => canonicalFields(host, it)), ...asWritten].some((it) => covers(hash, it));
}

/** The Host as an earlier release saw it, when more of its fields were install-time. */
function asFormerly(host: Described): Described {
  const { provider } = host;
  const former = Object.fromEntries((provider.formerInstallFields ?? []).map((field) => [field, "rebuild"]));
  return { ...host, provider: { ...provider, fields: { ...provider.fields, ...former } } };
}

/**
 * The install-time fields that have changed since the install. A missing hash is not drift.
 * @param runningName The name that the system has.
 */
export function installDrift(host: Described, installed: Installed | undefined, runningName: string): Difference[] {
  if (!installed) return [];
  const { hash, fields } = installed;
  if (hash === rebuildingHash) return [{ field: "a rebuild that may not have happened", effect: "rebuild" }];
  const present = writtenFields(host, saltOf(hash));
  if (sameData(fields, present)) return [];
  if (!fields) {
    const matches = (it: Described): boolean => matchesHash(it, hash, writtenFields(it, saltOf(hash)), runningName);
    return matches(host) || matches(asFormerly(host)) ? [] : [{ field: "an install-time field", effect: "replace" }];
  }
  const { provider } = host;
  return differences(canonicalFields(host, fields), canonicalFields(host, present))
    .filter(({ field }) => field !== "hostname" || !keepsName(host, runningName))
    .map((difference) => {
      const { field } = difference;
      const effect = effectOf(provider, field) ?? (field === "hostname" ? "replace" : provider.bootDataEffect);
      return { ...difference, effect: effect === "rebuild" ? effect : "replace" };
    });
}

/** Whether a mismatch with this hash may be only another way to write the same fields. */
export function isAmbiguous({ hash, fields }: Installed): boolean {
  return !fields && hash !== rebuildingHash && !isCanonical(hash);
}

function withFields(installed: Installed, fields: Fields): Installed {
  return { ...installed, fields, hash: hashOf(fields, saltOf(installed.hash)) };
}

/** For a system that has not drifted: what it was installed from, in the spelling that the Host has now. */
export function restated(host: Described, installed: Installed): Installed {
  const fields = installFields(host, saltOf(installed.hash));
  const current = sameData(fields, installed.fields) && isCanonical(installed.hash);
  return current ? installed : { ...withFields(installed, fields), compared: undefined };
}

function comparedKey(host: Described, { hash }: Installed): string {
  return digest("", installFields(host, saltOf(hash)));
}

/** Whether some of this drift may be only a name that was changed for its id, which the provider can tell. */
export function needsAliases(host: Described, installed: Installed, drift: readonly Difference[]): boolean {
  const { referenceFields = [] } = host.provider;
  if (drift.length === 0 || referenceFields.length === 0 || installed.hash === rebuildingHash) return false;
  const concerned = !installed.fields || drift.some(({ field }) => referenceFields.includes(field));
  return concerned && installed.compared !== comparedKey(host, installed);
}

/** A Host with more names than this can tell is taken at its word. */
const mostSpellings = 2048;

function product(choices: readonly (readonly unknown[])[]): unknown[][] {
  return choices.reduce<unknown[][]>(
    (rows, options) => rows.flatMap((row) => options.map((option) => [...row, option])).slice(0, mostSpellings),
    [[]],
  );
}

/** The value with each name or id in it written in each way, and first as it is. */
function spellingsOf(value: unknown, aliases: Aliases[string] = {}): unknown[] {
  if (Array.isArray(value)) return product(value.map((item) => spellingsOf(item, aliases)));
  if (typeof value === "object" && value !== null) return spellingsOfEach(value as Fields, () => aliases);
  const forms = [value, ...(Object.hasOwn(aliases, `${value}`) ? [aliases[`${value}`]].flat() : [])];
  return [...new Set(forms.flatMap((it) => (/^\d+$/.test(`${it}`) ? [it, `${it}`, Number(it)] : [it])))];
}

function spellingsOfEach(fields: Fields, aliasesOf: (key: string) => Aliases[string] | undefined): Fields[] {
  const keys = Object.keys(fields);
  const rows = product(keys.map((key) => spellingsOf(fields[key], aliasesOf(key))));
  return rows.map((row) => Object.fromEntries(keys.map((key, index) => [key, row[index]])));
}

/** What the system was installed from, with each field that names the same things as the Host's spelt as in the Host. */
export function withAliases(host: Described, installed: Installed, aliases: Aliases, runningName: string): Installed {
  const { hash, fields } = installed;
  const present = writtenFields(host, saltOf(hash));
  const references = (host.provider.referenceFields ?? []).filter((field) => field in present);
  const spelt = (some: readonly string[]): Fields[] =>
    spellingsOfEach(Object.fromEntries(some.map((field) => [field, present[field]])), (field) => aliases[field]).map(
      (spelling) => ({ ...present, ...spelling }),
    );
  const compared = comparedKey(host, installed);
  if (!fields) {
    const same = spelt(references).some((it) => matchesHash(host, hash, it, runningName));
    return same ? restated(host, installed) : { ...installed, compared };
  }
  const before = canonicalFields(host, fields);
  const same = references.filter((field) =>
    spelt([field]).some((it) => sameData(canonicalFields(host, it)[field], before[field])),
  );
  if (same.length === 0) return { ...installed, compared };
  const respelt = { ...before, ...Object.fromEntries(same.map((field) => [field, present[field]])) };
  return { ...withFields(installed, canonicalFields(host, respelt)), compared };
}

export function describeDifference({ field, from, to }: Omit<Difference, "effect">): string {
  if (from === undefined && to === undefined) return field;
  const show = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? "unset"));
  return `${field}: ${show(from)} -> ${show(to)}`;
}
