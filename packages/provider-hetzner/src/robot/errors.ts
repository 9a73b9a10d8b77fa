import type { FaultClass } from "@hostwright/errors";
import { type Call, type Reply, serverFaultClass, type Verdict } from "@hostwright/provider-kit";

/** Robot blocks the caller's address for this long after three failed logins. */
export const lockoutMs = 10 * 60_000;

const classes = new Map<string, FaultClass>([
  ["INVALID_INPUT", "InvalidSpec"],
  ["SERVER_NOT_FOUND", "Conflict"],
  ["BOOT_NOT_AVAILABLE", "Conflict"],
  ["BOOT_BLOCKED", "Conflict"],
  ["BOOT_ALREADY_ENABLED", "Conflict"],
  ["RESET_NOT_AVAILABLE", "Conflict"],
  ["RESET_MANUAL_ACTIVE", "Conflict"],
  ["BOOT_ACTIVATION_FAILED", "OperationFailed"],
  ["BOOT_DEACTIVATION_FAILED", "OperationFailed"],
  ["RESET_FAILED", "OperationFailed"],
]);

type ErrorBody = Readonly<Record<string, unknown>>;

function classOf(call: Call, status: number, code: string): FaultClass {
  if (status === 401) return "Credentials";
  if (code === "RATE_LIMIT_EXCEEDED" || status === 429) return "RateLimited";
  const known = classes.get(code);
  if (known) return known;
  // Robot answers 503 during maintenance, before it looks at the request.
  if (status === 503) return "Transient";
  if (status >= 500) return serverFaultClass(call);
  return status === 400 ? "InvalidSpec" : "Conflict";
}

function fieldsOf(error: ErrorBody): string[] {
  return ["missing", "invalid"].flatMap((key) => {
    const fields = error[key];
    const names = Array.isArray(fields) ? fields.filter((name) => typeof name === "string") : [];
    return names.length > 0 ? [`${key}: ${names.join(", ")}`] : [];
  });
}

export function classify(call: Call, reply: Reply): Verdict | undefined {
  const error = (reply.json as { error?: ErrorBody } | null | undefined)?.error;
  if (typeof error?.code !== "string") {
    // Whoever wrote this 401, trying again could be the login that gets the user's address blocked.
    return reply.status === 401 ? { class: "Credentials", message: "the login was refused" } : undefined;
  }
  const { code, interval } = error;
  const faultClass = classOf(call, reply.status, code);
  const message = [typeof error.message === "string" ? error.message : code, ...fieldsOf(error)].join("; ");
  const throttled = faultClass === "RateLimited" && typeof interval === "number" && interval > 0;
  return { class: faultClass, code, message, ...(throttled && { retryAfterMs: Math.min(interval, 3600) * 1000 }) };
}
