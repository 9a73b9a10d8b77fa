import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { ironicAvailable, startIronic } from "@hostwright/lab/ironic";
import { kubeAvailable, startKube } from "@hostwright/lab/kube";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { documents, hostwright, launch, withoutProgress, writeFiles } from "../command.ts";

let ironic;
const sandbox = new Sandbox("main-job");
let machines = 0;

function metal(name, spec = {}, block = {}) {
  const bootMac = `52:54:00:00:00:${(++machines).toString(16).padStart(2, "0")}`;
  const image = { url: "http://127.0.0.1:1/image.qcow2", checksum: "5a".repeat(32) };
  return {
    apiVersion,
    kind: "Host",
    metadata: { name },
    spec: { provider: "metal", ...spec, ironic: { driver: "fake-hardware", bootMac, image, ...block } },
  };
}

const overwriteUntil = new Date(Date.now() + 3_600_000).toISOString();
const providerOf = (fleet, more = { overwriteUntil }) => ({
  apiVersion,
  kind: "HostProvider",
  metadata: { name: "metal" },
  spec: { type: "ironic", fleet, secretRef: { name: "metal" }, listingInterval: "1s", ...more },
});
const many = (prefix, count) => Array.from({ length: count }, (_, index) => metal(`${prefix}-${index + 1}`));
const diskSteps = () => ironic.steps().filter(({ step }) => ["clean", "deploy", "teardown"].includes(step)).length;

async function states(prefix) {
  const { nodes } = await ironic.request("GET /v1/nodes");
  return nodes.filter(({ name }) => name.startsWith(prefix)).map((node) => node.provision_state);
}

/** A Git repository with a fleet of its own, and the flags that go with it. */
function site(fleet, hosts) {
  const dir = join(sandbox.dir, fleet);
  const repository = join(dir, "git");
  const state = join(dir, "state");
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: repository, stdio: "pipe" });
  function commit(files = {}) {
    writeFiles(repository, files);
    git("add", "-A");
    git("commit", "-m", "change");
  }
  writeFiles(join(dir, "secrets/metal"), ironic.secret);
  writeFiles(repository, { "provider.yaml": documents([providerOf(fleet)]) });
  git("init");
  commit({ "hosts.yaml": documents(hosts) });
  const url = `file://${repository}`;
  const flags = ["--state", state, "--secrets", join(dir, "secrets")];
  const status = async () => JSON.parse((await hostwright(["status", "-o", "json", "--state", state])).stdout).items;
  return { repository, state, url, flags, commit, status, sync: () => hostwright(["sync", url, ...flags]) };
}

const quiet = ["--metrics-address", "0", "--web-address", "off", "--interval", "200ms"];

async function stop(manager) {
  manager.child.kill("SIGTERM");
  expect(await manager.ended).toBe(0);
}

