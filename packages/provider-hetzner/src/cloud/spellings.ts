import type { Aliases } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { bothWays, withoutDefaults } from "@hostwright/provider-kit";
import type { Account } from "./account.ts";
import { type Labels, standIn } from "./labels.ts";
import { heldPrimaryIps } from "./primary-ips.ts";
import { type HetznerCloudSpec, idIn, type Reference } from "./schema.ts";
import type { CloudTask } from "./servers.ts";

export const referenceFields = ["image", "location", "sshKeys", "primaryIPv4", "primaryIPv6"];

function plain(reference: Reference): Reference {
  return idIn(reference) ?? reference;
}

export function canonical(spec: HetznerCloudSpec): HetznerCloudSpec {
  const { image, sshKeys, primaryIPv4, primaryIPv6 } = spec;
  const spelled = {
    ...spec,
    ...(image !== undefined && { image: plain(image) }),
    ...(sshKeys && { sshKeys: sshKeys.map(plain).sort() }),
    ...(primaryIPv4 !== undefined && { primaryIPv4: plain(primaryIPv4) }),
    ...(primaryIPv6 !== undefined && { primaryIPv6: plain(primaryIPv6) }),
  };
  return withoutDefaults(spelled, { publicIPv4: true, publicIPv6: true, sshKeys: [] });
}

/** A server does not tell which keys it was given, so those go by what the project has now. */
export async function aliases({ catalog, client }: Account, task: CloudTask): Promise<Result<Aliases>> {
  const { host, server } = task;
  const { image, imageId } = server.details;
  const keys = await catalog.matching("ssh_keys", host.spec.sshKeys ?? []);
  if (!keys.ok) return keys;
  const locations = await catalog.matching("locations", [host.spec.location]);
  if (!locations.ok) return locations;
  const ips = await heldPrimaryIps(client, task);
  if (!ips.ok) return ips;
  return ok({
    image: bothWays(typeof image === "string" && imageId ? [{ id: imageId, name: image }] : []),
    location: bothWays(locations.value.map(({ id, name }) => ({ id: String(id), name }))),
    sshKeys: bothWays(keys.value),
    primaryIPv4: bothWays(ips.value.filter(({ type }) => type === "ipv4")),
    primaryIPv6: bothWays(ips.value.filter(({ type }) => type === "ipv6")),
  });
}

/** The labels that accept a server of the `actual` type for the `wanted` one, by its name and by its id. */
export async function standInLabels({ catalog }: Account, wanted: string, actual: string): Promise<Result<Labels>> {
  if (wanted === actual) return ok({});
  const types = await catalog.matching("server_types", [wanted]);
  if (!types.ok) return types;
  const alias = bothWays(types.value)[wanted];
  return ok(String(alias) === actual ? {} : standIn(wanted, alias, actual));
}
