import type { HistoryAction, HistoryItem } from "./item.ts";

export interface HistoryQuery {
  /** An object's name or a server's id. */
  readonly name?: string;
  readonly destroyed?: boolean;
}

/**
 * The entries that a person asked for, oldest first. Of one that was recorded again, as after a crash or a refusal, the
 * last counts. A destruction that was called off is not among the destroyed.
 */
export function selectHistory(items: readonly HistoryItem[], { name, destroyed }: HistoryQuery = {}): HistoryItem[] {
  const entries = new Map<string, HistoryItem>();
  const cancels = new Map<string, HistoryItem>();
  for (const item of items) {
    const latest = item.action === "cancel" ? cancels : entries;
    const named = name === undefined || item.name === name || item.serverId === name;
    if (named && item.at > (latest.get(item.id)?.at ?? "")) latest.set(item.id, item);
  }
  return [...entries.values()]
    .flatMap((item) => {
      const cancel = cancels.get(item.id);
      if (cancel && cancel.at >= item.at) return destroyed ? [] : [item, cancel];
      return destroyed && !item.destroys ? [] : item;
    })
    .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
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
  service: "serviced",
  powerOff: "powered off",
  drain: "drained",
  abandon: "let go unwiped",
  hold: "held",
  vanish: "found gone",
  approve: "approved",
  cancel: "spared",
  "request-retry": "asked to retry",
  "request-forget": "forgotten",
  "request-maintain": "asked for maintenance",
  "request-cancel": "asked to cancel",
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
