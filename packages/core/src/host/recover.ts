import { isHostname } from "../checks.ts";
import { hour } from "../duration.ts";
import { decodeInstallation } from "../kubeadm/mark.ts";
import type { Mark } from "../mark.ts";
import type { HostContext, ServerContext } from "./context.ts";
import { newBinding, newToken } from "./marks.ts";
import { dated, type Membership } from "./record.ts";
import { droppedRequest } from "./roll.ts";
import {
  type Binding,
  bindingOf,
  firmBinding,
  type Settled,
  type System,
  settledState,
  systemOf,
  withBinding,
  withSystem,
} from "./state.ts";
import { blocked, command, leap, milestone, type Note, note, restingPhase, type Step, warning } from "./step.ts";
import { adopteeOf, marksByName } from "./wanted.ts";

/** The name that the running system most likely has. */
export function likelyHostname({ wanted: { spec, subject, provider }, found }: ServerContext): string {
  const declared = spec.hostname !== undefined || (spec.adopt !== undefined && provider.kind === "physical");
  return !declared && isHostname(found.server.name) ? found.server.name : subject.hostname;
}

/** Whether the Host, or its pool, names this server as one to adopt. */
export function isAdoptee({ wanted, found, fleet }: ServerContext): boolean {
  const { id } = found.server;
  const byPool = fleet.pools.get(wanted.pool ?? "")?.spec.adopt?.some(({ serverId }) => `${serverId}` === id);
  return adopteeOf(wanted) === "" || adopteeOf(wanted) === id || byPool === true;
}

/** A running system of which only its mark tells. */
export function recoveredSystem(context: ServerContext, claim = context.record.member?.claim): System {
  const { wanted, found, host } = context;
  const { mark } = found;
  const adopted = isAdoptee(context);
  // A named host that a pool adopts is a current member, whatever it was made from.
  const joinsPool = wanted.provider.kind === "cloud" && wanted.pool !== undefined && !mark?.pool && adopted;
  // A new Host that reuses a name looks just like a rename that is reverted.
  const underFormerName =
    mark !== undefined && mark.host !== host.metadata.name && mark.host !== wanted.spec.previousName;
  const inDoubt = underFormerName || mark?.origin === "unconfirmed";
  // What a hash covers stays true, however old the record that knew it.
  const { hash, fields } = systemOf(context.record.state)?.installed ?? {};
  const covered = hash === mark?.hash && fields ? { fields } : {};
  return {
    origin: adopted ? "adopted" : "recovered",
    hostname: likelyHostname(context),
    installed: mark?.hash && !joinsPool ? { hash: mark.hash, ...covered } : undefined,
    kubernetes: decodeInstallation(mark),
    unclaimed:
      (host.spec.state === "Available" && claim === undefined && (marksByName(wanted) || adopted)) || undefined,
    adoptedOff: (adopted && found.server.power !== "on") || undefined,
    // A vendor may take no new mark while it has a server set aside, so a maintenance may be missing from this one.
    unconfirmedSince: inDoubt || found.server.setAside ? context.now : undefined,
  };
}

function recoveredState(context: ServerContext, binding: Binding, claim: string | undefined): Settled {
  const { found, wanted, now: since } = context;
  const { server, content } = found;
  const inService = (): Settled => ({ kind: "InService", binding, system: recoveredSystem(context, claim) });
  if (wanted.provider.kind === "physical") {
    return content === "installed" && binding.token !== undefined ? inService() : { kind: "Foreign", binding, since };
  }
  if (server.state === "deleting") return { kind: "Deleting", binding, since };
  const unfinished = server.state === "building" || server.neverBooted;
  return unfinished ? { kind: "Installing", binding, system: recoveredSystem(context), since } : inService();
}

function recoveredMembership({ host, record, found, wanted }: ServerContext, mark: Mark): Membership | undefined {
  const sized = mark.poolSize === undefined ? undefined : { poolSize: Number(mark.poolSize) || 0 };
  if (wanted.provider.kind === "cloud")
    return record.member ? { formerPool: record.member.formerPool, ...sized } : sized;
  const claim = mark.pool ?? (found.server.mark ? undefined : record.member?.claim);
  return claim !== undefined && host.spec.state === "Available"
    ? { claim, formerPool: mark.formerPool, ...sized }
    : undefined;
}

const withoutPast = { staleNode: undefined, failure: undefined, transientError: undefined };

