import { apiVersion, byType } from "@hostwright/core";
import { createLoader, formatProblem, textSource } from "@hostwright/inventory";
import { expect, test } from "vitest";
import { documents } from "../../test/command.ts";
import { builtInProviders } from "../providers.ts";

const object = (kind, name, spec, labels?) => ({ apiVersion, kind, metadata: { name, labels }, spec });
const account = (name, type) => object("HostProvider", name, { type, fleet: "a", secretRef: { name } });
const around = [
  ...[account("rack", "ironic"), account("cloud", "hetznerCloud"), account("stack", "openstack")],
  ...["main", "other"].map((name) => object("HostCluster", name, {})),
];
const image = { url: "https://images.example.com/a.qcow2", checksum: "a".repeat(64) };
const small = { serverType: "cx23", image: "debian-13", location: "fsn1" };

const machine = (n, spec = {}, block = {}) => {
  const ironic = { driver: "redfish", bootMac: `52:54:00:00:00:0${n}`, ...block };
  return object("Host", `m${n}`, { provider: "rack", state: "Available", ironic, ...spec }, { role: "db" });
};
const rackPool = (spec) =>
  object("HostPool", "db", {
    hostSelector: { matchLabels: { role: "db" } },
    template: { spec: { provider: "rack", ironic: { image }, ...spec } },
  });
const server = (name, spec) => object("Host", name, { provider: "cloud", hetznerCloud: small, ...spec });
const cloudPool = (replicas, spec) => object("HostPool", "web", { replicas, template: { spec } });
const fixedAddress = { provider: "cloud", hetznerCloud: { ...small, networks: ["a"], privateIP: "10.0.0.5" } };
const inline = (text) => ({ inline: text });
const joining = (text) => ({ node: { cluster: "main", join: "kubeadm" }, userData: inline(text) });
const bmc = (system?) => ({ bmcSecretRef: { name: "bmc" }, driverInfo: system && { redfish_system_id: system } });
const inRack = (addressOf) => ({ bmcSecretRef: { name: "bmc", addressOf } });
const withAddress = inline('{"links": [], "ip": "@@hostwright.vars.ip@@"}');

const loader = createLoader(byType(builtInProviders()));
async function problemsIn(resources) {
  const inventory = await loader.load(textSource(documents([...resources, ...around]), "f"));
  return inventory.kind === "loaded" ? [] : inventory.problems.map(formatProblem);
}

test.each([
  [
    "two firewalls that adopt one",
    [7, "7"].map((id, n) => object("HostFirewall", `wall-${n}`, { provider: "cloud", adopt: { id }, rules: [] })),
    /spec.adopt.id: firewall 7 of cloud is already used by HostFirewall "wall-0"/,
  ],
  [
    "a misspelt placeholder in a physical pool",
    [rackPool({ userData: inline("@@hostwright.nmae@@") }), machine(1), machine(2)],
    /template.spec.userData.inline: @@hostwright.nmae@@ has no value.*\(for Host "m1" and 1 more\)/,
  ],
  ["the same before it has machines", [rackPool({ hostname: "@@hostwright.nmae@@" })], /hostname: .* has no value/],
  [
    "a variable that one machine lacks",
    [rackPool({ networkData: withAddress }), machine(1, { vars: { ip: "a" } }), machine(2)],
    /vars.ip@@ has no value.*\(for Host "m2"\)/,
  ],
  [
    "network data that is broken once it is filled in",
    [rackPool({ networkData: inline('{"links": [@@hostwright.vars.ip@@}') }), machine(1, { vars: { ip: "a" } })],
    /networkData.inline: networkData must be/,
  ],
  ["the same on a Host", [machine(1, { networkData: inline("{@@hostwright.name@@") })], /networkData must be/],
  [
    "broken network data without placeholders",
    [rackPool({ networkData: inline("{") }), machine(1)],
    /networkData must be/,
  ],
  [
    "one host name for two machines",
    [rackPool({ hostname: "db-@@hostwright.vars.n@@", vars: { n: "1" } }), machine(1), machine(2)],
    /hostname: this gives Host "m1"'s name again/,
  ],
  [
    "an address in two spellings",
    [machine(1, { addresses: ["2001:db8::1"] }), machine(2, { addresses: ["2001:DB8:0::1"] })],
    /^f:3:\d+: spec.addresses\[0\]: address .* is already used by Host "m1" at f:1:/,
  ],
  ["one BMC", [machine(1, {}, bmc()), machine(2, {}, bmc())], /bmcSecretRef.name: .*the same BMC as Host "m1"/],
  [
    "one address of a rack's secret",
    [machine(1, {}, inRack("a")), machine(2, {}, inRack("b")), machine(3, {}, inRack("a"))],
    /bmcSecretRef.name: .*the same BMC as Host "m1"/,
  ],
  ["one private IP for three members", [cloudPool(3, fixedAddress)], /privateIP: only one server can have this/],
  [
    "one volume for two",
    [cloudPool(2, { provider: "cloud", hetznerCloud: { ...small, volumes: [7] } })],
    /volumes\[0\]: only one/,
  ],
  [
    "one floating IP for two",
    [
      cloudPool(2, {
        provider: "stack",
        openstack: { flavor: "a", image: "b", networks: ["c"], floatingIP: { address: "192.0.2.1" } },
      }),
    ],
    /floatingIP.address: only one/,
  ],
  ["kubeadm beside Talos", [server("a", joining("version: v1alpha1\nmachine:\n  type: worker\n"))], /join: .*Talos/],
  [
    "kubeadm beside Ignition",
    [cloudPool(1, { ...fixedAddress, ...joining('{"ignition": {}}') })],
    /template.spec.node.join: .*JSON/,
  ],
  ["the same in a physical pool", [rackPool(joining("machine: {}")), machine(1)], /template.spec.node.join: .*Talos/],
])("%s is refused, once", async (_what, resources, problem) => {
  expect(await problemsIn(resources)).toEqual([expect.stringMatching(problem)]);
});

test.each([
  ["variables that machines will bring", [rackPool({ networkData: withAddress })]],
  ["two addresses of a rack's secret", [machine(1, {}, inRack("1")), machine(2, {}, inRack("01"))]],
  ["two systems of one chassis", [machine(1, {}, bmc("/Systems/a")), machine(2, {}, bmc("/Systems/b"))]],
  [
    "one address in two clusters",
    ["main", "other"].map((cluster) => server(cluster, { node: { cluster }, addresses: ["10.0.0.1"] })),
  ],
  ["a private IP for one member", [cloudPool(1, fixedAddress)]],
  ["a script that mentions a machine", [server("a", joining("#!/bin/sh\ncat <<E\nmachine:\nE\n"))]],
])("%s is valid", async (_what, resources) => {
  expect(await problemsIn(resources)).toEqual([]);
});
