import { once } from "node:events";
import { request } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { HetznerCloudSimulator, serveTransport, transportTo } from "@hostwright/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect, makeKeys } from "../../../../packages/autoscaler/test/client.ts";
import { documents, hostwright, writeFiles } from "../command.ts";
import { autoscalerRound } from "./autoscaler-loop.ts";
import { type ClusterLab, readiness, resource, startClusterLab } from "./cluster-lab.ts";

const provider = { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" }, maxCreate: 2, maxDestroy: 2 };
const hetznerCloud = { serverType: "cx23", image: "debian-13", location: "fsn1" };
const template = { spec: { provider: "cloud", node: { cluster: "main" }, hetznerCloud } };
const pool = { autoscaling: { min: 0, max: 30 }, template };
const serving = ["--autoscaler-secret", "autoscaler", "--autoscaler-address", "0"];

let lab: ClusterLab;

const nodeNames = async () => (await lab.call("GET", "/api/v1/nodes")).items.map(({ metadata }) => metadata.name);

/** A cloud whose servers register as Nodes. */
async function startCloud({ onTestFinished }) {
  const simulator = new HetznerCloudSimulator({ clock: Date, instant: true });
  const served = await serveTransport(transportTo(simulator));
  const registered = new Set();
  const register = () =>
    Promise.all(
      simulator.servers().map(({ id, name }) => {
        const node = { metadata: { name }, status: { conditions: [{ type: "Ready", status: "True" }] } };
        return registered.has(id) || (registered.add(id) && lab.call("POST", "/api/v1/nodes", node));
      }),
    );
  onTestFinished(async () => {
    await served.close();
    await lab.call("DELETE", "/api/v1/nodes");
  });
  return { simulator, register, secret: simulator.secret(served.origin) };
}

async function clientOf({ onTestFinished }, manager, keys) {
  const { url } = await eventually("the port", () =>
    manager.log().find(({ msg }) => /^Serving cluster-auto/.test(msg)),
  );
  const client = connect(url, keys);
  onTestFinished(client.close);
  await eventually("the pool", async () => (await client.call("NodeGroups")).nodeGroups.length > 0);
  await eventually("the pool's template", () => client.call("NodeGroupTemplateNodeInfo", { id: "workers" }));
  return client;
}

/** From 0 to 20 and back to 2. The rounds go to each of the clients in turn. */
async function growAndShrink({ simulator, register }, clients) {
  let turn = 0;
  const roundsUntil = (what, load, done) =>
    eventually(
      what,
      async () => {
        await register();
        // The autoscaler's rounds are ten seconds apart, which gives every replica time to hear of the last.
        const targets = await Promise.all(clients.map(({ call }) => call("NodeGroupTargetSize", { id: "workers" })));
        if (targets.some(({ targetSize }) => targetSize !== targets[0].targetSize)) return false;
        const round = await autoscalerRound(clients[turn++ % clients.length], lab, load);
        return done(round) && round;
      },
      120_000,
    );
  const hasNodes =
    (count) =>
    ({ targetSize, instances, members }) =>
      [targetSize, instances.length, members.length].every((it) => it === count) &&
      members.every(({ providerID }) =>
        instances.some(({ id, status }) => id === providerID && status.instanceState === 1),
      );
  await roundsUntil("no Nodes", { pods: 0 }, hasNodes(0));
  const { members } = await roundsUntil("20 Nodes", { pods: 40 }, hasNodes(20));
  // A pool that chose by itself would keep neither of these.
  const busy = [members[3].name, members[11].name];
  await roundsUntil("2 Nodes", { pods: 4, isUnneeded: ({ name }) => !busy.includes(name) }, hasNodes(2));
  expect(await nodeNames()).toEqual(busy);
  expect(
    simulator
      .servers()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(busy);
  const count = (kind) => simulator.deeds.filter((deed) => deed.kind === kind).length;
  expect([count("create"), count("delete")]).toEqual([20, 18]);

  const gone = members.filter(({ name }) => !busy.includes(name));
  await clients[0].call("NodeGroupDeleteNodes", { id: "workers", nodes: gone });
  expect(await clients[0].call("NodeGroupTargetSize", { id: "workers" })).toEqual({ targetSize: 2 });
  return { roundsUntil, hasNodes };
}

async function expectHistory(flags, env?) {
  const { items } = JSON.parse((await hostwright(["history", "-o", "json", ...flags], { env })).stdout);
  expect(items.map(({ action, actor }) => `${action} by ${actor}`).sort()).toEqual([
    ...Array(20).fill("create by cluster-autoscaler"),
    ...Array(18).fill("delete by cluster-autoscaler"),
  ]);
}

describe.skipIf(!kubeAvailable())("the built command under a client of the autoscaler's protocol", () => {
  const {
    secret,
    clients: [keys],
  } = makeKeys("cluster-autoscaler");
  beforeAll(async () => {
    lab = await startClusterLab([]);
  });
  afterAll(() => lab?.stop());

  test("with custom resources, either of two replicas takes a pool from 0 to 20 and back to 2", async (context) => {
    const [cloud, fleet] = await Promise.all([startCloud(context), lab.namespace(context, "replicas")]);
    await fleet.addSecret("cloud", cloud.secret);
    await fleet.addSecret("autoscaler", secret);
    await fleet.create("HostProvider", "cloud", provider);
    await fleet.create("HostCluster", "main", {});
    await fleet.create("HostPool", "workers", { replicas: 5, template });
    const scale = (to) => lab.kube.kubectl(["-n", "replicas", "scale", "hostpool/workers", `--replicas=${to}`]);
    await scale(7);
    await fleet.patch("HostPool", "workers", { spec: pool });
    const managers = [fleet.run(...serving), fleet.run(...serving)];
    const clients = await Promise.all(managers.map((manager) => clientOf(context, manager, keys)));
    const { roundsUntil, hasNodes } = await growAndShrink(cloud, clients);
    await expectHistory(["--kubernetes", "--namespace", "replicas"], { KUBECONFIG: lab.kube.kubeconfig });
    expect(managers.flatMap((manager) => manager.complaints())).toEqual([]);

    await eventually(
      "the scale to show the size",
      async () => (await fleet.get("HostPool", "workers")).spec.replicas === 2,
    );
    await expect(scale(1)).rejects.toThrow("cluster-autoscaler sets the size");

    cloud.simulator.setStock("cx23", "fsn1", false);
    const { failed } = await roundsUntil("no stock", { pods: 6 }, (round) => round.failed.length > 0);
    expect(failed.map(({ status }) => status.errorInfo)).toMatchObject([
      { errorCode: "Capacity", instanceErrorClass: 1 },
    ]);
    await roundsUntil("the request to be given up", { pods: 4 }, hasNodes(2));
    await eventually("Ready", async () => readiness(await fleet.get("HostPool", "workers")).status === "True");
  });

  test("with a folder and the embedded store, so does one manager", async (context) => {
    const cloud = await startCloud(context);
    const [inventory, secrets, state] = ["inventory", "secrets", "state"].map((name) => join(lab.kube.dir, name));
    const cluster = resource("HostCluster", "main", { secretRef: { name: "main" } });
    const fleet = [resource("HostProvider", "cloud", provider), cluster, resource("HostPool", "workers", pool)];
    writeFiles(inventory, { "fleet.yaml": documents(fleet) });
    writeFiles(join(secrets, "cloud"), cloud.secret);
    writeFiles(join(secrets, "main"), { kubeconfig: lab.login.kubeconfigText });
    const manager = lab.run(context, [inventory, "--secrets", secrets, "--state", state, ...serving]);
    await eventually("the warning", () => manager.complaints().some(({ reason }) => reason === "AutoscalerSecret"));
    writeFiles(join(secrets, "autoscaler"), secret);
    const client = await clientOf(context, manager, keys);
    await growAndShrink(cloud, [client]);
    await expectHistory(["--state", state]);

    // The API server reads the template with the same code as the autoscaler.
    const { nodeBytes } = await client.call("NodeGroupTemplateNodeInfo", { id: "workers" });
    expect(await asTheApiServerReadsIt(nodeBytes)).toMatchObject({
      metadata: { labels: { "kubernetes.io/arch": "amd64" } },
      status: { capacity: { cpu: "2", memory: "4Gi", pods: "110" }, allocatable: { memory: "3791Mi" } },
    });
    manager.child.kill("SIGTERM");
    expect(await manager.ended).toBe(0);
  });

  const large = Number(process.env.HOSTWRIGHT_POOL_SIZE);
  test.runIf(large)("every call is answered in time while a pool of that size is built and halved", async (context) => {
    const [cloud, fleet] = await Promise.all([startCloud(context), lab.namespace(context, "large")]);
    await fleet.addSecret("cloud", cloud.secret);
    await fleet.addSecret("autoscaler", secret);
    await fleet.create("HostProvider", "cloud", provider);
    await fleet.create("HostCluster", "main", {});
    await fleet.create("HostPool", "workers", { ...pool, autoscaling: { min: 0, max: large } });
    const client = await clientOf(context, fleet.run(...serving), keys);
    const failures = [];
    const round = (pods) =>
      autoscalerRound(client, lab, { pods, isUnneeded: () => true }).catch(
        (error) => void failures.push(error.message),
      );
    const isRunning = ({ status }) => status.instanceState === 1;
    const isBuilt = async () =>
      (await cloud.register()) && (await round(2 * large))?.instances.filter(isRunning).length === large;
    await eventually("the Nodes", isBuilt, 300_000);
    await eventually("Ready", async () => readiness(await fleet.get("HostPool", "workers")).status === "True", 200_000);
    const whileBuilt = { ...client.slowest };
    for (const name of Object.keys(whileBuilt)) delete client.slowest[name];
    const startedAt = performance.now();
    await round(2 * large);
    const atRest = { ...client.slowest, "a whole round": performance.now() - startedAt };
    await round(large);
    const nodes = (await round(2 * large - 20)).members.slice(-large / 2);
    await client.call("NodeGroupDeleteNodes", { id: "workers", nodes });
    const rows = Object.keys({ ...whileBuilt, ...atRest, ...client.slowest }).map((name) =>
      [name, ...[whileBuilt, atRest, client.slowest].map((ms) => ms[name]?.toFixed(0))].join(" | "),
    );
    process.stdout.write(`Slowest in ms | growing | at rest | shrinking\n${rows.join("\n")}\n`);
    expect(failures).toEqual([]);
  });

  test("the API server refuses a pool that cannot autoscale", async (context) => {
    const fleet = await lab.namespace(context, "rules");
    const withNode = (node) => ({ ...pool, template: { spec: { ...template.spec, node } } });
    for (const [spec, words] of [
      [{ ...pool, autoscaling: { min: 3, max: 2 } }, "min is more than max"],
      [{ ...pool, autoscaling: { min: 0, max: 2, resources: { cpu: "many" } } }, "resources.cpu"],
      [withNode(undefined), "only a pool of Nodes"],
      [withNode({ cluster: "main", role: "ControlPlane" }), "ControlPlane cannot autoscale"],
    ]) {
      await expect(fleet.create("HostPool", "workers", spec)).rejects.toThrow(words);
    }
  });
});

/** Kubernetes' protobuf envelope has a magic number, the type as field 1 and the object as field 2. */
async function asTheApiServerReadsIt(node) {
  const length = [(node.length & 127) | 128, node.length >> 7];
  const envelope = [Buffer.from("k8s\0\x0a\x0a\x0a\x02v1\x12\x04Node\x12"), Buffer.from(length), node];
  const { server, token, caCert: ca } = lab.kube;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/vnd.kubernetes.protobuf" };
  const sent = request(`${server}/api/v1/nodes?dryRun=All`, { method: "POST", ca, headers });
  const [response] = await once(sent.end(Buffer.concat(envelope)), "response");
  return json(response);
}
