import { type Consent, destroysData, keyOfDisruption, type Review } from "../disruption/disruption.ts";
import { describeWhy } from "../host/orders.ts";
import { type HostEvent, milestone } from "../host/step.ts";
import { type FoundContext, nounOf } from "../objects/context.ts";
import { objectConsentOf } from "../objects/record.ts";
import { type Cause, describeCause } from "../reasons.ts";
import { isRemoved, type ObjectResource, poolLabel, type RequestName } from "../resources.ts";
import type { Hold } from "../status.ts";
import type { Happening } from "./item.ts";
import { requesterOf } from "./provenance.ts";

const poolsCauses: readonly Cause[] = ["Roll", "ScaleDown", "PoolRemoved"];
const ownCauses: readonly Cause[] = ["Repair", "Vanished", "FailedInstall"];

function askerOf({ context, disruption: { cause, operation } }: Review): Happening["askedBy"] {
  const { requests = {}, member, rolling } = context.record;
  if (cause === "Maintenance") return { request: requests.maintain };
  const verb = operation === "reboot" ? operation : "replace";
  if (cause === "Request") return { request: rolling?.verb === verb ? rolling.request : requests[verb] };
  // No revision removes a cloud pool's member, and nothing says who deleted its Host.
  if (cause === "HostRemoved" && context.host.metadata.labels?.[poolLabel] !== undefined) return "unknown";
  if (cause === "Autoscaler" || (cause === "NothingInstalled" && member?.autoscaled)) return "autoscaler";
  if (ownCauses.includes(cause)) return "hostwright";
  return poolsCauses.includes(cause) || (cause === "NothingInstalled" && member?.claim) ? "pool" : undefined;
}

function approvalOf(consent: Consent | undefined): string | undefined {
  return consent?.approved?.length ? (consent.approval ?? "") : undefined;
}

export function disruptionHappening(review: Review): Happening {
  const { context, disruption, risk } = review;
  const { operation, cause, consent } = disruption;
  return {
    action: operation,
    key: keyOfDisruption(disruption),
    serverId: context.found.server.id,
    reason: describeWhy(cause, context.record),
    // A cloud server is gone even if it held nothing.
    destroys: destroysData(operation) && (risk !== "none" || operation === "delete"),
    askedBy: askerOf(review),
    approval: approvalOf(consent),
  };
}

export function holdEvent({ id, reason, message }: Hold, serverId: string | undefined): HostEvent {
  return {
    type: "Warning",
    reason,
    message,
    happening: { action: "hold", key: id, serverId, reason: `${reason}: ${message}` },
  };
}

/** @param hold What an approval is for. */
export function requestEvent(name: RequestName, value: string, serverId: string | undefined, hold?: Hold): HostEvent {
  const [word] = value.split(":");
  const who = requesterOf(value) ?? "A person";
  const approves = name === "approve" && hold;
  const reason = approves ? `${hold.reason}: ${hold.message}` : `${name}${word ? ` ${word.slice(0, 20)}` : ""}`;
  const action = name === "approve" ? name : (`request-${name}` as const);
  return {
    type: "Normal",
    reason: "Requested",
    message: approves ? `${who} approved this: ${hold.message}` : `${who} asked to ${name} it.`,
    happening: { action, key: value, serverId, reason, askedBy: { request: value } },
  };
}

const reasons = {
  create: "it did not exist",
  adopt: "its spec says `adopt`",
  vanish: "something other than Hostwright removed it",
  abandon: "its disks could not be wiped",
};

/**
 * The event, also as an entry about one server or object.
 * @param occasion Tells it from another time that the same happened to this server.
 */
export function recorded(event: HostEvent, action: keyof typeof reasons, serverId: string, occasion = ""): HostEvent {
  const askedBy = action === "vanish" ? "hostwright" : undefined;
  return { ...event, happening: { action, key: serverId + occasion, serverId, reason: reasons[action], askedBy } };
}

export function createdEvent(resource: ObjectResource, id: string): HostEvent {
  return recorded(milestone("Created", `The ${nounOf(resource)} ${id}.`), "create", id);
}

/** Tells one removal of an object from a later one, after the first was taken back. */
export function keyOfDeletion({ metadata, status }: ObjectResource): string {
  return `${status?.id}/${metadata.deletionTimestamp}`;
}

export function deletionHappening({ resource, record, wanted, found }: FoundContext): Happening {
  const asked = isRemoved(resource) ? describeCause("HostRemoved") : "no member of its pool needs it";
  return {
    action: "delete",
    key: keyOfDeletion(resource),
    serverId: found.object.id,
    reason: wanted.removing ? asked : "it failed as it was made",
    destroys: isRemoved(resource),
    approval: approvalOf(objectConsentOf(record.state)),
  };
}
