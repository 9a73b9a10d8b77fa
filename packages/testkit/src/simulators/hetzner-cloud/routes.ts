import { assignFloatingIp, attachVolume, detachVolume, requireUnprotected, serverCommands } from "./actions.ts";
import { balancers } from "./balancers.ts";
import { resourceBody, serverBody, serverTypeBody } from "./bodies.ts";
import { balancerTypes, locations } from "./catalog.ts";
import { addMachine, build, type CreateRequest, checkLabels, freeVolume, resourceOf } from "./create.ts";
import { firewallRoutes, firewalls } from "./firewalls.ts";
import { routesOf } from "./managed.ts";
import { networks } from "./networks.ts";
import { placementGroups } from "./placement-groups.ts";
import type { Machine } from "./project.ts";
import { invalid, notFound } from "./refusal.ts";
import type { Collection } from "./resources.ts";
import { type Answer, idleMachine, machineOf, page, type Route, standardPage, type Visit } from "./visit.ts";

/** What a create without an SSH key is answered with. */
const rootPassword = "simulated-root-password";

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
  visit.cloud.matchLater(visit.project);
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
      (query.get("status") ?? status) === status &&
      resources.some(({ id, type }) => type === "server" && id === (server?.id ?? id)),
  );
  return page(visit, "actions", query.get("sort") === "id:desc" ? all.reverse() : all, (action) => action);
}

const assign: Route = (visit) => {
  const machine = idleMachine(visit, (visit.body as { server?: number }).server);
  return [201, { action: assignFloatingIp(visit.cloud, machine, resourceOf(visit.project, "floating_ips", visit.id)) }];
};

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
  return [200, { primary_ip: resourceBody(ip) }];
};

function collectionRoute(collection: Collection): [string, Route] {
  return [`GET /${collection}`, (visit) => page(visit, collection, visit.project.all(collection), resourceBody)];
}

const routes = new Map<string, Route>([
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
  ["GET /load_balancer_types", (visit) => page(visit, "load_balancer_types", balancerTypes, (type) => type)],
  ...(["ssh_keys", "volumes", "primary_ips", "floating_ips"] as const).map(collectionRoute),
  ...routesOf(networks),
  ...routesOf(firewalls),
  ...firewallRoutes,
  ...routesOf(placementGroups),
  ...routesOf(balancers),
  ["POST /floating_ips/{id}/actions/assign", assign],
  ["POST /volumes/{id}/actions/attach", attach],
  ["POST /volumes/{id}/actions/detach", detach],
  ["GET /primary_ips/{id}", primaryIp],
  ["PUT /primary_ips/{id}", primaryIp],
]);

/** @param url Its path begins with /v1. */
export function dispatch(method: string, url: URL, visit: Omit<Visit, "id" | "query">): Answer {
  const [, collection, id, rest] = /^\/v1\/(servers\/actions|\w+)(?:\/([^/]+)(.*))?$/.exec(url.pathname) ?? [];
  const route = routes.get(`${method} /${collection}${id ? `/{id}${rest}` : ""}`) ?? notFound("route");
  return route({ ...visit, query: url.searchParams, id: Number(id) });
}
