import { type CloudObject, type ObjectSubject, overlaps, parseCidr, sameData } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { fieldOf } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Context } from "../observe.ts";
import { externalNetwork } from "../verify.ts";
import { api, isNetwork, type Need, type NetworkRef, nameOf, pathOf, post, put, remove, type Write } from "./calls.ts";
import { partMark } from "./marks.ts";
import type { NetworkBlock } from "./schema.ts";

export const Subnet = Type.Object({
  id: Type.String(),
  network_id: Type.String(),
  cidr: Type.String(),
  dns_nameservers: Type.Array(Type.String()),
});
export type Subnet = Type.Static<typeof Subnet>;

const PortId = Type.String();

export interface Router {
  readonly id: string;
  readonly ours: boolean;
  readonly gateway?: NetworkRef;
  /** Those of this network on which it has an interface. */
  readonly subnets: readonly string[];
  readonly otherUses: readonly string[];
}

export interface NetworkShape {
  readonly kind: "HostNetwork";
  readonly block: NetworkBlock;
  readonly details: {
    readonly description: string;
    readonly mtu?: number;
    readonly subnets: readonly Subnet[];
    readonly routers: readonly Router[];
    /** The subnets that have a router, which may be one that the project cannot see. */
    readonly routed: readonly string[];
  };
}

type Subject = ObjectSubject<NetworkShape>;
type Network = CloudObject<NetworkShape["details"]>;

function plug(verb: "add" | "remove", router: Router, subnet_id: string): Write {
  return {
    service: "neutron",
    operation: `${verb} router interface`,
    method: "PUT",
    path: `${pathOf(api.routers, router.id)}/${verb}_router_interface`,
    json: { subnet_id },
    answer: ({ json }) => fieldOf(json, "port_id", PortId),
    removes: verb === "remove" ? subnet_id : undefined,
  };
}

export function dismantle(router: Router): Write[] {
  return [...router.subnets.map((subnet) => plug("remove", router, subnet)), remove(api.routers, router.id)];
}

function labelOf({ name, fleet }: Subject): object {
  return { name, description: partMark("network", { fleet, host: name }) };
}

function collide(a: string, b: string): boolean {
  const [first, second] = [parseCidr(a), parseCidr(b)];
  return typeof first !== "string" && typeof second !== "string" && overlaps(first, second);
}

/** A subnet's range cannot change. A second one is added only to a network that Hostwright did not make. */
function subnetNeed(subject: Subject, { id, details }: Network): Need {
  const { cidr } = subject.spec;
  const present = details.subnets.map((subnet) => subnet.cidr).filter((each) => !each.includes(":"));
  const blocked = present.some((each) => !subject.adopted || collide(each, cidr));
  const fields = {
    ...labelOf(subject),
    network_id: id,
    cidr,
    ip_version: 4,
    dns_nameservers: subject.block.dnsServers,
  };
  return {
    field: "cidr",
    from: present.join(", ") || undefined,
    to: cidr,
    ...(!blocked && { write: post(api.subnets, fields) }),
  };
}

function dnsNeeds({ block: { dnsServers }, adopted }: Subject, subnet: Subnet): Need[] {
  const wanted = dnsServers ?? (adopted ? subnet.dns_nameservers : []);
  if (sameData(wanted, subnet.dns_nameservers)) return [];
  const write = put(api.subnets, subnet.id, { dns_nameservers: wanted });
  return [{ field: "dnsServers", from: subnet.dns_nameservers, to: wanted, write }];
}

function toGateway(name: string, write: (fields: object) => Write): Need["write"] {
  return async (context: Context): Promise<Result<Write>> => {
    const network = await externalNetwork(context, name);
    return network.ok ? ok(write({ external_gateway_info: { network_id: network.value.id } })) : network;
  };
}

function routerNeeds(subject: Subject, { details }: Network, subnet: Subnet | undefined): Need[] {
  const { externalNetwork: wanted } = subject.block;
  const own = details.routers.filter(({ ours }) => ours);
  const attached = details.routers.find((each) => subnet && each.subnets.includes(subnet.id));
  const foreign = subnet !== undefined && details.routed.includes(subnet.id) && !attached?.ours;
  const kept =
    wanted === undefined || foreign ? undefined : (attached ?? own.find((it) => it.subnets.length > 0) ?? own[0]);
  // A create whose reply was lost can land after its repetition.
  const surplus = own
    .filter((router) => router !== kept)
    .map((router) => ({
      field: "router",
      from: router.id,
      to: undefined,
      write: router.otherUses.length === 0 ? dismantle(router)[0] : undefined,
    }));
  if (wanted === undefined) return surplus;

  const change = { field: "externalNetwork", from: attached?.gateway && nameOf(attached.gateway), to: wanted };
  if (foreign) return attached && !isNetwork(attached.gateway, wanted) ? [change, ...surplus] : surplus;
  if (kept === undefined) {
    return [{ ...change, write: toGateway(wanted, (fields) => post(api.routers, { ...labelOf(subject), ...fields })) }];
  }
  if (!isNetwork(kept.gateway, wanted)) {
    return [{ ...change, write: toGateway(wanted, (fields) => put(api.routers, kept.id, fields)) }, ...surplus];
  }
  return attached || !subnet ? surplus : [{ ...change, write: plug("add", kept, subnet.id) }, ...surplus];
}

export function networkNeeds(subject: Subject, network: Network): Need[] {
  const { mtu } = subject.block;
  const { details } = network;
  const exact = details.subnets.find(({ cidr }) => cidr === subject.spec.cidr);
  const missing = exact ? undefined : subnetNeed(subject, network);
  // While the range is drift, the subnet that is there is still looked after.
  const subnet =
    exact ?? (missing?.write || subject.adopted ? undefined : details.subnets.find(({ cidr }) => !cidr.includes(":")));
  const resized = mtu !== undefined && mtu !== details.mtu;
  return [
    ...(missing ? [missing] : []),
    ...(resized ? [{ field: "mtu", from: details.mtu, to: mtu, write: put(api.networks, network.id, { mtu }) }] : []),
    ...(subnet ? dnsNeeds(subject, subnet) : []),
    ...(subnet || missing?.write ? routerNeeds(subject, network, subnet) : []),
  ];
}
