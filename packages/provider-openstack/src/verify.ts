import type { Replacing, Subject } from "@hostwright/core";
import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { path, type Reply } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Flavor, Image } from "./catalog.ts";
import type { Named } from "./client.ts";
import { one } from "./client.ts";
import { type Placement, placementsOf, resolveIds } from "./create.ts";
import { createServer } from "./errors.ts";
import { verifyAddress } from "./floating-ips.ts";
import type { Context } from "./observe.ts";
import { withIds } from "./references.ts";
import type { OpenStackSpec } from "./schema.ts";
import type { OpenStackServer, OpenStackShape } from "./servers.ts";

const Zones = Type.Array(
  Type.Object({ zoneName: Type.String(), zoneState: Type.Object({ available: Type.Boolean() }) }),
);
const Limits = Type.Object({
  absolute: Type.Object({
    maxTotalInstances: Type.Integer(),
    maxTotalCores: Type.Integer(),
    maxTotalRAMSize: Type.Integer(),
    totalInstancesUsed: Type.Integer(),
    totalCoresUsed: Type.Integer(),
    totalRAMUsed: Type.Integer(),
  }),
});
const KeyPair = Type.Object({ name: Type.String() });

/** What holds for every placement of one Host. A cloud's policy may hide either, and then only the create can tell. */
interface Known {
  readonly zones?: Type.Static<typeof Zones>;
  readonly limits?: Partial<Type.Static<typeof Limits>["absolute"]>;
  readonly replaced?: OpenStackServer;
}

const gibibyte = 2 ** 30;

async function unlessHidden<T>(asked: Promise<Result<T>>): Promise<Result<T | undefined>> {
  const result = await asked;
  return !result.ok && result.fault.status === 403 ? ok(undefined) : result;
}

async function learn({ nova }: Context, spec: OpenStackSpec, replaced?: OpenStackServer): Promise<Result<Known>> {
  const get = <T>(operation: string, path: string, decode: (reply: Reply) => T): Promise<Result<T | undefined>> =>
    unlessHidden(nova.send({ operation, method: "GET", path }, decode));
  const zones = placementsOf(spec).some(({ zone }) => zone)
    ? await get("find availability zone", "/v2.1/os-availability-zone", one("availabilityZoneInfo", Zones))
    : ok(undefined);
  if (!zones.ok) return zones;
  const limits = replaced ? await get("read quota", "/v2.1/limits", one("limits", Limits)) : ok(undefined);
  return limits.ok ? ok({ zones: zones.value, limits: limits.value?.absolute, replaced }) : limits;
}

function zoneObstacle({ zones }: Known, written: string | undefined): Fault | undefined {
  const operation = "find availability zone";
  // An administrator may write ZONE:HOST, or :HOST for the default zone.
  const name = written?.split(":")[0];
  if (!name || !zones) return undefined;
  const zone = zones.find(({ zoneName }) => zoneName === name);
  if (zone) return zone.zoneState.available ? undefined : fault("Capacity", operation, `${name} is down`);
  const names = zones.map(({ zoneName }) => zoneName).join(", ");
  return fault("InvalidSpec", operation, `no zone is named "${name}"; there are ${names}`);
}

function fitObstacle({ bootVolume }: OpenStackSpec, flavor: Flavor, image: Image): Fault | undefined {
  const refuse = (message: string): Fault => fault("InvalidSpec", "find flavor", message);
  if (flavor["OS-FLV-DISABLED:disabled"]) return refuse(`the flavor ${flavor.name} is disabled`);
  if ((image.min_ram ?? 0) > flavor.ram) {
    return refuse(`the image needs ${image.min_ram} MiB of memory, and ${flavor.name} has ${flavor.ram}`);
  }
  const needed = Math.max(image.min_disk ?? 0, Math.ceil((image.virtual_size ?? image.size ?? 0) / gibibyte));
  const [disk, owner] = bootVolume ? [bootVolume.sizeGiB, "bootVolume"] : [flavor.disk, flavor.name];
  // A flavor's disk of 0 takes the size of the image.
  return disk > 0 && disk < needed
    ? refuse(`the image needs a disk of ${needed} GiB, and ${owner} has ${disk}`)
    : undefined;
}

