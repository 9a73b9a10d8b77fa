import { type Address, decodeMark, type Server, type ServerState, type Shape } from "@hostwright/core";
import type { Named } from "./client.ts";
import { serverFault } from "./errors.ts";
import { claimsIn, type Metadata, notes, prefix, withoutOurs } from "./metadata.ts";
import type { OpenStackSettings, OpenStackSpec } from "./schema.ts";
import type { NovaServer } from "./server-body.ts";

export interface OpenStackDetails {
  readonly flavor?: string;
  readonly vcpus?: number;
  readonly memoryMiB?: number;
  readonly bootsFromVolume: boolean;
  readonly imageId?: string;
  /** The image as the Host had it at the create. An adopted server has none. */
  readonly imageName?: string;
  /** The id that `imageName` has now, if it has exactly one. */
  readonly currentImageId?: string;
  readonly networks: readonly string[];
  /** Nova shows only names. `ids` is missing if Neutron has not answered. */
  readonly securityGroups: readonly { readonly name: string; readonly ids?: readonly string[] }[];
  readonly keyPair?: string;
  readonly floatingNetwork?: string;
  readonly floatingAddress?: string;
  /** Without Hostwright's own keys. */
  readonly metadata: Metadata;
  readonly claims: readonly string[];
}

export interface OpenStackShape extends Shape {
  readonly spec: OpenStackSpec;
  readonly settings: OpenStackSettings;
  readonly details: OpenStackDetails;
}

export type OpenStackServer = Server<OpenStackDetails>;

/** What is known beyond Nova's reply. */
export interface Surroundings {
  /** Empty unless providerIDs are regional. */
  readonly region: string;
  readonly currentImageIds?: ReadonlyMap<string, string>;
  readonly securityGroups?: readonly Named[];
}

/** A status that is not here is busy: migrations, reboots, resizes and whatever a later Nova adds. */
const states = new Map<string, ServerState>([
  ["BUILD", "building"],
  ["ACTIVE", "settled"],
  ["SHUTOFF", "settled"],
  ["ERROR", "failed"],
]);

const powers = new Map<string, Server["power"]>([
  ["ACTIVE", "on"],
  ["SHUTOFF", "off"],
]);

/** Busy states that last until a person ends them. */
const pauses = new Map([
  ["PAUSED", "paused; `openstack server unpause` ends that"],
  ["SUSPENDED", "suspended; `openstack server resume` ends that"],
  ["RESCUE", "in rescue mode; `openstack server unrescue` ends that"],
  ["SHELVED", "shelved; `openstack server unshelve` ends that"],
  ["SHELVED_OFFLOADED", "shelved; `openstack server unshelve` ends that"],
  ["VERIFY_RESIZE", "resized or moved; `openstack server resize confirm` completes that"],
]);

export function isDeleted({ status }: NovaServer): boolean {
  return status === "SOFT_DELETED" || status === "DELETED";
}

function stateOf({ status, "OS-EXT-STS:task_state": task }: NovaServer): ServerState {
  if (task === "deleting" || task === "soft-deleting") return "deleting";
  const state = states.get(status) ?? "busy";
  return state === "settled" && task ? "busy" : state;
}

function addressesOf({ addresses }: NovaServer): Address[] {
  return Object.values(addresses)
    .flat()
    .map((entry) => ({
      type: entry["OS-EXT-IPS:type"] === "floating" ? "ExternalIP" : "InternalIP",
      address: entry.addr,
    }));
}

function detailsOf(raw: NovaServer, { currentImageIds, securityGroups }: Surroundings): OpenStackDetails {
  const metadata = raw.metadata;
  const imageName = metadata[notes.image];
  const groupNames = [...new Set(raw.security_groups?.map(({ name }) => name))].sort();
  return {
    flavor: raw.flavor.original_name,
    vcpus: raw.flavor.vcpus,
    memoryMiB: raw.flavor.ram,
    bootsFromVolume: raw.image === "",
    imageId: (raw.image ? raw.image.id : undefined) ?? metadata[notes.imageId],
    imageName,
    currentImageId: imageName === undefined ? undefined : currentImageIds?.get(imageName),
    networks: Object.keys(raw.addresses),
    securityGroups: groupNames.map((name) => ({
      name,
      ids: securityGroups?.filter((group) => group.name === name).map(({ id }) => id),
    })),
    keyPair: raw.key_name ?? undefined,
    floatingNetwork: metadata[notes.floatingNetwork] || undefined,
    floatingAddress: metadata[notes.floatingAddress] || undefined,
    metadata: withoutOurs(metadata),
    claims: claimsIn(metadata),
  };
}

export function toServer(raw: NovaServer, surroundings: Surroundings): OpenStackServer {
  const { id, status, "OS-EXT-STS:task_state": task } = raw;
  const state = stateOf(raw);
  const lock = raw.locked ? "locked; `openstack server unlock` lifts that" : undefined;
  const aside = pauses.get(status) ?? lock;
  // A cloud that hides the time says nothing, and one that shows none says that there was no launch.
  const neverBooted = raw["OS-SRV-USG:launched_at"] === null && (status === "BUILD" || status === "ERROR");
  return {
    id,
    name: raw.name,
    mark: decodeMark(raw.metadata, prefix),
    state,
    status: task && state !== "building" ? `${status} (${task})` : status,
    power: powers.get(status) ?? "unknown",
    ...(state === "failed" && {
      fault: serverFault(raw.fault?.message ?? undefined, Boolean(raw["OS-SRV-USG:launched_at"])),
    }),
    addresses: addressesOf(raw),
    providerID: `openstack://${surroundings.region}/${id}`,
    location: raw["OS-EXT-AZ:availability_zone"] || undefined,
    ...(lock && { protection: `the server is ${lock}` }),
    ...(aside && { setAside: `it is ${aside}` }),
    ...(neverBooted && { neverBooted }),
    details: detailsOf(raw, surroundings),
  };
}
