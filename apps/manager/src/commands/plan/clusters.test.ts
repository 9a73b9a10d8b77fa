import { byType } from "@hostwright/core";
import { expect, test } from "vitest";
import { resource } from "../../../test/cloud-site.ts";
import { builtInProviders } from "../../providers.ts";
import { planOffline } from "./offline.ts";

const server = (role, more = {}) => ({
  provider: "cloud",
  node: { cluster: "main", join: "kubeadm", role },
  hetznerCloud: { serverType: "cx23", image: "debian-12", location: "fsn1" },
  ...more,
});
const pool = (name, replicas, role) => resource("HostPool", name, { replicas, template: { spec: server(role) } });
const pools = [pool("cp", 3, "ControlPlane"), pool("workers", 2)];
const inventory = (kubeadm = {}, nodes = pools) => [
  resource("HostProvider", "cloud", { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } }),
  resource("HostLoadBalancer", "api", {
    provider: "cloud",
    ports: [{ port: 6443 }],
    hetznerCloud: { type: "lb11", location: "fsn1" },
  }),
  resource("HostCluster", "main", {
    endpoint: { loadBalancer: "api" },
    kubeadm: { version: "v1.33.4", keysSecretRef: { name: "keys" }, manifests: [{ inline: "one" }], ...kubeadm },
  }),
  ...nodes,
];

async function plan(base, revision) {
  const { items, errors } = await planOffline(base, revision, byType(builtInProviders()), Date.UTC(2027, 0));
  expect(errors).toEqual([]);
  const brief = items.map(({ action, name, count }) => `${action} ${name}${count ? ` x${count}` : ""}`);
  return { brief, items, cluster: items.find(({ kind }) => kind === "HostCluster") };
}

test("a new cluster shows how it is founded", async () => {
  const { brief, cluster } = await plan([], inventory());
  expect(brief).toEqual(expect.arrayContaining(["create main", "create cp x3", "create workers x2"]));
  expect(cluster.edits).toEqual([
    "1. one member of pool cp runs kubeadm init",
    "2. the manifests are applied",
    "3. the other members join, one at a time",
    "4. the workers join: pool workers",
    "5. the first member is replaced, since its user data holds the keys",
  ]);
});

test("an upgrade shows every server that it replaces, and the order", async () => {
  const { brief, items, cluster } = await plan(inventory(), inventory({ version: "v1.34.3" }));
  expect(brief).toEqual(["replace cp x3", "replace workers x2", "update main"]);
  expect(items[1].changes).toMatchObject([{ field: "kubernetes", from: "v1.33.4", to: "v1.34.3" }]);
  expect(cluster.edits).toEqual([
    "1. kubeadm's configuration is stored in the cluster",
    "2. the members are replaced, one at a time: pool cp",
    "3. kube-proxy and CoreDNS are upgraded",
    "4. only then the workers are replaced: pool workers",
  ]);
});

test.each([
  [{}, []],
  [{ manifests: [{ inline: "two" }] }, ["update main"]],
  [{ clusterConfiguration: { clusterName: "x" } }, ["replace cp x3", "update main"]],
  [{ kubeletConfiguration: { maxPods: 50 } }, ["replace cp x3", "replace workers x2", "update main"]],
  [{ version: "v1.35.0" }, ["blocked main"]],
  [{ version: "v1.32.0" }, ["blocked main"]],
])("the change %j plans %j", async (change, expected) => {
  const { brief, items } = await plan(inventory(), inventory(change));
  expect(brief).toEqual(expected);
  expect(JSON.stringify(items)).not.toContain('"two"');
});

test("named members that may not be replaced hold the upgrade", async () => {
  const named = (updatePolicy, name) => resource("Host", name, server("ControlPlane", { updatePolicy }));
  const nodes = [named("Replace", "a"), named("Report", "b"), named("Report", "c")];
  const { brief, cluster } = await plan(inventory({}, nodes), inventory({ version: "v1.34.3" }, nodes));
  expect(brief).toEqual(["replace a", "blocked main", "drift b", "drift c"]);
  expect(cluster.reason).toContain("hostwright replace b");
});
