import {
  type AccountSight,
  type Hold,
  type HostProvider,
  isOurs,
  type Orphan,
  type PinVerdict,
  poolOfMark,
  type Reason,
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

/** Orphans come from the listing. They have our mark, and no Host or pool answers to it. */
export function orphansOf(index: ListingIndex, { spec }: HostProvider, catalog: Catalog): Orphan[] {
  const orphans: Orphan[] = [];
  for (const { item } of index.items.values()) {
    const { mark, id, state } = item;
    if (
      !isOurs(mark, spec.fleet) ||
      state === "deleting" ||
      catalog.hosts.has(mark.host) ||
      catalog.successorOf(mark.host)
    )
      continue;
    const cloudMember = poolOfMark(mark, catalog) && catalog.providers.get(spec.type)?.kind === "cloud";
    if (!cloudMember) orphans.push({ serverId: id, host: mark.host, pool: mark.pool });
  }
  return orphans.sort((a, b) => (a.host + a.serverId < b.host + b.serverId ? -1 : 1));
}
