import { describeFault, fault, sentence } from "@hostwright/errors";
import { waitStart, wallTime } from "../contract/clock.ts";
import type { Edit } from "../contract/cloud-object.ts";
import { sameData } from "../digest.ts";
import { deleteObject, failedAtBirth } from "../disruption/objects.ts";
import { isoTime, second } from "../duration.ts";
import { createdEvent, recorded } from "../history/happenings.ts";
import { dated } from "../host/record.ts";
import { retryNow } from "../host/retry.ts";
import { type HostEvent, milestone, warning } from "../host/step.ts";
import { createCertainAt, timingOf } from "../host/wanted.ts";
import { mintToken, sameMark } from "../mark.ts";
import { isRemoved, keyOf, poolLabel } from "../resources.ts";
import { act, awaitEffect, noteFault, objectInputs, poll, write } from "./act.ts";
import {
  command,
  end,
  type FoundContext,
  note,
  nounOf,
  type ObjectContext,
  type ObjectStep,
  titleOf,
} from "./context.ts";
import { awaitUsable } from "./dependencies.ts";
import { describeEdit, type ObjectDiff } from "./edits.ts";
import { awaitObjectApproval } from "./hold.ts";
import { letGo } from "./in-store.ts";
import { markedRemoval, newestRemoval, ownMark, wantedMark } from "./marks.ts";
import type { ObjectState } from "./record.ts";
import { objectsFor, usesOf } from "./uses.ts";

function awaitUsed({ resource, fleet }: ObjectContext): ObjectStep | undefined {
  const summary = awaitUsable(objectsFor(usesOf(resource, fleet), resource.spec.provider, fleet));
  return summary && { kind: "end", summary };
}

/** A policy is dated when it changes, and not when it is read, so a restored backup's stays older than the mark's. */
function learnRemoval(context: ObjectContext): ObjectStep | undefined {
  const { resource, record, now } = context;
  if (isRemoved(resource)) return undefined;
  if (record.forgottenAt !== undefined) return note({ forgottenAt: undefined });
  const value = resource.spec.deletionPolicy === "Delete" ? "host" : "none";
  const marked = markedRemoval(context);
  if (record.removal?.value === value || (value === "none" && !record.removal && !marked)) return undefined;
  const agrees = marked?.value === value && marked.at > (record.removal?.at ?? -1);
  return note({ removal: agrees ? marked : dated(value, now, record.removal, marked) });
}

/** The record that began a delete may be a restored backup, so a later Retain in the mark ends it. */
function isStillDeleting(context: FoundContext): boolean {
  const { wanted, found } = context;
  const asked = wanted.removing && newestRemoval(context)?.value !== "none";
  return asked || found.object.state === "deleting" || failedAtBirth(context);
}

function foundEvent(context: FoundContext): HostEvent {
  const message = `${titleOf(context)}.`;
  return ownMark(context)
    ? milestone("Bound", message)
    : recorded(milestone("Adopting", message), "adopt", context.found.object.id);
}

/** The mark wins over the record, which may be missing or a restored backup. */
function learnFound(context: FoundContext): ObjectStep | undefined {
  const { record, resource, wanted, found, now, entropy } = context;
  const { state } = record;
  const { id } = found.object;
  const mark = ownMark(context);
  if (state.kind === "Deleting" && state.id === id && isStillDeleting(context)) return undefined;
  if (state.kind === "Present" && state.id === id) {
    if (state.unmarked && mark) return note({ state: { ...state, unmarked: undefined } });
    return state.consent && !wanted.removing ? note({ state: { ...state, consent: undefined } }) : undefined;
  }
  const token = mark?.token ?? mintToken(now, entropy);
  const known = "token" in state && state.token === token;
  const madeAt = known && state.kind === "Creating" ? state.sentAt : undefined;
  // A mark with no policy has only ever had Retain, and the Delete on record was meant for another object.
  const retained = mark && !mark.removal && !known && isRemoved(resource);
  const provider = wanted.hostProvider.metadata.name;
  return note(
    {
      state: { kind: "Present", provider, id, token, madeAt, unmarked: mark ? undefined : true },
      sent: undefined,
      ...(retained && { removal: dated("none", now, record.removal) }),
    },
    madeAt ? createdEvent(resource, id) : foundEvent(context),
  );
}

