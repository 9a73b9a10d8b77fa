import { expect, test } from "vitest";
import { hetznerCloud } from "./provider.ts";

const provider = hetznerCloud();
const paths = (block, common = {}) =>
  provider.check({ ...provider.example, ...block }, { installs: true, common }).map(({ path }) => path.join("."));

test.each([
  [{ labels: { "example.com/a_b": "", role: "web.1" } }, []],
  [
    { labels: { "hostwright.dev/host": "x", "a b": "x", url: "a/b" } },
    ["labels.hostwright.dev/host", "labels.a b", "labels.url"],
  ],
  [{ privateIP: "10.0.0.5" }, ["privateIP"]],
  [{ privateIP: "10.0.0.5/24", networks: ["a"] }, ["privateIP"]],
  [{ publicIPv4: false, primaryIPv4: "front" }, ["primaryIPv4"]],
  [{ publicIPv4: false, publicIPv6: false, firewalls: ["edge"] }, ["publicIPv4", "firewalls"]],
  [{ fallbacks: [{ location: "nbg1" }, {}] }, ["fallbacks.1"]],
])("%j has problems at %j", (block, expected) => {
  expect(paths(block)).toEqual(expected);
});

test("inline user data over 32 KiB is refused offline", () => {
  expect(paths({}, { userData: { inline: "x".repeat(32_768) } })).toEqual([]);
  expect(paths({}, { userData: { inline: "x".repeat(32_769) } })).toEqual([""]);
});

test("two Hosts cannot share a volume's or a primary IP's id", () => {
  expect(provider.identities({ ...provider.example, volumes: ["data", 7], primaryIPv4: "9" })).toEqual([
    { path: ["volumes", 1], value: "Hetzner volume 7" },
    { path: ["primaryIPv4"], value: "Hetzner primary IP 9" },
  ]);
});
