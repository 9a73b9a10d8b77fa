import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Kube, kubeAvailable, startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startProxy } from "../test/tcp-proxy.ts";
import { connectDefault, connectUntrusted, type KubeApi, listCollection, watchCollection } from "./index.ts";

describe.skipIf(!kubeAvailable())("against a real API server", () => {
  let kube: Kube;
  let admin: KubeApi;
  beforeAll(async () => {
    kube = await startKube({ controllers: [] });
    admin = await connectUntrusted(kube.kubeconfigText);
  });
  afterAll(async () => {
    admin?.close();
    await kube?.stop();
  });

  async function proxied(options = {}) {
    const proxy = await startProxy(kube.port);
    const api = await connectUntrusted(kube.login(kube.token, { server: proxy.url }).kubeconfigText, options);
    onTestFinished(() => {
      api.close();
      proxy.close();
    });
    return { proxy, api };
  }

  let namespaces = 0;
  async function collection(...names: string[]) {
    const namespace = `test-${namespaces++}`;
    await admin.request({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: namespace } } });
    const path = `/api/v1/namespaces/${namespace}/configmaps`;
    const create = (name: string) =>
      admin.request({ method: "POST", path, body: { metadata: { name }, data: { a: "é" } } });
    for (const name of names) await create(name);
    const remove = (name: string) => admin.request({ method: "DELETE", path: `${path}/${name}` });
    return { namespace, path, create, remove };
  }

  function follow(api: KubeApi, path: string, options = {}) {
    const heard: string[] = [];
    const watch = watchCollection(api, {
      path,
      onPut: ({ metadata }) => heard.push(`put ${metadata.name}`),
      onRemove: ({ metadata }) => heard.push(`remove ${metadata.name}`),
      ...options,
    });
    onTestFinished(() => watch.stop());
    return { watch, heard };
  }

  test("requests share a connection, and errors come as data", async () => {
    const { proxy, api } = await proxied();
    const { path } = await collection("a");
    expect(await api.request({ path: `${path}/a` })).toMatchObject({ kind: "ok", body: { data: { a: "é" } } });
    expect(await api.request({ path: `${path}/b` })).toMatchObject({ status: 404, reason: "NotFound" });
    expect(await api.request({ path: "/apis/none.example/v1/things" })).toMatchObject({ status: 404, reason: "" });
    expect(proxy.connections()).toBe(1);
    proxy.set("reset");
    expect(await api.request({ path })).toMatchObject({ kind: "unanswered" });
  });

  test("a server with an unknown certificate is refused", async () => {
    const api = await connectUntrusted(kube.kubeconfigText.replace("certificate-authority-data", "unused"));
    expect(await api.request({ path: "/version" })).toMatchObject({ message: expect.stringContaining("certificate") });
  });

  test("silence fails the whole queue after one deadline", async () => {
    const { proxy, api } = await proxied({ concurrency: 1 });
    proxy.set("silent");
    const results = await Promise.all([1, 2, 3].map(() => api.request({ path: "/version", timeoutMs: 200 })));
    expect(results.map((result) => result.kind === "unanswered" && result.message.slice(0, 8))).toEqual([
      "no compl",
      "not sent",
      "not sent",
    ]);
    proxy.set("pass");
    expect((await api.request({ path: "/version" })).kind).toBe("ok");
  });

  test("a rotated token file is read again at the first 401", async () => {
    const KUBECONFIG = join(kube.dir, "rotating");
    writeFileSync(KUBECONFIG, kube.kubeconfigText.replace(`"token":"${kube.token}"`, '"tokenFile":"token"'));
    writeFileSync(join(kube.dir, "token"), "expired\n");
    const api = await connectDefault({ env: { KUBECONFIG } });
    onTestFinished(() => api.close());
    expect(await api.request({ path: "/api/v1/nodes" })).toMatchObject({ status: 401 });
    writeFileSync(join(kube.dir, "token"), `${kube.token}\n`);
    await eventually("the new token", async () => (await api.request({ path: "/api/v1/nodes" })).kind === "ok", 20_000);
  });

  test("a listing follows its pages", async () => {
    const { path } = await collection("a", "b", "c");
    const listed = await listCollection(admin, { path, query: { limit: 2 } });
    expect(listed).toMatchObject({ body: ["a", "b", "c"].map((name) => ({ metadata: { name } })) });
  });

  test.each(["reset", "silent"] as const)("a watch catches up on what it missed while %s", async (mode) => {
    const { proxy, api } = await proxied();
    const { namespace, path, create, remove } = await collection("kept", "lost");
    const { watch, heard } = follow(api, path, { watchSeconds: 1 });
    await eventually("a current view", () => watch.isCurrent());
    expect(watch.get("kept", namespace)?.metadata).not.toHaveProperty("managedFields");
    proxy.set(mode);
    await remove("lost");
    await create("new");
    await eventually("the break to be noticed", () => watch.problem());
    expect(watch.isCurrent()).toBe(false);
    proxy.set("pass");
    await eventually("a current view", () => watch.isCurrent());
    await remove("new");
    await eventually("the last removal", () => heard.length === 5);
    expect(heard).toEqual(["put kept", "put lost", "put new", "remove lost", "remove new"]);
  });

  test("a watch stays current through a reconnect, and misses nothing", async () => {
    const { api } = await proxied();
    const { path, create } = await collection("old");
    const changes = [];
    const { watch, heard } = follow(api, path, { onCurrent: (current) => changes.push(current) });
    await eventually("a current view", () => watch.isCurrent());
    api.reconnect();
    await create("new");
    await eventually("the new one", () => heard.length === 2);
    expect(changes).toEqual([true]);
  });

  test("a watch whose version has expired lists again", async () => {
    const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } };
    const spec = {
      group: "late.example",
      scope: "Cluster",
      names: { kind: "Thing", plural: "things" },
      versions: [version],
    };
    const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    await admin.request({ method: "POST", path: crds, body: { metadata: { name: "things.late.example" }, spec } });
    const path = "/apis/late.example/v1/things";
    const create = (name: string) =>
      admin.request({
        method: "POST",
        path,
        body: { apiVersion: "late.example/v1", kind: "Thing", metadata: { name } },
      });
    await eventually("the CRD", async () => (await create("a")).kind === "ok");
    // The first watch asks for a version from before this type's history begins.
    const outcomes: unknown[] = [];
    const api = {
      request: admin.request.bind(admin),
      async stream(request, read) {
        const query = { ...request.query, ...(outcomes.length === 0 && { resourceVersion: "1" }) };
        const ended = await admin.stream({ ...request, query }, read);
        outcomes.push(ended.body);
        return ended;
      },
    };
    const { watch, heard } = follow(api, path);
    await eventually("the first watch to end", () => outcomes.length);
    expect(outcomes[0]).toMatchObject({ status: 410 });
    await create("b");
    await eventually("the new object", () => heard.length === 2 && watch.isCurrent());
    expect(heard).toEqual(["put a", "put b"]);
  });

  test("a refusal is reported, and tried again ever more slowly", async () => {
    const times: number[] = [];
    const { watch } = follow(admin, "/apis/none.example/v1/things", { onProblem: () => times.push(performance.now()) });
    expect(await watch.started).toMatchObject({ status: 404 });
    await eventually("three attempts", () => times.length >= 3);
    expect(times[2] - times[0]).toBeGreaterThan(400);
    expect(watch.isCurrent()).toBe(false);
  });
});
