import type { PhysicalProvider } from "@hostwright/core";
import { assess, diff } from "./assess.ts";
import { ownPartOf } from "./bmc.ts";
import { bmcIdentities } from "./bmc-identity.ts";
import { canonical } from "./canonical.ts";
import { check, normalize } from "./check.ts";
import { describeDisk } from "./disks.ts";
import { nextMove } from "./next-move.ts";
import { preflight } from "./preflight.ts";
import { type IronicSpec, schema } from "./schema.ts";
import { nextServiceMove } from "./service-moves.ts";
import { connect } from "./session.ts";
import type { IronicShape } from "./shape.ts";

function wipeScope({ wipe }: IronicSpec): string {
  return wipe?.keep.length
    ? `every disk except ${wipe.keep.map(describeDisk).join("; ")} and software RAID arrays`
    : "every disk";
}

export function ironic(): PhysicalProvider<IronicShape> {
  return {
    kind: "physical",
    type: "ironic",
    title: "OpenStack Ironic",
    schema,
    fields: {
      driver: "none",
      bootMac: "identity",
      image: "rebuild",
      bmcSecretRef: "inPlace",
      driverInfo: "inPlace",
      rootDevice: "rebuild",
      ports: "inPlace",
      interfaces: "none",
      bootMode: "rebuild",
      inspect: "none",
      raid: "rebuild",
      bios: "service",
      firmware: "service",
      wipe: "none",
    },
    formerInstallFields: ["bios"],
    bootDataEffect: "rebuild",
    poolFields: ["image"],
    secretKeys: [
      { key: "endpoint", required: true, description: "Ironic's URL. Not needed with clouds.yaml." },
      { key: "username", required: false, description: "The user, for HTTP basic authentication." },
      { key: "password", required: false, description: "That user's password." },
      {
        key: "clouds.yaml",
        required: false,
        description: "A Keystone or basic login, in place of the three keys above.",
      },
      { key: "cloud", required: false, description: "Which cloud of clouds.yaml to use, if it has several." },
      { key: "ca.crt", required: false, description: "The authority that signed Ironic's certificate." },
    ],
    example: {
      driver: "redfish",
      bootMac: "52:54:00:12:34:56",
      bmcSecretRef: { name: "bmc" },
      image: {
        url: "https://images.example.com/ubuntu-24.04.qcow2",
        checksum: "https://images.example.com/SHA256SUMS",
      },
    },
    consistentListing: true,
    enrols: true,
    normalize,
    canonical,
    check,
    identities: ({ bootMac, ports = [] }) => [
      { path: ["bootMac"], value: `MAC address ${bootMac}` },
      ...ports.map(({ mac }, index) => ({ path: ["ports", index, "mac"], value: `MAC address ${mac}` })),
    ],
    secretIdentities: bmcIdentities,
    secretsOf: ({ bmcSecretRef }) => (bmcSecretRef ? [bmcSecretRef.name] : []),
    ownPartOf,
    diff,
    assess,
    preflight,
    nextMove,
    nextServiceMove,
    wipeScope,
    connect,
  };
}
