import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { fluxOn } from "../../test/flux.ts";
import { host, installLenientCrds, type Lab, startLab } from "../../test/store-lab.ts";
import { collectionPath } from "../paths.ts";
import { openKubernetesStore } from "./store.ts";

const [ceph, etcd] = ["ceph", "etcd"].map((name) => `hold.hostwright.dev/${name}`);
const db = host("db");

describe.skipIf(!kubeAvailable())("a hook on a Host that Flux applies", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab();
    await installLenientCrds(lab);
  });
  afterAll(() => lab?.stop());

  /** @param beforeWrite Runs ahead of each of the store's writes, and may answer in the server's place. */
  async function open({ keepHooks = true, beforeWrite = async () => undefined } = {}) {
    const api = await lab.newNamespace();
    const hosts = collectionPath(api.namespace, "Host");
    const writes = [];
    const send = api.request.bind(api);
    api.request = async (sent) => {
      if (sent.method !== "PATCH") return send(sent);
      const result = (await beforeWrite()) ?? (await send(sent));
      writes.push(result.kind);
      return result;
    };
    const problems = [];
    const onProblem = (message) => problems.push(message);
    const store = openKubernetesStore(api, { keepHooks, onProblem });
    onTestFinished(() => store.close());
    const flux = fluxOn(lab.admin, hosts);
    await flux.apply(db);
    let heard;
    await store.subscribe(({ resource }) => (heard = resource));
    const kubectl = (args, input?) => lab.kube.kubectl([...args, "-n", api.namespace], input);
    return {
      ...{ flux, kubectl, writes, problems },
      annotate: (...changes) => kubectl(["annotate", "--overwrite", "host", "db", ...changes]),
      written: (count) => eventually("the store's write", () => writes.filter((kind) => kind === "ok").length >= count),
      heardOf: ({ metadata }) =>
        eventually("the store to hear", () => heard.metadata.resourceVersion === metadata.resourceVersion),
      hooks: async () => (await store.list())[0]?.metadata.annotations ?? {},
    };
  }

  test("is stripped while nothing keeps it", async () => {
    const { flux, annotate, hooks, writes } = await open({ keepHooks: false });
    await annotate(`${ceph}=`);
    await flux.reconcile(db);
    expect([await hooks(), writes]).toEqual([{}, []]);
  });

  test("survives, at one write for each change, until kubectl lifts it", async () => {
    const { flux, annotate, written, hooks, writes, heardOf } = await open();
    await annotate(`${ceph}=`, "note=mine");
    await written(1);
    await flux.reconcile(db);
    await annotate(`${etcd}=destroy`);
    await written(2);
    await annotate(`${ceph}=destroy`);
    await written(3);
    for (const _round of [1, 2]) await flux.reconcile(db);
    expect(await hooks()).toEqual({ [ceph]: "destroy", [etcd]: "destroy" });

    await annotate(`${ceph}-`);
    await heardOf(await flux.reconcile(db));
    expect([await hooks(), writes]).toEqual([{ [etcd]: "destroy" }, ["ok", "ok", "ok"]]);
  });

  test("survives when kubectl set it by a server-side apply", async () => {
    const { flux, kubectl, written, hooks } = await open();
    const manifest = { ...host("db", {}, { annotations: { [ceph]: "" } }), spec: undefined };
    await kubectl(["apply", "--server-side", "-f", "-"], JSON.stringify(manifest));
    await written(1);
    await flux.reconcile(db);
    expect(await hooks()).toEqual({ [ceph]: "" });
  });

  test.each([
    ["Flux", ({ flux }, body) => flux.reconcile(body)],
    ["kubectl apply", ({ kubectl }, body) => kubectl(["apply", "-f", "-"], JSON.stringify(body))],
    [
      "a server-side apply",
      ({ kubectl }, body) => kubectl(["apply", "--server-side", "-f", "-"], JSON.stringify(body)),
    ],
  ])("goes with Git when it came from Git by %s", async (_how, apply) => {
    const site = await open();
    await apply(site, host("db", {}, { annotations: { [ceph]: "" } }));
    await site.annotate(`${etcd}=`);
    await site.written(1);
    await apply(site, db);
    expect(await site.hooks()).toEqual({ [etcd]: "" });
  });

  /** Lets something happen between the store's sight of a hook and its first write. */
  async function raced(meanwhile) {
    let first = true;
    const site = await open({
      async beforeWrite() {
        if (!first) return undefined;
        first = false;
        return meanwhile(site);
      },
    });
    await site.annotate(`${ceph}=`);
    await eventually("the first write", () => site.writes.length > 0);
    return site;
  }

  test("survives when Flux's clean-up overtakes the store", async () => {
    const { flux, written, hooks } = await raced(({ flux }) => flux.cleanUp("db"));
    await written(1);
    await flux.apply(db);
    expect(await hooks()).toEqual({ [ceph]: "" });
  });

  test("survives a write that fails", async () => {
    const { flux, written, hooks, problems } = await raced(() => ({ kind: "unanswered", message: "timed out" }));
    await written(1);
    await flux.reconcile(db);
    expect([await hooks(), problems]).toEqual([{ [ceph]: "" }, [expect.stringMatching(/Host db.*timed out/)]]);
  });

  test.each([
    ["it is lifted", ({ annotate }) => annotate(`${ceph}-`), "host.hostwright.dev/db\n"],
    ["its Host is deleted", ({ kubectl }) => kubectl(["delete", "host", "db"]), ""],
  ])("is not brought back when %s first", async (_what, meanwhile, left) => {
    const { hooks, kubectl, writes } = await raced((site) => meanwhile(site).then(() => undefined));
    expect([writes, await hooks(), await kubectl(["get", "hosts", "-o", "name"])]).toEqual([["refused"], {}, left]);
  });
});
