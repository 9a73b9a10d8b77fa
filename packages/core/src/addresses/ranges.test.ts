import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalAddress } from "../ip.ts";
import { addressesNamedIn } from "./named.ts";
import { addressCount, addressesOf, decodeAddresses, encodeAddresses, parseRange } from "./ranges.ts";

test.each([
  [["10.0.0.0/30"], 30, ["10.0.0.1", "10.0.0.2"]],
  [["10.0.0.0/31"], 31, ["10.0.0.0", "10.0.0.1"]],
  [["10.0.0.254 - 10.0.1.1"], 24, ["10.0.0.254", "10.0.1.1"]],
  [["10.0.0.254-10.0.1.1"], 16, ["10.0.0.254", "10.0.0.255", "10.0.1.0", "10.0.1.1"]],
  [["10.0.0.9", "10.0.0.3"], 24, ["10.0.0.9", "10.0.0.3"]],
  [["2001:DB8::/126"], 64, ["2001:db8::1", "2001:db8::2", "2001:db8::3"]],
])("the ranges %j in a /%i give %j", (ranges, prefix, addresses) => {
  expect([...addressesOf({ spec: { ranges, prefix } })]).toEqual(addresses);
});

test.each([
  ["10.0.0.9-10.0.0.3", "ends before it begins"],
  ["10.0.0.1-::1", "is not a range"],
  ["10.0.0.1-20", "is not a range"],
  ["010.0.0.1", "is not a range"],
  ["fe80::1%eth0", "is not a range"],
  ["10.0.0.0/33", "is not a range"],
  ["10.0.0.5/24", "has host bits set; write 10.0.0.0/24"],
])("the range %s is refused", (text, why) => {
  expect(parseRange(text)).toContain(why);
});

test("any addresses that fit come back from a mark, in a value that a label takes", () => {
  const some = fc
    .tuple(fc.ipV4(), fc.ipV6(), fc.ipV6())
    .map((addresses) => [...new Set(addresses.map(canonicalAddress))]);
  fc.assert(
    fc.property(some, (addresses) => {
      const encoded = encodeAddresses(addresses);
      expect(encoded).toMatch(/^[a-z0-9][a-z0-9.]{0,61}[a-z0-9]$/);
      expect(decodeAddresses(encoded)).toEqual(addresses);
    }),
  );
});

test("a mark that somebody has scribbled on gives no address", () => {
  expect(decodeAddresses("zzzzzzz.12.ABCDEFG..")).toEqual([]);
});

test("addresses are found wherever a spec has them", () => {
  const spec = { a: ["via 10.0.0.1, dev"], b: { c: "[2001:DB8:0::5]:443", mac: "52:54:00:12:34:56", v: "1.2.3" } };
  expect(addressesNamedIn(spec)).toEqual(["10.0.0.1", "2001:db8::5"]);
});

test.each([
  [["10.0.0.10-10.0.0.250"], 24],
  [["10.0.0.0/23", "10.0.9.255"], 24],
  [["0.0.0.0-0.0.1.0"], 25],
  [["10.0.0.0/30"], 31],
  [["10.0.0.0/30"], 32],
  [["2001:db8::/120"], 64],
  [["2001:db8::1-2001:db8::100"], 124],
])("the count of %j with the prefix %d is that of its addresses", (ranges, prefix) => {
  const pool = { spec: { ranges, prefix } };
  expect(addressCount(pool)).toBe([...addressesOf(pool)].length);
});
