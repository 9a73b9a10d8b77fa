import { type CloudProvider, minute, second } from "@hostwright/core";
import { optionalLine } from "@hostwright/provider-kit";
import { identitiesOf, problemsOf } from "./check.ts";
import type { EquinixShape } from "./devices.ts";
import { diff } from "./diff.ts";
import { placementKey, placementsOf, schema } from "./schema.ts";
import { connect } from "./session.ts";
import { canonical } from "./spellings.ts";

export function equinix(): CloudProvider<EquinixShape> {
  return {
    kind: "cloud",
    type: "equinix",
    title: "Equinix Metal",
    schema,
    fields: {
      plan: "replace",
      operatingSystem: "rebuild",
      metro: "replace",
      reservation: "replace",
      fallbacks: "none",
      ipxeScriptUrl: "rebuild",
      alwaysPxe: "inPlace",
      sshKeys: "replace",
      sshUsers: "replace",
      publicIPv4: "replace",
      publicIPv6: "replace",
      billingCycle: "inPlace",
      description: "inPlace",
      tags: "inPlace",
      preserveData: "none",
    },
    bootDataEffect: "rebuild",
    secretKeys: [
      { key: "token", required: true, description: "A project's or a user's API key that may write." },
      { key: "projectId", required: true, description: "The project's id, a UUID." },
      { key: "endpoint", required: false, description: "The API's URL, with /metal/v1. Default: Equinix's own." },
      { key: "ca.crt", required: false, description: "PEM certificates to trust in place of the system's." },
    ],
    example: { plan: "c3.small.x86", operatingSystem: "ubuntu_24_04", metro: "da" },
    consistentListing: false,
    locationField: "metro",
    usualMs: { create: 5 * minute, delete: minute, power: 30 * second },
    placements: (spec) => placementsOf(spec).map(placementKey),
    check: (spec, { installs, common }) => [...problemsOf(spec, installs, common)],
    identities: identitiesOf,
    // A user's key can serve several projects, and each has its own listing.
    credentialOf: (secret) => ["token", "projectId"].map((key) => optionalLine(secret, key)).join("\n"),
    canonical,
    referenceFields: ["sshKeys"],
    lostWith: ({ addresses }) => addresses.map(({ address }) => `its address ${address}`),
    diff,
    connect,
  };
}
