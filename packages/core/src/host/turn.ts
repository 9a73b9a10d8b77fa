import type { Fault } from "@hostwright/errors";
import type { NodeFacts, NodeObservation, NodeSettings } from "../contract/cluster.ts";
import type { Change, Content } from "../contract/provider.ts";
import type { Hardware, Server } from "../contract/server.ts";
import type { StoreEvent } from "../contract/store.ts";
import type { Mark } from "../mark.ts";
import type { Host } from "../resources.ts";
import type { HostPhase } from "../status.ts";
import type { SecretReader, Supplies } from "./boot-data.ts";
import type { Difference } from "./fingerprint.ts";
import type { AccountSight, AccountView } from "./observe.ts";
import type { HostRecord, RecordPatch } from "./record.ts";
import type { Fleet, Wanted } from "./wanted.ts";

/** What only the whole fleet can allow. */
export interface Grants {
  /** The guard's answer, once it has been asked. */
  readonly permit?: "granted" | "held";
  /** Whether this host is, or may become, one of the provider's `maxInFlight`. */
  readonly slot: boolean;
  /** Removed objects wait until removals have stopped, and are let go if the namespace or a CRD is going. */
  readonly removal: "settling" | "proceed" | "retain";
}

/** Everything that one decision about one host depends on. */
export interface Circumstances {
  readonly host: Host;
  readonly record: HostRecord;
  readonly fleet: Fleet;
  readonly account: AccountSight;
  readonly secrets: SecretReader;
  readonly findNode: (cluster: string, name: string, providerID: string | undefined) => NodeObservation;
  /** What this Host shares with another, such as a MAC address. */
  readonly rivalry?: string;
  /** Another Host names this one as its `previousName`, or another Host or a pool adopts its server. */
  readonly superseded: boolean;
  readonly grants: Grants;
  /** Until when each placement is taken to be out of stock. */
  readonly soldOut: ReadonlyMap<string, number>;
  /** What the last action said to wait for. It holds up only another of its kind. */
  readonly obstacle?: { readonly action: Action["kind"]; readonly message: string; readonly until: number };
  /** Whether objects arrive one at a time, and not as whole revisions. */
  readonly trickles: boolean;
  /** When this manager took over, where its predecessor may have run on another machine, by another clock. */
  readonly tookOverAt?: number;
  readonly now: number;
  /** At least 16 hex digits, new for each decision. */
  readonly entropy: string;
}

/** The host's server, and what is on it. */
export interface Found {
  readonly server: Server;
  readonly readAt: number;
  readonly content: Content;
  /** Set if it is this host's mark. */
  readonly mark?: Mark;
  readonly hardware?: Hardware;
}

export type NodeSight = NodeObservation | { readonly kind: "foreign"; readonly node: NodeFacts };

/** The circumstances, once the host's server is known to be present or absent. */
export interface Turn extends Circumstances {
  readonly wanted: Wanted;
  readonly supplies: Supplies;
  readonly secretsDigest: string;
  readonly view: AccountView;
  readonly found?: Found;
  /** Why the server is gone, if the provider said. */
  readonly lossFault?: Fault;
  readonly node: NodeSight;
}

export type ServerTurn = Turn & { readonly found: Found };

export type ProviderAction =
  | { readonly kind: "read"; readonly id: string }
  | { readonly kind: "create"; readonly placement: number; readonly deadline: number }
  | { readonly kind: "verify" | "delete" | "rebuild" | "sweep" | "mark" | "unmark" | "reboot" }
  | { readonly kind: "power"; readonly on: boolean }
  | { readonly kind: "update"; readonly changes: readonly Change[] }
  | { readonly kind: "step"; readonly step: unknown };

export type ClusterAction = { readonly cluster: string } & (
  | { readonly kind: "drain" | "uncordon" | "deleteNode"; readonly node: NodeFacts }
  | {
      readonly kind: "configureNode";
      readonly node: NodeFacts;
      readonly providerID: string;
      readonly settings: NodeSettings;
    }
  | { readonly kind: "revokeToken"; readonly id: string }
);

export type StoreAction =
  | { readonly kind: "finalizer"; readonly present: boolean }
  | { readonly kind: "clearRequests"; readonly annotations: readonly string[] };

export type Action = ProviderAction | ClusterAction | StoreAction;

/** An action, and what each of its outcomes does to the record. */
export interface Attempt {
  readonly action: Action;
  /** Applied when the action begins. */
  readonly before?: RecordPatch;
  /** The record has to be stored before the action begins. */
  readonly writeFirst?: boolean;
  readonly accepted?: RecordPatch;
  /** Applied when it certainly had no effect. */
  readonly refused?: RecordPatch;
  /** The mark that the server should have afterwards. */
  readonly mark?: Mark;
  /** How soon its effect may show in a listing. */
  readonly settleMs?: number;
}

export interface Standing {
  readonly phase: HostPhase;
  /** `blocked` is `stalled` with no retry in sight: only a person can help. */
  readonly tone: "ready" | "working" | "unknown" | "stalled" | "blocked";
  readonly reason: string;
  readonly message: string;
  /** It takes one of the provider's `maxInFlight`. */
  readonly inFlight?: boolean;
  /** The host cannot be seen, so this says nothing of its health. */
  readonly unseen?: boolean;
}

export interface Awaiting {
  /** Decide again at this time. */
  readonly until?: number;
  /** Have a new listing by this time. */
  readonly listingAt?: number;
  readonly needs?: "permit" | "slot" | "leave";
}

export interface Note {
  readonly kind: "note";
  readonly patch: RecordPatch;
  readonly event?: HostEvent;
}

export interface HostEvent extends StoreEvent {
  readonly fault?: Fault;
  /** For the history and the log, and not worth a write of its own. */
  readonly minor?: boolean;
  /** The placement that had no stock. */
  readonly soldOut?: string;
  /** A person wants stock to be asked for again now. */
  readonly restock?: boolean;
}

/** A note changes the record, after which the host is decided again. The other two end the decision. */
export type Step =
  | Note
  | { readonly kind: "act"; readonly standing: Standing; readonly attempt: Attempt }
  | ({ readonly kind: "wait"; readonly standing: Standing } & Awaiting);

/** What has to happen to a host as a whole. `plan` lists it; the steps work towards it. */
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
  readonly reason: string;
  readonly changes?: readonly Difference[];
  /** It destroys a server that has run, outside a rolling update, so the guard counts it. */
  readonly counted?: boolean;
}

export function note(patch: RecordPatch, event?: HostEvent): Note {
  return { kind: "note", patch, event };
}

export function wait(standing: Standing, awaiting?: Awaiting): Step {
  return { kind: "wait", standing, ...awaiting };
}

export function working(phase: HostPhase, reason: string, message: string): Standing {
  return { phase, tone: "working", reason, message };
}

export function blocked(phase: HostPhase, reason: string, message: string): Step {
  return wait({ phase, tone: "blocked", reason, message });
}

export function ready(phase: HostPhase, message: string): Step {
  return wait({ phase, tone: "ready", reason: phase, message });
}

export function milestone(reason: string, message: string): HostEvent {
  return { type: "Normal", reason, message, minor: true };
}

export function warning(reason: string, message: string): HostEvent {
  return { type: "Warning", reason, message };
}

export function hasServer(turn: Turn): turn is ServerTurn {
  return turn.found !== undefined;
}

/** The phase of a host that nothing is being done to. */
export function restingPhase({ host, record }: Pick<Circumstances, "host" | "record">): HostPhase {
  return record.ran ? "Provisioned" : (host.status?.phase ?? "Pending");
}
