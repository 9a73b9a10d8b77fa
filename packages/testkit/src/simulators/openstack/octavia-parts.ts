import { Refusal, refuse } from "./api.ts";
import { type Part, titles } from "./balancing.ts";
import type { Cloud } from "./cloud.ts";
import type { FixedIp, Port, Subnet } from "./networking.ts";
import { rangeOf } from "./ranges.ts";

export type Fields = Record<string, unknown>;
type Kind = Part["kind"];

/** For each kind, with their defaults: the fields that only a create sets, and those that can change later. */
const shapes: Readonly<Record<Kind, readonly [Fields, Fields]>> = {
  loadbalancer: [
    {
      vip_subnet_id: null,
      vip_network_id: null,
      vip_address: null,
      provider: "amphora",
      flavor_id: null,
      availability_zone: null,
    },
    { description: "" },
  ],
  listener: [
    { loadbalancer_id: undefined, protocol: null, protocol_port: null },
    {
      description: "",
      default_pool_id: null,
      allowed_cidrs: null,
      timeout_client_data: 50_000,
      timeout_member_data: 50_000,
    },
  ],
  pool: [
    { loadbalancer_id: undefined, listener_id: undefined, protocol: null },
    { description: "", lb_algorithm: null },
  ],
  healthmonitor: [
    { pool_id: undefined, type: null },
    { delay: null, timeout: null, max_retries: null, max_retries_down: 3, url_path: null, expected_codes: null },
  ],
  member: [
    { address: null, protocol_port: null, subnet_id: null },
    { weight: 1, backup: false, monitor_port: null },
  ],
};
const common = { name: "", tags: [], admin_state_up: true };
const mandatory: Readonly<Record<Kind, readonly string[]>> = {
  loadbalancer: [],
  listener: ["loadbalancer_id", "protocol", "protocol_port"],
  pool: ["protocol", "lb_algorithm"],
  healthmonitor: ["pool_id", "type", "delay", "timeout", "max_retries"],
  member: ["address", "protocol_port"],
};
const ceilings: Readonly<Record<string, number>> = { protocol_port: 65_535, max_retries: 10, max_retries_down: 10 };

function invalid(name: string, reason: string): never {
  refuse(400, `Invalid input for field/attribute ${name}. ${reason}`);
}

export function checkFields(kind: Kind, given: Fields, creating: boolean): void {
  const [fixed, changing] = shapes[kind];
  for (const [name, value] of Object.entries(given)) {
    if (!(name in common || name in changing || (creating && name in fixed))) {
      refuse(400, `Unknown attribute for argument ${kind}: ${name}`);
    }
    const most = ceilings[name];
    if (most && !(Number(value) >= 1 && Number(value) <= most)) invalid(name, `Value should be from 1 to ${most}`);
    if (typeof value === "string" && value.length > 255) invalid(name, "Value should have at most 255 characters");
  }
  const lacking = creating ? mandatory[kind].find((name) => given[name] === undefined) : undefined;
  if (lacking) invalid(lacking, "Mandatory field missing.");
}

export function findPart({ balancing }: Cloud, project: string, kind: Kind, id: unknown): Part {
  const part = balancing.parts.get(String(id));
  if (part?.kind !== kind) refuse(404, `${titles[kind]} ${id} not found.`);
  return part.project === project ? part : refuse(403, "Policy does not allow this request to be performed.");
}

function subnetOf({ net }: Cloud, project: string, id: unknown): Subnet {
  const subnet = net.subnets.get(String(id));
  return subnet && (subnet.project_id === project || subnet.network.shared)
    ? subnet
    : refuse(400, `Subnet ${id} not found.`);
}

function vipOf(cloud: Cloud, project: string, fields: Fields): FixedIp {
  const { net } = cloud;
  const onNetwork = net.subnetsOf({ id: String(fields.vip_network_id), name: "" });
  const chosen = onNetwork.find(({ range }) => range.version === 4) ?? onNetwork[0];
  const subnet = subnetOf(cloud, project, fields.vip_subnet_id ?? chosen?.id);
  try {
    return fields.vip_address ? net.takeAddress(subnet, String(fields.vip_address)) : net.takeFreeAddress(subnet);
  } catch (error) {
    // The provider passes Neutron's refusal on as a fault of the server.
    throw error instanceof Refusal ? new Refusal(500, `Provider 'amphora' reports error: ${error.message}`, "") : error;
  }
}

