import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, refuse, route } from "./api.ts";
import { type Cloud, type FloatingIp, otherProject, type Port } from "./cloud.ts";

interface FloatingIpBody {
  readonly floating_network_id?: string;
  readonly port_id?: string | null;
  readonly description?: string;
}

function portView({ id, network, server, address, groups }: Port): object {
  return {
    id,
    network_id: network.id,
    device_id: server.id,
    fixed_ips: [{ ip_address: address }],
    security_groups: groups.map((group) => group.id),
    port_security_enabled: true,
  };
}

function ipView(ip: FloatingIp): Record<string, string | null> {
  return {
    id: ip.id,
    project_id: ip.project,
    floating_network_id: ip.network,
    floating_ip_address: ip.address,
    port_id: ip.port?.id ?? null,
    status: ip.port ? "ACTIVE" : "DOWN",
    description: ip.description,
  };
}

function findPort(cloud: Cloud, project: string, id: string): Port {
  const port = cloud.ports.get(id);
  return port?.server.project === project ? port : refuse(404, `Port ${id} could not be found.`, "PortNotFound");
}

function findIp(cloud: Cloud, project: string, id: string): FloatingIp {
  const ip = cloud.floatingIps.get(id);
  return ip?.project === project ? ip : refuse(404, `Floating IP ${id} could not be found`, "FloatingIPNotFound");
}

function editIp(cloud: Cloud, ip: FloatingIp, { port_id, description }: FloatingIpBody): void {
  const port = port_id ? findPort(cloud, ip.project, port_id) : undefined;
  if (port?.floatingIp && port.floatingIp !== ip) {
    const message = `Cannot associate floating IP ${ip.address} with port ${port.id}, as it already has one.`;
    refuse(409, message, "FloatingIPPortAlreadyAssociated");
  }
  if (port) cloud.log("edit", port.server);
  if (port_id !== undefined) cloud.attach(ip, port);
  ip.description = description ?? ip.description;
}

export function allocateIp(cloud: Cloud, project: string, body: FloatingIpBody): FloatingIp {
  const network = cloud.networks.find(({ id }) => id === body.floating_network_id);
  if (network?.name !== "public") {
    refuse(400, `Network ${body.floating_network_id} is not a valid external network.`, "BadRequest");
  }
  if (cloud.floatingIps.size >= cloud.quota.floatingIps) {
    refuse(409, "Quota exceeded for resources: ['floatingip'].", "OverQuota");
  }
  const ip = { id: cloud.uuid(), project, network: network.id, address: cloud.nextAddress([198, 18]), description: "" };
  editIp(cloud, ip, body);
  cloud.floatingIps.set(ip.id, ip);
  return ip;
}

function listIps(cloud: Cloud, { project, query }: ApiRequest): HttpResponse {
  const filters = [...query];
  const floatingips = [...cloud.floatingIps.values()]
    .filter((ip) => ip.project === project)
    .map(ipView)
    .filter((ip) => filters.every(([name, value]) => ip[name] === value));
  return answer(200, { floatingips });
}

function listPorts(cloud: Cloud, { project, query }: ApiRequest): HttpResponse {
  const device = query.get("device_id");
  const ports = device === null ? [...cloud.ports.values()] : (cloud.instances.get(device)?.ports ?? []);
  return answer(200, { ports: ports.filter(({ server }) => server.project === project).map(portView) });
}

function listGroups(cloud: Cloud, { project, query }: ApiRequest): HttpResponse {
  const groups = cloud.securityGroups
    .map(({ id, name, foreign = false }) => ({
      id,
      name,
      project_id: foreign ? otherProject : project,
      shared: foreign,
    }))
    .filter(({ project_id }) => (query.get("project_id") ?? project_id) === project_id);
  return answer(200, { security_groups: groups });
}

function setGroups(cloud: Cloud, port: Port, body: unknown): HttpResponse {
  const groups = (body as { port: { security_groups: string[] } }).port.security_groups.map(
    (id) =>
      cloud.securityGroups.find((group) => group.id === id) ??
      refuse(404, `Security group ${id} does not exist`, "SecurityGroupNotFound"),
  );
  cloud.log("edit", port.server);
  port.groups = groups;
  return answer(200, { port: portView(port) });
}

export function neutron(cloud: Cloud, request: ApiRequest): HttpResponse {
  const { body, project } = request;
  const ipBody = (): FloatingIpBody => (body as { floatingip: FloatingIpBody }).floatingip;
  return route(request, {
    "GET /networks": () =>
      answer(200, { networks: cloud.networks.map((it) => ({ ...it, "router:external": it.name === "public" })) }),
    "GET /security-groups": () => listGroups(cloud, request),
    "GET /ports": () => listPorts(cloud, request),
    "GET /ports/:id": (id) => answer(200, { port: portView(findPort(cloud, project, id)) }),
    "PUT /ports/:id": (id) => setGroups(cloud, findPort(cloud, project, id), body),
    "GET /floatingips": () => listIps(cloud, request),
    "POST /floatingips": () => answer(201, { floatingip: ipView(allocateIp(cloud, project, ipBody())) }),
    "PUT /floatingips/:id": (id) => {
      const ip = findIp(cloud, project, id);
      editIp(cloud, ip, ipBody());
      return answer(200, { floatingip: ipView(ip) });
    },
    "DELETE /floatingips/:id": (id) => {
      if (cloud.settings.keepsFloatingIps)
        refuse(403, "rule:delete_floatingip is disallowed by policy", "PolicyNotAuthorized");
      cloud.attach(findIp(cloud, project, id), undefined);
      cloud.floatingIps.delete(id);
      return answer(204);
    },
  });
}
