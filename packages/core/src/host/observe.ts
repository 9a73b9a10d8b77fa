import type { Gone, Server, UnreadableServer } from "../contract/server.ts";
import { isOurs, type Mark } from "../mark.ts";
import type { Reason } from "../reasons.ts";
import { isRemoved } from "../resources.ts";
import type { HostRecord } from "./record.ts";
import { bindingOf, firmBinding, settledState } from "./state.ts";
import { asksToAdopt, type Fleet, type Wanted } from "./wanted.ts";

export interface Sighting<Item = Server> {
  readonly item: Item;
  /** When it was last read in a way that cannot lag: by id, or in a consistent listing. */
  readonly readAt: number;
  /** Listings lack it, and only a read by id shows it. */
  readonly unlisted?: boolean;
}

/** An account's newest complete listing, with what replies have shown since. */
export interface AccountView<Item = Server> {
  /** When the listing began. */
  readonly listedAt: number;
  readonly items: ReadonlyMap<string, Sighting<Item>>;
  /** Ids by each of `markKeysOf`. */
  readonly marked: ReadonlyMap<string, readonly string[]>;
  /** Ids by name. */
  readonly named: ReadonlyMap<string, readonly string[]>;
  /** What a read by id has found gone. */
  readonly gone: ReadonlyMap<string, Gone>;
  /** Unmarked servers that the listing showed and `items` lacks. */
  readonly unreadable?: readonly UnreadableServer[];
}

export interface Unknown {
  readonly kind: "unknown";
  readonly reason: Reason;
  readonly message: string;
  /** Waiting will not cure it. */
  readonly needsPerson: boolean;
}

export type AccountSight = Unknown | { readonly kind: "known"; readonly view: AccountView };

export type Observation =
  | { readonly kind: "present"; readonly sighting: Sighting }
  /** The listing lacks a server that we know. That is not yet absence: a read by id has to agree. */
  | { readonly kind: "unlisted"; readonly id: string }
  | { readonly kind: "absent"; readonly gone?: Gone }
  | { readonly kind: "conflict"; readonly message: string };

export function markKey(fleet: string, host: string): string {
  return `${fleet}/${host}`;
}

/** The keys under which an account's view files a mark. */
export function markKeysOf({ fleet, host, formerHost }: Mark): string[] {
  return formerHost === undefined ? [markKey(fleet, host)] : [markKey(fleet, host), markKey(fleet, formerHost)];
}

/** Whether the mark names this Host, by its name or its previous name. */
export function isMarkOf(mark: Mark | undefined, { subject, spec }: Wanted, fleet: Fleet): mark is Mark {
  if (!isOurs(mark, subject.fleet)) return false;
  const isOwn = (name: string | undefined): boolean =>
    name !== undefined && [subject.name, spec.previousName].includes(name);
  // The former name ties it to a rename that is reverted, or that is followed by a second.
  const renamed = fleet.hosts.get(mark.host);
  return isOwn(mark.host) || (isOwn(mark.formerHost) && (!renamed || isRemoved(renamed)));
}

function conflict(message: string): Observation {
  return { kind: "conflict", message };
}

function sightings(view: AccountView, ids: readonly string[] | undefined, record: HostRecord): Sighting[] {
  return (ids ?? []).flatMap((id) => (record.retired?.includes(id) ? [] : (view.items.get(id) ?? [])));
}

function markedFor(wanted: Wanted, record: HostRecord, view: AccountView, fleet: Fleet): Sighting[] {
  const { subject, spec } = wanted;
  const under = (name: string | undefined): readonly string[] =>
    (name !== undefined && view.marked.get(markKey(subject.fleet, name))) || [];
  const binding = firmBinding(record.state);
  // A backup may know only of a server that was replaced by a later one.
  const outdatedBy = ({ token = "" }: Mark): boolean =>
    !binding || (view.gone.has(binding.serverId ?? "") && token > (binding.token ?? ""));
  return sightings(view, [...new Set([...under(subject.name), ...under(spec.previousName)])], record).filter(
    ({ item: { id, mark } }) =>
      // A server under a former name is somebody else's once the host has its own, or another Host has that name.
      mark?.host === subject.name ||
      (isMarkOf(mark, wanted, fleet) &&
        (id === binding?.serverId || (outdatedBy(mark) && !fleet.hosts.has(mark.host)))),
  );
}

function describeOwner({ mark }: Server): string {
  return mark
    ? `carries the mark of host "${mark.host}" in fleet "${mark.fleet}" (format ${mark.format})`
    : "has no mark";
}

