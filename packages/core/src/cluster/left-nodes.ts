import type { NodeFacts, NodeObservation } from "../contract/cluster.ts";
import { isLateNodeOf } from "../host/node.ts";
import type { HostRecord } from "../host/record.ts";
import { systemOf } from "../host/state.ts";
import { type Host, type HostCluster, isRemoved, poolLabel } from "../resources.ts";
import type { LeftNode } from "../status.ts";

/** The Node that a Host may leave behind, if it has no server any more and is about to leave the store. */
export function leftNodeOf(host: Host, record: HostRecord): { cluster: string; node: LeftNode } | undefined {
  const { metadata, spec, status } = host;
  const { state, member, staleNode, joinToken, retired } = record;
  const leaves = isRemoved(host) || (metadata.labels?.[poolLabel] !== undefined && member?.leave !== undefined);
  if (!leaves || state.kind !== "Unbound") return undefined;
  if (staleNode) return { cluster: staleNode.cluster, node: { name: staleNode.name, uid: staleNode.uid } };
  // A server that had a join token may have used it while the cluster could not be seen.
  const serverId = retired?.at(-1);
  if (!joinToken || joinToken.cluster !== spec.node?.cluster || serverId === undefined) return undefined;
  return { cluster: joinToken.cluster, node: { name: status?.hostname ?? metadata.name, serverId } };
}

function isAmong(nodes: readonly LeftNode[], { uid, serverId }: LeftNode): boolean {
  return nodes.some((it) => it.uid === uid && it.serverId === serverId);
}

export function isLeftTo({ status }: HostCluster, node: LeftNode): boolean {
  return isAmong(status?.leftNodes ?? [], node);
}

/** Whether this host has the Node, or may have registered as it without the record saying so yet. */
export function mayHaveNode({ metadata, status }: Host, { state }: HostRecord, node: NodeFacts): boolean {
  const system = systemOf(state);
  if (system?.node) return system.node.uid === node.uid;
  const mayRun = system !== undefined || state.kind === "Creating";
  return mayRun && (status?.hostname ?? metadata.name) === node.name && isLateNodeOf(node, status?.serverId);
}

export interface LeftNodesInput {
  readonly cluster: HostCluster;
  /** What this manager's hosts are about to leave behind. */
  readonly leaving: readonly LeftNode[];
  readonly findNode: (name: string) => NodeObservation;
  /** Whether a machine has this Node now, as one that was installed again may. */
  readonly isInUse: (node: NodeFacts) => boolean;
}

/** Which Nodes a cluster has yet to delete for hosts that are gone, and which of them it can delete now. */
export function planLeftNodes({ cluster, leaving, findNode, isInUse }: LeftNodesInput): {
  readonly kept: readonly LeftNode[];
  readonly toDelete: readonly NodeFacts[];
} {
  // A host deletes its own Node if it can.
  const added = leaving.filter((node) => !isLeftTo(cluster, node) && findNode(node.name).kind === "unknown");
  const kept: LeftNode[] = [];
  const toDelete: NodeFacts[] = [];
  for (const left of [...(cluster.status?.leftNodes ?? []), ...added]) {
    const seen = findNode(left.name);
    if (seen.kind === "absent") continue;
    if (seen.kind === "present") {
      const { node } = seen;
      const same = left.uid === undefined ? isLateNodeOf(node, left.serverId) : node.uid === left.uid;
      if (!same || isInUse(node)) continue;
      if (!node.ready) toDelete.push(node);
    }
    kept.push(left);
  }
  return { kept, toDelete };
}
