import type { ClockStep } from "../contract/clock.ts";
import { bindingOf, firmBinding, type Order, settledState } from "../host/state.ts";
import { timeOfToken } from "../mark.ts";
import { isRemoved } from "../resources.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";
import { isRecallable, isStillBuilt, type Member } from "./members.ts";
import { Spread } from "./spread.ts";

export interface Census {
  readonly spec: HostPoolSpec;
  readonly replicas: number;
  /** The number of members that the pool has reached, and has not yet been scaled down from. */
  readonly size: number;
  /** Members that are not on their way out. */
  readonly active: readonly Member[];
  readonly leaving: readonly Member[];
  /** How many members could be added now. Infinity in a cloud. */
  readonly spare: number;
  /** Whether a host that no pool holds is on its way to Available. */
  readonly spareSoon?: boolean;
  /** Whether some member runs the present template and is available. */
  readonly proven: boolean;
  /** Whether a member that is due has to wait, so that it is not to be picked before one that need not. */
  readonly waits?: (member: Member) => boolean;
  readonly now: number;
  readonly clockStep?: ClockStep;
}

export interface Resize {
  readonly add: number;
  /** How many of those make the pool larger than it has been. */
  readonly growth: number;
  readonly remove: readonly { readonly member: Member; readonly order: Order }[];
  /** Members that were told to leave, have not begun to, and are needed after all. */
  readonly keep: readonly Member[];
}

export function isAvailable(member: Member, now: number): boolean {
  return member.health === "ready" && member.availableAt <= now;
}

/** Whether the pool is to replace it. */
export function isDue({ strategy }: HostPoolSpec, { outdated, requested }: Member): boolean {
  return requested || (outdated && strategy !== "OnDelete");
}

export function limitsOf({ spec, spare, spareSoon, active, leaving, replicas }: Census): {
  surge: number;
  unavailable: number;
} {
  // A host that is being wiped will be spare, and one that surged was.
  const canSurge = !spec.reuseHosts && (spare > 0 || spareSoon || active.length + leaving.length > replicas);
  const surge = canSurge ? (spec.maxSurge ?? 1) : 0;
  return { surge, unavailable: spec.maxUnavailable ?? (surge > 0 ? 0 : 1) };
}

const wishes = { marked: 0, candidate: 1, none: 2, disabled: 3 };

/**
 * Those that never served go first, then the unhealthy, then those that are due or no longer match, and among equals
 * those of the fullest domain. What a Node says of being scaled down comes before all that where the pool `shrinks`.
 */
function leastNeeded(
  candidates: readonly Member[],
  all: readonly Member[],
  count: number,
  shrinks = false,
  leftOver: ReadonlySet<Member> = new Set(),
): Member[] {
  const rank = (member: Member): number => {
    const { served, health, requested, outdated, selected, scaleDown } = member;
    return (
      wishes[scaleDown ?? "none"] * (shrinks ? 1000 : 10) +
      (served ? (health === "notReady" ? 100 : 200) : 0) +
      (requested ? 0 : outdated || !selected ? 1 : leftOver.has(member) ? 2 : 3)
    );
  };
  const spread = new Spread(all);
  const picked: Member[] = [];
  for (const level of [...new Set(candidates.map(rank))].sort((a, b) => a - b)) {
    const alike = candidates.filter((member) => rank(member) === level && !member.handsOff);
    picked.push(...spread.pick(alike, count - picked.length, -1));
  }
  return picked;
}

/** The members that are due and can go now without the pool falling below its floor. */
function rollable(census: Census, due: readonly Member[], unavailable: number): Member[] {
  const { spec, active, leaving, replicas, proven, now } = census;
  if (active.some(({ health }) => health === "unknown")) return [];
  // Until the template has given one member that works, one is all that is risked on it.
  const floor = replicas - (proven ? unavailable : Math.min(unavailable, 1));
  // A new member that does not come up uses the room, so a bad image stops at the first.
  const comingUp = active.filter((it) => !isDue(spec, it) && !isAvailable(it, now) && !it.handsOff).length;
  let surplus = active.filter((member) => isAvailable(member, now)).length - floor;
  // A reboot may take a member out below the floor, so that one goes only if the others are enough.
  // One that still serves and waits for its turn would wait for ever on a successor that is down and due itself.
  const waiting = leaving.filter(({ needsTurn, availability }) => needsTurn && availability === "serving").length;
  return leastNeeded(due, active, active.length + waiting - floor - comingUp).filter((member) =>
    isAvailable(member, now) ? surplus-- > 0 : !member.returning || surplus >= 0,
  );
}

/** Only a one-for-one exchange for a member that passed a check is a roll's. What the pool loses on the way counts. */
function rollOrders(census: Census, rolled: readonly Member[]): Resize["remove"] {
  const { spec, active, replicas, size, proven } = census;
  const checked = spec.template.spec.node !== undefined || spec.readiness !== undefined;
  return rolled.map((member, index) => {
    if (index < size - replicas) return { member, order: { cause: "ScaleDown" } };
    const makesRoom = active.length - index <= replicas || undefined;
    const exchanged = (checked && proven && (member.queued || !member.requested)) || undefined;
    return { member, order: { cause: member.requested ? "Request" : "Roll", exchanged, makesRoom } };
  });
}

