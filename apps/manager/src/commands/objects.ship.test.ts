import { join } from "node:path";
import { objectKinds } from "@hostwright/core";
import { rbacRules } from "@hostwright/kubernetes";
import { type Kube, kubeAvailable, startKube } from "@hostwright/lab/kube";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { cloudSite, resource } from "../../test/cloud-site.ts";
import { documents, hostwright, launch, writeFiles } from "../../test/command.ts";
import { exampleDocuments } from "../../test/networks-example.ts";

const addresses = (spec = {}) =>
  resource("HostAddressPool", "storage", { ranges: ["10.20.0.10-10.20.0.19"], prefix: 24, ...spec });
const firewall = (rule) =>
  resource("HostFirewall", "a", {
    provider: "cloud",
    rules: [{ direction: "in", protocol: "tcp", cidrs: ["::/0"], ...rule }],
  });

describe.skipIf(!kubeAvailable())("networks, firewalls and balancers on the API server", () => {
  let kube: Kube;
  beforeAll(async () => {
    kube = await startKube({ controllers: [] });
    await kube.kubectl(["apply", "--server-side", "-f", "-"], (await hostwright(["crds"])).stdout);
    await kube.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  });
  afterAll(() => kube?.stop());
  const kubectl = (args, stdin?) => kube.kubectl(["--namespace", "default", ...args], stdin);
  const submit = (...objects) => kubectl(["create", "--dry-run=server", "-f", "-"], documents(objects));

  test.each([
    ["no host bits", firewall({ cidrs: ["::/0", "192.0.2.1/24"] })],
    ["no host bits", firewall({ cidrs: ["2001:db8::1/64"] })],
    ["no host bits", firewall({ cidrs: ["office"] })],
    ["only tcp and udp have ports", firewall({ protocol: "icmp", port: 8 })],
    ["less than or equal to 65535", firewall({ port: 65_536 })],
    ["should match", firewall({ port: "443-65536" })],
    ["should match", firewall({ port: "ssh" })],
    ["IPv4 range", resource("HostNetwork", "a", { provider: "cloud", cidr: "10.0.0.1/16" })],
    ["IPv4 range", resource("HostNetwork", "a", { provider: "cloud", cidr: "fd00::/64" })],
    ["listed twice", resource("HostLoadBalancer", "a", { provider: "cloud", ports: [{ port: 80 }, { port: 80 }] })],
    ["IP address", addresses({ gateway: "10.20.0" })],
  ])("it refuses with %j", async (words, object) => {
    await expect(submit(object)).rejects.toThrow(words);
  });

  test("it takes every spelling of a port, and a firewall of hundreds of ranges", async () => {
    const cidrs = Array.from({ length: 100 }, (_, n) => `2001:DB8:${n}::/48`);
    const rules = [22, "22", "1-65535", "80-80", 443].map((port) => firewall({ port, cidrs }).spec.rules[0]);
    expect(await submit(resource("HostFirewall", "a", { provider: "cloud", rules }))).toContain("created");
  });

  test("a manager with only its role's rights fills a project, and empties it", async () => {
    const { kubeconfigText } = await kube.serviceAccount("default", "manager");
    const rbac = Object.entries({ Role: rbacRules.namespaced, ClusterRole: rbacRules.cluster }).flatMap(
      ([kind, rules]) => {
        const common = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "manager" } };
        const subjects = [{ kind: "ServiceAccount", namespace: "default", name: "manager" }];
        return [
          { ...common, kind, rules },
          { ...common, kind: `${kind}Binding`, subjects, roleRef: { kind, name: "manager" } },
        ];
      },
    );
    const site = await cloudSite({ storeFlags: ["--kubernetes", "--namespace", "default"] });
    writeFiles(site.dir, { kubeconfig: kubeconfigText });
    const env = { KUBECONFIG: join(site.dir, "kubeconfig") };
    const objects = [addresses(), ...exampleDocuments()];
    objects.at(-1).spec.template.spec.addressPools = ["storage"];
    await kubectl(["apply", "--server-side", "-f", "-"], documents([...rbac, ...objects]));
    const manager = launch(["run", "--metrics-address=0", "--web-address=off", ...site.flags], { env });
    onTestFinished(() => manager.child.kill() && manager.ended);
    const counts = () => [...objectKinds.map((kind) => site.simulator.objects.ids(kind).length), site.names().length];

    await kubectl(["wait", "--for=condition=Ready", "--timeout=90s", "-f", "-"], documents(objects));
    await kubectl(["wait", "--for=jsonpath={.status.targets[2].host}", "--timeout=60s", "hostloadbalancer/front"]);
    expect(counts()).toEqual([1, 1, 1, 1, 3]);
    const table = await kubectl(["get", "hostwright"]);
    expect(table).toMatch(/^hostplacementgroup\S+\/web-1 +cloud +\d+ +True/m);
    expect(table).toMatch(/^hostloadbalancer\S+\/front +cloud +\d+ +[\d.]+ +True/m);
    expect(table).toMatch(/^hostaddresspool\S+\/storage +3 +True/m);

    await kubectl(["delete", "--timeout=120s", "hostnetworks,hostfirewalls,hostloadbalancers,hostpools", "--all"]);
    await kubectl(["wait", "--for=delete", "--timeout=60s", "hostplacementgroup/web-1"]);
    expect(counts()).toEqual([0, 0, 0, 0, 0]);
    expect(manager.stdout + manager.stderr).not.toMatch(/forbidden/i);
  });

  test("with an earlier release's CRDs, a manager does not start and says what to do", async () => {
    await kube.kubectl(["delete", "crd", "hostnetworks.hostwright.dev"]);
    const args = ["run", "--kubernetes", "--namespace=default", "--metrics-address=0", "--web-address=off"];
    const manager = launch(args, { env: { KUBECONFIG: kube.kubeconfig } });
    onTestFinished(() => void manager.child.kill());
    expect(await manager.ended).toBe(1);
    expect(manager.stdout + manager.stderr).toMatch(/HostNetworks.*an earlier release's.*hostwright crds/);
  });
});
