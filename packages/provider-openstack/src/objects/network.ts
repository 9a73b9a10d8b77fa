import type { Mark, ObjectUser } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { fitting, maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Context } from "../observe.ts";
import { Port } from "../ports.ts";
import { api, firstWrite, ifRouting, nameOf, networkRef, put, readAll, remove } from "./calls.ts";
import { basics, type Kind, Raw } from "./kind.ts";
import { partMark } from "./marks.ts";
import { dismantle, type NetworkShape, networkNeeds, type Router, Subnet } from "./network-needs.ts";
import { isRouterInterface, portFields, userOf } from "./users.ts";

const RawNetwork = Type.Object({ ...Raw.properties, mtu: maybe(Type.Integer()) });
type RawNetwork = Type.Static<typeof RawNetwork>;

const RawRouter = Type.Object({
  ...Raw.properties,
  external_gateway_info: nullable(Type.Object({ network_id: Type.String() })),
  routes: Type.Optional(Type.Array(Type.Object({ destination: Type.String() }))),
});
type RawRouter = Type.Static<typeof RawRouter>;

/** Neutron removes these with their network or their router. */
const ownPorts = ["network:dhcp", "network:distributed", "network:router_centralized_snat"];

/** `network` is the id of the network that the router serves. Whatever else it does is somebody's use of it. */
async function routerOf(context: Context, raw: RawRouter, ours: boolean, network?: string): Promise<Result<Router>> {
  const ports = await readAll(context, api.ports, fitting(Port), { device_id: raw.id, fields: portFields });
  if (!ports.ok) return ports;
  const outside = raw.external_gateway_info?.network_id;
  const gateway = outside === undefined ? ok(undefined) : await networkRef(context, outside);
  if (!gateway.ok) return gateway;
  const interfaces = ports.value.filter(isRouterInterface);
  const here = interfaces.filter((port) => port.network_id === network);
  const otherUses = [
    ...interfaces.filter((port) => !here.includes(port)).map((port) => `network ${port.network_id}`),
    ...(raw.routes ?? []).map(({ destination }) => `the route to ${destination}`),
  ].map((use) => `${use}, through router ${raw.id}`);
  const subnets = here.flatMap((port) => port.fixed_ips.map(({ subnet_id }) => subnet_id));
  return ok({ id: raw.id, ours, gateway: gateway.value, subnets, otherUses });
}

/** The routers with this object's mark, and those that have a port on its network. */
async function routersOf(
  context: Context,
  mark: Mark | undefined,
  network?: { readonly id: string; readonly interfaces: readonly Port[] },
): Promise<Result<Router[]>> {
  const project = await context.neutron.scope();
  if (!project.ok) return project;
  const raws = await ifRouting(
    context,
    await readAll(context, api.routers, fitting(RawRouter), { project_id: project.value.projectId }),
  );
  if (!raws.ok) return raws;
  const routers: Router[] = [];
  for (const raw of raws.value) {
    const ours = mark !== undefined && raw.description === partMark("network", mark);
    if (!ours && !network?.interfaces.some((port) => port.device_id === raw.id)) continue;
    const router = await routerOf(context, raw, ours, network?.id);
    if (!router.ok) return router;
    routers.push(router.value);
  }
  return ok(routers);
}

function usersOf(ports: readonly Port[], routers: readonly Router[]): ObjectUser[] {
  const own = routers.filter(({ ours }) => ours);
  const others = ports.filter(
    ({ device_id, device_owner }) => !ownPorts.includes(device_owner) && !own.some(({ id }) => id === device_id),
  );
  return [...others.map(userOf), ...own.flatMap(({ otherUses }) => otherUses.map((what) => ({ what })))];
}

export const networks: Kind<NetworkShape, RawNetwork> = {
  collection: api.networks,
  read: fitting(RawNetwork),

  async inspect(context, raw) {
    const { id: network_id, mtu, description } = raw;
    const [subnets, ports] = await Promise.all([
      readAll(context, api.subnets, fitting(Subnet), { network_id, fields: Subnet.required }),
      readAll(context, api.ports, fitting(Port), { network_id, fields: portFields }),
    ]);
    if (!subnets.ok) return subnets;
    if (!ports.ok) return ports;
    const object = basics(raw);
    const interfaces = ports.value.filter(isRouterInterface);
    const routers = await routersOf(context, object.mark, { id: network_id, interfaces });
    if (!routers.ok) return routers;
    const routed = interfaces.flatMap((port) => port.fixed_ips.map(({ subnet_id }) => subnet_id));
    const details = {
      description: description ?? "",
      mtu: mtu ?? undefined,
      subnets: subnets.value,
      routers: routers.value,
      routed,
    };
    return ok({ ...object, state: "settled", usedBy: usersOf(ports.value, routers.value), details });
  },

  blueprint: async (_context, { subject }) => ok({ mtu: subject.block.mtu }),
  update: (context, { subject, object }) => firstWrite(context, networkNeeds(subject, object)),

  teardown: ({ object }) => [
    ...object.details.routers.filter(({ ours }) => ours).flatMap(dismantle),
    remove(api.networks, object.id),
  ],

  handOver: ({ details }, to) =>
    details.routers
      .filter(({ ours }) => ours)
      .map(({ id }) => put(api.routers, id, { description: partMark("network", to) })),

  async sweep(context, { mark }) {
    const routers = await routersOf(context, mark);
    return routers.ok
      ? ok(routers.value.filter(({ otherUses }) => otherUses.length === 0).flatMap(dismantle))
      : routers;
  },

  describe({ details: { subnets, routers } }) {
    const subnet = subnets.find(({ cidr }) => !cidr.includes(":"));
    const gateway = routers.find((router) => subnet && router.subnets.includes(subnet.id))?.gateway;
    return {
      spec: { cidr: subnet?.cidr },
      block: {
        ...(gateway && { externalNetwork: nameOf(gateway) }),
        ...(subnet?.dns_nameservers.length && { dnsServers: [...subnet.dns_nameservers] }),
      },
    };
  },
};
