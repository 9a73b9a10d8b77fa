import { hour, minute } from "../duration.ts";
import type { Spent } from "../status.ts";

/** A host's request to be counted against its provider's `maxDestroy` or `maxCreate`. */
export interface PermitRequest {
  readonly budget: "destroy" | "create";
  /** What it is for. An answer serves nothing else. */
  readonly key: string;
  /** A person has approved, so it is always granted. It counts all the same. */
  readonly approved: boolean;
  /** It was counted at this time and then delayed, so its count moves to now. */
  readonly countedAt?: number;
  /** It waits for a maintenance window, so it is judged and not yet counted. */
  readonly ahead?: boolean;
}

export interface PermitAnswer {
  readonly key: string;
  readonly granted: boolean;
  readonly at: number;
}

/** A permit is used within this time, or counted anew. So a count outlives its hour by as much. */
export const permitLifeMs = minute;
export const countLifeMs = hour + permitLifeMs;

export interface BudgetCase {
  readonly budget: PermitRequest["budget"];
  readonly spent: readonly Spent[] | undefined;
  /** `maxDestroy` or `maxCreate`. */
  readonly limit: number | undefined;
  /** The fleet's marked servers at this provider, now. */
  readonly marked: number;
  readonly requests: readonly PermitRequest[];
  /** How many are held already. */
  readonly held: number;
  /** When each permit that has yet to be used was counted. */
  readonly unused: readonly number[];
  readonly now: number;
}

export interface BudgetVerdict {
  /** The answer to all who are neither approved nor counted already: one cannot tell which of too many was meant. */
  readonly granted: boolean;
  readonly spent: readonly Spent[];
}

export function isAssured({ approved, countedAt }: PermitRequest): boolean {
  return approved || countedAt !== undefined;
}

function defaultLimit(budget: PermitRequest["budget"], marked: number): number {
  return budget === "destroy" ? Math.max(3, Math.floor(marked / 10)) : Math.max(20, marked);
}

/** Mass change needs a second look. */
export function judgeBudget({
  budget,
  spent = [],
  limit,
  marked,
  requests,
  held,
  unused,
  now,
}: BudgetCase): BudgetVerdict {
  const moved = new Map<number | undefined, number>();
  for (const { countedAt } of requests) moved.set(countedAt, (moved.get(countedAt) ?? 0) + 1);
  const recent = spent
    .filter(({ at }) => at > now - countLifeMs)
    .map((batch) => ({ ...batch, count: Math.max(0, batch.count - (moved.get(batch.at) ?? 0)) }));
  // A destruction that is delayed keeps its place, so that it cannot fall into an hour that is full.
  const delayed = unused.filter((at) => at <= now - countLifeMs).length;
  const total = recent.reduce((sum, { count }) => sum + count, requests.length + held + delayed);
  const markedAtStart = recent[0]?.marked ?? marked;
  const granted = total <= (limit ?? defaultLimit(budget, markedAtStart));
  const count = requests.filter((request) => !request.ahead && (granted || isAssured(request))).length;
  const batches = [...recent, { at: now, count, marked }].filter((batch) => batch.count > 0);
  return { granted, spent: batches };
}

export interface FirstRevisionCase {
  readonly until: number | undefined;
  /** Whether the provider has any server, or has been asked for one. */
  readonly hasServers: boolean;
  /** When each Host that asks for a server was stored. */
  readonly storedAt: readonly number[];
  readonly atomicApply: boolean;
  readonly now: number;
}

/** Objects that are applied one at a time belong to one revision until none has come for this long. */
const revisionGapMs = 10 * minute;

/** Hosts that were stored by the time that this gives are a provider's first, and `maxCreate` does not count them. */
export function firstRevisionUntil({
  until,
  hasServers,
  storedAt,
  atomicApply,
  now,
}: FirstRevisionCase): number | undefined {
  const gapMs = atomicApply ? 0 : revisionGapMs;
  if (!hasServers) return Math.max(...(atomicApply ? [now] : []), storedAt.reduce((a, b) => Math.max(a, b), 0) + gapMs);
  if (until === undefined) return undefined;
  return storedAt.toSorted((a, b) => a - b).reduce((end, at) => (at <= end ? Math.max(end, at + gapMs) : end), until);
}
