import {
  type Action,
  type Attempt,
  type Cluster,
  type ClusterAction,
  type Decision,
  type Fence,
  type ObjectOutcome,
  type Outcome,
  type Performed,
  type ProbeAction,
  second,
  type Written,
} from "@hostwright/core";
import { describeFault, fault, messageOf, type Result } from "@hostwright/errors";
import type { Context } from "../context.ts";
import type { HostController } from "../controllers/host.ts";
import { decisionFence } from "../fences.ts";
import { atProvider, awaitListing } from "./at-provider.ts";
import { accepted, outcomeOf, waiting } from "./outcomes.ts";

/** As logs and metrics name it. */
export function nameOf(action: Action): string {
  return action.kind === "cleared" ? action.request.kind : action.kind;
}

export function afterWrite(written: Written): Outcome & ObjectOutcome {
  if (written.kind === "saved") return accepted;
  return written.kind === "stale"
    ? waiting("The object changed meanwhile.", 20)
    : waiting(`The store: ${written.message}`, second);
}

/** A change to a Node shows in the watch a moment later. Until then it is not made again. */
function sentToWatch(result: Result<void>, message: string): Performed {
  return { outcome: result.ok ? waiting(message, second) : outcomeOf(result) };
}

/** Whatever became of it, etcd is asked again before anything follows. */
function onEtcd(result: Result<void> | undefined): Performed {
  if (result?.ok) return { outcome: accepted };
  return { outcome: waiting(result ? describeFault(result.fault) : "The cluster is not connected.", second) };
}

async function inCluster(cluster: Cluster, action: ClusterAction, fence: Fence): Promise<Performed> {
  switch (action.kind) {
    case "revokeToken":
      return { outcome: outcomeOf(await cluster.revokeToken(action.id)) };
    case "moveLeader":
      return onEtcd(await cluster.controlPlane?.moveLeader(action.from, action.toId, fence));
    case "removeMember":
      return onEtcd(await cluster.controlPlane?.removeMember(action.through, action.id, fence));
    case "configureNode":
      return sentToWatch(
        await cluster.configure(action.node, action.providerID, action.settings, fence),
        `Updating Node ${action.node.name}.`,
      );
    case "uncordon":
      return sentToWatch(await cluster.uncordon(action.node, fence), `Uncordoning Node ${action.node.name}.`);
    case "deleteNode":
      return sentToWatch(await cluster.deleteNode(action.node, fence), `Deleting Node ${action.node.name}.`);
    case "drain": {
      const round = await cluster.drain(action.node, { force: action.force, fence });
      if (!round.ok) return { outcome: outcomeOf(round) };
      const progress = round.value;
      const outcome = progress.kind === "drained" ? accepted : waiting(progress.message, action.retryMs);
      return { outcome, learnt: action.onResult?.(progress) };
    }
  }
}

/** Any one address that answers is enough: the manager may reach only some of a server's networks. */
async function probe(context: Context, { addresses, check }: ProbeAction): Promise<Outcome> {
  const { probe: ask } = context;
  if (!ask) return waiting("This manager was built without readiness checks.", 60 * second);
  const problems = await Promise.all(addresses.map((address) => ask(address, check)));
  return problems.includes(undefined) ? accepted : waiting(`The readiness check fails: ${problems[0]}`, 5 * second);
}

async function dispatch(
  context: Context,
  host: HostController,
  decision: Decision,
  attempt: Attempt,
): Promise<Performed> {
  const { store, controllers } = context;
  const { action } = attempt;
  if (action.kind === "finalizer")
    return { outcome: afterWrite(await store.setFinalizer(host.stored, action.present)) };
  if (action.kind === "clearRequests") {
    const removals = Object.fromEntries(action.annotations.map((key) => [key, null]));
    return { outcome: afterWrite(await store.annotate(host.stored, removals)) };
  }
  if (action.kind === "probe") return { outcome: await probe(context, action) };
  if (!("cluster" in action)) return atProvider(context, host, decision, { ...attempt, action });
  const owner = controllers.HostCluster.get(action.cluster);
  if (!owner?.cluster) return { outcome: waiting("The cluster is not connected.", second) };
  const performed = await inCluster(
    owner.cluster,
    action,
    decisionFence(context.clock, () => host.mayAct()),
  );
  if (action.kind === "moveLeader" || action.kind === "removeMember") owner.controlPlane?.outdate();
  return performed;
}

/** It never rejects: a defect in a provider is an outcome that is not known. */
export async function perform(
  context: Context,
  host: HostController,
  decision: Decision & { attempt: Attempt },
): Promise<Performed> {
  try {
    return await dispatch(context, host, decision, decision.attempt);
  } catch (error) {
    context.report?.({ kind: "defect", about: host.stored, error });
    const link = context.controllers.HostProvider.get(host.providerName)?.link;
    if (link) awaitListing(context, host, link, 0);
    return {
      outcome: { kind: "failed", fault: fault("OutcomeUnknown", nameOf(decision.attempt.action), messageOf(error)) },
    };
  }
}
