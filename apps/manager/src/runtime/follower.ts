import {
  type Applied,
  type Commit,
  changeAnnotation,
  changeOf,
  type Fence,
  type Resource,
  removedBy,
  type SourceStatus,
  type Store,
  withChanges,
} from "@hostwright/core";
import type { Engine } from "@hostwright/engine";
import type { Inventory, Loader, Source } from "@hostwright/inventory";
import { FirstBuild } from "./first-build.ts";
import { emptiedFiles, stillnessMs } from "./half-written.ts";
import type { SecretKeeper } from "./secret-keeper.ts";
import { type Loaded, problemsOf } from "./source.ts";

export interface Followed extends SourceStatus {
  /** How many objects this round wrote or pruned. */
  readonly changes: number;
  /** The revision is good, and waits for a person. */
  readonly held?: boolean;
}

type Outcome = Applied & Pick<Followed, "held">;

/** Problems kept in the store. `validate` lists them all. */
const problemsKept = 50;
/** Ends the stored description of a source that is built. A store whose source lacks it was filled from raw files. */
const builtSuffix = " (kustomized)";
const writesAtOnce = 200;
const unchanged: Applied = { changed: 0, pruned: 0, problems: [] };

/** Carries good revisions into the store, and says why a bad one was not. */
export class Follower {
  readonly #source: Source;
  readonly #loader: Loader;
  readonly #store: Store;
  readonly #secrets: SecretKeeper | undefined;
  readonly #firstBuild: FirstBuild;
  #applied: Inventory | undefined;
  /** Those of the newest good revision, each with the revision that last changed it. */
  #resources: readonly Resource[] = [];
  #seen: { readonly inventory: Inventory; readonly stillAt: number } | undefined;

  constructor(source: Source, loader: Loader, store: Store, secrets?: SecretKeeper) {
    this.#source = source;
    this.#loader = loader;
    this.#store = store;
    this.#secrets = secrets;
    this.#firstBuild = new FirstBuild(store);
  }

  load(signal?: AbortSignal): Promise<Inventory> {
    return this.#loader.load(this.#source, signal);
  }

  /** How much longer what was just loaded has to stay as it is. Only a folder can be caught half-written. */
  async msUntilStill(inventory: Inventory, now: number): Promise<number> {
    if (!this.#source.mutable) return 0;
    if (this.#seen?.inventory !== inventory) {
      const waitMs = inventory.kind === "unreadable" ? 0 : stillnessMs(inventory, await this.#store.list());
      this.#seen = { inventory, stillAt: now + waitMs };
    }
    return Math.max(0, this.#seen.stillAt - now);
  }

  /** Prepares to act on the stored revision before a Git server has answered, and says whether there is one. */
  async resume(): Promise<boolean> {
    const revision = this.#source.mutable ? undefined : (await this.#store.readSource())?.revision;
    if (revision !== undefined) await this.#secrets?.restore(revision);
    return revision !== undefined;
  }

  /** A manager that does not apply the inventory may still work on a provider, and needs its Secrets. */
  async standBy(signal: AbortSignal): Promise<void> {
    if (this.#secrets?.decrypts) await this.#catchUp(await this.load(signal), await this.#store.readSource());
  }

  async apply(inventory: Inventory, engine: Engine | undefined, fence?: Fence): Promise<Followed> {
    const store = this.#store;
    const { problems, changed, pruned, held }: Outcome =
      inventory.kind === "loaded"
        ? await this.#put(inventory, engine, fence)
        : { ...unchanged, problems: problemsOf(inventory) };
    const { description } = this.#source;
    if (inventory.kind === "loaded" && problems.length === 0) {
      const status = { source: description + (inventory.built ? builtSuffix : ""), revision: inventory.revision };
      await store.saveSource(status);
      return { ...status, problems: undefined, changes: changed + pruned };
    }
    const inForce = await store.readSource();
    await this.#catchUp(inventory, inForce);
    const status = { source: inForce?.revision ? inForce.source : description, revision: inForce?.revision };
    await store.saveSource({ ...status, problems: problems.slice(0, problemsKept) });
    return { ...status, problems, changes: changed + pruned, held };
  }

  async #catchUp(newest: Inventory, inForce: SourceStatus | undefined): Promise<void> {
    await this.#secrets?.catchUp(inForce?.revision, newest, () => this.#store.list());
  }

  async #put(inventory: Loaded, engine: Engine | undefined, fence: Fence | undefined): Promise<Outcome> {
    const store = this.#store;
    const apply = async (then?: () => Promise<void>): Promise<Applied> => {
      const work = async (): Promise<Applied> => {
        const applied = await store.apply(this.#resources, fence);
        if (applied.problems.length === 0) await then?.();
        this.#applied = applied.problems.length === 0 ? inventory : undefined;
        return applied;
      };
      return engine ? engine.whileApplying(work) : work();
    };
    // In a cluster, people can edit the objects, so the same revision is applied again.
    if (inventory === this.#applied) return store.atomicApply ? unchanged : apply();

    const stored = await store.list();
    const emptied = this.#source.mutable ? emptiedFiles(inventory, stored) : [];
    if (emptied.length > 0) return { ...unchanged, problems: emptied };
    const opened = await this.#secrets?.open(inventory, stored);
    if (opened?.kind === "failed") return { ...unchanged, problems: opened.problems };
    const hold = await this.#holdOn(inventory, stored);
    if (hold) return { ...unchanged, problems: [hold], held: true };
    await this.#firstBuild.end(stored);
    const commit = (await inventory.commit?.()) ?? { revision: inventory.revision };
    this.#resources = withChanges(inventory.resources, stored, commit);
    await this.#blameRemovals(removedBy(inventory.resources, stored), commit);
    return apply(async () => opened && this.#secrets?.use(opened, inventory.revision));
  }

  /** An object that is being removed is not applied any more, so it is told beforehand which revision removes it. */
  async #blameRemovals(removed: readonly Resource[], commit: Commit): Promise<void> {
    const change = changeOf(commit);
    const annotations = { [changeAnnotation]: change };
    // A revision that the store refuses comes here again at every poll.
    const untold = removed.filter(({ metadata }) => metadata.annotations?.[changeAnnotation] !== change);
    for (let start = 0; start < untold.length; start += writesAtOnce)
      await Promise.all(untold.slice(start, start + writesAtOnce).map((it) => this.#store.annotate(it, annotations)));
  }

  async #holdOn({ built, resources }: Loaded, stored: readonly Resource[]): Promise<string | undefined> {
    const inForce = built ? await this.#store.readSource() : undefined;
    const wasRaw = inForce?.revision !== undefined && !inForce.source.endsWith(builtSuffix);
    return wasRaw ? this.#firstBuild.hold(stored, resources) : undefined;
  }
}
