import type { Server } from "@hostwright/core";

type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === "";
}

/** Another tool's object. It remembers which fields were carried over, so that it can name the rest. */
export class Manifest {
  readonly #root: unknown;
  readonly #carried = new Set<string>();

  constructor(root: unknown) {
    this.#root = root;
  }

  /** @param path Such as `spec.raid.0.level`. */
  peek(path: string): unknown {
    const step = (value: unknown, key: string): unknown =>
      typeof value === "object" && value !== null && Object.hasOwn(value, key) ? (value as Fields)[key] : undefined;
    const value = path.split(".").reduce(step, this.#root);
    return isBlank(value) ? undefined : value;
  }

  text(path: string): string | undefined {
    const value = this.peek(path);
    return typeof value === "string" ? value : undefined;
  }

  /** The field, which from now on counts as carried over. */
  carry(path: string): unknown {
    this.#carried.add(path);
    return this.peek(path);
  }

  /** The paths of a list's items. */
  items(path: string): string[] {
    const list = this.peek(path);
    return Array.isArray(list) ? list.map((_, index) => `${path}.${index}`) : [];
  }

  /** The paths under this one that were not carried over. It gives no value, since one may be a secret. */
  leftBehind(path: string): string[] {
    const value = this.peek(path);
    if (this.#carried.has(path) || value === undefined || value === false) return [];
    if (typeof value !== "object") return [path];
    const keys = Object.keys(value as object);
    const begun = [...this.#carried].some((carried) => carried.startsWith(`${path}.`));
    if (!begun) return keys.length > 0 ? [path] : [];
    return keys.flatMap((key) => (key.includes(".") ? `${path}.${key}` : this.leftBehind(`${path}.${key}`)));
  }
}

export type Conversion =
  | {
      readonly kind: "host";
      /** All of a Host's spec but `provider`. */
      readonly spec: Fields;
      /** What a person has to do or know. */
      readonly notes: readonly string[];
    }
  | { readonly kind: "refused"; readonly reason: string };

export interface Converter {
  /** The type of provider that the Hosts need. */
  readonly type: string;
  /** What holds for all hosts of this kind. */
  readonly advice: string;
  /** Whether the manifest lacks something that the account's listing has. */
  needsListing?(manifest: Manifest): boolean;
  /** @param name The new Host's. */
  convert(manifest: Manifest, name: string, listing: readonly Server[] | undefined): Conversion;
}

export function unlessEmpty<T extends object>(fields: T): T | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

/** A login or a signed query is a secret, which an inventory is no place for. */
export function isPublicUrl(text: string | undefined): boolean {
  const url = text !== undefined && URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && !url.username && !url.password && !url.search;
}

export function midway(state: string): Conversion {
  return { kind: "refused", reason: `it is ${state}. Export it again once that has ended.` };
}

export const idleNote =
  "It is not in service, so it is Inspected, which wipes nothing. Set `state: Available` to wipe it for a pool.";

export function noImageNote(type: string): string {
  return `It has no image, so it cannot be installed anew: add \`${type}.image\` before a \`replace\`, or let a pool's template give one.`;
}
