import type { ObjectKind } from "@hostwright/core";
import type { ObjectControls } from "../simulator.ts";
import type { CloudConsole } from "./console.ts";
import { resourceOf } from "./create.ts";
import type { Project } from "./project.ts";
import { type Managed, targetedServers } from "./resources.ts";

const collections: Record<ObjectKind, Managed> = {
  HostNetwork: "networks",
  HostFirewall: "firewalls",
  HostPlacementGroup: "placement_groups",
  HostLoadBalancer: "load_balancers",
};

function usersOf(project: Project, kind: ObjectKind, id: string): readonly number[] {
  if (kind === "HostLoadBalancer") return resourceOf(project, "load_balancers", id).targets.flatMap(targetedServers);
  return project.serversWhere((machine) =>
    [...machine.networks.keys(), ...project.firewallsOn(machine), machine.placementGroup].some(
      (it) => it?.id === Number(id),
    ),
  );
}

/** `now` gives our project, brought up to the present. */
export function objectControls(person: CloudConsole, now: () => Project): ObjectControls {
  return {
    block(kind, network) {
      if (kind === "HostLoadBalancer") return { type: "lb11", location: "fsn1", ...(network && { network }) };
      return kind === "HostNetwork" ? { zone: "eu-central" } : {};
    },
    naming: (kind, name) => ({ [collections[kind]]: [name] }),
    ids: (kind) =>
      now()
        .all(collections[kind])
        .map(({ id }) => String(id)),
    users: (kind, id) => usersOf(now(), kind, id).map(String),
    openPorts: (id) =>
      resourceOf(now(), "firewalls", id).rules.flatMap(
        ({ direction, protocol, port }) => (direction === "in" && protocol === "tcp" && port) || [],
      ),
    addStranger(kind, name) {
      const id = person.add(collections[kind], name);
      const service = { protocol: "tcp", listen_port: 9000, destination_port: 9001 };
      if (kind === "HostLoadBalancer") person.act("load_balancers", id, "add_service", service);
      return String(id);
    },
    vanish: (kind, id) => void person.send("DELETE", `/${collections[kind]}/${id}`),
    openRule(id, { cidr, ...rule }) {
      const added = { ...rule, [rule.direction === "in" ? "source_ips" : "destination_ips"]: [cidr] };
      person.act("firewalls", id, "set_rules", { rules: [...(person.show("firewalls", id).rules as object[]), added] });
    },
    targeted: () =>
      now()
        .all("load_balancers")
        .flatMap(({ targets }) => targets)
        .flatMap((it) => (it.type === "ip" ? it.ip : targetedServers(it).map(String))),
    setHealth: (serverId, health) => person.setHealth(serverId, health),
  };
}
