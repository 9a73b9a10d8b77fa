import type { SourceStatus, Store } from "@hostwright/core";
import type { Engine } from "@hostwright/engine";
import type { Inventory, Loader, Source } from "@hostwright/inventory";
import { problemsOf } from "./source.ts";

export interface Followed extends SourceStatus {
  /** How many objects this round wrote or pruned. */
  readonly changes: number;
}

/** Problems kept in the store. `validate` lists them all. */
const problemsKept = 50;

/** Rule 7: carries good revisions into the store, and says why a bad one was not. */
export class Follower {
  readonly #source: Source;
  readonly #loader: Loader;
  readonly #store: Store;
  #applied: Inventory | undefined;

  constructor(source: Source, loader: Loader, store: Store) {
    this.#source = source;
    this.#loader = loader;
    this.#store = store;
  }

  load(signal?: AbortSignal): Promise<Inventory> {
    return this.#loader.load(this.#source, signal);
  }

  async apply(inventory: Inventory, engine: Engine | undefined): Promise<Followed> {
    const store = this.#store;
    let problems: readonly string[] = [];
    let changes = 0;
    if (inventory.kind !== "loaded") problems = problemsOf(inventory);
    // In a cluster, people can edit the objects, so the same revision is applied again.
    else if (inventory !== this.#applied || !store.atomicApply) {
      const apply = () => store.apply(inventory.resources);
      const applied = await (engine ? engine.whileApplying(apply) : apply());
      problems = applied.problems;
      changes = applied.changed + applied.pruned;
      this.#applied = problems.length === 0 ? inventory : undefined;
    }
    const good = inventory.kind === "loaded" && problems.length === 0;
    const inForce = good ? undefined : await store.readSource();
    const revision = good ? inventory.revision : inForce?.revision;
    const status = { source: inForce?.revision ? inForce.source : this.#source.description, revision };
    await store.saveSource(good ? status : { ...status, problems: problems.slice(0, problemsKept) });
    return { ...status, problems: good ? undefined : problems, changes };
  }
}
