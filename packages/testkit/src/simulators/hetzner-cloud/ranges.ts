import { isIPv4, isIPv6 } from "node:net";
import { Address4, Address6 } from "ip-address";
import { invalid } from "./refusal.ts";

/** A block of IPv4 addresses, each as a number. */
export interface Range {
  readonly first: number;
  readonly last: number;
  readonly bits: number;
}

function toNumber(ip: string): number {
  return Number(new Address4(ip).bigInt());
}

export function toAddress(n: number): string {
  return Address4.fromBigInt(BigInt(n)).correctForm();
}

/** The block as Hetzner stores it. It needs a prefix length and empty host bits. */
export function canonicalCidr(field: string, cidr: unknown): string {
  const [ip = "", bits = "", ...more] = String(cidr).split("/");
  const longest = isIPv4(ip) ? 32 : isIPv6(ip) ? 128 : -1;
  if (more.length > 0 || !/^\d+$/.test(bits) || Number(bits) > longest)
    invalid(field, `${cidr} is not in CIDR notation`);
  const block = isIPv4(ip) ? new Address4(String(cidr)) : new Address6(String(cidr));
  if (block.bigInt() !== block.startAddress().bigInt()) invalid(field, `${cidr} is not the start of a CIDR block`);
  return `${block.correctForm()}/${Number(bits)}`;
}

export function rangeOf(cidr: unknown, field = "ip_range"): Range {
  const [ip = "", bits] = canonicalCidr(field, cidr).split("/");
  if (!isIPv4(ip)) invalid(field, "only IPv4 is supported");
  const first = toNumber(ip);
  return { first, last: first + 2 ** (32 - Number(bits)) - 1, bits: Number(bits) };
}

export function holds({ first, last }: Range, ip: string): boolean {
  return isIPv4(ip) && first <= toNumber(ip) && toNumber(ip) <= last;
}

export function spans(outer: Range, inner: Range): boolean {
  return outer.first <= inner.first && inner.last <= outer.last;
}

export function overlap(a: Range, b: Range): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function isPrivate(range: Range): boolean {
  return ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"].some((block) => spans(rangeOf(block), range));
}
