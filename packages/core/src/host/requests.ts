import { approveHold } from "../disruption/hold.ts";
import { requestEvent } from "../history/happenings.ts";
import { isRemoved, type RequestName, requestNames, requestPrefix } from "../resources.ts";
import type { HostInput } from "./context.ts";
import { dated, maintenanceOf, type RecordPatch } from "./record.ts";
import { retryNow } from "./retry.ts";
import { cancel, enqueue, rollWord, verbsOfCancel } from "./roll.ts";
import { bindingOf, consentOf, type Released, settledState, systemOf, withBinding, withSystem } from "./state.ts";
import { command, type Note, note, warning } from "./step.ts";
import { membership } from "./wanted.ts";

/** What a request does to the record, or why it does nothing. */
type Effect = RecordPatch | string;

function approve({ host, record: { state } }: HostInput, id: string): Effect {
  const hold = consentOf(state)?.hold;
  if (hold?.id !== id) return hold ? `the present hold is ${hold.id}` : "nothing is held";
  return { state: approveHold(state, hold.reason, host.metadata.annotations?.[`${requestPrefix}approve`]) };
}

/** Whatever was asked of the host, allowed or begun ends when a person lets go of it. */
export function released({ host, record, now }: HostInput, pending: Released["pending"]): RecordPatch {
  const settled = settledState(record.state);
  const unapproved = "consent" in settled ? { ...settled, consent: undefined } : settled;
  const from = withSystem(unapproved, { replace: undefined, reboot: undefined, queued: undefined });
  return {
    state: { kind: "Released", from, generation: host.metadata.generation ?? 0, since: now, pending },
    member: record.member && { ...record.member, leave: undefined },
    rolling: undefined,
    failure: undefined,
  };
}

/** It ends the `forget` that the record knows of. The record may be a backup, so a later one in the mark stands. */
export function managedAgain({ record }: HostInput, at = 0): RecordPatch {
  const { state, aside } = record;
  if (state.kind !== "Released") return {};
  return { state: state.from, aside: aside?.value === "forgotten" ? dated("none", at, aside) : aside };
}

/** A Host that is being removed may be put back one day, so its mark only stops saying Delete. */
function forget(input: HostInput, word: string): Effect {
  const { host, record, superseded, now } = input;
  if (word !== "" && word !== "keep" && word !== "unmark") return "it takes keep or unmark";
  const spared =
    isRemoved(host) && !superseded
      ? { removal: dated("none", now, record.removal) }
      : { aside: dated("forgotten", now, record.aside) };
  return { ...spared, ...released(input, word === "unmark" ? "unmark" : "note") };
}

function retry(input: HostInput): Effect {
  const { record, now } = input;
  // A retry that only takes a machine over, or back, restarts nothing.
  const takesOver = record.state.kind === "Adopting" || record.state.kind === "Released";
  const mayService = !takesOver && bindingOf(record.state)?.memory !== undefined;
  const state = mayService ? withBinding(record.state, { retriedAt: now }) : record.state;
  return {
    failure: retryNow(record.failure, now),
    transientError: undefined,
    state: state.kind === "Foreign" ? { ...state, since: now, lookedAt: undefined } : state,
    ...managedAgain(input, now),
  };
}

function maintain({ record, now }: HostInput, word: string): Effect {
  if (word === "on") return { aside: dated("maintenance", now, record.aside) };
  if (word === "off") return { aside: dated("maintenance-powered-off", now, record.aside) };
  if (word !== "end") return "it takes on, off or end";
  const state = withBinding(record.state, { inspection: "due" });
  return { aside: record.aside && dated("none", now, record.aside), repairs: undefined, state };
}

function reboot({ host, record }: HostInput): Effect {
  const { state } = record;
  if (settledState(state).kind !== "InService") return "the host is not in service";
  if (state.kind === "Disrupting" && state.disruption.operation === "reboot" && state.disruption.sentAt !== undefined)
    return "it is being rebooted already";
  if (host.status?.power === "off" && !maintenanceOf(record))
    return "it is powered off, and a reboot does not power it on";
  return { state: withSystem(state, { reboot: "Request" }) };
}

function replace({ host, record, fleet }: HostInput): Effect {
  if (!systemOf(record.state)) return "the host has no system to replace";
  const pool = membership(host, record, fleet);
  const state = host.spec.state ?? "Provisioned";
  if (state !== "Provisioned" && (state !== "Available" || pool === undefined)) return `its state is ${state}`;
  if (record.member?.leave) return "it is leaving its pool already";
  const unscheduled = (pool !== undefined && settledState(record.state).kind === "InService") || undefined;
  // Something else may have failed before, and must not be taken for a refusal of this.
  const failure = settledState(record.state).kind === "InService" ? undefined : record.failure;
  return { state: withSystem(record.state, { replace: { cause: "Request", unscheduled } }), failure };
}

function callOff({ record }: HostInput, word: string): Effect {
  const verbs = verbsOfCancel(word);
  if (verbs.length === 0) return "it takes reboot or replace";
  return cancel(record, verbs) ?? `no request to ${verbs.join(" or ")} it is waiting`;
}

function effectOf(name: RequestName, word: string, input: HostInput): Effect {
  if (name === "approve") return approve(input, word);
  if (name === "retry") return retry(input);
  if (name === "forget") return forget(input, word);
  if (input.record.state.kind === "Released")
    return `the host is forgotten, until ${command(input, "retry")} has it managed again`;
  if (isRemoved(input.host)) return "the Host is being removed";
  if (name === "maintain") return maintain(input, word);
  if (name === "cancel") return callOff(input, word);
  const effect = name === "reboot" ? reboot(input) : replace(input);
  if (word !== rollWord || typeof effect === "string") return effect;
  // In another line it would no longer wait for the host that is out.
  if (systemOf(input.record.state)?.queued) return "it has a place in a roll already. Cancel that first";
  return enqueue(input.record, { verb: name, request: input.host.metadata.annotations?.[requestPrefix + name] ?? "" });
}

export function requestAnnotations({ host }: Pick<HostInput, "host">): string[] {
  return Object.keys(host.metadata.annotations ?? {}).filter((key) => key.startsWith(requestPrefix));
}

/** Takes a person's request into the record, once. It either takes effect or says why not. */
export function noteRequest(input: HostInput): Note | undefined {
  const { host, record } = input;
  for (const name of requestNames) {
    const value = host.metadata.annotations?.[requestPrefix + name];
    if (value === undefined || value === record.requests?.[name]) continue;
    const effect = effectOf(name, value.split(":")[0] ?? "", input);
    const requests = { ...record.requests, [name]: value };
    if (typeof effect === "string") {
      return note({ requests }, warning("RequestIgnored", `The request to ${name} did nothing: ${effect}.`));
    }
    const event = requestEvent(name, value, bindingOf(record.state)?.serverId, consentOf(record.state)?.hold);
    return note({ ...effect, requests }, { ...event, restock: name === "retry" });
  }
  return undefined;
}
