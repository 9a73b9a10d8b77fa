import type { Server, ServerState } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { checked, orStranger, redact } from "@hostwright/provider-kit";
import { Node, NodeIdentity } from "./bodies.ts";
import { firstVersion } from "./client.ts";
import { type Ledger, momentOf, reportOf } from "./ledger.ts";
import { describeMaintenance, personsMaintenance } from "./maintenance.ts";
import { readExtra } from "./notes.ts";
import type { Details } from "./shape.ts";
import { isMoving, isRescuedOrServiced, stageOf } from "./states.ts";

export type IronicServer = Server<Details>;

export function nodeFields(version: number): string {
  const parents = version >= firstVersion.parents ? ["parent_node"] : [];
  const power = version >= firstVersion.disablePowerOff ? ["disable_power_off"] : [];
  const firmware = version >= firstVersion.firmware ? ["firmware_interface"] : [];
  const service = version >= firstVersion.service ? ["service_step"] : [];
  return [...Node.required, ...parents, ...firmware, ...service, ...power].join(",");
}

export const ownParent =
  "the node is its own parent_node, so Ironic cannot power it on. Debian's Ironic 29.0.5-0+deb13u3 does that to every node that is updated: mend or replace it, then unset parent_node";

const failedOperations = new Map([
  ["enroll", "verify node"],
  ["inspect failed", "inspect node"],
  ["adopt failed", "adopt node"],
  ["clean failed", "clean node"],
  ["deploy failed", "deploy node"],
  ["service failed", "service node"],
  ["error", "tear down node"],
]);

/** Ironic's policy puts a notice in place of a field that a login may not see, whether or not the field is set. */
function isHidden(text: string | null): boolean {
  return /^\*\* (Value )?Redacted/.test(text ?? "");
}

export function words(text: string | null): string | undefined {
  return text && !isHidden(text) ? redact(text, []) : undefined;
}

function flagsOf(node: Node): Partial<Details> {
  return {
    ...(node.instance_uuid && { instance: node.instance_uuid }),
    ...(node.service_step !== undefined && { serviceable: true }),
    ...(node.retired && { retired: true }),
    ...(node.disable_power_off && { staysOn: true }),
    ...(node.parent_node === node.uuid && { ownParent: true }),
    ...(node.raid_config?.logical_disks?.some(({ controller }) => controller === "software") && {
      softwareRaid: true,
    }),
  };
}

function detailsOf(node: Node, notes: Details["notes"], ledger: Ledger | undefined): Details {
  const { skip_block_devices: skipped, capabilities } = node.properties ?? {};
  const [lastError, lockedBy] = [words(node.last_error), words(node.reservation)];
  // Some releases leave the time of an asynchronous inspection's end unset.
  const inspectedAt = node.inspection_finished_at ?? (lastError ? null : node.inspection_started_at);
  return {
    driver: node.driver,
    interfaces: {
      inspect: node.inspect_interface ?? undefined,
      raid: node.raid_interface ?? undefined,
      bios: node.bios_interface ?? undefined,
      ...(node.firmware_interface !== undefined && { firmware: node.firmware_interface ?? "no-firmware" }),
    },
    automatedClean: node.automated_clean === true,
    notes,
    ...(ledger && { ledger }),
    ...(node.provision_updated_at && { since: Date.parse(node.provision_updated_at) || 0 }),
    ...(node.target_provision_state && { target: node.target_provision_state }),
    ...(inspectedAt && { inspectedAt }),
    ...(lastError && { lastError }),
    ...(isHidden(node.last_error) && { errorHidden: true }),
    ...(lockedBy && { lockedBy }),
    ...(node.target_power_state && { changingPower: true }),
    ...(node.maintenance && { maintenance: { reason: words(node.maintenance_reason), fault: words(node.fault) } }),
    ...flagsOf(node),
    ...(Array.isArray(skipped) && skipped.length > 0 && { skipped }),
    ...(typeof capabilities === "string" && { capabilities }),
  };
}

function faultOf(state: string, { lastError, errorHidden, maintenance, since }: Details): Fault | undefined {
  const operation = failedOperations.get(state);
  // A failed verification has no state of its own: the node returns to `enroll` with an error.
  const failed = state !== "enroll" || lastError !== undefined || (errorHidden && since !== undefined);
  if (operation === undefined || !failed) return undefined;
  const reason = lastError ?? (maintenance?.fault && maintenance.reason);
  const silence = errorHidden ? "Ironic's policy hides the reason from this login" : "only its history can say why";
  return fault("OperationFailed", operation, reason ?? `the node is in "${state}", and ${silence}`);
}

function stateOf(node: Node, failure: Fault | undefined): ServerState {
  if (isMoving(stageOf(node.provision_state)) || node.target_power_state) return "busy";
  return failure ? "failed" : "settled";
}

/** Out of service, a node that cannot be powered off is as good as off, and is not asked to be. */
function powerOf({ power_state: power, provision_state: state, disable_power_off: staysOn }: Node): Server["power"] {
  if (power === "power off") return "off";
  return power === "power on" && (!staysOn || stageOf(state) === "running") ? "on" : "unknown";
}

function noticeOf(details: Details): string | undefined {
  if (details.ownParent) return ownParent;
  if (details.maintenance) return describeMaintenance(details.maintenance);
  if (details.retired) return "the node is retired";
  if (powerFailure(details)) return details.lastError;
  return details.staysOn ? "the node has disable_power_off, so it stays on" : undefined;
}

function setAsideOf(state: string, details: Details, service: Server["service"]): string | undefined {
  // After a failure even our own service is left alone, since the machine may still be writing firmware.
  const ours = state.startsWith("servic") && service?.stage === (state === "service failed" ? "resumable" : "underWay");
  if (isRescuedOrServiced(state) && !ours) return `the node is in "${state}"`;
  if (state === "available" && details.instance) return `the node is allocated to instance ${details.instance}`;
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

export function serverOf(json: unknown, place?: string): IronicServer {
  const node = checked(Node, json, place);
  const { mark, notes, ledger } = readExtra(node.extra ?? {});
  const details = detailsOf(node, notes, ledger);
  const service = reportOf(ledger, momentOf(node.provision_state, details.since));
  const failure = faultOf(node.provision_state, details);
  const notice = noticeOf(details);
  const setAside = setAsideOf(node.provision_state, details, service);
  return {
    id: node.uuid,
    name: node.name ?? node.uuid,
    state: stateOf(node, failure),
    status: node.provision_state,
    power: powerOf(node),
    addresses: [],
    providerID: `ironic://${node.uuid}`,
    details,
    ...(mark && { mark }),
    ...(failure && { fault: failure }),
    ...(service && { service }),
    ...(notice && { notice }),
    ...(setAside && { setAside }),
    ...(node.protected && {
      protection: `the node is protected: ${words(node.protected_reason) ?? "no reason was given"}`,
    }),
  };
}

export const listedNode = orStranger(serverOf, (value, place) => {
  const { uuid, name, extra } = checked(NodeIdentity, value, place);
  return { id: uuid, name: name ?? uuid, mark: readExtra(extra ?? {}).mark };
});
