import type { Effect } from "../contract/provider.ts";
import { digest, sameData } from "../digest.ts";
import type { DataSource, HostSpec } from "../schema/host.ts";
import type { Installed } from "./record.ts";
import type { Wanted } from "./wanted.ts";

/** A field whose wanted value differs from the server's. */
export interface Difference {
  readonly field: string;
  readonly from?: unknown;
  readonly to?: unknown;
  readonly effect: "inPlace" | "reboot" | "rebuild" | "replace" | "drift";
}

type Fields = Readonly<Record<string, unknown>>;
type Source = Pick<Wanted, "provider" | "spec" | "subject">;

export function fieldsWith({ provider, subject }: Source, ...effects: Effect[]): Fields {
  const table: Readonly<Record<string, Effect>> = provider.fields;
  return Object.fromEntries(Object.entries(subject.spec).filter(([field]) => effects.includes(table[field] ?? "none")));
}

/** Only the `vars` that boot data can use count. What a secret uses is not written in the inventory, so all do. */
function usedVars({ vars = {}, userData, networkData }: HostSpec): Fields | undefined {
  const uses = (source: DataSource | undefined, key: string): boolean =>
    source?.secretRef !== undefined || (source?.inline?.includes(`@@hostwright.vars.${key}`) ?? false);
  const used = Object.entries(vars).filter(([key]) => uses(userData, key) || uses(networkData, key));
  return used.length > 0 ? Object.fromEntries(used) : undefined;
}

/** The install-time fields as written. Inline boot data is there as a digest: a status is no place for it. */
export function installFields(source: Source, salt: string): Fields {
  const { spec } = source;
  const data = (written: DataSource | undefined): unknown =>
    written?.inline === undefined ? written?.secretRef : `inline:${digest(salt, written.inline).slice(0, 12)}`;
  const common = {
    userData: data(spec.userData),
    networkData: data(spec.networkData),
    vars: usedVars(spec),
    hostname: spec.hostname,
    "node.join": spec.node?.join && `${spec.node.join} ${spec.node.cluster}`,
  };
  return {
    ...fieldsWith(source, "rebuild", "replace"),
    ...Object.fromEntries(Object.entries(common).filter(([, value]) => value !== undefined)),
  };
}

/** A hash carries its own salt, so it stays valid when the server gets another token. */
export function saltOf(hash: string): string {
  return hash.slice(0, hash.indexOf("."));
}

export function installHash(source: Source, salt: string): string {
  return `${salt}.${digest(salt, installFields(source, salt))}`;
}

export function saltFrom(token: string): string {
  return token.slice(-8);
}

export function differences(from: Fields, to: Fields): Omit<Difference, "effect">[] {
  return [...new Set([...Object.keys(from), ...Object.keys(to)])]
    .filter((field) => !sameData(from[field], to[field]))
    .map((field) => ({ field, from: from[field], to: to[field] }));
}

/** The install-time fields that have changed since the install. A missing hash is not drift. */
export function installDrift(source: Source, installed: Installed | undefined): Difference[] {
  if (!installed) return [];
  const salt = saltOf(installed.hash);
  if (!installed.fields) {
    return installHash(source, salt) === installed.hash ? [] : [{ field: "an install-time field", effect: "replace" }];
  }
  const table: Readonly<Record<string, Effect>> = source.provider.fields;
  return differences(installed.fields, installFields(source, salt)).map((difference) => {
    const effect =
      table[difference.field] ?? (difference.field === "hostname" ? "replace" : source.provider.bootDataEffect);
    return { ...difference, effect: effect === "rebuild" ? effect : "replace" };
  });
}

export function describeDifference({ field, from, to }: Omit<Difference, "effect">): string {
  if (from === undefined && to === undefined) return field;
  const show = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? "unset"));
  return `${field}: ${show(from)} -> ${show(to)}`;
}
