import {
  boundProvider,
  conditionOf,
  type Host,
  isObjectResource,
  objectRecordOf,
  type Reason,
  type Resource,
  recordOf,
  type Summary,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { mainAddress } from "../view/addresses.ts";
import type { HostRow, Page, Row, Tone, Verdict } from "./model.ts";

/** The most pressing first. */
export const tones: readonly Tone[] = ["blocked", "stalled", "unknown", "working", "ready"];

export interface Judged {
  readonly resource: Resource;
  readonly verdict: Verdict;
}

export interface Listed {
  readonly host: Host;
  readonly row: HostRow;
}

/** What is overdue or tried again may still come right. */
const passingReasons: readonly string[] = [
  "Capacity",
  "DrainOverdue",
  "MemberStalled",
  "RepairStopped",
  "RolloutStopped",
  "ScalingStopped",
  "Deleting",
] satisfies Reason[];

/** Both tones have the same condition. They are told apart by what is stored, so that all replicas agree. */
function stuckTone(resource: Resource, reason: string): Tone {
  const ofObject = isObjectResource(resource) ? objectRecordOf(resource) : undefined;
  const { wait, failure } = (resource.kind === "Host" ? recordOf(resource) : ofObject) ?? {};
  const retried = reason === "OperationFailed" && failure !== undefined;
  const leftToPool =
    reason === "Vanished" && resource.kind === "Host" && resource.status?.pool && !resource.status.hold;
  return retried || leftToPool || wait?.reason === reason || passingReasons.includes(reason) ? "stalled" : "blocked";
}

function storedTone({ status }: Resource): Tone {
  if (conditionOf(status, "Stalled")) return "stalled";
  const ready = conditionOf(status, "Ready")?.status;
  return ready === "True" ? "ready" : ready === "False" ? "working" : "unknown";
}

/** What another replica leads has no summary here, and is told from its stored conditions. */
export function verdictOf(resource: Resource, summary: Summary | undefined): Verdict {
  const { reason = "Pending", message = "It has not been looked at yet." } =
    summary ?? conditionOf(resource.status, "Ready") ?? {};
  const tone = summary?.severity ?? storedTone(resource);
  return { tone: tone === "stalled" || tone === "blocked" ? stuckTone(resource, reason) : tone, reason, message };
}

export function rowOf({ host, summary }: HostView): HostRow {
  const { metadata, status } = host;
  const { tone, reason, message } = verdictOf(host, summary);
  return {
    name: metadata.name,
    provider: boundProvider(host),
    pool: status?.pool,
    phase: status?.phase ?? "Pending",
    tone,
    reason,
    message,
    address: mainAddress(status),
    held: status?.hold !== undefined,
    drifted: conditionOf(status, "Drifted") !== undefined,
  };
}

/**
 * Trouble first, then by name with web-2 before web-10.
 * @param exact Names that were asked for in full. They come before all others.
 */
export function inOrder<T extends { readonly row: Row }>(listed: readonly T[], exact: readonly string[] = []): T[] {
  const keyOf = ({ tone, name }: Row): string =>
    (exact.includes(name) ? "0" : "1") +
    tones.indexOf(tone) +
    name.replace(/\d+\b/g, (digits) => digits.padStart(10, "0"));
  return listed
    .map((item) => ({ item, key: keyOf(item.row) }))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ item }) => item);
}

const pageSize = 50;

/** A page past the end gives the last one, since a live list shrinks under its reader. */
export function pageOf<T, R>(all: readonly T[], askedPage: number, show: (item: T) => R): Page<R> {
  const page = Math.max(1, Math.min(askedPage, Math.ceil(all.length / pageSize)));
  return { count: all.length, page, pageSize, rows: all.slice((page - 1) * pageSize, page * pageSize).map(show) };
}
