import { append } from "./data.ts";
import type { Complaint, Spot } from "./entry.ts";
import type { Pause } from "./pause.ts";
import { fileProblem, type InventoryProblem } from "./problem.ts";
import type { Snapshot } from "./sources/source.ts";
import { Positions } from "./yaml/positions.ts";
import { decode } from "./yaml/text.ts";

type Position = Omit<InventoryProblem, "message">;

function startOf({ place }: Spot): number {
  return typeof place === "number" ? place : place.span.start;
}

/** Reads the files at fault again, and parses only the documents at fault. */
export async function locate(
  complaints: readonly Complaint[],
  snapshot: Snapshot,
  pause: Pause,
): Promise<InventoryProblem[]> {
  const spots = new Map<string, Spot[]>();
  for (const complaint of complaints) {
    append(spots, complaint.file, complaint);
    if (complaint.other) append(spots, complaint.other.file, complaint.other);
  }
  const found = new Map<Spot, Position>();
  const files = new Map(
    [...snapshot.files, ...(snapshot.kustomizations?.files ?? [])].map((file) => [file.path, file]),
  );
  for await (const [{ path }, bytes] of snapshot.read([...spots.keys()].flatMap((path) => files.get(path) ?? []))) {
    const positions = new Positions(decode(bytes));
    for (const spot of spots.get(path)?.sort((a, b) => startOf(a) - startOf(b)) ?? []) {
      found.set(spot, { file: path, ...positions.of(spot.place) });
      await pause();
    }
  }
  // A value that YAML misreads often fails its schema too, with advice that would mislead.
  const where = (spot: Spot): string => JSON.stringify(found.get(spot));
  const isFlaw = ({ place }: Spot): boolean => typeof place === "number";
  const flawed = new Set(complaints.filter(isFlaw).map(where));
  return complaints
    .filter((complaint) => isFlaw(complaint) || !flawed.has(where(complaint)))
    .map((complaint) => {
      const other = complaint.other && found.get(complaint.other);
      const message = other ? `${complaint.message} at ${other.file}:${other.line}:${other.column}` : complaint.message;
      return { ...fileProblem(complaint.file, message), ...found.get(complaint) };
    });
}

/** In reading order. A slip in an anchor is found once for each alias and reported once. */
export function inOrder(problems: readonly InventoryProblem[]): InventoryProblem[] {
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return [...distinct.values()].sort(
    (a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || a.column - b.column,
  );
}
