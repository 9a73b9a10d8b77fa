import { type CloudProvider, second } from "@hostwright/core";
import { optionalLine } from "@hostwright/provider-kit";
import { identitiesOf, problemsOf } from "./check.ts";
import { diff } from "./diff.ts";
import { lostWith } from "./handover.ts";
import { uses } from "./inventory.ts";
import { objects } from "./objects/index.ts";
import { largestGroup } from "./obstacles.ts";
import { placementsOf, schema } from "./schema.ts";
import type { HetznerCloudShape } from "./servers.ts";
import { connect } from "./session.ts";
import { canonical, referenceFields } from "./spellings.ts";

export function hetznerCloud(): CloudProvider<HetznerCloudShape> {
  return {
    kind: "cloud",
    type: "hetznerCloud",
    title: "Hetzner Cloud",
    schema,
    fields: {
      serverType: "reboot",
      image: "rebuild",
      location: "replace",
      fallbacks: "none",
      sshKeys: "replace",
      networks: "inPlace",
      privateIP: "reboot",
      firewalls: "inPlace",
      volumes: "inPlace",
      placementGroup: "reboot",
      labels: "inPlace",
      publicIPv4: "replace",
      publicIPv6: "replace",
      primaryIPv4: "replace",
      primaryIPv6: "replace",
    },
    bootDataEffect: "rebuild",
    secretKeys: [
      { key: "token", required: true, description: "An API token of the project, with Read & Write permission." },
      { key: "endpoint", required: false, description: "The API's URL, with /v1. Default: Hetzner's own." },
      { key: "ca.crt", required: false, description: "PEM certificates to trust in place of the system's." },
    ],
    example: { serverType: "cx23", image: "ubuntu-24.04", location: "fsn1" },
    consistentListing: false,
    locationField: "location",
    usualMs: { create: 20 * second, delete: 5 * second, power: 10 * second },
    placements: (spec) => placementsOf(spec).map(({ serverType, location }) => `${serverType} in ${location}`),
    check: (spec, { common }) => [...problemsOf(spec, common)],
    identities: identitiesOf,
    credentialOf: (secret) => optionalLine(secret, "token") ?? "",
    canonical,
    referenceFields,
    lostWith,
    diff,
    objects,
    uses,
    placementGroups: { field: "placementGroup", size: largestGroup },
    connect,
  };
}
