import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hour } from "@hostwright/core";
import { kubeletRequest } from "@hostwright/csr-approver";
import { connectUntrusted } from "@hostwright/kube-watch";
import { kubeAvailable } from "@hostwright/lab/kube";
import { kubeletAvailable, startKubelet } from "@hostwright/lab/kubelet";
import { eventually } from "@hostwright/lab/process";
import { joiningUserData } from "@hostwright/simulation";
import { FaultInjector, HetznerCloudSimulator, serveTransport, transportTo } from "@hostwright/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { documents, launch, root, withoutProgress, writeFiles } from "../command.ts";
import { type ClusterLab, readiness, resource, startClusterLab } from "./cluster-lab.ts";

const csrs = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const providerSpec = { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } };
const plainHost = { provider: "cloud", hetznerCloud: { serverType: "cx23", image: "debian-13", location: "fsn1" } };
const taint = { key: "example.com/dedicated", value: "db", effect: "NoSchedule" };
const joiningHost = {
  ...plainHost,
  userData: { inline: joiningUserData },
  node: { cluster: "main", labels: { "node-role.kubernetes.io/worker": "" }, taints: [taint] },
};

let lab: ClusterLab;

const onLoopback = () => ({ endpoint: { address: new URL(lab.kube.server).host } });

async function startCloud({ onTestFinished }) {
  const clock = { skipped: 0, now: () => Date.now() + clock.skipped };
  const simulator = new HetznerCloudSimulator({ clock, instant: true });
  const network = new FaultInjector(transportTo(simulator));
  const served = await serveTransport(network.send);
  onTestFinished(() => served.close());
  async function booted(name) {
    const server = await eventually(`server ${name}`, () => simulator.servers().find((it) => it.name === name));
    const token = /^join \S+ (\S+)$/m.exec(server.userData ?? "")?.[1];
    return { ...server, token, address: simulator.show(server.id).public_net.ipv4.ip };
  }
  return { simulator, network, clock, booted, secret: simulator.secret(served.origin) };
}

/** A namespace with a cloud account and a HostCluster, and no manager yet. */
async function startFleet(context, name, cluster = {}, account?) {
  const [cloud, fleet] = await Promise.all([startCloud(context), lab.namespace(context, name, account)]);
  await fleet.addSecret("cloud", cloud.secret);
  await fleet.create("HostProvider", "cloud", providerSpec);
  await fleet.create("HostCluster", "main", { ...onLoopback(), ...cluster });
  return { ...fleet, ...cloud };
}

const getNode = (name) => lab.call("GET", `/api/v1/nodes/${name}`);
const addNode = (name, spec = {}) =>
  lab.call("POST", "/api/v1/nodes", {
    metadata: { name, labels: { "kubernetes.io/hostname": name } },
    spec,
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });
const csrOf = ({ name, pem, signerName, usages }) => ({
  apiVersion: "certificates.k8s.io/v1",
  kind: "CertificateSigningRequest",
  metadata: { name },
  spec: { request: btoa(pem), signerName, usages },
});

async function askToServe(nodeName, address) {
  const request = await kubeletRequest({ nodeName, addresses: [address] });
  const identity = [`--as=${request.username}`, "--as-group=system:nodes"];
  await lab.kube.kubectl([...identity, "create", "--raw", csrs, "-f", "-"], JSON.stringify(csrOf(request)));
  return request.name;
}

async function signed(name) {
  const pem = await eventually(
    "a certificate",
    async () => (await lab.call("GET", `${csrs}/${name}`)).status.certificate,
  );
  return new X509Certificate(atob(pem));
}

/** Plays a kubelet: it trades the token in its user data for a client certificate, and registers. */
async function expectJoin(cloud, name) {
  const { id, token } = await cloud.booted(name);
  const bootstrapper = await connectUntrusted(lab.kube.login(token).kubeconfigText);
  const request = await kubeletRequest({ kind: "client", nodeName: name, tokenId: token.slice(0, 6) });
  const file = () => bootstrapper.request({ method: "POST", path: csrs, body: csrOf(request) });
  await eventually("the token to authenticate", async () => (await file()).kind === "ok");
  expect((await signed(request.name)).subject).toContain(`CN=system:node:${name}`);

  await addNode(name);
  await eventually("the providerID", async () => (await getNode(name)).spec.providerID);
  expect(await getNode(name)).toMatchObject({
    metadata: { labels: { "kubernetes.io/hostname": name, "node-role.kubernetes.io/worker": "" } },
    spec: { providerID: `hcloud://${id}`, taints: expect.arrayContaining([taint]) },
  });
  await eventually("the token to be refused", async () => (await file()).status === 401);
  bootstrapper.close();
}

