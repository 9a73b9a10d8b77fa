import { type Failure, type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { UnreadableReply } from "./replies.ts";

interface Identified {
  readonly id: string | number;
}

export interface Page<Item, Cursor> {
  readonly items: readonly Item[];
  /** A marker or a number, never a URL: a reply cannot send us to another origin. */
  readonly next?: Cursor;
  /** How many items there are in all, where the vendor says. */
  readonly total?: number;
}

export const mostPages = 10_000;
/** A vendor may start again from the top when a marker is gone, so a cursor can come round without a circle. */
const mostVisits = 8;

export function endless(operation: string): Failure {
  return fail(fault("Transient", operation, "the pages do not come to an end"));
}

export function shifted(operation: string): Failure {
  return fail(fault("Transient", operation, "the list changed while its pages were read"));
}

/** A page of a list that goes on from the id of the last item seen. */
export function markerPage<Item extends Identified>(items: readonly Item[], hasMore: boolean): Page<Item, Item["id"]> {
  if (hasMore && items.length === 0) throw new UnreadableReply("an empty page has a link to the next");
  return { items, next: hasMore ? items.at(-1)?.id : undefined };
}

/** The ids that have been seen, in order. Each is a place from which the list can go on. */
class Markers {
  #ids: unknown[] = [];
  #stepBack = 1;

  add(items: readonly Identified[]): void {
    for (const { id } of items) this.#ids.push(id);
    this.#stepBack = 1;
  }

  /** Whether the vendor says that the item which this cursor names is gone. */
  isRefused(cursor: unknown, { status, message }: Fault): boolean {
    const isMarker = cursor !== undefined && cursor === this.#ids.at(-1);
    return isMarker && (status === 400 || status === 404) && message.includes(String(cursor));
  }

  /** Neighbours are often deleted together, so each step back is twice the last. Undefined is the top. */
  earlier(): unknown {
    this.#ids = this.#ids.slice(0, -this.#stepBack);
    this.#stepBack *= 2;
    return this.#ids.at(-1);
  }
}

/**
 * Reads every page, or fails: a short list must never pass for the whole. Where the cursor is the id of the last item
 * seen, and that item is deleted before the next page is asked for, it goes on from an earlier one.
 */
export async function readAllPages<Item extends Identified, Cursor>(
  operation: string,
  readPage: (cursor: Cursor | undefined) => Promise<Result<Page<Item, Cursor>>>,
): Promise<Result<Item[]>> {
  const items = new Map<Item["id"], Item>();
  const visits = new Map<Cursor | undefined, number>();
  const markers = new Markers();
  const visit = (at: Cursor | undefined): number => {
    const count = (visits.get(at) ?? 0) + 1;
    visits.set(at, count);
    return count;
  };
  let total: number | undefined;
  let cursor: Cursor | undefined;
  for (let requests = 0; requests < mostPages; requests++) {
    if (visit(cursor) > mostVisits) break;
    const page = await readPage(cursor);
    if (!page.ok) {
      if (!markers.isRefused(cursor, page.fault)) return page;
      cursor = markers.earlier() as Cursor | undefined;
      continue;
    }
    for (const item of page.value.items) items.set(item.id, item);
    markers.add(page.value.items);
    if ((page.value.total ?? Infinity) < (total ?? 0)) return shifted(operation);
    ({ total, next: cursor } = page.value);
    if (cursor === undefined) return items.size < (total ?? 0) ? shifted(operation) : ok([...items.values()]);
  }
  return endless(operation);
}
