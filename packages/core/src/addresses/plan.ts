import { checkResource, describeProblem, type References } from "../checks.ts";
import { commonStatus, type Summary } from "../conditions.ts";
import { minute } from "../duration.ts";
import type { AccountSight } from "../host/observe.ts";
import type { HostRecord } from "../host/record.ts";
import { canonicalAddress } from "../ip.ts";
import type { HostAddressPool } from "../resources.ts";
import { type AddressWait, type Allocation, type HostAddressPoolStatus, recordFormat } from "../status.ts";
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
  /** Names this manager's present question to the others. */
  readonly round: string;
  readonly now: number;
}

export interface AddressPlan {
  readonly status: HostAddressPoolStatus;
  readonly summary: Summary;
}

type Table = Map<string, Allocation>;

/** A Host may have been removed while its server was being created, and a listing shows that this late at most. */
const lingerMs = 2 * minute;

/** The addresses that servers have, by their marks and their Hosts' records. The records count where the two differ. */
function claimsOf({ sight, hosts }: Survey): Map<string, string> {
  const clean = new Set(hosts.filter(({ record }) => record.state.kind === "Clean").map(({ name }) => name));
  const marks = sight.kind === "known" ? [...sight.view.items.values()].flatMap(({ item }) => item.mark ?? []) : [];
  const holders = [
    ...marks.filter(({ host }) => !clean.has(host)),
    ...hosts.map(({ name, record }) => ({ host: name, addresses: record.addresses })),
  ];
  return new Map(holders.flatMap(({ host, addresses }) => decodeAddresses(addresses).map((it) => [it, host] as const)));
}

/** Takes in what a provider's servers have, and frees what its hosts neither have nor want. */
function reconcile(table: Table, survey: Survey, { pool, named, now }: AddressInput): void {
  const { provider, sight, marksByName } = survey;
  const spans = spansOf(pool);
  const claims = new Map([...claimsOf(survey)].filter(([address]) => table.has(address) || isWithin(spans, address)));
  const served = new Set(claims.values());
  const hosts = new Map(survey.hosts.map((host) => [host.name, host]));
  for (const [address, host] of claims) table.set(address, { address, host, provider });
  if (sight.kind !== "known") return;
  for (const [address, { host, provider: holder, unclaimedSince = now }] of table) {
    if (holder !== provider || claims.has(address)) continue;
    const wants = hosts.get(host)?.wants;
    const unfit = served.has(host) || named.has(address) || !isWithin(spans, address);
    if (
      hosts.has(host)
        ? wants === false || (wants && unfit)
        : !marksByName && sight.view.listedAt > unclaimedSince + lingerMs
    )
      table.delete(address);
    else table.set(address, { address, host, provider, ...(!hosts.has(host) && !marksByName && { unclaimedSince }) });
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

function* freeAddresses(table: Table, { pool, named, surveys }: AddressInput): Generator<string, undefined> {
  const reported = surveys.flatMap(({ sight }) =>
    sight.kind === "known" ? [...sight.view.items.values()].flatMap(({ item }) => item.addresses) : [],
  );
  const taken = new Set([pool.spec.gateway ?? "", ...reported.map(({ address }) => address)].map(canonicalAddress));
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
  const { pool, references, surveys, now } = input;
  const problems = checkResource(pool, references).map(describeProblem).join(" ");
  const table: Table = new Map(pool.status?.allocations?.map((it) => [it.address, it]));
  const waits = new Map(Object.entries(pool.status?.waits ?? {}));
  if (!problems) {
    for (const survey of surveys) reconcile(table, survey, input);
    answerOthers(waits, input);
    const served = new Set([...table.values()].map(({ host }) => host));
    const doubt = surveys.map(doubtAbout).find((it) => it !== undefined);
    for (const { provider, hosts } of surveys) {
      const asking = hosts.filter(({ name, wants }) => wants && !served.has(name)).map(({ name }) => name);
      const wait =
        asking.length > 0 &&
        (doubt ?? awaitOtherManagers(input, provider) ?? allocate(table, provider, asking.sort(), input));
      if (wait) waits.set(provider, wait);
    }
  }
  const [waiting] = [...waits].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, wait]) => wait);
  const summary: Summary = problems
    ? { severity: "blocked", reason: "InvalidSpec", message: problems }
    : (waiting ?? { severity: "ready", reason: "Available", message: `${table.size} addresses are given out.` });
  const status = {
    ...commonStatus(pool, summary, now),
    format: recordFormat,
    allocated: table.size,
    allocations: table.size > 0 ? [...table.values()] : undefined,
    waits: waits.size > 0 ? Object.fromEntries(waits) : undefined,
  };
  return { status, summary };
}
