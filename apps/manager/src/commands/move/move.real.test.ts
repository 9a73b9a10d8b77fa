import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { apiVersion, byType, inventoryLease, keyOf } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import { connectUntrusted } from "@hostwright/kube-watch";
import { installCrds, openKubernetesLeases, openKubernetesStore } from "@hostwright/kubernetes";
import { type Kube, kubeAvailable, startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { lockManager, openFileSecrets, openSqliteStore, StoreError } from "@hostwright/store-sqlite";
import { HetznerCloudSimulator, serve } from "@hostwright/testkit";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { documents, hostwright, writeFiles } from "../../../test/command.ts";
import { builtInProviders } from "../../providers.ts";
import { toEmbedded, toKubernetes } from "./directions.ts";
import { Fence, refuseIfFenced } from "./fence.ts";

describe.skipIf(!kubeAvailable())("move-state on a real API server", { timeout: 120_000 }, () => {
  const providers = byType(builtInProviders());
  let kube: Kube;
  let namespaces = 0;
  beforeAll(async () => {
    kube = await startKube({ controllers: [] });
    const admin = await connectUntrusted(kube.kubeconfigText);
    await installCrds(admin, providers).finally(() => admin.close());
  }, 300_000);
  afterAll(() => kube?.stop());

  /** A converged fleet in the embedded store, and an empty namespace. */
  async function setUp() {
    const dir = mkdtempSync(join(tmpdir(), "move-"));
    const state = join(dir, "state");
    const simulator = new HetznerCloudSimulator({ clock: systemClock, instant: true });
    const writes = [];
    const served = await serve({
      handle(request) {
        if (request.method !== "GET") writes.push(`${request.method} ${request.url}`);
        return simulator.handle(request);
      },
    });
    const namespace = `move-${namespaces++}`;
    const login = kube.login(kube.token, { namespace });
    const api = await connectUntrusted(login.kubeconfigText);
    await api.request({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: namespace } } });
    const cluster = openKubernetesStore(api);
    onTestFinished(async () => {
      await cluster.close();
      api.close();
      await served.close();
      rmSync(dir, { recursive: true });
    });
    const resource = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
    const spec = { provider: "cloud", hetznerCloud: simulator.hostBlock(1) };
    const inventory = [
      resource("HostProvider", "cloud", { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } }),
      resource("HostPool", "workers", { replicas: 2, template: { spec } }),
      resource("Host", "web", { ...spec, deletionPolicy: "Delete" }),
    ];
    const run = (...args) => hostwright([...args, "--state", state], { env: { KUBECONFIG: login.kubeconfig } });
    const sync = (resources, ...flags) => {
      writeFiles(dir, { "fleet.yaml": documents(resources) });
      return run("sync", join(dir, "fleet.yaml"), ...flags);
    };
    writeFiles(join(state, "secrets", "cloud"), simulator.secret(served.origin));
    expect((await sync(inventory)).status).toBe(0);
    writes.length = 0;
    const embedded = async () => {
      const store = await openSqliteStore(state, { mode: "readOnly" });
      return store.list().finally(() => store.close());
    };
    return { dir, state, api, cluster, embedded, inventory, run, sync, writes, simulator };
  }

  test("keys that are made in a namespace are never overwritten", async () => {
    const { run, api } = await setUp();
    const stored = async () => (await api.request({ path: `/api/v1/namespaces/${api.namespace}/secrets/main` })).body;
    expect((await run("keys", "main", "--kubernetes")).status).toBe(0);
    const made = await stored();
    expect(atob(made.data["ca.crt"])).toContain("BEGIN CERTIFICATE");
    expect([(await run("keys", "main", "--kubernetes")).status, await stored()]).toEqual([1, made]);
  });

  const essence = (resources) =>
    Object.fromEntries(
      resources.map((one) => [
        keyOf(one),
        [one.spec, one.status, one.metadata.finalizers, one.metadata.labels, one.metadata.annotations],
      ]),
    );

  test("there and back, each time with a sync that writes nothing to the provider", async () => {
    const { state, api, cluster, embedded, inventory, run, sync, writes } = await setUp();
    const before = essence(await embedded());
    const counts = { spent: [{ at: 1, count: 2, marked: 3 }] };
    const source = await openSqliteStore(state);
    await source.saveCounts("cloud", counts).finally(() => source.close());
    const moved = await run("move-state", "--to", "kubernetes");
    expect(moved, moved.stderr).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Moved 5 objects.*\nSecret \S+ is missing/),
    });
    expect(essence(await cluster.list())).toEqual(before);
    expect(await cluster.readCounts("cloud")).toEqual(counts);
    expect((await sync(inventory)).stderr).toContain("its state moved to namespace");
    expect((await run("move-state", "--to", "kubernetes", "--copy-secrets")).stdout).toMatch(/already.*\nCopied/);
    expect(await sync(inventory, "--kubernetes")).toMatchObject({ status: 0 });

    const token = readFileSync(join(state, "secrets", "cloud", "token"), "utf8");
    rmSync(join(state, "secrets"), { recursive: true });
    const inCluster = essence(await cluster.list());
    const back = await run("move-state", "--to", "embedded", "--copy-secrets");
    expect(back).toMatchObject({ status: 0, stderr: "" });
    expect(back.stdout).not.toContain(token);
    expect(essence(await embedded())).toEqual(inCluster);
    expect((await cluster.list()).flatMap(({ metadata }) => metadata.finalizers ?? [])).toEqual([]);
    expect(await sync(inventory)).toMatchObject({ status: 0 });

    // As Flux would, after the objects were deleted.
    await kube.kubectl(["-n", api.namespace, "delete", "hostproviders,hostpools,hosts", "--all"]);
    await kube.kubectl(["-n", api.namespace, "apply", "--server-side", "-f", "-"], documents(inventory));
    await expect(refuseIfFenced(api)).rejects.toThrow("its state is moved to the embedded store");
    const leases = await openKubernetesLeases(api, { identity: "late", clock: systemClock });
    leases.want([inventoryLease, "provider-cloud", "unfenced"]);
    await eventually("a free Lease", () => leases.holds("unfenced"));
    expect([leases.holds(inventoryLease), leases.holds("provider-cloud")]).toEqual([false, false]);
    await leases.close();

    expect(await run("move-state", "--to", "kubernetes")).toMatchObject({ status: 0, stderr: "" });
    const owners = await kube.kubectl([
      "-n",
      api.namespace,
      "get",
      "host",
      "web",
      "-o",
      "jsonpath={..manager}",
      "--show-managed-fields",
    ]);
    expect(owners).not.toContain("hostwright-inventory");
    expect(await sync(inventory, "--kubernetes")).toMatchObject({ status: 0 });
    expect(writes).toEqual([]);
  });

  test("it refuses a running manager, and a target with other state", async () => {
    const { dir, state, api, cluster, embedded, inventory, run } = await setUp();
    const refusal = async (to) => {
      const { status, stderr } = await run("move-state", "--to", to);
      expect(status).toBe(1);
      return stderr;
    };
    const lock = await lockManager(state);
    lock.want([inventoryLease]);
    expect(await refusal("kubernetes")).toContain("a manager is working on");
    await lock.close();
    const leases = await openKubernetesLeases(api, { identity: "busy", clock: systemClock, durationMs: 9000 });
    leases.want([inventoryLease]);
    await eventually("the Lease", () => leases.holds(inventoryLease));
    expect(await refusal("kubernetes")).toContain("the manager busy_");
    await leases.close();

    await cluster.apply(inventory);
    await cluster.saveStatus((await cluster.list())[0], { observedGeneration: 1 });
    expect(await refusal("kubernetes")).toContain("has state of its own");
    expect(await refusal("embedded")).toContain("has state of its own");
    await refuseIfFenced(api);
    expect(await embedded()).toHaveLength(5);
    expect(existsSync(join(dir, "state", "moving"))).toBe(false);
  });

  test("cut off at any step, at most one store acts, and running it again finishes", async () => {
    const { state, api, cluster, embedded } = await setUp();
    const before = essence(await embedded());
    const secrets = openFileSecrets(join(state, "secrets"));
    onTestFinished(() => secrets.close());

    async function attempt(direction, steps) {
      const fence = await Fence.open(api);
      const underWay = [];
      const cutting = (target, methods) =>
        new Proxy(target, {
          get(_, name) {
            if (typeof target[name] !== "function") return target[name];
            return (...args) => {
              if (methods.includes(name) && steps-- <= 0) return Promise.reject(new Error("cut off"));
              underWay.push(target[name](...args));
              return underWay.at(-1);
            };
          },
        });
      const store = cutting(cluster, ["apply", "putMember", "setFinalizer", "saveStatus", "saveSource", "readSource"]);
      const places = {
        cluster: { name: "cluster", store, fence: cutting(fence, ["raise", "lower"]) },
        embedded: { name: "here", dir: state },
      };
      const error = await direction({ providers, secrets, ...places }).then(
        () => undefined,
        (thrown) => thrown,
      );
      await Promise.allSettled(underWay);
      const fenced = fence.reason !== undefined;
      fence.close();
      if (error) expect(error.message).toContain("cut off");
      return { done: !error, fenced };
    }

    for (const direction of [toKubernetes, toEmbedded]) {
      let steps = 1;
      for (let done = false; !done; steps++) {
        const result = await attempt(direction, steps);
        const retired = await embedded().then(
          () => false,
          (error) => error instanceof StoreError,
        );
        expect(result.fenced || retired).toBe(true);
        done = result.done;
      }
      expect(steps).toBeGreaterThan(4);
      expect(essence(direction === toKubernetes ? await cluster.list() : await embedded())).toEqual(before);
    }
  });
});
