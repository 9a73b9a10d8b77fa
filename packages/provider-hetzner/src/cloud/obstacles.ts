import { type Fault, fault } from "@hostwright/errors";
import { Address4 } from "ip-address";
import type { Image, Location, Network, PlacementGroup, ServerType } from "./catalog-entries.ts";
import type { CloudServer } from "./servers.ts";

/* Each function says why Hetzner would refuse something, so that no server is stopped or deleted to find that out. */

export const resizeServer = "resize server";
export const largestGroup = 10;
/** Every server reaches the internet through this address. */
const publicGateway = "172.31.1.1";

export function offerObstacle(type: ServerType, location: string, now: number, operation: string): Fault | undefined {
  const offers = type.locations.filter(({ deprecation }) => !(Date.parse(deprecation?.unavailable_after ?? "") <= now));
  const offer = offers.find(({ name }) => name === location);
  if (offer) {
    return offer.available === false
      ? fault("Capacity", operation, `${type.name} is not available in ${location}`)
      : undefined;
  }
  const elsewhere = offers.map(({ name }) => name).join(", ") || "no location";
  return fault("InvalidSpec", operation, `${type.name} is offered in ${elsewhere}, and not in "${location}"`);
}

export function imageObstacle(image: Image, diskGB: number): Fault | undefined {
  const refuse = (why: string): Fault => fault("InvalidSpec", "find image", `image ${image.name ?? image.id} ${why}`);
  if (image.status !== "available") return refuse(`is ${image.status}`);
  return image.disk_size > diskGB ? refuse(`needs a disk of ${image.disk_size} GB, not ${diskGB} GB`) : undefined;
}

export function resizeObstacle(
  hostName: string,
  { details, location = "" }: CloudServer,
  type: ServerType,
  now: number,
): Fault | undefined {
  const impossible = (why: string): Fault =>
    fault("InvalidSpec", resizeServer, `${why}; run \`hostwright replace ${hostName}\` for a new server`);
  if (type.architecture !== details.architecture) {
    return impossible(`${type.name} is ${type.architecture} and the server is ${details.architecture}`);
  }
  if (type.disk < details.diskGB) return impossible(`the server's ${details.diskGB} GB disk does not fit ${type.name}`);
  return offerObstacle(type, location, now, resizeServer);
}

/** @param member A server whose place in the group does not count. */
export function groupObstacle({ name, servers }: PlacementGroup, member: string | undefined): Fault | undefined {
  if (servers.filter((id) => String(id) !== member).length < largestGroup) return undefined;
  return fault("Conflict", "join placement group", `"${name}" is full: a group holds ${largestGroup} servers`);
}

function serverSubnets({ subnets }: Network): Network["subnets"] {
  return subnets.filter(({ type }) => type !== "vswitch");
}

export function zoneObstacle(network: Network, { name, network_zone: zone }: Location): Fault | undefined {
  if (serverSubnets(network).some((subnet) => subnet.network_zone === zone)) return undefined;
  return fault("InvalidSpec", "join network", `"${network.name}" has no subnet in ${zone}, the zone of ${name}`);
}

export function subnetObstacle(network: Network, ip: string): Fault | undefined {
  const refuse = (why: string): Fault => fault("InvalidSpec", "join network", `privateIP ${ip} is ${why}`);
  const subnets = serverSubnets(network);
  if (subnets.some(({ gateway }) => gateway === ip)) return refuse(`the gateway of "${network.name}"`);
  const range = subnets.map(({ ip_range }) => new Address4(ip_range)).find((it) => new Address4(ip).isInSubnet(it));
  if (range) {
    const reserved = [range.startAddress().correctForm(), range.endAddress().correctForm(), publicGateway];
    return reserved.includes(ip) ? refuse(`reserved in ${range.address}`) : undefined;
  }
  return refuse(`in no subnet of "${network.name}", which has ${subnets.map(({ ip_range }) => ip_range).join(", ")}`);
}
