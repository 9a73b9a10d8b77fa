// A pool as cluster-autoscaler sees it. All of it follows from stored objects and Nodes, so any manager can answer.
import { conditionOf } from "../conditions.ts";
import type { NodeFacts, NodeObservation } from "../contract/cluster.ts";
import { recordOf } from "../host/migrate.ts";
import { systemOf } from "../host/state.ts";
import { type Fleet, provisioningTimeoutMs } from "../host/wanted.ts";
import { providerOf } from "../objects/uses.ts";
import { isAutoscaled, type Member, memberOf } from "../pool/members.ts";
import { chosenAmong } from "../pool/replicas.ts";
import { isDue } from "../pool/resize.ts";
import { type Host, type HostPool, isRemoved } from "../resources.ts";
import type { Shortage } from "../status.ts";
import type { Instance, NodeGroup, NodeRef } from "./contract.ts";
import { wantedSize } from "./target.ts";
import { nodeTemplateOf } from "./template.ts";

/** A pool's member with its Node, if it has one. */
export interface NodeHost {
  readonly host: Host;
  readonly node?: NodeFacts;
}

export interface GroupInput {
  readonly pool: HostPool;
  readonly group: NodeGroup;
  readonly members: readonly NodeHost[];
  readonly now: number;
}

export type GroupMember = Member & NodeHost;

/** A Node of the member's name may be another system's. */
export function withNode(host: Host, observe: (name: string, providerID?: string) => NodeObservation): NodeHost {
  const system = systemOf(recordOf(host).state);
  const { hostname = host.metadata.name, providerID } = host.status ?? {};
  const seen = system && observe(system.node?.name ?? hostname, providerID);
  if (seen?.kind !== "present") return { host };
  const { node } = seen;
  return node.uid === system?.node?.uid || !node.providerID || node.providerID === providerID
    ? { host, node }
    : { host };
}

/** Instances without a server have ids of this scheme. */
const scheme = "hostwright://";

function pendingId({ metadata }: Host): string {
  return `${scheme}host/${metadata.name}/${metadata.uid}`;
}

function seatId(pool: HostPool, position: number): string {
  return `${scheme}seat/${pool.metadata.name}/${position}`;
}

/** The Host, or the pool and the place in it, that one of those ids stands for. */
export function parseStandIn(providerID: string): { host?: string; pool?: string; position?: number } | undefined {
  if (!providerID.startsWith(scheme)) return undefined;
  const [kind, name, last] = providerID.slice(scheme.length).split("/");
  if (kind === "host") return { host: name };
  return kind === "seat" && /^[1-9]\d*$/.test(last ?? "") ? { pool: name, position: Number(last) } : undefined;
}

/** The autoscaler removes an instance whose id no Node has, and an adopted Node keeps the providerID that it had. */
export function instanceId({ host, node }: NodeHost): string {
  return node?.providerID || host.status?.providerID || pendingId(host);
}

/** Names are used again, so a name counts only for a Node that has no providerID yet. */
export function isMeant(member: NodeHost, { name, providerID }: NodeRef): boolean {
  const { host, node } = member;
  if (providerID === "") return name === (node?.name ?? host.status?.hostname);
  return [instanceId(member), host.status?.providerID, pendingId(host)].includes(providerID);
}

function whyFrozen({ spec, status }: HostPool, { hostProviders }: Fleet): string | undefined {
  if (spec.paused) return "it is paused";
  if (hostProviders.get(spec.template.spec.provider)?.spec.mode === "Observe") return "its provider's mode is Observe";
  const stalled = conditionOf(status, "Stalled");
  return stalled?.reason === "InvalidSpec" ? `its spec is invalid: ${stalled.message}` : undefined;
}

