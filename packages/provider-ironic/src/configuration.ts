import { digest } from "@hostwright/core";
import { interfaceOf, lacksAgent } from "./interfaces.ts";
import { type Patch, setAll } from "./json-patch.ts";
import { notePatch } from "./notes.ts";
import type { IronicSpec, Volume } from "./schema.ts";
import type { Configuration, Details } from "./shape.ts";

export function isSoftware(raid: IronicSpec["raid"]): boolean {
  return raid?.volumes.some(({ controller }) => controller === "software") ?? false;
}

export function isHardware(raid: IronicSpec["raid"]): boolean {
  return raid?.volumes.some(({ controller }) => controller !== "software") ?? false;
}

export function logicalDiskOf(volume: Volume): object {
  return {
    raid_level: String(volume.level),
    size_gb: volume.sizeGiB ?? "MAX",
    volume_name: volume.name,
    is_root_volume: volume.root,
    controller: volume.controller,
    disk_type: volume.diskType,
    number_of_physical_disks: volume.diskCount,
    physical_disks: volume.disks,
  };
}

/** A number stays one: a BMC refuses text for a numeric setting, and Ironic compares the result by type. */
export function biosSteps(bios: IronicSpec["bios"] = {}): object[] {
  const settings = Object.entries(bios).map(([name, value]) => ({ name, value }));
  return settings.length > 0 ? [{ interface: "bios", step: "apply_configuration", args: { settings } }] : [];
}

/** The steps of the manual clean. BIOS comes first, since it can decide which mode a disk controller is in. */
export function cleanStepsOf({ raid, bios, breakArrays }: Configuration): object[] {
  return [
    ...biosSteps(bios),
    ...(raid || breakArrays ? [{ interface: "raid", step: "delete_configuration" }] : []),
    // The agent makes no array on a disk that has partitions.
    ...(isSoftware(raid) ? [{ interface: "deploy", step: "erase_devices_metadata" }] : []),
    ...(raid?.volumes.length ? [{ interface: "raid", step: "create_configuration" }] : []),
  ];
}

/** Names one manual clean. It changes after each failed clean. */
export function configurationDigest({ raid, bios, breakArrays }: Configuration, { notes }: Details): string {
  return digest("configuration", { raid, bios, round: notes.round ?? "1", ...(breakArrays && { breakArrays }) });
}

/** Only the agent knows software arrays. A controller's interface would delete the controller's volumes in their place. */
export function raidInterfacePatch(spec: IronicSpec, details: Details, { raid, breakArrays }: Configuration): Patch {
  if (spec.interfaces?.raid) return [];
  const current = interfaceOf(spec, details, "raid");
  if (isHardware(raid))
    return current === "agent" && details.notes.raid ? [{ op: "remove", path: "/raid_interface" }] : [];
  const needsAgent = breakArrays || isSoftware(raid) || (raid && current === "no-raid");
  if (!needsAgent || !lacksAgent(current)) return [];
  return [...setAll("", { raid_interface: "agent" }), ...notePatch({ raid: "agent" })];
}
