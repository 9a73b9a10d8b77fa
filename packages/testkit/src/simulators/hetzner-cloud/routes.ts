import {
  addTarget,
  applyFirewall,
  assignFloatingIp,
  attachVolume,
  detachVolume,
  removeFirewall,
  requireUnprotected,
  serverCommands,
} from "./actions.ts";
import { resourceBody, serverBody, serverTypeBody } from "./bodies.ts";
import { locations } from "./catalog.ts";
import {
  type Action,
  type Cloud,
  type Collection,
  collections,
  type Machine,
  type Project,
  type Resource,
} from "./cloud.ts";
import { addMachine, build, type CreateRequest, checkLabels, freeVolume, resourceOf } from "./create.ts";
import { invalid, notFound } from "./refusal.ts";

export interface Visit {
  readonly cloud: Cloud;
  readonly project: Project;
  readonly query: URLSearchParams;
  readonly largestPage: number;
  /** The id in the path. */
  readonly id: number;
  readonly body: object;
}

type Answer = readonly [status: number, body: object];
type Route = (visit: Visit) => Answer;

/** What a create without an SSH key is answered with. */
const rootPassword = "simulated-root-password";
const standardPage = 25;

function page<Item extends { id: number; name?: string | null }>(
  visit: Visit,
  key: string,
  all: Item[],
  show: (item: Item) => object,
): Answer {
  const { query, largestPage } = visit;
  const items = query.has("name") ? all.filter(({ name }) => name === query.get("name")) : all;
  const size = Math.min(Number(query.get("per_page") ?? standardPage), largestPage);
  const number = Number(query.get("page") ?? 1);
  const last = Math.max(1, Math.ceil(items.length / size));
  const pagination = {
    page: number,
    per_page: size,
    previous_page: number > 1 ? number - 1 : null,
    next_page: number < last ? number + 1 : null,
    last_page: last,
    total_entries: items.length,
  };
  return [200, { [key]: items.slice((number - 1) * size, number * size).map(show), meta: { pagination } }];
}

function machineOf({ project }: Visit, id: unknown): Machine {
  return project.machines.get(Number(id)) ?? notFound("server");
}

function idleMachine(visit: Visit, id: unknown): Machine {
  const machine = machineOf(visit, id);
  visit.cloud.requireIdle(machine);
  return machine;
}

const listServers: Route = (visit) => {
  const { project, cloud } = visit;
  project.listing ??= [...project.machines.values()].filter(({ listed }) => listed);
  return page(visit, "servers", project.listing, (machine) => serverBody(cloud, machine));
};

const createServer: Route = ({ cloud, project, body }) => {
  const request = body as CreateRequest;
  const machine = addMachine(cloud, project, request);
  const [action, ...next] = build(cloud, machine, request.start_after_create ?? true);
  const password = request.ssh_keys?.length ? null : rootPassword;
  return [201, { server: serverBody(cloud, machine), action, next_actions: next, root_password: password }];
};

const updateServer: Route = (visit) => {
  const machine = machineOf(visit, visit.id);
  const { labels = machine.labels } = visit.body as Partial<CreateRequest>;
  checkLabels(labels);
  visit.cloud.record("edit", machine);
  machine.labels = labels;
  return [200, { server: serverBody(visit.cloud, machine) }];
};

const deleteServer: Route = (visit) => {
  const { cloud } = visit;
  const machine = idleMachine(visit, visit.id);
  requireUnprotected(machine);
  cloud.record("delete", machine);
  const succeed = (): void => cloud.remove(machine);
  return [200, { action: cloud.start(machine, { command: "delete_server", seconds: 5, status: "deleting", succeed }) }];
};

const readActions: Route = ({ project, query }) => {
  const ids = query.getAll("id");
  if (ids.length === 0) invalid("id", "Missing data for required field.");
  return [200, { actions: ids.slice(0, standardPage).flatMap((id) => project.actions.get(Number(id)) ?? []) }];
};

/** The actions of one server, or of all. Their ids rise with time. */
function actionHistory(visit: Visit, server?: Machine): Answer {
  const { project, query } = visit;
  const all = [...project.actions.values()].filter(
    ({ status, resources }) =>
      (query.get("status") ?? status) === status && (!server || resources.some(({ id }) => id === server.id)),
  );
  return page(visit, "actions", query.get("sort") === "id:desc" ? all.reverse() : all, (action) => action);
}

