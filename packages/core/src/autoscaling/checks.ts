import type { Problem } from "../contract/provider.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";

/** The CRD's rules say the same. */
export const autoscalingProblems = {
  bounds: "min is more than max",
  noNode: "only a pool of Nodes can autoscale; give its template `node`",
  controlPlane: "a pool whose node.role is ControlPlane cannot autoscale",
  replicas: "cluster-autoscaler sets the size of a pool with `autoscaling`; leave replicas out, and change min or max",
} as const;

export function* checkAutoscaling({ autoscaling, template }: HostPoolSpec): Iterable<Problem> {
  if (!autoscaling) return;
  const path = ["spec", "autoscaling"];
  if (autoscaling.min > autoscaling.max) yield { path, message: autoscalingProblems.bounds };
  if (!template.spec.node) yield { path, message: autoscalingProblems.noNode };
  if (template.spec.node?.role === "ControlPlane") yield { path, message: autoscalingProblems.controlPlane };
}
