import type { Fault } from "@hostwright/errors";
import type { Summary } from "../conditions.ts";
import type { DrainProgress, NodeFacts, NodeSettings } from "../contract/cluster.ts";
import type { Change } from "../contract/provider.ts";
import type { Aliases, Replacing } from "../contract/session.ts";
import type { StoreEvent } from "../contract/store.ts";
import type { Difference } from "../diff.ts";
import type { PermitRequest } from "../disruption/budget.ts";
import type { Operation } from "../disruption/disruption.ts";
import type { ClearedAction } from "../disruption/send.ts";
import type { Happening } from "../history/item.ts";
import type { Mark } from "../mark.ts";
import type { Cause, EventReason, HostPhase, Reason } from "../reasons.ts";
import type { ReadinessCheck } from "../schema/host-pool.ts";
import type { HostInput } from "./context.ts";
import type { RecordPatch } from "./record.ts";
import { hasServed } from "./state.ts";
import type { Leap } from "./transitions.ts";

/** Requests that change nothing. `plan` sends them too. */
export type ReadAction =
  | { readonly kind: "read"; readonly id: string }
  | { readonly kind: "verify"; readonly by?: Replacing["by"] }
  | { readonly kind: "aliases"; readonly onResult: (aliases: Aliases) => RecordPatch }
  | { readonly kind: "handover"; readonly onResult: (handover: unknown) => RecordPatch };

/** Requests that neither stop a system nor destroy one. Those that may are a `ClearedAction`. */
export type WriteAction =
  | { readonly kind: "create"; readonly placement: number; readonly deadline: number; readonly handover?: unknown }
  | { readonly kind: "sweep" | "mark" | "unmark" | "powerOn" }
  | { readonly kind: "update"; readonly changes: readonly (Change & { readonly effect: "inPlace" })[] };

export type ProviderAction = ReadAction | WriteAction | ClearedAction;

export type ClusterAction = { readonly cluster: string } & (
  | { readonly kind: "uncordon" | "deleteNode"; readonly node: NodeFacts }
  | {
      readonly kind: "drain";
      readonly node: NodeFacts;
      readonly force: boolean;
      /** When to ask again if something is left. */
      readonly retryMs: number;
      readonly onResult?: (progress: DrainProgress) => RecordPatch;
    }
  | {
      readonly kind: "configureNode";
      readonly node: NodeFacts;
      readonly providerID: string;
      readonly settings: NodeSettings;
    }
  | { readonly kind: "revokeToken"; readonly id: string }
  | { readonly kind: "moveLeader"; readonly from: string; readonly toId: string }
  | { readonly kind: "removeMember"; readonly through: string; readonly id: string }
);

export type StoreAction =
  | { readonly kind: "finalizer"; readonly present: boolean }
  | { readonly kind: "clearRequests"; readonly annotations: readonly string[] };

export interface ProbeAction {
  readonly kind: "probe";
  readonly addresses: readonly string[];
  readonly check: ReadinessCheck;
}

export type Action = ProviderAction | ClusterAction | StoreAction | ProbeAction;

export type CheckKind = "preflight" | "handover" | "drain";

/** An action, and what each of its outcomes does to the record. */
export interface Attempt {
  readonly action: Action;
  /** Applied when the action begins. */
  readonly before?: RecordPatch;
  /** The record has to be stored before the action begins. */
  readonly writeFirst?: boolean;
  /** Its entry in the history has to be stored before the action begins. */
  readonly happening?: Happening;
  readonly accepted?: RecordPatch;
  /** Applied when it certainly had no effect. */
  readonly refused?: RecordPatch;
  /** Applied instead when the provider has taken a first step, and is to be asked again. */
  readonly begun?: RecordPatch;
  /** The mark that the server should have afterwards. */
  readonly mark?: Mark;
  /** How soon its effect may show in a listing. */
  readonly settleMs?: number;
  /** The check that has passed if the action is accepted. */
  readonly check?: { readonly kind: CheckKind; readonly key: string };
  /** It is no retry of what failed, so it neither waits for that back-off nor ends it. It has one of its own. */
  readonly besideFailure?: boolean;
  /** A lasting failure is only reported, and the host goes on as if it were accepted. */
  readonly optional?: boolean;
  /** It is a provider's step that only looks, so it is made in a plan and in Observe mode too. */
  readonly readOnly?: boolean;
}