const assign: Route = (visit) => {
  const machine = idleMachine(visit, (visit.body as { server?: number }).server);
  return [201, { action: assignFloatingIp(visit.cloud, machine, resourceOf(visit.project, "floating_ips", visit.id)) }];
};

const target: Route = (visit) => {
  const { server, use_private_ip = false } = visit.body as { server?: { id: number }; use_private_ip?: boolean };
  const balancer = resourceOf(visit.project, "load_balancers", visit.id);
  return [201, { action: addTarget(visit.cloud, machineOf(visit, server?.id), balancer, use_private_ip) }];
};

function firewallRoute(field: string, change: (cloud: Cloud, machine: Machine, firewall: Resource) => Action): Route {
  return (visit) => {
    const firewall = resourceOf(visit.project, "firewalls", visit.id);
    const targets = (visit.body as Record<string, { server?: { id: number } }[]>)[field] ?? invalid(field, "missing");
    return [
      201,
      { actions: targets.map(({ server }) => change(visit.cloud, idleMachine(visit, server?.id), firewall)) },
    ];
  };
}

const attach: Route = (visit) => {
  const machine = idleMachine(visit, (visit.body as { server?: number }).server);
  return [201, { action: attachVolume(visit.cloud, machine, freeVolume(visit.project, visit.id, machine.location)) }];
};

const detach: Route = (visit) => {
  const volume = resourceOf(visit.project, "volumes", visit.id);
  return [201, { action: detachVolume(visit.cloud, idleMachine(visit, volume.holder), volume) }];
};

const primaryIp: Route = ({ project, id, body }) => {
  const ip = resourceOf(project, "primary_ips", id);
  ip.autoDelete = (body as { auto_delete?: boolean }).auto_delete ?? ip.autoDelete;
  return [200, { primary_ip: resourceBody(project, ip) }];
};

function collectionRoute(collection: Collection): [string, Route] {
  const route: Route = (visit) => {
    const all = [...visit.project.resources.values()].filter((resource) => resource.collection === collection);
    return page(visit, collection, all, (resource) => resourceBody(visit.project, resource));
  };
  return [`GET /${collection}`, route];
}

export const routes = new Map<string, Route>([
  ["GET /servers", listServers],
  ["POST /servers", createServer],
  ["GET /servers/{id}", (visit) => [200, { server: serverBody(visit.cloud, machineOf(visit, visit.id)) }]],
  ["PUT /servers/{id}", updateServer],
  ["DELETE /servers/{id}", deleteServer],
  ...[...serverCommands].map(([name, command]): [string, Route] => [
    `POST /servers/{id}/actions/${name}`,
    (visit) => [
      201,
      {
        action: command(visit.cloud, idleMachine(visit, visit.id), visit.body),
        ...(name === "rebuild" && { root_password: rootPassword }),
      },
    ],
  ]),
  ["GET /actions", readActions],
  ["GET /servers/actions", (visit) => actionHistory(visit)],
  ["GET /servers/{id}/actions", (visit) => actionHistory(visit, machineOf(visit, visit.id))],
  [
    "GET /server_types",
    (visit) => page(visit, "server_types", visit.cloud.serverTypes(), (type) => serverTypeBody(visit.cloud, type)),
  ],
  ["GET /locations", (visit) => page(visit, "locations", locations, (location) => location)],
  ["GET /images", (visit) => page(visit, "images", visit.cloud.images(visit.project), (image) => image)],
  ...collections.map(collectionRoute),
  ["POST /floating_ips/{id}/actions/assign", assign],
  ["POST /load_balancers/{id}/actions/add_target", target],
  ["POST /firewalls/{id}/actions/apply_to_resources", firewallRoute("apply_to", applyFirewall)],
  ["POST /firewalls/{id}/actions/remove_from_resources", firewallRoute("remove_from", removeFirewall)],
  ["POST /volumes/{id}/actions/attach", attach],
  ["POST /volumes/{id}/actions/detach", detach],
  ["GET /primary_ips/{id}", primaryIp],
  ["PUT /primary_ips/{id}", primaryIp],
]);
