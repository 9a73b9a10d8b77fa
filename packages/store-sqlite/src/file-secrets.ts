import { type FSWatcher, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { type Secret, type Secrets, sameData } from "@hostwright/core";
import { type Folder, isName, readFolder } from "./secret-folder.ts";
import { inodeOf } from "./sqlite.ts";

export interface FileSecrets extends Secrets {
  close(): void;
}

const tickMs = 250;
/** Network and container mounts send no events, so a few secrets are read again at every tick, in turn. */
const sweptEachTick = 10;
const rootName = ".";

class WatchedSecrets implements FileSecrets {
  readonly #root: string;
  readonly #folders = new Map<string, Folder>();
  /** Changes that were seen once. One counts when the next tick sees it too, so a half-written file never does. */
  readonly #unconfirmed = new Map<string, Folder>();
  readonly #watchers = new Map<string, { readonly inode: bigint; readonly watcher: FSWatcher }>();
  readonly #listeners = new Set<(name: string) => void>();
  readonly #timer = setInterval(() => this.#tick(), tickMs).unref();
  #suspects = new Set<string>();
  #unswept: string[] = [];

  constructor(root: string) {
    this.#root = root;
    this.#watch(rootName);
    for (const name of this.#names()) this.#folders.set(name, this.#read(name));
  }

  get(name: string): Secret | undefined {
    return this.#folders.get(name)?.secret;
  }

  locate(name: string): string {
    const problem = isName(name) ? this.#folders.get(name)?.problem : "a secret's name is one path segment";
    return `${join(this.#root, "/")}${name}/${problem ? ` (${problem})` : ""}`;
  }

  subscribe(listener: (name: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    clearInterval(this.#timer);
    for (const { watcher } of this.#watchers.values()) watcher.close();
  }

  /** Those that are there, and those that were. */
  #names(): string[] {
    try {
      return [...new Set([...this.#folders.keys(), ...readdirSync(this.#root).filter(isName)])];
    } catch {
      return [...this.#folders.keys()];
    }
  }

  /** Watches the folder that has this name now. */
  #watch(name: string): void {
    const dir = join(this.#root, name);
    const drop = (): void => {
      this.#watchers.get(name)?.watcher.close();
      this.#watchers.delete(name);
    };
    try {
      const inode = inodeOf(dir);
      if (inode === this.#watchers.get(name)?.inode) return;
      drop();
      if (inode === undefined) return;
      const watcher = watch(dir, { persistent: false }, (event) => {
        this.#suspects.add(name);
        // The folder itself may have gone, and its successor may get the same inode.
        if (event === "rename") drop();
      });
      this.#watchers.set(name, { inode, watcher: watcher.on("error", drop) });
    } catch {
      // Without a watch, as when the system has none left, the sweep finds the changes.
    }
  }

  #read(name: string): Folder {
    this.#watch(name);
    return readFolder(join(this.#root, name));
  }

  #tick(): void {
    if (!this.#watchers.has(rootName) || this.#unswept.length === 0) this.#watch(rootName);
    if (this.#unswept.length === 0) this.#unswept = this.#names();
    const suspects = this.#suspects.has(rootName) ? this.#names() : this.#suspects;
    const due = new Set([...suspects, ...this.#unconfirmed.keys(), ...this.#unswept.splice(0, sweptEachTick)]);
    this.#suspects = new Set();
    for (const name of due) this.#check(name);
  }

  #check(name: string): void {
    const found = this.#read(name);
    const confirmed = sameData(this.#unconfirmed.get(name), found);
    this.#unconfirmed.delete(name);
    if (sameData(this.#folders.get(name) ?? {}, found)) return;
    if (!confirmed) {
      this.#unconfirmed.set(name, found);
      return;
    }
    if (found.secret || found.problem) this.#folders.set(name, found);
    else this.#folders.delete(name);
    for (const listener of this.#listeners) listener(name);
  }
}

/** Secrets from `DIR/<name>/<key>`, kept up to date. The folder may come later. It keeps no process alive. */
export function openFileSecrets(dir: string): FileSecrets {
  return new WatchedSecrets(dir);
}
