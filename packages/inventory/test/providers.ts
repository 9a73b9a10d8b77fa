import { byType, closed, count, type Provider, text, textList } from "@hostwright/core";
import * as Type from "typebox";

// Only the parts of a provider that describe and check an inventory.
const cloud = {
  kind: "cloud",
  type: "cloud",
  title: "Test Cloud",
  schema: closed({
    serverType: text("The size | shape."),
    image: text("The image."),
    networks: Type.Optional(textList("The networks.")),
  }),
  settingsSchema: closed({ region: Type.Optional(text("The region.")) }),
  fields: { serverType: "reboot", image: "rebuild", networks: "inPlace" },
  bootDataEffect: "replace",
  secretKeys: [{ key: "token", required: true, description: "An API token." }],
};

const metal = {
  kind: "physical",
  type: "metal",
  title: "Test Metal",
  schema: closed({
    bootMac: text("The boot NIC.", { pattern: "^([0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}$", title: "a MAC address" }),
    slot: Type.Optional(count("The slot.")),
    image: Type.Optional(text("The image.")),
    disks: Type.Optional(
      Type.Array(closed({ wwn: Type.Optional(text("A WWN.")), serial: Type.Optional(text("A serial.")) })),
    ),
  }),
  fields: { bootMac: "identity", slot: "none", image: "rebuild", disks: "rebuild" },
  bootDataEffect: "rebuild",
  poolFields: ["image"],
  secretKeys: [],
  normalize: (spec: { bootMac?: string }) => ({ ...spec, bootMac: spec.bootMac?.toLowerCase() }),
  identities: (spec: { bootMac: string }) => [{ path: ["bootMac"], value: `MAC address ${spec.bootMac}` }],
};

export const providers = byType([cloud, metal] as unknown as Provider[]);
