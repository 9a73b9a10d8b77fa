import { closed, count, flag, name, oneOf, openObject, secretRef, text, textOrInteger } from "@hostwright/core";
import * as Type from "typebox";

function mac(description: string): Type.TString {
  return Type.String({
    pattern: "^[0-9a-fA-F]{2}([-:][0-9a-fA-F]{2}){5}$",
    title: "a MAC address such as 52:54:00:12:34:56",
    description,
  });
}

function implementation(description: string): Type.TString {
  return Type.String({ pattern: "^[a-z0-9][-a-z0-9]*$", title: "lower-case letters, digits and '-'", description });
}

const image = closed(
  {
    url: Type.String({
      pattern: "^(https?|file|oci)://[^\\s/@]*/\\S+$",
      title: "an http, https, file or oci URL without a login",
      description: "Where Ironic fetches the image.",
    }),
    checksum: Type.Optional(
      Type.String({
        pattern: "^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128}|(md5:)?[0-9a-fA-F]{32}|https?://\\S+)$",
        title: "a SHA-256, SHA-512 or MD5 sum in hex, or the URL of a file of sums",
        description: "The image's checksum. Its length tells the algorithm. An oci or file URL needs none.",
      }),
    ),
    format: Type.Optional(
      oneOf(["raw", "qcow2"], "The image's format. Default: raw if the URL ends in .raw, else detected."),
    ),
  },
  "The whole-disk image to install. Needed only when the host is installed.",
);

const diskIdentity = {
  wwn: Type.Optional(text("The disk's World Wide Name, in quotes.")),
  serial: Type.Optional(text("The disk's serial number, in quotes.")),
};

const rootDevice = closed(
  {
    ...diskIdentity,
    name: Type.Optional(text("The kernel's name, such as /dev/sda. Not enough alone where there are several disks.")),
    model: Type.Optional(text("Text that the disk's model contains.")),
    minSizeGiB: Type.Optional(count("The least size.", 1, 1_000_000)),
    maxSizeGiB: Type.Optional(count("The greatest size.", 1, 1_000_000)),
    rotational: flag("True for a spinning disk, false for a solid-state one."),
  },
  "The disk to install on. Without wwn or serial, the machine is inspected and the one match is pinned.",
);

const port = closed({
  mac: mac("The port's MAC address."),
  pxe: flag("Whether the machine may boot from the network on it. Default false."),
  physicalNetwork: Type.Optional(text("The physical network that it is plugged into.", { maxLength: 64 })),
});

const interfaces = closed(
  {
    bios: Type.Optional(implementation("The BIOS interface.")),
    boot: Type.Optional(implementation("The boot interface, such as ipxe or redfish-virtual-media.")),
    deploy: Type.Optional(implementation("The deploy interface, such as direct.")),
    firmware: Type.Optional(implementation("The firmware interface.")),
    inspect: Type.Optional(implementation("The inspect interface, such as agent.")),
    management: Type.Optional(implementation("The management interface.")),
    network: Type.Optional(implementation("The network interface, such as noop or flat.")),
    power: Type.Optional(implementation("The power interface.")),
    raid: Type.Optional(implementation("The RAID interface. Software RAID takes agent by itself.")),
    vendor: Type.Optional(implementation("The vendor interface.")),
  },
  "Implementations to use in place of the driver's defaults. A running host gets them at its next install.",
);

const volume = closed({
  level: textOrInteger("The RAID level: 0, 1, 2, 5, 6, 1+0, 5+0, 6+0 or JBOD."),
  sizeGiB: Type.Optional(count("The volume's size. Default: all the space there is.", 1, 1_000_000)),
  name: Type.Optional(text("The volume's name.")),
  root: flag("Install on this volume. Default false."),
  controller: Type.Optional(text("The controller's name, or `software` for Linux software RAID.")),
  diskType: Type.Optional(oneOf(["hdd", "ssd"], "The kind of disks to use.")),
  diskCount: Type.Optional(count("How many disks to use. Default: the fewest that the level needs.", 1, 1000)),
  disks: Type.Optional(Type.Array(text("A disk, as the controller names it."), { description: "The disks to use." })),
});

const firmware = closed({
  component: Type.String({
    pattern: "^(bios|bmc|nic:\\S+)$",
    title: "bios, bmc, or nic: and a network adapter's Redfish id",
    description: "What to update.",
  }),
  version: text("The version in the image, in quotes, exactly as the Host's status will list it.", { maxLength: 255 }),
  url: Type.String({
    pattern: "^(https?|file|swift)://[^\\s/@]*/\\S+$",
    title: "an http, https, file or swift URL without a login",
    description: "Where Ironic or the BMC fetches the image.",
  }),
  waitSeconds: Type.Optional(count("How long Ironic waits after the update, as for a BMC to restart.", 1, 3600)),
});

const bmcSecretRef = closed(
  {
    ...secretRef("").properties,
    addressOf: Type.Optional(name("For a secret that a rack shares: read the key `address.THIS`, and not `address`.")),
  },
  "The secret with the BMC's address, username and password.",
);

export const schema = closed(
  {
    driver: implementation("Ironic's hardware type, such as ipmi, redfish, idrac, ilo5 or irmc."),
    bootMac: mac("The MAC address that the machine boots from. It says which machine this is."),
    image: Type.Optional(image),
    bmcSecretRef: Type.Optional(bmcSecretRef),
    driverInfo: Type.Optional(openObject("Driver settings that do not say where the BMC is or how to log in to it.")),
    rootDevice: Type.Optional(rootDevice),
    ports: Type.Optional(Type.Array(port, { maxItems: 64, description: "Network ports besides that of bootMac." })),
    interfaces: Type.Optional(interfaces),
    bootMode: Type.Optional(oneOf(["UEFI", "BIOS"], "How the machine boots. Default: Ironic's own default.")),
    inspect: flag("Read the hardware before the first install. Default false."),
    raid: Type.Optional(
      closed(
        { volumes: Type.Array(volume, { description: "The volumes to make. An empty list only removes the old." }) },
        "RAID volumes, made before an install in place of all that exist.",
      ),
    ),
    bios: Type.Optional(openObject("BIOS settings by the vendor's names, applied by a restart that keeps the disks.")),
    firmware: Type.Optional(
      Type.Array(firmware, {
        maxItems: 32,
        description: "Firmware that is flashed, in this order, where the version differs.",
      }),
    ),
    wipe: Type.Optional(
      closed(
        {
          keep: Type.Array(closed(diskIdentity), { description: "Disks that a wipe leaves as they are." }),
          keepArrays: flag("Every software RAID array lies on kept disks alone, and is spared. Default false."),
          inspect: flag("Inspect the machine before each wipe, and trust no earlier list of its disks. Default false."),
        },
        "The scope of a wipe. Default: every disk, whatever rootDevice says.",
      ),
    ),
  },
  "A physical machine that OpenStack Ironic manages.",
);

export type IronicSpec = Type.Static<typeof schema>;
export type RootHints = Type.Static<typeof rootDevice>;
export type DiskIdentity = Pick<RootHints, "wwn" | "serial">;
export type Port = Type.Static<typeof port>;
export type Volume = Type.Static<typeof volume>;
