import { conditionOf } from "../conditions.ts";
import type { Edit, SeenTarget } from "../contract/cloud-object.ts";
import type { Server } from "../contract/server.ts";
import { recordOf } from "../host/migrate.ts";
import { settledState, systemOf } from "../host/state.ts";
import type { Fleet } from "../host/wanted.ts";
import { canonicalAddress } from "../ip.ts";
import { isOurs } from "../mark.ts";
import type { Host, HostLoadBalancer } from "../resources.ts";
import type { TargetStatus } from "../status.ts";
import type { FoundContext } from "./context.ts";

/** Whether the balancer's spec asks for this host, under its present names or those that a rename is leaving. */
export function selects({ spec }: HostLoadBalancer, host: string, pool: string | undefined, fleet: Fleet): boolean {
  const { hosts = [], pools = [] } = spec.targets ?? {};
  const poolName = (name: string): string => fleet.pools.get(name)?.metadata.name ?? name;
  if (pool !== undefined && pools.some((name) => poolName(name) === poolName(pool))) return true;
  return hosts.some((name) => name === host || fleet.hosts.get(name)?.spec.previousName === host);
}

/** Names one request of a host to be taken out, so that the answer to an earlier one does not pass for it. */
export function withdrawalOf(host: Host, { state } = recordOf(host)): string | undefined {
  const since = state.kind === "Disrupting" ? state.disruption.leavingSince : undefined;
  return since === undefined ? undefined : `${host.metadata.name}/${since}`;
}

/** Whether a host can take traffic. One that is `unknown` is left as it is. */
export function trafficOf(host: Host): "serving" | "out" | "unknown" {
  const { state } = recordOf(host);
  const settled = settledState(state);
  if (state.kind === "Released" || ["Unbound", "Creating", "Foreign", "Adopting"].includes(settled.kind))
    return "unknown";
  if (settled.kind !== "InService" || withdrawalOf(host) !== undefined) return "out";
  return settled.outage || settled.drained || host.status?.power === "off" ? "out" : "serving";
}

export interface Targeting {
  readonly edits: readonly Edit[];
  readonly targets: readonly TargetStatus[];
  /** The hosts that asked to be taken out, and need wait no longer. */
  readonly withdrawn: readonly string[];
}

function keysOf(serverId: string | undefined, addresses: readonly { readonly address: string }[] = []): string[] {
  return [
    ...(serverId === undefined ? [] : [`id ${serverId}`]),
    ...addresses.map(({ address }) => canonicalAddress(address)),
  ];
}

function keyOfTarget({ serverId, address = "" }: Pick<SeenTarget, "serverId" | "address">): string {
  return serverId === undefined ? canonicalAddress(address) : `id ${serverId}`;
}

/** After lost state, a pool that its own provider cannot list has no members yet, though its servers are targets. */
function isUnsureOfOthers({ fleet, hosts }: FoundContext, { spec }: HostLoadBalancer): boolean {
  const pools = (spec.targets?.pools ?? []).flatMap((name) => fleet.pools.get(name) ?? []);
  return [
    ...pools.filter((pool) => pool.spec.template.spec.provider !== spec.provider),
    ...hosts.filter((host) => host.spec.provider !== spec.provider && trafficOf(host) === "unknown"),
  ].some(({ status }) => conditionOf(status, "Ready")?.status !== "True");
}

/** Which targets that no Host answers to are ours to remove. Other tools' stay, and so do those that may yet get a Host. */
function staleTargets(context: FoundContext, balancer: HostLoadBalancer, strays: SeenTarget[]): SeenTarget[] {
  const { serverView, wanted, fleet, hosts } = context;
  const undecided = hosts.some(
    (host) =>
      trafficOf(host) === "unknown" &&
      !host.status?.serverId &&
      conditionOf(host.status, "Ready")?.status !== "False" &&
      host.status?.phase !== "Absent",
  );
  if (strays.length === 0 || undecided || wanted.problem) return [];
  const marked = new Map<string, Server>();
  for (const { item } of serverView.items.values()) {
    if (isOurs(item.mark, wanted.subject.fleet))
      for (const key of keysOf(item.id, item.addresses)) marked.set(key, item);
  }
  const recorded = new Set(balancer.status?.targets?.filter(({ host }) => host !== undefined).map(keyOfTarget));
  const unsure = isUnsureOfOthers(context, balancer);
  return strays.filter((target) => {
    const mark = marked.get(keyOfTarget(target))?.mark;
    if (mark && selects(balancer, mark.host, mark.pool, fleet)) return false;
    // An address alone may be that of a stranger in another network.
    const ourServer = mark !== undefined && target.serverId !== undefined && !wanted.subject.adopted;
    return (target.ours && !unsure) || recorded.has(keyOfTarget(target)) || ourServer;
  });
}

