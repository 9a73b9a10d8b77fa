import { existsSync, statSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { hour } from "@hostwright/core";
import type { Limits, Variables } from "../programs.ts";
import { fingerprint } from "../sources/source.ts";
import type { Settings } from "./environment.ts";
import { type Earlier, Repository } from "./repository.ts";

const otherRemotesKeptMs = 30 * 24 * hour;
/** In a container, each manager has the process id of the one before it. */
const thisProcess = `${process.pid}-${Math.floor(performance.timeOrigin)}`;

interface Item {
  readonly dir: string;
  /** The fingerprint of its remote's URL. */
  readonly remote: string;
  /** What follows that in its name. */
  readonly rest: string;
  readonly ageMs: number;
}

function idOf({ rest }: Item): string | undefined {
  return /^-([0-9a-f]{40})\.git$/.exec(rest)?.[1];
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function isBeingFetched({ rest, ageMs }: Item): boolean {
  const [, owner, pid] = /^-draft-((\d+)-\d+)-/.exec(rest) ?? [];
  if (owner === undefined || ageMs > hour) return false;
  return owner === thisProcess || (Number(pid) !== process.pid && isRunning(Number(pid)));
}

const remove = (dir: string): Promise<void> => rm(dir, { recursive: true, force: true, maxRetries: 3 });

/**
 * The commits of one remote, each in a repository of its own, which is fetched as a draft and never changed once it
 * has its name. So processes share the folder without a lock, and a fetch that is cut off leaves only a draft.
 */
export class Cache {
  readonly #dir: string;
  readonly #url: string;
  readonly #remote: string;
  readonly #env: Variables;

  constructor(dir: string, url: string, env: Variables) {
    this.#dir = dir;
    this.#url = url;
    this.#remote = fingerprint(url);
    this.#env = env;
  }

  folderOf(id: string): string {
    return join(this.#dir, `${this.#remote}-${id}.git`);
  }

  open(id: string, limits: Limits): Repository {
    return new Repository(this.folderOf(id), this.#env, limits);
  }

  /** The id of the commit or tag that `ref` names at the remote now. */
  async lookUp(ref: string, access: Settings, limits: Limits): Promise<string> {
    await mkdir(this.#dir, { recursive: true, mode: 0o700 });
    // Git is given a repository that does not exist, so that no damage to one can reach this.
    return this.open("none", limits).lookUp(this.#url, ref, access);
  }

  /** A sound repository of `id`, which is fetched if it is missing or damaged. */
  async obtain(id: string, access: Settings, limits: Limits): Promise<Repository> {
    const dir = this.folderOf(id);
    if (existsSync(dir) && !(await this.open(id, limits).isSound(id))) await remove(dir);
    const newest = await this.#sweep(dir);
    if (!existsSync(dir)) await this.#fetch(id, access, limits, newest);
    await utimes(dir, new Date(), new Date());
    return this.open(id, limits);
  }

  async #fetch(id: string, access: Settings, limits: Limits, newest: Earlier | undefined): Promise<void> {
    const earlier = newest && (await this.open(newest.id, limits).isSound(newest.id)) ? newest : undefined;
    const draft = await mkdtemp(join(this.#dir, `${this.#remote}-draft-${thisProcess}-`));
    try {
      await new Repository(draft, this.#env, limits).fill(this.#url, id, access, earlier);
      await rename(draft, this.folderOf(id));
    } catch (error) {
      await remove(draft);
      // Another process may have been faster.
      if (!existsSync(this.folderOf(id))) throw error;
    }
  }

  /** Removes what was cut off, and all commits but the wanted one and the one that was used last, which it gives. */
  async #sweep(wanted: string): Promise<Earlier | undefined> {
    const items = (await readdir(this.#dir)).flatMap((name): Item[] => {
      const [, remote, rest = ""] = /^([0-9a-f]{24})([-.].+)$/.exec(name) ?? [];
      const dir = join(this.#dir, name);
      const stats = statSync(dir, { throwIfNoEntry: false });
      return remote && stats ? [{ dir, remote, rest, ageMs: Date.now() - stats.mtimeMs }] : [];
    });
    const [last] = items
      .filter((item) => item.remote === this.#remote && item.dir !== wanted && idOf(item) !== undefined)
      .sort((a, b) => a.ageMs - b.ageMs);
    const stays = (item: Item): boolean =>
      item.remote === this.#remote
        ? item === last || item.dir === wanted || isBeingFetched(item)
        : item.ageMs < otherRemotesKeptMs;
    // What cannot be removed now is in nobody's way, and is tried again with the next commit.
    await Promise.allSettled(items.filter((item) => !stays(item)).map(({ dir }) => remove(dir)));
    const id = last && idOf(last);
    return id === undefined ? undefined : { id, dir: this.folderOf(id) };
  }
}
