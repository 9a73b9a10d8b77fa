import type { Fault } from "@hostwright/errors";
import type { Goal } from "../contract/provider.ts";
import type { RequestName } from "../resources.ts";
import type { Hold } from "../status.ts";

/** An operation that was written down before it was begun. */
export interface Intent {
  readonly kind: "create" | "delete" | "rebuild" | Goal;
  readonly token: string;
  readonly at: number;
  /** Which type and place a create asked for. */
  readonly placement?: string;
  /** The provider took the request, so it is not sent again. */
  readonly accepted?: boolean;
}

export interface Setback {
  readonly fault: Fault;
  readonly attempts: number;
  /** Gone once the retry has begun. The fault stays in view until the host recovers. */
  readonly retryAt?: number;
  /** A digest of the spec and secrets that failed. Different ones are tried at once. */
  readonly inputs: string;
  /** The failed server, so that it counts once. */
  readonly serverId?: string;
}

export interface Installed {
  /** As in the mark. */
  readonly hash: string;
  /** What the hash covers, for showing a difference. Unknown if the record was rebuilt after the spec changed. */
  readonly fields?: Readonly<Record<string, unknown>>;
  /** A salted digest of boot data that came from secrets. */
  readonly secretData?: string;
}

/** Why a pool or a person wants a server destroyed. */
export interface Order {
  readonly reason: "roll" | "scale-down" | "repair" | "pool removal" | "vanished" | "request";
  /** For repairs of a physical host: the number of failures at which it is set aside. */
  readonly quarantineAt?: number;
}

export interface HistoryEntry {
  readonly at: string;
  readonly reason: string;
  readonly message: string;
}

/** What the engine knows of a host that a listing cannot tell. All that safety needs can be rebuilt from the mark. */
export interface HostRecord {
  readonly format: number;

  /** What may not change while the host has a server. */
  readonly bound?: { readonly provider: string; readonly identity: Readonly<Record<string, unknown>> };
  readonly serverId?: string;
  readonly token?: string;
  /** The token was stamped at enrolment and can serve the first install too. */
  readonly tokenUnspent?: boolean;
  /** The name that the running system has, whatever the Host is called now. */
  readonly hostname?: string;
  /** The Host that this record came from, until the server is marked anew. It stands in for a `previousName`. */
  readonly formerName?: string;
  /** The server has been in service, so it may hold data. */
  readonly ran?: boolean;
  readonly installed?: Installed;
  /** When the present create or install began, and with which placement. */
  readonly began?: { readonly at: number; readonly placement?: string };
  /** Servers that are gone for good, in case a late listing shows them again. */
  readonly retired?: readonly string[];
  /** The `adopt.serverId` that has been used up, or "" for an `adopt` without one. */
  readonly adopted?: string;
  /** The unmarked server that enrolment found on the hardware of a Host that says `adopt`. */
  readonly adoptee?: string;

  /** The physical machine may be overwritten. */
  readonly cleared?: boolean;
  /** It was found running while it should be Available, so it may be a pool's member. */
  readonly unexplained?: boolean;
  /** The mark was looked for on its disk, as only its name vouched for it. */
  readonly markSought?: boolean;
  readonly inspection?: "done" | "due";
  /** The provider's own notes. */
  readonly memory?: unknown;

  readonly intent?: Intent;
  /** The last accepted request whose effect is not yet seen. */
  readonly sent?: { readonly what: string; readonly at: number; readonly times: number };
  readonly failure?: Setback;
  /** A fault that waiting should cure. It is kept apart so that it neither hides nor counts as a failure. */
  readonly hiccup?: Setback;
  readonly wait?: { readonly reason: string; readonly since: number };

  readonly hold?: Hold;
  /** The destruction that the hold, the approval and the permit are for. They do not carry over to another. */
  readonly doom?: string;
  readonly approved?: boolean;
  /** The guard has counted this server's destruction. */
  readonly permitted?: boolean;
  /** What was confirmed before a replacement: the inputs' types and images, or the mark on the machine's disk. */
  readonly verified?: string;

  /** The pool that holds this physical host. */
  readonly claim?: string;
  /** Leave the pool. */
  readonly retire?: Order;
  readonly replace?: Order;
  readonly reboot?: boolean;
  /** When a repair rebooted it. */
  readonly rebootedAt?: number;
  /** Repairs that this physical machine has needed. */
  readonly strikes?: number;
  readonly quarantined?: boolean;
  readonly maintenance?: "on" | "off";
  /** A person let go of it at this generation. */
  readonly forgotten?: { readonly generation: number; readonly unmark?: boolean };
  /** The last value of each request annotation. */
  readonly requests?: Readonly<Partial<Record<RequestName, string>>>;

  readonly join?: { readonly cluster: string; readonly tokenId: string };
  readonly node?: { readonly cluster: string; readonly uid: string; readonly name: string; readonly joined?: boolean };
  /** The Node of a server that is gone. */
  readonly staleNode?: {
    readonly cluster: string;
    readonly uid: string;
    readonly name: string;
    readonly providerID?: string;
  };
  readonly drain?: { readonly stage: "pods" | "volumes" | "drained"; readonly since: number };

  readonly history?: readonly HistoryEntry[];
}

export type RecordPatch = Partial<HostRecord>;

/** A field that is undefined in the patch is removed. */
export function amend(record: HostRecord, patch: RecordPatch | undefined): HostRecord {
  if (!patch) return record;
  const amended: Record<string, unknown> = {};
  for (const key in record) if (!(key in patch)) amended[key] = record[key as keyof HostRecord];
  for (const [key, value] of Object.entries(patch)) if (value !== undefined) amended[key] = value;
  return amended as unknown as HostRecord;
}

/** The patch that removes these fields, or undefined if none is set. */
export function dropping(record: HostRecord, fields: readonly (keyof HostRecord)[]): RecordPatch | undefined {
  const present = fields.filter((field) => record[field] !== undefined);
  return present.length > 0 ? Object.fromEntries(present.map((field) => [field, undefined])) : undefined;
}

export function nodeLeftBehind({ node }: HostRecord, providerID: string | undefined): RecordPatch | undefined {
  return node && { node: undefined, staleNode: { cluster: node.cluster, uid: node.uid, name: node.name, providerID } };
}

/** Forgets the system that ran on a server, once that is deleted or being wiped. Its Node is left to be deleted. */
export function outOfService(record: HostRecord, providerID: string | undefined): RecordPatch {
  return {
    ...dropping(record, ["ran", "installed", "hostname", "began", "unexplained", "drain", "sent"]),
    ...dropping(record, ["replace", "reboot", "rebootedAt", "hold", "doom", "approved", "permitted", "verified"]),
    ...nodeLeftBehind(record, providerID),
  };
}

/** The cluster that has a Node of this host, whatever its spec says now. */
export function clusterOnRecord({ node, staleNode }: HostRecord): string | undefined {
  return (node ?? staleNode)?.cluster;
}

export function latestToken(record: HostRecord): string | undefined {
  return record.intent?.token ?? record.token;
}
