import { conditionOf } from "../conditions.ts";
import { durationMs } from "../duration.ts";
import type { PoolOrder } from "../host/orders.ts";
import { settledState } from "../host/state.ts";
import { type PoolAction, tell } from "./input.ts";
import type { Member } from "./members.ts";
import type { Census } from "./resize.ts";

export interface Repairs {
  readonly actions: readonly PoolAction[];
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
function isUnhealthy({ health, system, served, stalled, handsOff, outdated, host, record }: Member): boolean {
  if (health !== "notReady" || handsOff || record.state.kind === "Vanished") return false;
  // A repair would erase its disks for a setting, and make room for the same change on the next member.
  const settled = settledState(record.state);
  if (settled.kind === "InService" && settled.outage?.cause === "Service") return false;
  const reason = conditionOf(host.status, "Ready")?.reason;
  if (!served) return stalled && (reason === "OperationFailed" || reason === "Provisioning");
  if (reason === "ServerFailed" || reason === "NodeMissing" || system?.repairBeganAt !== undefined) return true;
  // The template that it was made from may have asked for no Node, so it is left to the update.
  if (reason === "WaitingForNode" && outdated && !system?.node) return false;
  // One that is still coming up, or coming back, has until its deadline.
  const restarting = record.state.kind === "InService" && record.state.outage !== undefined;
  const overdue = stalled || (system?.node?.joined === true && !restarting);
  return ["NodeNotReady", "WaitingForNode", "MemberUnhealthy", "WaitingForEtcd"].includes(reason ?? "") && overdue;
}

function whyStopped({ spec, replicas, active, clusterUnwell }: RepairCase, unhealthy: number): string | undefined {
  const limit = spec.repair?.maxUnhealthy ?? Math.max(1, Math.floor(replicas / 5));
  if (active.some(({ health }) => health === "unknown")) return "some members cannot be seen";
  if (clusterUnwell || (active.length > 1 && unhealthy >= active.length)) return "the symptom is fleet-wide";
  return unhealthy > limit ? `${unhealthy} members are unhealthy, and maxUnhealthy is ${limit}` : undefined;
}

function unwellSince({ system, since, served, record }: Member): number {
  return system?.repairBeganAt ?? Math.max(since, (served && record.wait?.since) || 0);
}

/** Reboot, then replace. */
export function planRepairs(repairCase: RepairCase): Repairs {
  const { spec, active, leaving, physical, proven, now } = repairCase;
  const unhealthy = spec.repair ? active.filter(isUnhealthy) : [];
  if (!spec.repair || unhealthy.length === 0) return { actions: [] };
  const underRepair = [...active, ...leaving].filter(
    ({ system, leave }) => (leave ?? system?.replace)?.cause === "Repair",
  );
  const stopped = whyStopped(repairCase, new Set([...unhealthy, ...underRepair]).size);
  if (stopped) return { actions: [], stopped };

  const afterMs = durationMs(spec.repair.after, 0);
  const replacement: PoolOrder = physical
    ? { kind: "leave", order: { cause: "Repair", quarantineAt: spec.repair.quarantineAfter ?? 2 } }
    : { kind: "replace", order: { cause: "Repair" } };
  // Until the template has given one healthy member, a member that never came up says more about the template.
  const due = unhealthy
    .filter(({ system, served }) => !system?.replace && (served || physical) && (system?.node?.joined || proven))
    .map((member) => ({ member, at: unwellSince(member) + afterMs }));
  const actions = due
    .filter(({ at }) => at <= now)
    .map(({ member }) => {
      const reboots = member.served && member.system?.repairBeganAt === undefined;
      return tell(member, reboots ? { kind: "rebootForRepair", at: now } : replacement);
    });
  const later = due.map(({ at }) => at).filter((at) => at > now);
  return { actions, until: later.length > 0 ? Math.min(...later) : undefined };
}
