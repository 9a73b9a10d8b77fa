import type { FaultClass } from "@hostwright/errors";
import { type Call, isWrite, type Reply, serverFaultClass, type Verdict } from "@hostwright/provider-kit";

export const listDevices = "list devices";
export const createDevice = "create device";

/** Equinix sends no error codes. These are ours, for the replies that a session acts on. */
export const codes = {
  notFound: "not_found",
  forbidden: "forbidden",
  busy: "device_busy",
  notProvisionable: "not_provisionable",
} as const;

type Ruling = readonly [FaultClass, code?: string];

const createRefusals: readonly (readonly [RegExp, Ruling])[] = [
  [/available servers|no available hardware reservations/i, ["Capacity"]],
  [/is not provisionable/i, ["Transient", codes.notProvisionable]],
];

const refusals: readonly (readonly [RegExp, Ruling])[] = [
  [/rate limit|too many requests/i, ["RateLimited"]],
  [/while it is \w+ing/i, ["Transient", codes.busy]],
  [/\blocked\b/i, ["Conflict"]],
  [/quota|limit (reached|exceeded)|maximum number/i, ["Quota"]],
];

function wordsOf(json: unknown): string | undefined {
  const { error, errors } = Object(json) as { error?: unknown; errors?: unknown };
  const texts = [error, errors].flat().filter((text) => typeof text === "string");
  return texts.length > 0 ? texts.join("; ") : undefined;
}

/** Only a refused listing is about the whole account. A refusal by id leaves open whether the device exists. */
function ruleByStatus(call: Call, status: number): Ruling {
  if (status === 401) return ["Credentials"];
  if (status === 429) return ["RateLimited"];
  if (status !== 403 && status !== 404) return [isWrite(call) ? "InvalidSpec" : "Transient"];
  if (call.operation === listDevices) return ["Credentials"];
  if (status === 403) return ["Conflict", codes.forbidden];
  return [call.operation === createDevice ? "InvalidSpec" : "Conflict", codes.notFound];
}

function rule(call: Call, status: number, words: string): Ruling {
  const matching = (table: typeof refusals): Ruling | undefined => table.find(([text]) => text.test(words))?.[1];
  const noStock = call.operation === createDevice ? matching(createRefusals) : undefined;
  if (noStock) return noStock;
  if (status >= 500) return [serverFaultClass(call)];
  const explained = status === 422 || (status === 403 && (isWrite(call) || /rate limit/i.test(words)));
  return (explained ? matching(refusals) : undefined) ?? ruleByStatus(call, status);
}

export function classify(call: Call, { status, headers, json }: Reply): Verdict | undefined {
  const message = wordsOf(json);
  if (message === undefined) return undefined;
  // Many gateways answer `{"error": …}` too. What could pass for a missing device must carry Equinix's request id.
  if ((status === 403 || status === 404) && !headers["x-request-id"]) return undefined;
  const [faultClass, code] = rule(call, status, message);
  return { class: faultClass, message, code };
}
