import { fault, type Result } from "@hostwright/errors";
import { failed, fitting, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Done, waiting } from "./actions.ts";
import { type Client, listAll, one } from "./client.ts";
import type { Context } from "./observe.ts";

export const Port = Type.Object({
  id: Type.String(),
  network_id: Type.String(),
  device_id: Type.String(),
  device_owner: Type.String(),
  fixed_ips: Type.Array(Type.Object({ subnet_id: Type.String(), ip_address: Type.String() })),
  /** Each of these two comes with an extension of Neutron's. */
  security_groups: Type.Optional(Type.Array(Type.String())),
  port_security_enabled: Type.Optional(Type.Boolean()),
});
export type Port = Type.Static<typeof Port>;

export function portsOf({ neutron }: Client, serverId: string): Promise<Result<Port[]>> {
  return listAll(neutron, "ports", fitting(Port), {
    operation: "list ports",
    path: "/v2.0/ports",
    query: { device_id: serverId },
  });
}

/** OpenStack's cloud controller adds such groups to Nodes for its load balancers, and would add them back. */
export function isLoadBalancersGroup(name: string): boolean {
  return name.startsWith("lb-sg-");
}

/** Each port gets its whole set in one write, so that it is never without the rules that both sets share. */
export async function setSecurityGroups(context: Context, serverId: string, names: readonly string[]): Promise<Done> {
  const { catalog, neutron } = context;
  const operation = "set security groups";
  // What looked like a change may be a group that was renamed or made since the names were read.
  catalog.forget();
  const [wanted, ports, known] = await Promise.all([
    catalog.resolveAll("security group", names),
    portsOf(context, serverId),
    catalog.known("security group"),
  ]);
  if (!wanted.ok) return failed(wanted.fault);
  if (!ports.ok) return failed(ports.fault);
  const secured = ports.value.filter((port) => port.port_security_enabled !== false);
  if (secured.length === 0) return failed(fault("InvalidSpec", operation, "the server has no port with port security"));

  const kept = new Set(known?.filter(({ name }) => isLoadBalancersGroup(name)).map(({ id }) => id));
  let changed = false;
  for (const { id, security_groups: present = [] } of secured) {
    const groups = new Set([...wanted.value, ...present.filter((group) => kept.has(group))]);
    if (groups.size === present.length && present.every((group) => groups.has(group))) continue;
    const json = { port: { security_groups: [...groups] } };
    const set = await neutron.send(
      { operation, method: "PUT", path: path`/v2.0/ports/${id}`, json },
      one("port", Port),
    );
    if (!set.ok) return failed(set.fault);
    changed = true;
  }
  return changed ? { kind: "accepted" } : waiting("Nova does not show the security groups yet");
}
