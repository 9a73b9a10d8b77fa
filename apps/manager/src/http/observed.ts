import type { HostPool } from "@hostwright/core";
import type { Overview } from "@hostwright/engine";

/** What the metrics and the web page read of an engine. */
export type FleetOverview = Pick<Overview, "host" | "hosts" | "others" | "accounts" | "storeProblem">;

export function wantedReplicas({ spec, status }: HostPool): number {
  return spec.replicas ?? status?.assumedReplicas ?? status?.replicas ?? 0;
}
