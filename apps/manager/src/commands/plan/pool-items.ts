import type { HostPool, Outlook } from "@hostwright/core";
import { about, type Decided, disksAtStake, hostItems, isOutdated, outdatedFields } from "./host-items.ts";
import type { PlanItem } from "./items.ts";

export interface DecidedPool {
  readonly pool: HostPool;
  readonly outlook: Outlook | undefined;
  readonly members: readonly Decided[];
}

/** Whether it is on its way out in a rolling update, or will be once its turn comes. */
export function isRolled({ pool, outlook }: DecidedPool, member: Decided): boolean {
  const { retire, replace, maintenance, forgotten } = member.host.status?.record ?? {};
  if (member.standing?.tone === "blocked" || !member.purpose) return false;
  const order = retire ?? replace;
  if (order) return order.reason === "roll" && member.purpose.verb !== "none" && member.purpose.verb !== "create";
  const rolls = pool.spec.strategy !== "OnDelete" && outlook?.tone !== "blocked" && !pool.metadata.deletionTimestamp;
  return rolls && isOutdated(member) && !maintenance && !forgotten && !member.host.spec.paused;
}

function stays({ host }: Decided): boolean {
  const { retire, forgotten } = host.status?.record ?? {};
  return !retire && !forgotten && !host.metadata.deletionTimestamp;
}

function rolledItem(member: Decided, succeeded: boolean): PlanItem {
  const disks = disksAtStake(member);
  const common = { ...about(member.host), disks };
  if (succeeded)
    return {
      ...common,
      action: "replace",
      reason: "its pool's rolling update replaces it",
      changes: outdatedFields(member),
    };
  return { ...common, action: disks ? "wipe" : "delete", reason: "its pool is being scaled down", changes: [] };
}

/**
 * The engine decides one batch of a roll at a time, and can claim only hosts that are clean already. This lists
 * where the pool ends up: each outdated member once, and as creates only the members that the pool grows by.
 */
export function poolItems(decidedPool: DecidedPool): PlanItem[] {
  const { pool, outlook, members } = decidedPool;
  const own = {
    kind: "HostPool",
    name: pool.metadata.name,
    provider: pool.spec.template.spec.provider,
    changes: [],
  } as const;
  const rolled = members.filter((member) => isRolled(decidedPool, member));
  const rest = members.filter((member) => !isRolled(decidedPool, member));
  if (outlook?.tone === "blocked" || outlook?.unseen || pool.metadata.deletionTimestamp) {
    const stopped: PlanItem[] =
      outlook?.tone === "blocked" && !outlook.unseen
        ? [{ ...own, action: "blocked", reason: `${outlook.reason}: ${outlook.message}` }]
        : [];
    return [...members.flatMap(hostItems), ...stopped];
  }

  const isNew = (member: Decided): boolean =>
    stays(member) && member.purpose?.verb === "create" && hostItems(member)[0]?.action === "create";
  const fresh = rest.filter(isNew);
  const settled = rest.filter((member) => !isNew(member));
  const replicas = pool.spec.replicas ?? pool.status?.assumedReplicas ?? members.length;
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
