import type { NodeFacts } from "../contract/cluster.ts";
import type { Server } from "../contract/server.ts";
import { minute } from "../duration.ts";
import type { HostPhase } from "../status.ts";
import { act } from "./acting.ts";
import { type Chores, nodeSettings } from "./chores.ts";
import {
  blocked,
  type Circumstances,
  type NodeSight,
  note,
  type ServerTurn,
  type Step,
  type Turn,
  wait,
  working,
} from "./turn.ts";
import type { Wanted } from "./wanted.ts";

/** A Node from another tool keeps its own scheme, such as metal3://. One of our scheme has to name our server. */
function belongsTo(node: NodeFacts, server: Server): boolean {
  const { providerID } = node;
  const scheme = (id: string): string | undefined => id.split("://")[0];
  if (!providerID || providerID === server.providerID || scheme(providerID) !== scheme(server.providerID)) return true;
  return providerID.endsWith(`/${server.id}`);
}

export function seeNode({ findNode, record }: Circumstances, wanted: Wanted, server: Server | undefined): NodeSight {
  const cluster = wanted.spec.node?.cluster;
  if (cluster === undefined) return { kind: "absent" };
  const seen = findNode(cluster, wanted.subject.hostname, server?.providerID);
  if (seen.kind !== "present") return seen;
  if (!server || seen.node.uid === record.staleNode?.uid) return { kind: "absent" };
  return belongsTo(seen.node, server) ? seen : { kind: "foreign", node: seen.node };
}

/**
 * Deletes the Node of a server that is gone. An unreachable cluster holds up only the end of a host: it may be
 * unreachable because this host is down.
 */
export function deleteStaleNode(turn: Turn, phase: HostPhase): Step | undefined {
  const { staleNode } = turn.record;
  const spec = turn.wanted.spec.node;
  if (!staleNode) return undefined;
  if (!spec) return note({ staleNode: undefined });
  const seen = turn.findNode(spec.cluster, staleNode.name, staleNode.providerID);
  const standing = working(phase, "DeletingNode", `Deleting Node ${staleNode.name}.`);
  if (seen.kind === "unknown") {
    const last = turn.wanted.state !== "Provisioned" && !spec.drain?.force;
    return last
      ? wait({ ...standing, message: `Node ${staleNode.name} cannot be deleted: ${seen.reason}` })
      : undefined;
  }
  if (seen.kind === "absent" || seen.node.uid !== staleNode.uid) return note({ staleNode: undefined });
  const action = { kind: "deleteNode", cluster: spec.cluster, node: seen.node } as const;
  // The record lets go of it only when the watch no longer shows it, or the successor would take it for its own.
  return act(turn, standing, { action });
}

/** A token is revoked once it has been used, or no install is left that could use it. */
export function revokeJoinToken(turn: Turn, phase: HostPhase): Step | undefined {
  const { record, wanted, findNode, fleet } = turn;
  const { join } = record;
  if (!join || (wanted.state === "Provisioned" && !record.node && wanted.spec.node?.cluster === join.cluster))
    return undefined;
  if (!fleet.clusters.has(join.cluster)) return note({ join: undefined });
  // A token that cannot be reached expires by itself.
  if (findNode(join.cluster, wanted.subject.hostname, undefined).kind === "unknown") return undefined;
  const action = { kind: "revokeToken", cluster: join.cluster, id: join.tokenId } as const;
  return act(turn, working(phase, "RevokingToken", "Revoking the join token."), {
    action,
    accepted: { join: undefined },
  });
}

/** A Node goes on saying Ready for a while after its host has gone down. */
const rebootMs = minute;

/** Returns undefined when the Node is as wanted, Ready and open to pods. */
export function tendNode(turn: ServerTurn, chores: Chores, running: boolean): Step | undefined {
  const { node, wanted, found, record, now } = turn;
  const spec = wanted.spec.node;
  if (!spec) return undefined;
  const { cluster } = spec;
  const name = wanted.subject.hostname;
  const waiting = (reason: string, message: string): Step => wait(working("Provisioned", reason, message));
  if (node.kind === "present" && chores.node.length > 0) {
    const action = {
      kind: "configureNode",
      cluster,
      node: node.node,
      providerID: found.server.providerID,
      settings: nodeSettings(spec),
    } as const;
    return act(turn, working("Provisioned", "ConfiguringNode", `Updating Node ${node.node.name}.`), { action });
  }
  if (!running) return undefined;
  if (node.kind === "unknown") {
    return wait({
      phase: "Provisioned",
      tone: "unknown",
      reason: "ClusterUnknown",
      message: `Cluster ${cluster}: ${node.reason}`,
    });
  }
  if (node.kind === "foreign")
    return blocked(
      "Provisioned",
      "Conflict",
      `Node ${name} belongs to ${node.node.providerID}, not to this server. If that server is gone, delete the Node and restart the kubelet.`,
    );
  if (node.kind === "absent") {
    return record.node
      ? waiting(
          "NodeMissing",
          `Node ${name} was deleted from ${cluster}. Restart its kubelet, and look for a controller that deletes Nodes.`,
        )
      : waiting("WaitingForNode", `Waiting for Node ${name} to join ${cluster}.`);
  }
  if (!node.node.ready)
    return waiting("NodeNotReady", `Node ${node.node.name} is not Ready: ${node.node.message ?? "no reason given"}`);
  if (!node.node.cordonedByUs) return undefined;
  const backAt = record.sent ? record.sent.at + rebootMs : 0;
  if (now < backAt)
    return wait(working("Provisioned", "Restarting", "Waiting for the host to come back."), { until: backAt });
  const action = { kind: "uncordon", cluster, node: node.node } as const;
  return act(turn, working("Provisioned", "Uncordoning", `Uncordoning Node ${node.node.name}.`), {
    action,
    before: { drain: undefined },
  });
}
