import { type Fault, type FaultClass, fault } from "@hostwright/errors";
import { type Call, isWrite, type Reply, redact, serverFaultClass, type Verdict } from "@hostwright/provider-kit";

/** What a refusal means, where a caller acts on more than its class. */
export const codes = {
  noSuchServer: "InstanceNotFound",
  locked: "InstanceIsLocked",
  wrongState: "InstanceInvalidState",
  noSuchGroup: "InstanceGroupNotFound",
  noSuchPart: "NotFound",
  immutable: "ImmutableObject",
  version: "UnsupportedVersion",
} as const;

export const listServers = "list servers";
export const createServer = "create server";

const novaFaults = [
  "badRequest",
  "forbidden",
  "itemNotFound",
  "badMethod",
  "conflictingRequest",
  "overLimit",
  "badMediaType",
  "notImplemented",
  "serviceUnavailable",
  "computeFault",
];
const quota = /quota|maximum number of .*exceeded|LimitExceeded/i;
const capacity = /no valid host|exceeded maximum number of retries|no more IP addresses|no fixed IP addresses/i;

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

function textField(value: unknown, name: string): string | undefined {
  const found = field(value, name);
  return typeof found === "string" ? found : undefined;
}

/** What the status alone means, once the body has shown that the service itself is speaking. */
function classByStatus(call: Call, status: number): FaultClass {
  if (status === 429) return "RateLimited";
  if (status >= 500) return serverFaultClass(call);
  if (status === 403 || status === 409) return "Conflict";
  return isWrite(call) && (status === 400 || status === 413) ? "InvalidSpec" : "Transient";
}

/** Nova's 404 for a wrong path can have the same shape, and says nothing about any server. */
function namesMissingServer(call: Call, message: string): boolean {
  const id = /^Instance (\S+) could not be found/.exec(message)?.[1];
  return id !== undefined && call.path.split("/").includes(encodeURIComponent(id));
}

function novaMeaning(call: Call, status: number, message: string): Omit<Verdict, "message"> {
  if (status === 404 && namesMissingServer(call, message)) return { class: "Transient", code: codes.noSuchServer };
  if (status === 404 && /^Instance group /.test(message)) return { class: "Transient", code: codes.noSuchGroup };
  if (status === 406) return { class: "Transient", code: codes.version };
  if (status === 409 && /is locked/.test(message)) return { class: "Conflict", code: codes.locked };
  if (status === 409 && /while it is in|is not ready/.test(message)) {
    return { class: "Conflict", code: codes.wrongState };
  }
  if ((status === 403 || status === 413) && quota.test(message)) return { class: "Quota" };
  // Only a refused listing concerns the whole account.
  if (status === 403 && call.operation === listServers) return { class: "Credentials" };
  if (status === 403 && call.operation === createServer) return { class: "InvalidSpec" };
  return { class: classByStatus(call, status) };
}

export function classifyNova(call: Call, reply: Reply): Verdict | undefined {
  const body = novaFaults.map((name) => field(reply.json, name)).find((found) => found !== undefined);
  const message = textField(body, "message");
  if (message === undefined) return undefined;
  if (reply.status === 413 && field(body, "retryAfter") !== undefined) return { class: "RateLimited", message };
  return { ...novaMeaning(call, reply.status, message), message };
}

export function classifyNeutron(call: Call, reply: Reply): Verdict | undefined {
  const body = field(reply.json, "NeutronError");
  const message = textField(body, "message");
  const code = textField(body, "type");
  if (message === undefined) return undefined;
  if (code === "OverQuota") return { class: "Quota", code, message };
  if (code === "ExternalIpAddressExhausted" || capacity.test(message)) return { class: "Capacity", code, message };
  if (code === "ExternalGatewayForFloatingIPNotFound") return { class: "InvalidSpec", code, message };
  return { class: classByStatus(call, reply.status), code, message };
}

export function classifyOctavia(call: Call, { json, status }: Reply): Verdict | undefined {
  const message = textField(json, "faultstring");
  if (message === undefined) return undefined;
  if (status === 404) return { class: "Transient", code: codes.noSuchPart, message };
  if (status === 409 && /is immutable|^Invalid state/.test(message)) {
    return { class: "Conflict", code: codes.immutable, message };
  }
  if (status === 403 && quota.test(message)) return { class: "Quota", message };
  if (status === 403)
    return { class: "Conflict", message: `${message} Most clouds ask for the role load-balancer_member.` };
  // A driver's refusal comes as a fault of the server, after Octavia has undone the request.
  if (capacity.test(message) || /enough available IPs/.test(message)) return { class: "Capacity", message };
  if (status === 501 || /reports error: IP address /.test(message)) return { class: "InvalidSpec", message };
  return { class: classByStatus(call, status), message };
}

export function classifyGlance(call: Call, reply: Reply): Verdict | undefined {
  const message = textField(reply.json, "message")?.replaceAll("<br />", "");
  if (message === undefined || textField(reply.json, "title") === undefined) return undefined;
  const missing = reply.status === 404 && /No image found/.test(message);
  return { class: missing ? "InvalidSpec" : classByStatus(call, reply.status), message };
}

/** Nova accepts a create before it looks for room, so a lack of room or quota shows later, in the server's `fault`. */
export function serverFault(message: string | undefined, everRan: boolean): Fault {
  const text = redact(message ?? "Nova gives no reason", []);
  if (everRan) return fault("OperationFailed", "run server", text);
  if (capacity.test(text)) return fault("Capacity", "build server", text);
  return fault(quota.test(text) ? "Quota" : "OperationFailed", "build server", text);
}
