import type { Summary } from "../conditions.ts";
import { requestEvent } from "../history/happenings.ts";
import { cancel, enqueue, verbsOfCancel } from "../host/roll.ts";
import { rollVerbs } from "../host/state.ts";
import { warning } from "../host/step.ts";
import { requestPrefix } from "../resources.ts";
import type { Brake } from "./brakes.ts";
import { type Moves, type PoolAction, type PoolInput, tell } from "./input.ts";
import type { Member } from "./members.ts";
import { type Census, isAvailable, isDue, limitsOf } from "./resize.ts";

/** A cancel comes first, so that a request which is made after it counts. */
const poolRequests = ["cancel", ...rollVerbs] as const;

function ordersFor(name: (typeof poolRequests)[number], value: string, members: readonly Member[]): PoolAction[] {
  if (name === "cancel") {
    const verbs = verbsOfCancel(value);
    return members.filter(({ record }) => cancel(record, verbs)).map((it) => tell(it, { kind: "cancel", verbs }));
  }
  const queued = { verb: name, request: value };
  return members
    .filter(({ system, leaving }) => !leaving && system?.queued?.request !== value)
    .filter(
      ({ host, record }) =>
        typeof enqueue(record, queued) !== "string" && (name === "replace" || host.status?.power !== "off"),
    )
    .map((member) => tell(member, { kind: "enqueue", queued }));
}

/** For a request that has been passed on. */
function whyIgnored(
  name: (typeof poolRequests)[number],
  value: string,
  members: readonly Member[],
): string | undefined {
  if (name === "cancel") return verbsOfCancel(value).length > 0 ? undefined : "it takes reboot or replace";
  return members.some(({ system }) => system?.queued?.request === value)
    ? undefined
    : "no member is running and staying";
}

/**
 * Passes a person's request on to the members, whose records keep it. Nothing else is planned until all have it, so no
 * successor is taken for one of them.
 */
export function takePoolRequest({ pool }: PoolInput, members: readonly Member[]): Moves | undefined {
  for (const name of poolRequests) {
    const annotation = requestPrefix + name;
    const value = pool.metadata.annotations?.[annotation];
    if (value === undefined) continue;
    const summary: Summary = { severity: "working", reason: "Updating", message: `Taking a request to ${name}.` };
    const known = pool.status?.requests?.[name] === value;
    const orders = known ? [] : ordersFor(name, value, members);
    if (orders.length > 0) return { summary, actions: orders };
    const why = whyIgnored(name, value, members);
    const event = why
      ? warning("RequestIgnored", `The request to ${name} did nothing: ${why}.`)
      : requestEvent(name, value, undefined);
    return {
      summary,
      actions: [{ kind: "clearRequest", annotation, event: known ? undefined : event }],
      requests: { ...pool.status?.requests, [name]: value },
    };
  }
  return undefined;
}

/** The members that a person has asked to have rebooted, and that are not back yet. */
export function awaitsReboot({ system, record }: Member): boolean {
  return system?.queued?.verb === "reboot" || record.rolling?.verb === "reboot";
}

/** Whether it was rebooted, is not back, and is now repaired or taken away, so that it no longer keeps the rest waiting. */
function isGivenUp({ record, system, leaving }: Member): boolean {
  if (record.rolling?.verb !== "reboot") return false;
  const replaced = leaving || (system?.replace !== undefined && !system.replace.unscheduled);
  return system?.repairBeganAt !== undefined || (replaced && !system?.reboot);
}

/** Going on would have repair, or an autoscaler, take away one member after another. */
export function endReboots({ active, leaving }: Census): PoolAction[] {
  const queued = active.filter(({ system }) => system?.queued?.verb === "reboot");
  const lost = queued.length > 0 ? [...active, ...leaving].find(isGivenUp) : undefined;
  if (!lost) return [];
  const message = `The reboots end, since ${lost.name} is being repaired or removed before it came back. Left out: ${queued.length}.`;
  const orders = queued.map((member) => tell(member, { kind: "dequeue" }));
  return [...orders, { kind: "event", event: warning("RolloutStopped", message) }];
}

/** Reboots go in batches, and a batch begins only once the last is back, so one that stays away stops the rest. */
export function rebootOrders(census: Census): PoolAction[] {
  const { active, replicas, now } = census;
  const queued = active.filter(({ system }) => system?.queued?.verb === "reboot");
  if (queued.length === 0) return [];
  const away = active.filter(({ record }) => record.rolling);
  if (away.length > 0 || active.some(({ health, availableAt }) => health === "ready" && availableAt > now)) return [];
  const missing = Math.max(0, replicas - active.length);
  // One that is out already takes no further room, and would keep the others from their turn.
  return queued
    .filter(({ handsOff }) => !handsOff)
    .sort((a, b) => Number(a.health === "ready") - Number(b.health === "ready"))
    .slice(0, Math.max(0, Math.max(1, limitsOf(census).unavailable) - missing))
    .map((member) => tell(member, { kind: "takeTurn" }));
}

/** However much room the limits leave, a replacement that a person asked for goes no further than a successor that fails. */
export function successorBrake({ spec, active, now }: Census): Brake | undefined {
  if (!active.some(({ queued }) => queued)) return undefined;
  const awaited = active.find((it) => !isDue(spec, it) && !isAvailable(it, now) && !it.handsOff);
  return (
    awaited && {
      reason: "Updating",
      message: `The next waits for ${awaited.name}.`,
      covers: ({ queued }) => queued,
      mayBegin: 0,
      mayFinish: true,
    }
  );
}
