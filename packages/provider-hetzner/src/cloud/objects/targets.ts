import { isIPv4 } from "node:net";
import { type CloudObject, contains, parseAddress, type SeenTarget, type Target } from "@hostwright/core";
import type { Balancer } from "./balancer-body.ts";
import type { NetworkDetails } from "./network-diff.ts";
import { spanOf } from "./network-schema.ts";

type Network = CloudObject<NetworkDetails>;

export type TargetMove =
  | { readonly kind: "add"; readonly json: object }
  /** Hetzner cannot edit a target, so one that is reached the wrong way goes first. */
  | { readonly kind: "remove"; readonly target: SeenTarget }
  | { readonly kind: "wait"; readonly message: string };

export function targetBody({ serverId, address }: Pick<SeenTarget, "serverId" | "address">): object {
  return serverId === undefined
    ? { type: "ip", ip: { ip: address } }
    : { type: "server", server: { id: Number(serverId) } };
}

/** A machine of another provider: behind the network's vSwitch if it is there, and else on the internet. */
function addressMove({ host, addresses }: Target, balancer: Balancer, network: Network | undefined): TargetMove {
  const vSwitch = network?.details.subnets.find(({ type }) => type === "vswitch");
  const behindSwitch = addresses.filter(({ address }) => {
    const span = parseAddress(address);
    return vSwitch && span && contains(spanOf(vSwitch.ip_range), span);
  });
  const external = balancer.details.public ? addresses.filter(({ type }) => type === "ExternalIP") : [];
  const [chosen] = [...behindSwitch, ...external.filter(({ address }) => isIPv4(address)), ...external];
  if (chosen) return { kind: "add", json: targetBody(chosen) };
  const where = balancer.details.public ? "neither a public address nor one" : "no address";
  return { kind: "wait", message: `${host} has ${where} in a vSwitch subnet of the load balancer's network` };
}

function serverMove(target: Target, balancer: Balancer, network: Network | undefined, adopted: boolean): TargetMove {
  const inside = network?.usedBy.some(({ serverId }) => serverId === target.serverId) === true;
  // An adopted load balancer may be in a network for reasons of its own.
  if (network && !inside && !(adopted && balancer.details.public)) {
    return { kind: "wait", message: `${target.host} is not in the load balancer's network, "${network.name}"` };
  }
  const { targets = [] } = balancer;
  const present = targets.find(({ serverId }) => serverId === target.serverId);
  if (!present) return { kind: "add", json: { ...targetBody(target), use_private_ip: inside } };
  const moved = targets.filter(({ serverId, incomplete }) => serverId !== undefined && !incomplete);
  if (present.health === "healthy" && moved.length > 0 && !moved.some(({ health }) => health === "healthy")) {
    return { kind: "wait", message: `${target.host} is reached in public until a target is healthy in the network` };
  }
  return { kind: "remove", target: present };
}

/** What is missing is added before any other is taken out, and a host that cannot be reached holds up no other. */
export function nextTargetMove(
  wanted: readonly Target[],
  balancer: Balancer,
  network: Network | undefined,
  adopted: boolean,
): TargetMove | undefined {
  const moves = wanted.map((target) =>
    target.serverId === undefined
      ? addressMove(target, balancer, network)
      : serverMove(target, balancer, network, adopted),
  );
  return moves.find(({ kind }) => kind === "add") ?? moves.find(({ kind }) => kind === "remove") ?? moves[0];
}
