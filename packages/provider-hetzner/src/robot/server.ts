import { BlockList, isIP } from "node:net";
import type { Address, Server } from "@hostwright/core";
import { checked, maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { RobotSettings } from "./schema.ts";
import type { RobotDetails } from "./shape.ts";

export type RobotServer = Server<RobotDetails>;

const ServerReply = Type.Object({
  server: Type.Object({
    server_number: Type.Integer(),
    server_name: nullable(Type.String()),
    server_ip: maybe(Type.String()),
    server_ipv6_net: maybe(Type.String()),
    product: Type.String(),
    dc: nullable(Type.String()),
    status: Type.String(),
    cancelled: Type.Boolean(),
    paid_until: maybe(Type.String()),
  }),
});
type ServerReply = Type.Static<typeof ServerReply>;

function addressesOf({ server_ip: ip, server_ipv6_net: net }: ServerReply["server"]): Address[] {
  const addresses: Address[] = ip ? [{ type: "ExternalIP", address: ip }] : [];
  // The rescue system and installimage both take the network's second address.
  if (net) addresses.push({ type: "ExternalIP", address: `${net}2`, prefix: `${net}/64` });
  return addresses;
}

export function toServer(json: unknown, settings: RobotSettings | undefined, place?: string): RobotServer {
  const wire = checked(ServerReply, json, place).server;
  const id = String(wire.server_number);
  const paid = wire.paid_until ? `; it is paid until ${wire.paid_until}` : "";
  return {
    id,
    name: wire.server_name ?? "",
    state: wire.status === "ready" ? "settled" : "busy",
    status: wire.status,
    power: "unknown",
    addresses: addressesOf(wire),
    providerID: settings?.providerIDFormat === "legacy" ? `hcloud://bm-${id}` : `hrobot://${id}`,
    location: wire.dc ?? undefined,
    ...(wire.cancelled && { notice: `The server's contract is cancelled${paid}.` }),
    details: { product: wire.product },
  };
}

export function hasAddress(server: RobotServer, ip: string): boolean {
  return server.addresses.some(({ address, prefix }) => {
    if (!prefix || isIP(ip) !== 6 || isIP(address) !== 6) return address === ip;
    const network = new BlockList();
    network.addSubnet(address, 64, "ipv6");
    return network.check(ip, "ipv6");
  });
}
