import type { Summary } from "../conditions.ts";
import type { Member } from "./members.ts";
import { type Census, isAvailable, isDue, type Resize } from "./resize.ts";

/** A reason why members that are due may not be replaced now. Scaling and repair go on. */
export interface Brake extends Pick<Summary, "reason" | "nextWindow"> {
  /** A sentence for the pool's status. */
  readonly message: string;
  /** Which of the members that are due it is about. */
  covers(member: Member): boolean;
  /** How many of them may still get a successor, or make room for one. */
  readonly mayBegin: number;
  /** Whether one whose successor is there already may go. */
  readonly mayFinish: boolean;
  /** The wait may be long and is as wanted, so it leaves the pool Ready. */
  readonly restful?: boolean;
}

function dueOf({ spec, active }: Census): Member[] {
  return active.filter((member) => isDue(spec, member));
}

function passing<T>(all: readonly T[], isCounted: (it: T) => boolean, most: number): T[] {
  let left = most;
  return all.filter((it) => !isCounted(it) || left-- > 0);
}

/** The census, with the members that these brakes keep back altogether. */
export function underBrakes(census: Census, brakes: readonly Brake[]): Census {
  return { ...census, waits: (member) => brakes.some(({ covers, mayBegin }) => mayBegin === 0 && covers(member)) };
}

/** Without the surge and the removals that have to wait. Members that are missing are still made. */
export function applyBrakes(census: Census, resized: Resize, brakes: readonly Brake[]): Resize {
  if (brakes.length === 0) return resized;
  let going = dueOf(census);
  let { remove } = resized;
  for (const { covers, mayBegin, mayFinish } of brakes) {
    const isRolled = ({ member, order }: Resize["remove"][number]): boolean =>
      order.cause !== "ScaleDown" && covers(member);
    going = passing(going, covers, mayBegin);
    remove = passing(remove, (it) => isRolled(it) && it.order.makesRoom === true, mayBegin);
    remove = remove.filter((it) => mayFinish || it.order.makesRoom || !isRolled(it));
  }
  const add = Math.min(resized.add, Math.max(0, census.replicas - census.active.length + going.length));
  return { ...resized, add, growth: Math.min(add, resized.growth), remove };
}

/** The first brake that keeps back every member that is due. */
export function stoppingBrake(census: Census, brakes: readonly Brake[]): Brake | undefined {
  const due = brakes.length > 0 ? dueOf(census) : [];
  return brakes.find(({ covers, mayBegin }) => mayBegin === 0 && due.length > 0 && due.every(covers));
}

/** The summary of a pool whose roll this brake has stopped. */
export function whileBraked(census: Census, summary: Summary, brake: Brake): Summary {
  const { active, leaving, replicas, size, now } = census;
  const { reason, nextWindow, restful, mayFinish } = brake;
  const message = `${summary.message} ${brake.message}`;
  // A successor that came up too late stays beside the member that it is to replace.
  const sized = active.length === replicas || (active.length > replicas && !mayFinish && size <= replicas);
  const whole = sized && leaving.length === 0 && active.every((it) => isAvailable(it, now) || it.handsOff);
  return restful && whole && summary.reason === "Updating"
    ? { severity: "ready", reason, message, nextWindow }
    : { ...summary, message, nextWindow };
}
