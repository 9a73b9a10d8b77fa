import {
  boundProvider,
  conditionOf,
  describeProvenance,
  type HistoryItem,
  historyName,
  isObjectResource,
  pastTense,
  type Resource,
  type SourceStatus,
} from "@hostwright/core";

/** One message for a person. */
export interface Notice {
  readonly event: "hold" | "stalled" | "account" | "source" | "destroyed";
  /** Whether it tells that the cause has gone. */
  readonly ended: boolean;
  readonly title: string;
  readonly detail?: string;
  /** What a person can run. */
  readonly command?: string;
  readonly count: number;
  /** The first fifty. */
  readonly names: readonly string[];
}

/** Something that lasts, with everything that it concerns. */
export interface Trouble extends Pick<Notice, "event" | "detail" | "command"> {
  /** The same for as long as the cause is. */
  readonly key: string;
  /** Such as "held at cloud (MassChange)". */
  readonly what: string;
  readonly names: readonly string[];
}

interface Told extends Pick<Trouble, "event" | "what" | "names"> {
  /** Those of the names that are over it. One that comes back is news. */
  readonly left?: readonly string[];
}

/** What people have been told. */
export interface Notified {
  readonly troubles: Readonly<Record<string, Told>>;
  /** The destructions from `since` on that were told. Those before it all were. */
  readonly since: number;
  readonly destroyed: readonly string[];
}

const namesShown = 50;
/** A person chose these, or another object's trouble causes them. */
const notTroubles = ["Paused", "Observing", "Forgotten", "WaitingForObject", "MemberStalled", "Renamed"];

function providerOf(resource: Resource): string | undefined {
  if (resource.kind === "Host") return boundProvider(resource);
  if (resource.kind === "HostPool") return resource.spec.template.spec.provider;
  return isObjectResource(resource) ? resource.spec.provider : undefined;
}

function troubleOf(resource: Resource): Trouble | undefined {
  const { kind, metadata, status } = resource;
  const names = [historyName({ kind, name: metadata.name })];
  const provider = kind === "HostProvider" ? metadata.name : providerOf(resource);
  const at = provider === undefined ? "" : ` at ${provider}`;
  const hold = status && "hold" in status ? status.hold : undefined;
  if (hold) {
    const command = `hostwright approve --provider ${provider}`;
    return {
      event: "hold",
      key: `hold/${provider}/${hold.reason}`,
      what: `held${at} (${hold.reason})`,
      detail: hold.message,
      command,
      names,
    };
  }
  const ready = conditionOf(status, "Ready");
  if (!ready || ready.status === "True" || notTroubles.includes(ready.reason)) return undefined;
  const { reason, message: detail } = ready;
  const stalled = conditionOf(status, "Stalled") !== undefined;
  if (kind === "HostProvider" || kind === "HostCluster") {
    const failing = stalled || (ready.status === "Unknown" && reason !== "Connecting");
    return failing ? { event: "account", key: `account/${names}`, what: "failing", detail, names } : undefined;
  }
  // What cannot be seen is its account's trouble.
  if (!stalled || ready.status === "Unknown") return undefined;
  const command = kind === "Host" ? `hostwright explain ${metadata.name}` : undefined;
  return {
    event: "stalled",
    key: `stalled/${provider}/${reason}`,
    what: `stalled${at} (${reason})`,
    detail,
    command,
    names,
  };
}

/** One trouble for each cause, however many objects it concerns. */
export function troublesOf(resources: readonly Resource[], source: SourceStatus | undefined): Trouble[] {
  const byKey = new Map<string, Trouble & { names: string[] }>();
  for (const trouble of resources.flatMap((resource) => troubleOf(resource) ?? [])) {
    if (!byKey.get(trouble.key)?.names.push(...trouble.names))
      byKey.set(trouble.key, { ...trouble, names: [...trouble.names] });
  }
  const [detail] = source?.problems ?? [];
  const unapplied = {
    event: "source",
    key: "source",
    what: "not in force",
    detail,
    names: [source?.source ?? ""],
  } as const;
  return [...byKey.values(), ...(detail === undefined ? [] : [unapplied])];
}

function about(
  names: readonly string[],
  [one, many]: readonly [string, string],
  what: string,
): Pick<Notice, "title" | "count" | "names"> {
  const { length } = names;
  const noun = names.every((name) => !name.includes("/")) ? "hosts" : "objects";
  const title = length === 1 ? `${names[0]} ${one} ${what}` : `${length} ${noun} ${many} ${what}`;
  return { title, count: length, names: names.toSorted().slice(0, namesShown) };
}

