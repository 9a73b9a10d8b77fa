import { conditionOf } from "../conditions.ts";
import { durationMs } from "../duration.ts";
import type { RecordPatch } from "../host/record.ts";
import type { Member } from "./members.ts";
import type { Census } from "./resize.ts";

export interface Repairs {
  readonly orders: readonly { readonly member: Member; readonly patch: RecordPatch }[];
  /** Why unhealthy members are left alone. */
  readonly stopped?: string;
  readonly until?: number;
}

interface RepairCase extends Census {
  readonly physical: boolean;
  /** Most Nodes of the pool's cluster are down, so the fault is unlikely to be in any one host. */
  readonly clusterUnwell: boolean;
}

/** Only the server or its Node can be unhealthy: a typo in the template, or a drain that waits, is not mended by repair. */
function isUnhealthy({ health, record, stalled, handsOff, host }: Member): boolean {
  if (health !== "notReady" || handsOff || host.status?.phase === "Vanished") return false;
  const reason = conditionOf(host.status, "Ready")?.reason;
  if (!record.ran) return stalled && (reason === "OperationFailed" || reason === "Provisioning");
  if (reason === "ServerFailed" || reason === "NodeMissing" || record.rebootedAt !== undefined) return true;
  // One that is still coming up has until its deadline.
  return (reason === "NodeNotReady" || reason === "WaitingForNode") && (stalled || record.node?.joined === true);
}

function whyStopped({ spec, replicas, active, clusterUnwell }: RepairCase, unhealthy: number): string | undefined {
  const limit = spec.repair?.maxUnhealthy ?? Math.max(1, Math.floor(replicas / 5));
  if (active.some(({ health }) => health === "unknown")) return "some members cannot be seen";
  if (clusterUnwell || (active.length > 1 && unhealthy >= active.length)) return "the symptom is fleet-wide";
  return unhealthy > limit ? `${unhealthy} members are unhealthy, and maxUnhealthy is ${limit}` : undefined;
}

/** Reboot, then replace. */
export function planRepairs(repairCase: RepairCase): Repairs {
  const { spec, active, leaving, physical, now } = repairCase;
  if (!spec.repair) return { orders: [] };
  const unhealthy = active.filter(isUnhealthy);
  if (unhealthy.length === 0) return { orders: [] };
  const underRepair = [...active, ...leaving].filter(
    ({ record }) => (record.replace ?? record.retire)?.reason === "repair",
  );
  const stopped = whyStopped(repairCase, new Set([...unhealthy, ...underRepair]).size);
  if (stopped) return { orders: [], stopped };

  const afterMs = durationMs(spec.repair.after, 0);
  // Until the template has given one healthy member, a member that never came up says more about the template.
  const proven = active.some(({ health, outdated }) => health === "ready" && !outdated);
  const replacement: RecordPatch = physical
    ? { retire: { reason: "repair", quarantineAt: spec.repair.quarantineAfter ?? 2 } }
    : { replace: { reason: "repair" } };
  const due = unhealthy
    .filter(({ record }) => !record.replace && (record.ran || physical) && (record.node?.joined || proven))
    .map((member) => ({
      member,
      at:
        (member.record.rebootedAt ?? Math.max(member.since, (member.record.ran && member.record.wait?.since) || 0)) +
        afterMs,
    }));
  const orders = due
    .filter(({ at }) => at <= now)
    .map(({ member }) => {
      const reboots = member.record.ran && member.record.rebootedAt === undefined;
      return { member, patch: reboots ? { reboot: true, rebootedAt: now } : { ...replacement, reboot: undefined } };
    });
  const later = due.map(({ at }) => at).filter((at) => at > now);
  return { orders, until: later.length > 0 ? Math.min(...later) : undefined };
}