/** Rebuilds the record from the mark. Nothing that the old record asked for or allowed is kept. */
export function recover(context: ServerContext, mark: Mark): Note {
  const { record, found } = context;
  const { server } = found;
  const old = bindingOf(record.state);
  // Without labels, the newer mark came from the memory.
  const memory = server.mark ? undefined : old?.memory;
  const binding = newBinding(context, { serverId: server.id, token: mark.token, memory, formerName: old?.formerName });
  const member = recoveredMembership(context, mark);
  const state = recoveredState(context, binding, member?.claim);
  const adopted = mark.origin === "used" ? adopteeOf(context.wanted) : record.adopted;
  return leap(
    "stale record",
    { state, member, adopted, ...withoutPast },
    droppedRequest(record) ?? milestone("Bound", `Found server ${server.id} by its mark.`),
  );
}

/**
 * Where most of the mark is in the record, only the stamp shows that the record is a restored backup. What it says of
 * the machine is then dropped, as if the state were lost.
 */
function followStamp(context: ServerContext): Note | undefined {
  const { state } = context.record;
  const { stamp, server } = context.found;
  const old = bindingOf(state);
  if (!old || stamp === old.stamp) return undefined;
  const own = stamp === undefined ? state.kind === "Deleting" : stamp <= (old.token ?? "");
  if (own) return note({ state: withBinding(state, { stamp }) });
  return leap(
    "stale record",
    { state: { kind: "Unbound" }, member: undefined, ...withoutPast },
    droppedRequest(context.record) ??
      milestone("Bound", `The record does not match the stamp of server ${server.id}, so it is made anew.`),
  );
}

/** A mark that is newer than the record wins: the record is missing, or is a restored backup. */
export function followMark(context: ServerContext): Note | undefined {
  const { record, found, wanted } = context;
  const { mark, server } = found;
  const stamped = followStamp(context);
  if (stamped || !mark) return stamped;
  const binding = bindingOf(record.state);
  const newer = mark.token !== undefined && (binding?.token === undefined || mark.token > binding.token);
  if (newer) return recover(context, mark);
  // A mark that was made anew from a record in doubt confirms nothing.
  const system = systemOf(record.state);
  const vouches = mark.hash && mark.origin !== "unconfirmed";
  const remade = wanted.provider.kind === "physical" && server.mark && !vouches && system?.installed;
  if (remade && !context.confirmed && system.unconfirmedSince === undefined)
    return note({ state: withSystem(record.state, { unconfirmedSince: context.now }) });
  if (binding?.serverId === server.id) return undefined;
  const { kind } = settledState(record.state);
  if ((kind === "Creating" || kind === "Adopting") && mark.token === binding?.token) return undefined;
  const sameMachine = wanted.provider.kind === "physical" && firmBinding(record.state) !== undefined;
  return sameMachine ? note({ state: withBinding(record.state, { serverId: server.id }) }) : recover(context, mark);
}

interface Remains {
  readonly system?: System;
  /** Its disks were being written, so it may not be left as it is. */
  readonly dirty?: boolean;
  readonly wasEmpty?: boolean;
}

/** Physical machines do not vanish. One that its provider has forgotten is enrolled again. */
export function reenrol(context: HostContext, binding: Binding, { system, dirty, wasEmpty }: Remains): Step {
  const { wanted, record, now } = context;
  const { provider, state } = wanted;
  if (state === "Absent" && !system && !dirty)
    return leap("lost machine", { state: { kind: "Unbound", lastToken: binding.token } });
  if (provider.kind === "physical" && !provider.enrols) return notListed(context, binding.serverId);
  // A machine in service keeps its token, so that its mark is the same again.
  const token = system ? binding.token : newToken(context);
  // With the mark gone before this manager saw it, nothing tells whether the record is a restored backup.
  const doubt = !context.confirmed && { unconfirmedSince: now };
  const remembered = system && { ...system, ...doubt, setAside: undefined };
  const unlisted = { ...binding, serverId: undefined, token };
  // Its Node names it by its id, so the provider is told which one it had.
  const handover = system && binding.serverId;
  // The person who had put it aside there may be working on it still.
  const maintenance = system?.setAside && { aside: dated("maintenance", now, record.aside) };
  const when = maintenance ? "It was set aside there, so it is in maintenance. After that it" : "It";
  return leap(
    "lost machine",
    { state: { kind: "Creating", binding: unlisted, system: remembered, wasEmpty, handover }, ...maintenance },
    warning(
      "NodeLost",
      `${provider.title} no longer knows server ${binding.serverId}. ${when} will be enrolled again.`,
    ),
  );
}

export function notListed(context: HostContext, serverId: string | undefined): Step {
  const message = `${context.wanted.provider.title} does not list server ${serverId} in this account. Check the Host and the credentials.`;
  const advice = `If its contract has ended, run ${command(context, "forget")}.`;
  return blocked(restingPhase(context), "ServerNotFound", `${message} ${advice}`);
}

/** Whatever applies the inventory has caught up with a restored backup by this time. */
export function confirmationTime({ unconfirmedSince }: System): number | undefined {
  return unconfirmedSince === undefined ? undefined : unconfirmedSince + hour;
}