/** Adoption takes an unmarked server, or an orphan of our own fleet. */
function observeAdoptee(wanted: Wanted, id: string, view: AccountView, fleet: Fleet): Observation {
  const sighting = view.items.get(id);
  if (!sighting) {
    return wanted.state === "Absent"
      ? { kind: "absent" }
      : conflict(`There is no server ${id} in this account to adopt.`);
  }
  const { mark } = sighting.item;
  const free = !mark || (isOurs(mark, wanted.subject.fleet) && !fleet.hosts.has(mark.host));
  return free ? { kind: "present", sighting } : conflict(`Server ${id} ${describeOwner(sighting.item)}.`);
}

function observeWithoutMark(wanted: Wanted, record: HostRecord, view: AccountView, fleet: Fleet): Observation {
  const { adopt } = wanted.spec;
  const state = settledState(record.state);
  const serverId = bindingOf(state)?.serverId;
  const recorded = serverId === undefined ? undefined : view.items.get(serverId);
  // Enrolment finds the machine that an `adopt` without an id means.
  const takingOver = state.kind === "Creating" || state.kind === "Foreign" || state.kind === "Adopting";
  const enrolled = adopt && takingOver ? recorded?.item.id : undefined;
  const adoptee = adopt?.serverId?.toString() ?? enrolled;
  const unreadable = view.unreadable?.find(
    ({ id, name }) => id === adoptee || (name === wanted.subject.hostname && wanted.state !== "Absent"),
  );
  if (unreadable) {
    const { id, name, problem } = unreadable;
    return conflict(
      `Server ${id} is named ${name} and has no mark, and the provider's record of it cannot be read: ${problem}.`,
    );
  }
  if (adoptee !== undefined && (asksToAdopt(wanted, record) || recorded?.item.id === adoptee)) {
    return observeAdoptee(wanted, adoptee, view, fleet);
  }
  if (recorded && firmBinding(state) && !(state.kind === "Deleting" && wanted.provider.kind === "physical")) {
    const server = recorded.item;
    return conflict(`Server ${server.id} ${describeOwner(server)} now. To take it back, set adopt.serverId.`);
  }
  // Another fleet may use the same names.
  const namesake = sightings(view, view.named.get(wanted.subject.hostname), record).find(
    ({ item: server }) => server.state !== "deleting" && (!server.mark || server.mark.fleet === wanted.subject.fleet),
  )?.item;
  // Enrolment tells by the hardware whether a namesake is the machine to adopt.
  const sought = adoptee === undefined && asksToAdopt(wanted, record);
  if (namesake && wanted.state !== "Absent" && !sought) {
    return conflict(
      `Server ${namesake.id} is named ${namesake.name} and ${describeOwner(namesake)}. Set adopt.serverId to take it over, or rename one of the two.`,
    );
  }
  return { kind: "absent", gone: serverId === undefined ? undefined : view.gone.get(serverId) };
}

/** Our own accepted removal is an answer by id, and a consistent listing cannot be late with the other. */
function removedByUs({ provider }: Wanted, { state }: HostRecord): boolean {
  return provider.consistentListing && state.kind === "Deleting" && state.accepted === true;
}

/** Which server, if any, is this host's. */
export function observe(wanted: Wanted, record: HostRecord, view: AccountView, fleet: Fleet): Observation {
  const { provider, subject } = wanted;
  const located = provider.kind === "physical" ? provider.locate?.(subject.spec) : undefined;
  if (located !== undefined) {
    const sighting = view.items.get(located);
    return sighting ? { kind: "present", sighting } : { kind: "absent" };
  }

  const serverId = bindingOf(record.state)?.serverId;
  if (serverId !== undefined && !view.items.has(serverId) && !view.gone.has(serverId) && !removedByUs(wanted, record)) {
    return { kind: "unlisted", id: serverId };
  }
  const marked = markedFor(wanted, record, view, fleet);
  const live = marked.length > 1 ? marked.filter(({ item: server }) => server.state !== "deleting") : marked;
  const ids = new Set(live.map(({ item: server }) => server.id));
  if (ids.size > 0 && firmBinding(record.state) && serverId !== undefined && view.items.has(serverId))
    ids.add(serverId);
  if (ids.size > 1) {
    return conflict(
      `Servers ${[...ids].sort().join(" and ")} are both this host's. Delete or unmark the one not wanted.`,
    );
  }
  const sighting = live[0] ?? marked[0];
  return sighting ? { kind: "present", sighting } : observeWithoutMark(wanted, record, view, fleet);
}
