import type { Aliases, ObjectIds, ServerTask } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { bothWays, withoutDefaults } from "@hostwright/provider-kit";
import type { Named } from "./client.ts";
import type { Context } from "./observe.ts";
import { idOrName } from "./references.ts";
import type { OpenStackSpec } from "./schema.ts";
import type { OpenStackShape } from "./servers.ts";

export const referenceFields = ["flavor", "image", "networks", "serverGroup"];

/** The order of the networks is that of the server's interfaces, so it stays. */
export function canonical(spec: OpenStackSpec): OpenStackSpec {
  const spelled = { ...spec, ...(spec.flavor !== undefined && { flavor: String(spec.flavor) }) };
  return withoutDefaults<OpenStackSpec>(spelled, { configDrive: false });
}

/** A HostNetwork keeps its first name at OpenStack, and a server may have been made under that. */
async function firstNames(catalog: Context["catalog"], ids: ObjectIds | undefined): Promise<Result<Aliases[string]>> {
  const spellings: Record<string, string[]> = {};
  for (const [name, id] of Object.entries(ids?.HostNetwork ?? {})) {
    const network = await catalog.find("network", id);
    if (network.ok) spellings[name] = [id, network.value.name];
    else if (network.fault.class !== "InvalidSpec") return network;
  }
  return ok(spellings);
}

export async function aliases(
  { catalog }: Context,
  { host, server }: ServerTask<OpenStackShape>,
): Promise<Result<Aliases>> {
  const { spec } = host;
  const { imageName, imageId } = server.details;
  const wanted = [
    ["flavor", "flavor", [String(spec.flavor)]],
    ["image", "image", [spec.image]],
    ["networks", "network", spec.networks, "HostNetwork"],
    ["serverGroup", "server group", spec.serverGroup === undefined ? [] : [spec.serverGroup], "HostPlacementGroup"],
  ] as const;
  const found: Record<string, Named[]> = {};
  for (const [field, kind, references, objectKind] of wanted) {
    const items: Named[] = [];
    for (const reference of references) {
      const own = objectKind ? idOrName(host.ids, objectKind, reference) : reference;
      const item = own === reference ? await catalog.find(kind, reference) : ok({ id: own, name: reference });
      if (item.ok) items.push(item.value);
      else if (item.fault.class !== "InvalidSpec") return item;
    }
    found[field] = items;
  }
  // An image's name moves on to newer builds, so only the id that the server was made from counts.
  const madeFrom = imageName && imageId && imageName !== imageId ? [{ id: imageId, name: imageName }] : [];
  found.image = [...(found.image ?? []).filter(({ id }) => id === imageId), ...madeFrom];
  const renamed = await firstNames(catalog, host.ids);
  if (!renamed.ok) return renamed;
  const plain = Object.fromEntries(Object.entries(found).map(([field, items]) => [field, bothWays(items)]));
  return ok({ ...plain, networks: { ...plain.networks, ...renamed.value } });
}