/** A target that was just added may not show yet, so until a read has, only earlier answers stand. */
function answerWithdrawals(context: FoundContext, { status }: HostLoadBalancer, out: readonly Host[]): string[] {
  const { record, found, now } = context;
  const changing = found.object.state === "busy" || (record.sent && found.readAt <= Math.min(record.sent.at, now));
  const before = new Set(status?.withdrawn);
  return out
    .flatMap((host) => withdrawalOf(host) ?? [])
    .filter((withdrawal) => !changing || before.has(withdrawal))
    .sort();
}

/** Brings a balancer's targets in line with its pools and hosts. */
export function targeting(context: FoundContext, balancer: HostLoadBalancer): Targeting {
  const { hosts, fleet, wanted, found } = context;
  const idOf = ({ spec, status }: Host): string | undefined =>
    spec.provider === balancer.spec.provider ? status?.serverId : undefined;
  const named = new Set(balancer.spec.targets?.hosts);
  const isSelected = ({ metadata: { name }, status }: Host): boolean =>
    named.has(name) || selects(balancer, name, status?.pool, fleet);
  const serving = hosts.filter((host) => isSelected(host) && trafficOf(host) === "serving");
  // An address that a server has given up may be a serving one's by now.
  const byKey = new Map(
    [...hosts, ...serving].flatMap((host) =>
      keysOf(idOf(host), host.status?.addresses).map((key) => [key, host] as const),
    ),
  );
  const seen = (found.object.targets ?? []).map((target) => ({ target, host: byKey.get(keyOfTarget(target)) }));

  // The cluster is reached through the last of its control plane, and without it that host could not be drained.
  const stays = (host: Host): boolean =>
    serving.length === 0 && systemOf(recordOf(host).state)?.node?.controlPlane === true;
  const goes = (host: Host): boolean =>
    trafficOf(host) === "out" ? !stays(host) : !isSelected(host) && !wanted.problem && !wanted.removing;
  const stale = staleTargets(
    context,
    balancer,
    seen.flatMap(({ target, host }) => (host ? [] : [target])),
  );
  const leaving = seen.filter(({ host }) => host && goes(host));
  const complete = new Set(seen.flatMap(({ target, host }) => (target.incomplete ? [] : [host])));
  const joining = wanted.problem || wanted.removing ? [] : serving.filter((host) => !complete.has(host));
  const awaited = new Set(leaving.map(({ host }) => host));
  // The last target that is up stays until another has joined.
  const emptied = joining.length > 0 && leaving.length + stale.length === seen.length;
  const last = emptied && leaving.findLast(({ host }) => host && (withdrawalOf(host) || trafficOf(host) === "serving"));
  const removed = [...leaving.filter((it) => it !== last).map(({ target }) => target), ...stale];
  const before = new Map(balancer.status?.targets?.map((target) => [keyOfTarget(target), target.host]));
  return {
    edits: [
      ...removed.map((target): Edit => ({ kind: "removeTarget", target })),
      ...joining.map(
        (host): Edit => ({
          kind: "addTarget",
          target: { host: host.metadata.name, serverId: idOf(host), addresses: host.status?.addresses ?? [] },
        }),
      ),
    ],
    targets: seen
      .map(({ target: { serverId, address, health }, host }) => ({
        host: host?.metadata.name ?? before.get(keyOfTarget({ serverId, address })),
        serverId,
        address,
        health,
      }))
      .sort((a, b) => (keyOfTarget(a) < keyOfTarget(b) ? -1 : 1)),
    withdrawn: answerWithdrawals(
      context,
      balancer,
      hosts.filter((host) => !awaited.has(host)),
    ),
  };
}
