import type { CloudProvider, Goal, PhysicalProvider } from "../contract/provider.ts";
import { describeDifference, rebuildingHash } from "../diff.ts";
import { minute } from "../duration.ts";
import { disruptionHappening, recorded } from "../history/happenings.ts";
import { actOnce, awaitEffect, counted, pollTime, type Repeatable, usualPowerMs } from "../host/act.ts";
import { isEmptied, type ServerContext } from "../host/context.ts";
import { addressesAfterRebuild, freshAddresses, freshMark, markServer, newToken, presentMark } from "../host/marks.ts";
import { leaveNode, presentNode } from "../host/node.ts";
import { asStale, type RecordPatch } from "../host/record.ts";
import { updateKey, wantedPower } from "../host/server-diff.ts";
import { type Binding, type InService, withBinding, withSystem } from "../host/state.ts";
import { type HostSummary, milestone, type Note, note, type Step, wait, warning, working } from "../host/step.ts";
import { planJoinToken } from "../host/supplies.ts";
import { adopteeOf, marksByName } from "../host/wanted.ts";
import { begunInstallation, nextInstallation } from "../kubeadm/installation.ts";
import { describeCause, type HostPhase } from "../reasons.ts";
import { progressed, type Review } from "./disruption.ts";
import { permissionToTouch } from "./permission.ts";
import { type DisruptiveRequest, pursue, send } from "./send.ts";

/** The record says that a request may have gone out before it does, and takes that back if it certainly did not. */
function sending(review: Review): { before: RecordPatch; refused: RecordPatch } {
  const { context, disruption } = review;
  const bootID = disruption.bootID ?? presentNode(context)?.bootID;
  const machineID =
    disruption.machineID ?? (disruption.operation === "rebuild" ? presentNode(context)?.machineID : undefined);
  return {
    before: { state: progressed(review, { sentAt: context.now, bootID, machineID }) },
    refused: { state: progressed(review, {}) },
  };
}

function sendOnce(review: Review, summary: HostSummary, request: DisruptiveRequest, repeat: Repeatable): Step {
  const { context } = review;
  return (
    awaitEffect(context, summary, repeat) ?? send(review, summary, request, counted(context, repeat, sending(review)))
  );
}

/** Stores the token that names this operation. */
function start(review: Review, phase: HostPhase, token: string | undefined): Note {
  const { context, disruption } = review;
  const kubernetes = phase === "Provisioning" ? nextInstallation(context) : undefined;
  const state = withBinding(progressed(review, { startedAt: context.now, kubernetes }), { token });
  // What is put on a machine that holds nothing passes no further gate, so it is recorded here.
  const happening = isEmptied(context.found) && phase !== "Inspecting" ? disruptionHappening(review) : undefined;
  return note({ state }, { ...milestone(phase, `Begun because ${describeCause(disruption.cause)}.`), happening });
}

function deleteServer(review: Review, provider: CloudProvider): Step {
  const { context, disruption } = review;
  const message = `Deleting server ${context.found.server.id}: ${describeCause(disruption.cause)}.`;
  const repeat = { operation: "delete", key: "delete", usualMs: provider.usualMs.delete };
  return sendOnce(review, working("Deleting", "Deleting", message), { kind: "delete" }, repeat);
}

/** What the record says once a rebuild is known to have been accepted. */
export function rebuilt(context: ServerContext, from: InService, awaitsRebuild?: boolean): RecordPatch {
  const { hash } = freshMark(context);
  const { binding, system: old } = from;
  const system = {
    origin: "installed",
    hostname: old.hostname,
    installed: hash ? { hash } : undefined,
    kubernetes: begunInstallation(context),
    startedAt: context.now,
  } as const;
  const bootID = context.record.state.kind === "Disrupting" ? context.record.state.disruption.bootID : undefined;
  const staleNode = old.node && { ...asStale(old.node), bootID: bootID ?? presentNode(context)?.bootID };
  return {
    staleNode,
    addresses: addressesAfterRebuild(context),
    state: { kind: "Installing", binding, system, since: context.now, awaitsRebuild },
  };
}

