import type { HostAddressPool } from "../resources.ts";
import type { Allocation } from "../status.ts";
import { isWithin, spansOf } from "./ranges.ts";

/** A Host that moves to another provider may leave a server behind, so its name alone does not tell who holds what. */
export function holderKey({ provider, host }: Pick<Allocation, "provider" | "host">): string {
  return `${provider}/${host}`;
}

const indexes = new WeakMap<HostAddressPool, ReadonlyMap<string, Allocation>>();

/** What a pool's stored status gives this host for its next install. An address outside the ranges is not for that. */
export function allocationOf(pool: HostAddressPool, provider: string, host: string): Allocation | undefined {
  let index = indexes.get(pool);
  if (!index) {
    const spans = spansOf(pool);
    const fit = pool.status?.allocations?.filter(({ address }) => isWithin(spans, address));
    index = new Map(fit?.map((it) => [holderKey(it), it]));
    indexes.set(pool, index);
  }
  return index.get(holderKey({ provider, host }));
}

export function aliasOf({ metadata, spec }: Pick<HostAddressPool, "metadata" | "spec">): string {
  return spec.alias ?? metadata.name;
}

/** The placeholders that a pool gives a host. */
export function addressValues(pool: Pick<HostAddressPool, "metadata" | "spec">, address: string): [string, string][] {
  const [name, { spec }] = [aliasOf(pool), pool];
  const gateway: [string, string][] = spec.gateway === undefined ? [] : [[`gateway.${name}`, spec.gateway]];
  return [[`address.${name}`, address], [`prefix.${name}`, `${spec.prefix}`], ...gateway];
}
