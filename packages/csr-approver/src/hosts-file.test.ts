import { expect, test } from "vitest";
import { parseHosts } from "./hosts-file.ts";

test("names stay as they are written, and a network is a prefix", () => {
  expect([...parseHosts('\uFEFF007:\r\n  addresses: [10.0.0.5, "2001:db8::/64"]\r\n').values()]).toEqual([
    {
      name: "007",
      addresses: [{ address: "10.0.0.5" }, { address: "2001:db8::", prefix: "2001:db8::/64" }],
      dnsNames: [],
      providerIDs: "any",
    },
  ]);
});

test.each([
  ["", "must map each Node's name"],
  ["a: {addresses: [banana]}", 'a.addresses: "banana" is not an IP address'],
  ["a: {addresses: [10.0.0.0/0]}", "is not an IP address or a network"],
  ["a: {addresses: 10.0.0.5}", "a.addresses must be a list"],
  ["a: {addresses: [], providerID: x}", "a.providerID is no field"],
  ["a: {addresses: []}\na: {addresses: []}", "unique"],
])("%j is refused", (text, cause) => {
  expect(() => parseHosts(text)).toThrow(cause);
});
