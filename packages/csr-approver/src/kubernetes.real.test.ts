import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { kubeAvailable } from "@hostwright/lab/kube";
import { kubeletAvailable, startKubelet } from "@hostwright/lab/kubelet";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { csrPath, startCluster } from "../test/cluster.ts";
import { kubeletRequest, kubernetesNodes, kubernetesRequests, memoryFacts, startApprover } from "./index.ts";

describe.skipIf(!kubeAvailable())("against a real API server", () => {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster?.stop());

  function rig(wrap = (requests) => requests) {
    const hosts = memoryFacts([]);
    const warnings = [];
    const verdicts = new Map();
    const warn = (message) => warnings.push(message);
    const approver = startApprover({
      requests: wrap(kubernetesRequests(cluster.api, { onProblem: warn })),
      nodes: kubernetesNodes(cluster.api, { onProblem: warn }),
      hosts,
      policy: { client: true },
      log: { info() {}, warn },
      onVerdict: ({ name }, { code }) => verdicts.set(name, code),
    });
    onTestFinished(() => approver.stop());
    const know = (name, more) =>
      hosts.set(name, [{ name, addresses: [{ address: "10.0.0.5" }], providerIDs: ["p://1"], ...more }]);
    const reaches = ({ name }, code) => eventually(code, () => verdicts.get(name) === code);
    return { know, reaches, warnings };
  }

  async function file(nodeName, addresses = ["10.0.0.5"], more = {}) {
    const request = { ...(await kubeletRequest({ nodeName, addresses })), ...more };
    await cluster.file(request);
    return request;
  }
  const statusOf = async ({ name }) => (await cluster.call("GET", `${csrPath}/${name}`)).status;
  const issued = async (request) =>
    new X509Certificate(atob(await eventually("the signer", async () => (await statusOf(request)).certificate)));

  test("the command follows its file, keeps the last good one, and ends on a signal", async () => {
    const sandbox = new Sandbox("approver");
    onTestFinished(() => sandbox.stop());
    const write = (text) => writeFileSync(join(sandbox.dir, "hosts.yaml"), text);
    write("alone-1: {addresses: [10.0.0.5]}");
    const args = [
      "--import",
      createRequire(import.meta.url).resolve("tsx"),
      fileURLToPath(new URL("main.ts", import.meta.url)),
    ];
    const env = { KUBECONFIG: cluster.login.kubeconfig };
    const child = sandbox.start("approver", process.execPath, [...args, "--hosts", "hosts.yaml"], { env });
    for (const name of ["alone-1", "alone-2"]) await cluster.call("POST", "/api/v1/nodes", { metadata: { name } });
    const [first, second] = [await file("alone-1"), await file("alone-2", ["10.0.0.6"])];
    await issued(first);
    expect(await statusOf(second)).toEqual({});

    write("alone-1: {addresses: [10.0.0.5]}\nalone-2: {addresses: [10.0.0.6]}");
    await issued(second);
    write("[");
    await eventually("the warning", () => sandbox.log("approver").includes("stay in force"));
    const stolen = await file("alone-1", ["10.0.0.6"]);
    await issued(await file("alone-1"));
    expect((await statusOf(stolen)).certificate).toBeUndefined();
    child.kill();
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  test.each(["workers-x7k2p", "bm-main-1234567"])("early-csr: %s waits quietly, then is signed", async (name) => {
    const { know, reaches, warnings } = rig();
    know(name, { addresses: [], providerIDs: [] });
    const request = await file(name, ["10.0.0.5", "2001:db8::2"]);
    await reaches(request, "ServerUnknown");
    expect(await statusOf(request)).toEqual({});
    know(name, { addresses: [{ address: "10.0.0.5" }, { address: "2001:db8::1", prefix: "2001:db8::/64" }] });
    const certificate = await issued(request);
    expect(certificate.subjectAltName).toBe(`DNS:${name}, IP Address:10.0.0.5, IP Address:2001:DB8:0:0:0:0:0:2`);
    expect(certificate.verify(new X509Certificate(cluster.kube.caCert).publicKey)).toBe(true);
    expect(warnings).toEqual([]);
  });

  test("a reused name waits until the old server's Node is gone", async () => {
    const { know, reaches } = rig();
    await cluster.call("POST", "/api/v1/nodes", { metadata: { name: "reused" }, spec: { providerID: "p://old" } });
    know("reused");
    const request = await file("reused");
    await reaches(request, "ProviderIDMismatch");
    await cluster.call("DELETE", "/api/v1/nodes/reused");
    await reaches(request, "HostVerified");
  });

  test("a bad request of ours is denied, and a stranger's is left alone", async () => {
    const { know, reaches } = rig();
    know("ours");
    const bad = { usages: ["digital signature", "server auth", "client auth"] };
    const [ours, theirs] = [await file("ours", [], bad), await file("theirs", [], bad)];
    await Promise.all([reaches(ours, "WrongUsages"), reaches(theirs, "UnmanagedNode")]);
    expect((await statusOf(ours)).conditions).toMatchObject([{ type: "Denied", reason: "WrongUsages" }]);
    expect(await statusOf(theirs)).toEqual({});
  });

  test("two approvers share a burst, and their write conflicts are no warning", async () => {
    const outcomes = [];
    const recording = (source) => ({
      ...source,
      answer: (...args) => source.answer(...args).then((outcome) => outcomes.push(outcome.kind) && outcome),
    });
    const rigs = [rig(recording), rig(recording)];
    const names = Array.from({ length: 20 }, (_, index) => `burst-${index}`);
    const requests = await Promise.all(names.map((name) => file(name)));
    for (const { reaches } of rigs) for (const request of requests) await reaches(request, "UnmanagedNode");
    for (const { know } of rigs) for (const name of names) know(name);
    await Promise.all(requests.map(issued));
    expect(new Set(outcomes)).toEqual(new Set(["written", "superseded"]));
    expect(rigs.flatMap(({ warnings }) => warnings)).toEqual([]);
  });

  test.skipIf(!kubeletAvailable())("a real kubelet gets its client and serving certificates", async () => {
    const { know, warnings } = rig();
    await cluster.call("POST", "/api/v1/namespaces/kube-system/secrets", {
      metadata: { name: "bootstrap-token-abcdef" },
      type: "bootstrap.kubernetes.io/token",
      stringData: { "token-id": "abcdef", "token-secret": "0".repeat(16), "usage-bootstrap-authentication": "true" },
    });
    know("real-1", { provisioning: { since: Date.now(), tokenId: "abcdef" } });
    const bootstrapToken = `abcdef.${"0".repeat(16)}`;
    const kubelet = await startKubelet(cluster.kube, { nodeName: "real-1", address: "10.0.0.5", bootstrapToken });
    onTestFinished(() => kubelet.stop());
    const served = await eventually("a certificate", kubelet.servedCertificate, 90_000).catch((cause) => {
      throw new Error(kubelet.log().slice(-3000), { cause });
    });
    expect(served.subjectAltName).toBe("DNS:real-1, IP Address:10.0.0.5");
    expect(warnings).toEqual([]);
  });
});