/** A project can be over a quota that was lowered, and then not even the same flavor can be had again. */
function quotaObstacle({ limits = {}, replaced }: Known, flavor: Flavor): Fault | undefined {
  const { vcpus = 0, memoryMiB = 0 } = replaced?.details ?? {};
  for (const [what, most = -1, used = 0, more] of [
    ["instances", limits.maxTotalInstances, limits.totalInstancesUsed, 0],
    ["cores", limits.maxTotalCores, limits.totalCoresUsed, flavor.vcpus - vcpus],
    ["MiB of memory", limits.maxTotalRAMSize, limits.totalRAMUsed, flavor.ram - memoryMiB],
  ] as const) {
    if (most < 0 || used + more <= most) continue;
    return fault("Quota", "read quota", `with ${flavor.name} the project would use ${used + more} of ${most} ${what}`);
  }
  return undefined;
}

async function obstacleAt(
  context: Context,
  spec: OpenStackSpec,
  known: Known,
  at: Placement,
): Promise<Fault | undefined> {
  const ids = await resolveIds(context.catalog, spec, at);
  if (!ids.ok) return ids.fault;
  const minor = context.nova.minor();
  if (spec.bootVolume?.type !== undefined && minor < 67) {
    return fault(
      "InvalidSpec",
      createServer,
      `bootVolume.type needs Nova's microversion 2.67, and this one has 2.${minor}`,
    );
  }
  const { flavor, image } = ids.value;
  return fitObstacle(spec, flavor, image) ?? zoneObstacle(known, at.zone) ?? quotaObstacle(known, flavor);
}

async function verifyPlacements(
  context: Context,
  spec: OpenStackSpec,
  replaced?: OpenStackServer,
): Promise<Result<void>> {
  const known = await learn(context, spec, replaced);
  if (!known.ok) return known;
  const obstacles = await Promise.all(placementsOf(spec).map((at) => obstacleAt(context, spec, known.value, at)));
  // A create moves on to a fallback only for want of room. A plan also names a fallback that could never work.
  const reached = replaced ? obstacles.slice(0, obstacles.findIndex((it) => it?.class !== "Capacity") + 1) : obstacles;
  const obstacle = reached.find((it) => it && it.class !== "Capacity") ?? (obstacles.every(Boolean) && obstacles[0]);
  return obstacle ? fail(obstacle) : ok(undefined);
}

async function verifyKeyPair({ nova }: Context, name: string): Promise<Result<unknown>> {
  const call = { operation: "find key pair", method: "GET", path: path`/v2.1/os-keypairs/${name}` } as const;
  const found = await nova.send(call, one("keypair", KeyPair));
  const missing = !found.ok && found.fault.status === 404 && /^Keypair /.test(found.fault.message);
  return missing ? fail({ ...found.fault, class: "InvalidSpec" }) : found;
}

export async function externalNetwork({ catalog }: Context, name: string): Promise<Result<Named>> {
  const network = await catalog.find("network", name);
  if (!network.ok || network.value["router:external"] !== false) return network;
  return fail(fault("InvalidSpec", "find network", `"${name}" is not an external network`));
}

export async function verify(
  context: Context,
  host: Subject<OpenStackShape>,
  replaces: Replacing<OpenStackShape> | undefined,
): Promise<Result<void>> {
  // What a server is deleted for has to be there now, and not five minutes ago.
  if (replaces) context.catalog.forget();
  const spec = withIds(host);
  const { network, address } = spec.floatingIP ?? {};
  const checks = await Promise.all([
    verifyPlacements(context, spec, replaces?.server),
    spec.keyPair === undefined ? undefined : verifyKeyPair(context, spec.keyPair),
    network === undefined ? undefined : externalNetwork(context, network),
    address === undefined ? undefined : verifyAddress(context, address, replaces?.server),
  ]);
  return checks.find((result) => result?.ok === false) ?? ok(undefined);
}
