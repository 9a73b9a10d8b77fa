import { gzipSync } from "node:zlib";
import { secretBytes } from "@hostwright/core";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { host, installLenientCrds, type Lab, startLab } from "../../test/store-lab.ts";
import { collectionPath, namespacePath } from "../paths.ts";
import { openKubernetesSecrets } from "../secrets.ts";
import { openKubernetesStore } from "./store.ts";

const reference = { configMapRef: { name: "boot" } };
const packed = gzipSync("#cloud-config\n");

describe.skipIf(!kubeAvailable())("boot data in a cluster, under the shipped RBAC rules", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab();
    await installLenientCrds(lab);
  });
  afterAll(() => lab?.stop());

  /** A namespace whose Host names a ConfigMap, and a store that has subscribed to it. */
  async function open(connect = async (api) => api) {
    const own = await lab.newNamespace();
    const maps = `${namespacePath(own.namespace)}/configmaps`;
    await lab.create(maps, { metadata: { name: "boot" }, data: { value: "one" } });
    await lab.create(collectionPath(own.namespace, "Host"), host("a", { userData: reference }));
    const store = openKubernetesStore(await connect(own));
    onTestFinished(() => store.close());
    const heard = [];
    await store.subscribe(({ resource }) => heard.push(resource.spec.userData));
    return { store, heard, maps, namespace: own.namespace };
  }

  test("a Host is told of with its ConfigMap's content, and again when that changes or goes", async () => {
    const { store, heard, maps } = await open();
    expect([heard, (await store.list())[0].spec.userData]).toEqual([[{ inline: "one" }], { inline: "one" }]);
    const body = { data: null, binaryData: { value: packed.toString("base64") } };
    await lab.admin.request({ method: "PATCH", path: `${maps}/boot`, body });
    await lab.create(maps, { metadata: { name: "unrelated" } });
    await lab.admin.request({ method: "DELETE", path: `${maps}/boot` });
    await eventually("both changes", () => heard.length >= 3);
    expect(heard).toEqual([{ inline: "one" }, { gzipBase64: packed.toString("base64") }, reference]);
  });

  test("without the right to read ConfigMaps, the reference stays and the store works", async () => {
    const { store, heard } = await open(async (api) => {
      const path = `/apis/rbac.authorization.k8s.io/v1/namespaces/${api.namespace}/roles/manager`;
      const { rules } = (await lab.admin.request({ path })).body;
      const body = { rules: rules.filter(({ resources }) => !resources.includes("configmaps")) };
      await lab.admin.request({ method: "PATCH", path, body });
      const maps = { path: `${namespacePath(api.namespace)}/configmaps` };
      await eventually("the refusal", async () => (await api.request(maps)).status === 403);
      return api;
    });
    expect([heard, (await store.list())[0].spec.userData, store.isCurrent()]).toEqual([[reference], reference, true]);
  });

  test("Flux can take over a Host that the manager applied with the content inline", async () => {
    const { store, namespace, heard } = await open();
    await store.apply([host("b", { userData: { inline: "old" } })]);
    const flags = ["--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-n", namespace];
    await lab.kube.kubectl(["apply", ...flags, "-f", "-"], JSON.stringify(host("b", { userData: reference })));
    await eventually("the new spec", () => heard.length === 3);
    expect(heard.slice(1)).toEqual([{ inline: "old" }, { inline: "one" }]);
  });

  test("a Secret's bytes stay bytes", async () => {
    const api = await lab.newNamespace();
    const data = { value: packed.toString("base64") };
    await lab.create(`${namespacePath(api.namespace)}/secrets`, { metadata: { name: "boot" }, data });
    const secrets = await openKubernetesSecrets(api);
    onTestFinished(() => secrets.close());
    expect(secretBytes(secrets.get("boot"), "value")).toEqual(packed);
  });
});
