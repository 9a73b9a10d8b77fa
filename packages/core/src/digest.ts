import { hash } from "node:crypto";

/** JSON with sorted keys, so that the order in which fields were written does not matter. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** 96 bits of SHA-256 in hex, which fits a label. */
export function digest(salt: string, value: unknown): string {
  return hash("sha256", `${salt}\n${canonical(value)}`).slice(0, 24);
}

/** Equality of JSON data, in which a field that is `undefined` is missing. */
export function sameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  // `for…in` is very slow on an array.
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((it, at) => sameData(it, b[at]));
  if (Array.isArray(b)) return false;
  const left = a as Record<string, unknown>;
  const right = b as Record<string, unknown>;
  let unmatched = 0;
  for (const key in left) {
    if (left[key] === undefined) continue;
    if (!sameData(left[key], right[key])) return false;
    unmatched++;
  }
  for (const key in right) if (right[key] !== undefined) unmatched--;
  return unmatched === 0;
}