describe.skipIf(!ironicAvailable())("on real Ironic", () => {
  beforeAll(async () => {
    ironic = await startIronic({ auth: "http_basic" });
  });
  afterAll(() => Promise.all([ironic?.stop(), sandbox.stop()]));

  test("sync provisions eight hosts, and a rerun, moved files or lost state touch no disk", async () => {
    const { sync, commit, repository, state, url, flags } = site("sync", many("sync", 8));
    const first = launch(["sync", url, ...flags]);
    expect([await first.ended, first.stdout]).toEqual([0, expect.stringContaining("8 Provisioned")]);
    expect(withoutProgress(first.stderr)).toBe("");
    expect(await states("sync")).toEqual(Array(8).fill("active"));
    const steps = diskSteps();
    expect(steps).toBe(16);

    expect((await sync()).status).toBe(0);
    renameSync(join(repository, "hosts.yaml"), join(repository, "racks.yml"));
    commit();
    expect((await sync()).status).toBe(0);
    rmSync(state, { recursive: true });
    expect((await sync()).status).toBe(0);
    expect(diskSteps()).toBe(steps);
  });

  test("a broken commit or an unreachable repository changes nothing, and is reported", async () => {
    const hosts = [metal("git-1", { deletionPolicy: "Delete" })];
    const { sync, commit, repository, state, url, flags, status } = site("git", hosts);
    const manager = launch(["run", url, ...flags, ...quiet]);
    await eventually("the host", async () => (await status())[0]?.status.phase === "Provisioned");
    const steps = diskSteps();
    expect(await sync()).toMatchObject({ status: 1, stderr: expect.stringContaining("another manager") });

    commit({ "hosts.yaml": documents(hosts).replace('"Host"', '"Hots"') });
    await eventually("the report", () => /hosts\.yaml:1:\d+.*Host/.test(manager.stdout));
    expect((await hostwright(["status", "--state", state])).stdout).toContain("hosts.yaml:1:");
    renameSync(repository, `${repository}.away`);
    await eventually("the second report", () => manager.stdout.split("BadRevision").length > 2);
    await stop(manager);
    expect((await sync()).status).toBe(1);
    expect([diskSteps(), await states("git"), (await status()).length]).toEqual([steps, ["active"], 1]);
  });

  test("each of Ironic's failures shows in its own words, and ends once its cause is gone", async () => {
    const causes = {
      deploy: "deploy failed",
      clean: "clean failed",
      inspect: "inspect failed",
      verify: "enroll",
      teardown: "error",
    };
    const hosts = Object.keys(causes).map((step) => metal(`fail-${step}`, {}, { inspect: step === "inspect" }));
    const locked = metal("fail-lock");
    const { commit, state, url, flags, status } = site("fail", [...hosts, locked]);
    const messageOf = async (name) =>
      (await status()).find(({ metadata }) => metadata.name === name)?.status?.conditions?.[0].message;
    for (const step of Object.keys(causes)) ironic.script(`fail-${step}`, step, "fail");
    const manager = launch(["run", url, ...flags, ...quiet]);
    await eventually(
      "two to run",
      async () => (await status()).filter((host) => host.status?.phase === "Provisioned").length === 2,
    );

    // A power change that does not end holds the node's lock.
    ironic.script("fail-lock", "power", "hold");
    await ironic.request("PUT /v1/nodes/fail-lock/states/power", { target: "rebooting" });
    for (const host of [hosts.at(-1), locked]) host.spec.state = "Available";
    commit({ "hosts.yaml": documents([...hosts, locked]) });
    for (const [step, nodeState] of Object.entries(causes)) {
      await eventually(`the words of ${step}`, async () =>
        (await messageOf(`fail-${step}`))?.includes(`scripted ${step} failure`),
      );
      await eventually(nodeState, async () => (await states(`fail-${step}`))[0] === nodeState);
    }
    await eventually("the lock", async () => /locked by/.test(await messageOf("fail-lock")));

    ironic.script("fail-lock", "power", undefined);
    for (const step of Object.keys(causes)) {
      ironic.script(`fail-${step}`, step, undefined);
      await hostwright(["retry", `fail-${step}`, "--state", state]);
    }
    await eventually("all to recover", async () =>
      (await status()).every((host) => host.status.conditions[0].status === "True"),
    );
    await stop(manager);
    const { nodes } = await ironic.request("GET /v1/nodes?maintenance=true");
    expect([(await states("fail")).sort(), nodes]).toEqual([
      ["active", "active", "active", "active", "available", "available"],
      [],
    ]);
  });

  test.skipIf(!kubeAvailable())(
    "the same files become Ready in a cluster, applied by kubectl or pulled from Git",
    async () => {
      const kube = await startKube({ controllers: [] });
      try {
        await kube.kubectl(["apply", "--server-side", "-f", "-"], (await hostwright(["crds"])).stdout);
        await kube.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
        for (const [namespace, pulled] of [
          ["applied", false],
          ["pulled", true],
        ]) {
          const { repository, url, state } = site(namespace, many(namespace, 3));
          const kubectl = (...args) => kube.kubectl(["-n", namespace, ...args]);
          await kubectl("create", "namespace", namespace);
          await kubectl(
            "create",
            "secret",
            "generic",
            "metal",
            ...Object.entries(ironic.secret).map(([key, value]) => `--from-literal=${key}=${value}`),
          );
          const source = pulled ? [url, "--state", state] : [];
          const manager = launch(["run", ...source, "--kubernetes", "-n", namespace, ...quiet], {
            env: { KUBECONFIG: kube.kubeconfig },
          });
          if (pulled)
            await eventually(
              "the hosts",
              async () => (await kubectl("get", "hosts", "-o", "name")).trim().split("\n").length === 3,
            );
          else await kubectl("apply", "-f", repository);
          await kubectl("wait", "--for=condition=Ready", "hosts", "--all", "--timeout=60s");
          expect(await states(namespace)).toEqual(["active", "active", "active"]);
          await stop(manager);
          expect(await kubectl("get", "events")).toContain("Provisioned");
          expect(manager.stdout).not.toMatch(/"level":"(warn|error)"/);
        }
      } finally {
        await kube.stop();
      }
    },
  );

  test("after Ironic loses its database, running hosts are adopted with the store and held without it", async () => {
    const { sync, commit, state, status } = site("lost", many("lost", 2));
    expect((await sync()).status).toBe(0);
    const [steps, ids] = [diskSteps(), (await status()).map((host) => host.status.providerID)];
    commit({ "provider.yaml": documents([providerOf("lost", {})]) });
    await ironic.dropDatabase();
    expect((await sync()).status).toBe(0);
    expect([await states("lost"), (await status()).map((host) => host.status.providerID)]).toEqual([
      ["active", "active"],
      ids,
    ]);

    await ironic.dropDatabase();
    rmSync(state, { recursive: true });
    expect(await sync()).toMatchObject({ status: 2, stdout: expect.stringContaining("UnknownMachine") });
    expect([await states("lost"), diskSteps()]).toEqual([["manageable", "manageable"], steps]);
  });
});
