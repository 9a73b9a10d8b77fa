import { conditionOf, type HostFirewall, type HostLoadBalancer, objectKinds, sameData } from "@hostwright/core";
import { objectNames } from "../repository.ts";
import type { Case } from "./case.ts";
import { appliedOf, type Made, type Objects } from "./objects.ts";
import type { System } from "./systems.ts";

function firewallShortfalls({ account }: Case, { spec }: HostFirewall, { id }: Made): string[] {
  const open = account.simulator.objects?.openPorts(id).toSorted();
  const wanted = spec.rules.map(({ port }) => String(port)).sort();
  return sameData(open, wanted) ? [] : [`the firewall opens [${open}], and not [${wanted}]`];
}

function balancerShortfalls({ systems, wishes }: Case, { spec }: HostLoadBalancer, { users }: Made): string[] {
  const names = [...(spec.targets?.hosts ?? []), ...(spec.targets?.pools ?? [])].map((name) => wishes.firstName(name));
  return systems.all.flatMap((system) => {
    const { host = "", pool, place, vanished } = system;
    const status = systems.statusOf(host);
    if (vanished || status?.serverId !== place || wishes.of(host).forgotten) return [];
    const ready = conditionOf(status, "Ready")?.status === "True" && status.phase === "Provisioned";
    const serves = names.includes(pool ?? host) && ready && systems.isUp(system);
    return serves === users.has(place)
      ? []
      : `${host} ${serves ? "gets no traffic" : "gets traffic that it should not"}`;
  });
}

/** How the objects of a fleet that says it has converged differ from the inventory. */
export function objectShortfalls(c: Case, objects: Objects): string[] {
  return [...c.wishes.current.objects.values()].flatMap((resource) => {
    if (resource.removed) return [];
    const [made] = objects.of(resource.kind);
    if (!made) return `the ${resource.kind} does not exist`;
    if (resource.kind === "HostFirewall") return firewallShortfalls(c, resource, made);
    return resource.kind === "HostLoadBalancer" ? balancerShortfalls(c, resource, made) : [];
  });
}

/** What should have been deleted by now. Whatever was removed while Hostwright did not know of it is kept. */
export function objectLeaks({ wishes }: Case, objects: Objects): string[] {
  const { current } = wishes;
  const known = objectKinds.flatMap((kind) => objects.of(kind)).filter((it) => current.provider && !it.mayBeUnknown);
  return known.flatMap(({ kind, id, users }) => {
    const applied = appliedOf(kind, current);
    const unwanted =
      kind === "HostPlacementGroup"
        ? users.size === 0 &&
          [...current.pools.values()].every(({ removed, spec }) => !removed || spec.deletionPolicy === "Delete")
        : applied?.removed && applied.spec.deletionPolicy === "Delete" && !wishes.of(objectNames[kind]).forgotten;
    return unwanted ? `${kind} ${id}` : [];
  });
}

function addressOf({ server }: System): string | undefined {
  return /^ip (\S+)/m.exec(server?.userData ?? "")?.[1];
}

/** No two systems were given one address of a HostAddressPool. */
export function judgeAddresses({ systems, account, find }: Case): void {
  // Nothing at Robot shows the address of a server that has no Host.
  const hidden = ({ recordLost }: System): boolean => account.type === "hetznerRobot" && recordLost;
  const holders = new Map<string, System>();
  for (const system of systems.all) {
    const address = system.server?.disks === "system" && !system.vanished && !hidden(system) && addressOf(system);
    if (!address) continue;
    const other = holders.get(address);
    if (other) find("addresses", `${other.host} and ${system.host} both have ${address}`);
    holders.set(address, system);
  }
}
