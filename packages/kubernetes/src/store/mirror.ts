import { type Kind, keyOf, kinds, type Ref, type Resource, type StoreChange } from "@hostwright/core";
import { type Watch, watchCollection } from "@hostwright/kube-watch";
import { Listeners } from "../listeners.ts";
import type { OpenOptions } from "../options.ts";
import { collectionPath } from "../paths.ts";
import { cannotRead, explain, type Place, toResource } from "./objects.ts";

/** The objects of all kinds in memory, from the first subscription on. */
export class Mirror {
  readonly #place: Place;
  readonly #onProblem: OpenOptions["onProblem"];
  readonly #listeners = new Listeners<StoreChange>();
  readonly #watches = new Map<Kind, Watch<Resource>>();
  /** By key, the newest change that is being kept back. */
  readonly #muted = new Map<string, StoreChange | undefined>();
  #starting: Promise<void> | undefined;

  constructor(place: Place, onProblem: OpenOptions["onProblem"]) {
    this.#place = place;
    this.#onProblem = onProblem;
  }

  async subscribe(listener: (change: StoreChange) => void): Promise<() => void> {
    this.#starting ??= this.#start();
    await this.#starting;
    for (const resource of this.resources()) listener({ kind: "put", resource });
    return this.#listeners.add(listener);
  }

  isCurrent(): boolean {
    return kinds.every((kind) => this.#watches.get(kind)?.isCurrent());
  }

  resources(): Resource[] {
    return [...this.#watches.values()].flatMap((watch) => [...watch.values()]);
  }

  wrote(sent: Resource): void {
    this.#watches.get(sent.kind)?.wrote(sent);
  }

  wroteRemoval({ kind, metadata }: Resource): void {
    this.#watches.get(kind)?.wroteRemoval({ metadata: { ...metadata, namespace: this.#place.namespace } });
  }

  /** Subscribers hear only how the object stands after `steps`. */
  async asOneChange<T>(ref: Ref, steps: () => Promise<T>): Promise<T> {
    const key = keyOf(ref);
    this.#muted.set(key, undefined);
    try {
      return await steps();
    } finally {
      const last = this.#muted.get(key);
      this.#muted.delete(key);
      if (last) this.#tell(last);
    }
  }

  stop(): void {
    for (const watch of this.#watches.values()) watch.stop();
    this.#watches.clear();
    this.#starting = undefined;
  }

  async #start(): Promise<void> {
    for (const kind of kinds) this.#watches.set(kind, this.#watch(kind));
    for (const [kind, watch] of [...this.#watches]) {
      const failure = await watch.started;
      if (!failure) continue;
      this.stop();
      throw cannotRead(this.#place, kind, failure);
    }
  }

  #watch(kind: Kind): Watch<Resource> {
    return watchCollection<Resource>(this.#place.api, {
      path: collectionPath(this.#place.namespace, kind),
      shrink: toResource,
      onPut: (resource) => this.#tell({ kind: "put", resource }),
      onRemove: (resource) => this.#tell({ kind: "removed", resource }),
      onProblem: (failure) => this.#onProblem?.(`cannot watch ${kind}s: ${explain(failure)}`),
    });
  }

  #tell(change: StoreChange): void {
    const key = keyOf(change.resource);
    if (this.#muted.has(key)) this.#muted.set(key, change);
    else this.#listeners.tell(change);
  }
}
