import { createDecipheriv, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { kubeAvailable, startKube } from "@hostwright/lab/kube";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { makeKeys, openControlPlane } from "../index.ts";
import { renewing } from "./login.ts";

const system = "/api/v1/namespaces/kube-system";

describe.skipIf(!kubeAvailable())("on a real API server", () => {
  let kube, keys, api, plane;
  const get = async (path) => (await api.request({ path })).body;
  const applied = async (...objects) =>
    expect(await plane.applyManifests(objects.map((it) => JSON.stringify(it)))).toEqual({ ok: true });
  const inSystem = (kind, name, fields) => ({
    apiVersion: "v1",
    kind,
    metadata: { name, namespace: "kube-system" },
    ...fields,
  });
  const writes = () => kube.auditLog().filter(({ user, verb }) => user.username === "hostwright" && verb !== "get");

  beforeAll(async () => {
    kube = await startKube({ controllers: [], audit: true });
    keys = { ...(await makeKeys(Date.now())), "ca.crt": kube.caCert };
    keys["ca.key"] = readFileSync(join(kube.dir, "ca.key"), "utf8");
    const binding = "create clusterrolebinding admins --clusterrole cluster-admin --group kubeadm:cluster-admins";
    await kube.kubectl(binding.split(" "));
    ({ api, controlPlane: plane } = openControlPlane(`127.0.0.1:${kube.port}`, keys).value);
  });

  afterAll(async () => {
    api?.close();
    await kube?.stop();
  });

  test("a certificate is kept for an hour, and renewed before it ends", async () => {
    let now = Date.now();
    const login = renewing(keys, { authority: "ca", user: "a" }, { now: () => now });
    const first = await login();
    now += 59 * 60_000;
    expect(await login()).toBe(first);
    now += 60_000;
    expect(Date.parse(new X509Certificate((await login()).cert).validTo)).toBeGreaterThan(first.expiresAt + 3_500_000);
  });

  test("manifests are applied in order, a new kind among them, and take over fields that others set", async () => {
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const definition = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "geese.example.com" },
      spec: {
        group: "example.com",
        names: { kind: "Goose", plural: "geese" },
        scope: "Namespaced",
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    };
    const goose = { apiVersion: "example.com/v1", kind: "Goose", metadata: { name: "one" }, spec: { legs: 2 } };
    expect((await plane.applyManifests([JSON.stringify(goose)])).fault).toMatchObject({
      class: "InvalidSpec",
      operation: "apply Goose one",
      message: expect.stringContaining("no such kind"),
    });
    await applied(definition, goose);
    const path = "/apis/example.com/v1/namespaces/default/geese/one";
    await api.request({ method: "PATCH", path, query: { fieldManager: "person" }, body: { spec: { legs: 3 } } });
    await applied(goose);
    expect((await get(path)).spec).toEqual({ legs: 2 });
  });

  test("a refusal names the field, unless it might quote a Secret", async () => {
    const refusal = async (object) => (await plane.applyManifests([JSON.stringify(object)])).fault.message;
    expect(await refusal(inSystem("ConfigMap", "a", { dada: {} }))).toContain("dada");
    expect(await refusal(inSystem("Secret", "a", { stringData: { pin: 123456 } }))).not.toContain("123456");
  });

  test("nor does it quote any object of a file that came from a secret", async () => {
    const files = [{}, { data: { pin: 123456 } }].map((it) => JSON.stringify(inSystem("ConfigMap", "b", it)));
    expect((await plane.applyManifests(files, [true, false])).fault.message).toContain("123456");
    const { fault } = await plane.applyManifests(files, [false, true]);
    expect(fault.operation).toBe("apply ConfigMap kube-system/b");
    expect(fault.message).not.toContain("123456");
  });

  test("settings are written once, in words that kubeadm reads back the same", async () => {
    await applied(
      inSystem("ConfigMap", "kubeadm-config", { data: { ClusterConfiguration: "kubernetesVersion: v1.33.4" } }),
      inSystem("ConfigMap", "kubelet-config", { data: { kubelet: "maxPods: 110" } }),
    );
    const clusterConfiguration = { kubernetesVersion: "v1.34.3", words: ["on", "0644", "1.30"] };
    const settings = { clusterConfiguration, kubeletConfiguration: { maxPods: 50 }, note: "a note" };
    const before = writes().length;
    for (const _twice of [1, 2]) expect(await plane.writeSettings(settings)).toEqual({ ok: true });
    expect((await plane.readSettings()).value).toEqual(settings);
    expect((await get(`${system}/configmaps/kubeadm-config`)).data.ClusterConfiguration).toContain('"on"');
    const written = writes().slice(before);
    expect(written.map(({ objectRef }) => objectRef.name)).toEqual(["kubelet-config", "kubeadm-config"]);
  });

  test("the keys are offered to one token at a time, with the same certificate key at each repeat", async () => {
    const rights = ["auth", "can-i", "get", "secret/kubeadm-certs", "-n", "kube-system", "--as"];
    const mayRead = (id) => kube.kubectl([...rights, `system:bootstrap:${id}`]).then(Boolean, () => false);
    expect((await plane.offerKeys("aaaaaa")).fault.message).toContain("not found");
    await applied(...["aaaaaa", "bbbbbb"].map((id) => inSystem("Secret", `bootstrap-token-${id}`, {})));
    const first = await plane.offerKeys("aaaaaa");
    const before = writes().length;
    expect([await plane.offerKeys("aaaaaa"), writes().length]).toEqual([first, before]);

    const second = await plane.offerKeys("bbbbbb");
    expect(second.value).not.toBe(first.value);
    expect([await mayRead("aaaaaa"), await mayRead("bbbbbb")]).toEqual([false, true]);
    const { data, metadata } = await get(`${system}/secrets/kubeadm-certs`);
    expect(metadata.ownerReferences).toMatchObject([{ name: "bootstrap-token-bbbbbb" }]);
    const sealed = Buffer.from(data["etcd-ca.key"], "base64");
    const cipher = createDecipheriv("aes-256-gcm", Buffer.from(second.value, "hex"), sealed.subarray(0, 12));
    cipher.setAuthTag(sealed.subarray(-16));
    expect(`${cipher.update(sealed.subarray(12, -16))}${cipher.final()}`).toBe(keys["etcd-ca.key"]);
  });

  test("what is not installed stays so, and a member without a pod is reported in the server's words", async () => {
    expect(await plane.upgradeAddons("v1.34.3", {})).toEqual({ ok: true });
    expect((await get("/apis/apps/v1/daemonsets")).items).toEqual([]);
    expect((await plane.askEtcd("none")).fault).toMatchObject({ message: 'pods "etcd-none" not found' });
  });
});
