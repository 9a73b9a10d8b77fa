import type { HistoryAction, HistoryItem } from "./item.ts";

export interface HistoryQuery {
  /** An object's name or a server's id. */
  readonly name?: string;
  readonly destroyed?: boolean;
}

/**
 * The entries that a person asked for, oldest first. One that was recorded twice, as around a crash, shows once. A
 * destruction that was called off is not among the destroyed.
 */
export function selectHistory(items: readonly HistoryItem[], { name, destroyed }: HistoryQuery = {}): HistoryItem[] {
  const cancelled = new Set(items.filter(({ action }) => action === "cancel").map(({ id }) => id));
  const seen = new Set<string>();
  return items
    .filter((item) => name === undefined || item.name === name || item.serverId === name)
    .filter(({ destroys, id }) => !destroyed || (destroys && !cancelled.has(id)))
    .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)))
    .filter(({ id, action }) => !seen.has(id + action) && seen.add(id + action));
}

const pastTenses: Readonly<Record<HistoryAction, string>> = {
  create: "created",
  adopt: "adopted",
  delete: "deleted",
  rebuild: "installed anew",
  wipe: "wiped",
  install: "installed",
  release: "released",
  unenrol: "unenrolled",
  inspect: "rebooted for inspection",
  reboot: "rebooted",
  resize: "stopped for a change",
  powerOff: "powered off",
  drain: "drained",
  hold: "held",
  vanish: "found gone",
  approve: "approved",
  cancel: "spared",
  "request-retry": "asked to retry",
  "request-forget": "forgotten",
  "request-maintain": "asked for maintenance",
  "request-reboot": "asked to reboot",
  "request-replace": "asked to be replaced",
};

/** A Host by its name, and any other object as `Kind/name`. */
export function historyName({ kind, name }: Pick<HistoryItem, "kind" | "name">): string {
  return kind === "Host" ? name : `${kind}/${name}`;
}

export function pastTense(action: HistoryAction): string {
  return pastTenses[action] ?? action;
}

/** Such as "in 4f2a9c1 by NAME, approved by NAME". Empty where nothing is known. */
export function describeProvenance({ revision, actor, approvedBy }: HistoryItem): string {
  const change = [revision && `in ${revision.slice(0, 12)}`, actor && `by ${actor}`].filter(Boolean).join(" ");
  return [change, approvedBy && `approved by ${approvedBy}`].filter(Boolean).join(", ");
}

/** As an Event and `explain` say it. */
export function describeEntry(item: HistoryItem): string {
  const { kind, name, serverId, action, reason } = item;
  const provenance = describeProvenance(item);
  const what = `${kind} ${name}${serverId === undefined ? "" : ` (${serverId})`} was ${pastTense(action)}`;
  return `${what}: ${reason.replace(/\.$/, "")}${provenance && ` (${provenance})`}.`;
}
