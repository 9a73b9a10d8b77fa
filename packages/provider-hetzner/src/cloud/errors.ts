import type { FaultClass } from "@hostwright/errors";
import { type Call, isWrite, type Reply, serverFaultClass, type Verdict } from "@hostwright/provider-kit";

const listServers = "list servers";
export const createServer = "create server";

/** Statuses are shared (403 is a quota, maintenance or a lack of rights), so the code decides. */
const classes = new Map<string, FaultClass>([
  ["unauthorized", "Credentials"],
  ["token_readonly", "Credentials"],
  ["rate_limit_exceeded", "RateLimited"],
  ["resource_limit_exceeded", "Quota"],
  ["resource_unavailable", "Capacity"],
  ["placement_error", "Capacity"],
  ["no_space_left_in_location", "Capacity"],
  ["locked", "Transient"],
  ["conflict", "Transient"],
  ["maintenance", "Transient"],
  ["server_not_stopped", "Transient"],
  ["protected", "Conflict"],
  ["resource_locked", "Conflict"],
  ["uniqueness_error", "Conflict"],
  ["primary_ip_assigned", "Conflict"],
  ["volume_already_attached", "Conflict"],
  ["placement_group_member_limit_reached", "Conflict"],
  ["ip_not_available", "Conflict"],
]);

const advice = new Map([
  ["token_readonly", "use a Read & Write token, or set the HostProvider's mode to Observe"],
  ["protected", "Hostwright never lifts protection; do so at Hetzner"],
]);

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

/** The fields of `invalid_input` and the limits of `resource_limit_exceeded`. */
function particulars(details: unknown): string[] {
  return [field(details, "fields"), field(details, "limits")]
    .flat()
    .map((item) => [field(item, "name"), field(item, "messages")].flat().filter((part) => typeof part === "string"))
    .map((parts) => parts.join(": "));
}

function classOf(call: Call, status: number, code: string): FaultClass {
  if (status >= 500 || code === "service_error") return serverFaultClass(call);
  // Only a refused listing is about the whole account.
  if (code === "forbidden") return call.operation === listServers ? "Credentials" : "Conflict";
  const known = classes.get(code);
  if (known) return known;
  if (status === 401) return "Credentials";
  if (status === 429) return "RateLimited";
  return isWrite(call) ? "InvalidSpec" : "Transient";
}

export function classify(call: Call, { status, json }: Reply): Verdict | undefined {
  const [code, message, details] = ["code", "message", "details"].map((name) => field(field(json, "error"), name));
  if (typeof code !== "string" || typeof message !== "string") return undefined;
  const words = [message, ...particulars(details), advice.get(code)];
  return { class: classOf(call, status, code), code, message: words.filter(Boolean).join("; ") };
}

/** The class of an action that was accepted and then failed. */
export function actionFaultClass(code: string): FaultClass {
  const known = classes.get(code);
  return known === "Capacity" || known === "Quota" ? known : "OperationFailed";
}
