import { distance } from "fastest-levenshtein";
import { quote } from "../problem.ts";

const longestName = 253;
const mostListed = 8;

/** The candidate that `written` is most likely a slip for. */
export function nearest<Name extends string>(written: string, candidates: Iterable<Name>): Name | undefined {
  if (written.length > longestName) return undefined;
  let best: Name | undefined;
  let least = Math.max(2, Math.floor(written.length / 3)) + 1;
  for (const candidate of candidates) {
    const apart = distance(written.toLowerCase(), candidate.toLowerCase());
    if (apart < least && apart < candidate.length) [best, least] = [candidate, apart];
  }
  return best;
}

/** The end of a message: the nearest name or, failing that, the choices if they are few. */
export function suggestion(written: string, candidates: readonly string[]): string {
  const near = nearest(written, candidates);
  if (near !== undefined) return `; did you mean ${quote(near)}?`;
  return candidates.length > 0 && candidates.length <= mostListed ? `; the choices are ${candidates.join(", ")}` : "";
}