/** The mark says that a rebuild may be under way before it is, so that lost state neither skips nor repeats it. */
function rebuild(review: Review, provider: CloudProvider, from: InService): Step {
  const { context, disruption } = review;
  const { found, view, now } = context;
  const { startedAt, sentAt } = disruption;
  if (startedAt === undefined) return start(review, "Provisioning", newToken(context));
  const summary = { ...working("Provisioning", "Rebuilding", `Rebuilding server ${found.server.id}.`), inFlight: true };
  const addresses = freshAddresses(context, context.record.addresses);
  if (
    found.mark?.token !== from.binding.token ||
    found.mark?.hash !== rebuildingHash ||
    found.mark?.addresses !== addresses
  ) {
    return markServer(context, "Provisioning", { ...presentMark(context), hash: rebuildingHash, addresses });
  }
  const busy = found.server.state !== "settled" && found.server.state !== "failed";
  if (busy || (sentAt !== undefined && view.listedAt < sentAt + minute)) {
    return wait(summary, { listingAt: pollTime(now, sentAt ?? startedAt, provider.usualMs.power) });
  }
  const { before, refused } = sending(review);
  const effects = { before: { ...before, ...planJoinToken(context) }, refused, accepted: rebuilt(context, from, true) };
  return send(review, summary, { kind: "rebuild" }, { ...effects, settleMs: 250 });
}

/** The request is taken for sent before it is: a lost reboot is better than a second one. */
function reboot(review: Review, from: InService): Step {
  const { context, disruption } = review;
  const { before: begun, refused } = sending(review);
  const outage = {
    cause: disruption.cause,
    since: context.now,
    bootID: disruption.bootID ?? presentNode(context)?.bootID,
  };
  const down = withSystem(from, { reboot: undefined, passedCheck: undefined });
  const before = { state: { ...down, outage: { ...outage, unanswered: true } } };
  const effects = { before, accepted: { state: { ...down, outage } }, begun, refused };
  const request = { kind: "reboot", resumed: disruption.sentAt !== undefined } as const;
  return send(review, working("Provisioned", "Rebooting", "Rebooting."), request, effects);
}

/** A change that fails half way, or has to wait, does not leave the server stopped until its next attempt. */
export function startAgain(context: ServerContext): Step | undefined {
  if (context.found.server.power !== "off" || !wantedPower(context)) return undefined;
  if (permissionToTouch(context, "Provisioned")) return undefined;
  const summary = working("Provisioned", "ChangingPower", "Starting it again, since it cannot be changed now.");
  const repeat = { operation: "power", key: "power on", usualMs: usualPowerMs(context) };
  return actOnce(context, summary, repeat, { action: { kind: "powerOn" }, besideFailure: true });
}

function resize(review: Review): Step {
  const { context, diff, disruption } = review;
  const usualMs = usualPowerMs(context);
  const failed = disruption.sentAt !== undefined && (context.record.failure?.retryAt ?? 0) > context.now;
  const undoing = failed ? startAgain(context) : undefined;
  if (undoing) return undoing;
  const changes = [...diff.inPlace, ...diff.resize];
  const summary = working("Provisioned", "Updating", `Changing ${changes.map(describeDifference).join("; ")}.`);
  const repeat = { operation: "update", key: updateKey(context, changes), usualMs, tries: 4 };
  return sendOnce(review, summary, { kind: "resize", changes }, repeat);
}

/** A system may ignore the first request. The second lets the provider cut the power. */
function powerOff(review: Review): Step {
  const repeat = {
    operation: "power",
    key: "power off",
    usualMs: usualPowerMs(review.context),
    tries: 2,
    patient: true,
  };
  return sendOnce(review, working(review.phase, "ChangingPower", "Powering off."), { kind: "powerOff" }, repeat);
}

const lookAgainMs = 10 * minute;

/**
 * Where the mark is a name, the hash and the disks come from the record, which may be old. The machine is asked before
 * a reinstall, and before a removal that was asked for, which no commit would take back. The gates then judge what it says.
 */
function lookAgain({ context, disruption }: Review, provider: PhysicalProvider): Step | undefined {
  const { now } = context;
  const reinstalls = disruption.verb === "replace" || disruption.cause === "Roll";
  const asked = disruption.cause === "Autoscaler" || disruption.cause === "Request";
  return (reinstalls || asked) && marksByName(context.wanted)
    ? pursue(context, provider, { goal: "verify", since: Math.max(disruption.since, now - (now % lookAgainMs)) })
    : undefined;
}

