import { conditionOf, minute } from "@hostwright/core";
import type { World } from "../world.ts";

/** How long until a fleet that says Ready goes on with an update. Undefined if it has none left. */
export function updateWaitMs({ store, clock }: World): number | undefined {
  const times = store.snapshot().entries.flatMap(({ resource: { status } }) => {
    if (status && "nextWindow" in status && status.nextWindow) return Date.parse(status.nextWindow) - clock.now();
    return conditionOf(status, "Ready")?.reason === "Renewing" ? 70 * minute : [];
  });
  return times.length > 0 ? Math.max(0, Math.min(...times)) : undefined;
}
