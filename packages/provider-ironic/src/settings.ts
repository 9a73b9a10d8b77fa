import { digest } from "@hostwright/core";
import { exactHints } from "./disks.ts";
import type { Notes } from "./notes.ts";
import type { IronicSpec, Port } from "./schema.ts";
import type { Details, RootDisk } from "./shape.ts";

export function portsOf({ bootMac, ports = [] }: IronicSpec): Port[] {
  return [{ mac: bootMac, pxe: true }, ...ports];
}

/** Covers what a node takes in any state. */
export function accessDigest({ bootMac, ports, driverInfo }: IronicSpec): string {
  return digest("access", { bootMac, ports, driverInfo });
}

/** What says, later, which settings and ports to take off the node again. */
export function accessNotes(spec: IronicSpec, settings: readonly string[]): Notes {
  const macs = spec.ports?.map(({ mac }) => mac) ?? [];
  return { access: accessDigest(spec), settings: settings.join(" ") || undefined, ports: macs.join(" ") || undefined };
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

function checksumFields(checksum: string | undefined): Record<string, string> {
  if (checksum === undefined) return {};
  if (checksum.includes("/")) return { image_checksum: checksum };
  const sum = checksum.replace(/^\w+:/, "").toLowerCase();
  if (sum.length === 32) return { image_checksum: sum };
  return { image_os_hash_algo: sum.length === 64 ? "sha256" : "sha512", image_os_hash_value: sum };
}

export function instanceInfoOf({ image }: IronicSpec, root: RootDisk | undefined): Record<string, unknown> {
  if (!image) return {};
  // The agent cannot detect a raw image: it takes the partition table for a format of its own.
  const format = image.format ?? (/\.raw([?#]|$)/.test(image.url) ? "raw" : undefined);
  return {
    image_source: image.url,
    // Otherwise Ironic asks the image's server, even when it only adopts.
    image_type: "whole-disk",
    ...checksumFields(image.checksum),
    ...(format && { image_disk_format: format }),
    ...(root && { root_device: exactHints(root) }),
  };
}
