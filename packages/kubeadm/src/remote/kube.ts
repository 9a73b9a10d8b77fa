import { type Failure, type FaultClass, fail, ok, type Result } from "@hostwright/errors";
import type { KubeApi, KubeFailure, KubeRequest, KubeResult } from "@hostwright/kube-watch";

export const systemPath = "/api/v1/namespaces/kube-system";

const classes: Readonly<Record<number, FaultClass>> = {
  400: "InvalidSpec",
  401: "Credentials",
  403: "Credentials",
  422: "InvalidSpec",
  429: "RateLimited",
};

/** Whatever this package sends can be sent again, so no outcome counts as unknown. */
export function failed(operation: string, failure: KubeFailure): Failure {
  const { status, retryAfterMs } =
    failure.kind === "refused" ? failure : { status: undefined, retryAfterMs: undefined };
  return fail({
    class: classes[status ?? 0] ?? "Transient",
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
