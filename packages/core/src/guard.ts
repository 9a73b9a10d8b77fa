import { hour } from "./duration.ts";
import type { GuardRecord } from "./status.ts";

export interface GuardCase {
  readonly record: GuardRecord | undefined;
  readonly maxDestroy: number | undefined;
  /** The fleet's marked servers at this provider, now. */
  readonly marked: number;
  /** Destructions that ask for a permit. */
  readonly asking: number;
  /** Those that a person has approved. They are always permitted, and count. */
  readonly approved: number;
  /** Those that are held already. */
  readonly held: number;
  readonly now: number;
}

export interface GuardVerdict {
  /** The answer to all who ask: one cannot tell which of too many was meant. */
  readonly answer: "granted" | "held";
  readonly limit: number;
  readonly record: GuardRecord;
}

/** Rule 6: mass change needs a second look. */
export function judgeDestruction({ record, maxDestroy, marked, asking, approved, held, now }: GuardCase): GuardVerdict {
  const spent = (record?.spent ?? []).filter(({ at }) => at > now - hour);
  const limit = maxDestroy ?? Math.max(3, Math.floor((spent[0]?.marked ?? marked) / 10));
  const total = spent.reduce((sum, { count }) => sum + count, asking + approved + held);
  const answer = total > limit ? "held" : "granted";
  const count = approved + (answer === "granted" ? asking : 0);
  return { answer, limit, record: { spent: count > 0 ? [...spent, { at: now, count, marked }] : spent } };
}

export interface LeaveCase {
  readonly maxUnavailable: number;
  /** Hosts that have leave and still need it. */
  readonly out: readonly string[];
  /** Named hosts whose Node is down without leave. */
  readonly down: ReadonlySet<string>;
  readonly asking: readonly string[];
}

/** Which named hosts may be out of a cluster. One that is down already takes no further room. */
export function grantLeave({ maxUnavailable, out, down, asking }: LeaveCase): string[] {
  const granted = new Set(out);
  const unavailable = new Set([...out, ...down]);
  for (const name of asking) {
    if (down.has(name) ? granted.size >= maxUnavailable : unavailable.size >= maxUnavailable) continue;
    granted.add(name);
    unavailable.add(name);
  }
  return [...granted].sort();
}
