import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { byType, keyOf } from "@hostwright/core";
import { createLoader, openSource, textSource } from "@hostwright/inventory";
import { repositoryTools, repositoryToolsAvailable } from "@hostwright/lab/repository-tools";
import { expect, onTestFinished, test } from "vitest";
import { resource } from "../../test/cloud-site.ts";
import { documents, hostwright, root, writeFiles } from "../../test/command.ts";
import { exampleDocuments } from "../../test/networks-example.ts";
import { builtInProviders } from "../providers.ts";

function example() {
  const dir = mkdtempSync(join(tmpdir(), "networks-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  cpSync(join(root, "examples/networks"), dir, { recursive: true });
  const edit = (file, from, to) => writeFiles(dir, { [file]: readFileSync(join(dir, file), "utf8").replace(from, to) });
  return { dir, edit, add: (...resources) => writeFiles(dir, { "more.yaml": documents(resources) }) };
}

const addresses = (name, range, alias?) => resource("HostAddressPool", name, { ranges: [range], prefix: 24, alias });

test.each([
  [
    "host bits",
    ({ edit }) => edit("network.yaml", "192.0.2.0/24", "192.0.2.7/24"),
    /network.yaml:19:\d+: .*192\.0\.2\.0\/24/,
  ],
  [
    "an unknown target",
    ({ edit }) => edit("network.yaml", "[web]", "[wbe]"),
    /network.yaml:29:\d+: .*no HostPool named "wbe"/,
  ],
  [
    "two networks of a pool that overlap",
    ({ edit, add }) => {
      add(resource("HostNetwork", "other", { provider: "cloud", cidr: "10.0.128.0/17" }));
      edit("web.yaml", "[private]", "[private, other]");
    },
    /web.yaml:19:\d+: .*"other" overlaps that of "private"/,
  ],
  [
    "address pools that overlap",
    ({ add }) => add(addresses("a", "10.20.0.10-10.20.0.20"), addresses("b", "10.20.0.16/28")),
    /more.yaml:3:\d+: .*overlaps HostAddressPool "a"/,
  ],
  [
    "two address pools of a host under one alias",
    ({ edit, add }) => {
      add(addresses("a", "10.20.0.10"), addresses("b", "10.20.0.11", "a"));
      edit("web.yaml", "      userData:", "      addressPools: [a, b]\n      userData:");
    },
    /web.yaml:11:\d+: .*both "a"/,
  ],
  [
    "a placement group by hand",
    ({ add }) => add(resource("HostPlacementGroup", "mine", { provider: "cloud" })),
    /more.yaml:1:\d+: .*spread.hosts/,
  ],
  [
    "a placement group by hand, with a pool's label",
    ({ add }) => add(resource("HostPlacementGroup", "mine", { provider: "cloud" }, { "hostwright.dev/pool": "web" })),
    /more.yaml:1:\d+: /,
  ],
])("validate names the file and line of %s", async (_what, spoil, problem) => {
  const site = example();
  spoil(site);
  const { status, stdout, stderr } = await hostwright(["validate", site.dir]);
  expect([status, stdout + stderr]).toEqual([1, expect.stringMatching(problem)]);
});

test("a field of the wrong type, or a missing one, is reported where it is and nowhere else", async () => {
  const loader = createLoader(byType(builtInProviders()));
  const good = [...exampleDocuments(), addresses("a", "10.20.0.10", "b")];
  const required = ["provider", "cidr", "rules", "ports", "ranges", "prefix"];
  for (const [index, { kind, spec }] of good.entries()) {
    if (kind === "HostProvider" || kind === "HostPool") continue;
    for (const field of Object.keys(spec)) {
      for (const value of required.includes(field) ? [[[]], undefined] : [[[]]]) {
        const spoilt = good.with(index, { ...good[index], spec: { ...spec, [field]: value } });
        const { problems = [], message } = await loader.load(textSource(documents(spoilt), "f"));
        const lines = new Set(problems.map(({ line }) => line));
        expect([...lines], `${kind} ${field}: ${message}`).toEqual([2 * index + 1]);
      }
    }
  }
});

test.skipIf(!repositoryToolsAvailable())("Kustomize's namePrefix takes every reference along", async () => {
  const { dir, add } = example();
  const openstack = { flavor: "a", image: "b", networks: ["inner", "shared"], securityGroups: ["wall"] };
  const userData = { inline: "#!/bin/sh\necho @@hostwright.address.storage@@/@@hostwright.prefix.storage@@" };
  const stack = { provider: "stack" };
  add(
    resource("HostProvider", "stack", { type: "openstack", fleet: "a", secretRef: { name: "stack" } }),
    addresses("storage", "10.20.0.10", "storage"),
    resource("HostNetwork", "inner", { ...stack, cidr: "10.1.0.0/24" }),
    resource("HostFirewall", "wall", { ...stack, rules: [] }),
    resource("Host", "db", { ...stack, openstack, userData, addressPools: ["storage"] }),
    resource("HostLoadBalancer", "db", {
      ...stack,
      ports: [{ port: 1 }],
      targets: { hosts: ["db"] },
      openstack: { network: "inner" },
    }),
  );
  writeFiles(dir, {
    "references.yaml": (await hostwright(["schema", "--kustomize"])).stdout,
    "kustomization.yaml":
      "namePrefix: prod-\nconfigurations: [references.yaml]\nresources: [provider.yaml, network.yaml, web.yaml, more.yaml]\n",
  });
  const env = { PATH: (await repositoryTools()).PATH };
  const inventory = await createLoader(byType(builtInProviders())).load(openSource({ location: dir, env }));
  expect(inventory.problems ?? inventory.message).toBeUndefined();
  expect(Object.fromEntries(inventory.resources.map((it) => [keyOf(it), it.spec]))).toMatchObject({
    "HostNetwork/prod-private": { provider: "prod-cloud" },
    "HostFirewall/prod-web": { provider: "prod-cloud" },
    "HostLoadBalancer/prod-front": { targets: { pools: ["prod-web"] }, hetznerCloud: { network: "prod-private" } },
    "HostLoadBalancer/prod-db": { targets: { hosts: ["prod-db"] }, openstack: { network: "prod-inner" } },
    "HostPool/prod-web": {
      template: { spec: { hetznerCloud: { networks: ["prod-private"], firewalls: ["prod-web"] } } },
    },
    "Host/prod-db": {
      addressPools: ["prod-storage"],
      openstack: { networks: ["prod-inner", "shared"], securityGroups: ["prod-wall"] },
    },
  });
});
