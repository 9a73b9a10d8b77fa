import { resolve } from "node:path";
import { type Commit, canonical, minute, type Secret } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { findKustomizations } from "../kustomize/find.ts";
import { quote } from "../problem.ts";
import type { Variables } from "../programs.ts";
import { withScratch } from "../scratch.ts";
import { fingerprint, type Snapshot, type Source, type SourceFile } from "../sources/source.ts";
import { walk } from "../sources/walk.ts";
import { accessTo } from "./access.ts";
import { readCommit, showCommit } from "./commit.ts";
import { readTree } from "./commit-tree.ts";
import { explainComplaint } from "./complaint.ts";
import type { Remote } from "./remote.ts";
import { Repository } from "./repository.ts";
import { verifySignature } from "./signature.ts";

export interface GitOptions {
  /** A branch, a tag, a full `refs/…` name or a commit's full id. Default: the remote's default branch. */
  readonly ref?: string;
  /** Holds bare repositories and pinned host keys. Default `.hostwright/git`. */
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
  readonly commit: string;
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
  const dir = resolve(cacheDir, `${fingerprint(remote.url)}.git`);
  let last: Fetched | undefined;

  function refresh(repository: Repository, signal: AbortSignal | undefined): Promise<Fetched> {
    return withScratch(async (scratch) => {
      const access = accessTo(remote, credentials?.() ?? {}, scratch);
      try {
        const impatient = new Repository(dir, env, { timeoutMs: timeoutMs ?? minute, signal });
        const id = await impatient.lookUp(remote.url, ref, access);
        return last?.id === id ? last : { id, commit: await repository.fetch(remote.url, ref, id, access) };
      } catch (error) {
        throw new Error(explainComplaint(messageOf(error), access.hidden, cacheDir));
      }
    });
  }

  async function snapshot(signal?: AbortSignal): Promise<Snapshot> {
    const repository = new Repository(dir, env, { timeoutMs: timeoutMs ?? 5 * minute, signal });
    if (!repository.exists()) {
      last = undefined;
      await repository.create();
    }
    const fetched = await refresh(repository, signal);
    last = fetched;
    const keys = signatures && (signatures() ?? {});
    if (keys && canonical(keys) !== fetched.trustedKeys) {
      await verifySignature(repository, fetched.commit, keys);
      fetched.trustedKeys = canonical(keys);
    }
    fetched.listing ??= await listCommit(repository, fetched.commit, subPath);
    const tracked = async (paths: readonly string[]): Promise<Set<string>> => new Set(paths);
    const commit = async (): Promise<Commit> => readCommit(await repository.git(showCommit(fetched.commit)));
    return { revision: fetched.commit, ...fetched.listing, tracked, commit, read: (files) => repository.read(files) };
  }

  const details = [options.ref && `ref ${ref}`, subPath && `path ${subPath}`].filter(Boolean).join(", ");
  return { description: details ? `${remote.url} (${details})` : remote.url, env, snapshot };
}