export interface HostSummary extends Summary {
  readonly phase: HostPhase;
  /** It takes one of the provider's `maxInFlight`. */
  readonly inFlight?: boolean;
}

export interface Awaiting {
  /** Decide again at this time. */
  readonly until?: number;
  /** Have a new listing by this time. */
  readonly listingAt?: number;
  readonly needsPermit?: PermitRequest;
  readonly needsSlot?: boolean;
  /** It has come as far as its turn under the availability limits: it asks for one, or uses the one that it has. */
  readonly needsTurn?: boolean;
  /** The same for the turn to join or leave a control plane. */
  readonly needsMemberTurn?: boolean;
  /** Whether it waits for, or has, the provider's one turn for a service that no other limit governs. */
  readonly serviceTurn?: "asks" | "has";
  /** It only looks, or makes the server safer, so it goes on while the host is paused. */
  readonly despitePause?: boolean;
}

export interface HostEvent extends StoreEvent {
  readonly reason: EventReason;
  readonly fault?: Fault;
  /** For the history and the log, and not worth a write of its own. */
  readonly minor?: boolean;
  /** It belongs in the history that outlives the object. */
  readonly happening?: Happening;
  /** The placement that had no stock. */
  readonly soldOut?: string;
  /** A person wants stock to be asked for again now. */
  readonly restock?: boolean;
}

export interface Note {
  readonly kind: "note";
  readonly patch: RecordPatch;
  readonly event?: HostEvent;
  /** Set where the state changes by a rule that holds in every state. */
  readonly leap?: Leap;
}

/** A note changes the record, after which the host is decided again. The other two end the decision. */
export type Step =
  | Note
  | ({ readonly kind: "act"; readonly summary: HostSummary; readonly attempt: Attempt } & Awaiting)
  | ({ readonly kind: "wait"; readonly summary: HostSummary } & Awaiting);

/** What has to happen to a host as a whole, before any question of whether or when it may. `plan` lists it. */
export interface Purpose {
  readonly verb:
    | "none"
    | "create"
    | "adopt"
    | "inspect"
    | "update"
    | "replace"
    | "wipe"
    | "delete"
    | "recreate"
    | "maintain";
  readonly cause: Cause;
  readonly changes?: readonly Difference[];
  /** Set where the next thing to do is a disruption. */
  readonly operation?: Operation;
}

/** Whether the attempt changes nothing outside the store. */
export function onlyLooks({ action, readOnly }: Attempt): boolean {
  return readOnly === true || ["read", "verify", "aliases", "handover", "probe"].includes(action.kind);
}

export const asWanted: Purpose = { verb: "none", cause: "AsWanted" };

export function note(patch: RecordPatch, event?: HostEvent): Note {
  return { kind: "note", patch, event };
}

export function leap(by: Leap, patch: RecordPatch, event?: HostEvent): Note {
  return { kind: "note", patch, event, leap: by };
}

export function wait(summary: HostSummary, awaiting?: Awaiting): Step {
  return { kind: "wait", summary, ...awaiting };
}

export function working(phase: HostPhase, reason: Reason, message: string): HostSummary {
  return { phase, severity: "working", reason, message };
}

export function blocked(phase: HostPhase, reason: Reason, message: string): Step {
  return wait({ phase, severity: "blocked", reason, message });
}

export function ready(phase: HostPhase, message: string): Step {
  return wait({ phase, severity: "ready", reason: phase, message });
}

export function milestone(reason: EventReason, message: string): HostEvent {
  return { type: "Normal", reason, message, minor: true };
}

export function warning(reason: EventReason, message: string): HostEvent {
  return { type: "Warning", reason, message };
}

/** The phase of a host that nothing is being done to. */
export function restingPhase({ host, record }: Pick<HostInput, "host" | "record">): HostPhase {
  return hasServed(record.state) ? "Provisioned" : (host.status?.phase ?? "Pending");
}

/** A command for this host, as a message shows it. */
export function command({ host }: Pick<HostInput, "host">, verb: string, flag?: string): string {
  return `\`hostwright ${verb} ${host.metadata.name}${flag ? ` ${flag}` : ""}\``;
}
