import { type Address, decodeMark, type Server, type ServerState, type ServerTask } from "@hostwright/core";
import { type Labels, markPrefix, withoutMark } from "./labels.ts";
import type { HetznerCloudSpec } from "./schema.ts";

export interface HetznerCloudDetails {
  readonly serverType: string;
  readonly architecture: string;
  readonly diskGB: number;
  /** Its name, or a snapshot's id. Missing once the image has been deleted. */
  readonly image?: string | number;
  /** All but the mark. */
  readonly labels: Labels;
  readonly networks: readonly Attached[];
  readonly firewalls: readonly Attached[];
  readonly volumes: readonly Attached[];
  readonly placementGroup?: { readonly id: number; readonly name: string };
  /** The ids of the primary IPs. */
  readonly primaryIPv4?: number;
  readonly primaryIPv6?: number;
}

export interface Attached {
  readonly id: number;
  readonly ip?: string;
}

export interface HetznerCloudShape {
  readonly spec: HetznerCloudSpec;
  readonly settings: object;
  readonly details: HetznerCloudDetails;
  /** The actions of a rebuild that is not yet known to have worked, and the token that it was for. */
  readonly memory: { readonly token?: string; readonly actions: readonly number[] };
  readonly step: never;
}

export type CloudServer = Server<HetznerCloudDetails>;
export type CloudTask = ServerTask<HetznerCloudShape>;

interface PublicAddress {
  readonly id?: number;
  readonly ip: string;
  readonly blocked: boolean;
}

export interface ServerBody {
  readonly id: number;
  readonly name: string;
  readonly status: string;
  readonly locked: boolean;
  readonly labels: Labels;
  readonly location: { readonly name: string };
  readonly server_type: { readonly name: string; readonly architecture: string };
  readonly primary_disk_size: number;
  readonly image: { readonly id: number; readonly name: string | null } | null;
  readonly protection: { readonly delete: boolean; readonly rebuild: boolean };
  readonly placement_group?: { readonly id: number; readonly name: string } | null;
  readonly volumes?: readonly number[];
  readonly private_net: readonly { readonly network: number; readonly ip: string }[];
  readonly public_net: {
    readonly ipv4: PublicAddress | null;
    readonly ipv6: PublicAddress | null;
    readonly firewalls?: readonly { readonly id: number }[];
  };
}

const states = new Map<string, readonly [ServerState, Server["power"]]>([
  ["initializing", ["building", "unknown"]],
  ["starting", ["busy", "unknown"]],
  ["running", ["settled", "on"]],
  ["stopping", ["busy", "unknown"]],
  ["off", ["settled", "off"]],
  ["rebuilding", ["busy", "unknown"]],
  ["migrating", ["busy", "unknown"]],
  ["deleting", ["deleting", "unknown"]],
]);

function addressesOf({ public_net: { ipv4, ipv6 }, private_net }: ServerBody): Address[] {
  const addresses = private_net.map(({ ip }): Address => ({ type: "InternalIP", address: ip }));
  if (ipv4) addresses.push({ type: "ExternalIP", address: ipv4.ip });
  // Hetzner's images take the first address of the routed network.
  if (ipv6) addresses.push({ type: "ExternalIP", address: ipv6.ip.replace(/::\/\d+$/, "::1"), prefix: ipv6.ip });
  return addresses;
}

function detailsOf(body: ServerBody): HetznerCloudDetails {
  const group = body.placement_group;
  return {
    serverType: body.server_type.name,
    architecture: body.server_type.architecture,
    diskGB: body.primary_disk_size,
    image: body.image?.name ?? body.image?.id,
    labels: withoutMark(body.labels),
    networks: body.private_net.map(({ network, ip }) => ({ id: network, ip })),
    firewalls: (body.public_net.firewalls ?? []).map(({ id }) => ({ id })),
    volumes: (body.volumes ?? []).map((id) => ({ id })),
    placementGroup: group ? { id: group.id, name: group.name } : undefined,
    primaryIPv4: body.public_net.ipv4?.id,
    primaryIPv6: body.public_net.ipv6?.id,
  };
}

/** Throws on a body that is not a server's. */
export function toServer(body: ServerBody): CloudServer {
  if (!Number.isSafeInteger(body.id) || typeof body.name !== "string") throw new TypeError("not a server");
  const [state, power] = states.get(body.status) ?? ["busy", "unknown"];
  const mark = decodeMark(body.labels, markPrefix);
  const blocked = [body.public_net.ipv4, body.public_net.ipv6].find((address) => address?.blocked);
  return {
    id: String(body.id),
    name: body.name,
    ...(mark && { mark }),
    state: body.locked && state === "settled" ? "busy" : state,
    status: body.status,
    power,
    addresses: addressesOf(body),
    providerID: `hcloud://${body.id}`,
    location: body.location.name,
    ...((body.protection.delete || body.protection.rebuild) && { protection: "delete protection is on" }),
    ...(blocked && { notice: `Hetzner has blocked ${blocked.ip}` }),
    details: detailsOf(body),
  };
}
