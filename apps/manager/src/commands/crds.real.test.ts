import { apiVersion } from "@hostwright/core";
import { kubeAvailable, startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { documents, hostwright } from "../../test/command.ts";

const hetznerCloud = { serverType: "cx23", image: "debian-13", location: "fsn1" };
const ironic = { driver: "ipmi", bootMac: "52:54:00:00:00:aa" };
const object = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const host = (name, spec) => object("Host", name, { provider: "a", ...spec });
const account = (name, spec = {}) =>
  object("HostProvider", name, { type: "hetznerCloud", fleet: "a", secretRef: { name: "a" }, ...spec });

const faulty = [
  ["exactly one provider's block", host("none", {})],
  ["exactly one provider's block", host("two", { hetznerCloud, ironic })],
  ["exactly one provider's block", object("HostPool", "none", { template: { spec: { provider: "a" } } })],
  ["privateIP", host("banana", { hetznerCloud: { ...hetznerCloud, privateIP: "banana" } })],
  ["addresses", host("address", { ironic, addresses: ["2001:db8::1", "banana"] })],
  ["hetznerRobot.ip", host("robot", { hetznerRobot: { serverNumber: 1, ip: "1.2.3" } })],
  ["the block hetznerRobot is for", account("stray", { hetznerRobot: {} })],
];

/** The CRDs as they were before they had rules or formats. */
function lenient(text) {
  const keep = (key, value) =>
    ["x-kubernetes-validations", "anyOf"].includes(key) || value === "ipv4" ? undefined : value;
  return parseAllDocuments(text).map((document) => JSON.parse(JSON.stringify(document.toJS(), keep)));
}

describe.skipIf(!kubeAvailable())("the CRDs' rules, on a real API server", () => {
  let kube;
  const apply = (resources, ...flags) =>
    kube.kubectl(["apply", "--server-side", ...flags, "-f", "-"], documents(resources));
  const patch = (target, body, ...flags) =>
    kube.kubectl(["patch", target, "--type=merge", "-p", JSON.stringify(body), ...flags]);
  const setStatus = (target, status) =>
    patch(target, { status: { observedGeneration: 1, ...status } }, "--subresource=status");
  const stalled = { conditions: [{ type: "Stalled", status: "True" }] };

  beforeAll(async () => {
    kube = await startKube({ controllers: [] });
    const { stdout } = await hostwright(["crds"]);
    await apply(lenient(stdout));
    await kube.kubectl(["wait", "crds", "--all", "--for=condition=Established"]);
    await apply(faulty.map(([, resource]) => resource));
    await kube.kubectl(["apply", "--server-side", "-f", "-"], stdout);
    for (const [, resource] of faulty)
      await eventually("the new rules", () =>
        submit(resource).then(
          () => false,
          () => true,
        ),
      );
  });
  afterAll(() => kube?.stop());
  const submit = (resource) => apply([{ ...resource, metadata: { name: "new" } }], "--dry-run=server");

  test.each(faulty)(
    "%s: a new object is refused, and a stored one can still be managed and removed",
    async (words, resource) => {
      await expect(submit(resource)).rejects.toThrow(words);
      const target = `${resource.kind}/${resource.metadata.name}`;
      await setStatus(target, stalled);
      await patch(target, { metadata: { finalizers: ["hostwright.dev/destroy"], annotations: { a: "b" } } });
      await apply([resource]);
      await kube.kubectl(["delete", target, "--wait=false"]);
      await patch(target, { metadata: { finalizers: null } });
      await expect(kube.kubectl(["get", target])).rejects.toThrow("NotFound");
    },
  );

  test.each([{ fleet: "b" }, { type: "equinix" }])("a HostProvider takes %j only to end a stall", async (spec) => {
    const name = Object.keys(spec)[0];
    await apply([account(name)]);
    await expect(apply([account(name, spec)])).rejects.toThrow(
      `spec.${name}: Invalid value: "object": this cannot change`,
    );
    await setStatus(`hostprovider/${name}`, stalled);
    await apply([account(name, spec)]);
  });

  test("a pool's provider is fixed while it has members", async () => {
    const change = () =>
      patch("hostpool/full", { spec: { template: { spec: { provider: "b" } } } }, "--dry-run=server");
    await apply([object("HostPool", "full", { template: { spec: { provider: "a", hetznerCloud } } })]);
    await setStatus("hostpool/full", { replicas: 2 });
    await expect(change()).rejects.toThrow("cannot change");
    await setStatus("hostpool/full", { replicas: 0 });
    await change();
  });

  test("a Host's provider and machine are fixed while it has a server", async () => {
    const change = (spec) => patch("host/bound", { spec }, "--dry-run=server");
    const [elsewhere, another] = [{ provider: "b" }, { ironic: { bootMac: "52:54:00:00:00:bb" } }];
    await apply([host("bound", { ironic })]);
    await expect(change(elsewhere)).rejects.toThrow("cannot change");
    await setStatus("host/bound", {});
    for (const spec of [elsewhere, another]) await change(spec);

    await setStatus("host/bound", { serverId: "1" });
    for (const spec of [elsewhere, another]) await expect(change(spec)).rejects.toThrow("cannot change");
    await change({ ironic: { bootMac: "52-54-00-00-00-AA" } });
    await setStatus("host/bound", stalled);
    for (const spec of [elsewhere, another]) await change(spec);
  });
});
