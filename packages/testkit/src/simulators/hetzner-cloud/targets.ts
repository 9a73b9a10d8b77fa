import { isIP, isIPv4 } from "node:net";
import { second } from "@hostwright/core";
import { addressOf } from "./addresses.ts";
import type { Health } from "./cloud.ts";
import type { Verb } from "./managed.ts";
import type { Machine, Project } from "./project.ts";
import { holds, isPrivate, rangeOf } from "./ranges.ts";
import { invalid, limitExceeded, refuse } from "./refusal.ts";
import { type Balancer, type Target, targetedServers } from "./resources.ts";
import type { Visit } from "./visit.ts";

export interface TargetRequest {
  readonly type?: string;
  readonly server?: { readonly id: number };
  readonly ip?: { readonly ip: string };
  readonly label_selector?: { readonly selector: string };
  readonly use_private_ip?: boolean;
}

type World = Pick<Visit, "cloud" | "project">;

export function countTargets(targets: readonly Target[]): number {
  return targets.reduce((sum, target) => sum + (target.type === "ip" ? 1 : targetedServers(target).length), 0);
}

function isNamedBy(request: TargetRequest, target: Target): boolean {
  if (target.type !== request.type) return false;
  if (target.type === "server") return target.id === request.server?.id;
  return target.type === "ip" ? target.ip === request.ip?.ip : target.selector === request.label_selector?.selector;
}

/** Where the balancer sends a server's traffic, if it can reach the server. */
function routeTo(balancer: Balancer, machine: Machine, privately: boolean): string | undefined {
  if (privately) return balancer.attachment && machine.networks.get(balancer.attachment.network);
  return machine.primaryIps.ipv4 && addressOf(machine.primaryIps.ipv4);
}

function checkSide({ attachment, isPublic }: Balancer, privately: boolean): void {
  if (privately && !attachment) refuse(422, "load_balancer_not_attached_to_network", "load balancer is in no network");
  if (!privately && !isPublic)
    refuse(422, "load_balancer_public_interface_disabled", "the public interface is disabled");
}

function checkServer(project: Project, balancer: Balancer, id: number, privately: boolean): void {
  const machine = project.machines.get(id) ?? refuse(422, "invalid_input", `server with ID ${id} not found`);
  if (routeTo(balancer, machine, privately)) return;
  if (privately) refuse(422, "resolve_cloud_private_targets_error", "the server is not in the load balancer's network");
  refuse(422, "resolve_cloud_public_targets_error", "the server has no public IPv4 address");
}

function checkAddress({ cloud }: World, { attachment }: Balancer, ip: string, privately: boolean): void {
  if (!privately) {
    if (!cloud.dedicatedIps.has(ip)) refuse(422, "ip_not_owned", "the IP is not owned by the project's owner");
    return;
  }
  const subnet = attachment?.network.subnets.find(({ type }) => type === "vswitch");
  if (!subnet) refuse(422, "network_has_no_vswitch_subnet", "the network has no vSwitch subnet");
  if (!holds(rangeOf(subnet.ip_range), ip))
    refuse(422, "ip_not_in_vswitch_subnet", "the IP is not in the vSwitch subnet");
}

function targetOf(world: World, balancer: Balancer, request: TargetRequest): Target {
  const { cloud, project } = world;
  const { type, use_private_ip = false } = request;
  const common = { since: cloud.clock.now(), usesPrivateIp: use_private_ip };
  if (type === "ip") {
    const ip = request.ip?.ip ?? "";
    if (!isIP(ip) || use_private_ip) invalid("ip", "needs an address, and takes no use_private_ip");
    const usesPrivateIp = isIPv4(ip) && isPrivate(rangeOf(`${ip}/32`));
    checkSide(balancer, usesPrivateIp);
    checkAddress(world, balancer, ip, usesPrivateIp);
    return { ...common, type, ip, usesPrivateIp };
  }
  checkSide(balancer, use_private_ip);
  if (type === "label_selector" && request.label_selector) {
    const { selector } = request.label_selector;
    return { ...common, type, selector, matches: project.matching(selector) };
  }
  if (type !== "server" || !request.server) return invalid("type", "unknown target type, or its field is missing");
  checkServer(project, balancer, request.server.id, use_private_ip);
  return { ...common, type, id: request.server.id };
}

export function newTarget(world: World, balancer: Balancer, request: TargetRequest): Target {
  if (balancer.targets.some((target) => isNamedBy(request, target))) {
    refuse(422, "target_already_defined", "target is already defined");
  }
  const target = targetOf(world, balancer, request);
  if (countTargets([...balancer.targets, target]) > balancer.type.max_targets)
    limitExceeded("load_balancer_targets_limit");
  return target;
}

function recordOnServer({ cloud, project }: World, target: Target): void {
  const machine = target.type === "server" && project.machines.get(target.id);
  if (machine) cloud.record("edit", machine);
}

export const addTarget: Verb<Balancer> = (visit, balancer) => {
  const target = newTarget(visit, balancer, visit.body);
  recordOnServer(visit, target);
  return () => {
    if (target.type !== "server" || visit.project.machines.has(target.id)) balancer.targets.push(target);
  };
};

export const removeTarget: Verb<Balancer> = (visit, balancer) => {
  const target = balancer.targets.find((it) => isNamedBy(visit.body, it));
  if (!target) refuse(422, "invalid_input", "target not found");
  recordOnServer(visit, target);
  return () => {
    balancer.targets = balancer.targets.filter((other) => other !== target);
  };
};

export function targetBody({ cloud, project }: World, balancer: Balancer, target: Target): object {
  const health = (key: string, answers: boolean): object[] =>
    balancer.services.map(({ listen_port, health_check }) => {
      const checked = cloud.instant || cloud.clock.now() >= target.since + health_check.interval * second;
      const found: Health = answers ? "healthy" : "unhealthy";
      return { listen_port, status: cloud.health.get(key) ?? (checked ? found : "unknown") };
    });
  if (target.type === "ip") return { type: "ip", ip: { ip: target.ip }, health_status: health(target.ip, true) };
  const use_private_ip = target.usesPrivateIp;
  const servers = targetedServers(target).flatMap((id) => {
    const machine = project.machines.get(id);
    const ip = machine && routeTo(balancer, machine, use_private_ip);
    const health_status = health(String(id), ip !== undefined && machine?.status === "running");
    return { type: "server", server: { id, ip: ip ?? "" }, use_private_ip, health_status };
  });
  if (target.type === "server") return { ...servers[0] };
  return { type: "label_selector", label_selector: { selector: target.selector }, use_private_ip, targets: servers };
}
