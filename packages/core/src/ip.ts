import { isIP } from "node:net";
import { Address4, Address6 } from "ip-address";

/** Addresses of one family, from the first to the last. */
export interface Span {
  readonly bits: 32 | 128;
  readonly first: bigint;
  readonly last: bigint;
}

/** Undefined for anything but a plain IPv4 or IPv6 address. */
export function parseAddress(text: string): Span | undefined {
  const family = text.includes("%") ? 0 : isIP(text);
  if (family === 0) return undefined;
  const value = (family === 4 ? new Address4(text) : new Address6(text)).bigInt();
  return { bits: family === 4 ? 32 : 128, first: value, last: value };
}

/** In its one canonical spelling. */
export function formatAddress(bits: Span["bits"], value: bigint): string {
  return (bits === 32 ? Address4 : Address6).fromBigInt(value).correctForm();
}

export function canonicalAddress(text: string): string {
  // Only IPv6 has more than one spelling, and parsing is slow.
  const span = text.includes(":") ? parseAddress(text) : undefined;
  return span ? formatAddress(span.bits, span.first) : text;
}

/** The subnet of this size that an address lies in. */
export function subnetOf({ bits, first }: Span, prefix: number): Span {
  const hostBits = (1n << BigInt(bits - prefix)) - 1n;
  return { bits, first: first & ~hostBits, last: first | hostBits };
}

/** The range that CIDR notation names, or what is wrong with it. */
export function parseCidr(text: string): Span | string {
  const [, written = "", length = ""] = /^([^/]+)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const address = parseAddress(written);
  if (!address || Number(length) > address.bits)
    return `"${text}" is not a range such as 192.0.2.0/24 or 2001:db8::/32`;
  const span = subnetOf(address, Number(length));
  if (span.first === address.first) return span;
  const meant = `${formatAddress(span.bits, span.first)}/${length}`;
  return `"${text}" has host bits set; write ${meant}, or ${written}/${span.bits} for the one address`;
}

export function canonicalCidr(text: string): string {
  return text.replace(/^[^/]+/, canonicalAddress);
}

export function overlaps(a: Span, b: Span): boolean {
  return a.bits === b.bits && a.first <= b.last && b.first <= a.last;
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.bits === inner.bits && outer.first <= inner.first && inner.last <= outer.last;
}
