import { type Failure, ok, type Result } from "@hostwright/errors";
import { endless, mostPages, shifted } from "./paging.ts";

/*
 * When an item is deleted, all later ones move up, and one of them crosses the seam onto the page before. A reader
 * that goes forwards has left that page behind and misses the item. One that goes from the last page to the first
 * meets it again, however many are deleted. Only a new item can push another the other way, and only if it is not
 * added at the end.
 */

export interface NumberedPage<Item> {
  readonly items: readonly Item[];
  /** The number of the last page, or of any later one than this if the vendor says only that there are more. */
  readonly last: number;
  /** How many items there are in all, where the vendor says. */
  readonly total?: number;
}

export interface NumberedList<Item> {
  readonly operation: string;
  /** The list is in order of creation, so that a new item moves no other. */
  readonly newestLast?: boolean;
  /** The last page of such a list when it was last read. That saves the request which finds it. */
  readonly lastTime?: number;
  /** The first page is 1. */
  readPage(number: number): Promise<Result<NumberedPage<Item>>>;
}

interface Reading<Item> extends NumberedPage<Item> {
  readonly number: number;
  /** How many items the totals have shown to come, and to go, since the first reading. */
  readonly added: number;
  readonly removed: number;
}

class Reader<Item extends { readonly id: string | number }> {
  readonly #list: NumberedList<Item>;
  readonly #seen = new Map<Item["id"], Item>();
  readonly #readings: Reading<Item>[] = [];

  constructor(list: NumberedList<Item>) {
    this.#list = list;
  }

  async all(): Promise<Result<Item[]>> {
    const { newestLast, lastTime } = this.#list;
    const start = await this.#read((newestLast && lastTime) || 1);
    if (!start.ok) return start;
    const swept = await this.#sweep(start, () => false);
    if (swept) return swept;
    if (!newestLast && this.#hadHiddenPush(start.value)) return shifted(this.#list.operation);
    // Items that were added behind the reader may make up the count.
    const completed =
      this.#isShort() && (await this.#sweep(await this.#read(start.value.last || 1), () => !this.#isShort()));
    if (completed) return completed;
    if (this.#isShort()) return shifted(this.#list.operation);
    const inOrder = this.#readings.toSorted((a, b) => a.number - b.number).flatMap(({ items }) => items);
    return ok([...new Map(inOrder.map((item) => [item.id, this.#seen.get(item.id) ?? item])).values()]);
  }

  async #read(number: number): Promise<Result<Reading<Item>>> {
    if (Math.max(this.#readings.length, number) >= mostPages) return endless(this.#list.operation);
    const page = await this.#list.readPage(number);
    if (!page.ok) return page;
    const { added = 0, removed = 0, total } = this.#readings.at(-1) ?? {};
    const growth = total === undefined ? 0 : (page.value.total ?? total) - total;
    const reading = {
      ...page.value,
      number,
      added: added + Math.max(growth, 0),
      removed: removed + Math.max(-growth, 0),
    };
    for (const item of reading.items) this.#seen.set(item.id, item);
    this.#readings.push(reading);
    return ok(reading);
  }

  /** Finds the last page, and reads from there to the first. */
  async #sweep(from: Result<Reading<Item>>, isDone: () => boolean): Promise<Failure | undefined> {
    let page = from;
    while (page.ok && page.value.last > page.value.number) page = await this.#read(page.value.last);
    while (page.ok && page.value.number > 1 && !isDone()) page = await this.#readBefore(page.value);
    return page.ok ? undefined : page;
  }

  /** If the list has grown meanwhile, an item may have been pushed over the seam, so the later page is read again. */
  async #readBefore(later: Reading<Item>): Promise<Result<Reading<Item>>> {
    const earlier = await this.#read(Math.max(Math.min(later.number - 1, later.last), 1));
    if (!earlier.ok || this.#list.newestLast || earlier.value.added === later.added) return earlier;
    const again = await this.#read(later.number);
    if (!again.ok) return again;
    if (again.value.added - later.added > earlier.value.items.length) return shifted(this.#list.operation);
    return again.value.removed === earlier.value.removed ? earlier : this.#readBefore(again.value);
  }

  /** Whether more items have come to the top than the totals showed, because others were deleted at the same moment. */
  #hadHiddenPush(first: Reading<Item>): boolean {
    const known = new Set(first.items.map(({ id }) => id));
    const isKnown = ({ id }: Item): boolean => known.has(id);
    const { items, added } = this.#readings.findLast(({ number }) => number === 1) ?? first;
    const pushedOff = this.#readings.some((reading) => reading.number > 1 && reading.items.some(isKnown));
    const ahead = items.findIndex(isKnown);
    return (ahead < 0 && pushedOff ? items.length : ahead) > added;
  }

  #isShort(): boolean {
    const totals = this.#readings.flatMap(({ total }) => total ?? []);
    return totals.length > 0 && this.#seen.size < Math.min(...totals);
  }
}

/** Every item that is in the list for as long as it is read, or a fault. Others may come and go meanwhile. */
export function readNumberedPages<Item extends { readonly id: string | number }>(
  list: NumberedList<Item>,
): Promise<Result<Item[]>> {
  return new Reader(list).all();
}