/** A notice, and what has been told once it is delivered. */
export interface News {
  readonly notice: Notice;
  readonly notified: Notified;
}

/** Those that are out of sight or are trying again, of which nobody can say yet that their trouble has ended. */
export function undecidedOf(resources: readonly Resource[]): Set<string> {
  const isUndecided = (resource: Resource): boolean => {
    const ready = conditionOf(resource.status, "Ready");
    return (
      ready !== undefined && ready.status !== "True" && !notTroubles.includes(ready.reason) && !troubleOf(resource)
    );
  };
  return new Set(resources.filter(isUndecided).map(({ kind, metadata }) => historyName({ kind, name: metadata.name })));
}

/** What has been told, with those that are now over it. */
export function withLeavers(
  notified: Notified,
  troubles: readonly Trouble[],
  undecided: ReadonlySet<string>,
): Notified {
  const byKey = new Map(troubles.map(({ key, names }) => [key, new Set(names)]));
  const entries = Object.entries(notified.troubles).map(([key, told]): [string, Told] => {
    const before = new Set(told.left);
    // A hold shows in the status whatever else is going on.
    const stays = (name: string): boolean =>
      byKey.get(key)?.has(name) || (told.event !== "hold" && undecided.has(name));
    const left = told.names.filter((name) => before.has(name) || !stays(name));
    return [key, left.length > before.size ? { ...told, left } : told];
  });
  const same = entries.every(([key, told]) => told === notified.troubles[key]);
  return same ? notified : { ...notified, troubles: Object.fromEntries(entries) };
}

/** The next thing to tell of what lasts: a cause that is new or has spread, or else one that all have left. */
export function nextTrouble(troubles: readonly Trouble[], notified: Notified): News | undefined {
  for (const { key, event, what, names, detail, command } of troubles) {
    const left = new Set(notified.troubles[key]?.left);
    const told = new Set(notified.troubles[key]?.names.filter((name) => !left.has(name)));
    const fresh = names.filter((name) => !told.has(name));
    if (fresh.length === 0) continue;
    const notice = { event, ended: false, ...about(fresh, ["is", "are"], what), detail, command };
    return {
      notice,
      notified: { ...notified, troubles: { ...notified.troubles, [key]: { event, what, names: [...told, ...fresh] } } },
    };
  }
  const over = Object.entries(notified.troubles).find(([, { names, left }]) => names.length === left?.length);
  if (!over) return undefined;
  const [key, { event, what, names }] = over;
  const { [key]: _over, ...rest } = notified.troubles;
  const now = event === "source" ? "in force again" : `no longer ${what}`;
  return {
    notice: { event, ended: true, ...about(names, ["is", "are"], now) },
    notified: { ...notified, troubles: rest },
  };
}

export function untold(destroyed: readonly HistoryItem[], notified: Notified): HistoryItem[] {
  const told = new Set(notified.destroyed);
  return destroyed.filter(({ id }) => !told.has(id));
}

/** Another manager's entries reach the store this late at most. */
export const latenessMs = 10 * 60_000;

/**
 * The next destructions to tell of, which have one cause.
 * @param destroyed The history's destructions from `notified.since` on, oldest first.
 */
export function nextDestruction(destroyed: readonly HistoryItem[], notified: Notified, now: number): News | undefined {
  const causeOf = (item: HistoryItem): string => JSON.stringify([item.action, item.reason, item.revision, item.actor]);
  const pending = untold(destroyed, notified);
  const [first] = pending;
  if (!first) return undefined;
  const alike = new Set(pending.filter((item) => causeOf(item) === causeOf(first)));
  const left = new Set(pending.filter((item) => !alike.has(item)));
  const since = Math.max(
    notified.since,
    Math.min(now - latenessMs, ...[...left].slice(0, 1).map(({ at }) => Date.parse(at))),
  );
  const provenance = describeProvenance(first);
  const detail = `Because ${first.reason}${provenance && ` (${provenance})`}.`;
  const names = [...new Set([...alike].map(historyName))];
  return {
    notice: {
      event: "destroyed",
      ended: false,
      ...about(names, ["was", "were"], pastTense(first.action)),
      detail,
      command: "hostwright history --destroyed",
    },
    notified: {
      ...notified,
      since,
      destroyed: destroyed.filter((item) => !left.has(item) && Date.parse(item.at) >= since).map(({ id }) => id),
    },
  };
}
