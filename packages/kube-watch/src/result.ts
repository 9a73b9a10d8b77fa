export interface StatusCause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

/** The server answered with an error. */
export interface Refused {
  readonly kind: "refused";
  readonly status: number;
  /** Such as `NotFound`. Empty when the answer is not a Kubernetes Status, as from a proxy or an unknown path. */
  readonly reason: string;
  readonly message: string;
  readonly details?: { readonly name?: string; readonly kind?: string; readonly causes?: readonly StatusCause[] };
  readonly retryAfterMs?: number;
}

/** No usable answer came, so a write may or may not have happened. */
export interface Unanswered {
  readonly kind: "unanswered";
  readonly message: string;
}

export type KubeFailure = Refused | Unanswered;
export type KubeResult<T> = { readonly kind: "ok"; readonly status: number; readonly body: T } | KubeFailure;

export function hasStatus(result: KubeResult<unknown>, ...statuses: number[]): boolean {
  return result.kind === "refused" && statuses.includes(result.status);
}

const classes = {
  400: "InvalidSpec",
  401: "Credentials",
  403: "Credentials",
  422: "InvalidSpec",
  429: "RateLimited",
} as const;

/** What kind of trouble it is, for a request that is safe to repeat. */
export function classOf(failure: KubeFailure): (typeof classes)[keyof typeof classes] | "Transient" {
  return (failure.kind === "refused" && classes[failure.status as keyof typeof classes]) || "Transient";
}

export function unanswered(cause: unknown): Unanswered {
  // A refused connection to a name with several addresses is an AggregateError with no message.
  const message = cause instanceof Error ? cause.message || (cause as NodeJS.ErrnoException).code : cause;
  return { kind: "unanswered", message: String(message) };
}

export interface Status {
  readonly kind?: string;
  readonly code: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: Refused["details"] & { readonly retryAfterSeconds?: number };
}

export function refused({ code, reason = "", message = `HTTP ${code}`, details }: Status): Refused {
  const retryAfterMs = details?.retryAfterSeconds && details.retryAfterSeconds * 1000;
  return { kind: "refused", status: code, reason, message, details, retryAfterMs };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function resultOf<T>(status: number, text: string, retryAfter: string | undefined): KubeResult<T> {
  const body = parseJson(text);
  if (status < 300) {
    if (body && typeof body === "object") return { kind: "ok", status, body: body as T };
    return unanswered(`the answer (HTTP ${status}) is not a JSON object`);
  }
  const given = body as Status | null | undefined;
  if (given?.kind === "Status") return refused({ ...given, code: status });
  const details = { retryAfterSeconds: Number(retryAfter) || undefined };
  return refused({ code: status, message: `HTTP ${status}: ${text.trim().slice(0, 200)}`, details });
}
