import { checkResource, describeProblem, type References } from "../checks.ts";
import { commonStatus, type Summary } from "../conditions.ts";
import { type ClockStep, wallTime } from "../contract/clock.ts";
import type { Server } from "../contract/server.ts";
import { minute } from "../duration.ts";
import type { AccountSight } from "../host/observe.ts";
import type { HostRecord } from "../host/record.ts";
import { canonicalAddress } from "../ip.ts";
import { isOurs, type Mark } from "../mark.ts";
import type { HostAddressPool } from "../resources.ts";
import { type AddressWait, type Allocation, type HostAddressPoolStatus, recordFormat } from "../status.ts";
import { holderKey } from "./given.ts";
import { addressesOf, decodeAddresses, isWithin, spansOf } from "./ranges.ts";

export interface AddressHolder {
  readonly name: string;
  readonly record: HostRecord;
  /** Whether it is to run a system with an address of this pool. Undefined while that is not known. */
  readonly wants?: boolean;
}

/** What one manager sees of a provider that it leads. */
export interface Survey {
  readonly provider: string;
  readonly sight: AccountSight;
  /** Its marks are not in its listing, so only a Host can tell what its server has. */
  readonly marksByName: boolean;
  readonly hosts: readonly AddressHolder[];
}

export interface AddressInput {
  readonly pool: HostAddressPool;
  readonly references: References;
  readonly surveys: readonly Survey[];
  /** The addresses that the inventory names by hand. */
  readonly named: ReadonlySet<string>;
  /** Until when more objects of the newest revision may be applied. */
  readonly arrivingUntil: number;
  /** Names this manager's present question to the others. */
  readonly round: string;
  readonly now: number;
  readonly clockStep?: ClockStep;
}

export interface AddressPlan {
  readonly status: HostAddressPoolStatus;
  readonly summary: Summary;
}

type Table = Map<string, Allocation>;

/** A Host may have been removed while its server was being created, and a listing shows that this late at most. */
const lingerMs = 2 * minute;

function serversOf({ sight }: Survey): Server[] {
  return sight.kind === "known" ? [...sight.view.items.values()].map(({ item }) => item) : [];
}

/** The marks of its own fleet. A machine that has been wiped may still show its old one. */
function marksOf(survey: Survey, { references }: AddressInput): Mark[] {
  const fleet = references.hostProviders.get(survey.provider)?.spec.fleet ?? "";
  const clean = new Set(survey.hosts.filter(({ record }) => record.state.kind === "Clean").map(({ name }) => name));
  return serversOf(survey).flatMap(({ mark }) => (isOurs(mark, fleet) && !clean.has(mark.host) ? [mark] : []));
}

/** The addresses that servers have, by their marks and their Hosts' records. The records count where the two differ. */
function claimsOf(input: AddressInput): Table {
  const { surveys } = input;
  const claim = (provider: string, host: string, addresses: string | undefined): Allocation[] =>
    decodeAddresses(addresses).map((address) => ({ address, host, provider, used: true }));
  const claims = [
    ...surveys.flatMap((it) =>
      marksOf(it, input).flatMap(({ host, addresses }) => claim(it.provider, host, addresses)),
    ),
    ...surveys.flatMap((it) => it.hosts.flatMap(({ name, record }) => claim(it.provider, name, record.addresses))),
  ];
  return new Map(claims.map((it) => [it.address, it]));
}

/** Who has an address that is fit for another install. */
function servedIn(table: Table, { pool }: AddressInput): Set<string> {
  const spans = spansOf(pool);
  return new Set([...table.values()].filter(({ address }) => isWithin(spans, address)).map(holderKey));
}

/** Takes in what servers have, and frees what hosts neither have nor want. */
function reconcile(table: Table, input: AddressInput): void {
  const { pool, surveys, named, now } = input;
  const spans = spansOf(pool);
  const claims = claimsOf(input);
  const served = servedIn(claims, input);
  // Once a host has had an address, the inventory may well name it for that host's clients.
  const isUnfit = (it: Allocation): boolean =>
    served.has(holderKey(it)) || (named.has(it.address) && !it.used) || !isWithin(spans, it.address);
  const keep = (
    unclaimed: Allocation,
    { sight, marksByName }: Survey,
    host?: AddressHolder,
  ): Allocation | undefined => {
    const { unclaimedSince = now, ...allocation } = unclaimed;
    if (sight.kind !== "known") return unclaimed;
    if (host) return host.wants === false || (host.wants && isUnfit(allocation)) ? undefined : allocation;
    if (marksByName) return allocation;
    return sight.view.listedAt > unclaimedSince + lingerMs ? undefined : { ...allocation, unclaimedSince };
  };
  for (const [address, claim] of claims) if (table.has(address) || isWithin(spans, address)) table.set(address, claim);
  for (const survey of surveys) {
    const hosts = new Map(survey.hosts.map((host) => [host.name, host]));
    for (const [address, allocation] of table) {
      if (allocation.provider !== survey.provider || claims.has(address)) continue;
      const kept = keep(allocation, survey, hosts.get(allocation.host));
      if (kept) table.set(address, kept);
      else table.delete(address);
    }
  }
}

