import { decodeMark } from "@hostwright/core";
import type { TrueServer } from "../simulator.ts";

export type Json = Record<string, unknown>;

export interface Drive {
  readonly name: string;
  readonly wwn?: string;
  readonly serial?: string;
  readonly model?: string;
  readonly size?: number;
  readonly rotational?: boolean;
  /** Whether the file systems that it came with are still there. */
  holdsData: boolean;
  /** Whether it is a member of a software RAID array. */
  inArray?: boolean;
}

/** What an operator has set up differently from a standalone Ironic's defaults. */
export interface IronicSettings {
  /** `[conductor] poweroff_in_cleanfail` */
  powerOffAfterFailedClean?: boolean;
  /** Requests come from a project that owns, or leases, every node. */
  project?: "owner" | "lessee";
  /** As in older releases, an inspection through the BMC adds ports and stores nothing. */
  bmcInventoryLost?: boolean;
  /** Debian 13's fault: each PATCH makes a node its own parent. */
  patchSetsParent?: boolean;
  /** The minor number of the newest API version, for an older release. */
  newestVersion?: number;
}

/** The metal, which outlives Ironic's record of it. */
export interface Machine {
  readonly mac: string;
  powered: boolean;
  disks: TrueServer["disks"];
  drives: Drive[];
  image?: string;
  userData?: string;
  /** The version of each component, and the BIOS settings. */
  readonly firmware: Record<string, string>;
  readonly bios: Record<string, string>;
  /** The URL of each image that its BMC was told to flash. */
  readonly flashes: string[];
  /** It runs the agent in place of its own system. */
  inRamdisk?: boolean;
  /** Undefined accepts any. */
  bmcPassword?: string;
  /** The node that last stood for it. */
  node?: NodeRecord;
}

/** The fields that the API shows. */
export interface NodeFields extends Json {
  uuid: string;
  name: string | null;
  driver: string;
  provision_state: string;
  target_provision_state: string | null;
  power_state: string | null;
  target_power_state: string | null;
  last_error: string | null;
  reservation: string | null;
  maintenance: boolean;
  maintenance_reason: string | null;
  fault: string | null;
  automated_clean: boolean | null;
  driver_info: Json;
  instance_info: Json;
  properties: Json;
  extra: Json;
}

export interface PortRecord extends Json {
  uuid: string;
  address: string;
  node_uuid: string;
}

export interface NodeRecord {
  fields: NodeFields;
  readonly ports: PortRecord[];
  machine?: Machine;
  inventory?: Json;
  cache?: Pick<Machine, "firmware" | "bios">;
  readonly history: Json[];
  /** Shown in place of the provision state. */
  shownState?: string;
  /** Counts changes of state, so that work which was cut short does not carry on. */
  epoch: number;
  removed?: boolean;
}

/** An error reply in the shape of Ironic's own exceptions. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const interfaces = [
  "bios",
  "boot",
  "deploy",
  "firmware",
  "inspect",
  "management",
  "network",
  "power",
  "raid",
  "vendor",
];

export const writableFields = [
  ...interfaces.map((name) => `${name}_interface`),
  ...["name", "driver", "driver_info", "instance_info", "instance_uuid", "properties", "extra", "resource_class"],
  ...["automated_clean", "maintenance", "protected", "protected_reason", "retired", "description", "owner"],
  ...["lessee", "parent_node", "disable_power_off"],
];

const unsetFields: Json = Object.fromEntries(
  [
    ...writableFields,
    ...["target_provision_state", "provision_updated_at", "power_state", "target_power_state", "last_error"],
    ...["reservation", "maintenance_reason", "fault", "inspection_started_at", "inspection_finished_at"],
    ...["target_raid_config", "raid_config", "service_step"],
  ].map((name) => [name, null]),
);

const allFields = ["uuid", "provision_state", ...Object.keys(unsetFields)];

/** The fields that this API version knows. */
export function fieldsAt(version: number): string[] {
  const first: Readonly<Record<string, number>> = { firmware_interface: 86, service_step: 87 };
  return allFields.filter((name) => version >= (first[name] ?? 0));
}

export function timestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19)}+00:00`;
}

export function newNode(given: Json): NodeRecord {
  const flags = { maintenance: false, protected: false, retired: false };
  const objects = { driver_info: {}, instance_info: {}, properties: {}, extra: {} };
  const fields: Json = { ...unsetFields, ...flags, ...objects, provision_state: "enroll", ...given };
  return { fields: fields as NodeFields, ports: [], history: [], epoch: 0 };
}

export function truthOf({ fields, machine, removed }: NodeRecord): TrueServer {
  return {
    id: fields.uuid,
    name: fields.name ?? fields.uuid,
    mark: removed ? undefined : decodeMark(fields.extra, "hostwright_"),
    powered: machine?.powered ?? false,
    ...(machine?.inRamdisk && { systemDown: true }),
    disks: machine?.disks ?? "system",
    image: machine?.image,
    userData: machine?.userData,
  };
}

function masked(values: Json): Json {
  const secret = /password|configdrive/;
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, secret.test(key) ? "******" : value]));
}

/** The policy sees a node's owner only if that is among the fields that were asked for. */
function redact(shown: Json, project: IronicSettings["project"]): void {
  if (project === undefined || (project === "owner" && "owner" in shown)) return;
  if ("reservation" in shown)
    shown.reservation = "** Redacted - requires baremetal:node:get:reservation permission. **";
  if ("last_error" in shown)
    shown.last_error = "** Value Redacted - Requires baremetal:node:get:last_error permission. **";
}

export function show({ fields, shownState }: NodeRecord, names: readonly string[], { project }: IronicSettings): Json {
  const shown: Json = {};
  for (const name of names) {
    shown[name] = name === "driver_info" || name === "instance_info" ? masked(fields[name]) : fields[name];
  }
  if (shownState && "provision_state" in shown) shown.provision_state = shownState;
  redact(shown, project);
  return shown;
}

/** A machine that is off, with one used disk. */
export function newMachine(mac: string): Machine {
  const digits = mac.replaceAll(":", "");
  const model = { name: "/dev/sda", model: "SIM SSD", size: 480 * 2 ** 30, rotational: false };
  const drive = { ...model, wwn: `0x5000${digits}`, serial: `S${digits}`, holdsData: true };
  const firmware = { bios: "1.0", bmc: "1.0" };
  const bios = { Turbo: "On", Cores: "16", LogicalProc: "Enabled" };
  return { mac, powered: false, disks: "system", drives: [drive], firmware, bios, flashes: [] };
}
