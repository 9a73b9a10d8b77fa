import type { Server } from "../contract/server.ts";
import type { Mark } from "../mark.ts";
import { decodeDated, encodeDated } from "./marks.ts";
import { asideValues, dated, removalValues } from "./record.ts";

/**
 * The mark that an orphan should have, or undefined if it has it or cannot take it now. A removal waits for no
 * provider, so the mark of a server that was let go may still allow its destruction, and a restored backup would
 * believe that.
 */
export function orphanMark({ mark, state, setAside }: Server, now: number): Mark | undefined {
  const removal = decodeDated(removalValues, mark?.removal);
  const writable = state === "settled" || state === "failed" || setAside !== undefined;
  const forgotten = decodeDated(asideValues, mark?.aside)?.value === "forgotten";
  if (!mark || !removal || removal.value === "none" || forgotten || !writable) return undefined;
  return { ...mark, removal: encodeDated(dated("none", now, removal)) };
}
