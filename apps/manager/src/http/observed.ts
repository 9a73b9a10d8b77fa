import { type HostPool, wantedSize } from "@hostwright/core";
import type { Overview } from "@hostwright/engine";

/** What the metrics and the web page read of an engine. */
export type FleetOverview = Pick<Overview, "host" | "hosts" | "others" | "accounts" | "storeProblem">;

export function wantedReplicas(pool: HostPool): number {
  return wantedSize(pool) ?? pool.status?.replicas ?? 0;
}
