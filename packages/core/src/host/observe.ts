import type { Fault } from "@hostwright/errors";
import type { Server } from "../contract/server.ts";
import { isOurs } from "../mark.ts";
import type { HostRecord } from "./record.ts";
import { adopteeOf, type Fleet, type Wanted } from "./wanted.ts";

export interface Sighting {
  readonly server: Server;
  /** When it was last read in a way that cannot lag: by id, or in a consistent listing. */
  readonly readAt: number;
}

/** An account's newest complete listing, with what replies have shown since. */
export interface AccountView {
  /** When the listing began. */
  readonly listedAt: number;
  readonly servers: ReadonlyMap<string, Sighting>;
  /** Server ids by `markKey`. */
  readonly marked: ReadonlyMap<string, readonly string[]>;
  /** Server ids by name. */
  readonly named: ReadonlyMap<string, readonly string[]>;
  /** Servers that a read by id found gone, with the reason if there was one. */
  readonly gone: ReadonlyMap<string, Fault | undefined>;
}

export interface Unknown {
  readonly kind: "unknown";
  readonly reason: string;
  readonly message: string;
  /** Waiting will not cure it. */
  readonly needsPerson: boolean;
}

export type AccountSight = Unknown | { readonly kind: "known"; readonly view: AccountView };

export type Observation =
  | { readonly kind: "present"; readonly sighting: Sighting }
  /** The listing lacks a server that we know. That is not yet absence: a read by id has to agree. */
  | { readonly kind: "unlisted"; readonly id: string }
  | { readonly kind: "absent"; readonly fault?: Fault }
  | { readonly kind: "conflict"; readonly message: string };

export function markKey(fleet: string, host: string): string {
  return `${fleet}/${host}`;
}

function conflict(message: string): Observation {
  return { kind: "conflict", message };
}

function sightings(view: AccountView, ids: readonly string[] | undefined, record: HostRecord): Sighting[] {
  return (ids ?? []).flatMap((id) => (record.retired?.includes(id) ? [] : (view.servers.get(id) ?? [])));
}

function markedFor({ subject, spec }: Wanted, record: HostRecord, view: AccountView): Sighting[] {
  const under = (name: string): Sighting[] => sightings(view, view.marked.get(markKey(subject.fleet, name)), record);
  if (spec.previousName === undefined) return under(subject.name);
  // Once the host has its server, another under the old name is somebody else's.
  return [
    ...under(subject.name),
    ...under(spec.previousName).filter(({ server }) => !record.bound || server.id === record.serverId),
  ];
}

function describeOwner({ mark }: Server): string {
  return mark
    ? `carries the mark of host "${mark.host}" in fleet "${mark.fleet}" (format ${mark.format})`
    : "has no mark";
}

/** Adoption takes an unmarked server, or an orphan of our own fleet. */
function observeAdoptee(wanted: Wanted, id: string, view: AccountView, fleet: Fleet): Observation {
  const sighting = view.servers.get(id);
  if (!sighting) {
    return wanted.state === "Absent"
      ? { kind: "absent" }
      : conflict(`There is no server ${id} in this account to adopt.`);
  }
  const { mark } = sighting.server;
  const free = !mark || (isOurs(mark, wanted.subject.fleet) && !fleet.hosts.has(mark.host));
  return free ? { kind: "present", sighting } : conflict(`Server ${id} ${describeOwner(sighting.server)}.`);
}

function observeWithoutMark(wanted: Wanted, record: HostRecord, view: AccountView, fleet: Fleet): Observation {
  const { adopt } = wanted.spec;
  const adoptee = adopt?.serverId?.toString() ?? (adopt && record.adoptee);
  const recorded = record.serverId === undefined ? undefined : view.servers.get(record.serverId);
  if (adoptee !== undefined && (record.adopted !== adopteeOf(wanted) || recorded?.server.id === adoptee)) {
    return observeAdoptee(wanted, adoptee, view, fleet);
  }
  const lettingGo = record.intent?.kind === "release" || record.intent?.kind === "abandon";
  if (recorded && !lettingGo) {
    const { server } = recorded;
    return conflict(`Server ${server.id} ${describeOwner(server)} now. To take it back, set adopt.serverId.`);
  }
  // Another fleet may use the same names.
  const namesake = sightings(view, view.named.get(wanted.subject.hostname), record).find(
    ({ server }) => server.state !== "deleting" && (!server.mark || server.mark.fleet === wanted.subject.fleet),
  )?.server;
  // Enrolment tells by the hardware whether a namesake is the machine to adopt.
  const sought = adopt !== undefined && adoptee === undefined && record.adopted === undefined;
  if (namesake && wanted.state !== "Absent" && !sought) {
    return conflict(
      `Server ${namesake.id} is named ${namesake.name} and ${describeOwner(namesake)}. Set adopt.serverId to take it over, or rename one of the two.`,
    );
  }
  return { kind: "absent", fault: record.serverId === undefined ? undefined : view.gone.get(record.serverId) };
}

/** Our own accepted removal is an answer by id, and a consistent listing cannot be late with the other. */
function removedByUs({ provider }: Wanted, { intent }: HostRecord): boolean {
  return (
    provider.consistentListing && intent?.accepted === true && (intent.kind === "release" || intent.kind === "abandon")
  );
}

/** Which server, if any, is this host's. */
export function observe(wanted: Wanted, record: HostRecord, view: AccountView, fleet: Fleet): Observation {
  const { provider, subject } = wanted;
  const located = provider.kind === "physical" ? provider.locate?.(subject.spec) : undefined;
  if (located !== undefined) {
    const sighting = view.servers.get(located);
    return sighting ? { kind: "present", sighting } : { kind: "absent" };
  }

  const { serverId } = record;
  if (
    serverId !== undefined &&
    !view.servers.has(serverId) &&
    !view.gone.has(serverId) &&
    !removedByUs(wanted, record)
  ) {
    return { kind: "unlisted", id: serverId };
  }
  const marked = markedFor(wanted, record, view);
  const live = marked.length > 1 ? marked.filter(({ server }) => server.state !== "deleting") : marked;
  const ids = new Set(live.map(({ server }) => server.id));
  if (ids.size > 0 && serverId !== undefined && view.servers.has(serverId)) ids.add(serverId);
  if (ids.size > 1) {
    return conflict(
      `Servers ${[...ids].sort().join(" and ")} are both this host's. Delete or unmark the one not wanted.`,
    );
  }
  const sighting = live[0] ?? marked[0];
  return sighting ? { kind: "present", sighting } : observeWithoutMark(wanted, record, view, fleet);
}
