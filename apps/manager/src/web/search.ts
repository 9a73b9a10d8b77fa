import { isIP } from "node:net";
import { canonicalAddress } from "@hostwright/core";
import { tones } from "./rows.ts";

const fields = ["provider", "pool", "phase", "reason", "kind"] as const;
const traits = [...tones, "held", "drifted", "pooled", "destroyed"];

type Field = (typeof fields)[number];

/** What a search can ask of a row. The costly parts are worked out only if it does. */
export interface Searchable {
  readonly row: Readonly<Partial<Record<Field | "tone", string> & Record<"held" | "drifted" | "destroyed", boolean>>>;
  addresses(): readonly string[];
  words(): readonly (string | undefined)[];
}

export interface Term {
  readonly text: string;
  readonly field?: Field | "is";
  readonly hint?: string;
  matches(item: Searchable): boolean;
}

function hasTrait({ row }: Searchable, trait: string): boolean {
  if (trait === "pooled") return row.pool !== undefined;
  return trait === "held" || trait === "drifted" || trait === "destroyed" ? row[trait] === true : row.tone === trait;
}

const listOf = (terms: readonly string[]): string => terms.map((term) => `\`${term}\``).join(", ");

function traitHint(trait: string): string | undefined {
  if (traits.includes(trait)) return undefined;
  if (/^(fail|err|broken)/.test(trait))
    return "Nothing fails for good, so there is no such state. Try `is:stalled` (tried again and again) or `is:blocked` (needs a person).";
  return `There is no such state. Try ${listOf(traits.map((known) => `is:${known}`))}.`;
}

function addressTerm(text: string): Term {
  const wanted = canonicalAddress(text);
  const same = (address: string): boolean => (address.includes(":") ? canonicalAddress(address) : address) === wanted;
  return { text, matches: (item) => item.addresses().some(same) };
}

function termOf(text: string): Term {
  if (/^-\w+:./.test(text)) {
    const term = termOf(text.slice(1));
    return { text, hint: term.hint, matches: (item) => !term.matches(item) };
  }
  if (isIP(text)) return addressTerm(text);
  const [, key, value = ""] = /^([a-z]+):(?!\/\/)(.+)$/.exec(text) ?? [];
  if (key === "is") return { text, field: key, hint: traitHint(value), matches: (item) => hasTrait(item, value) };
  const field = fields.find((name) => name === key);
  if (field) return { text, field, matches: ({ row }) => row[field]?.toLowerCase() === value };
  // An IPv6 address can begin with letters too.
  const looksLikeField = key !== undefined && !/^[a-f]{1,4}$/.test(key);
  const known = listOf(["is", ...fields].map((name) => `${name}:`));
  return {
    text,
    hint: looksLikeField
      ? `\`${key}:\` is no filter, so it is searched for as text. The filters are ${known}.`
      : undefined,
    matches: (item) => [...item.words(), ...item.addresses()].some((words) => words?.toLowerCase().includes(text)),
  };
}

/** `field:value`, `is:state` and a whole address match exactly, and any other term as a part of the text. */
export function parseQuery(query: string): Term[] {
  return (query.toLowerCase().match(/\S+/g) ?? []).map(termOf);
}

export function matching<T extends Searchable>(items: readonly T[], terms: readonly Term[]): T[] {
  return items.filter((item) => terms.every((term) => term.matches(item)));
}

export function hintFor(terms: readonly Term[]): string | undefined {
  return terms.find(({ hint }) => hint)?.hint;
}
