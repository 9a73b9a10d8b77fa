import {
  addressClaimsOf,
  bindingOf,
  blockOf,
  type Clock,
  type Fleet,
  firmBinding,
  type Host,
  type HostAddressPool,
  type HostCluster,
  type HostLoadBalancer,
  type HostPool,
  type HostProvider,
  holderOf,
  type IdentityConflict,
  identitiesOf,
  indexPools,
  isRemoved,
  keyOf,
  keyOfUse,
  mayShareNetwork,
  membership,
  type ObjectResource,
  type Providers,
  previousNameIdentity,
  providerOf,
  type Resource,
  type Secret,
  type Secrets,
  sameData,
  serverIdentity,
  systemOf,
  usesOf,
} from "@hostwright/core";
import type { HostController } from "../controllers/host.ts";
import { MultiMap } from "../multimap.ts";

/** The keys that follow from a host's spec and status together. */
export interface Filing {
  readonly provider: string;
  readonly pool?: string;
  /** The one that its spec names, and any that has a Node of it. */
  readonly clusters: readonly string[];
  readonly nodeKeys: readonly string[];
}

function defined(names: readonly (string | undefined)[]): string[] {
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** The stored objects, filed for the questions that decisions ask. */
export class Catalog implements Fleet {
  readonly providers: Providers;
  readonly hosts = new Map<string, Host>();
  pools: ReadonlyMap<string, HostPool> = new Map();
  readonly hostProviders = new Map<string, HostProvider>();
  readonly clusters = new Map<string, HostCluster>();
  readonly addressPools = new Map<string, HostAddressPool>();
  readonly objects = new Map<string, ObjectResource>();

  readonly byProvider = new MultiMap<string, HostController>();
  readonly byCluster = new MultiMap<string, HostController>();
  readonly bySecret = new MultiMap<string, HostController>();
  /** By the keys of the objects that their blocks may name. */
  readonly byUse = new MultiMap<string, HostController>();
  /** The hosts that wait for another object's status. */
  readonly waitingForObjects = new Set<HostController>();
  /** By host name and by providerID. */
  readonly byNodeKey = new MultiMap<string, HostController>();
  readonly #byPool = new MultiMap<string, HostController>();
  readonly #byIdentity = new MultiMap<string, HostController>();
  readonly #byAddress = new MultiMap<string, HostController>();
  readonly #bySecretIdentity = new MultiMap<string, HostController>();
  /** Hosts that the revision being taken in has removed, by name and previous name, in case a renamed one follows. */
  readonly #departed = new Map<string, HostController>();
  readonly #controllers: ReadonlyMap<string, HostController>;
  readonly #secrets: Secrets;
  readonly #clock: Clock;

  constructor(
    ports: { providers: Providers; secrets: Secrets; clock: Clock },
    hosts: ReadonlyMap<string, HostController>,
  ) {
    this.providers = ports.providers;
    this.#secrets = ports.secrets;
    this.#clock = ports.clock;
    this.#controllers = hosts;
  }

  /** Files a new or changed spec or secret. Returns the other hosts that share, or shared, an identity with it. */
  file(host: HostController): HostController[] {
    const before = this.#unfileIdentities(host);
    host.identities = identitiesOf(host.stored, this).map(({ value }) => value);
    host.secretIdentities = this.#secretIdentitiesOf(host);
    host.claimedAddresses = addressClaimsOf(host.stored).map(({ address }) => address);
    const sharers = this.#sharersOf(host);
    for (const address of host.claimedAddresses) this.#byAddress.add(address, host);
    for (const identity of host.identities) this.#byIdentity.add(identity, host);
    for (const { key } of host.secretIdentities) this.#bySecretIdentity.add(key, host);
    this.#fileUses(host, usesOf(host.stored, this).map(keyOfUse));
    this.refile(host);
    return [...before, ...sharers];
  }

  unfile(host: HostController): HostController[] {
    this.hosts.delete(host.name);
    this.fileSecrets(host, []);
    this.#fileUses(host, []);
    this.waitingForObjects.delete(host);
    this.#fileUnder(host, undefined);
    const reverted = this.#controllers.get(host.stored.spec.previousName ?? "");
    return [...this.#unfileIdentities(host), ...this.#adoptersOf(host), ...(reverted ? [reverted] : [])];
  }

  /** Files what follows from the status. */
  refile(host: HostController): void {
    if (host.closed) return;
    const { record, stored, status } = host;
    const pool = membership(stored, record, this);
    const spec = (pool && this.pools.get(pool)?.spec.template.spec) || stored.spec;
    const node = systemOf(record.state)?.node;
    // A host that is being taken out may be a Node that neither its spec nor its record names.
    const anywhere = record.state.kind === "Disrupting" && !spec.node && !node ? [...this.clusters.keys()] : [];
    const clusters = defined([spec.node?.cluster, node?.cluster, record.staleNode?.cluster, ...anywhere]);
    const keys = [status?.hostname ?? host.name, status?.providerID, node?.name, record.staleNode?.name];
    const filing = { provider: host.providerName, pool, clusters, nodeKeys: clusters.length > 0 ? defined(keys) : [] };
    if (!sameData(filing, host.filed)) this.#fileUnder(host, filing);
  }

  filePools(pools: readonly HostPool[]): void {
    this.pools = indexPools(pools);
  }

  /** Under any name that leads to this pool. */
  membersOf({ metadata }: HostPool): HostController[] {
    return [...this.pools].flatMap(([name, pool]) =>
      pool.metadata.name === metadata.name ? [...this.#byPool.get(name)] : [],
    );
  }

  /** The members whose pool does not exist. */
  poolless(): HostController[] {
    return [...this.#byPool.keys()].flatMap((name) => (this.pools.has(name) ? [] : [...this.#byPool.get(name)]));
  }

  /** The hosts that a load balancer selects, or has as targets. */
  targetsOf({ spec, status }: HostLoadBalancer): HostController[] {
    const { pools = [], hosts = [] } = spec.targets ?? {};
    const former = hosts.map((name) => this.hosts.get(name)?.spec.previousName);
    const names = defined([...hosts, ...former, ...(status?.targets?.map(({ host }) => host) ?? [])]);
    const members = pools.flatMap((name) => {
      const pool = this.pools.get(name);
      return pool ? this.membersOf(pool) : [...this.#byPool.get(name)];
    });
    return [...new Set([...members, ...names.flatMap((name) => this.#controllers.get(name) ?? [])])];
  }

  /** What names an object. A Host that is to have no server, and has none, does not need it. */
  usersOf(object: ObjectResource): Resource[] {
    const [key, provider] = [keyOf(object), holderOf(object)];
    const hosts = [...this.byUse.get(key)].filter(
      ({ stored, record, providerName }) =>
        providerName === provider && (stored.spec.state !== "Absent" || record.state.kind !== "Unbound"),
    );
    const others =
      object.kind === "HostPlacementGroup" ? [] : [...new Set(this.pools.values()), ...this.objects.values()];
    const names = (user: HostPool | ObjectResource): boolean =>
      (user.kind === "HostPool" ? user.spec.template.spec : user.spec).provider === provider &&
      usesOf(user, this).some((use) => keyOfUse(use) === key);
    return [...others.filter(names), ...hosts.map(({ current }) => current)];
  }

  #fileUses(host: HostController, keys: readonly string[]): void {
    for (const key of host.uses) this.byUse.delete(key, host);
    for (const key of keys) this.byUse.add(key, host);
    host.uses = keys;
  }

  identityConflictOf(host: HostController): IdentityConflict | undefined {
    const advice = "Change or remove one of the two.";
    for (const { key, what } of host.secretIdentities) {
      const other = [...this.#bySecretIdentity.get(key)].find((it) => it !== host && reachesAnother(host, it));
      if (other) return { message: `Host ${other.name} reaches ${what}. ${advice}`, sharedAccess: true };
    }
    for (const identity of host.identities) {
      for (const other of this.#byIdentity.get(identity)) {
        if (other !== host)
          return { message: `Host ${other.name} has ${identity} too. ${advice}`, sharedAccess: false };
      }
    }
    for (const address of host.claimedAddresses) {
      const other = [...this.#byAddress.get(address)].find(
        (it) => it !== host && mayShareNetwork(host.stored, it.stored),
      );
      if (other) return { message: `Host ${other.name} has address ${address} too. ${advice}`, sharedAccess: false };
    }
    return undefined;
  }

  /** The Host that names this one as its `previousName`. */
  successorOf(name: string): HostController | undefined {
    const [successor] = this.#byIdentity.get(previousNameIdentity(name));
    return successor;
  }

  /** The Host that is this one under another name: renamed, or with the rename reverted. */
  heirOf({ name, stored, record }: HostController): HostController | undefined {
    const former = this.#controllers.get(stored.spec.previousName ?? "");
    // The former Host finds the server by itself if the new mark has not reached it yet.
    const held = former && firmBinding(former.record.state);
    const reverted =
      former && !isRemoved(former.stored) && (!held || held.serverId === bindingOf(record.state)?.serverId);
    // One that is renamed a second time may still give its first name.
    const siblings = this.#byIdentity.get(previousNameIdentity(stored.spec.previousName ?? ""));
    const sibling = [...siblings].find((it) => it.name !== name && !isRemoved(it.stored));
    return this.successorOf(name) ?? sibling ?? (reverted ? former : undefined);
  }

  noteDeparture(host: HostController): void {
    if (!firmBinding(host.record.state)) return;
    if (this.#departed.size === 0) this.#clock.after(0, () => this.#departed.clear());
    this.#departed.set(host.name, host).set(`was ${host.stored.spec.previousName ?? ""}`, host);
  }

  /** The Host that has just left, and is this one under another name. */
  departedAs({ name, stored }: HostController): HostController | undefined {
    const { previousName } = stored.spec;
    const keys = previousName === undefined ? [`was ${name}`] : [previousName, `was ${previousName}`, `was ${name}`];
    return keys.map((key) => this.#departed.get(key)).find((host) => host !== undefined);
  }

  fileSecrets(host: HostController, names: readonly string[]): void {
    if (`${names}` === `${host.secretNames}`) return;
    for (const name of host.secretNames) this.bySecret.delete(name, host);
    for (const name of names) this.bySecret.add(name, host);
    host.secretNames = names;
  }

  /** Whether another Host or a pool is about to take over the server of a Host that is being removed. */
  isSuperseded(host: HostController): boolean {
    if (!isRemoved(host.stored)) return false;
    const serverId = bindingOf(host.record.state)?.serverId;
    const sharers = [
      ...host.identities.flatMap((identity) => [...this.#byIdentity.get(identity)]),
      ...this.#adoptersOf(host),
    ];
    const adopts = (pool: HostPool): boolean =>
      !isRemoved(pool) &&
      pool.spec.template.spec.provider === host.providerName &&
      (pool.spec.adopt ?? []).some((adoptee) => `${adoptee.serverId}` === serverId);
    return (
      this.heirOf(host) !== undefined ||
      sharers.some(({ stored }) => stored.spec.adopt && !isRemoved(stored)) ||
      (host.filed?.pool === undefined && [...this.pools.values()].some(adopts))
    );
  }

  #secretIdentitiesOf(host: HostController): HostController["secretIdentities"] {
    const { spec } = host.stored;
    const provider = providerOf(spec, this);
    if (!provider?.secretIdentities || spec[provider.type] === undefined) return [];
    const block = blockOf(spec, provider);
    const names = provider.secretsOf?.(block) ?? [];
    this.fileSecrets(host, defined([...host.secretNames, ...names]));
    const present = names
      .map((name) => [name, this.#secrets.get(name)])
      .filter((pair): pair is [string, Secret] => pair[1] !== undefined);
    return provider.secretIdentities(block, Object.fromEntries(present));
  }

  #adoptersOf({ record, providerName }: HostController): ReadonlySet<HostController> {
    return this.#byIdentity.get(serverIdentity(bindingOf(record.state)?.serverId ?? "", providerName));
  }

  #sharersOf({ identities, secretIdentities, claimedAddresses }: HostController): HostController[] {
    return [
      ...claimedAddresses.flatMap((address) => [...this.#byAddress.get(address)]),
      ...identities.flatMap((identity) => [...this.#byIdentity.get(identity)]),
      ...secretIdentities.flatMap(({ key }) => [...this.#bySecretIdentity.get(key)]),
    ];
  }

  #unfileIdentities(host: HostController): HostController[] {
    for (const identity of host.identities) this.#byIdentity.delete(identity, host);
    for (const { key } of host.secretIdentities) this.#bySecretIdentity.delete(key, host);
    for (const address of host.claimedAddresses) this.#byAddress.delete(address, host);
    return this.#sharersOf(host);
  }

  #fileUnder(host: HostController, filing: Filing | undefined): void {
    for (const [change, keys] of [
      ["delete", host.filed],
      ["add", filing],
    ] as const) {
      if (!keys) continue;
      this.byProvider[change](keys.provider, host);
      if (keys.pool) this.#byPool[change](keys.pool, host);
      for (const cluster of keys.clusters) this.byCluster[change](cluster, host);
      for (const key of keys.nodeKeys) this.byNodeKey[change](key, host);
    }
    host.filed = filing;
  }
}

/** Two Hosts that name the same hardware are a rename or a plain clash. One that has no machine reaches nothing. */
function reachesAnother(host: HostController, other: HostController): boolean {
  const idle = other.stored.spec.state === "Absent" && other.record.state.kind === "Unbound";
  return !idle && !other.identities.some((identity) => host.identities.includes(identity));
}
