import type { Fault, FaultClass } from "@hostwright/errors";
import { type Call, type Reply, serverFaultClass, type Verdict } from "@hostwright/provider-kit";

interface Row {
  readonly statuses: readonly number[];
  readonly text: RegExp;
  readonly class: FaultClass;
  readonly code: string;
}

/** Ironic has no error codes, so meanings are told apart by text. The codes are the names of its exceptions. */
const table = [
  { statuses: [409], text: /is locked by host/, class: "Transient", code: "NodeLocked" },
  {
    statuses: [409],
    text: /state transition is in progress|^Cannot update node/,
    class: "Transient",
    code: "NodeBusy",
  },
  { statuses: [400], text: /can not be performed on node/, class: "Transient", code: "InvalidStateRequested" },
  { statuses: [400], text: /in maintenance mode/, class: "Transient", code: "NodeInMaintenance" },
  {
    statuses: [500, 503],
    text: /free conductor workers|concurrent action limit/,
    class: "Transient",
    code: "NoWorker",
  },
  { statuses: [400, 404], text: /^Node \S+ could not be found/, class: "Transient", code: "NodeNotFound" },
  { statuses: [404], text: /^Node inventory record/, class: "Transient", code: "NodeInventoryNotFound" },
  { statuses: [409], text: /already exists/, class: "Conflict", code: "Duplicate" },
  { statuses: [409], text: /^Can not delete node|is associated with/, class: "Conflict", code: "NodeInUse" },
  { statuses: [403], text: /is protected/, class: "Conflict", code: "NodeProtected" },
  { statuses: [400], text: /because it is retired/, class: "Conflict", code: "NodeIsRetired" },
  { statuses: [400], text: /does not support the power state/, class: "InvalidSpec", code: "UnsupportedPowerState" },
  {
    statuses: [400, 404],
    text: /^Driver \S+ does not support/,
    class: "InvalidSpec",
    code: "UnsupportedDriverExtension",
  },
  { statuses: [404], text: /^Could not find the following driver/, class: "InvalidSpec", code: "DriverNotFound" },
  { statuses: [400, 404], text: /^No valid host was found/, class: "InvalidSpec", code: "NoValidHost" },
  { statuses: [400, 500], text: /^Failed to validate/, class: "InvalidSpec", code: "ValidationFailed" },
] as const satisfies readonly Row[];

type Code = (typeof table)[number]["code"];

export function hasCode(fault: Fault, ...codes: readonly Code[]): boolean {
  return codes.some((code) => code === fault.code);
}

/** Whether a refusal is part of Ironic's ordinary running, and passes by itself. */
export function isObstacle(fault: Fault): boolean {
  return hasCode(fault, "NodeLocked", "NodeBusy", "InvalidStateRequested", "NodeInMaintenance", "NoWorker");
}

function field(value: unknown, name: string): unknown {
  return value !== null && typeof value === "object" ? (value as Record<string, unknown>)[name] : undefined;
}

/** `error_message` holds JSON inside a string. */
function unwrap(message: unknown): unknown {
  try {
    return typeof message === "string" ? JSON.parse(message) : message;
  } catch {
    return undefined;
  }
}

function classOf(call: Call, status: number): FaultClass {
  if (status === 429) return "RateLimited";
  if (status >= 500) return serverFaultClass(call);
  // A policy can refuse one node and allow the others, so only a refused listing speaks of the credential.
  if (status === 403) return call.operation === "list nodes" ? "Credentials" : "Conflict";
  if (status === 409) return "Conflict";
  return status === 400 || status === 413 ? "InvalidSpec" : "Transient";
}

export function classify(call: Call, { status, json }: Reply): Verdict | undefined {
  const error = unwrap(field(json, "error_message"));
  const faultstring = field(error, "faultstring");
  // The web framework (a wrong path or version) and the login middleware each have a shape of their own.
  const message = faultstring ?? field(error, "description") ?? field(field(json, "error"), "message");
  if (typeof message !== "string") return undefined;
  if (status === 401) return { class: "Credentials", message };
  const row = table.find(({ statuses, text }: Row) => faultstring && statuses.includes(status) && text.test(message));
  return row ? { class: row.class, code: row.code, message } : { class: classOf(call, status), message };
}
