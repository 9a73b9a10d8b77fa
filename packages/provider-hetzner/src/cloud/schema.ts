import { closed, flag, text, textMap, textOrInteger } from "@hostwright/core";
import * as Type from "typebox";

function references(item: string, description: string): Type.TOptional<Type.TArray<Type.TUnsafe<Reference>>> {
  return Type.Optional(Type.Array(textOrInteger(`The name or id of ${item}.`), { description }));
}

const fallback = closed({
  serverType: Type.Optional(text("The server type to try. Default: the first choice's.")),
  location: Type.Optional(text("The location to try. Default: the first choice's.")),
});

export const schema = closed(
  {
    serverType: text("The server type's name or id, such as cx23."),
    image: textOrInteger("A system image's name, such as ubuntu-24.04, or a snapshot's id."),
    location: text("The location's name or id, such as fsn1."),
    fallbacks: Type.Optional(
      Type.Array(fallback, { description: "What to try, in order, when the first choice is out of stock." }),
    ),
    sshKeys: references("an SSH key", "The project's SSH keys that may log in as root."),
    networks: references("a network", "Private networks to join."),
    privateIP: Type.Optional(text("A fixed IPv4 address in the first of `networks`.", { format: "ipv4" })),
    firewalls: references("a firewall", "Firewalls to apply."),
    volumes: references("a volume", "Existing volumes to attach. They are never formatted or deleted."),
    placementGroup: Type.Optional(textOrInteger("The name or id of a placement group.")),
    labels: Type.Optional(textMap("Labels kept on the server. Other people's labels stay.")),
    publicIPv4: flag("Whether the server has a public IPv4 address. Default true."),
    publicIPv6: flag("Whether the server has a public IPv6 network. Default true."),
    primaryIPv4: Type.Optional(textOrInteger("The name or id of an existing primary IPv4. It outlives the server.")),
    primaryIPv6: Type.Optional(textOrInteger("The name or id of an existing primary IPv6. It outlives the server.")),
  },
  "A Hetzner Cloud server.",
);

/** A name or an id. */
export type Reference = string | number;
export type HetznerCloudSpec = Type.Static<typeof schema>;

export interface Placement {
  readonly serverType: string;
  readonly location: string;
}

export function placementsOf({ serverType, location, fallbacks = [] }: HetznerCloudSpec): Placement[] {
  return [{}, ...fallbacks].map((choice) => ({ serverType, location, ...choice }));
}

export function isReferenceTo(reference: Reference, item: { readonly id: number; readonly name?: string }): boolean {
  return String(reference) === String(item.id) || String(reference) === item.name;
}

/** The id, where the reference is one. */
export function idIn(reference: Reference): number | undefined {
  return /^\d+$/.test(String(reference)) ? Number(reference) : undefined;
}
