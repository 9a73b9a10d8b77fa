import { BlockList, isIP } from "node:net";
import type { Address, Server } from "@hostwright/core";
import type { RobotSettings } from "./schema.ts";
import type { RobotDetails } from "./shape.ts";

export type RobotServer = Server<RobotDetails>;

export interface WireServer {
  readonly server_number: number;
  readonly server_name: string | null;
  readonly server_ip?: string | null;
  readonly server_ipv6_net?: string | null;
  readonly product: string;
  readonly dc: string;
  readonly status: string;
  readonly cancelled: boolean;
  readonly paid_until?: string;
}

function addressesOf({ server_ip: ip, server_ipv6_net: net }: WireServer): Address[] {
  const addresses: Address[] = ip ? [{ type: "ExternalIP", address: ip }] : [];
  // The rescue system and installimage both take the network's second address.
  if (net) addresses.push({ type: "ExternalIP", address: `${net}2`, prefix: `${net}/64` });
  return addresses;
}

/** Throws unless the reply holds a server. */
export function toServer(wrapped: unknown, settings: RobotSettings | undefined): RobotServer {
  const wire = (wrapped as { server: WireServer }).server;
  if (!Number.isInteger(wire.server_number)) throw new Error("not a server");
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
    location: wire.dc,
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
