import type { Installed } from "../diff.ts";
import type { Consent, Disruption } from "../disruption/disruption.ts";
import type { Installation } from "../kubeadm/view.ts";
import type { Cause } from "../reasons.ts";

/** Which machine a host has. It lasts for as long as the host has that machine. */
export interface Binding {
  readonly provider: string;
  /** The fields that say which machine this is. */
  readonly identity: Readonly<Record<string, unknown>>;
  readonly serverId?: string;
  /** The newest token that was stored for this machine. A mark with a later one overrules the record. */
  readonly token?: string;
  /** The server's stamp when it was last seen, at a provider that keeps one. */
  readonly stamp?: string;
  /** The provider's own notes. */
  readonly memory?: unknown;
  readonly inspection?: "done" | "due";
  /** When a person last asked for a retry, which lets a service that has failed be tried once more. */
  readonly retriedAt?: number;
  /** The Host that this record came from. It stands in for a `previousName` until the server is marked anew. */
  readonly formerName?: string;
}

/** A Node that was matched to a host. */
export interface KnownNode {
  readonly cluster: string;
  readonly uid: string;
  readonly name: string;
  /** It has been Ready. */
  readonly joined?: boolean;
  /** These two are kept because they still bind when the cluster cannot be seen. */
  readonly controlPlane?: boolean;
  readonly hooks?: Readonly<Record<string, string>>;
}

/** Why a pool or a person wants a system destroyed. */
export interface Order {
  readonly cause: Extract<
    Cause,
    "Roll" | "ScaleDown" | "Autoscaler" | "Repair" | "PoolRemoved" | "Vanished" | "Request"
  >;
  /** A person's request that the member's pool has yet to fit within its limits. */
  readonly unscheduled?: boolean;
  /** It is exchanged for a member that passed a readiness check, so the guard does not count it. */
  readonly exchanged?: boolean;
  /** The pool has members that its records did not know of, so this one's may be from a backup too. */
  readonly unconfirmed?: boolean;
  /** It goes before its successor is made. */
  readonly makesRoom?: boolean;
  /** It is renewed for its age alone. */
  readonly aged?: boolean;
  /** For the repair of a physical machine: the number of repairs at which it is quarantined. */
  readonly quarantineAt?: number;
}

export const rollVerbs = ["reboot", "replace"] as const;

/** A person's request for many hosts, which take it in turn. */
export interface RollRequest {
  readonly verb: (typeof rollVerbs)[number];
  /** The request's value, which tells one roll from another and says who asked. */
  readonly request: string;
}

/** What runs on a machine. It lasts from one install to the next, and so does all that was asked of it. */
export interface System {
  /** A `recovered` system was found by its mark, with no record of it. */
  readonly origin: "installed" | "adopted" | "recovered";
  /** The name that it runs under, whatever the Host is called now. */
  readonly hostname?: string;
  readonly installed?: Installed;
  /** When its create or install began. */
  readonly startedAt?: number;
  /** What its age counts from. It is noted only in a pool with `maxAge`. */
  readonly since?: number;
  readonly node?: KnownNode;
  /** For a Node of a cluster that Hostwright builds. */
  readonly kubernetes?: Installation;
  /** It has passed its pool's readiness check since it last started. */
  readonly passedCheck?: boolean;
  /** It came into service before its pool had a readiness check, so it has not failed one. */
  readonly predatesCheck?: boolean;
  /** The digest of a block that this server was made from and yet differs from. Another would differ too. */
  readonly bornOutdated?: string;
  /** It was found running while its Host is Available, so it may be a pool's member. */
  readonly unclaimed?: boolean;
  /** It has not been seen on since it was adopted, so it is left off until a person or its Host says otherwise. */
  readonly adoptedOff?: boolean;
  /** The outage that it was in when its provider forgot it. It goes on once the host is in service again. */
  readonly outage?: InService["outage"];
  /** A person has put its physical machine aside at the provider, which may forget that. */
  readonly setAside?: boolean;
  /** Since when it is known only from a record or a mark that nothing confirms, and that may be out of date. */
  readonly unconfirmedSince?: number;
  readonly replace?: Order;
  readonly reboot?: Extract<Cause, "Request" | "Repair">;
  /** It waits for its turn in this roll. */
  readonly queued?: RollRequest;
  readonly repairBeganAt?: number;
}

/** The host has no machine. */
export interface Unbound {
  readonly kind: "Unbound";
  readonly lastToken?: string;
  /** It had a server before, so another is no growth. `handover` is what that one passes on. */
  readonly replacing?: { readonly handover?: unknown };
  readonly consent?: Consent;
}

/** A cloud server is being created, or a physical machine enrolled. */
export interface Creating {
  readonly kind: "Creating";
  readonly binding: Binding;
  /** Set while a request may have gone through. */
  readonly sent?: { readonly at: number; readonly placement?: string; readonly blockDigest?: string };
  readonly handover?: unknown;
  /** A person has let it found a cluster that may have existed before. */
  readonly foundsAnew?: boolean;
  /** For a machine that its provider has forgotten: what ran on it, or that nothing did. */
  readonly system?: System;
  readonly wasEmpty?: boolean;
}

/** A physical machine that is neither known to be clean nor runs a system of this host. */
export interface Foreign {
  readonly kind: "Foreign";
  readonly binding: Binding;
  readonly since: number;
  /** When it was last asked for the mark on its disk. */
  readonly lookedAt?: number;
  /** The token of its enrolment can name the first install too. */
  readonly tokenUnspent?: boolean;
  /** This manager saw it hold nothing, and then its provider forgot it, inspected it or began to install it. */
  readonly wasEmpty?: boolean;
}

