import { timeAt, wallTime } from "../contract/clock.ts";
import { countLifeMs } from "../disruption/budget.ts";
import { durationMs, minute } from "../duration.ts";
import type { System } from "../host/state.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";
import type { Brake } from "./brakes.ts";
import type { Member } from "./members.ts";
import type { Census, Resize } from "./resize.ts";

/** The date on which the pool is to renew a member that runs this system. */
export function expiryOf({ maxAge }: HostPoolSpec, system: System | undefined): number {
  return (system?.since ?? Infinity) + durationMs(maxAge, Infinity);
}

/** So that a pool which cannot renew all of its members in one window leaves none behind for ever. */
export function oldestFirst({ maxAge }: HostPoolSpec, members: Member[]): Member[] {
  const since = ({ system }: Member): number => system?.since ?? Number.MAX_SAFE_INTEGER;
  return maxAge === undefined ? members : members.toSorted((a, b) => since(a) - since(b));
}

/** The history and the plan tell a renewal from an update by this. */
export function withAges(resized: Resize): Resize {
  const remove = resized.remove.map(({ member, order }) =>
    order.cause === "Roll" && member.aged ? { member, order: { ...order, aged: true } } : { member, order },
  );
  return { ...resized, remove };
}

/** A member goes a little after its successor's age begins. */
const countedForMs = countLifeMs + 5 * minute;

/**
 * Members that were made together come of age together. Where their renewal counts against `maxDestroy`, it is spread
 * out so that it needs no approval and leaves one place in the count for other causes.
 */
export function renewalOf(census: Census, maxDestroy = 3): { readonly brake?: Brake; readonly changesAt: number } {
  const { spec, active, replicas } = census;
  if (spec.maxAge === undefined) return { changesAt: Infinity };
  const now = wallTime(census);
  const soonest = (times: number[]): number => times.reduce((a, b) => (b > now ? Math.min(a, b) : a), Infinity);
  const nextExpiry = soonest(active.map(({ system }) => expiryOf(spec, system)));
  const checked = spec.template.spec.node !== undefined || spec.readiness !== undefined;
  if (checked || !active.some(({ aged }) => aged)) return { changesAt: timeAt(census, nextExpiry) };

  const hourly = Math.max(1, maxDestroy - 1);
  const countedUntil = active
    .filter(({ aged, handsOff }) => !aged && !handsOff)
    .map(({ system }) => (system?.replace ? now : (system?.since ?? now)) + countedForMs)
    .filter((at) => at > now);
  const freedAt = soonest(countedUntil);
  const unmade = Math.max(0, replicas - active.length);
  const brake: Brake = {
    reason: "Renewing",
    message: `Members past maxAge are renewed at ${hourly} an hour, to stay under maxDestroy.`,
    covers: ({ aged, requested }) => aged && !requested,
    mayBegin: Math.max(0, hourly - countedUntil.length - unmade),
    mayFinish: true,
    restful: true,
  };
  return { brake, changesAt: timeAt(census, Math.min(nextExpiry, freedAt)) };
}