/** What the record says once a wipe or an install has given up whatever the machine held. */
export function overwriting(
  context: ServerContext,
  { binding }: Review["from"],
  goal: Goal,
  since: number,
): RecordPatch {
  const ended = { ...leaveNode(context), adopted: adopteeOf(context.wanted) };
  if (goal === "wipe") return { ...ended, state: { kind: "Wiping", binding, since } };
  const system = { origin: "installed", startedAt: since, kubernetes: begunInstallation(context) } as const;
  return { ...ended, state: { kind: "Installing", binding, since, system } };
}

function overwrite(review: Review, provider: PhysicalProvider, goal: "wipe" | "install"): Step {
  const { context, from, disruption } = review;
  const { startedAt } = disruption;
  if (startedAt === undefined) {
    const unspent = from.kind === "Foreign" && from.tokenUnspent;
    return (
      lookAgain(review, provider) ??
      start(review, goal === "wipe" ? "Wiping" : "Provisioning", unspent ? from.binding.token : newToken(context))
    );
  }
  const onward = note(overwriting(context, from, goal, startedAt));
  if (isEmptied(context.found)) return onward;
  return pursue(context, provider, { goal, since: startedAt, review, onDestructiveStep: sending(review) }) ?? onward;
}

function inspect(review: Review, provider: PhysicalProvider): Step {
  const { context, from, disruption } = review;
  const since = disruption.startedAt;
  if (since === undefined) return start(review, "Inspecting", newToken(context));
  const after = withBinding(from.kind === "Foreign" ? { ...from, tokenUnspent: undefined } : from, {
    inspection: "done",
  });
  const pursuing = { goal: "inspect", since, review, onDestructiveStep: sending(review) } as const;
  return pursue(context, provider, pursuing) ?? note({ state: after, failure: undefined });
}

/** A clean machine has no system to keep, so it gets the changes as it is cleaned again. */
function service(review: Review, provider: PhysicalProvider): Step {
  const { context, from, disruption } = review;
  const { since, startedAt } = disruption;
  if (from.kind === "Clean") {
    if (startedAt === undefined) return start(review, "Wiping", newToken(context));
    return note({ state: { kind: "Wiping", binding: from.binding, since: startedAt, forService: true } });
  }
  const pursuing = { goal: "service", since, review, onDestructiveStep: sending(review) } as const;
  const step = pursue(context, provider, pursuing) ?? unsupported(review);
  return step.kind === "note" ? step : { ...step, serviceTurn: "has" };
}

export function unenrolled({ serverId, token }: Binding): Note {
  const event = warning(
    "DisksNotWiped",
    `Server ${serverId} could never be reached, so it was let go. Its disks are not wiped.`,
  );
  return note(
    { state: { kind: "Unbound", lastToken: token }, failure: undefined },
    recorded(event, "abandon", serverId ?? "", token),
  );
}

function unenrol(review: Review, provider: PhysicalProvider): Step {
  const onStep = { ...sending(review), besideFailure: true };
  const pursuing = { goal: "abandon", since: review.disruption.since, review, onStep } as const;
  return pursue(review.context, provider, pursuing) ?? unenrolled(review.from.binding);
}

function unsupported({ disruption, from, context }: Review): never {
  throw new Error(`${context.wanted.provider.type} cannot ${disruption.operation} a host that is ${from.kind}`);
}

/** The next request of a disruption that has passed the gates. */
export function operate(review: Review): Step {
  const { context, from, disruption } = review;
  const { provider } = context.wanted;
  const inService = from.kind === "InService";
  switch (disruption.operation) {
    case "powerOff":
      return powerOff(review);
    case "resize":
      return resize(review);
    case "drain":
      return inService ? note({ state: { ...from, drained: true } }) : unsupported(review);
    case "reboot":
      return inService ? reboot(review, from) : unsupported(review);
    case "delete":
      return provider.kind === "cloud" ? deleteServer(review, provider) : unsupported(review);
    case "rebuild":
      return provider.kind === "cloud" && inService ? rebuild(review, provider, from) : unsupported(review);
    case "release":
      return note({ state: { kind: "Deleting", binding: from.binding, since: context.now } });
    case "wipe":
    case "install":
      return provider.kind === "physical" ? overwrite(review, provider, disruption.operation) : unsupported(review);
    case "inspect":
      return provider.kind === "physical" ? inspect(review, provider) : unsupported(review);
    case "service":
      return provider.kind === "physical" ? service(review, provider) : unsupported(review);
    case "unenrol":
      return provider.kind === "physical" ? unenrol(review, provider) : unsupported(review);
  }
}