function learnGone(context: ObjectContext): ObjectStep | undefined {
  const { record, resource, wanted } = context;
  const { state } = record;
  const unbound = {
    state: { kind: "Unbound", lastToken: "token" in state ? state.token : undefined },
    sent: undefined,
  } as const;
  if (state.kind !== "Present" && state.kind !== "Vanished") return undefined;
  if (state.kind === "Present" && state.unmarked) return note(unbound);
  const { provider, id, token } = state;
  if (wanted.removing) return note({ state: { kind: "Deleting", provider, id, token }, sent: undefined });
  if (state.kind === "Vanished") return undefined;
  const message = `The ${nounOf(resource)} ${state.id} is gone, and Hostwright did not delete it.`;
  if (state.madeAt !== undefined) {
    const { patch, event } = noteFault(context, fault("OperationFailed", "create", message));
    return note({ ...patch, ...unbound }, event);
  }
  return resource.kind === "HostLoadBalancer"
    ? note(
        { state: { kind: "Vanished", provider, id, token }, sent: undefined },
        recorded(milestone("Vanished", message), "vanish", id),
      )
    : note(unbound, recorded(warning("Vanished", `${message} It is made anew.`), "vanish", id));
}

export function learnObject(context: ObjectContext): ObjectStep | undefined {
  const { found, record, now } = context;
  for (const slot of ["failure", "urgentFailure"] as const) {
    const inputs = record[slot] && objectInputs(context);
    if (inputs !== record[slot]?.inputs) return note({ [slot]: retryNow(record[slot], now, inputs) });
  }
  return learnRemoval(context) ?? (found ? learnFound({ ...context, found }) : learnGone(context));
}

function create(context: ObjectContext, state: Extract<ObjectState, { kind: "Creating" }>): ObjectStep {
  const { wanted, resource, listedAt, now } = context;
  const timing = timingOf(wanted.hostProvider, wanted.provider);
  const sentAt = state.sentAt && waitStart(context, state.sentAt);
  const certainAt = sentAt === undefined ? -Infinity : createCertainAt(sentAt, context.tookOverAt, timing);
  if (listedAt <= certainAt) {
    const message = `A create request may have gone through. Looking for its result until ${isoTime(wallTime(context, certainAt))}.`;
    const listingAt = Math.min(now + Math.max(second, now - (sentAt ?? now)), certainAt + 1);
    return end("working", "LookingForServer", message, { listingAt });
  }
  if (wanted.removing || wanted.problem) return note({ state: { kind: "Unbound", lastToken: state.token } });
  const action = { kind: "create", mark: wantedMark(context), deadline: now + timing.requestTimeoutMs } as const;
  const before = { state: { ...state, provider: resource.spec.provider, sentAt: wallTime(context) } };
  return awaitUsed(context) ?? act(context, "Creating", `Creating the ${nounOf(resource)}.`, { action, before });
}

/** For an object that the provider does not have. */
export function stepWithout(context: ObjectContext): ObjectStep {
  const { record, resource, wanted, now, entropy } = context;
  const { state } = record;
  if (state.kind === "Creating") return create(context, state);
  if (state.kind === "Deleting" && record.forgottenAt === undefined) {
    const action = { kind: "sweep", mark: wantedMark(context) } as const;
    return act(context, "Sweeping", "Removing what was made beside it.", { action });
  }
  if (wanted.removing) return letGo(context, "It is gone.");
  if (wanted.problem) return end("blocked", "InvalidSpec", wanted.problem);
  if (state.kind === "Vanished") {
    const message = `Load balancer ${state.id} is gone, and Hostwright did not delete it. A new one would have another address.`;
    const held = awaitObjectApproval(context, { reason: "Vanished", message });
    if (held) return held;
  }
  const token = mintToken(now, entropy, state.kind === "Unbound" ? state.lastToken : state.token);
  return note({ state: { kind: "Creating", provider: resource.spec.provider, token } });
}

/** Targets leave whatever else fails, and join only once all else is in place. */
function nextEdits({ edits }: ObjectDiff): readonly Edit[] {
  const leaving = edits.filter(({ kind }) => kind === "removeTarget");
  const rest = edits.filter(({ kind }) => kind !== "addTarget");
  return leaving.length > 0 ? leaving : rest.length > 0 ? rest : edits;
}

function update(context: FoundContext, edits: readonly Edit[]): ObjectStep {
  const urgent = edits[0]?.kind === "removeTarget";
  const more = edits.length > 5 ? `, and ${edits.length - 5} more` : "";
  const message = `${titleOf(context)}: ${edits.slice(0, 5).map(describeEdit).join("; ")}${more}.`;
  const action = { kind: "update", mark: wantedMark(context), edits } as const;
  return (urgent ? undefined : awaitUsed(context)) ?? write(context, "Updating", message, { action, urgent });
}

