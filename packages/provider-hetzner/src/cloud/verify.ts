import { isOurs, type Replacing, type Subject } from "@hostwright/core";
import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { type Account, readServer } from "./account.ts";
import type { Image, Location } from "./catalog-entries.ts";
import { rebootChanges } from "./diff.ts";
import { groupObstacle, imageObstacle, offerObstacle, zoneObstacle } from "./obstacles.ts";
import { addressObstacle, type Parts, resolveParts } from "./parts.ts";
import { type HetznerCloudSpec, type Placement, placementsOf, type Reference } from "./schema.ts";
import type { CloudServer, HetznerCloudShape } from "./servers.ts";
import { rebootObstacle } from "./while-off.ts";

type Host = Subject<HetznerCloudShape>;
type Checked = Promise<Fault | undefined>;

async function imageFor({ catalog }: Account, image: Reference, type: string, wanted: string): Promise<Result<Image>> {
  const found = await catalog.find("images", image, ({ architecture }) => architecture === wanted);
  if (found.ok || found.fault.class !== "InvalidSpec") return found;
  return fail({ ...found.fault, message: `${found.fault.message} for ${type} (${wanted})` });
}

/** Volumes and primary IPs never leave their location, nor networks their zone. */
function tieObstacle({ volumes, primaryIps, networks }: Parts, location: Location): Fault | undefined {
  const tied = [
    ...volumes.map((volume) => ({ ...volume, what: "volume" })),
    ...primaryIps.map((ip) => ({ ...ip, what: "primary IP" })),
  ].find((part) => part.location.name !== location.name);
  if (!tied) return networks.map((network) => zoneObstacle(network, location)).find(Boolean);
  const message = `the ${tied.what} "${tied.reference}" is in ${tied.location.name}, and not in ${location.name}`;
  return fault("InvalidSpec", `find ${tied.what}`, message);
}

/** @param doomed The id of a server that is deleted first. */
async function placementObstacle(
  account: Account,
  spec: HetznerCloudSpec,
  parts: Parts,
  { at, doomed }: { readonly at: Placement; readonly doomed?: string },
): Checked {
  const type = await account.catalog.find("server_types", at.serverType);
  if (!type.ok) return type.fault;
  const name = type.value.locations.find(({ id }) => String(id) === at.location)?.name ?? at.location;
  const unoffered = offerObstacle(type.value, name, account.clock.now(), "find location");
  if (unoffered?.class === "InvalidSpec") return unoffered;
  const image = await imageFor(account, spec.image, at.serverType, type.value.architecture);
  if (!image.ok) return image.fault;
  if (String(image.value.bound_to) === doomed) {
    const message = `image ${spec.image} is a backup of this server, and is deleted with it; convert it to a snapshot`;
    return fault("InvalidSpec", "find image", message);
  }
  const location = await account.catalog.find("locations", name);
  if (!location.ok) return location.fault;
  return imageObstacle(image.value, type.value.disk) ?? tieObstacle(parts, location.value) ?? unoffered;
}

/** For each of the Host's placements, why no server can be had there. */
export async function placementObstacles(
  account: Account,
  spec: HetznerCloudSpec,
  parts: Parts,
  doomed?: string,
): Promise<(Fault | undefined)[]> {
  const obstacles: (Fault | undefined)[] = [];
  for (const at of placementsOf(spec)) obstacles.push(await placementObstacle(account, spec, parts, { at, doomed }));
  return obstacles;
}

/** The server that now has what the Host names, if it is the Host's own. A plan does not say which that is. */
async function ownHolder(
  account: Account,
  host: Host,
  holders: readonly number[],
): Promise<Result<string | undefined>> {
  for (const id of new Set(holders)) {
    const holder = await readServer(account, String(id));
    if (!holder.ok) return holder;
    const { mark } = holder.value;
    const own = mark
      ? isOurs(mark, host.fleet) && [host.name, host.common.previousName].includes(mark.host)
      : host.common.adopt !== undefined;
    if (own) return ok(holder.value.id);
  }
  return ok(undefined);
}

/** What only one server can have must be free, or on the server that is replaced. */
async function takenObstacle(account: Account, host: Host, parts: Parts, doomed: string | undefined): Checked {
  const held = [
    ...parts.primaryIps.map(({ reference, assignee_id }) => ({ what: "primary IP", reference, by: assignee_id })),
    ...parts.volumes.map(({ reference, server }) => ({ what: "volume", reference, by: server })),
  ].filter(({ by }) => by !== null);
  const holders = held.map(({ by }) => Number(by));
  const own = doomed === undefined ? await ownHolder(account, host, holders) : ok(doomed);
  if (!own.ok) return own.fault;
  const taken = held.find(({ by }) => String(by) !== own.value);
  return taken && fault("Conflict", `find ${taken.what}`, `"${taken.reference}" is on server ${taken.by}`);
}

async function roomObstacle(account: Account, spec: HetznerCloudSpec, parts: Parts, doomed: string): Checked {
  const [[group], [network]] = [parts.placement_groups, parts.networks];
  const full = group && groupObstacle(group, doomed);
  if (full || !network || spec.privateIP === undefined) return full;
  return addressObstacle(account, network, spec.privateIP, doomed);
}

async function createObstacle(account: Account, host: Host, doomed: string | undefined): Checked {
  const parts = await resolveParts(account, host.spec);
  if (!parts.ok) return parts.fault;
  const obstacles = await placementObstacles(account, host.spec, parts.value, doomed);
  // One placement that works is enough to replace a server. A plan also names a fallback that never could.
  const mistake = doomed === undefined ? obstacles.find((obstacle) => obstacle?.class === "InvalidSpec") : undefined;
  if (mistake) return mistake;
  if (obstacles.every(Boolean)) return obstacles.find((obstacle) => obstacle?.class !== "InvalidSpec") ?? obstacles[0];
  const taken = await takenObstacle(account, host, parts.value, doomed);
  return taken ?? (doomed === undefined ? undefined : roomObstacle(account, host.spec, parts.value, doomed));
}

/** A rebuild orders no server, so neither the type nor its stock matters. */
async function rebuildObstacle(account: Account, { spec }: Host, { details }: CloudServer): Checked {
  const image = await imageFor(account, spec.image, details.serverType, details.architecture);
  return image.ok ? imageObstacle(image.value, details.diskGB) : image.fault;
}

async function restartObstacle(account: Account, host: Host, server: CloudServer): Checked {
  for (const { field } of rebootChanges(host, server)) {
    const obstacle = await rebootObstacle(account, host, server, field);
    if (obstacle) return obstacle;
  }
  return undefined;
}

function obstacleTo(account: Account, host: Host, replaces: Replacing<HetznerCloudShape> | undefined): Checked {
  if (replaces?.by === "rebuild") return rebuildObstacle(account, host, replaces.server);
  if (replaces?.by === "resize") return restartObstacle(account, host, replaces.server);
  return createObstacle(account, host, replaces?.server.id);
}

export async function verify(
  account: Account,
  host: Host,
  replaces: Replacing<HetznerCloudShape> | undefined,
): Promise<Result<void>> {
  // Stock changes by the minute.
  account.catalog.expire();
  const obstacle = await obstacleTo(account, host, replaces);
  return obstacle ? fail(obstacle) : ok(undefined);
}
