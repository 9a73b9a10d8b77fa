import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, refuse } from "./api.ts";
import { type Cloud, type Instance, isGone } from "./cloud.ts";
import type { Port } from "./networking.ts";

const statuses = {
  building: "BUILD",
  active: "ACTIVE",
  stopped: "SHUTOFF",
  error: "ERROR",
  "soft-delete": "SOFT_DELETED",
  deleted: "DELETED",
};
const taskStatuses: Readonly<Record<string, string>> = { rebooting: "REBOOT", rebooting_hard: "HARD_REBOOT" };

/** From this microversion on, Nova owns up to the servers of a cell that is down. */
export const downCellMinor = 69;

function addressesOf({ fixedIps, floatingIp }: Port): object[] {
  return [...fixedIps, ...(floatingIp ? [floatingIp.fixed] : [])].map((ip) => ({
    addr: ip.address,
    version: ip.subnet.range.version,
    "OS-EXT-IPS:type": ip === floatingIp?.fixed ? "floating" : "fixed",
  }));
}

export function view(server: Instance, minor: number): object {
  const { id, project, ports, vmState, task } = server;
  if (server.cellDown) return { id, status: "UNKNOWN", tenant_id: project };
  const groups = ports.flatMap((port) => port.groups.map(({ name }) => ({ name })));
  return {
    id,
    name: server.name,
    status:
      (server.rescued ? "RESCUE" : server.shownStatus) ??
      (vmState === "active" ? taskStatuses[task ?? ""] : undefined) ??
      statuses[vmState],
    tenant_id: project,
    metadata: server.metadata,
    flavor: { original_name: server.flavor.name, vcpus: server.flavor.vcpus, ram: server.flavor.ram },
    image: server.bootVolume ? "" : { id: server.image.id },
    addresses: Object.fromEntries(ports.map((port) => [port.network.name, addressesOf(port)])),
    ...(groups.length > 0 && { security_groups: groups }),
    key_name: server.keyName ?? null,
    ...(minor >= 9 && { locked: server.locked === true }),
    ...(vmState === "error" && { fault: { code: 500, message: server.fault } }),
    "OS-EXT-AZ:availability_zone": server.zone,
    "OS-EXT-STS:vm_state": vmState,
    "OS-EXT-STS:task_state": task ?? null,
    "OS-SRV-USG:launched_at": server.launchedAt === undefined ? null : new Date(server.launchedAt).toISOString(),
  };
}

/** A server that found no hypervisor is kept in a cell of its own, where the listing does not look for faults. */
function listedView(server: Instance, minor: number): object {
  return server.fault?.startsWith("No valid host") ? { ...view(server, minor), fault: undefined } : view(server, minor);
}

/** Newest first. A full page has a `next` link even if nothing follows. */
export function listServers(cloud: Cloud, { query, project }: ApiRequest, minor: number): HttpResponse {
  const marker = query.get("marker");
  const after =
    marker === null ? undefined : (cloud.instances.get(marker) ?? refuse(400, `marker [${marker}] not found`));
  const showsDownCells = minor >= downCellMinor && query.size === 0;
  const page = showsDownCells ? cloud.live(project).filter(({ cellDown }) => cellDown) : [];
  const { pageSize } = cloud.settings;
  const now = cloud.clock.now();
  for (let at = (after?.position ?? cloud.history.length) - 1; at >= 0 && page.length < pageSize; at--) {
    const server = cloud.history[at] as Instance;
    if (server.project === project && !isGone(server) && !server.cellDown && server.listedFrom <= now)
      page.push(server);
  }
  const next = { rel: "next", href: `/servers/detail?marker=${page.at(-1)?.id}` };
  return answer(200, {
    servers: page.map((server) => listedView(server, minor)),
    ...(page.length >= pageSize && { servers_links: [next] }),
  });
}
