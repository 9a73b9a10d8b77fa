import type { Address } from "@hostwright/core";

type Addressed = { readonly addresses?: readonly Address[] } | undefined;

export function allAddresses(status: Addressed): string[] {
  return status?.addresses?.map(({ address }) => address) ?? [];
}

/** The one to show where there is room for one: the first public address, if there is any. */
export function mainAddress(status: Addressed): string | undefined {
  const addresses = status?.addresses ?? [];
  return (addresses.find(({ type }) => type === "ExternalIP") ?? addresses[0])?.address;
}
