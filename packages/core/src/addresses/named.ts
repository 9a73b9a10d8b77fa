import { canonicalAddress, parseAddress } from "../ip.ts";

const known = new WeakMap<object, readonly string[]>();
/** One for each family, since `10.0.0.2::10.0.0.1` has what looks like an IPv6 address across two others. */
const candidates = [/\d{1,3}(?:\.\d{1,3}){3}/g, /[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}/gi];

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Every IP address that is written anywhere in a spec, boot data and `vars` included. */
export function addressesNamedIn(spec: object): readonly string[] {
  const found =
    known.get(spec) ??
    textsIn(spec)
      .flatMap((text) => candidates.flatMap((candidate) => text.match(candidate) ?? []))
      .filter((text) => parseAddress(text))
      .map(canonicalAddress);
  known.set(spec, found);
  return found;
}
