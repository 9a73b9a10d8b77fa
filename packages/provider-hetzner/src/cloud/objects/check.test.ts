import { expect, test } from "vitest";
import { objects } from "./index.ts";

const problems = (kind, spec, block = {}) =>
  objects[kind].check(spec, block).map(({ path, message }) => `${path.join(".")}: ${message}`);
const vSwitch = (cidr) => ({ vSwitch: { id: 7, cidr } });

test.each([
  ["198.18.0.0/16", {}, /^cidr: .*inside 10.0.0.0\/8/],
  ["10.0.0.0/25", {}, /^cidr: .*\/24 or larger/],
  ["fd00::/48", {}, /^cidr: /],
  ["10.0.0.0/16", { subnets: ["10.1.0.0/24"] }, /^hetznerCloud.subnets.0: .*not inside/],
  ["10.0.0.0/16", { subnets: ["10.0.1.1/24"] }, /^hetznerCloud.subnets.0: .*host bits/],
  ["10.0.0.0/16", { subnets: ["10.0.1.0/31"] }, /\/30 or larger/],
  ["10.0.0.0/16", { subnets: ["10.0.0.0/23", "10.0.1.0/24"] }, /subnets.1: .*overlaps with the subnet 10.0.0.0\/23/],
  ["10.0.0.0/16", vSwitch("10.0.0.0/25"), /^hetznerCloud.vSwitch.cidr: .*overlaps with the subnet 10.0.0.0\/24/],
  ["10.0.0.0/16", { zone: "us-east", ...vSwitch("10.0.9.0/24") }, /only a network in eu-central/],
])("a network %s with %j is refused", (cidr, block, message) => {
  expect(problems("HostNetwork", { cidr }, block)).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{}, /^hetznerCloud.location: /],
  [{ location: "fsn1", privateIP: "10.0.0.9" }, /^hetznerCloud.privateIP: name its network/],
  [{ location: "fsn1", network: "a", privateIP: "10.0.0.9/24" }, /not an IPv4 address/],
  [{ location: "fsn1", public: false }, /^hetznerCloud.public: .*needs a network/],
])("a load balancer with %j is refused", (block, message) => {
  expect(problems("HostLoadBalancer", {}, block)).toEqual([expect.stringMatching(message)]);
});

test("an adopted object needs no block, and has no default subnet in the way", () => {
  const adopt = { id: 1 };
  expect(problems("HostLoadBalancer", { adopt })).toEqual([]);
  expect(problems("HostNetwork", { adopt, cidr: "10.0.0.0/16" }, vSwitch("10.0.0.0/24"))).toEqual([]);
});

test.each([
  [50, 10, false],
  [51, 1, true],
  [6, 84, true],
])("%i rules of %i ranges are too many: %s", (count, ranges, refused) => {
  const cidrs = Array.from({ length: ranges }, (_, n) => `192.0.2.${n}/32`);
  const rules = Array.from({ length: count }, (_, n) => ({ direction: "in", protocol: "tcp", port: n + 1, cidrs }));
  expect(problems("HostFirewall", { rules })).toHaveLength(Number(refused));
});
