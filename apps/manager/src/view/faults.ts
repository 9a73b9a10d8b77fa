import type { RetryState } from "@hostwright/core";
import { type Row, when } from "./rows.ts";

export function faultRows({ fault, attempts, retryAt }: RetryState, now: number): Row[] {
  // Lack of stock pauses the type and place for all hosts, so the host's own time to retry has passed at once.
  const lapsed = (at: number): string =>
    fault.class === "Capacity" ? "when its type and place are next asked for" : `${when(at, now)}, so it is due`;
  const next = (at: number): string => (at > now ? when(at, now) : lapsed(at));
  return [
    ["class", fault.class],
    ["operation", fault.operation],
    ["in its words", fault.message],
    ["HTTP status", fault.status],
    ["code", fault.code],
    ["request id", fault.requestId],
    ["failed attempts", attempts],
    ["next attempt", retryAt === undefined ? "under way" : next(retryAt)],
  ];
}
