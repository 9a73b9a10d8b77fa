import {
  type Answer,
  group as apiGroup,
  type Instance,
  type NodeGroup,
  type NodeGroups,
  type NodeRef,
  type NodeTemplate,
  second,
} from "@hostwright/core";
import { type CallName, encode } from "./protocol.ts";

/** The autoscaler goes on without an optional answer, and gives up its whole round at any other error. */
export type Reply = Answer<object> | { readonly kind: "unimplemented"; readonly message: string };

/** The fields of all requests. Each has those that its message names. */
export interface Request {
  readonly group: string;
  readonly delta: number;
  readonly node: NodeRef | null;
  readonly nodes: readonly NodeRef[];
  readonly defaults: {
    readonly provisioning: { readonly seconds: number } | null;
    readonly oldProvisioning: { readonly count: number } | null;
  } | null;
}

type Call = (groups: NodeGroups, request: Request, withinMs: number) => Reply | Promise<Reply>;

const nothing = (): Reply => ({ kind: "ok", value: {} });

function reply<T>(answer: Answer<T>, shape: (value: T) => object = () => ({})): Reply {
  return answer.kind === "ok" ? { kind: "ok", value: shape(answer.value) } : answer;
}

function groupMessage({ name, min, max, frozen }: NodeGroup): object {
  return { name, min, max, description: `HostPool ${name}${frozen ? `, which does not scale because ${frozen}` : ""}` };
}

const states = { running: 1, creating: 2, deleting: 3 };
const errorClasses = { outOfResources: 1, other: 99 };

function instanceMessage({ id, state, error }: Instance): object {
  const failure = error && { ...error, class: errorClasses[error.outOfResources ? "outOfResources" : "other"] };
  return { id, progress: { state: states[state], failure } };
}

function nodeBytes({ name, labels, annotations, taints, capacity, allocatable }: NodeTemplate): Buffer {
  const quantities = (resources: NodeTemplate["capacity"]): object =>
    Object.fromEntries(Object.entries(resources).map(([resource, text]) => [resource, { text }]));
  return encode("Node", {
    metadata: { name, labels, annotations },
    spec: { taints },
    status: {
      capacity: quantities(capacity),
      allocatable: quantities(allocatable),
      conditions: [{ type: "Ready", status: "True" }],
    },
  });
}

function template(groups: NodeGroups, { group }: Request): Reply {
  const found = groups.get(group);
  if (found.kind !== "ok") return found;
  const node = found.value.template && nodeBytes(found.value.template);
  if (node) return { kind: "ok", value: { node, oldNode: node } };
  return { kind: "unimplemented", message: `the size of the members of pool ${group} is not known; see its status` };
}

/**
 * The autoscaler would remove a machine that is still being installed after its own limit of 15 minutes. Otherwise no
 * options are given: from 1.35 they end the time that it gives a new Node to become Ready, which the protocol lacks.
 */
function options(groups: NodeGroups, { group, defaults }: Request): Reply {
  const own = defaults?.provisioning?.seconds ?? (defaults?.oldProvisioning?.count ?? 0) / 1e9;
  return reply(groups.get(group), ({ provisioningTimeoutMs = 0 }) => {
    const seconds = Math.ceil(provisioningTimeoutMs / second);
    if (seconds <= own) return {};
    return { options: { ...defaults, provisioning: { seconds }, oldProvisioning: { count: seconds * 1e9 } } };
  });
}

export const calls: Readonly<Record<CallName, Call>> = {
  NodeGroups: (groups) => reply(groups.list(), (all) => ({ groups: all.map(groupMessage) })),
  NodeGroupForNode: (groups, { node }) =>
    node
      ? reply(groups.groupOf(node), (found) => ({ group: found ? groupMessage(found) : {} }))
      : { kind: "invalid", message: "the request names no Node" },
  GPULabel: () => ({ kind: "ok", value: { key: `${apiGroup}/accelerator` } }),
  GetAvailableGPUTypes: nothing,
  Cleanup: nothing,
  // Nothing is cached, but a failure here keeps the autoscaler from beginning a round on a stale view.
  Refresh: (groups) => reply(groups.list()),
  NodeGroupTargetSize: (groups, { group }) => reply(groups.get(group), ({ target }) => ({ size: target })),
  NodeGroupIncreaseSize: async (groups, { group, delta }, withinMs) =>
    reply(await groups.scale(group, { kind: "increase", delta }, withinMs)),
  NodeGroupDeleteNodes: async (groups, { group, nodes }, withinMs) =>
    reply(await groups.scale(group, { kind: "delete", nodes }, withinMs)),
  NodeGroupDecreaseTargetSize: async (groups, { group, delta }, withinMs) =>
    reply(await groups.scale(group, { kind: "decrease", delta }, withinMs)),
  NodeGroupNodes: (groups, { group }) =>
    reply(groups.instances(group), (all) => ({ instances: all.map(instanceMessage) })),
  NodeGroupTemplateNodeInfo: template,
  NodeGroupGetOptions: options,
};