/** Why this provider's servers may have addresses that nobody knows of. */
function doubtAbout({ provider, sight, hosts, marksByName }: Survey): AddressWait | undefined {
  if (sight.kind === "unknown") {
    const message = `Its servers may have addresses of this pool, so HostProvider ${provider} has to be listed first. ${sight.message}`;
    return { severity: sight.needsPerson ? "blocked" : "working", reason: sight.reason, message };
  }
  const unread =
    marksByName && hosts.find(({ record: { state } }) => state.kind === "Foreign" && state.lookedAt !== undefined);
  return unread
    ? {
        severity: "blocked",
        reason: "Conflict",
        message: `The mark on the disk of Host ${unread.name} has to be read first.`,
      }
    : undefined;
}

/** Another manager's providers count only once it has looked at them in answer to this very question. */
function awaitOtherManagers(
  { pool, references, surveys, round }: AddressInput,
  asker: string,
): AddressWait | undefined {
  const asked = pool.status?.waits?.[asker];
  const answered = asked?.round === round ? (asked.answered ?? []) : [];
  const silent = [...references.hostProviders.keys()].find(
    (name) => !answered.includes(name) && !surveys.some(({ provider }) => provider === name),
  );
  if (silent === undefined) return undefined;
  const message = `Waiting for the manager of HostProvider ${silent} to say which addresses its servers have.`;
  return { severity: "working", reason: "Connecting", message, round, answered };
}

function* freeAddresses(
  table: Table,
  { pool, references, named, surveys }: AddressInput,
): Generator<string, undefined> {
  const gateways = [pool, ...references.addressPools.values()].flatMap(({ spec }) => spec.gateway ?? []);
  // Another fleet's servers may be on the same wire.
  const reported = surveys
    .flatMap(serversOf)
    .flatMap(({ addresses, mark }) => [
      ...addresses.map(({ address }) => address),
      ...decodeAddresses(mark?.addresses),
    ]);
  const taken = new Set([...gateways, ...reported].map(canonicalAddress));
  for (const address of addressesOf(pool))
    if (!table.has(address) && !named.has(address) && !taken.has(address)) yield address;
}

function allocate(
  table: Table,
  provider: string,
  asking: readonly string[],
  input: AddressInput,
): AddressWait | undefined {
  const free = freeAddresses(table, input);
  for (const host of asking) {
    const address = free.next().value;
    if (address === undefined) {
      const soon = [...table.values()].some(({ unclaimedSince }) => unclaimedSince !== undefined);
      const message = `All of its ${table.size} addresses are given out. Add to its ranges, or delete a server that has one.`;
      return { severity: soon ? "working" : "blocked", reason: "Exhausted", message };
    }
    table.set(address, { address, host, provider });
  }
  return undefined;
}

/** The rest of a revision may name an address by hand, or add a provider whose servers have some. */
function awaitArrivals({ arrivingUntil, now }: AddressInput): AddressWait | undefined {
  const message = "Waiting for the objects that are applied along with it.";
  return now < arrivingUntil ? { severity: "working", reason: "Arriving", message } : undefined;
}

/** Gives an address to each of a provider's hosts that lacks one, or says why not. */
function serve(table: Table, { provider, hosts }: Survey, input: AddressInput): AddressWait | undefined {
  const served = servedIn(table, input);
  const asking = hosts
    .filter(({ name: host, wants }) => wants && !served.has(holderKey({ provider, host })))
    .map(({ name }) => name);
  const doubt = input.surveys.map(doubtAbout).find((it) => it !== undefined);
  // What no server has used yet may come from a restored backup.
  const promised = [...table.values()].some((it) => it.provider === provider && !it.used);
  if (doubt) return asking.length > 0 || promised ? { ...doubt, unsure: true } : undefined;
  if (asking.length === 0) return undefined;
  return awaitArrivals(input) ?? awaitOtherManagers(input, provider) ?? allocate(table, provider, asking.sort(), input);
}

function answerOthers(waits: Map<string, AddressWait>, { surveys, references }: AddressInput): void {
  const sure = surveys.filter((survey) => !doubtAbout(survey)).map(({ provider }) => provider);
  for (const [asker, wait] of waits) {
    if (!references.hostProviders.has(asker) || surveys.some(({ provider }) => provider === asker)) waits.delete(asker);
    else if (wait.round)
      waits.set(asker, { ...wait, answered: [...new Set([...(wait.answered ?? []), ...sure])].sort() });
  }
}

/**
 * Gives addresses to the hosts of the providers that this manager leads. Every manager does so by compare-and-swap on
 * the one status, and a host uses only what is stored there.
 */
export function planAddresses(input: AddressInput): AddressPlan {
  const { pool, references, surveys } = input;
  const problems = checkResource(pool, references).map(describeProblem).join(" ");
  const table: Table = new Map(pool.status?.allocations?.map((it) => [it.address, it]));
  const waits = new Map(Object.entries(pool.status?.waits ?? {}));
  if (!problems) {
    reconcile(table, input);
    answerOthers(waits, input);
    for (const survey of surveys) {
      const wait = serve(table, survey, input);
      if (wait) waits.set(survey.provider, wait);
    }
  }
  const [waiting] = [...waits].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, wait]) => wait);
  const summary: Summary = problems
    ? { severity: "blocked", reason: "InvalidSpec", message: problems }
    : (waiting ?? { severity: "ready", reason: "Available", message: `${table.size} addresses are given out.` });
  const status = {
    ...commonStatus(pool, summary, wallTime(input)),
    format: recordFormat,
    allocated: table.size,
    allocations: table.size > 0 ? [...table.values()] : undefined,
    waits: waits.size > 0 ? Object.fromEntries(waits) : undefined,
  };
  return { status, summary };
}
