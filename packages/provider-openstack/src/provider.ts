import type { CloudProvider } from "@hostwright/core";
import { check } from "./check.ts";
import { placementsOf } from "./create.ts";
import { diff, lostWith } from "./diff.ts";
import { objects } from "./objects/index.ts";
import { serverGroupSize } from "./objects/server-group.ts";
import { uses } from "./references.ts";
import { schema, settingsSchema } from "./schema.ts";
import type { OpenStackShape } from "./servers.ts";
import { openSession } from "./session.ts";
import { canonical, referenceFields } from "./spellings.ts";

export function openstack(): CloudProvider<OpenStackShape> {
  return {
    kind: "cloud",
    type: "openstack",
    title: "OpenStack",
    schema,
    settingsSchema,
    fields: {
      flavor: "replace",
      image: "replace",
      networks: "replace",
      securityGroups: "inPlace",
      keyPair: "replace",
      availabilityZone: "replace",
      serverGroup: "replace",
      bootVolume: "replace",
      configDrive: "replace",
      floatingIP: "inPlace",
      metadata: "inPlace",
      fallbacks: "none",
    },
    bootDataEffect: "replace",
    secretKeys: [
      { key: "clouds.yaml", required: true, description: "The file that the `openstack` command reads." },
      { key: "cloud", required: false, description: "Which entry to use, if the file has several." },
      { key: "region", required: false, description: "Overrides the entry's `region_name`." },
      { key: "secure.yaml", required: false, description: "Merged over clouds.yaml, if passwords are kept apart." },
      { key: "ca.crt", required: false, description: "PEM authorities to trust, in place of `cacert`." },
      { key: "tls.crt", required: false, description: "A PEM client certificate, in place of `cert`." },
      { key: "tls.key", required: false, description: "Its PEM key, in place of `key`." },
    ],
    example: { flavor: "m1.small", image: "ubuntu-24.04", networks: ["private"] },
    consistentListing: false,
    locationField: "availabilityZone",
    usualMs: { create: 30_000, delete: 10_000, power: 10_000 },
    placements: (spec) => placementsOf(spec).map(({ flavor, zone }) => `${flavor} in ${zone ?? "any zone"}`),
    identities: ({ floatingIP }) =>
      floatingIP?.address ? [{ path: ["floatingIP", "address"], value: `floating IP ${floatingIP.address}` }] : [],
    objects,
    uses,
    placementGroups: { field: "serverGroup", size: serverGroupSize },
    canonical,
    referenceFields,
    lostWith,
    check,
    diff,
    connect: openSession,
  };
}
