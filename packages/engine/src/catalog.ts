import {
  clusterOnRecord,
  type Fleet,
  type Host,
  type HostCluster,
  type HostPool,
  type HostProvider,
  identitiesOf,
  membership,
  type Providers,
  previousNameIdentity,
  serverIdentity,
} from "@hostwright/core";
import type { HostEntry } from "./host-entry.ts";
import { MultiMap } from "./multimap.ts";

/** The stored objects, filed for the questions that decisions ask. */
export class Catalog implements Fleet {
  readonly providers: Providers;
  readonly hosts = new Map<string, Host>();
  readonly pools = new Map<string, HostPool>();
  readonly hostProviders = new Map<string, HostProvider>();
  readonly clusters = new Map<string, HostCluster>();

  readonly entries = new Map<string, HostEntry>();
  readonly byProvider = new MultiMap<string, HostEntry>();
  readonly byCluster = new MultiMap<string, HostEntry>();
  readonly byPool = new MultiMap<string, HostEntry>();
  readonly bySecret = new MultiMap<string, HostEntry>();
  readonly #byIdentity = new MultiMap<string, HostEntry>();
  /** By host name and by providerID. */
  readonly byNodeKey = new MultiMap<string, HostEntry>();
  readonly #filed = new Map<HostEntry, { provider: string; cluster?: string; nodeKeys: string[] }>();

  constructor(providers: Providers) {
    this.providers = providers;
  }

  /** Files a new or changed spec. Returns the other hosts that share, or shared, an identity with it. */
  file(entry: HostEntry): HostEntry[] {
    const rivals = this.#unfileIdentities(entry);
    this.entries.set(entry.name, entry);
    this.hosts.set(entry.name, entry.stored);
    entry.identities = identitiesOf(entry.stored, this).map(({ value }) => value);
    for (const identity of entry.identities) {
      rivals.push(...this.#byIdentity.get(identity));
      this.#byIdentity.add(identity, entry);
    }
    this.refile(entry);
    return rivals;
  }

  unfile(entry: HostEntry): HostEntry[] {
    this.entries.delete(entry.name);
    this.hosts.delete(entry.name);
    this.fileSecrets(entry, []);
    this.#unfileStatus(entry);
    return [...this.#unfileIdentities(entry), ...this.#adoptersOf(entry)];
  }

  /** Files what follows from the status. */
  refile(entry: HostEntry): void {
    const pool = membership(entry.stored, entry.record);
    const spec = (pool && this.pools.get(pool)?.spec.template.spec) || entry.stored.spec;
    const cluster = spec.node?.cluster ?? clusterOnRecord(entry.record);
    const { hostname, providerID } = entry.status ?? {};
    const nodeKeys = cluster
      ? [hostname ?? entry.name, providerID, entry.record.staleNode?.name].filter((key) => key !== undefined)
      : [];
    const was = this.#filed.get(entry);
    const provider = entry.providerName;
    if (
      was?.provider === provider &&
      was.cluster === cluster &&
      entry.filedPool === pool &&
      `${was.nodeKeys}` === `${nodeKeys}`
    )
      return;
    this.#unfileStatus(entry);
    this.#filed.set(entry, { provider, cluster, nodeKeys });
    entry.filedPool = pool;
    entry.filedCluster = cluster;
    this.byProvider.add(provider, entry);
    if (cluster) this.byCluster.add(cluster, entry);
    if (pool) this.byPool.add(pool, entry);
    for (const key of nodeKeys) this.byNodeKey.add(key, entry);
  }

  filePools(pools: Iterable<HostPool>): void {
    const all = [...pools];
    this.pools.clear();
    for (const pool of all) this.pools.set(pool.metadata.name, pool);
    for (const pool of all) {
      if (pool.spec.previousName && !pool.metadata.deletionTimestamp) this.pools.set(pool.spec.previousName, pool);
    }
  }

  /** Under its name and its previous name. */
  membersOf({ metadata, spec }: HostPool): HostEntry[] {
    const names = [metadata.name, spec.previousName].filter((name) => name !== undefined);
    return names.flatMap((name) =>
      this.pools.get(name)?.metadata.name === metadata.name ? [...this.byPool.get(name)] : [],
    );
  }

  rivalryOf(entry: HostEntry): string | undefined {
    for (const identity of entry.identities) {
      for (const other of this.#byIdentity.get(identity)) {
        if (other !== entry) return `Host ${other.name} has ${identity} too. Change or remove one of the two.`;
      }
    }
    return undefined;
  }

  /** The Host that names this one as its `previousName`. */
  successorOf(name: string): HostEntry | undefined {
    const [successor] = this.#byIdentity.get(previousNameIdentity(name));
    return successor;
  }

  /** The Host that is this one under another name: renamed, or with the rename reverted. */
  heirOf({ name, stored }: HostEntry): HostEntry | undefined {
    const former = this.entries.get(stored.spec.previousName ?? "");
    return (
      this.successorOf(name) ??
      (former && !former.record.bound && !former.stored.metadata.deletionTimestamp ? former : undefined)
    );
  }

  fileSecrets(entry: HostEntry, names: readonly string[]): void {
    if (`${names}` === `${entry.secretNames}`) return;
    for (const name of entry.secretNames) this.bySecret.delete(name, entry);
    for (const name of names) this.bySecret.add(name, entry);
    entry.secretNames = names;
  }

  /** Whether another Host or a pool is about to take over the server of a Host that is being removed. */
  isSuperseded(entry: HostEntry): boolean {
    if (!entry.stored.metadata.deletionTimestamp) return false;
    const { serverId } = entry.record;
    const sharers = [
      ...entry.identities.flatMap((identity) => [...this.#byIdentity.get(identity)]),
      ...this.#adoptersOf(entry),
    ];
    const adopts = ({ metadata, spec }: HostPool): boolean =>
      !metadata.deletionTimestamp &&
      spec.template.spec.provider === entry.providerName &&
      (spec.adopt ?? []).some((adoptee) => `${adoptee.serverId}` === serverId);
    return (
      this.heirOf(entry) !== undefined ||
      sharers.some(({ stored }) => stored.spec.adopt && !stored.metadata.deletionTimestamp) ||
      (entry.filedPool === undefined && [...this.pools.values()].some(adopts))
    );
  }

  #adoptersOf({ record, providerName }: HostEntry): ReadonlySet<HostEntry> {
    return this.#byIdentity.get(serverIdentity(record.serverId ?? "", providerName));
  }

  #unfileIdentities(entry: HostEntry): HostEntry[] {
    return entry.identities.flatMap((identity) => {
      this.#byIdentity.delete(identity, entry);
      return [...this.#byIdentity.get(identity)];
    });
  }

  #unfileStatus(entry: HostEntry): void {
    const was = this.#filed.get(entry);
    if (!was) return;
    this.#filed.delete(entry);
    this.byProvider.delete(was.provider, entry);
    if (was.cluster) this.byCluster.delete(was.cluster, entry);
    if (entry.filedPool) this.byPool.delete(entry.filedPool, entry);
    for (const key of was.nodeKeys) this.byNodeKey.delete(key, entry);
  }
}
