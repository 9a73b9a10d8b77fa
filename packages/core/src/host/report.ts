import { commonStatus, conditionOf, type Drift } from "../conditions.ts";
import type { Address } from "../contract/server.ts";
import type { Host } from "../resources.ts";
import type { HostStatus } from "../status.ts";
import type { Decision } from "./decide.ts";
import { describeDifference } from "./fingerprint.ts";
import type { HostRecord } from "./record.ts";
import { membership } from "./wanted.ts";

/** The reason of the `Drifted` condition when a new server would cure it. */
export const outdatedReason = "Outdated";

function driftOf(host: Host, { chores, turn, wanted }: Decision): Drift | undefined {
  if (!turn) return conditionOf(host.status, "Drifted");
  if (chores?.outdated.length) {
    const advice =
      wanted?.pool === undefined && wanted?.spec.updatePolicy !== "Replace"
        ? " Set updatePolicy: Replace, or run `hostwright replace`."
        : "";
    return { reason: outdatedReason, message: `${chores.outdated.map(describeDifference).join("; ")}.${advice}` };
  }
  if (!chores?.drift.length) return undefined;
  return {
    reason: "SourceChanged",
    message: `${chores.drift.map(describeDifference).join("; ")}. Run \`hostwright replace\` to take it up.`,
  };
}

/** What is known of the server. While it cannot be seen, the last that was known stays. */
function serverFacts(host: Host, { turn, record }: Decision): Partial<HostStatus> {
  if (!turn) {
    const { providerID, hostname, addresses, location, power, hardware } = host.status ?? {};
    return { serverId: record.serverId, providerID, hostname, addresses, location, power, hardware };
  }
  const { found, wanted } = turn;
  const hostname = wanted.subject.hostname;
  if (!found || (wanted.state === "Absent" && !record.bound)) {
    return { serverId: record.serverId, hostname, providerID: record.serverId && host.status?.providerID };
  }
  const { id, providerID, addresses, location, power } = found.server;
  const declared = (wanted.spec.addresses ?? []).map((address): Address => ({ type: "InternalIP", address }));
  return {
    serverId: id,
    providerID,
    hostname,
    addresses: [...addresses, ...declared],
    location,
    power,
    hardware: found.hardware,
  };
}

/** @param host With the status that was last reported, which need not have been stored yet. */
export function hostStatus(host: Host, decision: Decision, record: HostRecord, now: number): HostStatus {
  const { observedGeneration, conditions } = commonStatus(host, decision.standing, now, driftOf(host, decision));
  const { serverId, providerID, hostname, addresses, location, power, hardware } = serverFacts(host, decision);
  const { phase } = decision.standing;
  const pool = decision.wanted?.pool ?? membership(host, record);
  const { hold } = record;
  return {
    observedGeneration,
    conditions,
    phase,
    serverId,
    providerID,
    hostname,
    addresses,
    location,
    power,
    hardware,
    pool,
    hold,
    record,
  };
}
