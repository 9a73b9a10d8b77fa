import type { Order } from "../host/record.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";
import type { Member } from "./members.ts";
import { Spread } from "./spread.ts";

export interface Census {
  readonly spec: HostPoolSpec;
  readonly replicas: number;
  /** Members that are not on their way out. */
  readonly active: readonly Member[];
  readonly leaving: readonly Member[];
  /** How many members could be added now. Infinity in a cloud. */
  readonly spare: number;
  readonly now: number;
}

export interface Resize {
  readonly add: number;
  readonly remove: readonly { readonly member: Member; readonly reason: Order["reason"] }[];
  /** Members that were told to leave, have not begun to, and are needed after all. */
  readonly keep: readonly Member[];
}

export function isAvailable(member: Member, now: number): boolean {
  return member.health === "ready" && member.availableAt <= now;
}

function limits({ spec, spare, active, leaving, replicas }: Census): { surge: number; unavailable: number } {
  // A host that is being wiped will be spare, and one that surged was.
  const canSurge = !spec.reuseHosts && (spare > 0 || active.length + leaving.length > replicas);
  const surge = canSurge ? (spec.maxSurge ?? 1) : 0;
  return { surge, unavailable: spec.maxUnavailable ?? (surge > 0 ? 0 : 1) };
}

/** The unhealthy go first, then the outdated, and among equals those of the fullest domain. */
function leastNeeded(candidates: readonly Member[], all: readonly Member[], count: number): Member[] {
  const rank = ({ health, outdated }: Member): number => (health === "notReady" ? 0 : 2) + (outdated ? 0 : 1);
  const spread = new Spread(all);
  const picked: Member[] = [];
  for (const level of [0, 1, 2, 3]) {
    const alike = candidates.filter((member) => rank(member) === level && !member.handsOff);
    picked.push(...spread.pick(alike, count - picked.length, -1));
  }
  return picked;
}

/** The outdated members that can go now without the pool falling below its floor. */
function rollable(census: Census, outdated: readonly Member[], unavailable: number): Member[] {
  const { active, replicas, now } = census;
  if (active.some(({ health }) => health === "unknown")) return [];
  const floor = replicas - unavailable;
  // A new member that does not come up uses the room, so a bad image stops at the first.
  const unproven = active.filter((member) => !member.outdated && !isAvailable(member, now)).length;
  let surplus = active.filter((member) => isAvailable(member, now)).length - floor;
  return leastNeeded(outdated, active, active.length - floor - unproven).filter(
    (member) => !isAvailable(member, now) || surplus-- > 0,
  );
}

function callBack({ leaving, active, replicas }: Census): Member[] {
  const recallable = ({ record, outdated }: Member): boolean =>
    record.ran === true &&
    !record.intent &&
    (record.retire?.reason === "scale-down" || (record.retire?.reason === "roll" && !outdated));
  return leaving.filter(recallable).slice(0, Math.max(0, replicas - active.length));
}

/** Scaling and rolling: which members to add and remove now, within the pool's limits. */
export function resize(census: Census): Resize {
  const { spec, replicas, active, leaving } = census;
  const keep = callBack(census);
  if (keep.length > 0) return { add: 0, remove: [], keep };

  const outdated = spec.strategy === "OnDelete" ? [] : active.filter((member) => member.outdated);
  const { surge, unavailable } = limits(census);
  // A member that a person has cannot be picked, and no serving one goes in its place.
  const excess = active.filter(({ handsOff }) => !handsOff).length - replicas - (outdated.length > 0 ? surge : 0);
  if (excess > 0) {
    return {
      add: 0,
      keep,
      remove: leastNeeded(active, active, excess).map((member) => ({ member, reason: "scale-down" })),
    };
  }
  // A member that is being rolled away counts against the surge until its server is gone.
  const rolling = leaving.filter(
    ({ record }) => record.retire?.reason === "roll" && (record.ran || census.spare === Infinity),
  );
  const room = replicas + surge - active.length - rolling.length;
  const add = Math.max(0, Math.min(replicas - (active.length - outdated.length), room));
  return { add, keep, remove: rollable(census, outdated, unavailable).map((member) => ({ member, reason: "roll" })) };
}
