import type { CloudProvider } from "@hostwright/core";
import { cloudSecretKeys } from "@hostwright/keystone";
import { check } from "./check.ts";
import { placementsOf } from "./create.ts";
import { diff } from "./diff.ts";
import { schema, settingsSchema } from "./schema.ts";
import type { OpenStackShape } from "./servers.ts";
import { openSession } from "./session.ts";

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
    secretKeys: cloudSecretKeys,
    example: { flavor: "m1.small", image: "ubuntu-24.04", networks: ["private"] },
    consistentListing: false,
    locationField: "availabilityZone",
    usualMs: { create: 30_000, delete: 10_000, power: 10_000 },
    placements: (spec) => placementsOf(spec).map(({ flavor, zone }) => `${flavor} in ${zone ?? "any zone"}`),
    identities: ({ floatingIP }) =>
      floatingIP?.address ? [{ path: ["floatingIP", "address"], value: `floating IP ${floatingIP.address}` }] : [],
    check,
    diff,
    connect: async (connection) => openSession(connection),
  };
}
