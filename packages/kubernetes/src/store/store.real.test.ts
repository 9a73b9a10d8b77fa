import { apiVersion, finalizer, poolLabel } from "@hostwright/core";
import { contentTypes } from "@hostwright/kube-watch";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { storeContract } from "@hostwright/testkit";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { host, installLenientCrds, type Lab, pool, startLab } from "../../test/store-lab.ts";
import { collectionPath } from "../paths.ts";
import { openKubernetesStore } from "./store.ts";

const status = { observedGeneration: 1, serverId: "7", record: { intent: { token: "t" }, history: [{ at: 1 }] } };
const nothing = { changed: 0, pruned: 0, problems: [] };

describe.skipIf(!kubeAvailable())("the store, under the shipped RBAC rules", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ audit: true });
    await installLenientCrds(lab);
  });
  afterAll(() => lab?.stop());

  async function open(given?) {
    const api = given ?? (await lab.newNamespace());
    const store = openKubernetesStore(api);
    onTestFinished(() => store.close());
    const hosts = collectionPath(api.namespace, "Host");
    const heard = [];
    return {
      api,
      store,
      hosts,
      heard,
      subscribe: () => store.subscribe((change) => heard.push(change)),
      read: async (name) => (await store.list()).find(({ metadata }) => metadata.name === name),
      edit: async (name, body) =>
        expect(await lab.admin.request({ method: "PATCH", path: `${hosts}/${name}`, body })).toMatchObject({
          kind: "ok",
        }),
    };
  }

  const contract = storeContract(async () => openKubernetesStore(await lab.newNamespace()), { providerType: "toy" });
  for (const { name, run } of contract) test(name, run);

  test("a manager that has lost its lease neither applies nor prunes", async () => {
    const { store } = await open();
    await store.apply([host("a")]);
    for (const revision of [[host("a"), host("b")], []])
      expect((await store.apply(revision, () => "the lease is lost")).problems.join()).toContain("the lease is lost");
    expect((await store.list()).map(({ metadata }) => metadata.name)).toEqual(["a"]);
  });

  test("each write is one request and one notice, and a restart writes nothing", async () => {
    const { api, store, heard, subscribe, edit } = await open();
    const revision = [host("a", { toy: { image: "x" } }, { labels: { rack: "1" } })];
    await subscribe();
    await store.apply(revision);
    await store.saveStatus(heard.at(-1).resource, status);
    await store.setFinalizer(heard.at(-1).resource, true);
    await store.saveSource({ source: "git" });
    const restarted = (await open(api)).store;
    expect(await restarted.apply(revision)).toEqual(nothing);
    await restarted.saveSource({ source: "git" });
    await edit("a", { metadata: { labels: { last: "yes" } } });
    await eventually("the edit", () => heard.at(-1).resource.metadata.labels.last);
    expect(heard).toHaveLength(4);
    expect(heard.at(-1).resource.status).toEqual(status);
    expect(heard.at(-1).resource.metadata).not.toHaveProperty("managedFields");
    const writes = lab.kube
      .auditLog()
      .filter(({ user, objectRef }) => user.username.endsWith(":manager") && objectRef?.namespace === api.namespace)
      .filter(({ verb }) => !["get", "list", "watch"].includes(verb));
    expect(writes.map(({ verb }) => verb).sort()).toEqual(["patch", "patch", "patch", "patch"]);
  });

  test("the engine's writes leave another applier owning its fields", async () => {
    const { hosts, store, read } = await open();
    const request = {
      method: "PATCH",
      path: `${hosts}/a`,
      query: { fieldManager: "flux" },
      contentType: contentTypes.apply,
    };
    await lab.admin.request({ ...request, body: host("a", { paused: true }, { labels: { rack: "1" } }) });
    await store.saveStatus(await read("a"), status);
    await store.setFinalizer(await read("a"), true);
    await lab.admin.request({ ...request, body: host("a") });
    const { spec, metadata } = await read("a");
    expect([spec, metadata.labels, metadata.finalizers]).toEqual([{ provider: "cloud" }, undefined, [finalizer]]);
  });

  test("apply repairs changed and added fields, and leaves other people's metadata", async () => {
    const { store, read, edit } = await open();
    const revision = [host("a", { powered: true }, { labels: { rack: "1" } })];
    await store.apply(revision);
    for (const spec of [{ powered: false }, { deletionPolicy: "Delete" }, { powered: null }]) {
      await edit("a", { spec });
      expect(await store.apply(revision)).toEqual({ ...nothing, changed: 1 });
      expect((await read("a")).spec).toEqual(revision[0].spec);
    }
    await edit("a", { metadata: { labels: { rack: "2", team: "x" } } });
    await store.apply(revision);
    expect((await read("a")).metadata.labels).toEqual({ rack: "1", team: "x" });
    expect(await store.apply(revision)).toEqual(nothing);
  });

  test("apply prunes neither a copy of its object nor a member", async () => {
    const { store, hosts, read } = await open();
    const bare = { apiVersion, kind: "HostCluster", metadata: { name: "bare" }, spec: {} };
    await store.apply([host("a", {}, { labels: { rack: "1" } }), bare]);
    const { labels, annotations } = (await read("a")).metadata;
    await lab.create(hosts, host("copy", {}, { labels, annotations }));
    await store.putMember(host("member", {}, { labels: { [poolLabel]: "p" }, ownerReferences: [{ name: "p" }] }));
    expect((await read("member")).metadata).not.toHaveProperty("ownerReferences");
    expect(await store.apply([bare])).toEqual({ ...nothing, pruned: 1 });
    expect(await store.apply([])).toEqual({ ...nothing, pruned: 1 });
    expect((await store.list()).map(({ metadata }) => metadata.name)).toEqual(["copy", "member"]);
  });

  test.each([3, 300])("a revision of %i that the server refuses in part changes nothing", async (size) => {
    const { store } = await open();
    await store.apply([host("old"), host("h0")]);
    const before = await store.list();
    const good = Array.from({ length: size }, (_, index) => host(`h${index}`, { paused: true }));
    const applied = await store.apply([...good, host("bad", { misspelt: true })]);
    expect(applied).toEqual({ ...nothing, problems: [expect.stringMatching(/^Host\/bad: .*misspelt/)] });
    expect(await store.list()).toEqual(before);
  });

  test("a pool that leaves replicas out has a scale, and still reads as leaving them out until it is scaled", async () => {
    const { api, store, read } = await open();
    const path = `${collectionPath(api.namespace, "HostPool")}/p/scale`;
    await store.apply([pool("p")]);
    for (const assumedReplicas of [3, 4]) {
      await store.saveStatus(await read("p"), { observedGeneration: 1, replicas: 2, assumedReplicas });
      expect((await lab.admin.request({ path })).body).toMatchObject({ spec: { replicas: assumedReplicas } });
      expect((await read("p")).spec).toEqual(pool("p").spec);
      expect(await store.apply([pool("p")])).toEqual(nothing);
    }
    await store.apply([pool("p", { replicas: 4 })]);
    expect((await read("p")).spec.replicas).toBe(4);

    await store.apply([pool("q")]);
    await store.saveStatus(await read("q"), { observedGeneration: 1, assumedReplicas: 3 });
    await lab.kube.kubectl(["scale", "hostpool/q", "--current-replicas=3", "--replicas=5", "-n", api.namespace]);
    await store.saveStatus(await read("q"), { observedGeneration: 2, assumedReplicas: 3 });
    expect((await read("q")).spec.replicas).toBe(5);
  });

  test("a pool has a scale before it has a status, whoever applied it", async () => {
    const { api, read } = await open();
    const pools = collectionPath(api.namespace, "HostPool");
    const store = openKubernetesStore(api, { keepScales: true });
    onTestFinished(() => store.close());
    await lab.create(pools, pool("early"));
    await store.subscribe(() => {});
    await lab.create(pools, pool("late"));
    await store.apply([pool("own")]);
    for (const name of ["early", "late", "own"]) {
      const path = `${pools}/${name}/scale`;
      const scale = await eventually("its scale", async () => (await lab.admin.request({ path })).body);
      expect([scale.kind, scale.spec.replicas ?? 0]).toEqual(["Scale", 0]);
      expect(await read(name)).toMatchObject({ spec: pool(name).spec, metadata: { generation: 2 } });
      expect((await read(name)).spec.replicas).toBeUndefined();
    }
    expect(await store.apply([pool("own")])).toEqual(nothing);
  });

  test("replicas that the inventory leaves out stay as they are", async () => {
    const { api, store, read } = await open();
    const scale = (count) => lab.kube.kubectl(["scale", "hostpool/p", `--replicas=${count}`, "-n", api.namespace]);
    await store.apply([pool("p")]);
    await scale(5);
    expect(await store.apply([pool("p")])).toEqual(nothing);
    await store.apply([pool("p", { paused: true })]);
    expect((await read("p")).spec).toMatchObject({ replicas: 5, paused: true });
    await store.apply([pool("p", { replicas: 2 })]);
    await store.apply([pool("p", { paused: false })]);
    expect((await read("p")).spec).toMatchObject({ replicas: 2, paused: false });
  });

  test("a withdrawn removal is one change that keeps the record, the holds and the finalizer", async () => {
    const { store, heard, subscribe, read } = await open();
    await subscribe();
    await store.apply([host("a", {}, { labels: { old: "1" } })]);
    await store.saveStatus(await read("a"), status);
    await store.setFinalizer(await read("a"), true);
    await store.annotate(host("a"), { "hold.hostwright.dev/ceph": "" });
    await store.apply([]);
    heard.length = 0;
    expect(await store.apply([host("a")])).toEqual({ ...nothing, changed: 1 });
    const back = await read("a");
    expect(back).toMatchObject({ status, metadata: { finalizers: [finalizer] } });
    expect([back.metadata.labels?.old, back.metadata.annotations]).toEqual([
      undefined,
      { "hold.hostwright.dev/ceph": "" },
    ]);
    expect(heard).toEqual([{ kind: "put", resource: back }]);
    expect(await store.apply([host("a")])).toEqual(nothing);
  });

  test("another finalizer stays, and is named when it blocks a withdrawal", async () => {
    const { store, read, edit } = await open();
    await store.apply([host("a")]);
    await edit("a", { metadata: { finalizers: ["example.com/backup"] } });
    await store.setFinalizer(await read("a"), true);
    await store.apply([]);
    expect((await store.apply([host("a")])).problems).toEqual([expect.stringContaining("example.com/backup")]);
    expect((await read("a")).metadata.finalizers).toEqual(["example.com/backup"]);
  });

  test("while the server is away nothing is known, and afterwards removals are told", async () => {
    const { proxy, api } = await lab.proxied((await lab.newNamespace()).namespace);
    const { store, hosts, heard, subscribe } = await open(api);
    await store.apply([host("a")]);
    await subscribe();
    proxy.set("reset");
    await eventually("the break to be noticed", () => !store.isCurrent());
    expect((await store.saveStatus(heard[0].resource, status)).kind).toBe("failed");
    expect((await store.apply([])).problems).toEqual([expect.stringContaining("cannot read")]);
    await expect(store.isTerminating()).rejects.toThrow("cannot tell");
    await lab.admin.request({ method: "DELETE", path: `${hosts}/a` });
    proxy.set("pass");
    await eventually("a current view", () => store.isCurrent());
    expect(heard.map(({ kind }) => kind)).toEqual(["put", "removed"]);
  });

  test("closing sends the Events that wait", async () => {
    const { api, store, read } = await open();
    await store.apply([host("a")]);
    const a = await read("a");
    for (let index = 0; index < 10; index++)
      store.emit(a, { type: "Warning", reason: "Failed", message: `no. ${index}` });
    await store.close();
    const described = await lab.kube.kubectl(["describe", "host/a", "-n", api.namespace]);
    expect(described.match(/Warning +Failed .* no\. \d/g)).toHaveLength(10);
  });

  test("a source with more problems than a ConfigMap holds is abridged", async () => {
    const { store } = await open();
    await store.saveSource({ source: "git", problems: Array(10_000).fill("x".repeat(200)) });
    expect((await store.readSource())?.problems?.at(-1)).toBe("and 9900 more");
  });

  test("a namespace that is being removed is noticed", async () => {
    const { api, store } = await open();
    await lab.admin.request({ method: "DELETE", path: `/api/v1/namespaces/${api.namespace}` });
    expect(await store.isTerminating()).toBe(true);
  });
});
