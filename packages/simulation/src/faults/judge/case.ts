import type { Account, World } from "../../world.ts";
import type { Systems } from "./systems.ts";
import { inFlightMs, type Revision, type Wishes } from "./wishes.ts";

/** The names of the checks. A failure is filed under one. */
export type Check =
  | "data"
  | "downtime"
  | "ownership"
  | "creation"
  | "pods"
  | "hooks"
  | "etcd"
  | "firmware"
  | "availability"
  | "windows"
  | "in use"
  | "traffic"
  | "first boot"
  | "addresses"
  | "successor"
  | "maxDestroy"
  | "maxCreate"
  | "live plan"
  | "offline plan"
  | "status"
  | "secrecy"
  | "politeness"
  | "convergence"
  | "requests"
  | "leaks"
  | "rest"
  | "defect";

export interface Finding {
  readonly check: Check;
  readonly at: number;
  readonly message: string;
}

/** What every check may know: what people did, and what really happened. */
export interface Case {
  readonly world: World;
  readonly account: Account;
  readonly wishes: Wishes;
  readonly systems: Systems;
  /** The machines that were wiped, switched off and unmarked when the state was lost, and not installed since. */
  readonly tracelessWipes: ReadonlySet<string>;
  readonly stateLostAt: number;
  /** When the deed that is being judged happened. A vendor's own steps come to light only at the next look. */
  readonly deedAt?: number;
  find(check: Check, message: string): void;
}

/** The revisions that a request which arrives now may have been sent under. */
export function inForce({ world, wishes, deedAt }: Case): Revision[] {
  return wishes.since((deedAt ?? world.clock.now()) - inFlightMs);
}

/** Whether a manager has had time to hear of something that happened then. */
export function isKnown({ world, deedAt }: Case, at: number | undefined): boolean {
  return at !== undefined && (deedAt ?? world.clock.now()) - at > inFlightMs;
}
