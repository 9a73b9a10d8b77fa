import { commonStatus, conditionOf, type Drift } from "../conditions.ts";
import type { Address } from "../contract/server.ts";
import { type Difference, describeDifference } from "../diff.ts";
import { isoTime } from "../duration.ts";
import type { Host } from "../resources.ts";
import type { Condition, HostStatus } from "../status.ts";
import { declaredAddresses } from "./context.ts";
import type { Decision } from "./decide.ts";
import type { HostRecord } from "./record.ts";
import { bindingOf, consentOf } from "./state.ts";
import { command } from "./step.ts";

function list(changes: readonly Difference[]): string {
  return `${changes.map(describeDifference).join("; ")}.`;
}

function driftOf(host: Host, { diff, purpose, wanted, standstill }: Decision): Drift | Condition | undefined {
  if (standstill) return { reason: "InvalidSpec", message: standstill };
  if (!purpose) return conditionOf(host.status, "Drifted");
  if (!diff) return undefined;
  const replace = command({ host }, "replace");
  if (diff.outdated.length > 0) {
    const waits = wanted?.pool === undefined && wanted?.spec.updatePolicy !== "Replace";
    return {
      reason: "Outdated",
      message: list(diff.outdated) + (waits ? ` Set updatePolicy: Replace, or run ${replace}.` : ""),
    };
  }
  if (diff.bornOutdated.length > 0) {
    const advice =
      "It was made from this very spec, so another server would differ too. Write the field as the provider shows it.";
    return { reason: "BornOutdated", message: `${list(diff.bornOutdated)} ${advice}` };
  }
  if (diff.unserviced.length > 0) {
    const advice = `Run ${command({ host }, "retry")} to apply that. A running host is drained and restarted for it, and one that is off waits until it is on.`;
    return { reason: "NotServiced", message: `${list(diff.unserviced)} ${advice}` };
  }
  return diff.drift.length > 0
    ? { reason: "SourceChanged", message: `${list(diff.drift)} Run ${replace} to take it up.` }
    : undefined;
}

/** What is known of the server. While it cannot be seen, the last that was known stays. */
function serverFacts(host: Host, { context, record }: Decision): Partial<HostStatus> {
  const serverId = bindingOf(record.state)?.serverId;
  if (!context) {
    const { providerID, hostname, addresses, location, power, hardware, firmware } = host.status ?? {};
    return { serverId, providerID, hostname, addresses, location, power, hardware, firmware };
  }
  const { found, wanted } = context;
  const hostname = wanted.nodeName;
  if (!found || (wanted.state === "Absent" && record.state.kind === "Unbound")) {
    return { serverId, hostname, providerID: serverId && host.status?.providerID };
  }
  const { id, providerID, addresses, location, power } = found.server;
  const declared = declaredAddresses(context).map((address): Address => ({ type: "InternalIP", address }));
  return {
    serverId: id,
    providerID,
    hostname,
    addresses: [...addresses, ...declared],
    location,
    power,
    hardware: found.hardware,
    firmware: found.firmware,
  };
}

/** @param host With the status that was last reported, which need not have been stored yet. */
export function hostStatus(host: Host, decision: Decision, record: HostRecord, now: number): HostStatus {
  const { observedGeneration, conditions } = commonStatus(host, decision.summary, now, driftOf(host, decision));
  const { serverId, providerID, hostname, addresses, location, power, hardware, firmware } = serverFacts(
    host,
    decision,
  );
  const { phase, nextWindow } = decision.summary;
  const pool = decision.wanted ? decision.wanted.pool : host.status?.pool;
  const hold = consentOf(record.state)?.hold;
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
    firmware,
    pool,
    nextWindow: nextWindow && isoTime(nextWindow.at),
    hold,
    record,
  };
}
