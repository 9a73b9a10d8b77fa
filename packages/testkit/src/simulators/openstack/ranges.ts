import { Address4, Address6 } from "ip-address";

/** A CIDR as numbers. Host bits are dropped, as Neutron drops them. */
export interface Range {
  readonly version: 4 | 6;
  readonly first: bigint;
  readonly last: bigint;
  readonly cidr: string;
}

export function rangeOf(text: string): Range | undefined {
  const family = [Address4, Address6].find((each) => each.isValid(text));
  if (family === undefined) return undefined;
  const address = new family(text);
  return {
    version: family === Address4 ? 4 : 6,
    first: address.startAddress().bigInt(),
    last: address.endAddress().bigInt(),
    cidr: `${address.startAddress().correctForm()}/${address.subnetMask}`,
  };
}

export function overlap(a: Range, b: Range): boolean {
  return a.version === b.version && a.first <= b.last && b.first <= a.last;
}

export function addressAt({ version, first }: Range, offset: bigint): string {
  return (version === 4 ? Address4 : Address6).fromBigInt(first + offset).correctForm();
}
