import { maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { Id, Named } from "./client.ts";

const ServerType = Type.Object({
  ...Named.properties,
  architecture: Type.String(),
  cores: Type.Integer(),
  /** In GB, as is the disk. */
  memory: Type.Number(),
  disk: Type.Number(),
  locations: Type.Array(
    Type.Object({
      ...Named.properties,
      available: Type.Optional(Type.Boolean()),
      deprecation: maybe(Type.Object({ unavailable_after: Type.String() })),
    }),
  ),
});
export type ServerType = Type.Static<typeof ServerType>;

const Image = Type.Object({
  id: Id,
  /** A snapshot or a backup has none. */
  name: nullable(Type.String()),
  architecture: Type.String(),
  status: Type.String(),
  disk_size: Type.Number(),
  /** The server whose backup it is. */
  bound_to: nullable(Id),
});
export type Image = Type.Static<typeof Image>;

const Location = Type.Object({ ...Named.properties, network_zone: Type.String() });
export type Location = Type.Static<typeof Location>;

export const subnetFields = { type: Type.String(), ip_range: Type.String(), network_zone: Type.String() };

const Network = Type.Object({
  ...Named.properties,
  subnets: Type.Array(Type.Object({ ...subnetFields, gateway: Type.String() })),
  servers: Type.Array(Id),
  load_balancers: maybe(Type.Array(Id)),
});
export type Network = Type.Static<typeof Network>;

const Volume = Type.Object({ ...Named.properties, location: Location, server: nullable(Id) });
export type Volume = Type.Static<typeof Volume>;

const PlacementGroup = Type.Object({ ...Named.properties, servers: Type.Array(Id) });
export type PlacementGroup = Type.Static<typeof PlacementGroup>;

/** What is read of each thing that a Host can name. */
export const entrySchemas = {
  ssh_keys: Named,
  networks: Network,
  firewalls: Named,
  volumes: Volume,
  placement_groups: PlacementGroup,
  server_types: ServerType,
  locations: Location,
  images: Image,
};

export type Collections = { readonly [Name in keyof typeof entrySchemas]: Type.Static<(typeof entrySchemas)[Name]> };
