import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, refuse, route } from "./api.ts";
import { type Cloud, type Instance, zones } from "./cloud.ts";
import { checkedMetadata, createServer, limits } from "./nova-create.ts";
import { serverGroupRoutes } from "./nova-groups.ts";
import { downCellMinor, listServers, view } from "./nova-views.ts";

type VmState = Instance["vmState"];

function minorOf({ settings }: Cloud, { headers }: ApiRequest): number {
  const minor = Number(/^compute 2\.(\d+)$/.exec(headers["openstack-api-version"] ?? "")?.[1] ?? 1);
  if (minor <= settings.newestMinor) return minor;
  refuse(
    406,
    `Version 2.${minor} is not supported by the API. Minimum is 2.1 and maximum is 2.${settings.newestMinor}.`,
  );
}

function demand(server: Instance, action: string, states?: readonly VmState[]): void {
  if (server.locked) refuse(409, `Instance ${server.id} is locked`);
  if (states === undefined) return;
  const refusal = `Cannot '${action}' instance ${server.id} while it is in`;
  if (!states.includes(server.vmState)) refuse(409, `${refusal} vm_state ${server.vmState}`);
  if (server.task) refuse(409, `${refusal} task_state ${server.task}`);
}

/** For each action: its name in errors, the states that allow it, its task, and where it ends. */
const actions: Readonly<Record<string, readonly [string, readonly VmState[], string, VmState]>> = {
  "os-start": ["start", ["stopped"], "powering-on", "active"],
  "os-stop": ["stop", ["active", "error"], "powering-off", "stopped"],
  SOFT: ["reboot", ["active"], "rebooting", "active"],
  HARD: ["reboot", ["active", "stopped", "error"], "rebooting_hard", "active"],
};

function act(cloud: Cloud, server: Instance, body: unknown): HttpResponse {
  const key = (body as { reboot?: { type: string } }).reboot?.type ?? Object.keys(body as object)[0] ?? "";
  const [name, states, task, end] = actions[key] ?? refuse(400, `There is no such action: ${key}`);
  demand(server, name, states);
  if (server.launchedAt === undefined) refuse(409, `Instance ${server.id} is not ready`);
  cloud.log(name === "reboot" ? "reset" : "power", server);
  cloud.begin(server, task, "power", () => {
    server.vmState = end;
  });
  return answer(202);
}

function remove(cloud: Cloud, server: Instance): HttpResponse {
  demand(server, "delete");
  if (server.task?.endsWith("deleting") || server.vmState === "soft-delete") return answer(204);
  cloud.log("delete", server);
  const soft = cloud.settings.softDelete && server.launchedAt !== undefined;
  cloud.begin(server, soft ? "soft-deleting" : "deleting", "delete", () => {
    if (soft) server.vmState = "soft-delete";
    else cloud.destroy(server);
  });
  return answer(204);
}

function setMetadata(cloud: Cloud, server: Instance, body: unknown, kept: Instance["metadata"]): HttpResponse {
  const metadata = checkedMetadata({ ...kept, ...(body as Pick<Instance, "metadata">).metadata });
  demand(server, "update metadata", ["active", "stopped"]);
  cloud.log("edit", server);
  server.metadata = metadata;
  return answer(200, { metadata });
}

export function nova(cloud: Cloud, request: ApiRequest): HttpResponse {
  const { body, project } = request;
  const minor = minorOf(cloud, request);

  function find(id: string, showsDownCells = false): Instance {
    const server = cloud.instances.get(id);
    if (server?.project !== project || server.vmState === "deleted") refuse(404, `Instance ${id} could not be found.`);
    if (server.cellDown && !showsDownCells) refuse(500, "Unexpected API Error. <class 'nova.exception.NovaException'>");
    return server;
  }

  return route(request, {
    "GET /servers/detail": () => listServers(cloud, request, minor),
    "POST /servers": () => createServer(cloud, request),
    "GET /servers/:id": (id) => answer(200, { server: view(find(id, minor >= downCellMinor), minor) }),
    "DELETE /servers/:id": (id) => remove(cloud, find(id)),
    "POST /servers/:id/action": (id) => act(cloud, find(id), body),
    "GET /servers/:id/metadata": (id) => answer(200, { metadata: find(id).metadata }),
    "POST /servers/:id/metadata": (id) => setMetadata(cloud, find(id), body, find(id).metadata),
    "PUT /servers/:id/metadata": (id) => setMetadata(cloud, find(id), body, {}),
    "GET /flavors/detail": () => answer(200, { flavors: cloud.flavors }),
    "GET /limits": () => limits(cloud, project),
    "GET /os-availability-zone": () =>
      answer(200, {
        availabilityZoneInfo: zones.map((zoneName) => ({ zoneName, zoneState: { available: true }, hosts: null })),
      }),
    ...serverGroupRoutes(cloud, request, minor),
    "GET /os-keypairs/:id": (name) =>
      cloud.keyPairs.has(name) ? answer(200, { keypair: { name } }) : refuse(404, `Keypair ${name} not found for user`),
  });
}
