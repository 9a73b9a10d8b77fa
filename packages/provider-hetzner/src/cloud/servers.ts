import { type Address, decodeMark, type Server, type ServerState, type ServerTask } from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import { checked, fieldOf, orStranger } from "@hostwright/provider-kit";
import { type Labels, markPrefix, withoutMark } from "./labels.ts";
import { type Pointer, pointersOf } from "./pointers.ts";
import type { HetznerCloudSpec } from "./schema.ts";
import { ServerBody, ServerIdentity } from "./server-body.ts";

export interface HetznerCloudDetails {
  readonly serverType: string;
  readonly serverTypeId: number;
  readonly architecture: string;
  readonly diskGB: number;
  /** Its name, or a snapshot's id. Missing once the image has been deleted. */
  readonly image?: string | number;
  readonly imageId?: number;
  /** All but the mark. */
  readonly labels: Labels;
  readonly networks: readonly Attached[];
  readonly firewalls: readonly Attached[];
  readonly volumes: readonly Attached[];
  readonly placementGroup?: { readonly id: number; readonly name: string };
  /** The ids of the primary IPs. */
  readonly primaryIPv4?: number;
  readonly primaryIPv6?: number;
  readonly backups: boolean;
  readonly floatingIPs: readonly number[];
  readonly loadBalancers: readonly number[];
  readonly pointers: readonly Pointer[];
}

interface Memory {
  /** The actions of a rebuild that is not yet known to have worked, and the token that it was for. */
  readonly token?: string;
  readonly actions?: readonly number[];
  /** What the server gave up in its last move, so that it can go back. */
  readonly left?: { readonly placementGroup?: number; readonly privateIP?: string };
  /** A move was undone, and the server has yet to be started again. */
  readonly stopped?: boolean;
  readonly refused?: {
    readonly field: "placementGroup" | "privateIP";
    readonly to: unknown;
    readonly fault: Fault;
    readonly at: number;
  };
}

export interface Attached {
  readonly id: number;
  readonly ip?: string;
}

export interface HetznerCloudShape {
  readonly spec: HetznerCloudSpec;
  readonly settings: object;
  readonly details: HetznerCloudDetails;
  readonly memory: Memory;
  readonly step: never;
}

export type CloudServer = Server<HetznerCloudDetails>;
export type CloudTask = ServerTask<HetznerCloudShape>;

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
    serverTypeId: body.server_type.id,
    architecture: body.server_type.architecture,
    diskGB: body.primary_disk_size,
    image: body.image?.name ?? body.image?.id,
    imageId: body.image?.id,
    labels: withoutMark(body.labels),
    networks: body.private_net.map(({ network, ip }) => ({ id: network, ip })),
    firewalls: (body.public_net.firewalls ?? []).map(({ id }) => ({ id })),
    volumes: (body.volumes ?? []).map((id) => ({ id })),
    placementGroup: group ? { id: group.id, name: group.name } : undefined,
    primaryIPv4: body.public_net.ipv4?.id,
    primaryIPv6: body.public_net.ipv6?.id,
    backups: Boolean(body.backup_window),
    floatingIPs: body.public_net.floating_ips,
    loadBalancers: body.load_balancers ?? [],
    pointers: pointersOf(body.public_net),
  };
}

function toServer(body: ServerBody): CloudServer {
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
    ...(body.rescue_enabled && { setAside: "rescue mode is enabled" }),
    ...(body.status === "initializing" && { neverBooted: true }),
    ...(blocked && { notice: `Hetzner has blocked ${blocked.ip}` }),
    details: detailsOf(body),
  };
}

/** The server that a reply holds. */
export function serverIn(json: unknown): CloudServer {
  return toServer(fieldOf(json, "server", ServerBody));
}

export const listedServer = orStranger(
  (value, place) => toServer(checked(ServerBody, value, place)),
  (value, place) => {
    const { id, name, labels } = checked(ServerIdentity, value, place);
    return { id: String(id), name, mark: decodeMark(labels, markPrefix) };
  },
);
