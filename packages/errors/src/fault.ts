export const faultClasses = [
  "Transient",
  "RateLimited",
  "OutcomeUnknown",
  "Credentials",
  "Capacity",
  "Quota",
  "InvalidSpec",
  "Conflict",
  "OperationFailed",
] as const;

export type FaultClass = (typeof faultClasses)[number];

/**
 * A classified failure, as plain data. Every class but `OutcomeUnknown` and `OperationFailed` promises that the
 * request changed nothing.
 */
export interface Fault {
  readonly class: FaultClass;
  /** What was being done, such as "create server". */
  readonly operation: string;
  /** The provider's own words where it gave any, with secrets removed. */
  readonly message: string;
  readonly status?: number;
  readonly code?: string;
  readonly requestId?: string;
  /** How long the provider asked us to stay away. */
  readonly retryAfterMs?: number;
}

export type Failure = { readonly ok: false; readonly fault: Fault };
export type Result<T> = { readonly ok: true; readonly value: T } | Failure;

export function ok<T>(value: T): Result<T> {
  return { ok: true, value };
}

export function fail(fault: Fault): Failure {
  return { ok: false, fault };
}

export function fault(faultClass: FaultClass, operation: string, message: string): Fault {
  return { class: faultClass, operation, message };
}

export function describeFault({ operation, message, status, code, requestId }: Fault): string {
  const details = [status && `HTTP ${status}`, code, requestId && `request ${requestId}`].filter(Boolean);
  return `${operation}: ${message}${details.length > 0 ? ` (${details.join(", ")})` : ""}`;
}

/** A fragment, such as a provider's words, as a sentence that others can follow. */
export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?…]$/.test(text) ? "" : ".");
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
