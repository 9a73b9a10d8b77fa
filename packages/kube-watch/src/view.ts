import type { KubeObject } from "./list.ts";

export interface ViewListener<T> {
  /** A new object, or a new version of one. */
  onPut?(object: T, previous: T | undefined): void;
  /** Gets the last version that was seen. An object that was made again under its name is removed, then put. */
  onRemove?(object: T): void;
}

function keyOf({ name, namespace }: KubeObject["metadata"]): string {
  return `${namespace ?? ""}/${name}`;
}

/** Within one resource type, versions are decimal numbers that grow. */
function isNewer(a = "", b = ""): boolean {
  return a.length === b.length ? a > b : a.length > b.length;
}

/** A collection in memory. It merges the server's account with our own writes, and never steps back. */
export class View<T extends KubeObject> {
  readonly #listener: ViewListener<T>;
  readonly #objects = new Map<string, T>();
  /** Versions that we wrote and the server's account has not reached, by key. */
  readonly #ahead = new Map<string, string | undefined>();
  /** The uids that we removed and the server's account still has. */
  readonly #buried = new Set<string | undefined>();
  #unlisted = new Set<string>();
  /** How far the server's account has come. */
  position = "";

  constructor(listener: ViewListener<T>) {
    this.#listener = listener;
  }

  get(name: string, namespace?: string): T | undefined {
    return this.#objects.get(keyOf({ name, namespace }));
  }

  values(): IterableIterator<T> {
    return this.#objects.values();
  }

  /** A listing covers all that was written before it began, so it wins even if a restore has set versions back. */
  beginListing(): void {
    this.#ahead.clear();
    this.#buried.clear();
    this.#unlisted = new Set(this.#objects.keys());
  }

  endListing(version: string): void {
    this.position = version;
    for (const key of this.#unlisted) if (!this.#isAhead(key, version)) this.#remove(key);
    this.#unlisted.clear();
  }

  observed(object: T): void {
    const key = keyOf(object.metadata);
    this.#unlisted.delete(key);
    if (!this.#buried.has(object.metadata.uid) && !this.#isAhead(key, object.metadata.resourceVersion))
      this.#put(key, object);
  }

  observedRemoval(object: T): void {
    const key = keyOf(object.metadata);
    if (!this.#buried.delete(object.metadata.uid) && !this.#isAhead(key, object.metadata.resourceVersion))
      this.#remove(key, object);
  }

  wrote(object: T): void {
    const key = keyOf(object.metadata);
    const { uid, resourceVersion } = object.metadata;
    const held = this.#objects.get(key)?.metadata.resourceVersion;
    if (this.#buried.has(uid) || !isNewer(resourceVersion, this.position) || !isNewer(resourceVersion, held)) return;
    // If a listing is under way and lacks it, the listing's version tells whether it has been removed since.
    if (held === undefined) this.#unlisted.add(key);
    this.#ahead.set(key, resourceVersion);
    this.#put(key, object);
  }

  wroteRemoval({ metadata }: KubeObject): void {
    const key = keyOf(metadata);
    if (this.#objects.get(key)?.metadata.uid !== metadata.uid) return;
    this.#buried.add(metadata.uid);
    this.#remove(key);
  }

  #isAhead(key: string, version: string | undefined): boolean {
    if (isNewer(this.#ahead.get(key), version)) return true;
    this.#ahead.delete(key);
    return false;
  }

  #put(key: string, object: T): void {
    if (this.#objects.get(key)?.metadata.uid !== object.metadata.uid) this.#remove(key);
    const previous = this.#objects.get(key);
    if (previous?.metadata.resourceVersion === object.metadata.resourceVersion) return;
    this.#objects.set(key, object);
    this.#listener.onPut?.(object, previous);
  }

  #remove(key: string, last?: T): void {
    const held = this.#objects.get(key);
    if (!held) return;
    this.#objects.delete(key);
    this.#listener.onRemove?.(last ?? held);
  }
}
