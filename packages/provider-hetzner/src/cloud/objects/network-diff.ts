import { type CloudObject, contains, type ObjectSubject, overlaps } from "@hostwright/core";
import { type NetworkBlock, spanOf, standardSubnet, standardZone } from "./network-schema.ts";
import type { Step } from "./steps.ts";

export interface Subnet {
  readonly type: "cloud" | "vswitch";
  readonly ip_range: string;
  readonly network_zone: string;
  readonly vswitch_id?: number;
}

export interface NetworkDetails {
  readonly cidr: string;
  readonly subnets: readonly Subnet[];
  readonly exposesRoutes: boolean;
}

export interface NetworkShape {
  readonly kind: "HostNetwork";
  readonly block: NetworkBlock;
  readonly details: NetworkDetails;
}

type Subject = ObjectSubject<NetworkShape>;

function describeSubnet({ ip_range, network_zone, vswitch_id }: Subnet): string {
  return `${ip_range} ${vswitch_id === undefined ? `in ${network_zone}` : `for vSwitch ${vswitch_id}`}`;
}

export function wantedSubnets({ spec, block, adopted }: Subject, present: readonly Subnet[] = []): Subnet[] {
  const inherited = adopted ? present : [];
  const { zone: network_zone = inherited[0]?.network_zone ?? standardZone, vSwitch } = block;
  const own = inherited.filter(({ type }) => type === "cloud").map(({ ip_range }) => ip_range);
  const ranges = block.subnets ?? (own.length > 0 ? own : [standardSubnet(spec.cidr)]);
  return [
    ...ranges.map((ip_range): Subnet => ({ type: "cloud", ip_range, network_zone })),
    ...(vSwitch ? [{ type: "vswitch", ip_range: vSwitch.cidr, network_zone, vswitch_id: vSwitch.id } as const] : []),
  ];
}

function clash(a: Subnet, b: Subnet): boolean {
  const twoSwitches = a.type === "vswitch" && b.type === "vswitch";
  return twoSwitches || a.network_zone !== b.network_zone || overlaps(spanOf(a.ip_range), spanOf(b.ip_range));
}

function* subnetSteps(subject: Subject, { details: { subnets }, usedBy }: CloudObject<NetworkDetails>): Iterable<Step> {
  const wanted = wantedSubnets(subject, subnets);
  const lacking = (among: readonly Subnet[]) => (subnet: Subnet) =>
    !among.map(describeSubnet).includes(describeSubnet(subnet));
  const surplus = subject.adopted ? [] : subnets.filter(lacking(wanted));
  // A network does not show which subnet a server is in, and knows nothing of the machines behind a vSwitch.
  const removable = usedBy.length === 0 ? surplus.filter(({ type }) => type === "cloud") : [];
  for (const subnet of surplus) {
    const effect = removable.includes(subnet) ? "inPlace" : "drift";
    const json = { ip_range: subnet.ip_range };
    yield { field: "subnets", from: describeSubnet(subnet), to: undefined, effect, verb: "delete_subnet", json };
  }
  for (const json of wanted.filter(lacking(subnets))) {
    const effect = subnets.some((other) => !removable.includes(other) && clash(other, json)) ? "drift" : "inPlace";
    yield { field: "subnets", from: undefined, to: describeSubnet(json), effect, verb: "add_subnet", json };
  }
}

/** In the order in which Hetzner accepts them. */
export function* networkSteps(subject: Subject, network: CloudObject<NetworkDetails>): Iterable<Step> {
  const { cidr, exposesRoutes } = network.details;
  const [present, wanted] = [spanOf(cidr), spanOf(subject.spec.cidr)];
  if (cidr !== subject.spec.cidr) {
    const grows = wanted.first === present.first && contains(wanted, present);
    const change = { field: "cidr", from: cidr, to: subject.spec.cidr, effect: grows ? "inPlace" : "drift" } as const;
    yield { ...change, verb: "change_ip_range", json: { ip_range: subject.spec.cidr } };
    // The subnets were written for a range that the network cannot have.
    if (!grows) return;
  }
  yield* subnetSteps(subject, network);
  const to = subject.block.vSwitch?.exposeRoutes ?? (subject.adopted && exposesRoutes);
  if (to === exposesRoutes) return;
  const json = { expose_routes_to_vswitch: to };
  yield { field: "vSwitch.exposeRoutes", from: exposesRoutes, to, effect: "inPlace", verb: "update", json };
}
