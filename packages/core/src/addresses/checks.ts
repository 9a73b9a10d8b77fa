import type { Finding, References } from "../checks.ts";
import { overlaps, parseAddress, type Span } from "../ip.ts";
import type { HostAddressPool } from "../resources.ts";
import { aliasOf } from "./given.ts";
import { fitsInMark, parseRange, spansOf } from "./ranges.ts";

function overlapping(
  span: Span,
  pool: HostAddressPool,
  index: number,
  { addressPools }: References,
): string | undefined {
  const own = pool.spec.ranges.slice(0, index).find((text) => {
    const earlier = parseRange(text);
    return typeof earlier !== "string" && overlaps(span, earlier);
  });
  if (own) return `the range "${own}"`;
  // A mark keeps an address without its pool's name, so no two pools may have the same one.
  const other = [...addressPools.values()].find(
    (it) => it.metadata.name !== pool.metadata.name && spansOf(it).some((each) => overlaps(span, each)),
  );
  return other && `HostAddressPool "${other.metadata.name}"`;
}

/** Paths start at the spec. */
export function* checkAddressPool(pool: HostAddressPool, references: References): Iterable<Finding> {
  const { ranges, prefix, gateway } = pool.spec;
  const bits = spansOf(pool)[0]?.bits;
  for (const [index, text] of ranges.entries()) {
    const path = ["ranges", index];
    const span = parseRange(text);
    if (typeof span === "string") yield { path, message: span };
    else if (span.bits !== bits) yield { path, message: "a pool is all IPv4 or all IPv6; add another pool" };
    else {
      const other = overlapping(span, pool, index, references);
      if (other) yield { path, message: `"${text}" overlaps ${other}` };
    }
  }
  if (bits && prefix > bits) yield { path: ["prefix"], message: `an IPv4 prefix is at most ${bits}` };
  if (bits && gateway !== undefined && parseAddress(gateway)?.bits !== bits)
    yield { path: ["gateway"], message: `"${gateway}" is not an IPv${bits === 32 ? 4 : 6} address` };
}

/** Of a Host's or a template's `addressPools`. */
export function* checkAddressPoolNames(names: readonly string[], { addressPools }: References): Iterable<Finding> {
  for (const [index, name] of names.entries()) {
    const path = ["addressPools", index];
    if (names.indexOf(name) < index) yield { path, message: `"${name}" is listed twice` };
    else if (!addressPools.has(name))
      yield {
        path,
        message: `there is no HostAddressPool named "${name}"`,
        missing: { kind: "HostAddressPool", name },
      };
  }
  const pools = names.flatMap((name) => addressPools.get(name) ?? []);
  const twice = [...new Set(pools)].map(aliasOf).find((alias, index, all) => all.indexOf(alias) < index);
  if (twice) yield { path: ["addressPools"], message: `placeholders would call two of these pools both "${twice}"` };
  if (!fitsInMark(pools.flatMap((pool) => spansOf(pool)[0]?.bits ?? []))) {
    const message = "a server's mark has room for eight IPv4 addresses, or four and one IPv6, or one and two IPv6";
    yield { path: ["addressPools"], message };
  }
}
