import type { LabelSelector } from "@hostwright/core";
import { printable } from "../../cli/style.ts";

type Requirement = NonNullable<LabelSelector["matchExpressions"]>[number];

const presence = /^(!?)\s*([\w./-]+)$/;
const equality = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const membership = /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/;

function requirementOf(term: string): Requirement {
  const [, negated, bare] = presence.exec(term) ?? [];
  if (bare !== undefined) return { key: bare, operator: negated ? "DoesNotExist" : "Exists" };
  const [, key, operator, list = ""] = equality.exec(term) ?? membership.exec(term) ?? [];
  if (key === undefined) {
    throw new Error(
      `"${printable(term)}" is no label selector. Write key=value, key!=value, key in (a,b), key notin (a,b), key or !key.`,
    );
  }
  const values = list.split(",").map((value) => value.trim());
  return { key, operator: operator === "!=" || operator === "notin" ? "NotIn" : "In", values };
}

/** Reads kubectl's `--selector`. An empty one matches everything. */
export function parseSelector(text = ""): LabelSelector {
  const terms = text.trim() === "" ? [] : text.split(/,(?![^(]*\))/);
  return { matchExpressions: terms.map((term) => requirementOf(term.trim())) };
}
