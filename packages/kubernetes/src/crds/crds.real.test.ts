import { closed, openObject, textOrInteger } from "@hostwright/core";
import { kubeAvailable } from "@hostwright/lab/kube";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { host, type Lab, pool, providersWith, startLab } from "../../test/store-lab.ts";
import { collectionPath, crdsPath } from "../paths.ts";
import { openKubernetesStore } from "../store/store.ts";
import { installCrds } from "./install.ts";

const toy = {
  ...closed({
    id: textOrInteger("An id."),
    extra: openObject("Anything."),
    setting: { anyOf: [{ type: "string" }, { type: "integer" }, { type: "boolean" }] },
    level: { anyOf: [{ const: "low" }, { const: "high" }] },
    tags: { type: "array", items: { type: "string" }, uniqueItems: true },
    size: { type: "number", exclusiveMinimum: 0, default: 5 },
  }),
  required: [],
};

const endpoint = { loadBalancer: "api" };
const kubeadm = { version: "v1.34.3", keysSecretRef: { name: "keys" } };
const cluster = (spec) => ({ ...pool("main"), kind: "HostCluster", spec });
const node = { cluster: "main", join: "kubeadm", role: "ControlPlane" };
const members = (spec) => pool("p", { ...spec, template: { spec: { provider: "cloud", node } } });

describe.skipIf(!kubeAvailable())("the CRDs, in order from missing to removed", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab();
  });
  afterAll(() => lab?.stop());

  const submit = (body) =>
    lab.admin.request({
      method: "POST",
      path: collectionPath("default", body.kind),
      query: { dryRun: "All", fieldValidation: "Strict" },
      body,
    });

  test("the store says how to install them", async () => {
    const store = openKubernetesStore(await lab.newNamespace());
    await expect(store.list()).rejects.toThrow("CRDs are not installed");
    await expect(store.subscribe(() => {})).rejects.toThrow("CRDs are not installed");
    expect(await store.annotate(host("a"), { a: "1" })).toEqual({
      kind: "failed",
      message: expect.stringContaining("CRDs"),
    });
    await installCrds(lab.admin, providersWith(toy));
    expect(await store.list()).toEqual([]);
  });

  test.each([
    { id: 1, setting: "", level: "low", extra: { deep: [{ a: 1 }] }, tags: ["a", "b"] },
    { id: "x", setting: true, size: 0.5 },
    { setting: 3 },
  ])("%j is kept as written", async (block) => {
    const { body } = await submit(host("a", { toy: block }));
    expect(body.spec).toEqual({ provider: "cloud", toy: block });
  });

  test.each([
    ["misspelt", host("a", { misspelt: 1 })],
    ["spec.state", host("a", { state: "Gone" })],
    ["spec.provider", host("a", { provider: "Upper" })],
    ["spec.vars", host("a", { vars: { a: "two\nlines" } })],
    ["spec.userData.secretRef.key", host("a", { userData: { secretRef: { name: "s", key: "token" } } })],
    ["give one of inline", host("a", { userData: {} })],
    ["give one of inline", host("a", { networkData: { inline: "", configMapRef: { name: "c" } } })],
    ["metadata.name", host("a".repeat(64))],
    ["toy.id", host("a", { toy: { id: true } })],
    ["toy.setting", host("a", { toy: { setting: {} } })],
    ["toy.setting", host("a", { toy: { setting: ["a"] } })],
    ["toy.setting", host("a", { toy: { setting: 1.5 } })],
    ["toy.level", host("a", { toy: { level: "mid" } })],
    ["toy.tags", host("a", { toy: { tags: ["a", "a"] } })],
    ["toy.size", host("a", { toy: { size: 0 } })],
    ["no update could begin", pool("p", { maxSurge: 0, maxUnavailable: 0 })],
    ["odd number of replicas", members({ replicas: 2 })],
    ["odd number of replicas", members({})],
    ["one at a time", members({ replicas: 3, maxSurge: 2 })],
    ["needs `join: kubeadm`", host("a", { node: { cluster: "main", role: "ControlPlane" } })],
    ["one of address and loadBalancer", cluster({ endpoint: {} })],
    ["give an endpoint and no secretRef", cluster({ kubeadm })],
    ["spec.kubeadm.version", cluster({ endpoint, kubeadm: { ...kubeadm, version: "1.34" } })],
    ["give one of inline", cluster({ endpoint, kubeadm: { ...kubeadm, manifests: [{}] } })],
  ])("a fault in %s is refused", async (words, object) => {
    expect(await submit(object)).toMatchObject({ kind: "refused", message: expect.stringContaining(words) });
  });

  test("a cluster's configuration is kept as written", async () => {
    const spec = { endpoint, kubeadm: { ...kubeadm, clusterConfiguration: { etcd: { local: { extraArgs: [] } } } } };
    expect((await submit(cluster(spec))).body.spec).toEqual(spec);
  });

  test("a new Host is not taken for healthy, and kubectl shows its status", async () => {
    const path = collectionPath("default", "Host");
    await lab.create(path, host("a", { toy: {} }, { finalizers: ["example.com/keep"] }));
    const { body } = await lab.admin.request({ path: `${path}/a` });
    expect(body.status).toEqual({ observedGeneration: -1 });
    const conditions = [{ type: "Ready", status: "True", reason: "Running" }];
    await openKubernetesStore(lab.admin).saveStatus(body, { observedGeneration: 1, phase: "Provisioned", conditions });
    expect(await lab.kube.kubectl(["get", "hostwright"])).toMatch(/a +cloud +Provisioned +True +Running/);
  });

  test("the store notices their removal", async () => {
    const store = openKubernetesStore(await lab.newNamespace());
    expect(await store.isTerminating()).toBe(false);
    await lab.admin.request({ method: "DELETE", path: `${crdsPath}/hosts.hostwright.dev` });
    expect(await store.isTerminating()).toBe(true);
  });
});
