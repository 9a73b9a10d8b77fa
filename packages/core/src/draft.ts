import type { Applied, StoreChange, Written } from "./contract/store.ts";
import { sameData } from "./digest.ts";
import { finalizer, keyOf, type Metadata, type Ref, type Resource } from "./resources.ts";
import { type AppliedKeys, appliedSpec, appliedStrings, planRevision } from "./revision.ts";

/** An object in a store that has no API server behind it. */
export interface Entry {
  readonly resource: Resource;
  /** The annotations that `apply` set, and so may remove. Missing on an object that `apply` does not own. */
  readonly applied?: readonly string[];
}

export interface EntryChange {
  readonly kind: StoreChange["kind"];
  readonly entry: Entry;
}

/** What a draft cannot make up by itself. */
export interface Stamps {
  readonly now: number;
  uid(): string;
}

/** As it would come back from a disk. */
function stored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

/** Kubernetes leaves empty maps and lists out. */
function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

function withMetadata(entry: Entry, changes: Partial<Metadata>): Entry {
  return { ...entry, resource: { ...entry.resource, metadata: stored({ ...entry.resource.metadata, ...changes }) } };
}

function nextGeneration({ resource }: Entry): Pick<Metadata, "generation"> {
  return { generation: (resource.metadata.generation ?? 0) + 1 };
}

function created({ apiVersion, kind, metadata, spec }: Resource, stamps: Stamps): Entry {
  const fresh: Metadata = {
    name: metadata.name,
    labels: unlessEmpty(metadata.labels),
    annotations: unlessEmpty(metadata.annotations),
    uid: stamps.uid(),
    generation: 1,
    creationTimestamp: new Date(stamps.now).toISOString(),
  };
  return { resource: stored({ apiVersion, kind, metadata: fresh, spec }) as Resource };
}

function withSpecAndLabels(entry: Entry, { metadata, spec }: Resource): Entry {
  const labelled = withMetadata(entry, { labels: unlessEmpty(metadata.labels) });
  if (sameData(entry.resource.spec, spec)) return labelled;
  const resource = { ...labelled.resource, spec: stored(spec) } as Resource;
  return withMetadata({ ...entry, resource }, nextGeneration(entry));
}

function reapplied(entry: Entry, wanted: Resource): Entry {
  const { annotations, deletionTimestamp } = entry.resource.metadata;
  const spec = appliedSpec({ wanted, live: entry.resource });
  return withMetadata(withSpecAndLabels(entry, { ...wanted, spec } as Resource), {
    annotations: unlessEmpty(appliedStrings(wanted.metadata.annotations, annotations, entry.applied)),
    ...(deletionTimestamp && { deletionTimestamp: undefined, ...nextGeneration(entry) }),
  });
}

/** Nothing but a revision labels the objects that come from one. */
function appliedKeys(entry: Entry | undefined): AppliedKeys | undefined {
  return entry?.applied && { labels: Object.keys(entry.resource.metadata.labels ?? {}), annotations: entry.applied };
}

const saved: Written = { kind: "saved" };
const stale: Written = { kind: "stale" };

/** One transaction, with the semantics of `Store`. It changes nothing: it lists the changes to be made. */
export class Draft {
  readonly changes: EntryChange[] = [];
  /** The newest version in the whole store. Each change takes the next. */
  version: number;
  readonly #base: ReadonlyMap<string, Entry>;
  readonly #edited = new Map<string, Entry | undefined>();
  readonly #stamps: Stamps;

  constructor(base: ReadonlyMap<string, Entry>, version: number, stamps: Stamps) {
    this.#base = base;
    this.version = version;
    this.#stamps = stamps;
  }

  #get(key: string): Entry | undefined {
    return this.#edited.has(key) ? this.#edited.get(key) : this.#base.get(key);
  }

  /** The entry, if it is the one that the caller saw. */
  #matching(resource: Resource, field: "resourceVersion" | "uid"): Entry | undefined {
    const entry = this.#get(keyOf(resource));
    return entry?.resource.metadata[field] === resource.metadata[field] ? entry : undefined;
  }

  #record(next: Entry): Written {
    const key = keyOf(next.resource);
    if (sameData(this.#get(key), next)) return saved;
    const entry = withMetadata(next, { resourceVersion: String(++this.version) });
    const { deletionTimestamp, finalizers } = entry.resource.metadata;
    const kind = deletionTimestamp && !finalizers ? "removed" : "put";
    this.#edited.set(key, kind === "put" ? entry : undefined);
    this.changes.push({ kind, entry });
    return saved;
  }

  saveStatus(resource: Resource, status: object): Written {
    const entry = this.#matching(resource, "resourceVersion");
    if (!entry) return stale;
    return this.#record({ ...entry, resource: Object.assign({}, entry.resource, { status: stored(status) }) });
  }

  setFinalizer(resource: Resource, present: boolean): Written {
    const entry = this.#matching(resource, "resourceVersion");
    if (!entry) return stale;
    const others = entry.resource.metadata.finalizers?.filter((name) => name !== finalizer) ?? [];
    return this.#record(withMetadata(entry, { finalizers: unlessEmpty(present ? [...others, finalizer] : others) }));
  }

  annotate(ref: Ref, changes: Readonly<Record<string, string | null>>): Written {
    const entry = this.#get(keyOf(ref));
    if (!entry) return stale;
    const merged = Object.entries({ ...entry.resource.metadata.annotations, ...changes });
    const kept = merged.filter((pair): pair is [string, string] => pair[1] !== null);
    return this.#record(withMetadata(entry, { annotations: unlessEmpty(Object.fromEntries(kept)) }));
  }

  putMember(member: Resource): Written {
    const entry = this.#get(keyOf(member));
    if (entry?.resource.metadata.resourceVersion !== member.metadata.resourceVersion) return stale;
    return this.#record(entry ? withSpecAndLabels(entry, member) : created(member, this.#stamps));
  }

  remove(resource: Resource): Written {
    const entry = this.#matching(resource, "uid");
    if (!entry) return stale;
    if (entry.resource.metadata.deletionTimestamp) return saved;
    const deletionTimestamp = new Date(this.#stamps.now).toISOString();
    return this.#record(withMetadata(entry, { deletionTimestamp, ...nextGeneration(entry) }));
  }

  /** Applies one object and prunes nothing. */
  put(resource: Resource): Written {
    const entry = this.#get(keyOf(resource));
    const applied = Object.keys(resource.metadata.annotations ?? {}).sort();
    return this.#record({ ...(entry ? reapplied(entry, resource) : created(resource, this.#stamps)), applied });
  }

  apply(resources: readonly Resource[]): Applied {
    const keys = new Set([...this.#base.keys(), ...this.#edited.keys()]);
    const live = [...keys].flatMap((key) => this.#get(key)?.resource ?? []);
    const { puts, prunes, problems } = planRevision(resources, live, (ref) => appliedKeys(this.#get(keyOf(ref))));
    if (problems.length > 0) return { changed: 0, pruned: 0, problems };
    for (const { wanted } of puts) this.put(wanted);
    for (const resource of prunes) this.remove(resource);
    return { changed: puts.length, pruned: prunes.length, problems };
  }
}
