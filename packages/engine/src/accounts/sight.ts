import {
  type AccountSight,
  firmBinding,
  type Hold,
  type HostProvider,
  isOurs,
  type Orphan,
  orphanMark,
  type PinVerdict,
  poolOfMark,
  type Reason,
  type Server,
  type Summary,
  type Unknown,
} from "@hostwright/core";
import { describeFault, type Fault, retryPolicies, sentence } from "@hostwright/errors";
import type { Catalog } from "../hosts/catalog.ts";
import type { ListingIndex } from "./listing-index.ts";

export function unknown(reason: Reason, message: string, needsPerson: boolean): Unknown {
  return { kind: "unknown", reason, message, needsPerson };
}

export const connecting = unknown("Connecting", "Waiting for the account's first listing.", false);

export function unknownAfter(name: string, fault: Fault): Unknown {
  const { passes, advice } = retryPolicies[fault.class];
  return unknown(
    fault.class,
    `HostProvider ${name} cannot be listed: ${sentence(describeFault(fault))} ${advice}`,
    !passes,
  );
}

export function unknownWhileRefused(name: string, verdict: Exclude<PinVerdict, { kind: "accepted" }>): Unknown {
  if (verdict.kind === "invalid") return unknown("InvalidSpec", `HostProvider ${name}: ${verdict.message}`, true);
  return unknown(
    verdict.hold.reason,
    `HostProvider ${name} is frozen. ${verdict.hold.message} Put the secret right, or run \`hostwright approve ${name}\`.`,
    true,
  );
}

export function providerSummary(sight: AccountSight, { metadata }: HostProvider): Summary {
  if (sight.kind === "unknown")
    return { reason: sight.reason, message: sight.message, severity: sight.needsPerson ? "blocked" : "unknown" };
  if (metadata.deletionTimestamp)
    return {
      severity: "working",
      reason: "Deleting",
      message: "It stays for as long as a Host or a pool with deletionPolicy Delete needs it.",
    };
  return { severity: "ready", reason: "Listed", message: "The account answers." };
}

export function holdOf(verdict: PinVerdict | undefined): Hold | undefined {
  return verdict?.kind === "frozen" ? verdict.hold : undefined;
}

/** Two HostProviders may share an account and a fleet, and so each other's servers. */
function boundIds({ spec }: HostProvider, catalog: Catalog): Set<string | undefined> {
  const alike = [...catalog.hostProviders].filter(
    ([, it]) => it.spec.type === spec.type && it.spec.fleet === spec.fleet,
  );
  const hosts = alike.flatMap(([name]) => [...catalog.byProvider.get(name)]);
  return new Set(hosts.map(({ record }) => firmBinding(record.state)?.serverId));
}

/**
 * An orphan has our mark, and no Host or pool answers to it. A Host that was renamed, or that adopts, has its server
 * before the mark says so. The function that this gives holds for the present moment.
 */
export function orphanTest(provider: HostProvider, catalog: Catalog): (server: Server) => boolean {
  const { spec } = provider;
  let bound: ReadonlySet<string | undefined> | undefined;
  return ({ id, mark, state }) => {
    if (!isOurs(mark, spec.fleet) || state === "deleting") return false;
    if (catalog.hosts.has(mark.host) || catalog.successorOf(mark.host)) return false;
    if (poolOfMark(mark, catalog) && catalog.providers.get(spec.type)?.kind === "cloud") return false;
    bound ??= boundIds(provider, catalog);
    return !bound.has(id);
  };
}

/** Orphans come from the listing. */
export function orphansOf(index: ListingIndex, provider: HostProvider, catalog: Catalog): Orphan[] {
  const orphans: Orphan[] = [];
  const isOrphan = orphanTest(provider, catalog);
  for (const { item } of index.items.values()) {
    const { mark, id } = item;
    if (!mark || !isOrphan(item)) continue;
    orphans.push({
      serverId: id,
      host: mark.host,
      pool: mark.pool,
      ...(orphanMark(item, 0) && { markedDelete: true }),
    });
  }
  return orphans.sort((a, b) => (a.host + a.serverId < b.host + b.serverId ? -1 : 1));
}
