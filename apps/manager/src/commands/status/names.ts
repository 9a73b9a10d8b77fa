import { type Kind, kinds, type Resource } from "@hostwright/core";
import { argumentOf, wordOf } from "../../view/names.ts";
import { named, type Of, ofKind } from "./stored.ts";

export interface Name {
  readonly kind?: Kind;
  readonly name: string;
}

/** Reads NAME or KIND/NAME. The kind may be spelt as kubectl does, and in the plural. */
export function parseName(written: string): Name {
  const [, word, name = written] = /^([^/]*)\/(.*)$/.exec(written) ?? [];
  if (word === undefined) return { name };
  const singular = word.toLowerCase().replace(/s$/, "");
  const kind = kinds.find((it) => singular === wordOf(it) || singular === it.toLowerCase());
  if (!kind) throw new Error(`before the slash, give one of: ${kinds.map(wordOf).join(", ")}`);
  return { kind, name };
}

/**
 * The one object that a person means. It throws if there is none.
 * @param first A name without a kind means one of these, in this order, if there is one.
 * @param others Among these it has to be the only one of its name.
 */
export function meant<First extends Kind, Other extends Kind>(
  resources: readonly Resource[],
  written: string,
  first: readonly First[],
  others: readonly Other[],
): Of<First | Other> {
  const { kind, name } = parseName(written);
  const allowed: (First | Other)[] = [...first, ...others];
  const candidates = allowed.flatMap((each) => ofKind(resources, each));
  if (kind !== undefined) {
    if (!(allowed as Kind[]).includes(kind))
      throw new Error(`this is not for a ${kind}, but for one of: ${allowed.map(wordOf).join(", ")}`);
    const ofThatKind = candidates.filter((it) => it.kind === kind);
    return named(ofThatKind, name, kind);
  }
  const namesakes = candidates.filter(({ metadata }) => metadata.name === name);
  if (namesakes.length > 1 && !namesakes.some((it) => (first as readonly Kind[]).includes(it.kind)))
    throw new Error(`several objects have that name. Write ${namesakes.map(argumentOf).join(" or ")}.`);
  return named(candidates, name, first.join(" or "));
}