/** A running system is being taken over as it is. */
export interface Adopting {
  readonly kind: "Adopting";
  readonly binding: Binding;
  readonly since: number;
  /** Set where it was in service before. */
  readonly system?: System;
}

/** A physical machine whose wipe has finished. */
export interface Clean {
  readonly kind: "Clean";
  readonly binding: Binding;
}

/** A system is being put on the machine. */
export interface Installing {
  readonly kind: "Installing";
  readonly binding: Binding;
  readonly system: System;
  readonly since: number;
  /** Set for a cloud server that this record saw created. */
  readonly created?: { readonly placement?: string; readonly blockDigest?: string };
  /** The rebuild was accepted, and no listing has shown it yet. */
  readonly awaitsRebuild?: boolean;
  /** It failed in a way that proves that it holds no data. */
  readonly failedEmpty?: boolean;
  /** As for `Wiping`. */
  readonly unvouched?: boolean;
}

export interface InService {
  readonly kind: "InService";
  readonly binding: Binding;
  readonly system: System;
  /** Hostwright took the system down, and it is not known to be back. `bootID` is its Node's from before. */
  readonly outage?: {
    readonly cause: Cause;
    readonly since: number;
    readonly bootID?: string;
    /** The provider is still at work on it, so it cannot be back whatever its Node says. */
    readonly servicing?: boolean;
    /** No answer to the request is on record, so it may never have been sent. */
    readonly unanswered?: boolean;
  };
  /** It was drained for the maintenance that is going on. */
  readonly drained?: boolean;
}

/** The states that a disruption begins in, and returns to if it is withdrawn. */
export type Disruptable = Foreign | Clean | Installing | InService;

/** A disruption is on its way through the pipeline. Its approvals, its permit and its drain end with this state. */
export interface Disrupting {
  readonly kind: "Disrupting";
  readonly from: Disruptable;
  readonly disruption: Disruption;
}

/** The system is gone, and the disks are being erased. */
export interface Wiping {
  readonly kind: "Wiping";
  readonly binding: Binding;
  readonly since: number;
  /** It was clean already, and is cleaned again only to be serviced. */
  readonly forService?: boolean;
  /** Format 1 began it on a new machine, and took one that is off for empty. */
  readonly unvouched?: boolean;
}

/** A cloud server is going, or a physical machine is being handed back. */
export interface Deleting {
  readonly kind: "Deleting";
  readonly binding: Binding;
  readonly since: number;
  /** The physical machine is let go with its disks as they are. */
  readonly unwiped?: boolean;
  /** The provider has taken a step of handing it back. */
  readonly accepted?: boolean;
  readonly handover?: unknown;
}

/** A system that may have held data is gone, and Hostwright did not remove it. */
export interface Vanished {
  readonly kind: "Vanished";
  readonly binding: Binding;
  readonly system: System;
  readonly consent?: Consent;
}

/** A person has let go of the host. */
export interface Released {
  readonly kind: "Released";
  readonly from: Settled;
  /** A change to the Host after this generation has it managed again. */
  readonly generation: number;
  readonly since: number;
  /** What is still to be done to the server's mark. */
  readonly pending?: "note" | "unmark";
}

/** The states that hold no other. */
export type Settled = Unbound | Creating | Adopting | Disruptable | Wiping | Deleting | Vanished;
export type HostState = Settled | Disrupting | Released;

export function settledState(state: HostState): Settled {
  return state.kind === "Disrupting" || state.kind === "Released" ? state.from : state;
}

export function bindingOf(state: HostState): Binding | undefined {
  const settled = settledState(state);
  return settled.kind === "Unbound" ? undefined : settled.binding;
}

/** The binding, once the host is committed to it. Until then nothing was written, and the Host may still change. */
export function firmBinding(state: HostState): Binding | undefined {
  const settled = settledState(state);
  if (settled.kind === "Creating" && !settled.sent && !settled.system && !settled.wasEmpty) return undefined;
  const untouched = settled.kind === "Foreign" && settled.binding.token === undefined;
  return untouched ? undefined : bindingOf(settled);
}

export function systemOf(state: HostState): System | undefined {
  const settled = settledState(state);
  return "system" in settled ? settled.system : undefined;
}

/** Whether the host has a system that has come into service. */
export function hasServed(state: HostState): boolean {
  return systemOf(state) !== undefined && settledState(state).kind !== "Installing";
}

function editSettled<S extends HostState>(state: S, edit: (settled: Settled) => Settled): S {
  const wraps = state.kind === "Disrupting" || state.kind === "Released";
  return (wraps ? { ...state, from: edit(state.from) } : edit(state)) as S;
}

export function withBinding<S extends HostState>(state: S, changes: Partial<Binding>): S {
  return editSettled(state, (it) => (it.kind === "Unbound" ? it : { ...it, binding: { ...it.binding, ...changes } }));
}

export function withSystem<S extends HostState>(state: S, changes: Partial<System>): S {
  return editSettled(state, (it) =>
    "system" in it && it.system ? { ...it, system: { ...it.system, ...changes } } : it,
  );
}

/** The hold, the approvals and the permit of whatever the host is waiting to do. */
export function consentOf(state: HostState): Consent | undefined {
  if (state.kind === "Disrupting") return state.disruption.consent;
  return state.kind === "Unbound" || state.kind === "Vanished" ? state.consent : undefined;
}

export function withConsent(state: HostState, changes: Partial<Consent>): HostState {
  const consent = { ...consentOf(state), ...changes };
  if (state.kind === "Disrupting") return { ...state, disruption: { ...state.disruption, consent } };
  return state.kind === "Unbound" || state.kind === "Vanished" ? { ...state, consent } : state;
}