function addVipPort(cloud: Cloud, { id, project, fields }: Pick<Part, "id" | "project" | "fields">): Port {
  if (!cloud.settings.balancerProviders.includes(String(fields.provider))) {
    refuse(400, `Provider '${fields.provider}' is not enabled.`);
  }
  if (fields.flavor_id) refuse(400, "Validation failure: Invalid flavor_id.");
  if (fields.availability_zone) refuse(400, "Validation failure: Invalid availability zone.");
  const own = [...cloud.balancing.parts.values()].filter((part) => !part.parent && part.project === project);
  if (own.length >= cloud.quota.loadBalancers) refuse(403, "Quota has been met for resources: Load Balancer");
  const vip = vipOf(cloud, project, fields);
  const port = cloud.net.addPort({
    ...cloud.net.owned(project, { name: `octavia-lb-${id}` }),
    network: vip.subnet.network,
    device_id: `lb-${id}`,
    device_owner: "Octavia",
    fixedIps: [vip],
  });
  const where = { vip_subnet_id: vip.subnet.id, vip_network_id: port.network.id, vip_port_id: port.id };
  Object.assign(fields, where, { vip_address: vip.address });
  return port;
}

function checkListener(siblings: readonly Part[], { protocol, protocol_port: port }: Fields): void {
  const isUdp = (name: unknown): boolean => name === "UDP";
  if (siblings.some(({ fields }) => fields.protocol_port === port && isUdp(fields.protocol) === isUdp(protocol))) {
    refuse(
      409,
      `Another Listener on this Load Balancer is already using protocol ${protocol} and protocol_port ${port}`,
    );
  }
}

function checkMonitor(siblings: readonly Part[], fields: Fields): void {
  const isWeb = fields.type === "HTTP" || fields.type === "HTTPS";
  if (!isWeb && fields.url_path)
    refuse(400, `url_path is not a valid option for health monitors of type ${fields.type}`);
  if (siblings.length > 0) refuse(409, "This pool already has a health monitor");
  if (isWeb)
    Object.assign(fields, { url_path: fields.url_path ?? "/", expected_codes: fields.expected_codes ?? "200" });
}

function checkMember(siblings: readonly Part[], { address, protocol_port: port }: Fields): void {
  if (!rangeOf(String(address))) invalid("address", "Value should be IPv4 or IPv6 format");
  if (siblings.some(({ fields }) => fields.address === address && fields.protocol_port === port)) {
    refuse(409, `Another member on this pool is already using ip ${address} on protocol_port ${port}`);
  }
}

function checkPool(balancer: Part, listener: Part | undefined, { lb_algorithm }: Fields): void {
  if (listener?.fields.default_pool_id) refuse(409, "This listener already has a default pool");
  const { provider } = balancer.fields;
  // OVN has only this algorithm, and it is the only one that amphorae lack.
  if ((provider === "ovn") !== (lb_algorithm === "SOURCE_IP_PORT")) {
    refuse(501, `Provider '${provider}' does not support a requested option: ${lb_algorithm} algorithm.`);
  }
}

/** A part that is checked and still has to be begun. A member's pool comes from the path. */
export function newPart(cloud: Cloud, project: string, kind: Kind, given: Fields, pool?: Part): Part {
  checkFields(kind, given, true);
  const { loadbalancer_id, listener_id, pool_id, ...rest } = given;
  const defaults = kind === "loadbalancer" ? { provider: cloud.settings.balancerProviders[0] } : {};
  const fields: Fields = { ...common, ...shapes[kind][0], ...shapes[kind][1], ...defaults, ...rest };
  const part = { id: cloud.net.nextId(), kind, project, fields, status: "PENDING_CREATE" } as const;
  if (kind === "loadbalancer") return { ...part, port: addVipPort(cloud, part) };

  const listener = listener_id ? findPart(cloud, project, "listener", listener_id) : undefined;
  const parent =
    pool ??
    listener?.parent ??
    (pool_id ? findPart(cloud, project, "pool", pool_id) : findPart(cloud, project, "loadbalancer", loadbalancer_id));
  cloud.balancing.demandMutable(parent);
  if (fields.subnet_id) subnetOf(cloud, project, fields.subnet_id);
  if (fields.default_pool_id) findPart(cloud, project, "pool", fields.default_pool_id);
  if (kind === "pool") checkPool(parent, listener, fields);
  else {
    const check = { listener: checkListener, healthmonitor: checkMonitor, member: checkMember }[kind];
    check(cloud.balancing.childrenOf(parent, kind), fields);
  }
  if (listener) listener.fields.default_pool_id = part.id;
  return { ...part, parent };
}
