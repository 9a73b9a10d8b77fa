import { setTimeout as sleep } from "node:timers/promises";
import {
  type HistoryItem,
  hour,
  minute,
  objectKinds,
  pastTense,
  type Store,
  second,
  selectHistory,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { argumentOf, wordOf } from "../view/names.ts";
import type { HistoryRow, HistoryView } from "./model.ts";
import { pageOf } from "./rows.ts";
import { matching, parseQuery, type Searchable } from "./search.ts";

type Entry = Searchable & { readonly item: HistoryItem };

const freshMs = 5 * second;
/** Between whole readings only the last hour is read. An entry that was stored later than that waits for the next. */
const wholeEveryMs = 10 * minute;
const keptMs = minute;
/** The page must not take a slow store for a silent manager. */
const patienceMs = second;

function nameOf({ kind, name }: HistoryItem): string {
  return kind === "Host" ? name : argumentOf({ kind, metadata: { name } });
}

function linkOf(item: HistoryItem): HistoryRow["link"] {
  if (item.kind === "Host") return { host: item.name };
  return objectKinds.some((kind) => kind === item.kind) ? { object: nameOf(item) } : undefined;
}

function rowOf({ item }: Entry): HistoryRow {
  const { id, at, action, serverId, reason, revision, actor, approvedBy } = item;
  return {
    id: `${id}/${action}`,
    at: Date.parse(at),
    name: nameOf(item),
    link: linkOf(item),
    action: pastTense(action),
    serverId,
    reason,
    revision,
    actor: [actor, approvedBy && `approved by ${approvedBy}`].filter(Boolean).join(", "),
  };
}

const noAddresses = (): string[] => [];

/** Newest first. */
function entriesOf(items: readonly HistoryItem[]): Entry[] {
  const destroyed = new Set(selectHistory(items, { destroyed: true }));
  return items.toReversed().map((item) => ({
    item,
    row: { kind: wordOf(item.kind), destroyed: destroyed.has(item) },
    addresses: noAddresses,
    words: () => [
      nameOf(item),
      pastTense(item.action),
      item.serverId,
      item.reason,
      item.revision,
      item.actor,
      item.approvedBy,
    ],
  }));
}

interface Reading {
  readonly items: readonly HistoryItem[];
  readonly entries: readonly Entry[];
  readonly wholeAt: number;
  /** The last search, since an open page repeats it every second. */
  found?: { readonly query: string; readonly entries: readonly Entry[] };
}

/** The history, read from the store while a page shows it, and let go of afterwards. */
export class HistoryPages {
  readonly #store: Pick<Store, "readHistory">;
  readonly #now: () => number;
  readonly #expiry = setTimeout(() => this.#forget(), keptMs).unref();
  #reading: Reading | undefined;
  #pending: Promise<void> | undefined;
  #triedAt = -Infinity;
  #problem: string | undefined;

  constructor(store: Pick<Store, "readHistory">, now: () => number) {
    this.#store = store;
    this.#now = now;
  }

  async view(query: string, page: number): Promise<HistoryView> {
    this.#expiry.refresh();
    if (Math.abs(this.#now() - this.#triedAt) >= freshMs) this.#pending ??= this.#read();
    if (this.#pending) await Promise.race([this.#pending, sleep(patienceMs, undefined, { ref: false })]);
    const reading = this.#reading;
    const terms = parseQuery(query);
    if (reading && reading.found?.query !== query) reading.found = { query, entries: matching(reading.entries, terms) };
    const found = pageOf(reading?.found?.entries ?? [], page, rowOf);
    return { ...found, read: reading !== undefined, problem: this.#problem };
  }

  #forget(): void {
    this.#reading = undefined;
    this.#triedAt = -Infinity;
  }

  async #read(): Promise<void> {
    const now = this.#now();
    const last = this.#reading && now - this.#reading.wholeAt < wholeEveryMs ? this.#reading : undefined;
    try {
      const read = await this.#store.readHistory(last ? now - hour : 0);
      const items = selectHistory([...(last?.items ?? []), ...read]);
      // An entry that is tried again takes the place of the first.
      if (items.length !== last?.items.length || items.at(-1)?.at !== last.items.at(-1)?.at)
        this.#reading = { items, entries: entriesOf(items), wholeAt: last?.wholeAt ?? now };
      this.#problem = undefined;
    } catch (error) {
      this.#problem = `The history cannot be read, so this may be out of date: ${messageOf(error)}`;
    }
    this.#triedAt = now;
    this.#pending = undefined;
  }
}
