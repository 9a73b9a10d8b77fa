import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Commit, canonical, minute, type Secret } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { findKustomizations } from "../kustomize/find.ts";
import { quote } from "../problem.ts";
import type { Limits, Variables } from "../programs.ts";
import { withScratch } from "../scratch.ts";
import type { Content, Snapshot, Source, SourceFile } from "../sources/source.ts";
import { walk } from "../sources/walk.ts";
import { accessTo } from "./access.ts";
import { Cache } from "./cache.ts";
import { readCommit, showCommit } from "./commit.ts";
import { readTree } from "./commit-tree.ts";
import { explainComplaint } from "./complaint.ts";
import type { Remote } from "./remote.ts";
import type { Repository } from "./repository.ts";
import { verifySignature } from "./signature.ts";

export interface GitOptions {
  /** A branch, a tag, a full `refs/…` name or a commit's full id. Default: the remote's default branch. */
  readonly ref?: string;
  /** Holds the last commits that were fetched and pinned host keys. Default `.hostwright/git`. */
  readonly cacheDir?: string;
  /** Asked on every load. HTTPS: `token`, `username`, `ca.crt`. SSH: `sshPrivateKey`, `known_hosts`. */
  readonly credentials?: () => Secret | undefined;
  /** Asked on every load. If set, the commit must be signed by a key in `allowed_signers` or in a `*.asc`. */
  readonly signatures?: () => Secret | undefined;
  /** The deadline of each run of git. Default five minutes, and one for the question whether anything is new. */
  readonly timeoutMs?: number;
  /** Where git finds its PATH, proxies and the user's configuration. Default `process.env`. */
  readonly env?: Variables;
}

interface Fetched {
  /** What the ref named: a commit or an annotated tag. */
  readonly id: string;
  readonly commit: Commit;
  trustedKeys?: string;
  listing?: Pick<Snapshot, "files" | "refused" | "kustomizations">;
}

async function listCommit(
  repository: Repository,
  commit: string,
  subPath: string,
): Promise<Required<Fetched>["listing"]> {
  const tree = await readTree(repository, commit);
  const fileAt = (path: string, real: string): SourceFile => {
    const { version = "", size = 0 } = tree.entries.get(real) ?? {};
    return { path, version, size };
  };
  const walked = walk(tree, subPath);
  const files = walked.files.map(({ path, real }) => fileAt(path, real));
  const read: Snapshot["read"] = (wanted) => repository.read(wanted);
  const kustomizations = await findKustomizations(files, { tree, start: subPath, fileAt, read });
  return { files, refused: walked.refused, kustomizations };
}

export function gitSource(remote: Remote, subPath: string, options: GitOptions): Source {
  const { ref = "HEAD", credentials, signatures, timeoutMs, env = process.env } = options;
  if (!/^(?!-)[^\s\p{Cc}:*?[\\^~]+$/u.test(ref)) throw new Error(`${quote(ref)} is not a branch, a tag or a commit`);
  const cacheDir = resolve(options.cacheDir ?? ".hostwright/git");
  const cache = new Cache(cacheDir, remote.url, env);
  let last: Fetched | undefined;

  function refresh(limits: Limits): Promise<Fetched> {
    return withScratch(async (scratch) => {
      const access = accessTo(remote, credentials?.() ?? {}, scratch);
      try {
        const id = await cache.lookUp(ref, access, { ...limits, timeoutMs: timeoutMs ?? minute });
        if (last?.id === id && existsSync(cache.folderOf(id))) return last;
        const repository = await cache.obtain(id, access, limits);
        return { id, commit: readCommit(await repository.git(showCommit(`${id}^{commit}`))) };
      } catch (error) {
        throw new Error(explainComplaint(messageOf(error), access.hidden, cacheDir));
      }
    });
  }

  async function* read(repository: Repository, files: readonly SourceFile[]): AsyncIterable<Content> {
    try {
      yield* repository.read(files);
    } catch (error) {
      // The next snapshot then checks the repository, and fetches it anew if it is damaged.
      last = undefined;
      throw error;
    }
  }

  async function snapshot(signal?: AbortSignal): Promise<Snapshot> {
    const limits = { timeoutMs: timeoutMs ?? 5 * minute, signal };
    const fetched = await refresh(limits);
    const { revision } = fetched.commit;
    const repository = cache.open(fetched.id, limits);
    // Whatever fails from here on may be damage, which only a repository that is not remembered is checked for.
    last = undefined;
    const keys = signatures && (signatures() ?? {});
    if (keys && canonical(keys) !== fetched.trustedKeys) {
      await verifySignature(repository, revision, keys);
      fetched.trustedKeys = canonical(keys);
    }
    fetched.listing ??= await listCommit(repository, revision, subPath);
    last = fetched;
    const tracked = async (paths: readonly string[]): Promise<Set<string>> => new Set(paths);
    const commit = async (): Promise<Commit> => fetched.commit;
    return { revision, ...fetched.listing, tracked, commit, read: (files) => read(repository, files) };
  }

  const details = [options.ref && `ref ${ref}`, subPath && `path ${subPath}`].filter(Boolean).join(", ");
  return { description: details ? `${remote.url} (${details})` : remote.url, env, snapshot };
}
