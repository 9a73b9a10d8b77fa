import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  fleetOf,
  type Providers,
  providerLease,
  type Resource,
  type Secrets,
  type Store,
  sameData,
  selectHistory,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { openSqliteStore, type SqliteStore, StoreError } from "@hostwright/store-sqlite";
import { copyState, dropFinalizers, isState } from "./copy.ts";
import type { Fence } from "./fence.ts";

/** Both stores. The embedded one's lock is held. */
export interface Move {
  readonly providers: Providers;
  /** The old place's. */
  readonly secrets: Secrets;
  readonly cluster: { readonly name: string; readonly store: Store; readonly fence: Fence };
  readonly embedded: { readonly name: string; readonly dir: string };
}

export interface Moved {
  /** Missing if an earlier run did the copying. */
  readonly count?: number;
  /** What the new store holds. */
  readonly resources: readonly Resource[];
}

function leasesOf(resources: readonly Resource[]): string[] {
  return resources.flatMap(({ kind, metadata }) => (kind === "HostProvider" ? providerLease(metadata.name) : []));
}

async function copy(
  { providers, secrets }: Move,
  resources: readonly Resource[],
  from: Store,
  to: Store,
): Promise<number> {
  const count = await copyState(resources, to, { fleet: fleetOf(resources, providers), secrets });
  const [history, notified] = await Promise.all([from.readHistory(), from.readNotified()]);
  const written = await to.appendHistory(selectHistory(history), 0);
  if (written.kind === "failed") throw new Error(written.message);
  if (notified !== undefined) await to.saveNotified(notified);
  for (const { kind, metadata } of resources) {
    const counts = kind === "HostProvider" ? await from.readCounts(metadata.name) : undefined;
    if (counts) await to.saveCounts(metadata.name, counts);
  }
  const source = await from.readSource();
  if (source) await to.saveSource(source);
  return count;
}

/** From here on the cluster is fenced, so a failure has to say how to go on. */
function unfinished(error: unknown): never {
  throw new Error(`${messageOf(error)}\nThe move is not finished, and nothing is lost. Run the same command again.`);
}

async function fillCluster(move: Move, source: SqliteStore, retirement: string): Promise<number> {
  const { store, fence, name } = move.cluster;
  const arriving = `moving in from ${move.embedded.name}`;
  const resources = await source.list();
  const present = await store.list();
  if (resources.length === 0) throw new Error(`${move.embedded.name} is empty. Name the one to move with --state.`);
  // What an earlier attempt left, or what stayed behind when this state moved out, may be overwritten.
  if (fence.reason !== arriving && fence.reason !== `moved to ${move.embedded.name}`) {
    if (fence.reason !== undefined) throw fence.refusal();
    if (present.some(isState)) throw new Error(`${name} has state of its own. Choose another --namespace.`);
  }
  await fence.raise(arriving, leasesOf([...resources, ...present]));
  const finish = async (): Promise<number> => {
    const count = await copy(move, resources, source, store);
    await source.retire(retirement);
    // A request, such as an approval, needs no lock and may have come meanwhile.
    const final = await source.list();
    return sameData(final, resources) ? count : copy(move, final, source, store);
  };
  return finish().catch(unfinished);
}

/** Fence the cluster, copy, retire the embedded store, lower the fence. At no point may both act. */
export async function toKubernetes(move: Move): Promise<Moved> {
  const { cluster, embedded } = move;
  const retirement = `its state moved to ${cluster.name}. Use --kubernetes.`;
  const source = await openSqliteStore(embedded.dir, { mode: "existing" }).catch((error) => {
    if (error instanceof StoreError && error.message.endsWith(retirement)) return "retired" as const;
    throw error;
  });
  if (!source) throw new Error(`there is no embedded store in ${embedded.dir}. Name its folder with --state.`);
  const count =
    source === "retired" ? undefined : await fillCluster(move, source, retirement).finally(() => source.close());
  if (cluster.fence.reason === `moving in from ${embedded.name}`) await cluster.fence.lower().catch(unfinished);
  else if (cluster.fence.reason !== undefined) throw cluster.fence.refusal();
  return { count, resources: await cluster.store.list() };
}

/** What the store in this folder holds. One that was retired holds nothing that counts. */
async function contentOf(dir: string): Promise<Resource[]> {
  const store = await openSqliteStore(dir, { mode: "readOnly" }).catch((error) => {
    if (error instanceof StoreError && error.reason === "retired") return undefined;
    throw error;
  });
  return (await store?.list().finally(() => store.close())) ?? [];
}

async function fillDraft(move: Move, draftDir: string): Promise<number> {
  const { store, fence } = move.cluster;
  await rm(draftDir, { recursive: true, force: true });
  const resources = await store.list();
  await fence.raise(`moving out to ${move.embedded.name}`, leasesOf(resources));
  const draft = await openSqliteStore(draftDir);
  return copy(move, resources, store, draft).finally(() => draft.close());
}

async function checkDeparture({ cluster, embedded }: Move, leaving: string): Promise<void> {
  const { store, fence, name } = cluster;
  if (fence.reason !== undefined && fence.reason !== leaving) throw fence.refusal();
  if ((await contentOf(embedded.dir)).length > 0)
    throw new Error(`${embedded.name} has state of its own. Choose another --state.`);
  if (!(await store.list()).some(isState))
    throw new Error(`${name} has no state. Name the one to move with --namespace.`);
  // There, a removal keeps its server. Here, it would destroy it.
  if (await store.isTerminating())
    throw new Error(`${name} is being deleted. Sync a new store instead: it finds the servers by their marks.`);
}

async function putInPlace(draftDir: string, dir: string): Promise<void> {
  const draft = join(draftDir, "state.db");
  if (existsSync(draft)) {
    if ((await contentOf(dir)).length > 0)
      throw new Error(`${dir} has gained state of its own. Move its state.db aside.`);
    for (const log of ["state.db-wal", "state.db-shm"]) await rm(join(dir, log), { force: true });
    await rename(draft, join(dir, "state.db"));
  }
  await rm(draftDir, { recursive: true, force: true });
}

/** Fence the cluster, copy into a draft, make the fence final, put the draft in place. At no point may both act. */
export async function toEmbedded(move: Move): Promise<Moved> {
  const { cluster, embedded } = move;
  const [leaving, left] = [`moving out to ${embedded.name}`, `moved to ${embedded.name}`];
  const draftDir = join(embedded.dir, "moving");
  let count: number | undefined;
  if (cluster.fence.reason !== left) {
    await checkDeparture(move, leaving);
    await cluster.fence.raise(leaving);
    count = await fillDraft(move, draftDir).catch(unfinished);
    await cluster.fence.raise(left).catch(unfinished);
  }
  await putInPlace(draftDir, embedded.dir).catch(unfinished);
  const resources = await contentOf(embedded.dir);
  if (resources.length === 0) throw cluster.fence.refusal();
  // No manager will ever release them, and they would keep the namespace from being deleted.
  await dropFinalizers(cluster.store).catch(unfinished);
  return { count, resources };
}
