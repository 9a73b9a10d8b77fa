import type { NodeFacts } from "../contract/cluster.ts";
import type { Server } from "../contract/server.ts";
import { sameData } from "../digest.ts";
import { roleOf } from "../kubeadm/view.ts";
import type { HostPhase } from "../reasons.ts";
import { hostnameOf } from "../subject.ts";
import { act } from "./act.ts";
import type { HostContext, HostInput, NodeSight } from "./context.ts";
import { asStale, type HostRecord, type RecordPatch } from "./record.ts";
import { type Binding, consentOf, type KnownNode, type System, systemOf, withSystem } from "./state.ts";
import { blocked, type Note, note, type Step, wait, working } from "./step.ts";
import type { Wanted } from "./wanted.ts";

export function schemeOf(providerID: string | undefined): string | undefined {
  return providerID?.split("://")[0];
}

/** k3s and RKE2 fill the field with the Node's own name, which says nothing of any machine. */
function namesNoMachine({ providerID, name }: NodeFacts): boolean {
  return !providerID || providerID === `k3s://${name}` || providerID === `rke2://${name}`;
}

/**
 * The one rule that matches a Node to a host. The Node was looked up by the server's providerID, and else by name.
 * A name is enough only for a host that runs a system, and another system's providerID only for one that was adopted.
 */
function isHostsNode(node: NodeFacts, server: Server | undefined, system: System | undefined): boolean {
  if (!server) return false;
  if (namesNoMachine(node)) return system !== undefined;
  if (schemeOf(node.providerID) !== schemeOf(server.providerID)) return system?.origin === "adopted";
  return node.providerID === server.providerID || node.providerID?.endsWith(`/${server.id}`) === true;
}

/** A rebuilt system that has registered under the old Node has made it its own. */
function isStale({ uid, bootID }: NodeFacts, { staleNode }: HostRecord): boolean {
  return uid === staleNode?.uid && (staleNode.bootID === undefined || staleNode.bootID === bootID);
}

export function seeNode(
  { findNode, record }: HostInput,
  wanted: Wanted,
  server: Server | undefined,
  cluster = wanted.spec.node?.cluster,
): NodeSight {
  if (cluster === undefined) return { kind: "absent" };
  const system = systemOf(record.state);
  const seen = findNode(cluster, system?.node?.name ?? wanted.nodeName, server?.providerID);
  if (seen.kind !== "present") return seen;
  if (isStale(seen.node, record)) return { kind: "absent" };
  return isHostsNode(seen.node, server, system) ? seen : { kind: "foreign", node: seen.node };
}

export interface PlacedNode {
  readonly cluster: string;
  readonly sight: NodeSight;
}

/** Where the host is a Node, whatever its spec says now: the record tells first, and then the spec or any cluster. */
export function locateNode(context: HostContext): PlacedNode | undefined {
  const { record, wanted, found, fleet, node } = context;
  const named = wanted.spec.node?.cluster;
  const system = systemOf(record.state);
  // A system that was given a join token may have used it before any manager saw its Node.
  const recorded = system && (system.node ?? record.joinToken)?.cluster;
  if (recorded !== undefined && recorded !== named) {
    return { cluster: recorded, sight: seeNode(context, wanted, found?.server, recorded) };
  }
  if (named !== undefined) return { cluster: named, sight: node };
  for (const cluster of fleet.clusters.keys()) {
    const sight = seeNode(context, wanted, found?.server, cluster);
    if (sight.kind === "present" && sight.node.providerID === found?.server.providerID) return { cluster, sight };
  }
  return undefined;
}

export function presentNode(context: HostContext): NodeFacts | undefined {
  const sight = locateNode(context)?.sight;
  return sight?.kind === "present" ? sight.node : undefined;
}

/** Keeps the system's note of its Node up to date. */
export function learnNode(context: HostContext, system: System): Note | undefined {
  const { wanted, record } = context;
  const joining = !system.node && record.joinToken ? locateNode(context) : undefined;
  const cluster = joining?.cluster ?? wanted.spec.node?.cluster;
  const node = joining?.sight ?? context.node;
  if (cluster === undefined || node.kind !== "present") {
    const left = system.node && system.node.cluster !== cluster && locateNode(context)?.sight.kind === "absent";
    return left ? note({ state: withSystem(record.state, { node: undefined }) }) : undefined;
  }
  const { uid, name, ready, controlPlane, hooks } = node.node;
  const known: KnownNode = {
    cluster,
    uid,
    name,
    joined: ready || (system.node?.uid === uid && system.node.joined) || undefined,
    controlPlane: controlPlane || undefined,
    hooks: Object.keys(hooks).length > 0 ? hooks : undefined,
  };
  return sameData(known, system.node) ? undefined : note({ state: withSystem(record.state, { node: known }) });
}

