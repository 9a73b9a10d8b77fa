import type { HostSpec, TemplateSpec } from "@hostwright/core";
import type { VendorType } from "../vendors.ts";

export type Block = Readonly<Record<string, unknown>>;

/** How to say the same things in each provider's block. */
interface Dialect {
  readonly imageField: string;
  /** The field that names a physical machine. */
  readonly machineField?: string;
  /** A field that only a new server can change, with a second value for it. */
  readonly site?: readonly [field: string, other: string];
  /** A field that changes in place with the server off, with a second value for it. */
  readonly size?: readonly [field: string, other: string];
  /** A default, written out. */
  readonly aDefault: Block;
  /** What the simulator's own block says, by id. */
  readonly byId?: Block;
  /** The status of a server whose hardware has broken. */
  readonly failed?: string;
}

export const dialects: Readonly<Record<VendorType, Dialect>> = {
  hetznerCloud: {
    imageField: "image",
    site: ["location", "nbg1"],
    size: ["serverType", "cx33"],
    aDefault: { publicIPv6: true },
    byId: { serverType: "101" },
  },
  equinix: { imageField: "operatingSystem", site: ["metro", "sv"], aDefault: { publicIPv6: true }, failed: "failed" },
  openstack: {
    imageField: "image",
    site: ["availabilityZone", "annex"],
    aDefault: { configDrive: false },
    byId: { flavor: "1" },
    failed: "ERROR",
  },
  ironic: { imageField: "image", machineField: "bootMac", aDefault: { inspect: false } },
  hetznerRobot: { imageField: "image", machineField: "serverNumber", aDefault: { checkDiskHealth: true } },
};

/** No cloud's catalogue has it. */
export const missingImage = "no-such-image";

export function blockOf(type: VendorType, spec: HostSpec | TemplateSpec): Block {
  return (spec[type] ?? {}) as Block;
}

export function imageOf(type: VendorType, spec: HostSpec | TemplateSpec): string | undefined {
  const image = blockOf(type, spec)[dialects[type].imageField] as string | { url: string } | undefined;
  return typeof image === "object" ? image.url : image;
}

export function siteOf(type: VendorType, spec: HostSpec | TemplateSpec): string {
  return String(blockOf(type, spec)[dialects[type].site?.[0] ?? ""]);
}

export function machineOf(type: VendorType, spec: HostSpec): string | undefined {
  const field = dialects[type].machineField;
  return field && String(blockOf(type, spec)[field]);
}
