import type { Consent, Disruption } from "../disruption/disruption.ts";
import type { Cause } from "../reasons.ts";
import { type Host, poolLabel } from "../resources.ts";
import { type Hold, recordFormat } from "../status.ts";
import { type Aside, asStale, emptyRecord, type HostRecord, type RetryState } from "./record.ts";
import {
  type Binding,
  type Disruptable,
  firmBinding,
  type HostState,
  type InService,
  type KnownNode,
  type Order,
  type Settled,
  type System,
} from "./state.ts";

interface OrderV1 {
  readonly reason: keyof typeof orderCauses;
  readonly quarantineAt?: number;
}

/** A record of format 1, as far as format 2 has a use for it. */
interface RecordV1 extends Pick<HostRecord, "format" | "adopted" | "retired" | "requests" | "history" | "staleNode"> {
  readonly bound?: Pick<Binding, "provider" | "identity">;
  readonly serverId?: string;
  readonly token?: string;
  readonly tokenUnspent?: boolean;
  readonly hostname?: string;
  readonly formerName?: string;
  readonly ran?: boolean;
  readonly installed?: System["installed"];
  readonly began?: { readonly at: number; readonly placement?: string };
  readonly unexplained?: boolean;
  readonly inspection?: Binding["inspection"];
  readonly memory?: unknown;
  readonly intent?: {
    readonly kind:
      | "create"
      | "delete"
      | "rebuild"
      | "verify"
      | "inspect"
      | "adopt"
      | "install"
      | "wipe"
      | "release"
      | "abandon";
    readonly token: string;
    readonly at: number;
    readonly placement?: string;
    readonly accepted?: boolean;
  };
  readonly sent?: { readonly what: string; readonly at: number };
  readonly failure?: RetryState;
  readonly hiccup?: RetryState;
  readonly hold?: Hold;
  /** Such as "delete: its state is Absent". */
  readonly doom?: string;
  readonly approved?: boolean;
  readonly permitted?: boolean;
  readonly claim?: string;
  readonly retire?: OrderV1;
  readonly replace?: OrderV1;
  readonly reboot?: boolean;
  readonly rebootedAt?: number;
  readonly strikes?: number;
  readonly quarantined?: boolean;
  readonly maintenance?: "on" | "off";
  readonly forgotten?: { readonly generation: number; readonly unmark?: boolean };
  readonly join?: { readonly cluster: string; readonly tokenId: string };
  readonly node?: KnownNode;
  readonly drain?: { readonly stage: "pods" | "volumes" | "drained"; readonly since: number };
}

const orderCauses = {
  roll: "Roll",
  "scale-down": "ScaleDown",
  repair: "Repair",
  "pool removal": "PoolRemoved",
  vanished: "Vanished",
  request: "Request",
} as const;

/** Format 1 named a destruction by these words. */
const doomCauses: Readonly<Record<string, Cause>> = {
  "it was removed, with deletionPolicy Delete": "HostRemoved",
  "its state is Absent": "WantedAbsent",
  "its state is Available": "WantedAvailable",
  "an install-time field changed, with updatePolicy Replace": "Outdated",
};

/** Older than any date in a mark, so that the mark wins, and yet a date, so that it reaches the mark. */
const longAgo = 1;

function orderOf(old: OrderV1 | undefined): Order | undefined {
  const rolls = old?.reason === "roll" || undefined;
  return old && { cause: orderCauses[old.reason], quarantineAt: old.quarantineAt, exchanged: rolls, makesRoom: rolls };
}

function systemOf(old: RecordV1, isMember: boolean): System {
  const { began, adopted, hostname, installed, node, rebootedAt } = old;
  const replace = orderOf(old.replace);
  const unscheduled = (isMember && replace?.cause === "Request" && !old.intent) || undefined;
  const reboot = rebootedAt === undefined ? "Request" : "Repair";
  return {
    origin: began ? "installed" : adopted === undefined ? "recovered" : "adopted",
    hostname,
    installed,
    startedAt: began?.at,
    node,
    predatesCheck: (isMember && old.ran) || undefined,
    unclaimed: old.unexplained,
    replace: replace && { ...replace, unscheduled },
    reboot: old.reboot ? reboot : undefined,
    repairBeganAt: rebootedAt,
  };
}

/** An unknown machine is asked about anew: format 1 took one that was off for empty, and kept approvals for ever. */
function consentOf({ hold, approved, permitted }: RecordV1): Consent {
  return {
    hold: hold?.reason === "UnknownMachine" ? undefined : hold,
    approved: approved ? ["MassChange"] : undefined,
    permittedAt: permitted ? longAgo : undefined,
  };
}

/** The destruction that was asked for, held or begun, if any. */
function disrupting(old: RecordV1, from: Disruptable): HostState {
  const { intent, doom, retire, replace, claim } = old;
  const begun = intent?.kind === "delete" || intent?.kind === "rebuild" || intent?.kind === "wipe" ? intent : undefined;
  if (!doom && !begun) return from;
  const [doomed, words = ""] = doom?.split(/: (.*)/) ?? [];
  const order = retire ?? replace;
  const unasked = order ? (retire ? (claim ? "wipe" : "delete") : "replace") : "delete";
  // Its Node was deleted before a rebuild was sent.
  const unsent = begun?.kind === "rebuild" && old.node !== undefined;
  const disruption: Disruption = {
    operation: (begun?.kind as Disruption["operation"] | undefined) ?? "delete",
    provisional: begun ? undefined : true,
    verb: (doomed as Disruption["verb"] | undefined) ?? unasked,
    cause: doomCauses[words] ?? (order ? orderCauses[order.reason] : "WantedAbsent"),
    since: begun?.at ?? 0,
    consent: consentOf(old),
    drain: old.drain,
    startedAt: begun?.at,
    sentAt: unsent ? undefined : begun?.at,
  };
  return { kind: "Disrupting", from, disruption };
}