/** A roll leaves gaps too, so a scale-down is taken back only as far as `replicas` has been raised again. */
function callBack({ spec, leaving, active, replicas, size }: Census): Member[] {
  const current = leaving.filter((it) => it.leave?.cause === "Roll" && !it.outdated && isRecallable(it));
  const scaledDown = leaving
    .filter((it) => it.leave?.cause === "ScaleDown" && (isRecallable(it) || isStillBuilt(it)))
    .sort((a, b) => Number(a.outdated) - Number(b.outdated));
  const staying = active.filter((member) => !isDue(spec, member)).length;
  const kept = current.slice(0, Math.max(0, replicas - staying));
  return [...kept, ...scaledDown.slice(0, Math.max(0, replicas - Math.max(size, active.length + kept.length)))];
}

/** A pool that is too large without having been scaled down has successors that nothing calls for any more. */
function successorsLeftOver({ active, size, replicas }: Census, excess: number): Set<Member> {
  const madeAt = ({ record }: Member): number => timeOfToken(bindingOf(record.state)?.token) ?? 0;
  return new Set(size > replicas ? [] : active.toSorted((a, b) => madeAt(b) - madeAt(a)).slice(0, excess));
}

/** A member that cannot be seen may turn out to be gone, and then none is in excess. */
function scaleDown(census: Census, excess: number, rolling: boolean): Resize["remove"] {
  const { active, size } = census;
  if (active.some(({ health, stalled }) => health === "unknown" && !stalled)) return [];
  const found = active.some(({ system }) => system?.origin === "recovered");
  const unconfirmed = (found && !rolling && active.filter(({ served }) => served).length > size) || undefined;
  return leastNeeded(active, active, excess, true, successorsLeftOver(census, excess)).map((member) => ({
    member,
    order: { cause: "ScaleDown", unconfirmed },
  }));
}

/** A pool that shrinks during a roll loses members that are due, unless the Nodes say that others should go. */
function lostOutsideRoll({ spec, active, replicas, size }: Census): number {
  const movable = active.filter(({ handsOff }) => !handsOff);
  const wishOf = ({ scaleDown }: Member): number => wishes[scaleDown ?? "none"];
  const due = movable.filter((member) => isDue(spec, member));
  const first = due.reduce((least, member) => Math.min(least, wishOf(member)), Infinity);
  const sooner = movable.filter((member) => wishOf(member) < first).length;
  return Math.min(sooner, Math.min(size, movable.length) - replicas);
}

/** Whether a member that leaves still has a server, or a machine whose wipe has yet to begin and is not stuck. */
function takesRoom({ served, stalled, record: { state } }: Member, cloud: boolean): boolean {
  if (served || cloud) return served || firmBinding(state) !== undefined;
  return !stalled && ["Installing", "Foreign"].includes(settledState(state).kind);
}

/** Scaling and rolling: which members to add and remove now, within the pool's limits. */
export function resize(census: Census): Resize {
  const { spec, replicas, size, active, leaving } = census;
  const keep = callBack(census);
  if (keep.length > 0) return { add: 0, growth: 0, remove: [], keep };

  const due = active.filter((member) => isDue(spec, member));
  const { surge, unavailable } = limitsOf(census);
  // A member that a person has cannot be picked, and no serving one goes in its place.
  const excess = active.filter(({ handsOff }) => !handsOff).length - replicas - (due.length > 0 ? surge : 0);
  const lost = Math.max(excess, lostOutsideRoll(census));
  if (lost > 0) return { add: 0, growth: 0, remove: scaleDown(census, lost, due.length > 0), keep };
  // A member that is being replaced counts against the surge until its server is gone.
  const cloud = census.spare === Infinity;
  const rolling = leaving.filter((it) =>
    it.leave
      ? (it.leave.cause === "Roll" || it.leave.cause === "Request") && (cloud || takesRoom(it, cloud))
      : cloud && isRemoved(it.host),
  );
  // One that is being scaled down counts too, though it keeps no missing member from being made.
  const shrinking = leaving.filter(
    (it) => (it.leave?.cause === "ScaleDown" || it.leave?.cause === "Autoscaler") && takesRoom(it, cloud),
  );
  const room = replicas + Math.max(0, surge - shrinking.length) - active.length - rolling.length;
  // A scale-down may have left members that are yet to be made in room that is taken, or with nobody to succeed.
  const aside = active.filter(({ handsOff }) => handsOff).length;
  const over = Math.max(-room, active.length - replicas - due.length) - aside;
  const unmade = leastNeeded(
    active.filter(({ record }) => cloud && !firmBinding(record.state)),
    active,
    Math.max(0, over),
  );
  if (unmade.length > 0) {
    return { add: 0, growth: 0, remove: unmade.map((member) => ({ member, order: { cause: "ScaleDown" } })), keep };
  }
  const add = Math.max(0, Math.min(replicas - (active.length - due.length), room));
  const growth = Math.max(0, Math.min(add, replicas - size));
  const free = due.filter((member) => !census.waits?.(member));
  return { add, growth, remove: rollOrders(census, rollable(census, free.length > 0 ? free : due, unavailable)), keep };
}
