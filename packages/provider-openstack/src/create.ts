import { type CreateTask, encodeMark, type Outcome, type Subject } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { failed, path } from "@hostwright/provider-kit";
import type { Catalog } from "./catalog.ts";
import { userDataProblem } from "./check.ts";
import { one } from "./client.ts";
import { createServer } from "./errors.ts";
import { notes, prefix } from "./metadata.ts";
import { type Context, projectOf } from "./observe.ts";
import type { OpenStackSpec } from "./schema.ts";
import { type OpenStackShape, toServer } from "./servers.ts";

export interface Placement {
  readonly flavor: string;
  readonly zone: string | undefined;
}

interface Ids {
  readonly flavor: string;
  readonly image: string;
  readonly networks: readonly string[];
  readonly securityGroups: readonly string[];
  readonly serverGroup: string | undefined;
}

export function placementsOf(spec: OpenStackSpec): Placement[] {
  return [spec, ...(spec.fallbacks ?? [])].map((choice) => ({
    flavor: String(choice.flavor ?? spec.flavor),
    zone: choice.availabilityZone ?? spec.availabilityZone,
  }));
}

async function resolveIds(catalog: Catalog, spec: OpenStackSpec, placement: Placement): Promise<Result<Ids>> {
  const [flavor, image, networks, securityGroups, serverGroup] = await Promise.all([
    catalog.resolve("flavor", placement.flavor),
    catalog.resolve("image", spec.image),
    catalog.resolveAll("network", spec.networks),
    catalog.resolveAll("security group", spec.securityGroups ?? []),
    spec.serverGroup === undefined ? ok(undefined) : catalog.resolve("server group", spec.serverGroup),
  ]);
  if (!flavor.ok) return flavor;
  if (!image.ok) return image;
  if (!networks.ok) return networks;
  if (!securityGroups.ok) return securityGroups;
  if (!serverGroup.ok) return serverGroup;
  return ok({
    flavor: flavor.value,
    image: image.value,
    networks: networks.value,
    securityGroups: [...new Set(securityGroups.value)],
    serverGroup: serverGroup.value,
  });
}

function bootSource({ bootVolume }: OpenStackSpec, image: string): object {
  if (bootVolume === undefined) return { imageRef: image };
  const volume = {
    boot_index: 0,
    uuid: image,
    source_type: "image",
    destination_type: "volume",
    volume_size: bootVolume.sizeGiB,
    volume_type: bootVolume.type,
    delete_on_termination: true,
  };
  return { block_device_mapping_v2: [volume] };
}

/** Nova makes the ports and the volume itself, so it removes them too, and a failed create leaves nothing behind. */
function requestBody(spec: OpenStackSpec, ids: Ids, server: object): object {
  return {
    server: {
      ...server,
      ...bootSource(spec, ids.image),
      flavorRef: ids.flavor,
      networks: ids.networks.length > 0 ? ids.networks.map((uuid) => ({ uuid })) : "none",
      security_groups: spec.securityGroups && ids.securityGroups.map((name) => ({ name })),
      key_name: spec.keyPair,
      config_drive: spec.configDrive,
    },
    "os:scheduler_hints": ids.serverGroup && { group: ids.serverGroup },
  };
}

export async function create(context: Context, task: CreateTask<OpenStackShape>): Promise<Outcome<OpenStackShape>> {
  const { spec, hostname: name } = task.host;
  const placement = placementsOf(spec)[task.placement];
  if (!placement) return failed(fault("InvalidSpec", createServer, `there is no fallback ${task.placement}`));
  const project = await projectOf(context);
  if (!project.ok) return failed(project.fault);
  const ids = await resolveIds(context.catalog, spec, placement);
  if (!ids.ok) return failed(ids.fault);
  const boot = await task.bootData();
  if (!boot.ok) return failed(boot.fault);
  const { userData } = boot.value;
  const tooLong = userDataProblem(userData);
  if (tooLong) return failed(fault("InvalidSpec", createServer, tooLong));

  const image = { [notes.image]: spec.image, [notes.imageId]: ids.value.image };
  const metadata = { ...spec.metadata, ...encodeMark(task.mark, prefix), ...image };
  const json = requestBody(spec, ids.value, {
    name,
    metadata,
    availability_zone: placement.zone,
    user_data: userData ? Buffer.from(userData).toString("base64") : undefined,
  });
  const made = await context.nova.send(
    {
      operation: createServer,
      method: "POST",
      path: "/v2.1/servers",
      json,
      deadline: task.deadline,
      sensitive: [userData],
    },
    one("server"),
  );
  if (!made.ok) {
    if (made.fault.class === "InvalidSpec") context.catalog.forget();
    return failed(made.fault);
  }
  // The reply has little but the id.
  const raw = { id: made.value.id, name, metadata, status: "BUILD", "OS-EXT-AZ:availability_zone": placement.zone };
  return { kind: "accepted", server: toServer(raw, project.value) };
}

async function verifyKeyPair({ nova }: Context, name: string): Promise<Result<unknown>> {
  const call = { operation: "find key pair", method: "GET", path: path`/v2.1/os-keypairs/${name}` } as const;
  const found = await nova.send(call, ({ json }) => (json as { keypair?: object }).keypair);
  const missing = !found.ok && found.fault.status === 404 && /^Keypair /.test(found.fault.message);
  return missing ? { ok: false, fault: { ...found.fault, class: "InvalidSpec" } } : found;
}

async function verifyZones({ nova }: Context, wanted: readonly string[]): Promise<Result<unknown>> {
  const operation = "find availability zone";
  const zones = await nova.send({ operation, method: "GET", path: "/v2.1/os-availability-zone" }, ({ json }) =>
    (json as { availabilityZoneInfo: { zoneName: string }[] }).availabilityZoneInfo.map(({ zoneName }) => zoneName),
  );
  // A cloud's policy may hide the list. Then only the create can tell.
  if (!zones.ok) return zones.fault.status === 403 ? ok(undefined) : zones;
  // An administrator may write ZONE:HOST, or :HOST for the default zone.
  const missing = wanted.map((zone) => zone.split(":")[0]).find((zone) => zone && !zones.value.includes(zone));
  if (!missing) return zones;
  return fail(fault("InvalidSpec", operation, `no zone is named "${missing}"; there are ${zones.value.join(", ")}`));
}

export async function verify(context: Context, { spec }: Subject<OpenStackShape>): Promise<Result<void>> {
  const checks: Promise<Result<unknown>>[] = placementsOf(spec).map((each) => resolveIds(context.catalog, spec, each));
  if (spec.floatingIP?.network) checks.push(context.catalog.resolve("network", spec.floatingIP.network));
  const zones = placementsOf(spec).flatMap(({ zone }) => zone ?? []);
  if (zones.length > 0) checks.push(verifyZones(context, zones));
  if (spec.keyPair) checks.push(verifyKeyPair(context, spec.keyPair));
  return (await Promise.all(checks)).find((result) => !result.ok) ?? ok(undefined);
}