function inService(old: RecordV1, binding: Binding, system: System): HostState {
  const { sent, drain, maintenance, doom } = old;
  if (doom?.startsWith("recreate")) return { kind: "Vanished", binding, system, consent: consentOf(old) };
  const cause = old.rebootedAt === undefined ? "Request" : "Repair";
  const from: InService = {
    kind: "InService",
    binding,
    system,
    outage: sent?.what === "reboot" ? { cause, since: sent.at } : undefined,
    drained: (maintenance !== undefined && drain?.stage === "drained") || undefined,
  };
  return disrupting(old, from);
}

/** Whether the wipe or install that is under way is the first since the machine was enrolled. */
function isFirstOverwrite({ history = [] }: RecordV1): true | undefined {
  const steps = history.filter(({ reason }) => ["Enrolled", "Provisioning", "Wiping"].includes(reason));
  return steps.at(-2)?.reason === "Enrolled" || undefined;
}

function stateOf(old: RecordV1, isMember: boolean): HostState {
  const { bound, intent, ran, began, serverId, memory, inspection, formerName } = old;
  const token = intent?.token || old.token;
  if (!bound) return { kind: "Unbound", lastToken: token, replacing: old.retired || isMember ? {} : undefined };
  const binding = { ...bound, serverId, token, memory, inspection, formerName };
  const system = systemOf(old, isMember);
  const since = intent?.at ?? began?.at ?? 0;
  const foreign = { kind: "Foreign", binding, since, tokenUnspent: old.tokenUnspent } as const;
  switch (intent?.kind) {
    case "create":
      return {
        kind: "Creating",
        binding,
        sent: { at: since, placement: intent.placement },
        system: ran ? system : undefined,
      };
    case "adopt":
      return { kind: "Adopting", binding, since, system: ran ? system : undefined };
    case "install":
      return {
        kind: "Installing",
        binding,
        system: { ...system, installed: undefined },
        since,
        unvouched: isFirstOverwrite(old),
      };
    case "release":
    case "abandon":
      return { kind: "Deleting", binding, since, accepted: intent.accepted, unwiped: intent.kind === "abandon" };
    case "inspect": {
      const consent = { approved: ["UnknownMachine" as const] };
      const disruption = {
        operation: "inspect",
        verb: "inspect",
        cause: "HardwareUnknown",
        since,
        startedAt: since,
        consent,
      } as const;
      return { kind: "Disrupting", from: foreign, disruption };
    }
  }
  if (intent?.kind === "rebuild" && intent.accepted)
    return { kind: "Installing", binding, system, since, awaitsRebuild: true };
  if (ran) return serverId === undefined ? { kind: "Creating", binding, system } : inService(old, binding, system);
  if (intent?.kind === "wipe") return { kind: "Wiping", binding, since, unvouched: isFirstOverwrite(old) };
  if (serverId === undefined) return { kind: "Creating", binding };
  if (began?.placement === undefined) return foreign;
  return disrupting(old, {
    kind: "Installing",
    binding,
    system,
    since: began.at,
    created: { placement: began.placement },
  });
}

function asideOf({ forgotten, maintenance, quarantined }: RecordV1): Aside | undefined {
  if (forgotten) return "forgotten";
  if (maintenance) return maintenance === "off" ? "maintenance-powered-off" : "maintenance";
  return quarantined ? "quarantined" : undefined;
}

function retryOf(old: RetryState | undefined): RetryState | undefined {
  return old && { fault: old.fault, attempts: old.attempts, retryAt: old.retryAt, inputs: old.inputs };
}

function fromFormat1(old: RecordV1, { metadata, spec }: Host): HostRecord {
  const { forgotten, claim, retire, join, staleNode } = old;
  const managed = stateOf(old, claim !== undefined || metadata.labels?.[poolLabel] !== undefined);
  const from = (managed.kind === "Disrupting" ? managed.from : managed) as Settled;
  const pending = forgotten?.unmark ? "unmark" : old.bound && "note";
  const aside = asideOf(old);
  const record: HostRecord = {
    format: recordFormat,
    state: forgotten ? { kind: "Released", from, generation: forgotten.generation, since: 0, pending } : managed,
    member: claim || retire ? { claim, leave: orderOf(retire) } : undefined,
    aside: aside && { value: aside, at: longAgo },
    removal: spec.deletionPolicy === "Delete" ? { value: "host", at: longAgo } : undefined,
    repairs: old.strikes,
    adopted: old.adopted,
    retired: old.retired,
    joinToken: join && { cluster: join.cluster, id: join.tokenId },
    staleNode: staleNode && asStale(staleNode),
    failure: retryOf(old.failure),
    transientError: retryOf(old.hiccup),
    requests: old.requests,
    history: old.history,
  };
  return JSON.parse(JSON.stringify(record));
}

const migrated = new WeakMap<object, HostRecord>();

/** A Host's record in the present format. One of format 1 is stored in the new format with its next status. */
export function recordOf(host: Host): HostRecord {
  const stored = host.status?.record;
  if (!stored) return emptyRecord;
  if (stored.format !== 1) return stored as HostRecord;
  const record = migrated.get(stored) ?? fromFormat1(stored as RecordV1, host);
  migrated.set(stored, record);
  return record;
}

/** The HostProvider that has the host's server, whichever one its Host names now. */
export function boundProvider(host: Host): string {
  return firmBinding(recordOf(host).state)?.provider ?? host.spec.provider;
}
