import { addressOf, freeAddress, takeAddress, type Wish } from "./addresses.ts";
import { commonBody } from "./bodies.ts";
import { type BalancerType, balancerTypes, type Location, locations, named } from "./catalog.ts";
import { locationOf, resourceOf } from "./create.ts";
import { type Behaviour, changeProtection, type Verb } from "./managed.ts";
import { invalid, refuse } from "./refusal.ts";
import { type Balancer, type Service, targetedServers } from "./resources.ts";
import { addService, deleteService, newService, updateService } from "./services.ts";
import { addTarget, countTargets, newTarget, removeTarget, type TargetRequest, targetBody } from "./targets.ts";

interface BalancerRequest extends Wish {
  readonly load_balancer_type?: string;
  readonly location?: string;
  readonly network_zone?: string;
  readonly algorithm?: { readonly type: string };
  readonly network?: number;
  readonly public_interface?: boolean;
  readonly services?: readonly Partial<Service>[];
  readonly targets?: readonly TargetRequest[];
}

function typeIn({ load_balancer_type }: BalancerRequest): BalancerType {
  return named(balancerTypes, load_balancer_type) ?? invalid("load_balancer_type", "unknown load balancer type");
}

function locationIn({ location, network_zone }: BalancerRequest): Location {
  if ((location === undefined) === (network_zone === undefined)) invalid("location", "give location or network_zone");
  const found = location ? named(locations, location) : locations.find((it) => it.network_zone === network_zone);
  return found ?? invalid("location", "unknown location");
}

function checkedAlgorithm({ type = "round_robin" }: { readonly type?: string } = {}): string {
  return type === "round_robin" || type === "least_connections" ? type : invalid("algorithm", "unknown algorithm");
}

function requireNetwork({ attachment }: Balancer): void {
  if (!attachment) refuse(422, "load_balancer_not_attached_to_network", "load balancer is in no network");
}

function detach(balancer: Balancer): void {
  balancer.attachment?.network.taken.delete(balancer.attachment.ip);
  balancer.attachment = undefined;
}

const attachToNetwork: Verb<Balancer> = ({ project, body }, balancer) => {
  const request: BalancerRequest = body;
  const network = resourceOf(project, "networks", request.network);
  if (balancer.attachment) refuse(422, "load_balancer_already_attached", "load balancer is already in a network");
  const ip = takeAddress(network, locationOf(balancer).network_zone, request);
  return {
    succeed() {
      if (project.resources.has(network.id)) balancer.attachment = { network, ip };
    },
    fail: () => network.taken.delete(ip),
  };
};

/** No document says that private targets stand in its way. They stay, and cannot be reached. */
const detachFromNetwork: Verb<Balancer> = ({ project, body }, balancer) => {
  const network = resourceOf(project, "networks", (body as BalancerRequest).network);
  if (balancer.attachment?.network !== network) {
    refuse(422, "load_balancer_not_attached_to_network", "load balancer is not in that network");
  }
  return () => detach(balancer);
};

const changeType: Verb<Balancer> = ({ body }, balancer) => {
  const type = typeIn(body);
  if (balancer.services.length > type.max_services || countTargets(balancer.targets) > type.max_targets) {
    refuse(422, "invalid_load_balancer_type", "the type does not fit the load balancer");
  }
  return () => Object.assign(balancer, { type });
};

const changeAlgorithm: Verb<Balancer> = ({ body }, balancer) => {
  const algorithm = checkedAlgorithm(body);
  return () => Object.assign(balancer, { algorithm });
};

const disablePublicInterface: Verb<Balancer> = (_visit, balancer) => {
  requireNetwork(balancer);
  if (balancer.targets.some(({ usesPrivateIp }) => !usesPrivateIp)) {
    refuse(422, "targets_without_use_private_ip", "the load balancer has targets that use their public IP");
  }
  return () => Object.assign(balancer, { isPublic: false });
};

/** It keeps its public addresses while the interface is disabled. */
function publicNet({ id, built, isPublic }: Balancer): object {
  const side = (ip: string): object => ({ ip: built ? ip : null, dns_ptr: null });
  return {
    enabled: isPublic,
    ipv4: side(addressOf({ id, family: "ipv4" })),
    ipv6: side(addressOf({ id, family: "ipv6" }).replace("/64", "1")),
  };
}

export const balancers: Behaviour<"load_balancers"> = {
  collection: "load_balancers",
  make(visit, common) {
    const request: BalancerRequest = visit.body;
    const location = locationIn(request);
    const network = request.network === undefined ? undefined : resourceOf(visit.project, "networks", request.network);
    const balancer: Balancer = {
      ...common,
      location: location.name,
      type: typeIn(request),
      algorithm: checkedAlgorithm(request.algorithm),
      isPublic: request.public_interface ?? true,
      built: false,
      attachment: network && { network, ip: freeAddress(network, location.network_zone) },
      services: [],
      targets: [],
    };
    if (!balancer.isPublic) requireNetwork(balancer);
    for (const service of request.services ?? []) balancer.services.push(newService(balancer, service));
    for (const target of request.targets ?? []) balancer.targets.push(newTarget(visit, balancer, target));
    balancer.attachment?.network.taken.add(balancer.attachment.ip);
    return balancer;
  },
  build: ({ cloud, project }, balancer) => ({
    action: cloud.startOn(project, balancer, {
      command: "create_load_balancer",
      seconds: 5,
      succeed: () => Object.assign(balancer, { built: true }),
      fail() {
        detach(balancer);
        project.delete(balancer);
      },
    }),
  }),
  show: (world, balancer) => ({
    ...commonBody(balancer),
    protection: { delete: balancer.protected === true },
    load_balancer_type: balancer.type,
    location: locationOf(balancer),
    algorithm: { type: balancer.algorithm },
    public_net: publicNet(balancer),
    private_net: balancer.attachment ? [{ network: balancer.attachment.network.id, ip: balancer.attachment.ip }] : [],
    services: balancer.services,
    targets: balancer.targets.map((target) => targetBody(world, balancer, target)),
    included_traffic: 21_990_232_555_520,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
  }),
  users: (_project, { targets }) => targets.flatMap(targetedServers),
  release: (_visit, balancer) => detach(balancer),
  verbs: {
    add_service: addService,
    update_service: updateService,
    delete_service: deleteService,
    add_target: addTarget,
    remove_target: removeTarget,
    attach_to_network: attachToNetwork,
    detach_from_network: detachFromNetwork,
    change_type: changeType,
    change_algorithm: changeAlgorithm,
    change_protection: changeProtection,
    enable_public_interface: (_visit, balancer) => () => Object.assign(balancer, { isPublic: true }),
    disable_public_interface: disablePublicInterface,
  },
};
