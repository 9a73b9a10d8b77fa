import { type Clock, type Fence, fenceFor, second } from "@hostwright/core";

/** What was decided longer ago than this is decided again, and not sent. */
const decisionLifeMs = 30 * second;

export function leaseFence(holds: () => boolean): Fence {
  return () => (holds() ? undefined : "this manager lost its lease before it was sent");
}

/** For the writes that follow from what has just been decided. */
export function decisionFence(clock: Clock, holdsLease: () => boolean): Fence {
  return fenceFor(clock, decisionLifeMs, leaseFence(holdsLease));
}
