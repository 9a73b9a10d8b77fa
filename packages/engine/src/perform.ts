import {
  type Attempt,
  afterDrainRound,
  type BootData,
  type Cluster,
  type ClusterAction,
  type HostRecord,
  minute,
  type Outcome,
  type ProviderAction,
  presentMark,
  provisioningTimeoutMs,
  type RecordPatch,
  renderBootData,
  type ServerTask,
  second,
  type Task,
  type Turn,
  tokenIdTaken,
} from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { Session } from "./connection.ts";

const accepted: Outcome = { kind: "accepted" };

/** A join token outlives the provisioning deadline by this much. */
const tokenMarginMs = 30 * minute;

function outcomeOf(result: Result<unknown>): Outcome {
  return result.ok ? accepted : { kind: "failed", fault: result.fault };
}

/** The join token is issued here, as late as can be. */
async function bootData(turn: Turn, record: HostRecord, cluster: Cluster | undefined): Promise<Result<BootData>> {
  const { wanted, supplies, now } = turn;
  const expiresAt = now + provisioningTimeoutMs(wanted) + tokenMarginMs;
  const join =
    supplies.needsJoinToken && record.join
      ? await cluster?.issueToken(record.join.tokenId, wanted.subject.name, expiresAt)
      : undefined;
  if (supplies.needsJoinToken && !join?.ok) {
    // Whatever the cluster said, it says nothing of the provider's account.
    const cause = fault("Transient", "issue join token", join?.fault.message ?? "the cluster is not connected");
    return fail(join?.fault.class === "Conflict" ? { ...cause, code: tokenIdTaken } : cause);
  }
  const rendered = renderBootData(wanted, supplies, join?.ok ? join.value : undefined);
  return rendered.kind === "rendered"
    ? ok(rendered.data)
    : fail(fault("InvalidSpec", "render boot data", rendered.message));
}

export function taskOf(turn: Turn, attempt: Attempt, record: HostRecord, cluster: Cluster | undefined): Task {
  return {
    host: turn.wanted.subject,
    mark: attempt.mark ?? presentMark(turn),
    secrets: turn.supplies.secrets,
    bootData: () => bootData(turn, record, cluster),
  };
}

function unsupported(action: ProviderAction): Outcome {
  return { kind: "failed", fault: fault("InvalidSpec", action.kind, "this provider cannot do that") };
}

function onServer(session: Session, action: ProviderAction, task: ServerTask): Promise<Outcome> | undefined {
  switch (action.kind) {
    case "mark":
    case "unmark":
    case "reboot":
      return session[action.kind](task);
    case "power":
      return session.power(task, action.on);
    case "update":
      return session.update(task, action.changes);
    case "step":
      return "perform" in session ? session.perform(task, action.step) : undefined;
    case "delete":
    case "rebuild":
      return "delete" in session ? session[action.kind]?.(task) : undefined;
    default:
      return undefined;
  }
}

/** Carries out any action of a provider but a read. */
export async function performAtProvider(
  session: Session,
  action: ProviderAction,
  task: Task,
  turn: Turn,
): Promise<Outcome> {
  if (action.kind === "verify") return outcomeOf((await session.verify?.(task.host)) ?? ok(undefined));
  if (action.kind === "sweep") return ("delete" in session && (await session.sweep?.(task))) || accepted;
  if (action.kind === "create") {
    return (
      (await session.create?.({ ...task, placement: action.placement, deadline: action.deadline })) ??
      unsupported(action)
    );
  }
  const server = turn.found?.server;
  return (
    (server && (await onServer(session, action, { ...task, server, memory: turn.record.memory }))) ??
    unsupported(action)
  );
}

export interface ClusterOutcome {
  readonly outcome: Outcome;
  readonly patch?: RecordPatch;
}

/** A change to a Node shows in the watch a moment later. Until then it is not made again. */
function sentToWatch(result: Result<void>, message: string): ClusterOutcome {
  return { outcome: result.ok ? { kind: "waiting", message, retryMs: second } : outcomeOf(result) };
}

export async function performInCluster(cluster: Cluster, action: ClusterAction, turn: Turn): Promise<ClusterOutcome> {
  switch (action.kind) {
    case "revokeToken":
      return { outcome: outcomeOf(await cluster.revokeToken(action.id)) };
    case "configureNode":
      return sentToWatch(
        await cluster.configure(action.node, action.providerID, action.settings),
        `Updating Node ${action.node.name}.`,
      );
    case "uncordon":
      return sentToWatch(await cluster.uncordon(action.node), `Uncordoning Node ${action.node.name}.`);
    case "deleteNode":
      return sentToWatch(await cluster.deleteNode(action.node), `Deleting Node ${action.node.name}.`);
    case "drain": {
      const round = await cluster.drain(action.node);
      if (!round.ok) return { outcome: outcomeOf(round) };
      const progress = round.value;
      const lastedMs = turn.now - (turn.record.drain?.since ?? turn.now);
      const retryMs = Math.min(Math.max(second, lastedMs / 4), 20 * second);
      const outcome: Outcome =
        progress.kind === "drained" ? accepted : { kind: "waiting", message: progress.message, retryMs };
      return { outcome, patch: afterDrainRound(turn.record, progress, turn.now) };
    }
  }
}
