import { type Clock, hour, type ObjectIds, second } from "@hostwright/core";
import { type Failure, fail, fault, ok, type Result } from "@hostwright/errors";
import { fieldOf, fitting } from "@hostwright/provider-kit";
import { type Collections, entrySchemas } from "./catalog-entries.ts";
import { type Client, isNotFound, type Named } from "./client.ts";
import { boundId } from "./inventory.ts";
import type { Reference } from "./schema.ts";

type Collection = keyof Collections;
type Entry = Collections[Collection];
export type Resolved<Item = Named> = Item & { readonly reference: Reference };

const lifeMs = hour;
/** How soon a name that was missing is looked for again. */
const recentMs = 20 * second;

/** By name and by id. Images share a name across architectures. */
type Index = ReadonlyMap<string, readonly Entry[]>;

function indexed(entries: Result<Entry[]>): Result<Index> {
  if (!entries.ok) return entries;
  const index = new Map<string, Entry[]>();
  for (const entry of entries.value) {
    // A snapshot has no name.
    for (const key of [String(entry.id), ...(entry.name ? [entry.name] : [])])
      index.set(key, [...(index.get(key) ?? []), entry]);
  }
  return ok(index);
}

function nounOf(collection: Collection): string {
  return collection.slice(0, -1).replace("_", " ").replace("ssh", "SSH");
}

function invalid(collection: Collection, say: (what: string) => string): Failure {
  return fail(fault("InvalidSpec", `find ${nounOf(collection)}`, say(nounOf(collection))));
}

/** By the path that was read. */
type Reads = Map<string, { readonly at: number; readonly entries: Promise<Result<Index>> }>;

/** Turns names into ids. A collection is read whole when it is first needed, and callers share that read. */
export class Catalog {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #reads: Reads;
  readonly #ids: ObjectIds | undefined;

  constructor(client: Client, clock: Clock, reads: Reads = new Map(), ids?: ObjectIds) {
    this.#client = client;
    this.#clock = clock;
    this.#reads = reads;
    this.#ids = ids;
  }

  /** The same catalog, in which the names of the inventory's objects mean these ids. */
  boundTo(ids: ObjectIds | undefined): Catalog {
    return new Catalog(this.#client, this.#clock, this.#reads, ids);
  }

  async resolve<Name extends Collection>(
    collection: Name,
    references: readonly Reference[] = [],
  ): Promise<Result<Resolved<Collections[Name]>[]>> {
    const resolved: Resolved<Collections[Name]>[] = [];
    for (const reference of references) {
      const found = await this.find(collection, reference);
      if (!found.ok) return found;
      const twin = resolved.find(({ id }) => id === found.value.id);
      if (twin) return invalid(collection, (what) => `"${twin.reference}" and "${reference}" are the same ${what}`);
      resolved.push({ ...found.value, reference });
    }
    return ok(resolved);
  }

  /** Like `resolve`, but passes over what the project no longer has. */
  async matching<Name extends Collection>(
    collection: Name,
    references: readonly Reference[],
  ): Promise<Result<Collections[Name][]>> {
    const entries: Collections[Name][] = [];
    for (const reference of references) {
      const found = await this.find(collection, reference);
      if (found.ok) entries.push(found.value);
      else if (found.fault.class !== "InvalidSpec") return found;
    }
    return ok(entries);
  }

  async find<Name extends Collection>(
    collection: Name,
    reference: Reference,
    fits: (entry: Collections[Name]) => boolean = () => true,
  ): Promise<Result<Collections[Name]>> {
    const id = boundId(this.#ids, collection, reference);
    for (const oldestMs of [lifeMs, recentMs]) {
      const entries = await (id === undefined
        ? this.#read(collection, oldestMs, () => this.#list(collection))
        : this.#read(`${collection}/${id}`, oldestMs, () => this.#one(collection, id, reference)));
      if (!entries.ok) return entries;
      const entry = (entries.value.get(String(id ?? reference)) as Collections[Name][] | undefined)?.find(fits);
      if (entry) return ok(entry);
    }
    return invalid(collection, (what) => `the project has no ${what} "${reference}"`);
  }

  /** For when an id may have gone stale, as when a network was made anew under its old name. */
  expire(): void {
    for (const [key, { at }] of this.#reads) {
      if (this.#clock.now() - at >= recentMs) this.#reads.delete(key);
    }
  }

  #list(collection: Collection): Promise<Result<Entry[]>> {
    const query = collection === "images" ? { include_deprecated: true } : {};
    return this.#client.list(collection, fitting(entrySchemas[collection]), query);
  }

  /** What has only just been made may be missing from a listing. */
  async #one(collection: Collection, id: number, name: Reference): Promise<Result<Entry[]>> {
    const operation = `find ${nounOf(collection)}`;
    const read = await this.#client.send({ operation, method: "GET", path: `/${collection}/${id}` }, (json) =>
      fieldOf(json, collection.slice(0, -1), entrySchemas[collection]),
    );
    if (read.ok) return ok([read.value]);
    return isNotFound(read.fault) ? fail(fault("Transient", operation, `"${name}" has just been deleted`)) : read;
  }

  async #read(key: string, oldestMs: number, ask: () => Promise<Result<Entry[]>>): Promise<Result<Index>> {
    const cached = this.#reads.get(key);
    if (cached && this.#clock.now() - cached.at < oldestMs) return cached.entries;
    const read = { at: this.#clock.now(), entries: ask().then(indexed) };
    this.#reads.set(key, read);
    const entries = await read.entries;
    if (!entries.ok && this.#reads.get(key) === read) this.#reads.delete(key);
    return entries;
  }
}
