import { fault } from "@hostwright/errors";
import type { CloudProvider } from "../../contract/provider.ts";
import { installDrift } from "../../diff.ts";
import { isFailedEmpty, isGivenUp } from "../../disruption/data-risk.ts";
import { closeStaleNode } from "../../disruption/drain.ts";
import { nextMove, pursue } from "../../disruption/send.ts";
import { isUnderWay } from "../../disruption/window.ts";
import { minute } from "../../duration.ts";
import { pollTime } from "../act.ts";
import { type HostContext, hasServer, type ServerContext } from "../context.ts";
import { markServer } from "../marks.ts";
import { deleteStaleNode, learnNode, leaveNode } from "../node.ts";
import { likelyHostname, reenrol } from "../recover.ts";
import { noteFailure } from "../retry.ts";
import { blockDigest, type Diff } from "../server-diff.ts";
import type { Installing, System } from "../state.ts";
import { type Note, note, type Purpose, type Step, wait, working } from "../step.ts";
import { provisioningTimeoutMs } from "../wanted.ts";
import { awaitSecrets, beginDisruption, causeOfEnd, type Handler, unseen, vanish } from "./handler.ts";

/** A member that has come into service meanwhile has to be exchanged by its pool, which may otherwise never have room for that. */
function orderInService({ wanted }: HostContext, { replace }: System): System["replace"] {
  if (wanted.provider.kind === "physical" && (wanted.state !== "Provisioned" || replace?.cause !== "Request"))
    return undefined;
  return replace?.cause === "Request" && wanted.pool !== undefined ? { ...replace, unscheduled: true } : replace;
}

function enterService(context: ServerContext, { binding, system, created }: Installing, diff?: Diff): Note {
  const { wanted, found, record } = context;
  const differsAtBirth =
    diff !== undefined && [...diff.resize, ...diff.outdated].some(({ effect }) => effect === "reboot");
  const hash = found.mark?.hash;
  const serving: System = {
    ...system,
    hostname: system.hostname ?? (wanted.provider.kind === "cloud" ? likelyHostname(context) : wanted.subject.hostname),
    installed: system.installed ?? (hash ? { hash } : undefined),
    predatesCheck: (wanted.pool !== undefined && !wanted.readiness) || undefined,
    bornOutdated: differsAtBirth && created?.blockDigest === blockDigest(context) ? created.blockDigest : undefined,
    replace: orderInService(context, system),
  };
  const failure = found.server.state === "failed" ? record.failure : undefined;
  return note({ state: { kind: "InService", binding, system: serving }, failure });
}

/** A failure that is seen this soon after the create, of a server that never joined, proves that it holds no data. */
function isTooYoung({ wanted, now }: HostContext, { created, since, system }: Installing): boolean {
  // A founder needs nobody to join, so it may have made a cluster that no manager saw.
  if (system.kubernetes?.founder) return false;
  return created !== undefined && !system.node && now <= since + provisioningTimeoutMs(wanted);
}

function learnGone(context: HostContext, state: Installing): Note {
  const { gone, wanted, now } = context;
  const { binding, system } = state;
  const deleting = { ...leaveNode(context), state: { kind: "Deleting", binding, since: now } } as const;
  if (isFailedEmpty(state, now) || wanted.state === "Absent") return note(deleting);
  if (!gone?.neverBooted && !isTooYoung(context, state)) return vanish(binding, system);
  const cause =
    gone?.fault ?? fault("OperationFailed", "create server", `server ${binding.serverId} vanished before it ever ran`);
  const lasting = cause.class === "Capacity" || cause.class === "Quota";
  const { patch, event } = noteFailure(context, lasting ? cause : { ...cause, class: "OperationFailed" });
  return note({ ...patch, ...deleting }, event);
}

function learnAtCloud(context: HostContext, state: Installing, diff: Diff | undefined): Note | undefined {
  if (!hasServer(context)) return learnGone(context, state);
  const { server } = context.found;
  if (state.awaitsRebuild) {
    // Just after the request, a listing may still show the old system running.
    const begun = server.state !== "settled" || context.view.listedAt > state.since + minute;
    return begun ? note({ state: { ...state, awaitsRebuild: undefined } }) : undefined;
  }
  if (server.state === "settled") return enterService(context, state, diff);
  if (server.state !== "failed" || state.failedEmpty) return undefined;
  if (!server.neverBooted && !isTooYoung(context, state)) return enterService(context, state);
  const { patch, event } = noteFailure(
    context,
    server.fault ?? fault("OperationFailed", "create server", `the server is ${server.status}`),
  );
  return note({ ...patch, state: { ...state, failedEmpty: true } }, event);
}

