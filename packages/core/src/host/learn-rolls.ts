import { wallTime } from "../contract/clock.ts";
import { timeOfToken } from "../mark.ts";
import type { HostContext } from "./context.ts";
import { afterRequest } from "./roll.ts";
import { type InService, withSystem } from "./state.ts";
import { type Note, note, warning } from "./step.ts";

/**
 * A system's age counts from the token in its mark, so lost state neither restarts it nor brings it forward. It is
 * noted once, since a disruption stores a new token before the system is gone.
 */
export function learnAge(context: HostContext, state: InService): Note | undefined {
  const { wanted, fleet } = context;
  if (state.system.since !== undefined || fleet.pools.get(wanted.pool ?? "")?.spec.maxAge === undefined)
    return undefined;
  const today = wallTime(context);
  return note({ state: withSystem(state, { since: Math.min(timeOfToken(state.binding.token) ?? today, today) }) });
}

/** Kept, a place in line would destroy the system whenever somebody next puts its pool or its state back. */
export function learnLineEnded({ wanted }: HostContext, state: InService): Note | undefined {
  const { queued } = state.system;
  if (!queued || !(wanted.poolRemoved || (wanted.state !== "Provisioned" && !wanted.leaving))) return undefined;
  const why = wanted.poolRemoved ? "its pool was removed" : `its state is ${wanted.state}`;
  const event = warning("RequestIgnored", `The request to ${queued.verb} did nothing: ${why}.`);
  return note({ state: withSystem(state, { queued: undefined }) }, event);
}

/** For a host that is Ready. Its roll may go on once nothing of the request is left to do. */
export function endTurn({ record }: HostContext, { system }: InService): Note | undefined {
  if (!record.rolling || system.reboot || system.replace) return undefined;
  // A replacement shows in the mark by its new token.
  const rebooted = record.rolling.verb === "reboot" && { aside: afterRequest(record, "reboot") };
  return note({ rolling: undefined, ...rebooted });
}
