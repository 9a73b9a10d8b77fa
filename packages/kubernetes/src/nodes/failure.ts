import { type Failure, fail } from "@hostwright/errors";
import { classOf, type KubeFailure, type KubeResult } from "@hostwright/kube-watch";

/** Every request here is safe to repeat, so one that got no answer is merely Transient. */
export function failed(operation: string, failure: KubeFailure): Failure {
  if (failure.kind === "unanswered") return fail({ class: "Transient", operation, message: failure.message });
  const { status, message, retryAfterMs } = failure;
  return fail({ class: classOf(failure), operation, message, status, retryAfterMs });
}

/** The API server's own word about an object. A proxy's 404, or one for an unknown path, names none. */
export function isMissing(result: KubeResult<unknown>): boolean {
  return result.kind === "refused" && result.reason === "NotFound" && Boolean(result.details?.name);
}

/** A uid or resourceVersion precondition failed. */
export function isConflict(result: KubeResult<unknown>): boolean {
  return result.kind === "refused" && result.reason === "Conflict";
}