function heard(manager, text) {
  return eventually(`"${text}" in the log`, () => manager.log().find(({ msg }) => msg.includes(text)));
}

describe.skipIf(!kubeAvailable()).concurrent("the manager on a real API server, with the least rights", () => {
  beforeAll(async () => {
    lab = await startClusterLab(["csrsigning", "garbagecollector", "namespace", "disruption"]);
    // As kubeadm sets a cluster up, but with nothing that approves requests by itself.
    await lab.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
      metadata: { name: "bootstrap" },
      roleRef: { kind: "ClusterRole", name: "system:node-bootstrapper" },
      subjects: [{ kind: "Group", name: "system:bootstrappers:kubeadm:default-node-token" }],
    });
  });
  afterAll(() => lab?.stop());

  test("early-csr: a request that comes before the provider ID waits quietly, and is then signed", async (context) => {
    const fleet = await startFleet(context, "early");
    fleet.network.inject({ kind: "lost" }, { when: ({ method }) => method === "POST" });
    fleet.simulator.lagListings(hour);
    await fleet.create("Host", "early-1", { ...plainHost, hostname: "bm-main-1", node: { cluster: "main" } });
    const manager = fleet.run();
    const { address } = await fleet.booted("bm-main-1");
    await addNode("bm-main-1");
    const request = await askToServe("bm-main-1", address);
    await heard(manager, `${request} waits: host early-1 has no providerID yet`);
    expect((await lab.call("GET", `${csrs}/${request}`)).status).toEqual({});

    fleet.clock.skipped = hour;
    expect((await signed(request)).subjectAltName).toBe(`DNS:bm-main-1, IP Address:${address}`);
    await fleet.reaches("Host", "early-1", "Provisioned");
    expect([manager.complaints(), manager.stderr]).toEqual([[], ""]);
  });

  test("no host is told to join 127.0.0.1, and it is made once the HostCluster has an endpoint", async (context) => {
    const fleet = await startFleet(context, "endpoint", { endpoint: undefined });
    await fleet.create("Host", "endpoint-1", { ...joiningHost, userData: { inline: "@@hostwright.join.endpoint@@" } });
    fleet.run();
    await eventually("the reason", async () =>
      readiness(await fleet.get("Host", "endpoint-1"))?.message.includes("endpoint.address"),
    );
    expect(fleet.simulator.servers()).toEqual([]);
    await fleet.patch("HostCluster", "main", { spec: { endpoint: { address: "[2001:db8::1]:6443" } } });
    expect((await fleet.booted("endpoint-1")).userData).toBe("[2001:db8::1]:6443");
  });

  test("a pool follows the content of its ConfigMap, and not its name or its absence", async (context) => {
    const fleet = await startFleet(context, "files");
    const maps = "/api/v1/namespaces/files/configmaps";
    const naming = (name) => ({ template: { spec: { ...plainHost, userData: { configMapRef: { name } } } } });
    const servers = () => fleet.simulator.servers().map(({ id, userData }) => [id, userData]);
    await lab.call("POST", maps, { metadata: { name: "first" }, data: { value: "one" } });
    await fleet.create("HostPool", "web", { replicas: 2, ...naming("first") });
    fleet.run();
    await fleet.reaches("HostPool", "web", "Available");
    const before = servers();
    expect(before.map(([, userData]) => userData)).toEqual(["one", "one"]);

    await fleet.patch("HostPool", "web", { spec: naming("second") });
    await fleet.reaches("HostPool", "web", "InvalidSpec");
    expect((await fleet.hosts()).map((host) => readiness(host).status)).toEqual(["True", "True"]);
    await lab.call("POST", maps, { metadata: { name: "second" }, data: { value: "one" } });
    await fleet.reaches("HostPool", "web", "Available");
    expect(servers()).toEqual(before);

    await lab.call("PATCH", `${maps}/second`, { data: { value: "two" } });
    await eventually("the roll", () => `${servers().map(([, userData]) => userData)}` === "two,two", 90_000);
  });

  test("a host joins with its own token, and its Node follows Git", async (context) => {
    const fleet = await startFleet(context, "join", { certificates: { client: true } });
    await fleet.create("Host", "join-1", joiningHost);
    const manager = fleet.run();
    await expectJoin(fleet, "join-1");
    await fleet.reaches("Host", "join-1", "Provisioned");

    await fleet.patch("Host", "join-1", { spec: { node: { labels: null, taints: null } } });
    await eventually(
      "our label to go",
      async () => Object.keys((await getNode("join-1")).metadata.labels).length === 1,
    );
    const { metadata, spec } = await getNode("join-1");
    expect(metadata.labels).toEqual({ "kubernetes.io/hostname": "join-1" });
    expect(spec.taints ?? []).not.toContainEqual(taint);
    expect(manager.complaints()).toEqual([]);
    expect(manager.stdout).not.toContain((await fleet.booted("join-1")).token);
  });

  test("so it does with the embedded store and a kubeconfig secret, and sync decides requests too", async (context) => {
    const cloud = await startCloud(context);
    const dir = join(lab.kube.dir, "embedded");
    writeFiles(dir, {
      "secrets/cloud/token": cloud.secret.token,
      "secrets/cloud/endpoint": cloud.secret.endpoint,
      "secrets/main/kubeconfig": lab.login.kubeconfigText,
      "inventory/fleet.yaml": documents([
        resource("HostProvider", "cloud", providerSpec),
        resource("HostCluster", "main", {
          ...onLoopback(),
          secretRef: { name: "main" },
          certificates: { client: true },
        }),
        resource("Host", "embedded-1", joiningHost),
      ]),
    });
    const args = [join(dir, "inventory"), "--state", dir];
    const manager = lab.run(context, args);
    await expectJoin(cloud, "embedded-1");
    manager.child.kill("SIGTERM");
    expect([await manager.ended, manager.complaints()]).toEqual([0, []]);

    const request = await askToServe("embedded-1", (await cloud.booted("embedded-1")).address);
    const sync = launch(["sync", ...args]);
    expect([await sync.ended, withoutProgress(sync.stderr)]).toEqual([0, ""]);
    expect((await signed(request)).subject).toContain("CN=system:node:embedded-1");
  });

  test.skipIf(!kubeletAvailable())("a real kubelet gets both of its certificates", async (context) => {
    const fleet = await startFleet(context, "kubelet", { certificates: { client: true } });
    await fleet.create("Host", "real-1", joiningHost);
    fleet.run();
    const { address, token } = await fleet.booted("real-1");
    const kubelet = await startKubelet(lab.kube, { nodeName: "real-1", address, bootstrapToken: token });
    context.onTestFinished(() => kubelet.stop());
    const certificate = await eventually("the kubelet to serve", () => kubelet.servedCertificate(), 120_000);
    expect(certificate.subjectAltName).toBe(`DNS:real-1, IP Address:${address}`);
  });

  test("a disruption budget holds a drain and is named, and then the server and the Node go", async (context) => {
    const fleet = await startFleet(context, "drain");
    await fleet.create("Host", "drain-1", { ...plainHost, node: { cluster: "main" } });
    fleet.run();
    await fleet.booted("drain-1");
    await addNode("drain-1");
    const pods = "/api/v1/namespaces/drain/pods";
    const budgets = "/apis/policy/v1/namespaces/drain/poddisruptionbudgets";
    const labels = { app: "pg" };
    // With no grace period, an evicted pod is gone without a kubelet's word.
    const spec = { nodeName: "drain-1", terminationGracePeriodSeconds: 0, containers: [{ name: "pg", image: "none" }] };
    // A pod needs a controller to be evicted, and the garbage collector checks that it exists.
    const owner = await lab.call("POST", "/api/v1/namespaces/drain/configmaps", { metadata: { name: "pg" } });
    const ownerReferences = [
      { apiVersion: "v1", kind: "ConfigMap", name: "pg", uid: owner.metadata.uid, controller: true },
    ];
    await lab.call("POST", pods, { metadata: { name: "pg-0", labels, ownerReferences }, spec });
    const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
    await lab.call("PATCH", `${pods}/pg-0/status`, { status });
    await lab.call("POST", budgets, {
      metadata: { name: "pg" },
      spec: { minAvailable: 1, selector: { matchLabels: labels } },
    });
    await fleet.reaches("Host", "drain-1", "Provisioned");

    await fleet.patch("Host", "drain-1", { spec: { state: "Absent" } });
    await eventually("the budget to be named", async () =>
      readiness(await fleet.get("Host", "drain-1")).message.includes(
        "pod drain/pg-0 is held by disruption budget drain/pg",
      ),
    );
    expect([(await getNode("drain-1")).spec.unschedulable, fleet.simulator.servers().length]).toEqual([true, 1]);

    await lab.call("PATCH", `${budgets}/pg`, { spec: { minAvailable: 0 } });
    await fleet.reaches("Host", "drain-1", "Absent");
    expect([await getNode("drain-1"), await lab.call("GET", `${pods}/pg-0`)]).toEqual([undefined, undefined]);
    expect(fleet.simulator.servers()).toEqual([]);
  });

  test("kubectl scale works on a pool whose Git has no replicas, and is not undone", async (context) => {
    const [cloud, fleet] = await Promise.all([startCloud(context), lab.namespace(context, "scale")]);
    await fleet.addSecret("cloud", cloud.secret);
    const commit = (more) =>
      writeFiles(fleet.dir, {
        "fleet.yaml": documents([
          resource("HostProvider", "cloud", providerSpec),
          resource("HostPool", "workers", { template: { spec: plainHost }, ...more }),
        ]),
      });
    const pool = () => fleet.get("HostPool", "workers");
    const scale = (replicas) =>
      lab.kube.kubectl(["scale", "-n", "scale", "hostpool/workers", `--replicas=${replicas}`]);
    const settlesAt = (count) =>
      eventually(`${count} members`, async () => {
        const { replicas, readyReplicas } = (await pool()).status;
        return [replicas, readyReplicas, cloud.simulator.servers().length].every((each) => each === count);
      });
    commit({});
    fleet.run(fleet.dir, "--interval", "200ms");
    await settlesAt(1);
    await scale(3);
    await settlesAt(3);

    commit({ maxSurge: 2 });
    await eventually("the next revision", async () => (await pool()).spec.maxSurge === 2);
    expect((await pool()).spec.replicas).toBe(3);
    await scale(2);
    await settlesAt(2);
    expect(cloud.simulator.deeds.map(({ kind }) => kind)).toEqual(["create", "create", "create", "delete"]);
  });

  test("a deleted namespace destroys nothing, even under deletionPolicy Delete, and finishes", async (context) => {
    // The Role goes with the namespace, so this takes what the chart's `rbac.outliveNamespace` grants as well.
    const { rules } = parse(readFileSync(join(root, "deploy/chart/definitions/settings.yaml"), "utf8"));
    const itsNamespace = { apiGroups: [""], resources: ["namespaces"], resourceNames: ["doomed"], verbs: ["get"] };
    const account = await lab.addAccount("outliving", [...rules.finalizers, itsNamespace]);
    const fleet = await startFleet(context, "doomed", {}, account);
    await fleet.create("Host", "doomed-1", { ...plainHost, deletionPolicy: "Delete" });
    await fleet.create("HostPool", "workers", { replicas: 2, deletionPolicy: "Delete", template: { spec: plainHost } });
    fleet.run();
    await fleet.reaches("Host", "doomed-1", "Provisioned");
    await fleet.reaches("HostPool", "workers", "Available");
    expect((await fleet.get("Host", "doomed-1")).metadata.finalizers).toHaveLength(1);

    await lab.call("DELETE", "/api/v1/namespaces/doomed");
    await eventually("the namespace to go", async () => !(await lab.call("GET", "/api/v1/namespaces/doomed")));
    expect(fleet.simulator.deeds.map(({ kind }) => kind)).toEqual(["create", "create", "create"]);
  });
});
