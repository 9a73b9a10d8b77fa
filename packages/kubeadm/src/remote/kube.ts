import { type Failure, fail, ok, type Result } from "@hostwright/errors";
import { classOf, type KubeApi, type KubeFailure, type KubeRequest, type KubeResult } from "@hostwright/kube-watch";

export const systemPath = "/api/v1/namespaces/kube-system";

/** Whatever this package sends can be sent again, so no outcome counts as unknown. */
export function failed(operation: string, failure: KubeFailure): Failure {
  const { status, retryAfterMs } =
    failure.kind === "refused" ? failure : { status: undefined, retryAfterMs: undefined };
  return fail({
    class: classOf(failure),
    operation,
    message: failure.message,
    status,
    retryAfterMs,
  });
}

/** Only the API server's own word counts. A proxy's 404 has no reason. */
function isNotFound(result: KubeResult<unknown>): boolean {
  return result.kind === "refused" && result.reason === "NotFound";
}

export async function send<T>(api: KubeApi, operation: string, request: KubeRequest): Promise<Result<T>> {
  const result = await api.request<T>(request);
  return result.kind === "ok" ? ok(result.body) : failed(operation, result);
}

/** Gives nothing for an object that does not exist. */
export async function find<T>(api: KubeApi, operation: string, request: KubeRequest): Promise<Result<T | undefined>> {
  const result = await api.request<T>(request);
  if (result.kind === "ok") return ok(result.body);
  return isNotFound(result) ? ok(undefined) : failed(operation, result);
}
