import { digest, sameData } from "@hostwright/core";
import { exactHints } from "./root-device.ts";
import type { IronicSpec, Port, Volume } from "./schema.ts";
import type { Details, RootDisk } from "./shape.ts";

export function portsOf({ bootMac, ports = [] }: IronicSpec): Port[] {
  return [{ mac: bootMac, pxe: true }, ...ports];
}

/** Covers what a node takes in any state. */
export function accessDigest({ bootMac, ports, driverInfo }: IronicSpec): string {
  return digest("access", { bootMac, ports, driverInfo });
}

/** Covers what a node takes only in `enroll` and `manageable`, such as changes to a port that exists. */
export function setupDigest({ driver, interfaces, bootMode, ports }: IronicSpec): string {
  return digest("setup", { driver, interfaces, bootMode, ports });
}

export function takesSetup(status: string): boolean {
  return status === "enroll" || status === "manageable";
}

export function setupDiffers(spec: IronicSpec, { notes }: Details): boolean {
  return notes.setup !== setupDigest(spec);
}

export function interfaceFields({ interfaces = {} }: IronicSpec): Record<string, string> {
  return Object.fromEntries(Object.entries(interfaces).map(([name, value]) => [`${name}_interface`, value]));
}

/** `properties.capabilities` is one string of `key:value` pairs, of which only the boot mode is ours. */
export function withBootMode(capabilities: string | undefined, mode: string): string {
  const others = (capabilities ?? "").split(",").filter((pair) => pair && !pair.trim().startsWith("boot_mode:"));
  return [...others, `boot_mode:${mode.toLowerCase()}`].join(",");
}

/** `properties.skip_block_devices` as the Host wants it. */
export function skippedBy({ wipe }: IronicSpec): Record<string, string>[] {
  return wipe?.keep.map(exactHints) ?? [];
}

export function scopeDigest(spec: IronicSpec): string {
  return digest("scope", skippedBy(spec));
}

export function hasScope(spec: IronicSpec, details: Details): boolean {
  return sameData(details.skipped ?? [], skippedBy(spec));
}

/** Whether a disk that the node's wipes have spared would go with the next. */
export function dropsKeptDisk(spec: IronicSpec, { skipped = [] }: Details): boolean {
  return skipped.some((hint) => !skippedBy(spec).some((kept) => sameData(kept, hint)));
}

/** Whether the node's way into `available` leads through a wipe of the Host's scope. */
export function cleans(spec: IronicSpec, details: Details): boolean {
  return details.automatedClean && hasScope(spec, details) && details.notes.cleans === scopeDigest(spec);
}

function checksumFields(checksum: string): Record<string, string> {
  if (checksum.includes("/")) return { image_checksum: checksum };
  const sum = checksum.replace(/^\w+:/, "").toLowerCase();
  if (sum.length === 32) return { image_checksum: sum };
  return { image_os_hash_algo: sum.length === 64 ? "sha256" : "sha512", image_os_hash_value: sum };
}

export function instanceInfoOf({ image }: IronicSpec, root: RootDisk | undefined): Record<string, unknown> {
  if (!image) return {};
  return {
    image_source: image.url,
    // Otherwise Ironic asks the image's server, even when it only adopts.
    image_type: "whole-disk",
    ...checksumFields(image.checksum),
    ...(root && { root_device: exactHints(root) }),
  };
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

/** The steps of the manual clean. BIOS comes first, since it can decide which mode a disk controller is in. */
export function cleanStepsOf({ raid, bios = {} }: IronicSpec): object[] {
  const settings = Object.entries(bios).map(([name, value]) => ({ name, value: String(value) }));
  return [
    ...(settings.length > 0 ? [{ interface: "bios", step: "apply_configuration", args: { settings } }] : []),
    ...(raid ? [{ interface: "raid", step: "delete_configuration" }] : []),
    ...(raid?.volumes.length ? [{ interface: "raid", step: "create_configuration" }] : []),
  ];
}

/** Names one manual clean. It changes after each failed clean. */
export function configurationDigest({ raid, bios }: IronicSpec, { notes }: Details): string {
  return digest("configuration", { raid, bios, round: notes.round ?? "1" });
}
