import { hour } from "@hostwright/core";
import type { Device, Metal } from "./metal.ts";

export const basePath = "/metal/v1";

/** Public addresses come from the ranges for benchmarks and documentation, so that none is anybody's. */
function addressBody({ serial }: Device, kind: Device["addresses"][number]): object {
  const host = `${(serial >> 8) & 255}.${serial & 255}`;
  const ipv4 = kind.public ? `198.18.${host}` : `10.64.${host}`;
  const [address, cidr] = kind.address_family === 6 ? [`2001:db8:${serial.toString(16)}::1`, 127] : [ipv4, 31];
  return { ...kind, address, cidr, management: true };
}

export function deviceBody({ clock }: Metal, device: Device): object {
  const { id, project, reservation } = device;
  return {
    id,
    href: `${basePath}/devices/${id}`,
    ...device.settings,
    state: device.shownState ?? device.state,
    created_at: new Date(device.createdAt).toISOString(),
    project: { href: `${basePath}/projects/${project.id}` },
    plan: { slug: device.plan, name: device.plan },
    metro: { code: device.metro },
    operating_system: { slug: device.system },
    ...(reservation && { hardware_reservation: { href: `${basePath}/hardware-reservations/${reservation.id}` } }),
    ssh_keys: device.sshKeyIds.map((key) => ({ href: `${basePath}/ssh-keys/${key}` })),
    ip_addresses: device.state === "queued" ? [] : device.addresses.map((kind) => addressBody(device, kind)),
    ...(device.state === "provisioning" && { provisioning_percentage: 50 }),
    ...(clock.now() - device.createdAt < 24 * hour && { root_password: "simulated-root-password" }),
  };
}
