import { type CloudProvider, closed, flag, text } from "@hostwright/core";
import type { AcmeShape } from "./api.ts";
import { connect } from "./session.ts";

export function acme(): CloudProvider<AcmeShape> {
  return {
    kind: "cloud",
    type: "acme",
    title: "Acme Cloud",
    schema: closed(
      {
        size: text("The machine's size, such as small."),
        image: text("The system to install, such as debian-12."),
        region: text("Where the machine runs, such as north."),
        backups: flag("Whether Acme keeps nightly backups. Left out: not managed."),
      },
      "A machine at Acme Cloud.",
    ),
    fields: { size: "replace", image: "replace", region: "replace", backups: "inPlace" },
    bootDataEffect: "replace",
    secretKeys: [
      { key: "token", required: true, description: "An API token of one project." },
      { key: "endpoint", required: true, description: "The API's URL." },
    ],
    example: { size: "small", image: "debian-12", region: "north" },
    consistentListing: false,
    locationField: "region",
    usualMs: { create: 30_000, delete: 1000, power: 1000 },
    placements: ({ size, region }) => [`${size} in ${region}`],
    diff({ host, server }) {
      const [from, to] = [server.details.backups, host.spec.backups];
      return to === undefined || to === from ? [] : [{ field: "backups", from, to, effect: "inPlace" }];
    },
    connect,
  };
}