/** The name of an adopted system is a guess until its Node is found, so a `hostname` that finds it corrects the guess. */
export function learnNodeName({ wanted, record, found, findNode }: HostContext, system: System): Note | undefined {
  const { spec, subject, provider, nodeName } = wanted;
  if (system.origin !== "adopted" || system.node || !spec.node || spec.hostname === undefined) return undefined;
  const name = hostnameOf(subject.name, spec, provider);
  if (name.kind !== "text" || name.text === nodeName) return undefined;
  const seen = findNode(spec.node.cluster, name.text, undefined);
  const own = seen.kind === "present" && isHostsNode(seen.node, found?.server, system);
  return own ? note({ state: withSystem(record.state, { hostname: name.text }) }) : undefined;
}

/** For a system that has ended: its Node is left to be deleted, and must not pass for a successor's. */
export function leaveNode(context: HostContext): RecordPatch {
  const placed = locateNode(context);
  // The last member takes its cluster with it, and no API is left to delete a Node in.
  const etcd = placed && context.findControlPlane?.(placed.cluster)?.etcd;
  const overruled = etcd && consentOf(context.record.state)?.approved?.includes("EtcdMember");
  if (overruled && (etcd.kind !== "known" || etcd.members.length === 1)) return {};
  const present = placed?.sight.kind === "present" ? { cluster: placed.cluster, ...placed.sight.node } : undefined;
  const node = present ?? systemOf(context.record.state)?.node;
  return node ? { staleNode: asStale(node) } : {};
}

/** Whether a Node that has the name of a system which is gone, and that was never seen with it, was that system's. */
export function isLateNodeOf(node: NodeFacts, serverId: string | undefined): boolean {
  return namesNoMachine(node) || node.providerID?.endsWith(`/${serverId}`) === true;
}

/** A system may still join after it was given up, for as long as it runs and its token is not revoked. */
export function learnLateNode(
  { record, wanted, findNode }: HostContext,
  { serverId }: Pick<Binding, "serverId">,
): Note | undefined {
  const { joinToken, staleNode } = record;
  if (!joinToken || staleNode) return undefined;
  const { cluster } = joinToken;
  const seen = findNode(cluster, wanted.nodeName, undefined);
  const own = seen.kind === "present" && isLateNodeOf(seen.node, serverId);
  return own ? note({ staleNode: asStale({ cluster, ...seen.node }) }) : undefined;
}

/**
 * Deletes the Node of a system that is gone. An unreachable cluster delays only the end of a host: it may be
 * unreachable because this host is down.
 */
export function deleteStaleNode(context: HostContext, phase: HostPhase): Step | undefined {
  const { record, wanted, fleet, findNode } = context;
  const { staleNode } = record;
  if (!staleNode) return undefined;
  const { cluster, name } = staleNode;
  if (!fleet.clusters.has(cluster) || context.findControlPlane?.(cluster)?.ended) return note({ staleNode: undefined });
  const seen = findNode(cluster, name, undefined);
  const summary = working(phase, "DeletingNode", `Deleting Node ${name}.`);
  if (seen.kind === "unknown") {
    const last = wanted.state !== "Provisioned" && !wanted.spec.node?.drain?.force;
    return last ? wait({ ...summary, message: `Node ${name} cannot be deleted: ${seen.reason}` }) : undefined;
  }
  // The record lets go of it only when the watch no longer shows it, or the successor would take it for its own.
  if (seen.kind === "absent" || !isStale(seen.node, record)) return note({ staleNode: undefined });
  return act(context, summary, { action: { kind: "deleteNode", cluster, node: seen.node }, besideFailure: true });
}

/** A token is revoked once it has been used, or no install is left that could use it. */
export function revokeJoinToken(context: HostContext, phase: HostPhase): Step | undefined {
  const { record, wanted, findNode, fleet } = context;
  if (!record.joinToken) return undefined;
  const { cluster, id } = record.joinToken;
  const mayJoin = wanted.state === "Provisioned" && wanted.spec.node?.cluster === cluster;
  const node = systemOf(record.state)?.node;
  // After lost state, a Node that has never been seen Ready may be what a member's predecessor left.
  if (mayJoin && (!node || (roleOf(wanted.spec) === "ControlPlane" && !node.joined))) return undefined;
  if (!fleet.clusters.has(cluster)) return note({ joinToken: undefined });
  // A token that cannot be reached expires by itself.
  if (findNode(cluster, wanted.nodeName, undefined).kind === "unknown") return undefined;
  return act(context, working(phase, "RevokingToken", "Revoking the join token."), {
    action: { kind: "revokeToken", cluster, id },
    accepted: { joinToken: undefined },
  });
}

export function nodeConflict(phase: HostPhase, { name, providerID }: NodeFacts): Step {
  const owner = providerID ? `belongs to ${providerID}` : "is kept by another machine";
  return blocked(
    phase,
    "Conflict",
    `Node ${name} ${owner}, not to this host. If that machine is gone, delete the Node. Otherwise give this Host another name.`,
  );
}

/** A new system could not register under a name that is taken, and must not be mistaken for the Node that has it. */
export function awaitFreeNodeName({ node }: HostContext, phase: HostPhase): Step | undefined {
  const taken = node.kind === "foreign" && (node.node.ready || !namesNoMachine(node.node));
  return taken ? nodeConflict(phase, node.node) : undefined;
}
