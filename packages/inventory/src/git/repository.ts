import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { mebibyte } from "../limits.ts";
import { quote } from "../problem.ts";
import { type Limits, run, type Variables } from "../programs.ts";
import { fingerprint } from "../sources/source.ts";
import { gitEnvironment, type Settings } from "./environment.ts";

export interface Blob {
  /** The object's id. */
  readonly version: string;
  readonly size: number;
}

const commitId = /^[0-9a-f]{40}$/i;
const sha256 = "this repository has SHA-256 object ids, and only SHA-1 is read; give a checkout of it as a folder";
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

/**
 * A bare copy of a remote. Processes can share it without a lock, because everything is asked for by object id,
 * and git writes objects atomically. For the same reason a process that is killed leaves nothing in the way.
 */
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

  exists(): boolean {
    return existsSync(this.#dir);
  }

  /** It appears whole or not at all. */
  async create(): Promise<void> {
    await mkdir(dirname(this.#dir), { recursive: true, mode: 0o700 });
    const draft = await mkdtemp(`${this.#dir}.`);
    try {
      await this.git(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"], { env: { GIT_DIR: draft } });
      await rename(draft, this.#dir);
    } catch (error) {
      await rm(draft, { recursive: true, force: true });
      if (!this.exists()) throw error;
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

  /** Gives the id of the commit. */
  async fetch(url: string, ref: string, id: string, access: Settings): Promise<string> {
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    await this.git(["fetch", ...flags, "--", url, id], access);
    const commit = (await this.git(["rev-parse", "--verify", `${id}^{commit}`])).trim();
    // The ref only makes the next fetch smaller. If another process holds its lock, that one sets it.
    await this.git(["update-ref", `refs/fetched/${fingerprint(ref)}`, id]).catch(() => {});
    return commit;
  }

  async *read<B extends Blob>(blobs: readonly B[]): AsyncIterable<readonly [B, Buffer]> {
    for (const batch of batchesOf(blobs)) {
      const ids = batch.map(({ version }) => `${version}\n`).join("");
      const output = await this.run("git", ["cat-file", "--batch", "--buffer"], {}, ids);
      let offset = 0;
      for (const blob of batch) {
        const header = `${blob.version} blob ${blob.size}\n`;
        const start = offset + header.length;
        if (output.toString("latin1", offset, start) !== header) throw new Error(`${this.#dir} is damaged; delete it`);
        yield [blob, output.subarray(start, start + blob.size)];
        offset = start + blob.size + 1;
      }
    }
  }
}
