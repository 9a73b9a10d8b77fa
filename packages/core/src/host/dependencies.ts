import { awaitUsable, waitingFor } from "../objects/dependencies.ts";
import type { HostPhase } from "../reasons.ts";
import type { HostContext } from "./context.ts";
import { type Step, wait, working } from "./step.ts";

/** Returns undefined once the networks, firewalls and group that the Host names can be used. */
export function awaitObjects({ wanted, fleet }: HostContext, phase: HostPhase): Step | undefined {
  const spreads = fleet.pools.get(wanted.pool ?? "")?.spec.spread?.hosts;
  if (spreads && !wanted.objects.some(({ kind }) => kind === "HostPlacementGroup"))
    return wait(working(phase, "WaitingForObject", "Waiting for its pool to give it a placement group."));
  const summary = awaitUsable(wanted.objects);
  return summary && wait({ ...summary, phase });
}

export function awaitAddresses({ wanted }: HostContext, phase: HostPhase): Step | undefined {
  const { provider } = wanted.spec;
  const pool = wanted.addresses.find(
    ({ pool: { status }, address, used }) => address === undefined || (!used && status?.waits?.[provider]?.unsure),
  )?.pool;
  if (!pool) return undefined;
  const summary = waitingFor(pool, "to give it an address");
  const why = summary.severity === "working" && pool.status?.waits?.[provider]?.message;
  return wait({ ...summary, phase, message: why ? `${summary.message} ${why}` : summary.message });
}
