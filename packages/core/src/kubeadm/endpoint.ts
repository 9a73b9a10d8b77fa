import { isIPv4 } from "node:net";
import type { HostCluster, HostLoadBalancer, ObjectResource } from "../resources.ts";

type Objects = ReadonlyMap<string, ObjectResource>;

const apiServerPort = 6443;

export function balancerOf({ spec }: HostCluster, objects: Objects): HostLoadBalancer | undefined {
  const name = spec.endpoint?.loadBalancer;
  return name === undefined ? undefined : (objects.get(`HostLoadBalancer/${name}`) as HostLoadBalancer | undefined);
}

/** The port on which the balancer serves the API. */
export function apiPortOf({ spec }: HostLoadBalancer): number | undefined {
  return spec.ports.find(({ port, targetPort = port }) => targetPort === apiServerPort)?.port;
}

/** `host:port`. Of a balancer's addresses, a public one goes before a private one, and IPv4 before IPv6. */
export function endpointOf(cluster: HostCluster, objects: Objects): string | undefined {
  const balancer = balancerOf(cluster, objects);
  if (!balancer) return cluster.spec.endpoint?.address;
  const rank = ({ type, address }: { type: string; address: string }): number =>
    (isIPv4(address) ? 0 : 2) + (type === "ExternalIP" ? 0 : 1);
  const [best] = (balancer.status?.addresses ?? []).toSorted((a, b) => rank(a) - rank(b));
  const port = apiPortOf(balancer);
  if (!best || port === undefined) return undefined;
  return isIPv4(best.address) ? `${best.address}:${port}` : `[${best.address}]:${port}`;
}
