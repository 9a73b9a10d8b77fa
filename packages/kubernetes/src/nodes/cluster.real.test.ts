import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import * as csr from "@hostwright/csr-approver";
import { connectUntrusted } from "@hostwright/kube-watch";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually, freePort } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startNodeLab } from "../../test/node-lab.ts";
import { openCluster } from "./cluster.ts";

const done = { ok: true, value: undefined };
const drained = { ok: true, value: { kind: "drained" } };
const none = { labels: {}, annotations: {}, taints: [] };
const pods = "/api/v1/namespaces/default/pods";
const secrets = "/api/v1/namespaces/kube-system/secrets";
const daemonSet = {
  ownerReferences: [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "d", uid: "1", controller: true }],
};
const readiness = (status, more) => ({ status: { conditions: [{ type: "Ready", status, ...more }] } });

describe.skipIf(!kubeAvailable())("Nodes on a real API server", () => {
  let lab: Awaited<ReturnType<typeof startNodeLab>>;
  let cluster: typeof lab.cluster;
  let call: typeof lab.call;
  beforeAll(async () => {
    lab = await startNodeLab();
    ({ cluster, call } = lab);
  });
  afterAll(() => lab?.stop());

  const read = (name) => call("GET", `/api/v1/nodes/${name}`);
  const edit = (name, patch) => call("PATCH", `/api/v1/nodes/${name}`, patch);
  const endPod = (name) => call("DELETE", `${pods}/${name}`, { gracePeriodSeconds: 0 });
  const progress = async (node) => (await cluster.drain(node)).value;

  test("a Node is found by its providerID before its name", async () => {
    await lab.addNode("by-name");
    await lab.addNode("by-id", { spec: { providerID: "p://by-id" } });
    expect(cluster.observe("by-name", "p://by-id").node.name).toBe("by-id");
    expect(cluster.observe("by-name", "p://other").node.name).toBe("by-name");
    expect(cluster.observe("nobody", "p://other")).toEqual({ kind: "absent" });
  });

  test("a heartbeat wakes nobody; readiness and hooks do", async () => {
    await lab.addNode("beat", readiness("True"));
    const heard = [];
    onTestFinished(cluster.subscribe((node) => heard.push(node)));
    await edit("beat/status", readiness("True", { lastHeartbeatTime: "2027-01-01T00:00:00Z" }));
    await edit("beat/status", readiness("False", { message: "no CNI" }));
    await edit("beat", { metadata: { annotations: { "hold.hostwright.dev/ceph": "destroy", other: "x" } } });
    await lab.seen("beat", ({ hooks }) => hooks["hold.hostwright.dev/ceph"]);
    expect(heard.map(({ ready, message, hooks }) => [ready, message, hooks])).toEqual([
      [false, "no CNI", {}],
      [false, "no CNI", { "hold.hostwright.dev/ceph": "destroy" }],
    ]);
  });

  test("a boot and a place in the control plane are told", async () => {
    expect(await lab.addNode("facts")).toMatchObject({ bootID: undefined, controlPlane: false });
    await edit("facts/status", { status: { nodeInfo: { bootID: "second", machineID: "disk" } } });
    await lab.seen("facts", ({ bootID, machineID }) => bootID === "second" && machineID === "disk");
    for (const role of ["control-plane", "master", "etcd", "worker"]) {
      const node = await lab.addNode(role, { metadata: { labels: { [`node-role.kubernetes.io/${role}`]: "" } } });
      expect(node.controlPlane).toBe(role !== "worker");
    }
  });

  test("a cluster is unknown for as long as it is unreachable", async () => {
    const node = await lab.addNode("far");
    const port = await freePort();
    const { kubeconfigText } = lab.kube.login(lab.login.token, { server: `https://127.0.0.1:${port}` });
    const api = await connectUntrusted(kubeconfigText);
    const far = openCluster(api);
    onTestFinished(() => far.close().then(() => api.close()));
    const told = [];
    far.subscribe(() => told.push(far.observe("far", undefined)));
    await eventually("the reason", () => told.at(-1).reason.includes("ECONNREFUSED"));
    expect((await far.drain(node)).fault.class).toBe("Transient");

    const sockets = [];
    const proxy = createServer((socket) => {
      const pair = [socket, connect(lab.kube.port, "127.0.0.1")].map((end) => end.on("error", () => {}));
      sockets.push(...pair);
      socket.pipe(pair[1]).pipe(socket);
    });
    await once(proxy.listen(port, "127.0.0.1"), "listening");
    await eventually("the Node", () => told.at(-1).kind === "present");
    proxy.close();
    for (const socket of sockets) socket.destroy();
    await eventually("the break", () => told.at(-1).kind === "unknown");
    expect(told.map(({ kind }) => kind)).not.toContain("absent");
  });

  test("settings are kept in step, and only ours are removed", async () => {
    const theirs = { key: "theirs", effect: "NoSchedule" };
    const metadata = { labels: { theirs: "1" }, annotations: { theirs: "1" } };
    const node = await lab.addNode("set", { metadata, spec: { taints: [theirs] } });
    const before = await read("set");
    const taints = [{ key: "a", value: "1", effect: "NoSchedule" }];
    const settings = { labels: { a: "1", b: "2" }, annotations: { note: "x" }, taints };
    expect(await cluster.configure(node, "p://set", settings)).toEqual(done);
    expect(cluster.observe("set", undefined).node).toMatchObject({ providerID: "p://set", managed: settings });

    const { resourceVersion } = (await read("set")).metadata;
    await cluster.configure(node, "p://other", settings);
    expect((await read("set")).metadata.resourceVersion).toBe(resourceVersion);

    await edit("set", { metadata: { labels: { a: null, b: "edited" } } });
    expect((await lab.seen("set", ({ managed }) => !managed.labels.a)).managed.labels).toEqual({ b: "edited" });
    const next = { ...none, labels: { a: "1" }, taints: [{ ...taints[0], value: "2" }] };
    await cluster.configure(node, "p://set", next);
    expect(cluster.observe("set", undefined).node.managed).toEqual(next);

    await cluster.configure(node, "p://set", none);
    const after = await read("set");
    expect([after.metadata.labels, after.metadata.annotations]).toEqual([metadata.labels, metadata.annotations]);
    expect(after.spec).toEqual({ ...before.spec, providerID: "p://set" });
    const refused = await cluster.configure(node, "p://set", { ...none, labels: { "not a key": "" } });
    expect(refused.fault).toMatchObject({ class: "InvalidSpec", message: expect.stringContaining("not a key") });
  });

  test("writers that race both succeed", async () => {
    const node = await lab.addNode("race");
    const settings = { ...none, labels: { a: "1" } };
    expect(await Promise.all([cluster.configure(node, "p://race", settings), cluster.drain(node)])).toEqual([
      done,
      drained,
    ]);
    expect(cluster.observe("race", undefined).node).toMatchObject({ cordonedByUs: true, managed: settings });
  });

  test("our cordon is lifted, and a person's is not", async () => {
    for (const unschedulable of [undefined, true]) {
      const node = await lab.addNode(`cordon-${unschedulable}`, { spec: { unschedulable } });
      expect(await cluster.drain(node)).toEqual(drained);
      expect((await read(node.name)).spec.unschedulable).toBe(true);
      const cordons = { cordonedByUs: !unschedulable, cordonedByOthers: Boolean(unschedulable) };
      expect(cluster.observe(node.name, undefined).node).toMatchObject(cordons);
      expect(await cluster.uncordon(node)).toEqual(done);
      expect((await read(node.name)).spec.unschedulable).toBe(unschedulable);
    }
  });

  test("a successor under the same name is left alone", async () => {
    const old = await lab.addNode("reused");
    expect([await cluster.deleteNode(old), await cluster.deleteNode(old)]).toEqual([done, done]);
    await lab.addNode("reused");
    await lab.addPod("reused", "successor");
    const before = await read("reused");
    const results = [
      await cluster.drain(old),
      await cluster.configure(old, "p://old", none),
      await cluster.deleteNode(old),
    ];
    expect(results).toEqual([drained, done, done]);
    expect(await read("reused")).toEqual(before);
    expect((await call("GET", `${pods}/successor`)).metadata.deletionTimestamp).toBeUndefined();
  });

  test("a disruption budget holds a drain and is named", async () => {
    const node = await lab.addNode("busy", readiness("True"));
    await lab.addPod("busy", "db-0", { metadata: { labels: { app: "db" } } });
    await lab.addPod("busy", "app");
    await lab.addPod("busy", "daemon", { metadata: daemonSet });
    await lab.addPod("busy", "static", { metadata: { annotations: { "kubernetes.io/config.mirror": "x" } } });
    await lab.addPod("busy", "job", { phase: "Succeeded" });
    const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    const spec = { minAvailable: 1, selector: { matchLabels: { app: "db" } } };
    await call("POST", budgets, { metadata: { name: "quorum" }, spec });
    const message =
      "Draining busy: pod default/db-0 is held by disruption budget default/quorum; pod default/app is terminating.";
    expect(await progress(node)).toEqual({ kind: "pods", message });
    await eventually("the budget", async () => (await call("GET", `${budgets}/quorum`)).status.currentHealthy === 1);
    expect(await progress(node)).toEqual({ kind: "pods", message });

    await endPod("app");
    await call("POST", budgets, { metadata: { name: "overlap" }, spec });
    expect((await progress(node)).message).toMatch(/db-0 cannot be evicted: .*more than one PodDisruptionBudget/);
    await call("DELETE", `${budgets}/overlap`);
    await lab.addPod("elsewhere", "db-1", { metadata: { labels: { app: "db" } } });
    await eventually("the eviction", async () => (await progress(node)).message.endsWith("db-0 is terminating."));
    await endPod("db-0");
    expect(await cluster.drain(node)).toEqual(drained);
    const { items } = await call("GET", `${pods}?fieldSelector=spec.nodeName=busy`);
    const untouched = items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
    expect(untouched).toEqual(["daemon", "job", "static"]);
  });

  test("pods of an unreachable Node are awaited only for their grace period", async () => {
    const node = await lab.addNode("dark", readiness("True"));
    await lab.addPod("dark", "stuck", { spec: { terminationGracePeriodSeconds: 600 } });
    const later = openCluster(lab.api, { clock: { now: () => Date.now() + 700_000 } });
    onTestFinished(() => later.close());
    await cluster.drain(node);
    expect((await later.drain(node)).value.kind).toBe("pods");
    await edit("dark/status", readiness("Unknown"));
    expect((await progress(node)).kind).toBe("pods");
    expect(await later.drain(node)).toEqual(drained);
  });

  test("volumes are awaited, except those of pods that stay", async () => {
    const inStatus = (...names) => ({
      status: { volumesAttached: names.map((name) => ({ name: `kubernetes.io/csi/disk^${name}`, devicePath: "" })) },
    });
    const node = await lab.addNode("disks", inStatus("logs", "data"));
    const attachments = "/apis/storage.k8s.io/v1/volumeattachments";
    for (const name of ["logs", "data"]) {
      const [metadata, accessModes, size] = [{ name }, ["ReadWriteOnce"], { storage: "1Gi" }];
      const volume = { accessModes, capacity: size, csi: { driver: "disk", volumeHandle: name } };
      await call("POST", "/api/v1/persistentvolumes", { metadata, spec: volume });
      const claim = { accessModes, resources: { requests: size }, volumeName: name };
      await call("POST", "/api/v1/namespaces/default/persistentvolumeclaims", { metadata, spec: claim });
      const attachment = { attacher: "disk", nodeName: "disks", source: { persistentVolumeName: name } };
      await call("POST", attachments, { metadata, spec: attachment });
    }
    const volumes = [{ name: "logs", persistentVolumeClaim: { claimName: "logs" } }];
    await lab.addPod("disks", "shipper", { metadata: daemonSet, spec: { volumes } });
    const waiting = { kind: "volumes", message: "Waiting for volumes to detach from disks: data." };
    expect(await progress(node)).toEqual(waiting);
    await edit("disks/status", inStatus("logs"));
    expect(await progress(node)).toEqual(waiting);
    await call("DELETE", `${attachments}/data`);
    expect(await cluster.drain(node)).toEqual(drained);
    await edit("disks/status", inStatus("logs", "other"));
    expect((await progress(node)).message).toContain("disk^other");
  });

  test("a token logs in, is extended but never shortened, and is revoked", async () => {
    const { value } = await cluster.issueToken("abc123", "web-1", Date.UTC(2100, 0));
    expect(value).toMatchObject({ server: lab.kube.server, caCert: lab.kube.caCert });
    const pin = "openssl x509 -pubkey -noout | openssl pkey -pubin -outform der | openssl dgst -sha256 -r";
    expect(value.caCertHash).toBe(`sha256:${execFileSync("sh", ["-c", pin], { input: value.caCert }).subarray(0, 64)}`);
    const whoami = await eventually("the login", () =>
      lab.kube.kubectl(["--token", value.token, "auth", "whoami", "-o", "json"]),
    );
    expect(JSON.parse(whoami).status.userInfo).toMatchObject({
      username: "system:bootstrap:abc123",
      groups: expect.arrayContaining(["system:bootstrappers:kubeadm:default-node-token"]),
    });
    for (const year of [2102, 2101])
      expect((await cluster.issueToken("abc123", "web-1", Date.UTC(year, 0))).value).toEqual(value);
    expect(atob((await call("GET", `${secrets}/bootstrap-token-abc123`)).data.expiration)).toBe("2102-01-01T00:00:00Z");
    expect((await cluster.issueToken("abc123", "web-2", 0)).fault.class).toBe("Conflict");
    expect([await cluster.revokeToken("abc123"), await cluster.revokeToken("abc123")]).toEqual([done, done]);
    await expect(call("GET", `${secrets}/bootstrap-token-abc123`)).rejects.toThrow("not found");
  });

  test("a stranger's token is neither taken over nor revoked", async () => {
    const theirs = await call("POST", secrets, { metadata: { name: "bootstrap-token-theirs" } });
    expect((await cluster.issueToken("theirs", "web-1", Date.now())).fault.message).toContain("not Hostwright's");
    expect(await cluster.revokeToken("theirs")).toEqual(done);
    expect(await call("GET", `${secrets}/bootstrap-token-theirs`)).toEqual(theirs);
  });

  test("hosts join the endpoint, or else what cluster-info says, and never the manager's loopback address", async () => {
    const cluster = openCluster(lab.api);
    onTestFinished(() => cluster.close());
    const refusal = { fault: { message: expect.stringMatching(/loopback address; set .*endpoint.address/) } };
    expect([await cluster.checkJoin(), await cluster.issueToken("none01", "web-1", Date.now())]).toMatchObject([
      refusal,
      refusal,
    ]);
    await expect(call("GET", `${secrets}/bootstrap-token-none01`)).rejects.toThrow("not found");

    const maps = "/api/v1/namespaces/kube-public/configmaps";
    const data = (server) => ({ kubeconfig: `clusters:\n- name: ""\n  cluster:\n    server: ${server}\n` });
    await call("POST", maps, { metadata: { name: "cluster-info" }, data: data("https://api.example.com:6443") });
    onTestFinished(() => call("DELETE", `${maps}/cluster-info`));
    expect((await cluster.issueToken("info01", "web-1", Date.now())).value.server).toBe("https://api.example.com:6443");
    expect((await lab.cluster.issueToken("info01", "web-1", Date.now())).value.server).toBe(lab.kube.server);
    await call("PATCH", `${maps}/cluster-info`, { data: data("not a URL") });
    expect((await cluster.issueToken("info01", "web-1", Date.now())).fault.class).toBe("InvalidSpec");
  });

  test.each(["serving", "client"])("the rules let the approver decide a %s request", async (kind) => {
    const hosts = csr.memoryFacts([{ name: "signed", addresses: [], providerIDs: ["p://signed"] }]);
    const sources = { requests: csr.kubernetesRequests(lab.api), nodes: csr.kubernetesNodes(lab.api) };
    const approver = csr.startApprover({ ...sources, hosts, policy: { client: true } });
    onTestFinished(() => approver.stop());
    const { name, pem, signerName, usages, username } = await csr.kubeletRequest({ kind, nodeName: "signed" });
    const path = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
    const body = JSON.stringify({ metadata: { name }, spec: { request: btoa(pem), signerName, usages } });
    await lab.kube.kubectl(["--as", username, "--as-group", "system:nodes", "create", "--raw", path, "-f", "-"], body);
    const conditions = await eventually(
      "an answer",
      async () => (await call("GET", `${path}/${name}`)).status.conditions,
    );
    expect(conditions).toMatchObject([{ type: "Approved" }]);
  });
});
