import { randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { apiVersion, group, type HistoryItem, hour, type Written } from "@hostwright/core";
import { contentTypes, hasStatus, type KubeResult, listEach } from "@hostwright/kube-watch";
import { collectionPath, historyKind } from "../paths.ts";
import { explain, type Place } from "./objects.ts";
import { fieldManagers } from "./ownership.ts";

/** The day of a page's entries, counted from 1970, so that a selector can compare it. */
const dayLabel = `${group}/day`;
const entriesPerPage = 1000;

interface Stored {
  readonly spec: { readonly data: string };
}

interface Page {
  readonly name: string;
  readonly day: number;
  readonly items: readonly HistoryItem[];
}

function dayOf(ms: number): number {
  return Math.floor(ms / (24 * hour));
}

function unpack({ spec }: Stored): unknown {
  return JSON.parse(gunzipSync(Buffer.from(spec.data, "base64")).toString());
}

/** The history as HostHistory objects. A manager writes only pages that it began, so it needs no compare-and-swap. */
export class History {
  readonly #place: Place;
  readonly #path: string;
  #page: Page | undefined;
  #prunedTo = 0;

  constructor(place: Place) {
    this.#place = place;
    this.#path = collectionPath(place.namespace, historyKind);
  }

  #put(name: string, data: unknown, labels?: Record<string, string>): Promise<KubeResult<unknown>> {
    const spec = { data: gzipSync(JSON.stringify(data)).toString("base64") };
    return this.#place.api.request({
      method: "PATCH",
      path: `${this.#path}/${name}`,
      query: { fieldManager: fieldManagers.engine, force: true },
      contentType: contentTypes.apply,
      body: { apiVersion, kind: historyKind, metadata: { name, labels }, spec },
    });
  }

  #pageFor(day: number): Page {
    const page = this.#page;
    if (page?.day === day && page.items.length < entriesPerPage) return page;
    return {
      name: `${new Date(day * 24 * hour).toISOString().slice(0, 10)}-${randomBytes(6).toString("hex")}`,
      day,
      items: [],
    };
  }

  async append(items: readonly HistoryItem[], keepFrom: number): Promise<Written> {
    const days = items.map(({ at }) => dayOf(Date.parse(at)));
    for (let start = 0; start < items.length; ) {
      const page = this.#pageFor(days[start] ?? 0);
      let end = start;
      while (days[end] === page.day && end - start < entriesPerPage - page.items.length) end++;
      const grown = { ...page, items: [...page.items, ...items.slice(start, end)] };
      // The name is kept even if the answer is lost, so that the next write replaces this one.
      this.#page = page;
      const result = await this.#put(page.name, grown.items, { [dayLabel]: `${page.day}` });
      if (result.kind !== "ok") return { kind: "failed", message: `the history cannot be stored: ${explain(result)}` };
      this.#page = grown;
      start = end;
    }
    if (dayOf(keepFrom) > this.#prunedTo) await this.#prune(dayOf(keepFrom));
    return { kind: "saved" };
  }

  async #prune(day: number): Promise<void> {
    const query = { labelSelector: `${dayLabel}<${day}` };
    const result = await this.#place.api.request({ method: "DELETE", path: this.#path, query });
    if (result.kind === "ok") this.#prunedTo = day;
  }

  async read(since = 0): Promise<HistoryItem[]> {
    const pages: HistoryItem[][] = [];
    const query = { labelSelector: since > 24 * hour ? `${dayLabel}>${dayOf(since) - 1}` : dayLabel };
    const listed = await listEach<Stored>(this.#place.api, { path: this.#path, query }, (page) =>
      pages.push(unpack(page) as HistoryItem[]),
    );
    if (listed.kind !== "ok") throw new Error(`cannot read the history: ${explain(listed)}`);
    const from = new Date(Math.max(0, since)).toISOString();
    return pages.flat().filter(({ at }) => at >= from);
  }

  /** A note is an object of this kind with no day, so it is neither read as history nor pruned. */
  async readNote<T>(name: string): Promise<T | undefined> {
    const result = await this.#place.api.request<Stored>({ path: `${this.#path}/${name}` });
    if (result.kind === "ok") return unpack(result.body) as T;
    if (hasStatus(result, 404)) return undefined;
    throw new Error(`cannot read ${historyKind} ${name}: ${explain(result)}`);
  }

  async saveNote(name: string, note: unknown): Promise<void> {
    const result = await this.#put(name, note);
    if (result.kind !== "ok") throw new Error(`cannot store ${historyKind} ${name}: ${explain(result)}`);
  }
}
