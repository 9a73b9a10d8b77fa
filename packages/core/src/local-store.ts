import { messageOf } from "@hostwright/errors";
import type { Applied, SourceStatus, Store, StoreChange, Written } from "./contract/store.ts";
import type { Draft, Entry, EntryChange } from "./draft.ts";
import { keyOf, type Ref, type Resource } from "./resources.ts";

/** What the stores that hold every object in memory share. A subclass says how a draft becomes durable. */
export abstract class LocalStore implements Store {
  abstract readonly atomicApply: boolean;
  protected readonly entries = new Map<string, Entry>();
  readonly #listeners = new Set<(change: StoreChange) => void>();

  /** Runs `work` on a draft, later than the call, and publishes its changes. It rejects if they may not be saved. */
  protected abstract transact<T>(work: (draft: Draft) => T): Promise<T>;
  abstract isCurrent(): boolean;
  abstract isTerminating(): Promise<boolean>;
  abstract readSource(): Promise<SourceStatus | undefined>;
  abstract saveSource(status: SourceStatus): Promise<void>;
  abstract appendHistory(...append: Parameters<Store["appendHistory"]>): Promise<Written>;
  abstract readHistory(since?: number): ReturnType<Store["readHistory"]>;
  abstract readNotified(): Promise<unknown>;
  abstract saveNotified(notified: unknown): Promise<void>;
  abstract readCounts(provider: string): ReturnType<Store["readCounts"]>;
  abstract saveCounts(...save: Parameters<Store["saveCounts"]>): Promise<void>;
  abstract emit(...event: Parameters<Store["emit"]>): void;
  abstract close(): Promise<void>;

  protected publish(changes: readonly EntryChange[]): void {
    for (const { kind, entry } of changes) {
      if (kind === "put") this.entries.set(keyOf(entry.resource), entry);
      else this.entries.delete(keyOf(entry.resource));
    }
    // One that subscribes meanwhile has seen these changes already.
    const listeners = [...this.#listeners];
    for (const { kind, entry } of changes) {
      for (const listener of listeners) if (this.#listeners.has(listener)) listener({ kind, resource: entry.resource });
    }
  }

  async list(): Promise<Resource[]> {
    return Array.from(this.entries.values(), ({ resource }) => resource);
  }

  async subscribe(listener: (change: StoreChange) => void): Promise<() => void> {
    for (const { resource } of this.entries.values()) listener({ kind: "put", resource });
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #write(work: (draft: Draft) => Written): Promise<Written> {
    return this.transact(work).catch((error) => ({ kind: "failed", message: messageOf(error) }));
  }

  saveStatus<R extends Resource>(resource: R, status: NonNullable<R["status"]>): Promise<Written> {
    return this.#write((draft) => draft.saveStatus(resource, status));
  }

  setFinalizer(resource: Resource, present: boolean): Promise<Written> {
    return this.#write((draft) => draft.setFinalizer(resource, present));
  }

  annotate(ref: Ref, annotations: Readonly<Record<string, string | null>>): Promise<Written> {
    return this.#write((draft) => draft.annotate(ref, annotations));
  }

  putMember(member: Resource): Promise<Written> {
    return this.#write((draft) => draft.putMember(member));
  }

  remove(resource: Resource): Promise<Written> {
    return this.#write((draft) => draft.remove(resource));
  }

  apply(resources: readonly Resource[]): Promise<Applied> {
    const refused = (error: unknown): Applied => ({ changed: 0, pruned: 0, problems: [messageOf(error)] });
    return this.transact((draft) => draft.apply(resources)).catch(refused);
  }
}
