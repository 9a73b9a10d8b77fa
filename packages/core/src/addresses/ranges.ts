import { contains, formatAddress, parseAddress, parseCidr, type Span, subnetOf } from "../ip.ts";
import type { HostAddressPool } from "../resources.ts";

/** The addresses that one of a pool's `ranges` names, or what is wrong with it. */
export function parseRange(text: string): Span | string {
  if (text.includes("/")) return parseCidr(text);
  const ends = text.split("-").map((end) => parseAddress(end.trim()));
  const [first, last] = [ends[0], ends.at(-1)];
  if (!first || !last || ends.length > 2 || first.bits !== last.bits)
    return `"${text}" is not a range such as 10.20.0.10-10.20.0.250, a CIDR, or an address`;
  return first.first <= last.last ? { ...first, last: last.last } : `"${text}" ends before it begins`;
}

export function spansOf({ spec }: Pick<HostAddressPool, "spec">): Span[] {
  return spec.ranges.map(parseRange).filter((span) => typeof span !== "string");
}

export function isWithin(spans: readonly Span[], address: string): boolean {
  const parsed = parseAddress(address);
  return parsed !== undefined && spans.some((span) => contains(span, parsed));
}

/** In order, and without a subnet's own address and its broadcast address. */
export function* addressesOf(pool: Pick<HostAddressPool, "spec">): Generator<string, undefined> {
  const { prefix } = pool.spec;
  for (const { bits, first, last } of spansOf(pool)) {
    for (let value = first; value <= last; value++) {
      const subnet = subnetOf({ bits, first: value, last: value }, Math.min(prefix, bits));
      const special = value === subnet.first || (bits === 32 && value === subnet.last);
      if (!special || prefix >= bits - 1) yield formatAddress(bits, value);
    }
  }
}

/** How many addresses `addressesOf` gives, without going through them. A huge IPv6 range's count is rounded. */
export function addressCount(pool: Pick<HostAddressPool, "spec">): number {
  const { prefix } = pool.spec;
  let count = 0n;
  for (const { bits, first, last } of spansOf(pool)) {
    const size = 1n << BigInt(bits - Math.min(prefix, bits));
    const withOffset = (offset: bigint): bigint => (last + size - offset) / size - (first - 1n + size - offset) / size;
    const special = prefix >= bits - 1 ? 0n : withOffset(0n) + (bits === 32 ? withOffset(size - 1n) : 0n);
    count += last - first + 1n - special;
  }
  return Number(count);
}

/** An address takes this many base-36 digits in a mark, which also tells its family. */
const digits = { 32: 7, 128: 25 } as const;
const longestMarkValue = 63;

export function fitsInMark(families: readonly Span["bits"][]): boolean {
  return families.reduce((length, bits) => length + digits[bits] + 1, -1) <= longestMarkValue;
}

/** As a mark keeps them. Those that it has no room for are left out, from the end. */
export function encodeAddresses(addresses: readonly string[]): string | undefined {
  const spans = [...new Set(addresses)].flatMap((address) => parseAddress(address) ?? []);
  const kept = spans.filter((_, index) => fitsInMark(spans.slice(0, index + 1).map(({ bits }) => bits)));
  return kept.map(({ bits, first }) => first.toString(36).padStart(digits[bits], "0")).join(".") || undefined;
}

export function decodeAddresses(encoded: string | undefined): string[] {
  return (encoded?.split(".") ?? []).flatMap((text) => {
    const bits = text.length === digits[32] ? 32 : 128;
    if (text.length !== digits[bits] || !/^[0-9a-z]+$/.test(text)) return [];
    const value = [...text].reduce((sum, digit) => sum * 36n + BigInt(Number.parseInt(digit, 36)), 0n);
    return value >> BigInt(bits) === 0n ? [formatAddress(bits, value)] : [];
  });
}
