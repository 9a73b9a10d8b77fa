import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, type Routes, route } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import { routesOf } from "./neutron-collection.ts";
import { groups, rules } from "./neutron-groups.ts";
import { networks, subnets } from "./neutron-networks.ts";
import { floatingIps, ports } from "./neutron-ports.ts";
import { interfaceRoutes, routers } from "./neutron-routers.ts";

export function neutron(cloud: Cloud, request: ApiRequest): HttpResponse {
  const { project, line } = request;
  const { routing } = cloud.settings;
  const aliases = ["security-group", "standard-attr-tag", ...(routing ? ["router"] : [])];
  const collections: Readonly<Record<string, () => Routes>> = {
    networks: () => routesOf(networks(cloud, project), request),
    subnets: () => routesOf(subnets(cloud, project), request),
    "security-groups": () => routesOf(groups(cloud, project), request),
    "security-group-rules": () => routesOf(rules(cloud, project), request),
    ports: () => routesOf(ports(cloud, project), request),
    ...(routing && {
      routers: () => ({ ...routesOf(routers(cloud, project), request), ...interfaceRoutes(cloud, request) }),
      floatingips: () => routesOf(floatingIps(cloud, project), request),
    }),
    extensions: () => ({ "GET /extensions": () => answer(200, { extensions: aliases.map((alias) => ({ alias })) }) }),
  };
  return route(request, collections[line.split("/")[1] ?? ""]?.() ?? {});
}
