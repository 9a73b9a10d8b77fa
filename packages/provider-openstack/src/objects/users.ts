import type { ObjectUser } from "@hostwright/core";
import type { Port } from "../ports.ts";

export const portFields = ["id", "network_id", "device_id", "device_owner", "fixed_ips", "security_groups"];

/** Plain, distributed and highly available routers each have their own word for it. */
export function isRouterInterface({ device_owner }: Port): boolean {
  return /^network:(router_interface(_distributed)?|ha_router_replicated_interface)$/.test(device_owner);
}

export function userOf(port: Port): ObjectUser {
  const { id, device_id: device, device_owner: owner } = port;
  if (owner.startsWith("compute:")) return { what: `server ${device}`, serverId: device };
  if (owner === "Octavia") return { what: `load balancer ${device.replace(/^lb-/, "")}` };
  return { what: isRouterInterface(port) ? `router ${device}` : `port ${id}` };
}
