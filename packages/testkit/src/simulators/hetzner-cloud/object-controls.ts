import type { ObjectKind } from "@hostwright/core";
import type { ObjectControls } from "../simulator.ts";
import type { CloudConsole } from "./console.ts";
import type { Managed } from "./resources.ts";

const collections: Record<ObjectKind, Managed> = {
  HostNetwork: "networks",
  HostFirewall: "firewalls",
  HostPlacementGroup: "placement_groups",
  HostLoadBalancer: "load_balancers",
};

export function objectControls(person: CloudConsole): ObjectControls {
  return {
    block(kind, network) {
      if (kind === "HostLoadBalancer") return { type: "lb11", location: "fsn1", ...(network && { network }) };
      return kind === "HostNetwork" ? { zone: "eu-central" } : {};
    },
    naming: (kind, name) => ({ [collections[kind]]: [name] }),
    ids: (kind) => person.list(collections[kind]).map(({ id }) => String(id)),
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
      person
        .list("load_balancers")
        .flatMap(({ targets }) => targets as { server?: { id: number }; ip?: { ip: string } }[])
        .flatMap(({ server, ip }) => server?.id.toString() ?? ip?.ip ?? []),
    setHealth: (serverId, health) => person.setHealth(serverId, health),
  };
}
