import {
  boundProvider,
  type Clock,
  type Cluster,
  durationMs,
  firmBinding,
  type Host,
  type HostPhase,
  type HostState,
  hour,
  isForgotten,
  momentOf,
  recordOf,
  type Store,
  second,
  systemOf,
  wallTime,
} from "@hostwright/core";
import type { HostFacts, HostSource, NodeSource, Provisioning } from "@hostwright/csr-approver";
import type { AccountState, Engine, Overview } from "@hostwright/engine";

export interface FactOrigins {
  readonly engine: Pick<Engine, "overview" | "onHost">;
  readonly store: Pick<Store, "isCurrent">;
  readonly clock: Clock;
  readonly clusterName: string;
  readonly cluster: Pick<Cluster, "observe">;
}

/** Whatever asks for a certificate in one of these phases is not the host's kubelet, or will not be for long. */
const outOfService: readonly (HostPhase | undefined)[] = [
  "Inspecting",
  "Inspected",
  "Wiping",
  "Available",
  "Deleting",
  "Absent",
  "Vanished",
];

/** A kubelet may ask before the answer to its server's create has been stored. */
function installDate(state: HostState, clock: Clock): number | undefined {
  const startedAt = systemOf(state)?.startedAt;
  if (startedAt !== undefined) return wallTime(momentOf(clock), startedAt);
  return state.kind === "Creating" ? state.sent?.at : undefined;
}

function provisioningOf({ engine, clusterName, clock }: FactOrigins, host: Host): Provisioning | undefined {
  const { spec, status } = host;
  const { state, joinToken, member } = recordOf(host);
  const startedAt = installDate(state, clock);
  if (startedAt === undefined) return undefined;
  const pools = member?.claim ? engine.overview.others().map(({ resource }) => resource) : [];
  const pool = pools.filter((it) => it.kind === "HostPool").find(({ metadata }) => metadata.name === status?.pool);
  const timeout = pool?.spec.template.spec.provisioningTimeout ?? spec.provisioningTimeout;
  return {
    since: startedAt,
    // A host that is late is Stalled, and may still join.
    until: startedAt + durationMs(timeout, hour) + hour,
    tokenId: joinToken?.cluster === clusterName ? joinToken.id : undefined,
  };
}

/** The Node that the engine has matched to the host may keep a providerID from another tool, such as metal3://. */
function providerIDsOf({ cluster }: FactOrigins, host: Host, nodeName: string): string[] {
  const { status } = host;
  const { state } = recordOf(host);
  if (!status?.providerID || !firmBinding(state)) return [];
  const seen = cluster.observe(nodeName, undefined);
  const adopted = seen.kind === "present" && seen.node.uid === systemOf(state)?.node?.uid && seen.node.providerID;
  return adopted && adopted !== status.providerID ? [status.providerID, adopted] : [status.providerID];
}

function factsOf(origins: FactOrigins, host: Host, nodeName: string): HostFacts {
  const { metadata, spec, status } = host;
  return {
    name: metadata.name,
    dnsNames: spec.dnsNames,
    addresses: [...(status?.addresses ?? []), ...(spec.addresses ?? []).map((address) => ({ address }))],
    providerIDs: providerIDsOf(origins, host, nodeName),
    deleting:
      metadata.deletionTimestamp !== undefined || spec.state === "Absent" || outOfService.includes(status?.phase),
    provisioning: provisioningOf(origins, host),
    joined: systemOf(recordOf(host).state)?.node !== undefined,
  };
}

/** Until its account is listed, a host may not know its host name, or the pool that makes it a Node. */
function isUnlisted({ leads, listedAt }: AccountState): boolean {
  return leads && listedAt === undefined;
}

/** What the provider and the inventory say of a cluster's hosts. */
export function hostFacts(origins: FactOrigins): HostSource {
  const { engine, store, clock, clusterName } = origins;
  let changed: ((nodeName?: string) => void) | undefined;
  let cancelRecheck: (() => void) | undefined;

  /** Neither a store that has caught up nor a listing that names none of our hosts announces itself. */
  function unknown(): "unknown" {
    cancelRecheck ??= clock.after(second, () => {
      cancelRecheck = undefined;
      changed?.();
    });
    return "unknown";
  }

  return {
    lookup(nodeName) {
      if (!store.isCurrent()) return unknown();
      const hosts = engine.overview.hostsNamed(clusterName, nodeName);
      if (hosts.length === 0 && engine.overview.accounts().some(isUnlisted)) return unknown();
      return hosts.map((host) => factsOf(origins, host, nodeName));
    },
    subscribe(listener) {
      changed = listener;
      const unsubscribe = engine.onHost(({ metadata, status }) => listener(status?.hostname ?? metadata.name));
      return () => {
        unsubscribe();
        cancelRecheck?.();
      };
    },
  };
}

/** Shares the engine's watch of the Nodes. */
export function nodeFacts(cluster: Pick<Cluster, "observe" | "subscribe">): NodeSource {
  return {
    lookup(nodeName) {
      const seen = cluster.observe(nodeName, undefined);
      return seen.kind === "present" ? { providerID: seen.node.providerID } : seen.kind;
    },
    subscribe: (listener) => cluster.subscribe((node) => listener(node?.name)),
  };
}

/** Whether this manager may write anything about the host just now. */
export function mayActFor(overview: Overview, hostName: string): boolean {
  const host = overview.host(hostName)?.host;
  if (!host || host.spec.paused || isForgotten(recordOf(host))) return false;
  const account = overview.accounts().find(({ hostProvider }) => hostProvider.metadata.name === boundProvider(host));
  return account?.leads === true && account.hostProvider.spec.mode !== "Observe";
}
