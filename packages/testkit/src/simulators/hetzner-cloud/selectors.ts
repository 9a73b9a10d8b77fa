import { invalid } from "./refusal.ts";

export type Labels = Readonly<Record<string, string>>;
export type Selector = (labels: Labels) => boolean;

const expression = /^(?:(!)?([\w./-]+)|([\w./-]+)\s*(==?|!=)\s*([\w.-]*)|([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\))$/;

function termOf(text: string): Selector {
  const [, not, bare, compared, operator, value, listed, membership, values] =
    expression.exec(text.trim()) ?? invalid("label_selector", "invalid label selector");
  if (bare) return (labels) => Object.hasOwn(labels, bare) !== Boolean(not);
  const key = compared ?? listed ?? "";
  const wanted = (value ?? values ?? "").split(",").map((each) => each.trim());
  const negated = operator === "!=" || membership === "notin";
  return (labels) => wanted.some((each) => labels[key] === each) !== negated;
}

export function selectorOf(text: string): Selector {
  // A comma inside brackets separates values, not terms.
  const terms = text.split(/,(?![^(]*\))/).map(termOf);
  return (labels) => terms.every((term) => term(labels));
}

/** A selector on a firewall or a load balancer. Its matches follow the servers' labels a little late. */
export interface Selection {
  readonly selector: string;
  matches: readonly number[];
}
