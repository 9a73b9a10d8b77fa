import { type Clock, hour, second } from "@hostwright/core";
import { type Failure, fail, fault, ok, type Result } from "@hostwright/errors";
import type { Client } from "./client.ts";
import type { Reference } from "./schema.ts";

interface Entry {
  readonly id: number;
  readonly name: string;
}

export interface ServerType extends Entry {
  readonly architecture: string;
  readonly disk: number;
  readonly locations: readonly { readonly name: string; readonly available?: boolean }[];
}

interface Collections {
  readonly ssh_keys: Entry;
  readonly networks: Entry;
  readonly firewalls: Entry;
  readonly volumes: Entry;
  readonly placement_groups: Entry;
  readonly server_types: ServerType;
  readonly images: Entry & { readonly architecture: string };
}

type Collection = keyof Collections;
export type Resolved<Item = Entry> = Item & { readonly reference: Reference };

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
    for (const key of [String(entry.id), entry.name].filter(Boolean))
      index.set(key, [...(index.get(key) ?? []), entry]);
  }
  return ok(index);
}

function invalid(collection: Collection, say: (what: string) => string): Failure {
  const what = collection.slice(0, -1).replace("_", " ").replace("ssh", "SSH");
  return fail(fault("InvalidSpec", `find ${what}`, say(what)));
}

/** Turns names into ids. A collection is read whole when it is first needed, and callers share that read. */
export class Catalog {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #reads = new Map<Collection, { readonly at: number; readonly entries: Promise<Result<Index>> }>();

  constructor(client: Client, clock: Clock) {
    this.#client = client;
    this.#clock = clock;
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

  async find<Name extends Collection>(
    collection: Name,
    reference: Reference,
    fits: (entry: Collections[Name]) => boolean = () => true,
  ): Promise<Result<Collections[Name]>> {
    for (const oldestMs of [lifeMs, recentMs]) {
      const entries = await this.#read(collection, oldestMs);
      if (!entries.ok) return entries;
      const entry = (entries.value.get(String(reference)) as Collections[Name][] | undefined)?.find(fits);
      if (entry) return ok(entry);
    }
    return invalid(collection, (what) => `the project has no ${what} "${reference}"`);
  }

  /** For when an id may have gone stale, as when a network was made anew under its old name. */
  expire(): void {
    for (const [collection, { at }] of this.#reads) {
      if (this.#clock.now() - at >= recentMs) this.#reads.delete(collection);
    }
  }

  async #read(collection: Collection, oldestMs: number): Promise<Result<Index>> {
    const cached = this.#reads.get(collection);
    if (cached && this.#clock.now() - cached.at < oldestMs) return cached.entries;
    const query = collection === "images" ? { include_deprecated: true } : {};
    const read = {
      at: this.#clock.now(),
      entries: this.#client.list(collection, (entry: Entry) => entry, query).then(indexed),
    };
    this.#reads.set(collection, read);
    const entries = await read.entries;
    if (!entries.ok && this.#reads.get(collection) === read) this.#reads.delete(collection);
    return entries;
  }
}