/** Undefined for a pool that does not autoscale in this cluster, or whose members have not been counted yet. */
export function nodeGroupOf(pool: HostPool, cluster: string, fleet: Fleet): NodeGroup | undefined {
  const { autoscaling, template } = pool.spec;
  const { name } = pool.metadata;
  const [target, provider] = [wantedSize(pool), providerOf(template.spec, fleet)];
  if (!autoscaling || target === undefined || !provider || isRemoved(pool)) return undefined;
  if (template.spec.node?.cluster !== cluster || template.spec.node.role === "ControlPlane") return undefined;
  if (fleet.pools.get(name)?.metadata.name !== name) return undefined;
  const frozen = whyFrozen(pool, fleet);
  const mayBeSlow = provider.kind === "physical" || template.spec.provisioningTimeout !== undefined;
  return {
    name,
    // With no room either way, the autoscaler turns to another pool, and drains no Node that would then stay.
    min: frozen ? target : autoscaling.min,
    max: frozen ? target : autoscaling.max,
    target,
    frozen,
    provisioningTimeoutMs: mayBeSlow ? provisioningTimeoutMs({ spec: template.spec, provider }) : undefined,
    template: nodeTemplateOf(pool, pool.status?.autoscaling?.machine),
  };
}

export interface RollCall {
  readonly staying: readonly GroupMember[];
  readonly going: readonly GroupMember[];
  /**
   * Members with no Node here that an update waits for. Without the new ones it would try the next, and so use up the
   * pool on a bad image. The others still serve in the cluster that the template named before.
   */
  readonly awaited: ReadonlySet<GroupMember>;
}

export function rollCall({ pool, group, members, now }: GroupInput): RollCall {
  const all = members
    .map(({ host, node }) => ({ ...memberOf({ host, availability: "unknown" }, pool, undefined, { now }), node }))
    .filter(({ record }) => record.state.kind !== "Released");
  const chosen = chosenAmong(all, pool);
  const goes = (member: GroupMember): boolean => member.leaving || chosen.has(member);
  const staying = all.filter((member) => !goes(member));
  const rolling = staying.length > group.target || staying.some((member) => isDue(pool.spec, member));
  const isNew = ({ node, system, host, record }: GroupMember): boolean =>
    !node && !system?.node?.joined && !isAutoscaled(host, record);
  const isElsewhere = ({ system }: GroupMember): boolean =>
    system?.node !== undefined && system.node.cluster !== pool.spec.template.spec.node?.cluster;
  const awaited = staying.filter((member) => (rolling && isNew(member)) || isElsewhere(member));
  return { staying, going: all.filter(goes), awaited: new Set(awaited) };
}

export function instancesOf(input: GroupInput): Instance[] {
  const { pool, group } = input;
  const { staying, going, awaited } = rollCall(input);
  const shortages = pool.status?.autoscaling?.shortages ?? [];
  const failed = new Map(shortages.flatMap((shortage) => (shortage.members ?? []).map((name) => [name, shortage])));
  const lacking = shortages.find(({ seats }) => seats);
  // The autoscaler removes what has an error, and stops altogether if the pool then stays short of its target.
  let removable = group.target - group.min;
  const creating = (id: string, shortage: Shortage | false | undefined): Instance => {
    if (!shortage || removable-- <= 0) return { id, state: "creating" };
    const { reason, message } = shortage;
    const outOfResources = reason === "Capacity" || reason === "Quota" || reason === "NoFreeHost";
    return { id, state: "creating", error: { code: reason, message, outOfResources } };
  };
  const seats = Array.from({ length: Math.max(0, group.target - staying.length) }, (_, index) =>
    creating(seatId(pool, group.target - index), index < (lacking?.seats ?? 0) && lacking),
  );
  return [
    ...staying.map(
      (member): Instance =>
        member.node
          ? { id: instanceId(member), state: "running" }
          : creating(instanceId(member), !member.system && !awaited.has(member) && failed.get(member.name)),
    ),
    ...seats,
    ...going.map((member): Instance => ({ id: instanceId(member), state: "deleting" })),
  ];
}
