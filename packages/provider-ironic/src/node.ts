import type { Server, ServerState } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { redact } from "@hostwright/provider-kit";
import { describeMaintenance, personsMaintenance } from "./maintenance.ts";
import { readExtra } from "./notes.ts";
import type { Details } from "./shape.ts";
import { isMoving, isRescuedOrServiced, stageOf } from "./states.ts";

export type IronicServer = Server<Details>;

export interface Node {
  readonly uuid: string;
  readonly name: string | null;
  readonly driver: string;
  readonly provision_state: string;
  readonly target_provision_state: string | null;
  readonly provision_updated_at: string | null;
  readonly power_state: string | null;
  readonly target_power_state: string | null;
  readonly last_error: string | null;
  readonly reservation: string | null;
  readonly maintenance: boolean;
  readonly maintenance_reason: string | null;
  readonly fault: string | null;
  readonly protected: boolean;
  readonly protected_reason: string | null;
  readonly retired: boolean;
  readonly automated_clean: boolean | null;
  readonly inspection_started_at: string | null;
  readonly inspection_finished_at: string | null;
  readonly extra: Readonly<Record<string, unknown>> | null;
  readonly properties: Readonly<Record<string, unknown>> | null;
}

/** Plain columns only. Others cost Ironic a query or a search for passwords for each node, or hold user data. */
export const nodeFields = (
  [
    "uuid",
    "name",
    "driver",
    "provision_state",
    "target_provision_state",
    "provision_updated_at",
    "power_state",
    "target_power_state",
    "last_error",
    "reservation",
    "maintenance",
    "maintenance_reason",
    "fault",
    "protected",
    "protected_reason",
    "retired",
    "automated_clean",
    "inspection_started_at",
    "inspection_finished_at",
    "extra",
    "properties",
  ] satisfies (keyof Node)[]
).join(",");

const failedOperations = new Map([
  ["enroll", "verify node"],
  ["inspect failed", "inspect node"],
  ["adopt failed", "adopt node"],
  ["clean failed", "clean node"],
  ["deploy failed", "deploy node"],
  ["error", "tear down node"],
]);

function words(text: string | null): string | undefined {
  return text ? redact(text, []) : undefined;
}

function detailsOf(node: Node, notes: Details["notes"]): Details {
  const { skip_block_devices: skipped, capabilities } = node.properties ?? {};
  // Some releases leave the time of an asynchronous inspection's end unset.
  const inspectedAt = node.inspection_finished_at ?? (node.last_error ? null : node.inspection_started_at);
  return {
    driver: node.driver,
    automatedClean: node.automated_clean === true,
    notes,
    ...(node.provision_updated_at && { since: Date.parse(node.provision_updated_at) || 0 }),
    ...(node.target_provision_state && { target: node.target_provision_state }),
    ...(inspectedAt && { inspectedAt }),
    ...(node.last_error && { lastError: words(node.last_error) }),
    ...(node.reservation && { lockedBy: words(node.reservation) }),
    ...(node.target_power_state && { changingPower: true }),
    ...(node.maintenance && { maintenance: { reason: words(node.maintenance_reason), fault: words(node.fault) } }),
    ...(node.retired && { retired: true }),
    ...(Array.isArray(skipped) && skipped.length > 0 && { skipped }),
    ...(typeof capabilities === "string" && { capabilities }),
  };
}

function faultOf(state: string, { lastError, maintenance }: Details): Fault | undefined {
  const operation = failedOperations.get(state);
  // A failed verification has no state of its own: the node returns to `enroll` with an error.
  if (operation === undefined || (state === "enroll" && lastError === undefined)) return undefined;
  const reason = lastError ?? (maintenance?.fault && maintenance.reason);
  return fault("OperationFailed", operation, reason ?? `the node is in "${state}", and Ironic gives no reason`);
}

function stateOf(node: Node, failure: Fault | undefined): ServerState {
  if (isMoving(stageOf(node.provision_state)) || node.target_power_state) return "busy";
  return failure ? "failed" : "settled";
}

function noticeOf({ maintenance, retired }: Details): string | undefined {
  if (maintenance) return describeMaintenance(maintenance);
  return retired ? "the node is retired" : undefined;
}

function setAsideOf(state: string, details: Details): string | undefined {
  if (isRescuedOrServiced(state)) return `the node is in "${state}"`;
  // After a failed clean, only the host's memory tells Ironic's reason from a person's. The recovery looks there.
  if (state === "clean failed" && details.maintenance?.fault) return undefined;
  return personsMaintenance(details, undefined);
}

/** Ironic accepts a change of power and tells of a failure only here. */
export function powerFailure({ lastError }: Details): Fault | undefined {
  return lastError?.startsWith("Failed to change power state")
    ? fault("OperationFailed", "change power", lastError)
    : undefined;
}

/** Throws on anything that is not a node, so that such a reply is not taken for Ironic's. */
export function serverOf(json: unknown): IronicServer {
  const node = json as Node;
  if (typeof node.uuid !== "string" || typeof node.provision_state !== "string" || node.extra === undefined) {
    throw new TypeError("not a node");
  }
  const { mark, notes } = readExtra(node.extra ?? {});
  const details = detailsOf(node, notes);
  const failure = faultOf(node.provision_state, details);
  const notice = noticeOf(details);
  const setAside = setAsideOf(node.provision_state, details);
  return {
    id: node.uuid,
    name: node.name ?? node.uuid,
    state: stateOf(node, failure),
    status: node.provision_state,
    power: node.power_state === "power on" ? "on" : node.power_state === "power off" ? "off" : "unknown",
    addresses: [],
    providerID: `ironic://${node.uuid}`,
    details,
    ...(mark && { mark }),
    ...(failure && { fault: failure }),
    ...(notice && { notice }),
    ...(setAside && { setAside }),
    ...(node.protected && {
      protection: `the node is protected: ${words(node.protected_reason) ?? "no reason was given"}`,
    }),
  };
}
