import { minute } from "../duration.ts";

/** How far the clocks of two managers may disagree. */
export const widestSkewMs = 15 * minute;

/** What has been done to the wall clock since the start. */
export interface ClockStep {
  /** All steps together. It is negative if the clock has been set back. */
  readonly aheadMs: number;
  /** When the last one was noticed. */
  readonly at: number;
}

export interface Clock {
  /**
   * The time for waits and deadlines: the wall time at start, plus the time that has passed since. It counts a suspend,
   * and never steps.
   */
  now(): number;
  /** As of the last call of `now`. */
  readonly step?: ClockStep;
  /** Calls back once. Returns a function that cancels it. */
  after(ms: number, callback: () => void): () => void;
  /** Calls back after each step of the wall clock. Returns a function that unsubscribes. */
  onStep?(listener: () => void): () => void;
}

/** One reading of a clock, which is all that a decision knows of the time. */
export interface Moment {
  readonly now: number;
  readonly clockStep?: ClockStep;
}

type Readable = Pick<Clock, "now" | "step">;

export function momentOf(clock: Readable): Moment {
  return { now: clock.now(), clockStep: clock.step };
}

/** What the wall clock says, now or at another time. Whatever people or other systems read as a date goes by it. */
export function wallTime({ now, clockStep }: Moment, time = now): number {
  return time + (clockStep?.aheadMs ?? 0);
}

export function wallNow(clock: Readable): number {
  return wallTime(momentOf(clock));
}

/** The time at which the wall clock will show this date. */
export function timeAt({ clockStep }: Moment, date: number): number {
  return date - (clockStep?.aheadMs ?? 0);
}

/**
 * The time from which to count a wait that began at this date. One that may be from before a step counts from the
 * step, so that a step forward does not cut the wait short and a step back does not draw it out. One that is only a
 * little in the future may be another manager's, and is taken at its word.
 */
export function waitStart({ now, clockStep: step }: Moment, date: number): number {
  if (!step) return date;
  const time = date - step.aheadMs;
  return time > now + widestSkewMs || time < step.at ? step.at : time;
}

/**
 * The most time that can have passed, for what is good only while it is fresh. A step forward counts, since that is
 * all that a virtual machine sees of having been paused.
 */
export function longestSince(clock: Readable, then: Moment): number {
  const present = momentOf(clock);
  return Math.max(present.now - then.now, wallTime(present) - wallTime(then));
}