function learnOnMachine(context: HostContext, state: Installing): Step | undefined {
  const { binding } = state;
  if (!hasServer(context)) {
    const unfinished = context.confirmed && context.now <= state.since + provisioningTimeoutMs(context.wanted);
    return reenrol(context, binding, { dirty: true, wasEmpty: unfinished && !state.system.node });
  }
  const { content } = context.found;
  if ((content === "installed" || isGivenUp(context)) && context.wanted.state === "Provisioned") return undefined;
  if (content === "installed") return enterService(context, state);
  // A provider that vouches for the disks itself has to be able to take that back.
  const wasEmpty = (content === "unknown" && isGivenUp(context)) || undefined;
  return note({ ...leaveNode(context), state: { kind: "Foreign", binding, since: context.now, wasEmpty } });
}

function purposeAtCloud(context: HostContext, { system, failedEmpty, created }: Installing): Purpose {
  if (context.wanted.state === "Absent") return { verb: "delete", cause: causeOfEnd(context), operation: "delete" };
  if (failedEmpty) return { verb: "replace", cause: "FailedInstall", operation: "delete" };
  if (system.replace) return { verb: "replace", cause: system.replace.cause, operation: "delete" };
  return { verb: created ? "create" : "update", cause: "UnderWay" };
}

/** A failure stays in the record while its retry runs, and that retry may have succeeded unseen. */
function isFailing(context: HostContext, since: number): boolean {
  const { wanted, record } = context;
  if (record.state.kind === "Disrupting" && record.state.disruption.cause === "FailedInstall") return true;
  if (!record.failure || !hasServer(context) || wanted.provider.kind === "cloud") return false;
  return nextMove(context, wanted.provider, "install", since).kind !== "done";
}

/** An install that failed at its last steps is begun again once its spec is corrected, or a person asks. */
function purposeOnMachine(context: HostContext, { system, since }: Installing): Purpose {
  const { wanted, found } = context;
  const hash = found?.content === "installed" && isFailing(context, since) ? found.mark?.hash : undefined;
  const changes = installDrift(wanted, hash ? { hash } : undefined, wanted.nodeName);
  // An install whose Node has joined is finished first, so that it is replaced as a system in service.
  const finishes = system.node?.joined && !isFailing(context, since) && !isUnderWay(context.record.state);
  if (found?.content === "installed" && system.replace && !finishes)
    return { verb: "replace", cause: system.replace.cause, operation: "wipe" };
  if (changes.length > 0) return { verb: "replace", cause: "FailedInstall", changes, operation: "wipe" };
  return { verb: "create", cause: "NothingInstalled" };
}

function awaitBoot(context: ServerContext, { system, since, created }: Installing, provider: CloudProvider): Step {
  const { found, now } = context;
  // The new hash goes on at once: with the state lost, the mark would not tell that the rebuild has happened.
  if (!created && system.installed && found.mark?.hash !== system.installed.hash) {
    const marking = markServer(context, "Provisioning");
    // The new system boots whether or not it can be marked, and the old Node has to be gone by then.
    const deleting = marking.kind === "wait" ? deleteStaleNode(context, "Provisioning") : undefined;
    return deleting && deleting.kind !== "wait" ? deleting : marking;
  }
  const summary = working(
    "Provisioning",
    created || system.origin === "recovered" ? "Building" : "Rebuilding",
    `The server is ${found.server.status}.`,
  );
  const listingAt = pollTime(now, since, provider.usualMs.create);
  return deleteStaleNode(context, "Provisioning") ?? wait({ ...summary, inFlight: true }, { listingAt });
}

export const installing: Handler<Installing> = {
  learn(context, state, diff) {
    // A server can join before it is seen to run.
    const mayHaveJoined = context.found?.content === "installed" && !state.awaitsRebuild;
    return (
      (mayHaveJoined ? learnNode(context, state.system) : undefined) ??
      (context.wanted.provider.kind === "cloud" ? learnAtCloud(context, state, diff) : learnOnMachine(context, state))
    );
  },

  purpose: (context, state) =>
    (context.wanted.provider.kind === "cloud" ? purposeAtCloud : purposeOnMachine)(context, state),

  step(context, state, purpose) {
    if (!hasServer(context)) return unseen(context);
    const { provider } = context.wanted;
    const disruption = context.found.server.state === "deleting" ? undefined : beginDisruption(context, state, purpose);
    if (disruption) return disruption;
    if (provider.kind === "cloud") return awaitBoot(context, state, provider);
    return (
      closeStaleNode(context, "Provisioning") ??
      awaitSecrets(context) ??
      pursue(context, provider, { goal: "install", since: state.since }) ??
      enterService(context, state)
    );
  },
};
