import type { HostAddressPool } from "../resources.ts";
import type { HostAddressPoolStatus } from "../status.ts";

const indexes = new WeakMap<HostAddressPoolStatus, ReadonlyMap<string, string>>();

/** The address that a pool's stored status gives this host. */
export function addressGiven({ status }: HostAddressPool, host: string): string | undefined {
  if (!status) return undefined;
  const index = indexes.get(status) ?? new Map(status.allocations?.map((it) => [it.host, it.address]));
  indexes.set(status, index);
  return index.get(host);
}

/** The placeholders that a pool gives a host. */
export function addressValues(
  { metadata: { name }, spec }: Pick<HostAddressPool, "metadata" | "spec">,
  address: string,
): [string, string][] {
  const gateway: [string, string][] = spec.gateway === undefined ? [] : [[`gateway.${name}`, spec.gateway]];
  return [[`address.${name}`, address], [`prefix.${name}`, `${spec.prefix}`], ...gateway];
}
