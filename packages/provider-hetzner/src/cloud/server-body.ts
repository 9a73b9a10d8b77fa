import { maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { Id, Named } from "./client.ts";
import { Labels } from "./labels.ts";

const publicAddress = { id: Type.Optional(Id), ip: Type.String(), blocked: Type.Boolean() };

/** A server's or a load balancer's places in private networks. */
export const PrivateNet = Type.Array(
  Type.Object({ network: Id, ip: Type.String(), alias_ips: maybe(Type.Array(Type.String())) }),
);

/** Enough to tell whose a server is. */
export const ServerIdentity = Type.Object({ id: Id, name: Type.String(), labels: Labels });

export const ServerBody = Type.Object({
  ...ServerIdentity.properties,
  status: Type.String(),
  locked: Type.Boolean(),
  rescue_enabled: Type.Boolean(),
  backup_window: nullable(Type.String()),
  load_balancers: maybe(Type.Array(Id)),
  location: Type.Object({ name: Type.String() }),
  server_type: Type.Object({ ...Named.properties, architecture: Type.String() }),
  primary_disk_size: Type.Number(),
  image: nullable(Type.Object({ id: Id, name: nullable(Type.String()) })),
  protection: Type.Object({ delete: Type.Boolean(), rebuild: Type.Boolean() }),
  placement_group: maybe(Named),
  volumes: maybe(Type.Array(Id)),
  private_net: PrivateNet,
  public_net: Type.Object({
    floating_ips: Type.Array(Id),
    ipv4: nullable(Type.Object({ ...publicAddress, dns_ptr: maybe(Type.String()) })),
    ipv6: nullable(
      Type.Object({
        ...publicAddress,
        dns_ptr: maybe(Type.Array(Type.Object({ ip: Type.String(), dns_ptr: Type.String() }))),
      }),
    ),
    firewalls: maybe(Type.Array(Type.Object({ id: Id }))),
  }),
});
export type ServerBody = Type.Static<typeof ServerBody>;