/** A group that is in use outlives a pool that leaves its servers running. An empty one holds nothing. */
function keptGroup(context: FoundContext): ObjectStep | undefined {
  const { resource, found, serverView, fleet } = context;
  const staying = found.object.usedBy.some(({ serverId = "" }) => {
    const state = serverView.items.get(serverId)?.item.state;
    return state !== undefined && state !== "deleting";
  });
  if (resource.kind !== "HostPlacementGroup" || !staying) return undefined;
  return fleet.pools.has(resource.metadata.labels?.[poolLabel] ?? "")
    ? end("ready", "Provisioned", `${titleOf(context)} still has servers.`)
    : letGo(context, "Its pool was removed, and left its servers running.");
}

/** A renamed object keeps its first name at the provider. If that name is back in the inventory, the rename was reverted. */
function keptForFormerName(context: FoundContext): ObjectStep | undefined {
  const { resource, found, fleet, wanted } = context;
  const use = { kind: resource.kind, name: found.object.name, path: [] };
  const [former] = isRemoved(resource) ? objectsFor([use], wanted.hostProvider.metadata.name, fleet) : [];
  return former && !isRemoved(former) && former.status?.id === undefined
    ? letGo(context, `It is left for ${keyOf(former)} to adopt.`)
    : undefined;
}

function atRest(context: FoundContext): ObjectStep {
  const { record, found, wanted } = context;
  const { fault: cause, targets } = found.object;
  if (record.sent || record.failure || record.urgentFailure)
    return note({ sent: undefined, failure: undefined, urgentFailure: undefined });
  if (wanted.problem) return end("blocked", "InvalidSpec", wanted.problem);
  if (found.object.state === "failed") {
    const words = cause ? sentence(describeFault(cause)) : `${titleOf(context)} has failed.`;
    return end(
      "blocked",
      "OperationFailed",
      `${words} Mend it at the provider, or see ${command(context, "explain")}.`,
    );
  }
  const healthy = targets?.filter(({ health }) => health === "healthy").length;
  const health = targets ? ` ${healthy} of ${targets.length} targets are healthy.` : "";
  return end("ready", "Provisioned", `${titleOf(context)} is as wanted.${health}`);
}

/** The failure is counted first, so that the next create waits. */
function discard(context: FoundContext): ObjectStep {
  const { record, found } = context;
  const cause = found.object.fault ?? fault("OperationFailed", "create", `${titleOf(context)} has failed`);
  const counted = record.state.kind === "Deleting" || record.failure?.retryAt !== undefined;
  return counted ? deleteObject(context) : noteFault(context, { ...cause, class: "OperationFailed" });
}

function markAnew(context: FoundContext): ObjectStep | undefined {
  const { resource, wanted, found } = context;
  const mark = wantedMark(context);
  const ours = ownMark(context) !== undefined;
  if (resource.kind === "HostPlacementGroup" || (wanted.problem && !ours) || sameMark(found.object.mark, mark))
    return undefined;
  const attempt = { action: { kind: "mark", mark }, urgent: ours, despitePause: ours } as const;
  return write(context, "Marking", `Marking ${titleOf(context).toLowerCase()}.`, attempt);
}

/** For an object that the provider has. */
export function stepWith(context: FoundContext, diff: ObjectDiff): ObjectStep {
  const { record, wanted, found } = context;
  const { state } = record;
  const unread = awaitEffect(context);
  if (unread) return unread;
  if (found.object.state === "busy" || found.object.state === "deleting")
    return poll(context, "Busy", `${titleOf(context)} is ${found.object.state}.`);
  if (failedAtBirth(context)) return discard(context);
  // A vendor may take no request but a delete for an object that has failed.
  const going = state.kind === "Deleting" || (wanted.removing && found.object.state === "failed");
  const marking = going ? undefined : markAnew(context);
  if (marking) return marking;
  if (record.forgottenAt !== undefined) return letGo(context, "A person let go of it.");
  if (!sameData(diff.declared, record.declared)) return note({ declared: diff.declared });
  const edits = going ? [] : nextEdits(diff);
  const whole = !wanted.problem && !wanted.removing && diff.edits.every(({ kind }) => kind.endsWith("Target"));
  if (whole && state.kind === "Present" && !state.usable && found.object.state === "settled")
    return note({ state: { ...state, usable: true, madeAt: undefined } });
  if (edits.length > 0) return update(context, edits);
  return wanted.removing
    ? (keptGroup(context) ?? keptForFormerName(context) ?? deleteObject(context))
    : atRest(context);
}
