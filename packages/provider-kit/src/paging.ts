import { fail, fault, ok, type Result } from "@hostwright/errors";

export interface Page<Item, Cursor> {
  readonly items: readonly Item[];
  /** A page number or a marker, never a URL: a reply cannot send us to another origin. */
  readonly next?: Cursor;
  /** How many items there are in all, where the vendor says. */
  readonly total?: number;
}

const mostPages = 10_000;

/**
 * Reads every page, or fails: a short list must never pass for the whole. When an item is deleted while numbered
 * pages are read, a later one slips onto a page already seen, and the count shows it.
 */
export async function readAllPages<Item extends { readonly id: string | number }, Cursor>(
  operation: string,
  readPage: (cursor: Cursor | undefined) => Promise<Result<Page<Item, Cursor>>>,
): Promise<Result<Item[]>> {
  const items = new Map<string | number, Item>();
  const cursors = new Set<Cursor | undefined>();
  let total: number | undefined;
  let shrank = false;
  let cursor: Cursor | undefined;
  do {
    if (cursors.has(cursor) || cursors.size === mostPages) {
      return fail(fault("Transient", operation, "the pages do not come to an end"));
    }
    cursors.add(cursor);
    const page = await readPage(cursor);
    if (!page.ok) return page;
    for (const item of page.value.items) items.set(item.id, item);
    shrank ||= (page.value.total ?? Infinity) < (total ?? 0);
    total = page.value.total;
    cursor = page.value.next;
  } while (cursor !== undefined);
  if (shrank || items.size < (total ?? 0)) {
    return fail(fault("Transient", operation, "the list changed while its pages were read"));
  }
  return ok([...items.values()]);
}
