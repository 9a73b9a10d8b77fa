import { type ApiRequest, answer, type Routes, refuse } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import type { Network, Networking, Port, Router, Subnet } from "./networking.ts";
import { type Collection, findIn, findOwn } from "./neutron-collection.ts";
import { networks, subnets } from "./neutron-networks.ts";
import { overlap, rangeOf } from "./ranges.ts";

interface RouterBody extends Partial<Router> {
  readonly external_gateway_info?: { readonly network_id?: string } | null;
}

function badRequest(reason: string): never {
  refuse(400, `Bad router request: ${reason}.`, "BadRequest");
}

function interfacesOf(net: Networking, router: Router): Port[] {
  return [...net.interfaces].filter((port) => port.device_id === router.id);
}

function carriesFloatingIp(net: Networking, way: Port): boolean {
  return [...net.floatingIps.values()].some(({ port, network }) => port && net.wayOut(port, network) === way);
}

export function routers(cloud: Cloud, project: string): Collection<Router, RouterBody> {
  const { net } = cloud;

  function gatewayOf(info: RouterBody["external_gateway_info"]): Network | undefined {
    if (!info?.network_id) return undefined;
    const network = findIn(networks(cloud, project), project, info.network_id);
    return network["router:external"] ? network : badRequest(`Network ${network.id} is not an external network`);
  }

  function setGateway(router: Router, gateway: Network | undefined): void {
    if (gateway !== router.gateway && interfacesOf(net, router).some((way) => carriesFloatingIp(net, way))) {
      const reason = `a gateway to external network ${router.gateway?.id} is required by one or more floating IPs`;
      const message = `Gateway cannot be updated for router ${router.id}, since ${reason}.`;
      refuse(409, message, "RouterExternalGatewayInUseByFloatingIp");
    }
    router.gateway = gateway;
  }

  return {
    key: "router",
    items: net.routers,
    quota: cloud.quota.routers,
    missing: (id) => ["RouterNotFound", `Router ${id} could not be found`],
    fixedFields: [],
    changingFields: ["external_gateway_info", "routes", "admin_state_up"],
    view: ({ gateway, routes }) => ({
      status: "ACTIVE",
      routes,
      external_gateway_info: gateway ? { network_id: gateway.id, enable_snat: true } : null,
    }),
    create(body) {
      const router = { ...net.owned(project, body), routes: [], gateway: gatewayOf(body.external_gateway_info) };
      net.routers.set(router.id, router);
      return router;
    },
    update(router, { external_gateway_info: info, ...rest }) {
      if (info !== undefined) setGateway(router, gatewayOf(info));
      return rest;
    },
    remove(router) {
      const ids = interfacesOf(net, router).map(({ id }) => id);
      if (ids.length > 0) refuse(409, `Router ${router.id} has ports still attached: ${ids}`, "RouterInUse");
    },
  };
}

function addInterface(net: Networking, router: Router, subnet: Subnet): Port {
  if (subnet.gateway_ip === null) badRequest("Subnet for router interface must have a gateway IP");
  for (const { subnet: other } of interfacesOf(net, router).flatMap((port) => port.fixedIps)) {
    if (other === subnet) badRequest(`Router already has a port on subnet ${subnet.id}`);
    if (overlap(other.range, subnet.range)) {
      badRequest(
        `Cidr ${subnet.range.cidr} of subnet ${subnet.id} overlaps with cidr ${other.range.cidr} of subnet ${other.id}`,
      );
    }
  }
  return net.addInterface(router, subnet);
}

function removeInterface(net: Networking, router: Router, subnet: Subnet): Port {
  const port =
    interfacesOf(net, router).find(({ fixedIps }) => fixedIps[0]?.subnet === subnet) ??
    refuse(404, `Router ${router.id} has no interface on subnet ${subnet.id}`, "RouterInterfaceNotFoundForSubnet");
  const needed = `Router interface for subnet ${subnet.id} on router ${router.id} cannot be deleted, as it is required by one or more`;
  if (carriesFloatingIp(net, port)) refuse(409, `${needed} floating IPs.`, "RouterInterfaceInUseByFloatingIP");
  const hops = router.routes.flatMap(({ nexthop }) => rangeOf(nexthop) ?? []);
  if (hops.some((hop) => overlap(hop, subnet.range))) refuse(409, `${needed} routes.`, "RouterInterfaceInUseByRoute");
  net.removePort(port);
  return port;
}

export function interfaceRoutes(cloud: Cloud, { project, body }: ApiRequest): Routes {
  const answering = (change: typeof addInterface) => (id: string) => {
    const router = findOwn(routers(cloud, project), project, id);
    const subnet = findIn(subnets(cloud, project), project, (body as { subnet_id?: string }).subnet_id);
    const port = change(cloud.net, router, subnet);
    return answer(200, { id, port_id: port.id, network_id: subnet.network.id, subnet_id: subnet.id });
  };
  return {
    "PUT /routers/:id/add_router_interface": answering(addInterface),
    "PUT /routers/:id/remove_router_interface": answering(removeInterface),
  };
}
