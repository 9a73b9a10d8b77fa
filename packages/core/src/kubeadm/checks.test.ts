import { expect, test } from "vitest";
import { describeProblem } from "../checks.ts";
import { withConfigMaps } from "../config-maps.ts";
import { checkCluster, checkMemberPool, checkRole } from "./checks.ts";
import { endpointOf } from "./endpoint.ts";

const kubeadm = { version: "v1.34.3", keysSecretRef: { name: "keys" } };
const cluster = (spec = {}, more = {}) => ({
  kind: "HostCluster",
  metadata: { name: "main" },
  spec: { endpoint: { address: "10.0.0.10:6443" }, kubeadm: { ...kubeadm, ...more }, ...spec },
});
const balanced = cluster({ endpoint: { loadBalancer: "api" } });
const objects = (ports, addresses = []) =>
  new Map([["HostLoadBalancer/api", { spec: { ports }, status: { addresses } }]]);
const said = (findings) => [...findings].map(describeProblem).join(" ");

test.each([
  [cluster(), /^$/],
  [cluster({ endpoint: undefined }), /needs spec.endpoint/],
  [cluster({ secretRef: { name: "x" } }), /spec.secretRef: .*remove this/],
  [cluster({ endpoint: {} }), /one of address and loadBalancer/],
  [cluster({ endpoint: { loadBalancer: "other" } }), /no HostLoadBalancer named "other"/],
  [balanced, /no port of "api" leads to .* 6443/],
  [cluster({}, { clusterConfiguration: { kubernetesVersion: "v1.35.0" } }), /give the version in kubeadm.version/],
  [cluster({}, { clusterConfiguration: { etcd: { external: {} } } }), /etcd runs on the members/],
  [cluster({}, { manifests: [{ inline: "a" }, {}] }), /manifests.1: give one of/],
])("a HostCluster is checked: %#", (it, expected) => {
  expect(said(checkCluster(it, { objects: objects([{ port: 443 }]) }))).toMatch(expected);
});

const node = { cluster: "main", join: "kubeadm", role: "ControlPlane" };

test("a member needs the join, and a cluster that Hostwright builds", () => {
  const check = (given, it) => said(checkRole({ node: given }, { clusters: new Map([["main", it]]) }));
  expect(check(node, cluster())).toBe("");
  expect(check({ ...node, join: undefined }, cluster())).toMatch(/needs `join: kubeadm`/);
  expect(check(node, cluster({ kubeadm: undefined }))).toMatch(/has no `kubeadm`/);
});

test.each([
  [{ replicas: 3, maxSurge: 0 }, /^$/],
  [{ replicas: 0 }, /odd number/],
  [{ replicas: 4 }, /odd number/],
  [{}, /odd number/],
  [{ replicas: 5, maxUnavailable: 2 }, /one at a time/],
])("a pool of members with %j", (spec, expected) => {
  expect(said(checkMemberPool({ spec: { ...spec, template: { spec: { node } } } }))).toMatch(expected);
});

test("the endpoint is the balancer's public IPv4 address, on the port that leads to the API servers", () => {
  const ports = [{ port: 80 }, { port: 443, targetPort: 6443 }];
  const [v6, inner, outer] = [
    { type: "ExternalIP", address: "2001:db8::1" },
    { type: "InternalIP", address: "10.0.0.2" },
    { type: "ExternalIP", address: "192.0.2.1" },
  ];
  const found = [[v6, inner, outer], [v6, inner], [v6], []].map((some) => endpointOf(balanced, objects(ports, some)));
  expect(found).toEqual(["192.0.2.1:443", "10.0.0.2:443", "[2001:db8::1]:443", undefined]);
});

test("a ConfigMap of manifests gives one key, or all by name, and a missing one is named", () => {
  const maps = { cni: { data: { "b.yaml": "b: 1", "a.yaml": "a: 1" } } };
  const manifests = [{ name: "cni" }, { name: "cni", key: "b.yaml" }, { name: "gone" }].map((configMapRef) => ({
    configMapRef,
  }));
  const { resource, problems } = withConfigMaps(cluster({}, { manifests }), (name) => maps[name]);
  expect(resource.spec.kubeadm.manifests).toEqual([{ inline: "a: 1\n---\nb: 1" }, { inline: "b: 1" }, manifests[2]]);
  expect(problems).toMatchObject([{ message: 'there is no ConfigMap named "gone"' }]);
});
