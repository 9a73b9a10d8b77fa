import { constants, existsSync } from "node:fs";
import { copyFile, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "@hostwright/errors";
import { mebibyte } from "../limits.ts";
import { quote } from "../problem.ts";
import { type Limits, run, type Variables } from "../programs.ts";
import { gitEnvironment, type Settings } from "./environment.ts";

export interface Blob {
  /** The object's id. */
  readonly version: string;
  readonly size: number;
}

export interface Earlier {
  readonly dir: string;
  readonly id: string;
}

const commitId = /^[0-9a-f]{40}$/i;
const sha256 = "this repository has SHA-256 object ids, and only SHA-1 is read; give a checkout of it as a folder";
/** Each fetch adds a pack. With this many, the next one starts from nothing, which drops what old commits needed. */
const mostPacks = 10;
const batchBytes = 8 * mebibyte;

function* batchesOf<B extends Blob>(blobs: readonly B[]): Iterable<B[]> {
  let batch: B[] = [];
  let size = 0;
  for (const blob of blobs) {
    batch.push(blob);
    size += blob.size;
    if (size < batchBytes) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  if (batch.length > 0) yield batch;
}

/** A bare repository that is filled once, with one commit and no history. It needs no refs, and so no locks. */
export class Repository {
  readonly #dir: string;
  readonly #env: Variables;
  readonly #limits: Limits;

  constructor(dir: string, env: Variables, limits: Limits) {
    this.#dir = dir;
    this.#env = env;
    this.#limits = limits;
  }

  run(program: string, args: readonly string[], settings: Settings = {}, input = ""): Promise<Buffer> {
    const env = gitEnvironment(this.#env, { ...settings, env: { GIT_DIR: this.#dir, ...settings.env } });
    return run(program, args, { ...this.#limits, cwd: dirname(this.#dir), env, input });
  }

  async git(args: readonly string[], settings?: Settings): Promise<string> {
    return (await this.run("git", args, settings)).toString();
  }

  /** Whether all that `id` needs is here, and has the content that its name promises. */
  async isSound(id: string): Promise<boolean> {
    try {
      await this.git(["fsck", "--no-dangling", "--no-progress", id]);
      return true;
    } catch (error) {
      if (this.#limits.signal?.aborted) throw error;
      return false;
    }
  }

  /** The id of the commit or tag that `ref` names at the remote now. */
  async lookUp(url: string, ref: string, access: Settings): Promise<string> {
    if (commitId.test(ref)) return ref.toLowerCase();
    if (/^[0-9a-f]{64}$/i.test(ref)) throw new Error(sha256);
    const exact = ref === "HEAD" || ref.startsWith("refs/");
    const names = exact ? [ref] : [`refs/heads/${ref}`, `refs/tags/${ref}`];
    const listing = await this.git(["ls-remote", ...(exact ? [] : ["--heads", "--tags"]), "--", url, ...names], access);
    const [found, other] = listing
      .split("\n")
      .map((line) => line.split("\t"))
      .filter(([id = "", name = ""]) => /^[0-9a-f]+$/.test(id) && names.includes(name));
    if (other) throw new Error(`${quote(ref)} is both a branch and a tag; write ${names.join(" or ")}`);
    if (found?.[0]?.length === 64) throw new Error(sha256);
    if (found?.[0]) return found[0];
    if (ref === "HEAD") throw new Error("the repository is empty or has no default branch");
    const advice = /^[0-9a-f]{4,}$/i.test(ref) ? "; a commit needs all 40 digits of its id" : "";
    throw new Error(`there is no branch or tag named ${quote(ref)}${advice}`);
  }

  /** @param earlier A sound repository of the same remote. What it has is not downloaded again. */
  async fill(url: string, id: string, access: Settings, earlier?: Earlier): Promise<void> {
    await this.git(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
    const known = earlier && (await this.#copyPacks(earlier.dir)) ? [`--negotiation-tip=${earlier.id}`] : [];
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    const fetch = (...more: string[]): Promise<string> => this.git(["fetch", ...flags, ...more, "--", url, id], access);
    await fetch("--depth=1", ...known).catch((error: unknown) =>
      // A plain web server can only give the whole history.
      /does not support shallow/.test(messageOf(error)) ? fetch() : Promise.reject(error),
    );
  }

  async #copyPacks(from: string): Promise<boolean> {
    const packs = (await readdir(join(from, "objects/pack"))).filter((name) => /^pack-.*\.(pack|idx)$/.test(name));
    if (packs.length >= 2 * mostPacks || !existsSync(join(from, "shallow"))) return false;
    for (const path of ["shallow", ...packs.map((name) => `objects/pack/${name}`)])
      await copyFile(join(from, path), join(this.#dir, path), constants.COPYFILE_FICLONE);
    return true;
  }

  async *read<B extends Blob>(blobs: readonly B[]): AsyncIterable<readonly [B, Buffer]> {
    for (const batch of batchesOf(blobs)) {
      const ids = batch.map(({ version }) => `${version}\n`).join("");
      const output = await this.run("git", ["cat-file", "--batch", "--buffer"], {}, ids);
      let offset = 0;
      for (const blob of batch) {
        const header = `${blob.version} blob ${blob.size}\n`;
        const start = offset + header.length;
        if (output.toString("latin1", offset, start) !== header)
          throw new Error(`${this.#dir} is damaged, and will be fetched anew`);
        yield [blob, output.subarray(start, start + blob.size)];
        offset = start + blob.size + 1;
      }
    }
  }
}
