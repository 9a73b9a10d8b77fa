import {
  type AccountView,
  type Gone,
  markKeysOf,
  minute,
  type Server,
  type Sighting,
  sameData,
  type UnreadableServer,
} from "@hostwright/core";

type Listed = Pick<Server, "id" | "name" | "mark">;

interface Entry<Item> extends Sighting<Item> {
  readAt: number;
  /** How many listings had begun when a reply last showed it. Those listings cannot overrule the reply. */
  readonly toldAfter: number;
  /** A new one is kept until this time although listings lack it. */
  readonly expectedUntil: number;
}

export interface ListingRun {
  /** 1 for the account's first listing. */
  readonly number: number;
  readonly startedAt: number;
  readonly consistent: boolean;
  readonly lagMs: number;
}

function link(index: Map<string, string[]>, key: string, id: string): void {
  index.set(key, [...(index.get(key) ?? []), id]);
}

function unlink(index: Map<string, string[]>, key: string, id: string): void {
  const rest = (index.get(key) ?? []).filter((other) => other !== id);
  if (rest.length > 0) index.set(key, rest);
  else index.delete(key);
}

/** An account's servers, or its objects of one kind: the newest listing, and what replies have shown since. */
export class ListingIndex<Item extends Listed = Server> implements AccountView<Item> {
  listedAt = -Infinity;
  unreadable: readonly UnreadableServer[] = [];
  readonly items = new Map<string, Entry<Item>>();
  readonly marked = new Map<string, string[]>();
  readonly named = new Map<string, string[]>();
  readonly gone = new Map<string, Gone>();
  readonly #goneAt = new Map<string, number>();

  /** Takes in a listing. Returns those that changed, each as it was and as it is. */
  takeListing(listed: readonly Item[], run: ListingRun): Item[] {
    const changed: Item[] = [];
    const readAt = run.consistent ? run.startedAt : -Infinity;
    const seen = new Set<string>();
    for (const item of listed) {
      // A listing that lags may still show what has gone.
      if (run.startedAt < (this.#goneAt.get(item.id) ?? -Infinity) + run.lagMs) continue;
      seen.add(item.id);
      const known = this.items.get(item.id);
      if (known && known.toldAfter >= run.number) continue;
      if (known?.expectedUntil === 0 && !known.unlisted && sameData(known.item, item)) known.readAt = readAt;
      else changed.push(item, ...this.#put({ item, readAt, toldAfter: 0, expectedUntil: 0 }));
    }
    for (const [id, known] of this.items) {
      if (!seen.has(id) && known.toldAfter < run.number && known.expectedUntil < run.startedAt)
        changed.push(...this.#drop(id));
    }
    this.listedAt = run.startedAt;
    return changed;
  }

  /** Takes in what a reply showed. */
  tell(item: Item, listingsBegun: number, times: { readAt?: number; expectedUntil?: number }): void {
    const known = this.items.get(item.id);
    const { readAt = known?.readAt ?? -Infinity, expectedUntil = known?.expectedUntil ?? 0 } = times;
    const unlisted = known ? known.unlisted : times.readAt !== undefined && expectedUntil === 0;
    this.#put({ item, readAt, toldAfter: listingsBegun, expectedUntil, ...(unlisted && { unlisted }) });
  }

  /** A read by id counts only where the listing agrees. Says whether it did. */
  confirmGone(id: string, reading: Gone, now: number): boolean {
    if (this.items.has(id)) return false;
    this.gone.set(id, reading);
    this.#goneAt.set(id, now);
    return true;
  }

  forgetGone(now: number, recorded: () => ReadonlySet<string | undefined>): void {
    const old = [...this.#goneAt].filter(([, at]) => at < now - 30 * minute);
    const keep = old.length > 0 ? recorded() : undefined;
    for (const [id] of old) {
      if (keep?.has(id)) continue;
      this.gone.delete(id);
      this.#goneAt.delete(id);
    }
  }

  #put(entry: Entry<Item>): Item[] {
    const { id, name, mark } = entry.item;
    const previous = this.#drop(id);
    this.items.set(id, entry);
    link(this.named, name, id);
    for (const key of mark ? markKeysOf(mark) : []) link(this.marked, key, id);
    this.gone.delete(id);
    this.#goneAt.delete(id);
    return previous;
  }

  #drop(id: string): Item[] {
    const item = this.items.get(id)?.item;
    if (!item) return [];
    this.items.delete(id);
    unlink(this.named, item.name, id);
    for (const key of item.mark ? markKeysOf(item.mark) : []) unlink(this.marked, key, id);
    return [item];
  }
}
