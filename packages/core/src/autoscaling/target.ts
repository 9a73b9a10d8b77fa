import type { HostPool } from "../resources.ts";
import type { Autoscaling } from "../schema/host-pool.ts";

/** The actor of the history's entries. */
export const autoscalerName = "cluster-autoscaler";

export function withinBounds({ min, max }: Autoscaling, size: number): number {
  return Math.max(min, Math.min(max, size));
}

/** How many members a pool is to have, as far as its spec and its status tell. */
export function wantedSize({ spec, status }: HostPool): number | undefined {
  if (!spec.autoscaling) return spec.replicas ?? status?.assumedReplicas;
  const target = status?.autoscaling?.target;
  return target === undefined ? undefined : withinBounds(spec.autoscaling, target);
}
