import {
  describeCause,
  type HostPool,
  isForgotten,
  maintenanceOf,
  recordOf,
  type Summary,
  systemOf,
  wantedSize,
} from "@hostwright/core";
import { about, type Decided, disksAtStake, hostItems, isOutdated, needsPerson } from "./host-items.ts";
import type { PlanItem } from "./items.ts";
import { awaitedWindow, isAged, isRequested } from "./roll-items.ts";

export interface DecidedPool {
  readonly pool: HostPool;
  readonly summary: Summary | undefined;
  readonly members: readonly Decided[];
}

/** Whether it is on its way out in a rolling update, or will be once its turn comes. */
export function isRolled({ pool, summary }: DecidedPool, member: Decided): boolean {
  const record = recordOf(member.host);
  if (needsPerson(member) || !member.purpose) return false;
  const order = record.member?.leave ?? systemOf(record.state)?.replace;
  if (isRequested(member) && (!order || order.unscheduled)) return true;
  if (order) return order.cause === "Roll" && member.purpose.verb !== "none" && member.purpose.verb !== "create";
  const rolls =
    pool.spec.strategy !== "OnDelete" && summary?.severity !== "blocked" && !pool.metadata.deletionTimestamp;
  return (
    rolls &&
    (isOutdated(member) || isAged(pool, member)) &&
    !maintenanceOf(record) &&
    !isForgotten(record) &&
    !member.host.spec.paused
  );
}

function stays({ host }: Decided): boolean {
  const record = recordOf(host);
  return !record.member?.leave && !isForgotten(record) && !host.metadata.deletionTimestamp;
}

function whyRolled(member: Decided): Pick<PlanItem, "reason" | "window"> {
  if (isRequested(member)) return { reason: describeCause("Request") };
  const reason = isOutdated(member) ? "its pool's rolling update replaces it" : "it is older than its pool's maxAge";
  const operation = member.purpose?.operation ?? "delete";
  return { reason, ...awaitedWindow(member, { verb: "replace", cause: "Roll", operation }) };
}

function rolledItem(member: Decided, succeeded: boolean): PlanItem {
  const disks = disksAtStake(member);
  const common = { ...about(member.host), disks };
  if (succeeded)
    return {
      ...common,
      action: "replace",
      ...whyRolled(member),
      changes: member.outdated ?? [],
    };
  return { ...common, action: disks ? "wipe" : "delete", reason: "its pool is being scaled down", changes: [] };
}

/**
 * The engine decides one batch of a roll at a time, and can claim only hosts that are clean already. This lists
 * where the pool ends up: each outdated member once, and as creates only the members that the pool grows by.
 */
export function poolItems(decidedPool: DecidedPool): PlanItem[] {
  const { pool, summary, members } = decidedPool;
  const own = {
    kind: "HostPool",
    name: pool.metadata.name,
    provider: pool.spec.template.spec.provider,
    changes: [],
  } as const;
  const rolled = members.filter((member) => isRolled(decidedPool, member));
  const rest = members.filter((member) => !isRolled(decidedPool, member));
  if (summary?.severity === "blocked" || summary?.unseen || pool.metadata.deletionTimestamp) {
    const stopped: PlanItem[] =
      summary?.severity === "blocked" && !summary.unseen
        ? [{ ...own, action: "blocked", reason: `${summary.reason}: ${summary.message}` }]
        : [];
    return [...members.flatMap(hostItems), ...stopped];
  }

  const isNew = (member: Decided): boolean =>
    stays(member) && member.purpose?.verb === "create" && hostItems(member)[0]?.action === "create";
  const fresh = rest.filter(isNew);
  const settled = rest.filter((member) => !isNew(member));
  const replicas = wantedSize(pool) ?? members.length;
  const needed = Math.max(0, replicas - settled.filter(stays).length);
  const growth = Math.max(0, needed - rolled.length);
  const unclaimed = growth - fresh.length;
  const reason =
    "the pool claims hosts that match its hostSelector as they become Available, and waits if there are too few";
  return [
    ...settled.flatMap(hostItems),
    ...rolled.map((member, index) => rolledItem(member, index < needed)),
    ...fresh.slice(0, rolled.length > 0 ? growth : undefined).flatMap(hostItems),
    ...(unclaimed > 0 ? [{ ...own, action: "create", count: unclaimed, reason } as const] : []),
  ];
}
