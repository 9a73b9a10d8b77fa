import { type CreateTask, encodeMark, type Outcome } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import type { Catalog, Flavor, Image } from "./catalog.ts";
import { userDataProblem } from "./check.ts";
import { Identified, one } from "./client.ts";
import { createServer } from "./errors.ts";
import { notes, prefix, withHostKeys } from "./metadata.ts";
import { type Context, projectOf } from "./observe.ts";
import { withIds } from "./references.ts";
import type { OpenStackSpec } from "./schema.ts";
import { type OpenStackShape, toServer } from "./servers.ts";

export interface Placement {
  readonly flavor: string;
  readonly zone: string | undefined;
}

interface Ids {
  readonly flavor: Flavor;
  readonly image: Image;
  readonly networks: readonly string[];
  /** Nova before 2025 refuses a group of another project, so `update` puts those on the ports afterwards. */
  readonly securityGroups: readonly string[];
  readonly serverGroup: string | undefined;
}

export function placementsOf(spec: OpenStackSpec): Placement[] {
  return [spec, ...(spec.fallbacks ?? [])].map((choice) => ({
    flavor: String(choice.flavor ?? spec.flavor),
    zone: choice.availabilityZone ?? spec.availabilityZone,
  }));
}

export async function resolveIds(catalog: Catalog, spec: OpenStackSpec, placement: Placement): Promise<Result<Ids>> {
  const [flavor, image, networks, securityGroups, serverGroup] = await Promise.all([
    catalog.find("flavor", placement.flavor),
    catalog.find("image", spec.image),
    catalog.resolveAll("network", spec.networks),
    catalog.findAll("security group", spec.securityGroups ?? []),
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
    securityGroups: [...new Set(securityGroups.value.filter(({ borrowed }) => !borrowed).map(({ id }) => id))],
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
      ...bootSource(spec, ids.image.id),
      flavorRef: ids.flavor.id,
      networks: ids.networks.length > 0 ? ids.networks.map((uuid) => ({ uuid })) : "none",
      security_groups: ids.securityGroups.length > 0 ? ids.securityGroups.map((name) => ({ name })) : undefined,
      key_name: spec.keyPair,
      config_drive: spec.configDrive,
    },
    "os:scheduler_hints": ids.serverGroup && { group: ids.serverGroup },
  };
}

export async function create(context: Context, task: CreateTask<OpenStackShape>): Promise<Outcome<OpenStackShape>> {
  const { hostname: name } = task.host;
  const spec = withIds(task.host);
  const placement = placementsOf(spec)[task.placement];
  if (!placement) return failed(fault("InvalidSpec", createServer, `there is no fallback ${task.placement}`));
  const project = await projectOf(context);
  if (!project.ok) return failed(project.fault);
  const ids = await resolveIds(context.catalog, spec, placement);
  if (!ids.ok) return failed(ids.fault);
  const boot = await task.bootData();
  if (!boot.ok) return failed(boot.fault);
  const { userData, gzippedUserData } = boot.value;
  const encoded = userData ? (gzippedUserData ?? Buffer.from(userData)).toString("base64") : undefined;
  const tooLong = userDataProblem(boot.value);
  if (tooLong) return failed(fault("InvalidSpec", createServer, tooLong));

  const image = { [notes.image]: spec.image, [notes.imageId]: ids.value.image.id };
  const metadata = { ...withHostKeys({}, spec.metadata), ...encodeMark(task.mark, prefix), ...image };
  const json = requestBody(spec, ids.value, {
    name,
    metadata,
    availability_zone: placement.zone,
    user_data: encoded,
  });
  const made = await context.nova.send(
    {
      operation: createServer,
      method: "POST",
      path: "/v2.1/servers",
      json,
      deadline: task.deadline,
      sensitive: [userData, encoded],
    },
    one("server", Identified),
  );
  if (!made.ok) {
    if (made.fault.class === "InvalidSpec") context.catalog.forget();
    return failed(made.fault);
  }
  // The reply has little but the id.
  const unknown = { flavor: {}, image: {}, addresses: {}, locked: false };
  const known = { name, metadata, tenant_id: project.value.projectId, "OS-EXT-AZ:availability_zone": placement.zone };
  const raw = { id: made.value.id, status: "BUILD", ...known, ...unknown };
  return { kind: "accepted", server: toServer(raw, project.value) };
}
